"""Running the affine dialect."""
