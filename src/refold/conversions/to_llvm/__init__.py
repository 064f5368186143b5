"""Lowering to the llvm dialect.

`conversion` holds every pattern and type rule, and the module of each source dialect has a `conversion` of its own.
Include them in another: `ir.Conversion(full=True).include(mine, to_llvm.conversion)`.
"""

from typing import ClassVar, Literal

import refold as ir
from refold.conversions.reconcile_casts import ReconcileCasts
from refold.conversions.to_llvm import arith, cf, func, index, math, memref, memref_views, ub, vector
from refold.conversions.to_llvm.emitter import Lowerings
from refold.conversions.to_llvm.types import index_width

_WIDEST_INDEX = 128

_BY_DIALECT = {
    "arith": arith.conversion,
    "cf": cf.conversion,
    "func": func.conversion,
    "index": index.conversion,
    "math": math.conversion,
    "memref": Lowerings(memref.conversion, memref_views.conversion),
    "ub": ub.conversion,
    "vector": vector.conversion,
}

conversion = Lowerings(*_BY_DIALECT.values())


class ConvertToLLVM(ir.Pass, name="convert-to-llvm"):
    """Lower the arith, cf, func, index, math, memref, ub and vector dialects to the llvm dialect."""

    filter_dialects: tuple[Literal["arith", "cf", "func", "index", "math", "memref", "ub", "vector"], ...] = ()

    def run(self, op: ir.Operation) -> None:
        chosen = (
            Lowerings(*(_BY_DIALECT[name] for name in self.filter_dialects)) if self.filter_dialects else conversion
        )
        chosen.run(op)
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


class FuncToLLVM(_WithIndexWidth, name="convert-func-to-llvm"):
    """Lower the func dialect to the llvm dialect."""

    source = "func"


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
