"""Simplifying and merging paddings."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.common.definedness import are_sizes
from refold.dialects.tensor.base import derived_type
from refold.dialects.tensor.casts import Cast, before_vague_cast, cast_to, is_as_precise
from refold.dialects.tensor.padding import Pad, padded_shape
from refold.dialects.tensor.slices import ExtractSlice
from refold.extend import MixedIndex, Window, compatible_shapes, constant_index, fold_constants, static_part


def _is_zero(amount: MixedIndex) -> bool:
    return constant_index(amount) == 0


def _result_type(
    op: Pad, source: ir.ShapedType, low: Sequence[MixedIndex], high: Sequence[MixedIndex]
) -> ir.RankedTensorType | None:
    """The type of `op` with the sizes that padding `source` adds to it; None if they contradict it."""
    shape = []
    for stated, size in zip(
        op.result.type.shape, padded_shape(source.shape, static_part(low), static_part(high)), strict=True
    ):
        if size != ir.DYNAMIC and (not 0 <= size < 1 << 63 or stated not in (ir.DYNAMIC, size)):
            return None
        shape.append(stated if size == ir.DYNAMIC else size)
    return derived_type(source, shape)


@ir.canonical_pattern
def pad_by_nothing(op: Pad, rw: ir.Rewriter) -> None:
    if (
        not op.nofold
        and all(map(_is_zero, op.mixed_low + op.mixed_high))
        and compatible_shapes(op.source.type, op.type)
    ):
        rw.replace(op, Cast(op.source, op.type))


@ir.canonical_pattern
def pad_of_cast(op: Pad, rw: ir.Rewriter) -> None:
    source, low, high = before_vague_cast(op.source), op.mixed_low, op.mixed_high
    if source is None or (type_ := _result_type(op, source.type, low, high)) is None:
        return
    if type_ is op.type:
        rw.update(op, source=source)
    else:
        rw.replace(op, Cast(op.repadded(op.source, low, high, type_), op.type))


@ir.canonical_pattern
def cast_of_pad(op: Pad, rw: ir.Rewriter) -> None:
    cast = op.result.users[0] if op.result.has_one_use() else None
    if isinstance(cast, Cast) and is_as_precise(cast.type, op.type):
        precise = rw.insert(op.repadded(op.source, op.mixed_low, op.mixed_high, cast.type))
        rw.replace(cast, precise)
        rw.erase(op)


@ir.canonical_pattern
def merge_pads_of_different_dimensions(op: Pad, rw: ir.Rewriter) -> None:
    """A slice, its padding, a slice of that and its padding become one slice and one padding."""
    second_slice = op.source.defining_op
    first = second_slice.source.defining_op if isinstance(second_slice, ExtractSlice) else None
    if not isinstance(second_slice, ExtractSlice) or not isinstance(first, Pad) or first.nofold:
        return
    first_slice = first.source.defining_op
    if not isinstance(first_slice, ExtractSlice) or first_slice.whole.rank != op.source.type.rank:
        return
    if not (first_slice.window.has_unit_strides and second_slice.window.has_unit_strides):
        return
    constants = {ir.constant_attribute(pad.yielded) for pad in (first, op)}
    if None in constants or len(constants) > 1 or not all(map(_is_zero, first.mixed_low + op.mixed_low)):
        return
    merged = [_merged_dimension(dim, first_slice, first, second_slice, op) for dim in range(op.source.type.rank)]
    offsets, sizes, high = ([parts[which] for parts in merged if parts] for which in range(3))
    window = Window(offsets, sizes, second_slice.window.strides)
    if None in merged or window.bounds_fault(first_slice.whole.shape):
        return
    part, low = first_slice.whole.replace(shape=static_part(sizes)), fold_constants(op.mixed_low)
    type_ = _result_type(op, part, low, high := fold_constants(high))
    if type_ is not None and type_.shape == op.result.type.shape:
        rw.replace(op, op.repadded(ExtractSlice.of(first_slice.source, window, part).result, low, high, op.type))


def _merged_dimension(
    dim: int, first_slice: ExtractSlice, first: Pad, second_slice: ExtractSlice, second: Pad
) -> tuple[MixedIndex, MixedIndex, MixedIndex] | None:
    """The offset, the size and the high padding that do the work of all four ops in one dimension."""
    first_offset, first_size, _ = (entries[dim] for entries in first_slice.window)
    offset, size, _ = (entries[dim] for entries in second_slice.window)
    first_high, high = first.mixed_high[dim], second.mixed_high[dim]
    if not _is_zero(first_high):
        takes_all = _is_zero(offset) and constant_index(size) == second_slice.whole.shape[dim] != ir.DYNAMIC
        return (first_offset, first_size, first_high) if takes_all and _is_zero(high) else None
    if _is_zero(high) and _is_zero(offset):
        return first_offset, size, high
    return (offset, size, high) if _is_zero(first_offset) else None


@ir.canonical_pattern
def constant_padding_into_type(op: Pad, rw: ir.Rewriter) -> None:
    low, high = fold_constants(op.mixed_low), fold_constants(op.mixed_high)
    type_ = _result_type(op, op.source.type, low, high)
    if type_ is not None and type_.shape != op.result.type.shape:
        rw.replace(op, Cast(op.repadded(op.source, low, high, type_), op.type))


@ir.canonical_pattern
def merge_pads_with_one_value(op: Pad, rw: ir.Rewriter) -> None:
    first = op.source.defining_op
    if not isinstance(first, Pad) or first is op or first.nofold or op.nofold:
        return
    if op.uniform_padding is None or op.uniform_padding is not first.uniform_padding:
        return
    lows, highs = zip(op.mixed_low, first.mixed_low, strict=True), zip(op.mixed_high, first.mixed_high, strict=True)
    known = [
        [ir.DYNAMIC if ir.DYNAMIC in pair else sum(pair) for pair in zip(*map(_known_amounts, amounts), strict=True)]
        for amounts in ((op.mixed_low, first.mixed_low), (op.mixed_high, first.mixed_high))
    ]
    # Negative padding cuts elements off, which later padding does not bring back.
    cuts = any(ir.DYNAMIC < amount < 0 for amount in _known_amounts(first.mixed_low + first.mixed_high))
    pairs = zip(first.mixed_low + first.mixed_high, op.mixed_low + op.mixed_high, strict=True)
    may_cut = any(not are_sizes([earlier]) and not _is_zero(later) for earlier, later in pairs)
    if cuts or may_cut or (type_ := _result_type(op, first.source.type, *known)) is None:
        return
    high, low = ([_sum(pair, rw) for pair in pairs] for pairs in (highs, lows))
    merged = op.repadded(first.source, low, high, op.result.type.replace(shape=type_.shape))
    rw.replace(op, cast_to(merged.result, op.type))


def _known_amounts(amounts: Sequence[MixedIndex]) -> tuple[int, ...]:
    return static_part(fold_constants(amounts))


def _sum(terms: Sequence[MixedIndex], rw: ir.Rewriter) -> MixedIndex:
    from refold.dialects import affine  # which most programs with tensors never need

    return affine.composed_apply(rw, ir.AffineMap(2, 0, (ir.AffineDim(0) + ir.AffineDim(1),)), terms)
