"""Moving constants and the sizes that casts state into slices."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.tensor.base import derived_type
from refold.dialects.tensor.casts import Cast, before_vague_cast, cast_to, is_as_precise
from refold.dialects.tensor.slices import ExtractSlice, InsertSlice, SliceUpdate
from refold.extend import (
    MixedIndex,
    Window,
    fold_constants,
    is_valid_size,
    is_valid_stride,
    rank_reduction,
    static_part,
    without_positions,
)


def _dropped(op: ExtractSlice | SliceUpdate) -> set[int]:
    return rank_reduction(op.static_sizes, op.part.shape) or set()


def _part_type(op: ExtractSlice | SliceUpdate, window: Window) -> ir.RankedTensorType:
    shape = without_positions(static_part(window.sizes), _dropped(op))
    return op.whole.replace(shape=shape) if len(shape) == op.whole.rank else derived_type(op.whole, shape)


def _sizes_for(op: ExtractSlice | SliceUpdate, part: ir.ShapedType) -> Sequence[MixedIndex]:
    """The sizes of `op`, with those that a more precise type of its part states."""
    sizes, dropped = list(op.window.sizes), _dropped(op)
    for dim, size in zip((dim for dim in range(len(sizes)) if dim not in dropped), part.shape, strict=True):
        if size != ir.DYNAMIC:
            sizes[dim] = size
    return sizes


def _with_more_integers(op: ExtractSlice | SliceUpdate) -> Window | None:
    """The window with the constants of one list folded: a list at a time, as each may take it out of bounds."""
    window = op.window
    valid_stride = is_valid_stride if isinstance(op, SliceUpdate) else None
    for folded in (
        window._replace(offsets=fold_constants(window.offsets, is_valid_size)),
        window._replace(sizes=fold_constants(window.sizes, is_valid_size)),
        window._replace(strides=fold_constants(window.strides, valid_stride)),
    ):
        if folded != window:
            return None if folded.bounds_fault(op.whole.shape) else folded
    return None


def _has_constant_operand(op: ir.Operation) -> bool:
    return any(value.type is ir.index and ir.constant(value) is not None for value in op.operands)


@ir.canonical_pattern
def constants_into_extract_slice(op: ExtractSlice, rw: ir.Rewriter) -> None:
    if window := _with_more_integers(op):
        rw.replace(op, cast_to(ExtractSlice.of(op.source, window, _part_type(op, window)).result, op.type))


@ir.canonical_pattern
def extract_slice_of_cast(op: ExtractSlice, rw: ir.Rewriter) -> None:
    source = before_vague_cast(op.source)
    if source and not _has_constant_operand(op) and not op.window.bounds_fault(source.type.shape):
        rw.replace(op, ExtractSlice.of(source, op.window, op.type))


@ir.canonical_pattern
def cast_of_extract_slice(op: Cast, rw: ir.Rewriter) -> None:
    extract = op.source.defining_op
    if isinstance(extract, ExtractSlice) and op.type is not extract.type and is_as_precise(op.type, extract.type):
        window = extract.window._replace(sizes=_sizes_for(extract, op.dest.type))
        if not window.bounds_fault(extract.whole.shape):
            rw.replace(op, ExtractSlice.of(extract.source, window, op.type))


def _replace_update(op: SliceUpdate, rw: ir.Rewriter, source: ir.Value, dest: ir.Value, window: Window) -> None:
    update = op.of(source, dest, window)
    rw.replace(op, cast_to(update.result, op.whole) if isinstance(update, InsertSlice) else update)


@ir.canonical_pattern
def constants_into_insert_slice(op: SliceUpdate, rw: ir.Rewriter) -> None:
    if window := _with_more_integers(op):
        if not isinstance(op, InsertSlice) and op.parent_op is not None:
            rw.position_before(op.parent_op)  # which holds nothing but updates
        _replace_update(op, rw, rw.value(cast_to(op.source, _part_type(op, window))), op.dest, window)


@ir.canonical_pattern
def insert_slice_of_casts(op: SliceUpdate, rw: ir.Rewriter) -> None:
    source, dest = before_vague_cast(op.source) or op.source, before_vague_cast(op.dest) or op.dest
    if (source is op.source and dest is op.dest) or _has_constant_operand(op):
        return
    # mlir-opt takes new sizes only from the static dimensions that the source starts with.
    shape = source.type.shape
    leading = (*shape, ir.DYNAMIC).index(ir.DYNAMIC)
    window = op.window._replace(sizes=_sizes_for(op, source.type))
    if shape[leading:] == op.part.shape[leading:] and not window.bounds_fault(dest.type.shape):
        _replace_update(op, rw, source, dest, window)
