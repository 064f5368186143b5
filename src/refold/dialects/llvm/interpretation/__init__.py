"""Running the llvm dialect. A pointer is an address, and memory is bytes under the data layout."""

from refold.dialects.llvm.interpretation import control, intrinsics, library, memory, values

__all__ = ["control", "intrinsics", "library", "memory", "values"]
