"""The dialect, and what its ops share."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import refold.extend as ir
from refold.dialects import arith
from refold.extend import IntegerCodec, has_identity_layout

dialect = ir.Dialect("memref", models="refold.dialects.memref")
dialect.materializer(arith.materialize)


def could_be_equal(first: int, second: int) -> bool:
    return first == second or ir.DYNAMIC in (first, second)


def is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


Alignment = Annotated[
    int,
    IntegerCodec(
        ir.i64,
        "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0",
        is_power_of_two,
    ),
]
StridedMemRef = Annotated[ir.MemRefType, ir.Constraint("strided memref", lambda t: t.strides_and_offset() is not None)]


class Named(ir.Expr):
    """An op whose result has the name `result_name` in text."""

    result_name: ClassVar[str]

    def result_names(self) -> Sequence[str]:
        return (self.result_name,)


def require_same(op: ir.Operation, noun: str, source: ir.Type, result: ir.Type) -> None:
    """Raise unless two memrefs have the same "element type", or the same "memory space"."""
    parameter = noun.replace(" ", "_")
    if getattr(source, parameter) is not getattr(result, parameter):
        raise op.error(f"different {noun}s specified for source type '{source}' and result type '{result}'")


def require_no_layout(op: ir.Operation, role: str, type_: ir.Type) -> None:
    if not has_identity_layout(type_):
        raise op.error(f"unsupported layout for {role} memref type '{type_}'")
