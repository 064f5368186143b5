"""The range of an `affine.apply`."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.affine.arithmetic import Apply
from refold.dialects.common.range_arithmetic import BINARY
from refold.extend import IntRange

_OPERATIONS = {ir.ADD: "addi", ir.MUL: "muli", ir.FLOORDIV: "floordivsi", ir.CEILDIV: "ceildivsi"}


def _combined(expr: ir.AffineBinary, lhs: IntRange, rhs: IntRange) -> IntRange:
    if expr.kind is not ir.MOD:
        return BINARY[_OPERATIONS[expr.kind]](lhs, rhs)
    if rhs.smin < 1:
        return IntRange.full(64)
    return BINARY["remui"](lhs, rhs) if lhs.smin >= 0 else IntRange.of(64, 0, rhs.smax - 1)


@ir.implements(ir.HasRanges, Apply)
def _applied(op: Apply, operands: Sequence[IntRange]) -> list[IntRange]:
    inputs = dict(zip(op.applied_map.bindings, operands, strict=True))

    def leaf(expr: ir.AffineExpr) -> IntRange:
        return IntRange.of(64, expr.value, expr.value) if isinstance(expr, ir.AffineConstant) else inputs[expr]

    return [op.map.results[0].reduce(leaf, _combined)]
