"""Keeping in a vector, across the iterations of a loop, what they read from and write to one place of a buffer."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects import affine, scf
from refold.dialects.common.index_bounds import lower_bound, upper_bound
from refold.dialects.vector.transfers import Transfer, TransferRead, TransferWrite

_Loop = scf.For | affine.For


def hoist_transfers(root: ir.Operation, rw: ir.Rewriter, *, assume_in_bounds: bool = False) -> None:
    """Move the invariant reads in `root` before their loops, and a write to the same place after them.

    `assume_in_bounds` promises that all their lanes are in bounds, even in a loop that does not run.
    """
    aliasing, is_changed = ir.Aliasing(root), True
    while is_changed:
        is_changed = False
        for loop in root.walk_post_order():
            if isinstance(loop, _Loop) and loop is not root:
                ir.hoist_invariants(loop, rw, set())
        for read in root.walk():
            parent = None if read.is_erased else read.parent_op
            if isinstance(read, TransferRead) and isinstance(parent, _Loop) and parent is not root:
                is_safe = assume_in_bounds or (_runs(parent) and all(read.in_bounds))
                is_changed |= is_safe and _hoist(read, parent, aliasing, rw)


def _runs(loop: _Loop) -> bool:
    if not isinstance(loop, scf.For) or loop.unsigned_cmp or loop.trip_count() is not None:
        return bool(loop.trip_count())
    start, end = upper_bound(loop.lower_bound), lower_bound(loop.upper_bound)
    return start is not None and end is not None and start < end


def _is_same_place(read: TransferRead, write: TransferWrite) -> bool:
    is_alike = (read.base, read.type, read.permutation_map) == (write.base, write.vector_type, write.permutation_map)
    return is_alike and read.mask is write.mask is None and all(map(ir.same_index, read.indices, write.indices))


def _are_disjoint(first: Transfer, second: Transfer) -> bool:
    is_alike = (first.vector_type, first.permutation_map) == (second.vector_type, second.permutation_map)
    if first.base is not second.base or not is_alike or any(first.vector_type.scalable):
        return False
    extents = dict(zip(first.permutation_map.dim_positions, first.vector_type.shape, strict=False))
    one, other = ir.affine_dims(2)
    for dim, pair in enumerate(zip(first.indices, second.indices, strict=True)):
        distance = affine.compose(affine.AppliedMap(ir.AffineMap.of(one - other), pair)).map.single_constant
        if distance is not None and abs(distance) >= extents.get(dim, 1):
            return True
    return False


def _accesses(loop: _Loop, buffer: ir.Value, aliasing: ir.Aliasing) -> Iterator[tuple[ir.Operation, bool]]:
    """The ops that may touch the buffer, and whether they may change it. An unregistered op touches its operands."""
    for op, effect in aliasing.all_effects(loop):
        touched = [effect.value] if op.definition.is_registered else op.operands
        buffers = (value for value in touched if value is None or isinstance(value.type, ir.BaseMemRefType))
        if any(aliasing.may_alias(value, buffer) for value in buffers):
            yield op, effect.kind != "read"


def _hoist(read: TransferRead, loop: _Loop, aliasing: ir.Aliasing, rw: ir.Rewriter) -> bool:
    if read.is_on_tensor or any(loop.regions[0].contains(value.region) for value in read.operands):
        return False
    others = [
        (op, writes)
        for op, writes in _accesses(loop, read.base, aliasing)
        if op is not read and not (isinstance(op, Transfer) and _are_disjoint(read, op))
    ]
    if not any(writes for _, writes in others):
        rw.move_before(read, loop)
        return True
    write = others[0][0]
    if not isinstance(write, TransferWrite) or any(op is not write for op, _ in others):
        return False
    if write.parent is not read.parent or not read.is_before(write) or not _is_same_place(read, write):
        return False
    rw.move_before(read, loop)
    last = _carrying(loop, read.vector, write.value_to_store, rw)
    assert last.defining_op is not None
    rw.move_after(write, last.defining_op)
    rw.update(write, value_to_store=last, indices=read.indices)
    return True


def _carrying(loop: _Loop, initial: ir.Value, updated: ir.Value, rw: ir.Rewriter) -> ir.Value:
    """Replace the loop with one that carries `initial` too, and give the last of its updates."""
    definition, region = loop.definition, loop.regions[0].take_blocks()
    fields = {field.name: field.read(loop) for field in definition.positional_fields}
    inits, results = definition.operand_fields[-1].name, definition.result_fields[0].name
    fields |= {inits: [*fields[inits], initial], results: [*loop.result_types, initial.type]}
    fields[definition.region_fields[0].name] = region
    rw.position_before(loop)
    wider = definition.cls(**fields)
    body = rw.insert(wider.set_attributes(loop.attributes).at(loop.location)).regions[0].entry
    body.terminator.set_operands([*body.terminator.operands, updated])
    rw.replace_uses(initial, body.add_argument(initial.type, loop.location), lambda use: use.owner is not wider)
    rw.replace(loop, wider.results[:-1])
    return wider.results[-1]
