"""Running ops on whole NumPy arrays, with the very results that they give element by element."""
