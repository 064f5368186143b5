"""What the IR rests on, and knows nothing of it: the registry, loading, the deep stack."""
