"""Folding ops, and keeping the constants that come of it."""
