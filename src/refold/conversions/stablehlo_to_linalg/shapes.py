"""Lowering the ops that move elements."""

from collections.abc import Sequence
from functools import reduce

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.elementwise import access_through_broadcasts
from refold.conversions.stablehlo_to_linalg.emitter import Access, Emitter, Sizes, element_of, lowers
from refold.conversions.stablehlo_to_linalg.indices import Index
from refold.dialects import stablehlo as hlo
from refold.dialects import tensor
from refold.dialects.stablehlo.base import TensorValue, tensor_of
from refold.dialects.stablehlo.ops.shapes import Counting, Reshaping
from refold.dialects.stablehlo.scalars import converted


def _sizes(emit: Emitter, type_: ir.RankedTensorType, listed: TensorValue | None) -> list[Index]:
    """Those of `type_`, of which an operand lists the dynamic ones."""
    return [
        emit.read_index(listed, [axis]) if size == ir.DYNAMIC and listed is not None else emit.index(size)
        for axis, size in enumerate(type_.shape)
    ]


def _copied(emit: Emitter, source: Access, sizes: Sizes) -> ir.Value:
    element = element_of(source[0])
    if not source[1]:
        return emit.filled(sizes, emit.read(source[0]), element) if sizes else source[0]
    output = emit.empty(sizes, element), ir.affine_dims(len(sizes))
    return emit.generic(len(sizes), [source], [output], lambda x, _: [x])[0]


@lowers(Counting)
def iota(op: Counting, emit: Emitter) -> ir.Value:
    element = op.result.type.element_type
    sizes = _sizes(emit, op.result.type, op.output_shape if isinstance(op, hlo.DynamicIota) else None)
    return emit.generated(sizes, element, lambda at: converted(at[op.iota_dimension].value, ir.index, element))


@lowers(hlo.BroadcastInDim, hlo.DynamicBroadcastInDim)
def broadcast(op: hlo.BroadcastInDim | hlo.DynamicBroadcastInDim, emit: Emitter) -> ir.Value:
    source, result, places = op.input, op.result.type, op.broadcast_dimensions
    sizes = _sizes(emit, result, op.output_dimensions if isinstance(op, hlo.DynamicBroadcastInDim) else None)
    if source.type.has_static_shape:
        loops = map(ir.AffineDim, places)
        indices = [ir.AffineConstant(0) if size == 1 else n for size, n in zip(source.type.shape, loops, strict=True)]
        return _copied(emit, access_through_broadcasts(source, indices), sizes)
    own = emit.sizes(source)
    for size, place in zip(own, places, strict=True):
        emit.require("eq", size.unless(size.is_("eq", 1), sizes[place]), sizes[place], "the sizes do not broadcast")
    lasts = [size - 1 for size in own]  # a dynamic size may turn out to be 1

    def element(at: list[Index]) -> ir.Value:
        return emit.read(source, [at[place].at_most(last) for place, last in zip(places, lasts, strict=True)])

    return emit.generated(sizes, element_of(source), element)


@lowers(hlo.Transpose)
def transpose(op: hlo.Transpose, emit: Emitter) -> ir.Value:
    order, sizes = op.permutation, emit.sizes(op.input)
    indices = [ir.AffineDim(order.index(axis)) for axis in range(len(order))]
    return _copied(emit, (op.input, indices), [sizes[axis] for axis in order])


@lowers(hlo.Reverse)
def reverse(op: hlo.Reverse, emit: Emitter) -> ir.Value:
    sizes = emit.sizes(op.input)

    def element(at: list[Index]) -> ir.Value:
        return emit.read(op.input, [sizes[n] - 1 - at[n] if n in op.dimensions else at[n] for n in range(len(at))])

    return emit.generated(sizes, element_of(op.input), element)


def collapsed(emit: Emitter, source: ir.Value, groups: ir.Reassociation) -> ir.Value:
    assert isinstance(source.type, ir.RankedTensorType)
    type_ = tensor_of(ir.collapsed_shape(source.type.shape, groups), element_of(source))
    return source if len(groups) == source.type.rank else emit(tensor.CollapseShape(source, groups, type_))


