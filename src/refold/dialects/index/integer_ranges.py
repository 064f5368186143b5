"""The ranges of the results of index's ops, which must hold whether an index has 32 bits or 64."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import refold.extend as ir
from refold.dialects.common.range_arithmetic import BINARY, compared, resized
from refold.extend import IntRange

_OPERATIONS = {f"index.{name.removesuffix('i')}": function for name, function in BINARY.items()}


def _at_both_widths(function: Callable[[IntRange, IntRange], IntRange], operands: Sequence[IntRange]) -> IntRange:
    wide, narrow = function(*operands), function(*(resized(operand, 32, True) for operand in operands))
    return wide if resized(wide, narrow.width, True) == narrow else wide.union(resized(narrow, wide.width, True))


@ir.implements(ir.HasRanges, *_OPERATIONS)
def _binary(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange]:
    return [_at_both_widths(_OPERATIONS[op.name], operands)]


@ir.implements(ir.HasRanges, "index.cmp")
def _comparison(op: Any, operands: Sequence[IntRange]) -> list[IntRange]:
    return [_at_both_widths(partial(compared, op.pred.name), operands)]


@ir.implements(ir.HasRanges, "index.casts", "index.castu")
def _cast(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange] | None:
    width = ir.bit_width(op.results[0].type)
    return [resized(operands[0], width, op.name == "index.casts")] if operands[0].width else None
