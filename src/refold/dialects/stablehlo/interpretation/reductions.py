"""Running reductions, windows and sorting. A region runs for all elements of the result at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod

import numpy as np

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, others, picked
from refold.dialects.stablehlo.interpretation.indexing import combined_into, flat_places, in_result_types
from refold.dialects.stablehlo.interpretation.shapes import Values, along, defined, padded, require_defined
from refold.dialects.stablehlo.ops.reductions import Sliding
from refold.extend import Array, Bulk, Frame, Lanes, interprets

_LONGEST_IN_ORDER = 4096


@interprets(hlo.Reduce)
def reduce(op: hlo.Reduce, frame: Frame) -> list[Array]:
    """In order, as compiled code does. A long reduction first combines neighbours, which any order allows."""
    inputs, totals = in_result_types(frame, op, op.inputs), in_result_types(frame, op, op.init_values)
    shape, reduced = inputs[0].shape, sorted(op.dimensions)
    kept, count = others(len(shape), *reduced), prod(picked(shape, reduced))
    rows = [
        each.moved(lambda x: x.transpose((*reduced, *kept)).reshape(count, *picked(shape, kept))) for each in inputs
    ]
    while (length := rows[0].shape[0]) > _LONGEST_IN_ORDER:
        frame.interpreter.made_arbitrary_choice = True
        pairs = Lanes(frame).run(op.body, [row[: length - 1 : 2] for row in rows] + [row[1::2] for row in rows])
        rests = [row[length - length % 2 :] for row in rows]
        rows = [Bulk.combined(lambda *parts: np.concatenate(parts), *both) for both in zip(pairs, rests, strict=True)]
    for step in range(length):
        totals = Lanes(frame).run(op.body, totals + [row[step] for row in rows])
    return [total.broadcast(picked(shape, kept)).array() for total in totals]


def window_views(source: Bulk, filler: Bulk, window: Sequence[Sliding]) -> Iterator[tuple[Shape, Bulk]]:
    """For each place within the window: that, and the element there of every window."""
    counts = list(map(Sliding.places, window, source.shape))
    if all(counts):
        whole = padded(source, filler, [each.padding for each in window])
        for offsets in ir.positions([each.size for each in window]):
            starts = [offset * each.dilation for offset, each in zip(offsets, window, strict=True)]
            spans = zip(starts, counts, window, strict=True)
            yield offsets, whole[tuple(slice(at, at + count * each.stride, each.stride) for at, count, each in spans)]


@interprets(hlo.ReduceWindow)
def reduce_window(op: hlo.ReduceWindow, frame: Frame) -> list[Array]:
    inputs, totals = in_result_types(frame, op, op.inputs), in_result_types(frame, op, op.init_values)
    for views in zip(*map(partial(window_views, window=op.window), inputs, totals), strict=True):
        totals = Lanes(frame).run(op.body, totals + [view for _, view in views])
    return [total.broadcast(op.reduced_shape(inputs[0].shape)).array() for total in totals]


@interprets(hlo.SelectAndScatter)
def select_and_scatter(op: hlo.SelectAndScatter, frame: Frame) -> list[Array]:
    operand, window = frame.bulk(op.input), op.window
    [source], [initial] = in_result_types(frame, op, [op.source]), in_result_types(frame, op, [op.init_value])
    require_defined(source.shape == tuple(map(Sliding.places, window, operand.shape)), "the source does not fit")
    elements, chosen, rank = operand.reshaped([operand.size]), np.full(source.shape, -1), len(window)
    corners = [along(np.arange(source.shape[n]) * each.stride - each.low, n, rank) for n, each in enumerate(window)]
    for offsets in ir.positions([each.size for each in window]):
        candidate, is_inside = flat_places(list(map(np.add, corners, offsets)), operand.shape, source.shape)
        competes, stays = is_inside & (chosen >= 0), np.array(~is_inside)
        stays[competes] = defined(
            *Lanes(frame).run(op.select, [elements[chosen[competes]], elements[candidate[competes]]])
        )
        chosen = np.where(stays, chosen, candidate)
    found = chosen >= 0
    return combined_into(frame, op.scatter, [initial.broadcast(operand.shape)], chosen[found], [source[found]])


def _sorting_network(length: int) -> Iterator[tuple[Values, Values]]:
    """The places that each round of a bitonic sort compares. All rounds put the lesser first, so any length works."""
    places = np.arange(length)
    for level in range(max(length - 1, 0).bit_length()):
        for mask in (2 << level) - 1, *[1 << lower for lower in reversed(range(level))]:
            first = places[(places < places ^ mask) & (places ^ mask < length)]
            yield first, first ^ mask


@interprets(hlo.Sort)
def sort(op: hlo.Sort, frame: Frame) -> list[Array]:
    """Always stable."""
    inputs = [each.moved(lambda x: x.swapaxes(0, op.axis)) for each in in_result_types(frame, op, op.inputs)]
    shape = inputs[0].shape
    order = np.broadcast_to(along(np.arange(shape[0]), 0, len(shape)), shape).copy()

    def taken(bulk: Bulk, places: Values) -> Bulk:
        return bulk.moved(lambda values: np.take_along_axis(values, places, 0))

    def precedes(*sides: Values) -> Values:
        return defined(*Lanes(frame).run(op.comparator, [taken(each, side) for each in inputs for side in sides]))

    for first, second in _sorting_network(shape[0]):
        early, late = order[first], order[second]
        swaps = np.where(early < late, precedes(late, early), ~precedes(early, late))
        order[first], order[second] = np.where(swaps, late, early), np.where(swaps, early, late)
    return [taken(each, order).moved(lambda x: x.swapaxes(0, op.axis)).array() for each in inputs]


@interprets(hlo.Map)
def map_(op: hlo.Map, frame: Frame) -> Array:
    inputs = [frame.bulk(value) for value in op.inputs]
    require_defined(len({each.shape for each in inputs}) == 1, "the inputs differ in their sizes")
    return Lanes(frame).run(op.computation, inputs)[0].array()
