"""How --mem2reg and --sroa see llvm. The parts of a struct or an array are its members."""

from refold.dialects.llvm.memory_slots import instructions, intrinsics

__all__ = ["instructions", "intrinsics"]