def expanded(emit: Emitter, source: ir.Value, groups: ir.Reassociation, sizes: Sizes) -> ir.Value:
    mixed = emit.mixed(sizes)
    type_ = tensor_of(ir.split_indices(mixed)[1], element_of(source))
    source = emit.cast(source, type_.replace(shape=ir.collapsed_shape(type_.shape, groups)))
    return source if len(groups) == len(sizes) else emit(tensor.ExpandShape.of(source, groups, type_, mixed))


@lowers(Reshaping)
def reshape(op: Reshaping, emit: Emitter) -> ir.Value:
    source, old, new = op.input, op.input.type.shape, op.result.type.shape
    sizes = _sizes(emit, op.result.type, op.output_shape if isinstance(op, hlo.DynamicReshape) else None)
    if ir.DYNAMIC in old + new:
        counts = [reduce(Index.__mul__, each, emit.index(1)) for each in (emit.sizes(source), sizes)]
        emit.require("eq", counts[0], counts[1], "a reshape changes the number of elements")
    if not old or not new:
        return _copied(emit, (emit.boxed(emit.read(source, [0] * len(old)), element_of(source)), ()), sizes)
    if ir.DYNAMIC not in old + new:
        if old == new:
            return source
        if len(old) > len(new) and (groups := ir.reassociation_for_collapse(old, new)):
            return collapsed(emit, source, groups)
        if len(old) < len(new) and (groups := ir.reassociation_for_collapse(new, old)):
            return expanded(emit, source, groups, sizes)
    return expanded(emit, collapsed(emit, source, ir.groups_of([len(old)])), ir.groups_of([len(new)]), sizes)


@lowers(hlo.Concatenate)
def concatenate(op: hlo.Concatenate, emit: Emitter) -> ir.Value:
    sizes, axis, starts = emit.sizes(op.inputs[0]), op.dimension, [emit.index(0)]
    for part in op.inputs:
        starts.append(starts[-1] + emit.sizes(part)[axis])
    sizes[axis] = starts.pop()
    whole = emit.empty(sizes, element_of(op.result))
    for part, start in zip(op.inputs, starts, strict=True):
        whole = emit.paste(part, whole, [start if each == axis else 0 for each in range(len(sizes))])
    return whole


def padded(emit: Emitter, source: ir.Value, filler: ir.ValueLike, amounts: Sequence[Sizes]) -> ir.Value:
    """`amounts` has the low, high and interior padding of each dimension. It pads first, and then cuts."""
    if not any(each != 0 for three in amounts for each in emit.mixed(three)):
        return source
    lows, highs, gaps = (list(map(emit.index, column)) for column in zip(*amounts, strict=True))
    spans = [size + (size - 1).at_least(0) * gap for size, gap in zip(emit.sizes(source), gaps, strict=True)]
    sizes = [span + low + high for span, low, high in zip(spans, lows, highs, strict=True)]
    grown = [span + low.at_least(0) + high.at_least(0) for span, low, high in zip(spans, lows, highs, strict=True)]
    whole = emit.filled(grown, filler, element_of(source))
    whole = emit.paste(source, whole, [low.at_least(0) for low in lows], [gap + 1 for gap in gaps])
    if all(isinstance(edge, int) and edge >= 0 for edge in emit.mixed(lows + highs)):
        return whole
    return emit.slice(whole, [(low * -1).at_least(0) for low in lows], sizes)


@lowers(hlo.Pad, hlo.DynamicPad)
def pad(op: hlo.Pad | hlo.DynamicPad, emit: Emitter) -> ir.Value:
    lists = (emit.integers(each) for each in (op.edge_padding_low, op.edge_padding_high, op.interior_padding))
    return padded(emit, op.input, emit.read(op.padding_value), list(zip(*lists, strict=True)))


@lowers(hlo.GetDimensionSize)
def dimension_size(op: hlo.GetDimensionSize, emit: Emitter) -> ir.Value:
    return emit.boxed(converted(emit.sizes(op.input)[op.dimension].value, ir.index, ir.i32), ir.i32)


@lowers(hlo.SetDimensionSize)
def shorten(op: hlo.SetDimensionSize, emit: Emitter) -> ir.Value:
    sizes = emit.sizes(op.input)
    sizes[op.dimension] = emit.read_index(op.size)
    return emit.slice(op.input, [0] * len(sizes), sizes)
