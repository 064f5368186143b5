"""Transposed convolutions, which come as plain ones over an image that has zeros between its points.

The points of the result that lie alike among those zeros form a phase. It is a convolution of the image itself, by the
taps of the filter that meet no zero.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, linalg, tensor

_MOST_PHASES = 16


class _Run(NamedTuple):
    """Part of one dimension."""

    offset: int
    size: int
    stride: int = 1


def _window(shape: Sequence[int], runs: dict[int, _Run]) -> ir.Window:
    offsets, sizes, strides = zip(*(runs.get(dim, _Run(0, size)) for dim, size in enumerate(shape)), strict=True)
    return ir.Window(offsets, sizes, strides)


def _part(value: ir.Value, runs: dict[int, _Run]) -> tensor.ExtractSlice:
    assert isinstance(value.type, ir.RankedTensorType)
    window = _window(value.type.shape, runs)
    return tensor.ExtractSlice.of(value, window, value.type.replace(shape=ir.static_part(window.sizes)))


def _is_zero(value: ir.Value) -> bool:
    constant = ir.constant_attribute(fill.value if isinstance(fill := value.defining_op, linalg.Fill) else value)
    scalar = constant.splat_value if isinstance(constant, ir.DenseElementsAttr) else constant
    return isinstance(scalar, ir.IntegerAttr | ir.FloatAttr) and scalar.value == 0


def _sums_products(op: linalg.Generic) -> bool:
    if len(op.inputs) != 2 or len(op.results) != 1 or len(op.body.ops) != 3:
        return False
    (a, b, old), (times, plus, _) = op.body.arguments, op.body.ops
    is_product = isinstance(times, arith.MulF | arith.MulI) and set(times.operands) == {a, b}
    is_sum = isinstance(plus, arith.AddF | arith.AddI) and set(plus.operands) == {old, *times.results}
    return is_product and is_sum and op.yielded[0] is plus.results[0]


def _sliding(op: linalg.Generic, dim: int) -> tuple[int, int] | None:
    """The dimensions of the result and the filter whose indices only add up to this one of the image."""
    image, filter_, result = op.indexing_maps
    for (place, at), (tap, by) in product(enumerate(result.dim_positions), enumerate(filter_.dim_positions)):
        if at is None or by is None:
            continue
        others = image.drop_results([dim]), filter_.drop_results([tap]), result.drop_results([place])
        is_sum = ir.linear_terms(image.results[dim]) == ({ir.AffineDim(at): 1, ir.AffineDim(by): 1}, 0)
        if is_sum and all({at, by} <= each.unused_dims() for each in others):
            return place, tap
    return None


@ir.pattern
def convolve_by_phases(op: linalg.Generic, rw: ir.Rewriter) -> None:
    spread = op.operand(0).defining_op if _sums_products(op) else None
    if not isinstance(spread, tensor.InsertSlice) or len(spread.uses) != 2 or not _is_zero(spread.dest):
        return
    offsets, strides, (_, filter_, result) = spread.static_offsets, spread.static_strides, op.operands
    slides = {dim: pair for dim, stride in enumerate(strides) if stride != 1 and (pair := _sliding(op, dim))}
    types = [type_ for type_ in (spread.part, *op.operand_types) if isinstance(type_, ir.RankedTensorType)]
    if len(types) != 4 or not all(type_.has_static_shape and type_.element_count for type_ in types):
        return
    image_shape, spread_shape, filter_shape, result_shape = (type_.shape for type_ in types)
    if (
        len(image_shape) != len(strides)
        or min(strides, default=0) < 1
        or len(slides) != len(strides) - strides.count(1)
    ):
        return
    if not 1 < prod(strides) <= _MOST_PHASES:
        return
    low = [offset // stride for offset, stride in zip(offsets, strides, strict=True)]
    shape = [-(-size // stride) for size, stride in zip(spread_shape, strides, strict=True)]
    high = [size - before - own for size, before, own in zip(shape, low, image_shape, strict=True)]
    block, zero = ir.Block([ir.index] * len(shape)), rw.value(arith.Constant.of(0, spread.part.element_type))
    ir.Builder(block, op.location).insert(tensor.Yield(zero))
    type_ = spread.part.replace(shape=tuple(shape))
    image = rw.value(tensor.Pad(spread.source, [], [], tuple(low), tuple(high), type_, ir.Region(block)))
    whole = result
    for phase in product(*(range(strides[dim]) for dim in slides)):
        points, taps, places = dict[int, _Run](), dict[int, _Run](), dict[int, _Run]()
        for (dim, (place, tap)), first in zip(slides.items(), phase, strict=True):
            stride, first_tap = strides[dim], (offsets[dim] - first) % strides[dim]
            places[place] = _Run(first, len(range(first, result_shape[place], stride)), stride)
            taps[tap] = _Run(first_tap, len(range(first_tap, filter_shape[tap], stride)), stride)
            points[dim] = _Run((first + first_tap) // stride, places[place].size + taps[tap].size - 1)
        if all(run.size for run in (*places.values(), *taps.values())):
            *inputs, output = map(rw.value, (_part(image, points), _part(filter_, taps), _part(result, places)))
            body = ir.clone(op).region.take_blocks()
            part = rw.insert(linalg.Generic.build(inputs, [output], body, op.indexing_maps, None, op.location))
            whole = rw.value(tensor.InsertSlice.of(part.results[0], whole, _window(result_shape, places)))
    rw.replace(op, [whole])
