"""Running the shape dialect."""
