"""Running the vector dialect."""
