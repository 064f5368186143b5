"""Lowering to the llvm dialect.

`conversion` holds every pattern and type rule, and the module of each source dialect has a `conversion` of its own.
Include them in another: `ir.Conversion(full=True).include(mine, to_llvm.conversion)`.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import ClassVar

import refold.extend as ir
from refold.conversions.complex_to_standard import ComplexToStandard
from refold.conversions.reconcile_casts import ReconcileCasts
from refold.conversions.to_llvm.emitter import Lowerings
from refold.conversions.to_llvm.func import uses_bare_pointers
from refold.conversions.to_llvm.interfaces import ConvertsToLLVM, HasLLVMType, LowersToLLVM
from refold.conversions.to_llvm.types import index_width
from refold.ir.core.dialect import dialect_names, find_dialect
from refold.rewriting.regions import dialects_in

__all__ = ["ConvertsToLLVM", "HasLLVMType", "Lowerings", "LowersToLLVM", "conversion"]

_WIDEST_INDEX = 128

# A module here that has the name of a dialect lowers it.
_SOURCES = [module.name for module in iter_modules(__path__) if module.name in dialect_names()]
_BY_DIALECT: dict[str, Lowerings] = {name: import_module(f"{__name__}.{name}").conversion for name in _SOURCES}

conversion = Lowerings(*_BY_DIALECT.values())
"""The lowerings of the built-in dialects, and of every op that implements `LowersToLLVM`."""


@conversion.op
def by_its_model(op: ir.Operation, new: ir.Converted) -> "ir.Replacement | None":
    model = LowersToLLVM.model_of(op)
    return new.decline("it does not implement LowersToLLVM") if model is None else model.lower_to_llvm(new)


def conversion_for(op: ir.Operation) -> Lowerings:
    """`conversion`, with those of the other dialects in `op`."""
    models = filter(None, map(ConvertsToLLVM.model_of, dialects_in(op)))
    others = [model.llvm_conversion() for model in models if model.llvm_conversion() not in _BY_DIALECT.values()]
    return Lowerings(*others, conversion) if others else conversion


class ConvertToLLVM(ir.Pass, name="convert-to-llvm"):
    """Lower to the llvm dialect every op that has a lowering: those of arith, cf, func, memref, vector and more."""

    filter_dialects: tuple[str, ...] = ()

    def run(self, op: ir.Operation) -> None:
        chosen = []
        for name in self.filter_dialects:
            if (model := ConvertsToLLVM.model_of(find_dialect(name))) is None:
                raise ir.DiagnosticError(op.location, f"filter-dialects names '{name}', which has no lowering to llvm")
            chosen.append(model.llvm_conversion())
        (Lowerings(*chosen) if chosen else conversion_for(op)).run(op)
        ReconcileCasts().run(op)


class _OneDialect(ir.Pass):
    source: ClassVar[str]

    def run(self, op: ir.Operation) -> None:
        _BY_DIALECT[self.source].run(op)


class _WithIndexWidth(_OneDialect):
    index_bitwidth: int = 0

    def run(self, op: ir.Operation) -> None:
        if not 0 <= self.index_bitwidth <= _WIDEST_INDEX:
            raise op.error(
                f"cannot be lowered with index-bitwidth={self.index_bitwidth}: it must be from 0 to {_WIDEST_INDEX}"
            )
        with index_width(self.index_bitwidth):
            super().run(op)


class ArithToLLVM(_WithIndexWidth, name="convert-arith-to-llvm"):
    """Lower the arith dialect to the llvm dialect."""

    source = "arith"


class CFToLLVM(_WithIndexWidth, name="convert-cf-to-llvm"):
    """Lower the cf dialect to the llvm dialect."""

    source = "cf"


class ComplexToLLVM(ComplexToStandard, name="convert-complex-to-llvm"):
    """Lower the complex dialect to the llvm dialect.

    With a `complex-range` other than `improved`, a division overflows for a divisor whose square does.
    """

    def run(self, op: ir.Operation) -> None:
        others = {inner for inner in op.walk() if not inner.name.startswith("complex.")}
        super().run(op)
        lowerings = Lowerings(*(_BY_DIALECT[name] for name in ("complex", "arith", "math")))
        for name in "arith", "math":
            lowerings.rules.target.mark(name, lambda inner, _: inner in others)
        lowerings.run(op)


class FuncToLLVM(_WithIndexWidth, name="convert-func-to-llvm"):
    """Lower the func dialect to the llvm dialect."""

    source = "func"
    use_bare_ptr_memref_call_conv: bool = False

    def run(self, op: ir.Operation) -> None:
        token = uses_bare_pointers.set(self.use_bare_ptr_memref_call_conv)
        try:
            super().run(op)
        finally:
            uses_bare_pointers.reset(token)


class IndexToLLVM(_WithIndexWidth, name="convert-index-to-llvm"):
    """Lower the index dialect to the llvm dialect."""

    source = "index"


class MathToLLVM(_OneDialect, name="convert-math-to-llvm"):
    """Lower the math dialect to LLVM's intrinsics and the C library."""

    source = "math"


class MemRefToLLVM(_WithIndexWidth, name="finalize-memref-to-llvm"):
    """Lower the memref dialect to the llvm dialect."""

    source = "memref"


class UBToLLVM(_WithIndexWidth, name="convert-ub-to-llvm"):
    """Lower the ub dialect to the llvm dialect."""

    source = "ub"


class VectorToLLVM(_OneDialect, name="convert-vector-to-llvm"):
    """Lower the vector dialect to the llvm dialect."""

    source = "vector"
