"""How the ops, types and dialects of anyone take part in --convert-to-llvm."""

from abc import abstractmethod

import refold.extend as ir


class LowersToLLVM(ir.Interface):
    """An op that --convert-to-llvm and `jit` can lower."""

    models_topic = "lowering"

    @abstractmethod
    def lower_to_llvm(self, new: ir.Converted) -> "ir.Replacement | None":
        """What replaces the op, or None. `new[operand]` has its llvm type. New ops are lowered in turn."""


class HasLLVMType(ir.Interface):
    """A type that --convert-to-llvm and `jit` can lower."""

    models_topic = "lowering"

    @abstractmethod
    def llvm_type(self) -> ir.Type:
        """A type of the llvm dialect, or one that is lowered in turn."""


class ConvertsToLLVM(ir.Interface):
    """A dialect that brings its lowerings all at once."""

    models_topic = "lowering"

    @abstractmethod
    def llvm_conversion(self) -> ir.Conversion:
        """The patterns and type rules that --convert-to-llvm includes when it meets the dialect."""
