"""Running dot products and convolutions. They add in the order of compiled code, and so give its bits."""

from collections.abc import Iterable
from math import prod

import numpy as np

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, kind_of, picked, tensor_of
from refold.dialects.stablehlo.interpretation.elementwise import converted
from refold.dialects.stablehlo.interpretation.reductions import window_views
from refold.dialects.stablehlo.interpretation.shapes import Values, defined, integers, require_defined
from refold.dialects.stablehlo.ops.products import Product
from refold.dialects.stablehlo.ops.reductions import Sliding
from refold.extend import Array, Bulk, Frame, interprets


def _factors(op: Product, frame: Frame) -> list[Values]:
    if any(kind_of(type_) == "q" for type_ in op.operand_types + op.result_types):
        raise ir.UnsupportedError("it has no meaning for quantized elements")
    return [defined(converted(frame, frame.bulk(side), op.accumulator)) for side in (op.lhs, op.rhs)]


def _sum_of_products(op: Product, frame: Frame, shape: Shape, pairs: Iterable[tuple[Values, Values]]) -> Bulk:
    total = Bulk(0, op.accumulator).broadcast(shape).values.copy()
    with np.errstate(all="ignore"):
        for x, y in pairs:
            frame.interpreter.spend_on_lanes(total.size)
            if kind_of(op.accumulator) == "c":  # NumPy's own product may round differently
                total.real += x.real * y.real - x.imag * y.imag
                total.imag += x.real * y.imag + x.imag * y.real
            else:
                total += x * y
    result = Bulk(total, op.accumulator)
    if kind_of(op.accumulator) in "iu":  # those narrower than a byte wrap
        result = Bulk.of_bits(result.bits(), op.accumulator)
    return converted(frame, result, op.result.type.element_type)


@interprets(hlo.DotGeneral)
def dot_general(op: hlo.DotGeneral, frame: Frame) -> Array:
    sides, sizes = [], []
    for values, (batch, free, summed) in zip(_factors(op, frame), op.roles(), strict=True):
        sizes.append([picked(values.shape, dimensions) for dimensions in (summed, batch, free)])
        sides.append(values.transpose(summed + batch + free).reshape(list(map(prod, sizes[-1]))))
    require_defined(sizes[0][:2] == sizes[1][:2], "the operands differ in their batching or contracting sizes")
    lhs, rhs = sides
    pairs = zip(lhs[..., np.newaxis], rhs[:, :, np.newaxis], strict=True)
    total = _sum_of_products(op, frame, lhs.shape[1:] + rhs.shape[2:], pairs)
    return total.reshaped(sizes[0][1] + sizes[0][2] + sizes[1][2]).array()


@interprets(hlo.Convolution, hlo.DynamicConv)
def convolution(op: hlo.Convolution | hlo.DynamicConv, frame: Frame) -> Array:
    (lhs, rhs), numbers = _factors(op, frame), op.dimension_numbers
    lhs, rhs = lhs.transpose(numbers.input), np.flip(rhs, op.reversed_dimensions).transpose(numbers.kernel)
    padding = op.padding
    if isinstance(padding, ir.Value):
        edges = list(map(ir.IntegerAttr, integers(frame, padding)))
        padding = ir.DenseElementsAttr.of(tensor_of(padding.type.shape, ir.i64), edges)
    window = [each._replace(size=size) for each, size in zip(op.window_with(padding), rhs.shape[2:], strict=True)]
    (features, outputs), groups = rhs.shape[:2], op.feature_group_count * op.batch_group_count
    batch, spatial = lhs.shape[0] // op.batch_group_count, lhs.shape[2:]
    expected = batch * op.batch_group_count, features * op.feature_group_count
    require_defined(lhs.shape[:2] == expected and outputs % groups == 0, "the input does not fit the kernel")
    if op.batch_group_count > 1:
        lhs = lhs.reshape(groups, batch, features, *spatial).swapaxes(0, 1)
    grouped = Bulk(lhs.reshape(batch, groups, features, *spatial), op.accumulator)
    kernel = np.moveaxis(rhs, (0, 1), (-2, -1))
    kernel = kernel.reshape(*rhs.shape[2:], features, groups, outputs // groups, *[1] * len(spatial))
    views = window_views(grouped, Bulk(0, op.accumulator), [Sliding(1, 1, 0, 0, 1, 1)] * 3 + window)
    pairs = (
        (view.values[:, :, feature, np.newaxis], kernel[offsets[3:]][feature])
        for offsets, view in views
        for feature in range(features)
    )
    counts = tuple(map(Sliding.places, window, spatial))
    total = _sum_of_products(op, frame, (batch, groups, outputs // groups, *counts), pairs)
    return total.moved(lambda x: x.reshape(batch, outputs, *counts).transpose(np.argsort(numbers.output))).array()
