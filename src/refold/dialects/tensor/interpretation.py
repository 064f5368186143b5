"""Running the tensor dialect."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.common import execution
from refold.dialects.tensor.slices import SliceUpdate
from refold.extend import (
    POISON,
    Array,
    Bulk,
    Frame,
    Lanes,
    RuntimeValue,
    UndefinedBehaviorError,
    element_count,
    interprets,
    positions,
    rank_reduction,
    without_positions,
)

# Creation


@interprets(tensor.Empty)
def empty(op: tensor.Empty, frame: Frame) -> Array:
    type_ = op.result.type
    shape = execution.sizes_of(type_, op.dynamic_sizes, frame)
    return Bulk.poisoned(shape, type_.element_type, frame.interpreter.vscale).array()


@interprets(tensor.FromElements)
def from_elements(op: tensor.FromElements, frame: Frame) -> Array:
    return Array(op.result.type.shape, frame.all(op.elements))


@interprets(tensor.Splat)
def splat(op: tensor.Splat, frame: Frame) -> Array:
    shape = execution.sizes_of(op.aggregate.type, op.dynamic_sizes, frame)
    return Bulk.of_elements([frame[op.input]], (), op.input.type).broadcast(shape).array()


def _yielded(region: ir.Region, indices: Iterable[Any], frame: Frame) -> Bulk:
    return Lanes(frame).run(region, [Bulk(each, ir.index) for each in indices])[0]


@interprets(tensor.Generate)
def generate(op: tensor.Generate, frame: Frame) -> Array:
    shape = execution.sizes_of(op.result.type, op.dynamic_extents, frame)
    frame.interpreter.spend_on_lanes(element_count(shape))
    return _yielded(op.body, np.indices(shape, sparse=True), frame).array()


@interprets(tensor.Pad)
def pad(op: tensor.Pad, frame: Frame) -> Array:
    """A negative amount cuts."""
    source, low, high = frame.bulk(op.source), frame.integers(op.mixed_low), frame.integers(op.mixed_high)
    result = Bulk.poisoned(list(map(sum, zip(low, source.shape, high, strict=True))), source.type)
    frame.interpreter.spend_on_lanes(result.size)
    sides = zip(low, source.shape, result.shape, strict=True)
    inside = tuple(slice(min(max(first, 0), whole), max(min(first + size, whole), 0)) for first, size, whole in sides)
    kept = tuple(slice(each.start - first, each.stop - first) for each, first in zip(inside, low, strict=True))
    is_border = np.ones(result.shape, bool)
    is_border[inside] = False
    if is_border.any():
        result = result.updated(is_border, _yielded(op.region, is_border.nonzero(), frame))
    return (result if is_border.all() else result.updated(inside, source[kept])).array()


@interprets(tensor.Concat)
def concat(op: tensor.Concat, frame: Frame) -> Array:
    parts, axis = list(map(frame.bulk, op.inputs)), op.dim
    if len({without_positions(part.shape, [axis]) for part in parts}) > 1:
        raise UndefinedBehaviorError(f"the sizes {[list(part.shape) for part in parts]} do not fit together")
    frame.interpreter.spend_on_lanes(sum(part.size for part in parts))
    return Bulk.combined(lambda *values: np.concatenate(values, axis), *parts).array()


# Shapes


@interprets(tensor.Cast, tensor.Bitcast)
def cast(op: tensor.Cast | tensor.Bitcast, frame: Frame) -> RuntimeValue:
    return frame[op.source]


@interprets(tensor.Rank)
def rank(op: tensor.Rank, frame: Frame) -> RuntimeValue:
    return POISON if frame[op.tensor] is POISON else len(frame[op.tensor].shape)


@interprets(tensor.Dim)
def dim(op: tensor.Dim, frame: Frame) -> RuntimeValue:
    source = frame[op.source]
    return POISON if source is POISON else execution.size_along(source.shape, frame.integer(op.index))


@interprets(tensor.Reshape)
def reshape(op: tensor.Reshape, frame: Frame) -> Array:
    source, sizes = frame.array(op.source), execution.signed_elements(frame.array(op.shape), op.shape.type)
    return source.reshaped(execution.reshaped_sizes(source.shape, sizes))


@interprets(tensor.CollapseShape)
def collapse_shape(op: tensor.CollapseShape, frame: Frame) -> Array:
    source = frame.array(op.src)
    return source.reshaped(execution.reshaped_sizes(source.shape, execution.collapsed_sizes(op, source.shape)))


@interprets(tensor.ExpandShape)
def expand_shape(op: tensor.ExpandShape, frame: Frame) -> Array:
    source = frame.array(op.src)
    return source.reshaped(execution.expanded_sizes(op, source.shape, frame))


# Elements and slices


@interprets(tensor.Extract)
def extract(op: tensor.Extract, frame: Frame) -> RuntimeValue:
    return POISON if frame[op.tensor] is POISON else frame[op.tensor][frame.integers(op.indices)]


@ir.implements(ir.InterpretedInBulk, tensor.Extract)
def extract_in_bulk(op: tensor.Extract, lanes: Lanes) -> Bulk:
    source, indices = lanes[op.tensor], [lanes.defined(index).values for index in op.indices]
    for axis, (index, size) in enumerate(zip(indices, source.shape, strict=False)):
        if (outside := index[(index < 0) | (index >= size)]).size:
            raise UndefinedBehaviorError(f"the index {outside[0]} in dimension {axis} is outside the size {size}")
    return source[tuple(indices)] if indices else source


@interprets(tensor.Insert)
def insert(op: tensor.Insert, frame: Frame) -> Array:
    result = frame.array(op.dest).copy()
    result[frame.integers(op.indices)] = frame[op.scalar]
    return result


def _slice_of(
    op: tensor.ExtractSlice | SliceUpdate, whole: Bulk, frame: Frame
) -> tuple[tuple[int, ...], list[int], Any]:
    """The shape of the part, that with the dropped dimensions, and where in `whole` it is."""
    offsets, sizes, strides = execution.window_within(op.window, whole.shape, frame)
    dropped = rank_reduction(op.static_sizes, op.part.shape) or rank_reduction(sizes, op.part.shape, True) or ()
    element_count(sizes, max(whole.size, 1 << 20))  # a stride of zero repeats an element any number of times
    lines = [
        first + step * np.arange(size) if size > 1 else np.arange(size) + first * size
        for first, size, step in zip(offsets, sizes, strides, strict=True)
    ]
    return without_positions(sizes, dropped), sizes, np.ix_(*lines)


@interprets(tensor.ExtractSlice)
def extract_slice(op: tensor.ExtractSlice, frame: Frame) -> Array:
    source = frame.bulk(op.source)
    shape, _, place = _slice_of(op, source, frame)
    return source[place].reshaped(shape).array()


@interprets(SliceUpdate)
def insert_slice(op: SliceUpdate, frame: Frame) -> Array:
    """The result of the parallel kind goes to the loop around it."""
    source, whole = frame.bulk(op.source), frame.bulk(op.dest)
    shape, sizes, place = _slice_of(op, whole, frame)
    if shape != source.shape:
        raise UndefinedBehaviorError(f"the sizes {list(source.shape)} are not those of the slice, {list(shape)}")
    return whole.updated(place, source.reshaped(sizes)).array()


def _coordinates(indices: ir.Value, dims: Sequence[int], whole: Array, frame: Frame) -> Iterator[list[int]]:
    """The indices in `whole` of each element that is gathered or scattered."""
    numbers = execution.signed_elements(frame.array(indices), indices.type)
    part = [1 if dim in dims else size for dim, size in enumerate(whole.shape)]
    for start in range(0, len(numbers), len(dims)):
        chosen = dict(zip(dims, numbers[start : start + len(dims)], strict=True))
        yield from ([chosen.get(dim, index) for dim, index in enumerate(inner)] for inner in positions(part))


@interprets(tensor.Gather)
def gather(op: tensor.Gather, frame: Frame) -> Array:
    source, dims, outer = frame.array(op.source), op.gather_dims, frame.array(op.indices).shape[:-1]
    part = [1 if dim in dims else size for dim, size in enumerate(source.shape)]
    shape = (*outer, *(part if op.result.type.rank == len(outer) + len(part) else without_positions(part, dims)))
    frame.interpreter.spend_on_elements(element_count(shape))
    return Array(shape, [source[place] for place in _coordinates(op.indices, dims, source, frame)])


@interprets(tensor.Scatter)
def scatter(op: tensor.Scatter, frame: Frame) -> Array:
    source, result = frame.array(op.source), frame.array(op.dest).copy()
    places = [tuple(place) for place in _coordinates(op.indices, op.scatter_dims, result, frame)]
    if len(set(places)) != len(places) or len(places) != len(source.elements):
        raise UndefinedBehaviorError("there is not a place of its own for each element")
    for place, element in zip(places, source.elements, strict=True):
        result[place] = element
    return result
