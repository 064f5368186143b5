"""The greedy driver."""
