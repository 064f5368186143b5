"""Patterns that take masks, permutations and slices off transfers."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, tensor
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.vector.base import dims_of, vector_of
from refold.dialects.vector.masks import Mask, masking_op
from refold.dialects.vector.shapes import Broadcast, Transpose
from refold.dialects.vector.transfers import Transfer, TransferRead, TransferWrite


@ir.pattern
def mask_as_operand(op: Mask, rw: ir.Rewriter) -> None:
    transfer = op.body.entry.first
    if isinstance(transfer, Transfer) and transfer.mask is None and op.passthru is None:
        copy = ir.clone(transfer)
        copy.mask = op.mask
        rw.replace(op, copy)


def _is_free(op: Transfer) -> bool:
    return masking_op(op) is None and op.transfer_rank == op.vector_type.rank > 0


def _order_in_memory(op: Transfer) -> list[int] | None:
    """The dimensions of the vector as the base has them, if they are its last ones in another order."""
    places = op.permutation_map.permutation_of_minor_identity() if _is_free(op) else None
    order = [] if places is None else sorted(range(len(places)), key=places.__getitem__)
    return None if order == sorted(order) else order


def _layout(op: Transfer, dims: Sequence[int]) -> tuple[ir.AffineMap, list[bool]]:
    map_ = op.permutation_map
    return map_.with_results(map_.results[dim] for dim in dims), [op.in_bounds[dim] for dim in dims]


def _read_along(op: TransferRead, dims: Sequence[int]) -> TransferRead:
    type_ = vector_of([dims_of(op.type)[dim] for dim in dims], op.vector_type.element_type)
    return TransferRead.of(op.base, op.indices, op.padding, type_, *_layout(op, dims), op.mask)


@ir.pattern
def transpose_after_read(op: TransferRead, rw: ir.Rewriter) -> None:
    if order := _order_in_memory(op):
        rw.replace(op, Transpose.of(rw.value(_read_along(op, order)), [order.index(n) for n in range(len(order))]))


@ir.pattern
def transpose_before_write(op: TransferWrite, rw: ir.Rewriter) -> None:
    if order := _order_in_memory(op):
        value = rw.value(Transpose.of(op.value_to_store, order))
        rw.replace(op, TransferWrite.of(value, op.base, op.indices, *_layout(op, order), op.mask))


@ir.pattern
def broadcast_after_read(op: TransferRead, rw: ir.Rewriter) -> None:
    map_, rank = op.permutation_map, op.transfer_rank
    leading = next((dim for dim in range(rank) if dim not in map_.broadcast_results), rank)
    if _is_free(op) and leading and (leading < rank or op.mask is None):
        rw.replace(op, Broadcast(_read_along(op, range(leading, rank)), op.type))


def _indices_in_whole(
    op: Transfer, part: tensor.ExtractSlice | tensor.InsertSlice, rw: ir.Rewriter
) -> list[ir.ValueLike] | None:
    window = part.window
    if masking_op(op) or not (all(op.in_bounds) and window.has_unit_strides and part.part.rank == part.whole.rank):
        return None
    sums = (evaluate(rw, lambda a, b: a + b, *pair, symbols=2) for pair in zip(window.offsets, op.indices, strict=True))
    return [arith.Constant.of(index) if isinstance(index, int) else index for index in sums]


@ir.pattern
def read_from_whole(op: TransferRead, rw: ir.Rewriter) -> None:
    part = op.base.defining_op
    if isinstance(part, tensor.ExtractSlice) and (indices := _indices_in_whole(op, part, rw)) is not None:
        rw.update(op, base=part.source, indices=indices)


@ir.pattern
def write_to_whole(op: tensor.InsertSlice, rw: ir.Rewriter) -> None:
    write = op.source.defining_op
    if not isinstance(write, TransferWrite) or write.mask is not None or not write.permutation_map.is_identity:
        return
    is_complete = write.vector_type.shape == op.part.shape and not any(write.vector_type.scalable)
    if is_complete and (indices := _indices_in_whole(write, op, rw)) is not None:
        rw.replace(op, TransferWrite.of(write.value_to_store, op.dest, indices, write.permutation_map, write.in_bounds))


WITHOUT_PERMUTATIONS = [transpose_after_read, transpose_before_write, broadcast_after_read]
WITHOUT_SLICES = [read_from_whole, write_to_whole]
