"""The ranges of the elements of vectors."""

from collections.abc import Sequence
from functools import reduce

import refold.extend as ir
from refold.extend import IntRange

_DATA_OPERANDS = {"broadcast": 1, "extract": 1, "shape_cast": 1, "transpose": 1, "insert": 2, "from_elements": None}


@ir.implements(ir.HasRanges, *(f"vector.{name}" for name in _DATA_OPERANDS))
def _rearranged(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange]:
    return [reduce(IntRange.union, operands[: _DATA_OPERANDS[op.name.removeprefix("vector.")]])]


@ir.implements(ir.HasRanges, "vector.step")
def _step(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange] | None:
    type_ = op.results[0].type
    assert isinstance(type_, ir.VectorType)
    return None if type_.is_scalable else [IntRange.of(ir.bit_width(type_), 0, type_.shape[0] - 1)]
