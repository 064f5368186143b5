"""What values mean: bit vectors, exact floats and poison."""
