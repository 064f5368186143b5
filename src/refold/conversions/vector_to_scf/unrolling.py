"""Splitting a transfer into one for each of its rows."""

from functools import partial
from math import prod

import refold.extend as ir
from refold.conversions.vector_to_scf import rows
from refold.conversions.vector_to_scf.rows import Scope, Values
from refold.dialects import vector
from refold.dialects.vector.transfers import Transfer

_MOST_ROWS = 1 << 12


def unrolling_patterns(scope: Scope) -> list[ir.Pattern]:
    onto_padding: set[ir.Operation] = set()  # the reads of rows that are inserted where there is padding so far

    def unrolls(op: Transfer) -> bool:
        return scope.splits(op) and prod(op.vector_type.shape[: op.vector_type.rank - scope.target_rank]) <= _MOST_ROWS

    @ir.pattern
    def unroll_read(op: vector.TransferRead, rw: ir.Rewriter) -> None:
        if unrolls(op):
            _unroll_read(op, rw, onto_padding)

    @ir.pattern
    def unroll_write(op: vector.TransferWrite, rw: ir.Rewriter) -> None:
        if unrolls(op):
            _unroll_write(op, rw)

    return [unroll_read, unroll_write]


def _row_mask(op: Transfer, number: int) -> ir.Value | None:
    if op.mask is None or rows.masks_whole_rows(op):
        return None
    return op.mask if rows.row_dim(op) is None else vector.Extract.of(op.mask, [number]).result


def _direct_insert(op: vector.TransferRead, is_onto_padding: bool) -> vector.Insert | None:
    """The only user of the vector, if the rows can go straight to where it puts that."""
    insert = op.vector.users[0] if op.vector.has_one_use() else None
    if not isinstance(insert, vector.Insert) or insert.value_to_store is not op.vector:
        return None
    if is_onto_padding:
        return insert
    skips_no_row = op.mask is None and all(op.in_bounds[:-1] or op.in_bounds)
    dominance = ir.Dominance()
    return insert if skips_no_row and all(dominance.is_available(value, op) for value in insert.operands[1:]) else None


def _unroll_read(op: vector.TransferRead, rw: ir.Rewriter, onto_padding: set[ir.Operation]) -> None:
    insert = _direct_insert(op, op in onto_padding)
    position = [] if insert is None else insert.position

    def transfer(number: int, row: ir.Value, whole: ir.Value) -> Values:
        read = rw.insert(rows.read_row(op, rows.row_indices(op, rw, row), _row_mask(op, number)))
        if insert is None or op in onto_padding:
            onto_padding.add(read)
        part = read if read.vector_type.rank else vector.Extract.of(read.vector)
        return rw.insert(vector.Insert.of(part, whole, [*position, number])).results

    state: Values = [rw.value(vector.Broadcast(op.padding, op.type)) if insert is None else insert.dest]
    for number in range(op.vector_type.shape[0]):
        row = rows.index(rw, number)
        state = rows.guard_row(op, rw, row, state, partial(transfer, number, row, state[0]))
    if insert is None:
        rw.replace(op, state)
    else:
        rw.replace(insert, state)
        rw.erase(op)


def _unroll_write(op: vector.TransferWrite, rw: ir.Rewriter) -> None:
    extract = op.value_to_store.defining_op
    whole, position = (
        (extract.source, extract.position) if isinstance(extract, vector.Extract) else (op.value_to_store, [])
    )

    def transfer(number: int, row: ir.Value, tensors: Values) -> Values:
        indices, part = rows.row_indices(op, rw, row), rw.value(vector.Extract.of(whole, [*position, number]))
        if op.vector_type.rank == 1:
            part = rw.value(vector.Broadcast(part, rows.row_type(op.vector_type)))
        return rw.insert(rows.write_row(op, part, tensors, indices, _row_mask(op, number))).results

    tensors = rows.initial_tensors(op)
    for number in range(op.vector_type.shape[0]):
        row = rows.index(rw, number)
        tensors = rows.guard_row(op, rw, row, tensors, partial(transfer, number, row, tensors))
    rw.replace(op, tensors)
