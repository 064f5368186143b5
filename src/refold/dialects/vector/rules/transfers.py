"""Folds and canonicalizations of transfers."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.memref.casts import fold_casts
from refold.dialects.vector.base import UNIT_DIM, Dim, dims_of, vector_of
from refold.dialects.vector.masks import Mask, masking_op
from refold.dialects.vector.rules.matching import chain, dense_of, producer, uniform_mask
from refold.dialects.vector.shapes import Broadcast, Transpose
from refold.dialects.vector.transfers import Transfer, TransferRead, TransferWrite
from refold.extend import constant_index, same_index


def _extents(op: Transfer) -> list[Dim]:
    """How far the transfer reaches along each dimension of its base."""
    along = dict(zip(op.permutation_map.dim_positions, dims_of(op.vector_type), strict=False))
    return [along.get(dim, UNIT_DIM) for dim in range(op.base.type.rank)]


def _is_unmasked(op: Transfer) -> bool:
    return op.mask is None and masking_op(op) is None


def _same_place(first: Transfer, second: Transfer) -> bool:
    return (
        first.vector_type is second.vector_type
        and first.permutation_map is second.permutation_map
        and list(first.indices) == list(second.indices)
    )


def _are_disjoint(first: Transfer, second: Transfer) -> bool:
    """Whether constant indices keep two transfers of one type apart."""

    def ends_before(lower: Transfer, upper: Transfer) -> bool:
        starts = zip(map(constant_index, lower.indices), map(constant_index, upper.indices), strict=True)
        return any(
            start is not None and other is not None and not is_scalable and start + size <= other
            for (start, other), (size, is_scalable) in zip(starts, _extents(lower), strict=True)
        )

    return first.vector_type is second.vector_type and (ends_before(first, second) or ends_before(second, first))


def _earlier_writes(op: Transfer) -> Iterator[TransferWrite]:
    return chain(op.base, TransferWrite, lambda write: write.base)


def _starts_at_origin(op: Transfer) -> bool:
    return all(constant_index(index) == 0 for index in op.indices)


# Folds that reads and writes share


def _infer_in_bounds(op: Transfer) -> bool:
    def fits(position: int, dim: Dim) -> bool:
        start, (size, is_scalable) = constant_index(op.indices[position]), dim
        return start is not None and not is_scalable and 0 <= start <= op.base.type.shape[position] - size

    lanes = zip(op.in_bounds, op.permutation_map.dim_positions, dims_of(op.vector_type), strict=False)
    known = [stated or (None if position is None else fits(position, dim)) for stated, position, dim in lanes]
    # A broadcast dimension is in bounds once all others are.
    in_bounds = tuple(False not in known if flag is None else flag for flag in known)
    if in_bounds == op.in_bounds:
        return False
    op.in_bounds = in_bounds
    return True


def _drop_full_mask(op: Transfer) -> bool:
    if op.mask is None or not uniform_mask(op.mask):
        return False
    op.mask = None
    return True


def _simplify_in_place(op: Transfer) -> bool:
    return _infer_in_bounds(op) or _drop_full_mask(op) or fold_casts(op) is not None


# Reads


@ir.fold_function
def fold_read(op: TransferRead) -> ir.Folded:
    for write in _earlier_writes(op):
        if _reads_back(op, write):
            return write.value_to_store
        if not _are_disjoint(write, op):
            break
    return op if _simplify_in_place(op) or tensor.skip_vague_casts(op) else None


def _reads_back(read: TransferRead, write: TransferWrite) -> bool:
    if masking_op(read) or not all(write.in_bounds) or not _same_place(read, write):
        return False
    if read.mask is None:
        return write.mask is None
    # The lanes that the read skips get the padding, so that must be what was written.
    written, padding = dense_of(write.value_to_store), dense_of(read.padding)
    return write.mask in (None, read.mask) and bool(written and padding and written.data == padding.data)


@ir.canonical_pattern
def read_rearranges_write(op: TransferRead, rw: ir.Rewriter) -> None:
    """A read of just the elements that were written is a broadcast and a transpose of the written vector."""
    write = producer(op.base, TransferWrite)
    if write is None or not all(_is_unmasked(end) and all(end.in_bounds) for end in (op, write)):
        return
    read_dims, written_dims = op.permutation_map.dim_positions, write.permutation_map.dim_positions
    if list(op.indices) != list(write.indices) or _extents(op) != _extents(write):
        return
    if {*read_dims} - {None} != {*written_dims} or len(read_dims) != op.vector_type.rank:
        return
    if op.vector_type.element_type is not write.vector_type.element_type:
        return
    repeated = op.permutation_map.broadcast_results
    order = [*repeated, *map(read_dims.index, written_dims)]
    dims = dims_of(op.type)
    wide = Broadcast(write.value_to_store, vector_of([dims[dim] for dim in order], op.vector_type.element_type))
    rw.replace(op, Transpose(wide, tuple(map(order.index, range(len(order)))), op.type))


# Writes


@ir.fold_function
def fold_write(op: TransferWrite) -> ir.Folded:
    read = producer(op.value_to_store, TransferRead)
    if read and op.is_on_tensor and read.base.type is op.base.type and read.mask is None and op.mask is None:
        if read.base is op.base and _same_place(read, op):
            return read.base
        if op.transfer_rank and _covers_base(read) and _covers_base(op) and not masking_op(op):
            return read.base
    return op if _simplify_in_place(op) else None


def _covers_base(op: Transfer) -> bool:
    """Whether the vector is the whole base, in the same order."""
    is_whole = dims_of(op.vector_type) == [(size, False) for size in op.base.type.shape]
    return is_whole and op.permutation_map.is_minor_identity and all(op.in_bounds) and _starts_at_origin(op)


@ir.canonical_pattern(benefit=2)
def masked_write_before_vague_cast(op: TransferWrite, rw: ir.Rewriter) -> None:
    """Goes before the pattern for all updates of tensors, which would put a cast inside the mask."""
    masking, base = masking_op(op), tensor.before_vague_cast(op.base)
    if masking and base:
        write = TransferWrite(op.value_to_store, base, op.indices, op.permutation_map, op.in_bounds, op.mask)
        precise = Mask.around(write.at(op.location), masking.mask)
        rw.replace(masking, tensor.Cast(precise.results[0], op.base.type))


@ir.canonical_pattern
def skip_overwritten_write(op: TransferWrite, rw: ir.Rewriter) -> None:
    if masking_op(op):
        return
    user = op
    for write in _earlier_writes(op):
        if _same_place(op, write) and write.mask is op.mask and write.base is not user.base:
            rw.update(user, base=write.base)
            return
        if not _are_disjoint(write, op) or not write.results[0].has_one_use():
            return
        user = write


@ir.canonical_pattern
def write_into_slice_of_destination(op: tensor.InsertSlice, rw: ir.Rewriter) -> None:
    """Inserting a slice of a fully written tensor: write to a slice of the destination, which can be in place."""
    slice_ = producer(op.source, tensor.ExtractSlice)
    write = producer(slice_.source, TransferWrite) if slice_ else None
    if slice_ is None or write is None or not (op.source.has_one_use() and slice_.source.has_one_use()):
        return
    taken, put = slice_.window, op.window
    if any(constant_index(stride) != 1 for stride in (*taken.strides, *put.strides)):
        return
    if len(taken.sizes) != len(put.sizes) or not all(map(same_index, taken.sizes, put.sizes)):
        return
    if any(constant_index(offset) != 0 for offset in taken.offsets) or not _starts_at_origin(write):
        return
    is_full = _extents(write) == [(size, False) for size in write.base.type.shape]
    if not is_full or write.mask is not None or not op.source.type.rank == write.transfer_rank == len(put.sizes):
        return
    window = rw.value(tensor.ExtractSlice.of(op.dest, put, op.source.type).at(slice_.location))
    moved = TransferWrite.of(write.value_to_store, window, write.indices, write.permutation_map).at(write.location)
    rw.update(op, source=moved.results[0])
