"""Running slices, gather and scatter."""

from collections.abc import Sequence

import numpy as np

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, others
from refold.dialects.stablehlo.interpretation.elementwise import converted
from refold.dialects.stablehlo.interpretation.shapes import Values, along, defined, integers, require_defined
from refold.dialects.stablehlo.ops.indexing import FARTHEST_INDEX, Addressing
from refold.extend import Array, Bulk, Frame, Lanes, interprets


@interprets(hlo.Slice, hlo.RealDynamicSlice)
def slice_(op: hlo.Slice | hlo.RealDynamicSlice, frame: Frame) -> Array:
    source = frame.bulk(op.input)
    lists = [integers(frame, each) for each in (op.start_indices, op.limit_indices, op.strides)]
    fits = all(
        0 <= start <= limit <= size and step > 0 for start, limit, step, size in zip(*lists, source.shape, strict=True)
    )
    require_defined(fits, f"the ranges are outside the sizes {list(source.shape)}")
    return source[tuple(map(slice, *lists))].array()


def _require_block(sizes: Sequence[int], shape: Shape) -> None:
    fits = all(0 <= size <= limit for size, limit in zip(sizes, shape, strict=True))
    require_defined(fits, f"a block of {list(sizes)} does not fit in {list(shape)}")


def _block(frame: Frame, starts: Sequence[ir.Value], sizes: Shape, shape: Shape) -> tuple[slice, ...]:
    _require_block(sizes, shape)
    firsts = [
        min(max(integers(frame, at)[0], 0), limit - size) for at, size, limit in zip(starts, sizes, shape, strict=True)
    ]
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True))


@interprets(hlo.DynamicSlice)
def dynamic_slice(op: hlo.DynamicSlice, frame: Frame) -> Array:
    source = frame.bulk(op.input)
    return source[_block(frame, op.start_indices, op.slice_sizes, source.shape)].array()


@interprets(hlo.DynamicUpdateSlice)
def dynamic_update_slice(op: hlo.DynamicUpdateSlice, frame: Frame) -> Array:
    source, update = frame.bulk(op.input), frame.bulk(op.update)
    return source.updated(_block(frame, op.start_indices, update.shape, source.shape), update).array()


def _places(addressing: Addressing, indices: Bulk, shape: Shape, lasts: Sequence[int], clamps: bool) -> list[Values]:
    """For each dimension of the operand, where each element of `shape` is. Windows may start up to `lasts`."""
    vectors = defined(indices)
    vectors = (np.minimum(vectors, FARTHEST_INDEX) if vectors.dtype == np.uint64 else vectors).astype(np.int64)
    vector = addressing.vector_dimension
    vectors = np.moveaxis(vectors, vector, 0) if vector < vectors.ndim else vectors[np.newaxis]
    picking = others(len(shape), *addressing.window)
    require_defined(vectors.shape == (len(addressing.indexed), *[shape[a] for a in picking]), "the indices do not fit")
    places: list[Values] = [np.zeros((), np.int64)] * len(lasts)
    for dimension, starts in zip(addressing.indexed, vectors, strict=True):
        places[dimension] = np.expand_dims(
            np.clip(starts, 0, lasts[dimension]) if clamps else starts, addressing.window
        )
    for dimension, axis in addressing.running_axes(len(lasts), len(shape)).items():
        places[dimension] = places[dimension] + along(np.arange(shape[axis]), axis, len(shape))
    return places


@interprets(hlo.Gather, hlo.DynamicGather)
def gather(op: hlo.Gather | hlo.DynamicGather, frame: Frame) -> Array:
    source, indices, sizes = frame.bulk(op.input), frame.bulk(op.start_indices), integers(frame, op.slice_sizes)
    _require_block(sizes, source.shape)
    shape = tuple(op.addressing.combined(indices.shape, sizes))
    if not source.size:
        return Bulk(0, source.type).broadcast(shape).array()
    lasts = [limit - max(size, 1) for limit, size in zip(source.shape, sizes, strict=True)]
    return source[tuple(_places(op.addressing, indices, shape, lasts, True))].broadcast(shape).array()


def combined_into(
    frame: Frame, body: ir.Region, wholes: Sequence[Bulk], places: Values, updates: Sequence[Bulk]
) -> list[Array]:
    """The wholes, with each update combined in turn into the element at its row-major place."""
    order = np.argsort(places, kind="stable")
    ordered = places[order]
    repeats = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    flat = [whole.reshaped([whole.size]) for whole in wholes]
    for repeat in range(repeats.max(initial=-1) + 1):  # the places of one round all differ
        chosen = order[repeats == repeat]
        targets = places[chosen]
        results = Lanes(frame).run(body, [whole[targets] for whole in flat] + [update[chosen] for update in updates])
        flat = [whole.updated(targets, result) for whole, result in zip(flat, results, strict=True)]
    return [whole.reshaped(wholes[0].shape).array() for whole in flat]


def in_result_types(frame: Frame, op: ir.Operation, values: Sequence[ir.Value]) -> list[Bulk]:
    """One operand for each result, with elements of the type that the op's body takes."""
    bulks = [frame.bulk(value) for value in values]
    require_defined(len({bulk.shape for bulk in bulks}) == 1, "the operands differ in their sizes")
    return [converted(frame, bulk, ir.element_type(type_)) for bulk, type_ in zip(bulks, op.result_types, strict=True)]


def flat_places(places: Sequence[Values], shape: Shape, among: Shape) -> tuple[Values, Values]:
    """In the shape `among`: the row-major places in `shape`, and whether they are inside it."""
    flat, inside = np.zeros(among, np.int64), np.ones(among, bool)
    for place, size in zip(places, shape, strict=True):
        flat, inside = flat * size + place, inside & (place >= 0) & (place < size)
    return np.asarray(flat), np.asarray(inside)


@interprets(hlo.Scatter)
def scatter(op: hlo.Scatter, frame: Frame) -> list[Array]:
    wholes, updates = in_result_types(frame, op, op.inputs), in_result_types(frame, op, op.updates)
    shape, among = wholes[0].shape, updates[0].shape
    flat, inside = flat_places(
        _places(op.addressing, frame.bulk(op.scatter_indices), among, shape, False), shape, among
    )
    return combined_into(frame, op.update_computation, wholes, flat[inside], [update[inside] for update in updates])
