"""Folds and canonicalizations of strided slices."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import UNIT_DIM, dims_of
from refold.dialects.vector.elements import Extract
from refold.dialects.vector.masks import ConstantMask, CreateMask
from refold.dialects.vector.rules.insert import constant_after_insert
from refold.dialects.vector.rules.layout import sliced
from refold.dialects.vector.rules.masks import clamped_mask
from refold.dialects.vector.rules.matching import chain, dense_of, producer, splatted_scalar
from refold.dialects.vector.shapes import Broadcast, ShapeCast
from refold.dialects.vector.slices import ExtractStridedSlice, InsertStridedSlice


@ir.fold_function
def fold_insert_slice(op: InsertStridedSlice) -> ir.Folded:
    return op.value_to_store if op.value_to_store.type is op.type else None


@ir.canonical_pattern
def insert_splat_slice_into_splat(op: InsertStridedSlice, rw: ir.Rewriter) -> None:
    if splatted_scalar(op.value_to_store, op.dest):
        rw.replace(op, op.dest)


@ir.canonical_pattern
def insert_slice_where_it_came_from(op: InsertStridedSlice, rw: ir.Rewriter) -> None:
    slice_ = producer(op.value_to_store, ExtractStridedSlice)
    if slice_ and slice_.source is op.dest and slice_.offsets == op.offsets:
        rw.replace(op, op.dest)


@ir.canonical_pattern
def insert_constant_slice(op: InsertStridedSlice, rw: ir.Rewriter) -> None:
    if constant := constant_after_insert(op, op.ranges, op.dest.has_one_use()):
        rw.replace(op, arith.Constant(constant))


@ir.fold_function
def fold_extract_slice(op: ExtractStridedSlice) -> ir.Folded:
    if op.source.type is op.type:
        return op.source
    constant = dense_of(op.source)
    if constant and (constant.is_splat or not op.source.type.is_scalable):
        return sliced(constant, op.ranges, op.result.type)
    return _slice_of_inserted_slices(op)


def _slice_of_inserted_slices(op: ExtractStridedSlice) -> ir.Folded:
    for insert in chain(op.source, InsertStridedSlice, lambda insert: insert.dest):
        if insert.value_to_store.type.rank != op.source.type.rank:
            return None
        pairs = list(zip(op.ranges, insert.ranges, strict=True))
        if all(read.start in written and read[-1] in written for read, written in pairs):
            op.source = insert.value_to_store
            op.offsets = tuple(read.start - written.start for read, written in pairs[: len(op.offsets)])
            return op
        if all(read.start in written or written.start in read for read, written in pairs):
            return None
    return None


@ir.canonical_pattern
def slice_of_create_mask(op: ExtractStridedSlice, rw: ir.Rewriter) -> None:
    if mask := producer(op.source, CreateMask):
        bounds: list[ir.Value] = list(mask.bounds[: len(op.offsets)])
        if ir.strict_semantics.get():  # a negative bound must not wrap
            bounds = [rw.value(arith.MaxSI(bound, arith.Constant.of(0))) for bound in bounds]
        pairs = zip(bounds, op.offsets, strict=False)
        shifted = [rw.value(arith.SubI(bound, arith.Constant.of(offset))) for bound, offset in pairs]
        rw.replace(op, CreateMask([*shifted, *mask.bounds[len(shifted) :]], op.type))


@ir.canonical_pattern
def slice_of_constant_mask(op: ExtractStridedSlice, rw: ir.Rewriter) -> None:
    if mask := producer(op.source, ConstantMask):
        bounds = [size - indices.start for size, indices in zip(mask.mask_dim_sizes, op.ranges, strict=True)]
        rw.replace(op, clamped_mask(bounds, op.result.type))


@ir.canonical_pattern
def slice_of_broadcast(op: ExtractStridedSlice, rw: ir.Rewriter) -> None:
    """Slice first, and only the dimensions that the broadcast does not stretch."""
    broadcast = producer(op.source, Broadcast)
    if broadcast is None:
        return
    source, dims = broadcast.source, dims_of(broadcast.source.type)
    added = op.source.type.rank - len(dims)
    ranges = [range(1) if dim == UNIT_DIM else taken for dim, taken in zip(dims, op.ranges[added:], strict=True)]
    if any(len(taken) != size for taken, (size, _) in zip(ranges, dims, strict=True)):
        stated = ranges[: len(op.offsets) - added]
        source = ExtractStridedSlice.of(source, [taken.start for taken in stated], list(map(len, stated))).result
    rw.replace(op, Broadcast(source, op.type))


@ir.canonical_pattern
def contiguous_slice(op: ExtractStridedSlice, rw: ir.Rewriter) -> None:
    """A slice that takes one index of the leading dimensions, and all of the others, is an extract."""
    whole, sizes = op.source.type, op.sizes
    depth = max((dim + 1 for dim, size in enumerate(sizes) if size != whole.shape[dim]), default=0)
    if whole.is_scalable or depth in (0, whole.rank) or any(size != 1 for size in sizes[:depth]):
        return
    while depth < len(sizes) - 1 and sizes[depth] == 1:
        depth += 1
    rw.replace(op, ShapeCast(Extract.of(op.source, op.offsets[:depth]), op.type))
