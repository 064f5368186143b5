"""Views: moving constants into their types, and looking through casts and other views.

A view whose type becomes more precise is cast back to the old one, and that cast then folds into its users.
"""

import refold.extend as ir
from refold.dialects.common import reshape_rules
from refold.dialects.memref import (
    Cast,
    CollapseShape,
    ExpandShape,
    ExtractStridedMetadata,
    ReinterpretCast,
    SubView,
    View,
    layouts,
)
from refold.dialects.memref.casts import are_cast_compatible, precise_source
from refold.extend import (
    Window,
    collapsed_shape,
    constant_index,
    fold_constants,
    has_identity_layout,
    is_valid_size,
    merge_indices,
    split_indices,
    static_part,
)


def _replace_by_cast(op: ir.Expr, rw: ir.Rewriter, view: ir.Expr | ir.Value) -> None:
    """Nothing happens if the types contradict each other, which only undefined behaviour can lead to."""
    assert isinstance(view.type, ir.MemRefType)
    assert isinstance(op.type, ir.MemRefType)
    if are_cast_compatible(view.type, op.type):
        rw.replace(op, Cast(view, op.type))


@ir.canonical_pattern
def subview_constant_operands(op: SubView, rw: ir.Rewriter) -> None:
    if (window := op.window.with_next_constants_folded()) is not None:
        _refine_subview(op, rw, op.source, window)


@ir.canonical_pattern
def subview_of_cast(op: SubView, rw: ir.Rewriter) -> None:
    source = precise_source(op.source)
    if source is not None and all(constant_index(operand) is None for operand in op.operands):
        _refine_subview(op, rw, source, op.window)


def _refine_subview(op: SubView, rw: ir.Rewriter, source: ir.Value[ir.MemRefType], window: Window) -> None:
    if 0 not in window.strides and window.bounds_fault(source.type.shape) is None:
        _replace_by_cast(op, rw, SubView.of(source, window, op.dropped_dims))


@ir.canonical_pattern
def subview_of_everything(op: SubView, rw: ir.Rewriter) -> None:
    window, shape = op.window, op.source.type.shape
    is_whole = window.has_zero_offsets and window.has_unit_strides and tuple(map(constant_index, window.sizes)) == shape
    if is_whole and op.result.type.rank == len(shape) and ir.DYNAMIC not in shape:
        if op.source.type is op.type:
            rw.replace(op, op.source)
        else:
            _replace_by_cast(op, rw, op.source)


def _known_window(op: ReinterpretCast) -> Window:
    offsets, sizes, strides = op.window
    folded = Window(
        fold_constants(offsets, is_valid_size), fold_constants(sizes, is_valid_size), fold_constants(strides)
    )
    return layouts.with_known(folded, op.result.type)


@ir.canonical_pattern
def reinterpret_extracted_buffer(op: ReinterpretCast, rw: ir.Rewriter) -> None:
    metadata = op.source.defining_op
    if not isinstance(metadata, ExtractStridedMetadata) or metadata.source is op.source:
        return
    if _known_window(op) != metadata.known_window:
        rw.update(op, source=metadata.source)
    elif metadata.source.type is op.type:
        rw.replace(op, metadata.source)
    else:
        _replace_by_cast(op, rw, metadata.source)


@ir.canonical_pattern
def reinterpret_constant_operands(op: ReinterpretCast, rw: ir.Rewriter) -> None:
    window = _known_window(op)
    if window != op.window:
        [offset], sizes, strides = map(static_part, window)
        type_ = layouts.strided_like(op.result.type, sizes, strides, offset)
        _replace_by_cast(op, rw, ReinterpretCast(op.source, *window.fields(), type_))


@ir.canonical_pattern
def view_constant_sizes(op: View, rw: ir.Rewriter) -> None:
    type_ = op.result.type
    sizes, shape = split_indices(fold_constants(merge_indices(type_.shape, op.sizes), is_valid_size))
    if shape != type_.shape:
        _replace_by_cast(op, rw, View(op.source, op.byte_shift, sizes, type_.replace(shape=shape)))


@ir.canonical_pattern
def view_of_cast(op: View, rw: ir.Rewriter) -> None:
    cast = op.source.defining_op
    if isinstance(cast, Cast) and cast.source.type.has_rank and has_identity_layout(cast.source.type):
        rw.replace(op, View(cast.source, op.byte_shift, op.sizes, op.type))


@ir.canonical_pattern
def reshape_of_same_reshape(op: CollapseShape | ExpandShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_same_direction(op, rw)


@ir.canonical_pattern
def collapse_of_expand(op: CollapseShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_collapse_of_expand(op, rw, Cast)


@ir.canonical_pattern
def expand_of_collapse(op: ExpandShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_expand_of_collapse(op, rw)


@ir.canonical_pattern
def collapse_of_cast(op: CollapseShape, rw: ir.Rewriter) -> None:
    source = precise_source(op.src)
    if source is None:
        return
    type_ = layouts.collapsed_type(source.type, op.reassociation)
    if type_ is op.type:
        rw.update(op, src=source)
    elif type_ is not None:
        _replace_by_cast(op, rw, CollapseShape(source, op.reassociation, type_))


@ir.canonical_pattern
def expand_of_cast(op: ExpandShape, rw: ir.Rewriter) -> None:
    source, sizes = precise_source(op.src), fold_constants(op.mixed_output_shape, is_valid_size)
    if source is None or collapsed_shape(static_part(sizes), op.reassociation) != source.type.shape:
        return
    type_ = layouts.expanded_type(source.type, static_part(sizes), op.reassociation)
    if type_ is op.type:
        rw.update(op, src=source)
    else:
        _replace_by_cast(op, rw, ExpandShape.of(source, op.reassociation, type_, sizes))
