"""Running the tensor dialect."""

from collections.abc import Iterator, Sequence

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.common import execution
from refold.dialects.common.execution import tabulated, write_block
from refold.dialects.tensor.slices import SliceUpdate
from refold.extend import (
    POISON,
    Array,
    Frame,
    RuntimeValue,
    UndefinedBehaviorError,
    element_count,
    in_bounds,
    interprets,
    poison_of,
    positions,
    rank_reduction,
    without_positions,
)

# Creation


@interprets(tensor.Empty)
def empty(op: tensor.Empty, frame: Frame) -> Array:
    type_ = op.result.type
    element = poison_of(type_.element_type, frame.interpreter.vscale)
    return Array.splat(execution.sizes_of(type_, op.dynamic_sizes, frame), element)


@interprets(tensor.FromElements)
def from_elements(op: tensor.FromElements, frame: Frame) -> Array:
    return Array(op.result.type.shape, frame.all(op.elements))


@interprets(tensor.Splat)
def splat(op: tensor.Splat, frame: Frame) -> Array:
    return Array.splat(execution.sizes_of(op.aggregate.type, op.dynamic_sizes, frame), frame[op.input])


@interprets(tensor.Generate)
def generate(op: tensor.Generate, frame: Frame) -> Array:
    shape = execution.sizes_of(op.result.type, op.dynamic_extents, frame)
    return tabulated(shape, lambda indices: frame.run(op.body, indices)[0])


@interprets(tensor.Pad)
def pad(op: tensor.Pad, frame: Frame) -> Array:
    source, low, high = frame.array(op.source), frame.integers(op.mixed_low), frame.integers(op.mixed_high)

    def element_at(indices: tuple[int, ...]) -> RuntimeValue:
        inner = [index - before for index, before in zip(indices, low, strict=True)]
        return source[inner] if in_bounds(inner, source.shape) else frame.run(op.region, indices)[0]

    return tabulated(list(map(sum, zip(low, source.shape, high, strict=True))), element_at)


@interprets(tensor.Concat)
def concat(op: tensor.Concat, frame: Frame) -> Array:
    parts, axis = list(map(frame.array, op.inputs)), op.dim
    if len({without_positions(part.shape, [axis]) for part in parts}) > 1:
        raise UndefinedBehaviorError(f"the sizes {[list(part.shape) for part in parts]} do not fit together")
    shape, start = list(parts[0].shape), [0] * len(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    result = Array.splat(shape, POISON)
    for part in parts:
        write_block(result, start, part)
        start[axis] += part.shape[axis]
    return result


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
    return Array(execution.reshaped_sizes(source.shape, sizes), source.elements)


@interprets(tensor.CollapseShape)
def collapse_shape(op: tensor.CollapseShape, frame: Frame) -> Array:
    source = frame.array(op.src)
    return Array(execution.reshaped_sizes(source.shape, execution.collapsed_sizes(op, source.shape)), source.elements)


@interprets(tensor.ExpandShape)
def expand_shape(op: tensor.ExpandShape, frame: Frame) -> Array:
    source = frame.array(op.src)
    return Array(execution.expanded_sizes(op, source.shape, frame), source.elements)


# Elements and slices


@interprets(tensor.Extract)
def extract(op: tensor.Extract, frame: Frame) -> RuntimeValue:
    return POISON if frame[op.tensor] is POISON else frame[op.tensor][frame.integers(op.indices)]


@interprets(tensor.Insert)
def insert(op: tensor.Insert, frame: Frame) -> Array:
    result = frame.array(op.dest).copy()
    result[frame.integers(op.indices)] = frame[op.scalar]
    return result


def _slice_of(
    op: tensor.ExtractSlice | SliceUpdate, whole: Array, frame: Frame
) -> tuple[tuple[int, ...], Iterator[list[int]]]:
    """The shape of the part, and the indices in `whole` of its elements."""
    offsets, sizes, strides = execution.window_within(op.window, whole.shape, frame)
    dropped = rank_reduction(op.static_sizes, op.part.shape) or rank_reduction(sizes, op.part.shape, True) or ()
    places = (
        [offset + index * stride for offset, index, stride in zip(offsets, indices, strides, strict=True)]
        for indices in positions(sizes)
    )
    return without_positions(sizes, dropped), places


@interprets(tensor.ExtractSlice)
def extract_slice(op: tensor.ExtractSlice, frame: Frame) -> Array:
    source = frame.array(op.source)
    shape, places = _slice_of(op, source, frame)
    return Array(shape, [source[place] for place in places])


@interprets(SliceUpdate)
def insert_slice(op: SliceUpdate, frame: Frame) -> Array:
    """The result of the parallel kind goes to the loop around it."""
    source, result = frame.array(op.source), frame.array(op.dest).copy()
    shape, places = _slice_of(op, result, frame)
    if shape != source.shape:
        raise UndefinedBehaviorError(f"the sizes {list(source.shape)} are not those of the slice, {list(shape)}")
    for place, element in zip(places, source.elements, strict=True):
        result[place] = element
    return result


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
