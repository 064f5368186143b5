"""Lowering dot products and convolutions to generic ops whose bodies multiply and add."""

from collections.abc import Sequence
from typing import TypeVar

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.emitter import Access, Emitter, Sizes, element_of, is_empty, lowers
from refold.conversions.stablehlo_to_linalg.indices import Index
from refold.conversions.stablehlo_to_linalg.reductions import window_count
from refold.conversions.stablehlo_to_linalg.shapes import collapsed, expanded, padded
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape
from refold.dialects.stablehlo.ops.products import Product
from refold.dialects.stablehlo.scalars import converted, number, recipe_for, signless

Entry = TypeVar("Entry")


def _sum_of_products(
    emit: Emitter, op: Product, loops: int, factors: Sequence[Access], sizes: Sizes, kept: Sequence[ir.AffineExpr]
) -> ir.Value:
    element = op.accumulator
    add, multiply = recipe_for(hlo.Add, element), recipe_for(hlo.Multiply, element)

    def body(x: ir.Value, y: ir.Value, total: ir.Value) -> Sequence[ir.ValueLike]:
        return [
            add(total, multiply(converted(x, element_of(op.lhs), element), converted(y, element_of(op.rhs), element)))
        ]

    total = emit.filled(sizes, number(0, signless(element)), element)
    if not any(is_empty(factor.type) for factor, _ in factors):
        [total] = emit.generic(loops, factors, [(total, kept)], body)
    return emit.converted(total, element_of(op.result))


@lowers(hlo.DotGeneral)
def dot_general(op: hlo.DotGeneral, emit: Emitter) -> ir.Value:
    """The loops are those of the result, and then the contracting ones."""
    rank, roles = op.result.type.rank, op.roles()
    sizes: list[Index] = []
    factors = []
    for side, (batch, free, summed) in zip((op.lhs, op.rhs), roles, strict=True):
        own = emit.sizes(side)
        sizes = sizes or [own[axis] for axis in batch]
        loops = ir.affine_dims(len(batch)) + ir.affine_dims(len(free), len(sizes)) + ir.affine_dims(len(summed), rank)
        sizes += [own[axis] for axis in free]
        factors.append((side, _laid_out(batch + free + summed, loops)))
    return _sum_of_products(emit, op, rank + len(roles[0][2]), factors, sizes, ir.affine_dims(rank))


def _laid_out(places: Shape, entries: Sequence[Entry]) -> list[Entry]:
    """The entries, each at its place."""
    return [entries[places.index(place)] for place in range(len(places))]


def _pair_at(axis: int, rank: int) -> ir.Reassociation:
    return ir.groups_of([1 + (each == axis) for each in range(rank)])


@lowers(hlo.Convolution, hlo.DynamicConv)
def convolution(op: hlo.Convolution | hlo.DynamicConv, emit: Emitter) -> ir.Value:
    """The loops are those of the result, then the kernel's spatial ones, then its input features.

    With groups, a dimension of each operand and of the result is split in two, of which the first is the group.
    """
    numbers, padding, rank = op.dimension_numbers, op.padding, op.lhs.type.rank
    window = op.window_with(None if isinstance(padding, ir.Value) else padding)
    amounts: list[Sizes] = [each.padding for each in window]
    if isinstance(padding, ir.Value):
        amounts = [[*[emit.read_index(padding, [n, end]) for end in (0, 1)], each[2]] for n, each in enumerate(amounts)]
    zero = number(0, signless(element_of(op.lhs)))
    lhs = padded(emit, op.lhs, zero, _laid_out(numbers.input, [(0, 0, 0), (0, 0, 0), *amounts]))
    rhs = emit(hlo.Reverse(op.rhs, op.reversed_dimensions)) if op.reversed_dimensions else op.rhs
    batch, _, *lengths = map(emit.sizes(lhs).__getitem__, numbers.input)
    _, features, *extents = map(emit.sizes(rhs).__getitem__, numbers.kernel)
    sizes = _laid_out(
        numbers.output, [batch // op.batch_group_count, features, *map(window_count, lengths, extents, window)]
    )

    groups, feature_axis = op.feature_group_count * op.batch_group_count, numbers.output[1]
    is_grouped = groups > 1
    kept = ir.affine_dims(rank + is_grouped)
    sample, feature, *places = (kept[axis + (is_grouped and axis >= feature_axis)] for axis in numbers.output)
    *offsets, channel = ir.affine_dims(rank - 1, len(kept))
    spatial = [at * each.stride + by * each.dilation for at, by, each in zip(places, offsets, window, strict=True)]
    factors: list[Access] = [
        (lhs, _laid_out(numbers.input, [sample, channel, *spatial])),
        (rhs, _laid_out(numbers.kernel, [channel, feature, *offsets])),
    ]
    if not is_grouped:
        return _sum_of_products(emit, op, 2 * rank - 1, factors, sizes, kept)

    def split(whole: Sequence[Index], axis: int) -> Sizes:
        return [*whole[:axis], groups, whole[axis] // groups, *whole[axis + 1 :]]

    def grouped(access: Access, axis: int) -> Access:
        value, indices = access
        value = expanded(emit, value, _pair_at(axis, rank), split(emit.sizes(value), axis))
        return value, [*indices[:axis], kept[feature_axis], *indices[axis:]]

    factors = list(map(grouped, factors, (numbers.input[op.feature_group_count > 1], numbers.kernel[1])))
    total = _sum_of_products(emit, op, 2 * rank, factors, split(sizes, feature_axis), kept)
    return collapsed(emit, total, _pair_at(feature_axis, rank))
