"""Running IR: the interpreter, its values and its memory."""
