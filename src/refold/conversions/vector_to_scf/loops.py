"""Splitting a transfer into a loop over its rows.

Only a constant index can pick a row of a vector, so the vector and its mask are first staged in buffers on the stack.
Each step then casts one more dimension of the vectors into a dimension of those buffers.
"""

import refold.extend as ir
from refold.conversions.vector_to_scf import rows
from refold.conversions.vector_to_scf.rows import Scope, Values
from refold.dialects import memref, vector
from refold.dialects.vector.transfers import Transfer

_STAGED = "__vector_to_scf_lowering__"  # marks a transfer whose vector and mask are in buffers


def loop_patterns(scope: Scope) -> list[ir.Pattern]:
    @ir.pattern
    def stage_in_buffers(op: Transfer, rw: ir.Rewriter) -> None:
        if scope.splits(op) and _STAGED not in op.attributes and (entry := _allocation_block(op)) is not None:
            _stage(op, rw, entry)

    @ir.pattern
    def loop_over_rows(op: Transfer, rw: ir.Rewriter) -> None:
        if _STAGED in op.attributes and scope.splits(op) and (access := _buffer_access(op)) is not None:
            _split(op, rw, access, scope)

    return [stage_in_buffers, loop_over_rows]


def _allocation_block(op: ir.Operation) -> ir.Block | None:
    while (parent := op.parent_op) is not None and op.parent_region is not None:
        if parent.has_trait(ir.AllocationScope):
            return op.parent_region.entry
        op = parent
    return None


def _stage(op: Transfer, rw: ir.Rewriter, entry: ir.Block) -> None:
    def allocate(type_: ir.Type) -> ir.Value:
        return rw.value(memref.Alloca([], [], ir.MemRefType((), type_)))

    def through(buffer: ir.Value, value: ir.Value) -> ir.Value:
        rw.insert(memref.Store(value, buffer))
        return rw.value(memref.Load(buffer))

    rw.position_at_start(entry)
    buffer, mask = allocate(op.vector_type), op.mask
    mask_buffer = None if mask is None else allocate(mask.type)
    rw.position_before(op)
    staged_mask = through(mask_buffer, mask) if mask_buffer and mask else None
    if isinstance(op, vector.TransferWrite):
        op.set_attribute(_STAGED, ir.unit)
        rw.update(op, value_to_store=through(buffer, op.value_to_store), mask=staged_mask)
    else:
        read = ir.clone(op).set_attributes({_STAGED: ir.unit})
        read.mask = staged_mask
        rw.replace(op, through(buffer, rw.insert(read).results[0]))


def _buffer_access(op: Transfer) -> memref.Load | memref.Store | None:
    """The op that moves the vector of a staged transfer from or to its buffer."""
    if op.mask is not None and not isinstance(op.mask.defining_op, memref.Load):
        return None
    if isinstance(op, vector.TransferWrite):
        return load if isinstance(load := op.value_to_store.defining_op, memref.Load) else None
    users = op.results[0].users
    return users[0] if len(users) == 1 and isinstance(users[0], memref.Store) else None


def _buffer_of_rows(rw: ir.Rewriter, buffer: ir.Value[ir.MemRefType]) -> ir.Value:
    whole = buffer.type.element_type
    assert isinstance(whole, ir.VectorType)
    return rw.value(vector.TypeCast(buffer, ir.MemRefType((*buffer.type.shape, whole.shape[0]), rows.row_type(whole))))


def _split(op: Transfer, rw: ir.Rewriter, access: memref.Load | memref.Store, scope: Scope) -> None:
    buffer = _buffer_of_rows(rw, access.memref)
    whole_mask = None if op.mask is None or rows.masks_whole_rows(op) else op.mask.defining_op
    is_broadcast = rows.row_dim(op) is None
    if isinstance(whole_mask, memref.Load):
        mask_buffer = whole_mask.memref if is_broadcast else _buffer_of_rows(rw, whole_mask.memref)

    def row_mask(row: ir.Value) -> ir.Value | None:
        if not isinstance(whole_mask, memref.Load):
            return None
        return rw.value(memref.Load(mask_buffer, whole_mask.indices if is_broadcast else [*whole_mask.indices, row]))

    def marked(part: Transfer) -> Values:
        part.set_attribute(_STAGED, ir.unit if part.vector_type.rank > scope.target_rank else None)
        return rw.insert(part).results

    def body(row: ir.Value, tensors: Values) -> Values:
        slot = [*access.indices, row]

        def transfer() -> Values:
            indices = rows.row_indices(op, rw, row)
            if isinstance(op, vector.TransferWrite):
                value = rw.value(memref.Load(buffer, slot))
                return marked(rows.write_row(op, value, tensors, indices, row_mask(row)))
            assert isinstance(op, vector.TransferRead)
            return rw.insert(memref.Store(marked(rows.read_row(op, indices, row_mask(row)))[0], buffer, slot)).results

        def pad() -> None:
            if isinstance(op, vector.TransferRead):
                rw.insert(memref.Store(vector.Broadcast(op.padding, rows.row_type(op.type)), buffer, slot))

        return rows.guard_row(op, rw, row, tensors, transfer, pad)

    start, stop = rows.index(rw, 0), rows.index(rw, op.vector_type.shape[0])
    results = rows.counted_loop(rw, start, stop, rows.initial_tensors(op), body)
    if isinstance(op, vector.TransferWrite):
        rw.replace(op, results)
    else:
        rw.erase(access)
        rw.erase(op)
