"""Writing the llvm dialect as the text of LLVM IR."""

from refold.targets.llvm_ir.module import to_llvm_ir

__all__ = ["to_llvm_ir"]
