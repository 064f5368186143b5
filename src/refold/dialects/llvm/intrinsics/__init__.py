"""The `llvm.intr.*` ops. Those that passes look at have a class to import; tables declare the rest."""

from refold.dialects.llvm.intrinsics import debug, math, memory, system, vector

__all__ = ["debug", "math", "memory", "system", "vector"]
