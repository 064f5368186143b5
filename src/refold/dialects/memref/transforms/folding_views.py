"""Making loads and stores use the source of a view instead of the view."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import affine, arith, memref, vector
from refold.dialects.vector.memory import LoadUnderMask, StoreUnderMask
from refold.dialects.vector.transfers import Transfer

_OFFSET, _INDEX, _STRIDE = ir.affine_symbols(3)
_POSITION = ir.AffineMap(0, 3, (_OFFSET + _INDEX * _STRIDE,))
_View = memref.SubView | memref.ExpandShape | memref.CollapseShape


def _as_value(index: ir.MixedIndex, rw: ir.Rewriter) -> ir.Value:
    return rw.value(arith.Constant.of(index)) if isinstance(index, int) else index


def _kept_dims(view: memref.SubView) -> list[int]:
    dropped = view.dropped_dims if view.result.type.rank < view.source.type.rank else []
    return [dim for dim in range(view.source.type.rank) if dim not in dropped]


def _offsets_in_source(view: memref.SubView, indices: Sequence[ir.MixedIndex], rw: ir.Rewriter) -> list[ir.MixedIndex]:
    offsets, _, strides = view.window
    given = dict(zip(_kept_dims(view), indices, strict=True))
    return [
        affine.composed_apply(rw, _POSITION, [offset, given[dim], strides[dim]]) if dim in given else offset
        for dim, offset in enumerate(offsets)
    ]


def _indices_in_source(view: _View, indices: Sequence[ir.Value], is_inside: bool, rw: ir.Rewriter) -> list[ir.Value]:
    """`is_inside` says that each index is known to be within its dimension."""
    if isinstance(view, memref.SubView):
        return [_as_value(index, rw) for index in _offsets_in_source(view, indices, rw)]
    found: list[ir.Value] = []
    if isinstance(view, memref.ExpandShape):
        for group in view.reassociation:
            digits, basis = [indices[dim] for dim in group], [view.mixed_output_shape[dim] for dim in group]
            found.append(rw.value(affine.LinearizeIndex.of(digits, basis, is_inside)) if len(group) > 1 else digits[0])
        return found
    shape = view.src.type.shape
    for index, group in zip(indices, view.reassociation, strict=True):
        if len(group) == 1:
            found.append(index)
            continue
        if any(shape[dim] == ir.DYNAMIC for dim in group):
            sizes = rw.insert(memref.ExtractStridedMetadata(view.src)).sizes
        basis = [sizes[dim] if shape[dim] == ir.DYNAMIC else shape[dim] for dim in group]
        found += rw.insert(affine.DelinearizeIndex.of(index, basis)).results
    return found if view.reassociation else [_as_value(0, rw) for _ in shape]


def _dim_in_source(view: _View, dim: int) -> int | None:
    """The dimension of the source along which `dim` of the view goes, element by element."""
    if isinstance(view, memref.SubView):
        kept = _kept_dims(view)[dim]
        return kept if ir.constant_index(view.window.strides[kept]) == 1 else None
    if isinstance(view, memref.ExpandShape):
        return next((number for number, group in enumerate(view.reassociation) if group[-1] == dim), None)
    return view.reassociation[dim][0] if len(view.reassociation[dim]) == 1 else None


def _has_same_lanes(op: ir.Operation, view: _View) -> bool:
    """Whether a vector that spans the last dimensions of the view spans those of the source."""
    (type_,) = [t for t in (*op.operand_types, *op.result_types) if isinstance(t, ir.VectorType)][-1:]
    source, result = view.operand(0).type, view.results[0].type
    assert isinstance(source, ir.MemRefType) and isinstance(result, ir.MemRefType)
    if isinstance(result.element_type, ir.VectorType):
        return True
    strided = source.layout.strides_and_offset(source.shape) if source.layout else ((1,), 0)
    if strided is None or strided[0][-1:] not in ((), (1,)):
        return False
    if type_.rank == 1 and (isinstance(view, memref.CollapseShape) or not result.rank):  # it goes on through memory
        return True
    return all(
        (size == 1 and not type_.is_scalable)
        or (back <= result.rank and _dim_in_source(view, result.rank - back) == source.rank - back)
        for back, size in enumerate(reversed(type_.shape), 1)
    )


def _view_behind(buffer: ir.Value) -> _View | None:
    view = buffer.defining_op
    return view if isinstance(view, _View) else None


@ir.pattern
def fold_view_into_element_access(op: memref.Load | memref.Store, rw: ir.Rewriter) -> None:
    if view := _view_behind(op.memref):
        rw.update(op, memref=view.operand(0), indices=_indices_in_source(view, op.indices, True, rw))


@ir.pattern
def fold_view_into_vector_access(
    op: vector.Load | vector.Store | LoadUnderMask | StoreUnderMask, rw: ir.Rewriter
) -> None:
    if (view := _view_behind(op.base)) and _has_same_lanes(op, view):
        rw.update(op, base=view.operand(0), indices=_indices_in_source(view, op.indices, False, rw))


@ir.pattern
def fold_view_into_transfer(op: Transfer, rw: ir.Rewriter) -> None:
    """One that may pass the end of the view stays: there it pads, or drops what it writes."""
    view = _view_behind(op.base)
    if view is None or not all(op.in_bounds) or isinstance(op.parent_op, vector.Mask):
        return
    dims = [None if dim is None else _dim_in_source(view, dim) for dim in op.permutation_map.dim_positions]
    if dims.count(None) == len(op.permutation_map.broadcast_results):
        indices = _indices_in_source(view, op.indices, False, rw)
        results = tuple(ir.AffineConstant(0) if dim is None else ir.AffineDim(dim) for dim in dims)
        rw.update(op, base=view.operand(0), indices=indices, permutation_map=ir.AffineMap(len(indices), 0, results))


@ir.pattern
def fold_subview_of_subview(op: memref.SubView, rw: ir.Rewriter) -> None:
    inner = op.source.defining_op
    if isinstance(inner, memref.SubView) and inner.window.has_unit_strides and op.window.has_unit_strides:
        given = dict(zip(_kept_dims(inner), op.window.sizes, strict=True))
        sizes = [given.get(dim, size) for dim, size in enumerate(inner.window.sizes)]
        window = ir.Window(_offsets_in_source(inner, op.window.offsets, rw), sizes, [1] * len(sizes))
        kept = [_kept_dims(inner)[dim] for dim in _kept_dims(op)]
        whole = rw.value(memref.SubView.of(inner.source, window, [dim for dim in range(len(sizes)) if dim not in kept]))
        rw.replace(op, whole if whole.type is op.type else memref.Cast(whole, op.type))


class FoldMemRefAliasOps(ir.Pass, name="fold-memref-alias-ops"):
    """Make loads, stores and subviews of a subview, an expansion or a collapse use its source."""

    def run(self, op: ir.Operation) -> None:
        patterns = fold_view_into_element_access, fold_view_into_vector_access, fold_view_into_transfer
        ir.apply_greedily(op, [*patterns, fold_subview_of_subview], top_down=False, region_simplify="aggressive")
