"""Building the ops that take a part of a tensor, or pad one."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.tensor.casts import Cast
from refold.dialects.tensor.creation import Yield
from refold.dialects.tensor.padding import Pad, padded_shape
from refold.dialects.tensor.slices import ExtractSlice
from refold.extend import MixedIndex


def slice_of(source: ir.Value, tile: ir.Tile) -> ExtractSlice:
    """A new op for a part of the same rank."""
    assert isinstance(source.type, ir.RankedTensorType)
    return ExtractSlice.of(source, tile.window, source.type.replace(shape=ir.static_part(tile.sizes)))


def cast_to(builder: ir.Builder, value: ir.Value, type_: ir.Type) -> ir.Value:
    """`value` itself if it has that type."""
    return value if value.type is type_ else builder.value(Cast(value, type_))


def yielding(value: ir.Value, rank: int, location: ir.Location) -> ir.Region:
    """The region of a `tensor.pad` or `tensor.generate` whose elements are all `value`."""
    block = ir.Block([ir.index] * rank, location)
    ir.Builder(block, location).insert(Yield(value))
    return ir.Region(block)


def padded(
    builder: ir.Builder,
    source: ir.Value,
    low: Sequence[MixedIndex],
    high: Sequence[MixedIndex],
    value: ir.ValueLike,
    shape: Sequence[int] | None = None,
) -> Pad:
    """Insert a `tensor.pad` with one value. `shape` may know more than follows from the amounts."""
    assert isinstance(source.type, ir.RankedTensorType)
    (lows, static_low), (highs, static_high) = ir.split_indices(low), ir.split_indices(high)
    type_ = source.type.replace(shape=tuple(shape or padded_shape(source.type.shape, static_low, static_high)))
    region = yielding(builder.value(value), type_.rank, builder.location)
    return builder.insert(Pad(source, lows, highs, static_low, static_high, type_, region))
