"""Lowering a transfer of one dimension whose elements are not adjacent in memory."""

import refold.extend as ir
from refold.conversions.vector_to_scf import rows
from refold.conversions.vector_to_scf.rows import Values
from refold.dialects import memref, vector
from refold.dialects.vector.transfers import Transfer


def _is_contiguous(op: Transfer, base: ir.MemRefType) -> bool:
    layout = base.strides_and_offset()
    return op.permutation_map.is_minor_identity and layout is not None and layout[0][-1] == 1


@ir.pattern
def transfer_by_element(op: Transfer, rw: ir.Rewriter) -> None:
    base, type_ = op.base.type, op.vector_type
    if not isinstance(base, ir.MemRefType) or type_.rank != 1 or base.element_type is not type_.element_type:
        return
    if _is_contiguous(op, base) or rows.is_masked_outside(op):
        return
    if op.mask is not None and not rows.masks_whole_rows(op):
        return

    def body(lane: ir.Value, state: Values) -> Values:
        indices = rows.row_indices(op, rw, lane)

        def transfer() -> Values:
            if isinstance(op, vector.TransferWrite):
                return rw.insert(memref.Store(vector.Extract.of(op.value_to_store, [lane]), op.base, indices)).results
            return rw.insert(vector.Insert.of(memref.Load(op.base, indices), state[0], [lane])).results

        return rows.guard_row(op, rw, lane, state, transfer)

    padded = [vector.Broadcast(op.padding, type_).result] if isinstance(op, vector.TransferRead) else []
    start, stop = rows.index(rw, 0), rows.extent(rw, type_.shape[0], type_.scalable[0])
    rw.replace(op, rows.counted_loop(rw, start, stop, padded, body))
