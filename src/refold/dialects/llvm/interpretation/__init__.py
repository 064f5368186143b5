"""Running the llvm dialect."""
