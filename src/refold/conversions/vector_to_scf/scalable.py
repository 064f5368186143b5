"""Lowering the write of a transposed scalable vector, which no target can transpose in registers."""

from collections.abc import Sequence

import refold.extend as ir
from refold.conversions.vector_to_scf import rows
from refold.conversions.vector_to_scf.rows import Scope, Values
from refold.dialects import arith, vector


def transposed_write_pattern(scope: Scope) -> ir.Pattern:
    @ir.pattern
    def write_transposed_by_row(op: vector.TransferWrite, rw: ir.Rewriter) -> None:
        transpose, mask = op.value_to_store.defining_op, op.mask and op.mask.defining_op
        if (
            isinstance(transpose, vector.Transpose)
            and transpose.permutation == (1, 0)
            and op.vector_type.scalable == (True, False)
            and op.permutation_map.is_identity
            and all(op.in_bounds)
            and (op.mask is None or isinstance(mask, vector.CreateMask | vector.ConstantMask))
            and scope.reaches(op)
        ):
            _write_columns(op, rw, transpose.vector)

    return write_transposed_by_row


def _bounds(op: vector.TransferWrite, rw: ir.Rewriter) -> Sequence[ir.Value]:
    """The number of rows to write, and if there is a mask the number of lanes in each."""
    mask = op.mask and op.mask.defining_op
    if isinstance(mask, vector.ConstantMask):
        return rows.extent(rw, mask.mask_dim_sizes[0], True), rows.index(rw, mask.mask_dim_sizes[1])
    every_row = rows.extent(rw, op.vector_type.shape[0], True)
    if isinstance(mask, vector.CreateMask):  # its bounds may exceed the vector's
        return rw.value(arith.MinSI(mask.bounds[0], every_row)), mask.bounds[1]
    return [every_row]


def _write_columns(op: vector.TransferWrite, rw: ir.Rewriter, source: ir.Value) -> None:
    type_ = rows.row_type(op.vector_type)
    lines = [rw.value(vector.Extract.of(source, [number])) for number in range(type_.shape[0])]
    start = rows.index(rw, 0)
    stop, *lanes = _bounds(op, rw)
    mask = rw.value(vector.CreateMask(lanes, type_.with_element_type(ir.i1))) if lanes else None

    def body(row: ir.Value, tensors: Values) -> Values:
        indices = rows.row_indices(op, rw, row)
        column = rw.value(vector.FromElements([vector.Extract.of(line, [row]) for line in lines], type_))
        return rw.insert(rows.write_row(op, column, tensors, indices, mask)).results

    rw.replace(op, rows.counted_loop(rw, start, stop, rows.initial_tensors(op), body))
