"""What the tiles of all ops are built from."""

from collections.abc import Sequence
from typing import TypeVar

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.linalg.structured import tensor_types
from refold.dialects.tensor.windows import slice_of

Op = TypeVar("Op", bound=ir.DestinationStyle)


def part_of(builder: ir.Builder, whole: ir.Value, tile: ir.Tile) -> ir.Value:
    """A slice of a tensor, or a subview of a buffer."""
    if isinstance(whole.type, ir.MemRefType):
        return builder.value(memref.SubView.of(whole, tile.window))  # type: ignore[arg-type]
    return builder.value(slice_of(whole, tile))


def copy_on(builder: ir.Builder, op: Op, operands: Sequence[ir.Value]) -> Op:
    """Insert a copy of `op` on other operands. Its results have the types of its new destinations."""
    copy = ir.clone(op)
    copy.set_operands(operands)
    for result, type_ in zip(copy.results, tensor_types([use.value for use in copy.destinations]), strict=True):
        result.type = type_
    return builder.insert(copy)


def computed_on(builder: ir.Builder, op: ir.DestinationStyle, operands: Sequence[ir.Value]) -> ir.ComputedTile:
    copy = copy_on(builder, op, operands)
    return ir.ComputedTile(copy, copy.results)
