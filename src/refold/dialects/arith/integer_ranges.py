"""The ranges of the results of arith's integer ops."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common.range_arithmetic import BINARY, WRAPPING, compared, resized, wrapping
from refold.extend import IntRange


@ir.implements(ir.HasRanges, *(f"arith.{name}" for name in BINARY))
def _binary(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange]:
    name, (a, b) = op.name.removeprefix("arith."), operands
    if isinstance(op, arith.AddI | arith.SubI | arith.MulI | arith.ShLI):
        return [wrapping(WRAPPING[name], a, b, arith.Overflow.nsw in op.overflow, arith.Overflow.nuw in op.overflow)]
    return [BINARY[name](a, b)]


@ir.implements(ir.HasRanges, arith.ExtSI, arith.ExtUI, arith.TruncI, arith.IndexCast, arith.IndexCastUI)
def _cast(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange] | None:
    is_signed = isinstance(op, arith.ExtSI | arith.IndexCast)
    return [resized(operands[0], ir.bit_width(op.results[0].type), is_signed)] if operands[0].width else None


@ir.implements(ir.HasRanges, arith.CmpI)
def _comparison(op: arith.CmpI, operands: Sequence[IntRange]) -> list[IntRange] | None:
    return [compared(op.predicate.name, *operands)] if operands[0].width else None


@ir.implements(ir.HasRanges, arith.Select)
def _choice(op: arith.Select, operands: Sequence[IntRange]) -> list[IntRange]:
    condition, if_true, if_false = operands
    return [if_true.union(if_false) if condition.constant is None else if_true if condition.constant else if_false]
