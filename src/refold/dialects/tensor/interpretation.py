"""Running the tensor dialect."""
