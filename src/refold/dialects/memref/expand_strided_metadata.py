"""--expand-strided-metadata: spells out what views do to offsets, sizes and strides."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import mul

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.affine.composition import composed_apply
from refold.dialects.memref import (
    Alloc,
    Alloca,
    AssumeAlignment,
    Cast,
    CollapseShape,
    Dim,
    ExpandShape,
    ExtractAlignedPointerAsIndex,
    ExtractStridedMetadata,
    GetGlobal,
    ReinterpretCast,
    SubView,
    Transpose,
)
from refold.dialects.memref.metadata import Metadata, StridedView, view_metadata, with_static
from refold.extend import MixedIndex, Window, constant_index, merge_indices


def _sum_of_products(rw: ir.Rewriter, *terms: Sequence[MixedIndex]) -> MixedIndex:
    factors = [factor for term in terms for factor in term]
    symbols = map(ir.AffineSymbol, range(len(factors)))
    one: ir.AffineExpr = ir.AffineConstant(1)
    total = sum((reduce(mul, [next(symbols) for _ in term], one) for term in terms), start=ir.AffineConstant(0) + 0)
    return composed_apply(rw, ir.AffineMap(0, len(factors), (total,)), factors)


def _view_metadata(rw: ir.Rewriter, view: StridedView, source: Metadata) -> Metadata:
    def unless_one(size: ir.Value, chosen: MixedIndex, otherwise: MixedIndex) -> MixedIndex:
        is_one = arith.CmpI(arith.CmpIPredicate.eq, size, _value(rw, 1))
        return rw.value(arith.Select(is_one, _value(rw, otherwise), _value(rw, chosen)))

    return view_metadata(view, source, partial(_sum_of_products, rw), unless_one)


def _is_strided(value: ir.Value) -> bool:
    return isinstance(value.type, ir.MemRefType) and value.type.strides_and_offset() is not None


def _extract(rw: ir.Rewriter, source: ir.Value) -> tuple[ir.Value, Metadata]:
    assert isinstance(source.type, ir.MemRefType)
    op = rw.insert(ExtractStridedMetadata(source))
    return op.base_buffer, with_static(Metadata(op.offset, op.sizes, op.strides), source.type)


@ir.pattern
def expand_view(op: SubView | ExpandShape | CollapseShape, rw: ir.Rewriter) -> None:
    if not _is_strided(op.operand(0)) or not _is_strided(op.result):
        return rw.decline("a layout is not strided")
    if isinstance(op, SubView):
        _resolve_dims(op, rw)
    base, source = _extract(rw, op.operand(0))
    offset, sizes, strides = _view_metadata(rw, op, source)
    return rw.replace(op, ReinterpretCast(base, *Window([offset], sizes, strides).fields(), op.type))


def _resolve_dims(view: SubView, rw: ir.Rewriter) -> None:
    """The size of a subview may be an affine symbol where that of a `reinterpret_cast` may not."""
    sizes, users = merge_indices(view.result.type.shape, view.sizes), view.result.users
    for user in users:  # which grows
        if isinstance(user, Cast):
            users += user.results[0].users
        elif isinstance(user, Dim) and (dim := constant_index(user.index)) is not None and 0 <= dim < len(sizes):
            size = sizes[dim]
            if size is not user.result:
                rw.replace(user, arith.Constant.of(size) if isinstance(size, int) else size)


def _value(rw: ir.Rewriter, entry: MixedIndex) -> ir.Value:
    return rw.value(arith.Constant(ir.IntegerAttr.wrapping(entry, ir.index))) if isinstance(entry, int) else entry


@ir.pattern
def resolve_metadata(op: ExtractStridedMetadata, rw: ir.Rewriter) -> None:
    """Take the metadata from the op that made the memref."""
    maker, type_ = op.source.defining_op, op.source.type
    if isinstance(maker, Alloc | Alloca | GetGlobal) and type_.layout is None:
        sizes = merge_indices(type_.shape, maker.operands)
        strides = [_sum_of_products(rw, sizes[dim + 1 :]) for dim in range(type_.rank)]
        base = rw.value(ReinterpretCast(op.source, *Window([0], [], []).fields(), op.base_buffer.type))
        metadata = Metadata(0, sizes, strides)
    elif not isinstance(maker, _SameBuffer) or not _is_strided(maker.operand(0)) or _is_cyclic(maker):
        return rw.decline("nothing is known of the memref")
    elif isinstance(maker, ExtractStridedMetadata):
        base, metadata = maker.base_buffer, Metadata(0, [], [])
    else:
        base, metadata = _extract(rw, maker.operand(0))
        if isinstance(maker, ReinterpretCast):
            metadata = Metadata(maker.window.offsets[0], maker.window.sizes, maker.window.strides)
        elif isinstance(maker, Transpose):
            metadata = _view_metadata(rw, maker, metadata)
    offset, found_sizes, found_strides = with_static(metadata, type_)
    return rw.replace(op, [base, *(_value(rw, entry) for entry in (offset, *found_sizes, *found_strides))])


_SameBuffer = ExtractStridedMetadata | ReinterpretCast | Transpose | Cast | AssumeAlignment


def _is_cyclic(view: ir.Operation | None) -> bool:
    """In unreachable code a view can be its own source, and looking through it would never end."""
    seen = set()
    while view is not None and view.operands and view not in seen:
        seen.add(view)
        view = view.operand(0).defining_op
    return view in seen


@ir.pattern
def look_through_view(op: ExtractAlignedPointerAsIndex, rw: ir.Rewriter) -> None:
    view = op.source.defining_op
    if isinstance(view, _SameBuffer) and not _is_cyclic(view):
        rw.update(op, source=view.operand(0))


class ExpandStridedMetadata(ir.Pass, name="expand-strided-metadata"):
    """Rewrite subviews and reshapes as a reinterpret_cast with offset, sizes and strides in affine.apply ops."""

    def run(self, op: ir.Operation) -> None:
        ir.apply_greedily(op, [expand_view, resolve_metadata, look_through_view], top_down=False)
