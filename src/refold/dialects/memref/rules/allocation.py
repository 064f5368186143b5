"""Allocations, their scopes, and copies."""

import refold.extend as ir
from refold.dialects.memref import Alloc, Alloca, AllocaScope, Cast, Copy, Dealloc, Realloc, Store
from refold.extend import fold_constants, is_valid_size, merge_indices, own_effects, split_indices


@ir.canonical_pattern
def allocate_constant_sizes(op: Alloc | Alloca, rw: ir.Rewriter) -> None:
    if not op.dynamic_sizes:
        return
    type_ = op.memref.type
    sizes, shape = split_indices(fold_constants(merge_indices(type_.shape, op.dynamic_sizes), is_valid_size))
    if shape != type_.shape:
        rw.replace(op, Cast(type(op)(sizes, op.symbol_operands, type_.replace(shape=shape), op.alignment), type_))


@ir.canonical_pattern
def erase_unread_allocation(op: Alloc | Alloca | Realloc, rw: ir.Rewriter) -> None:
    memory = op.results[0]
    use = memory.first_use
    while use is not None:  # not `uses`, which would copy a long list only to stop at the first load
        if not isinstance(use.owner, Dealloc) and not (isinstance(use.owner, Store) and use.owner.value is not memory):
            return
        use = use.next
    for user in memory.users:
        rw.erase(user)
    rw.erase(op)


def _may_allocate_on_stack(op: ir.Operation) -> bool:
    """Whether the op, or one inside it, may put something in the allocation scope around it."""
    pending = [op]
    while pending:
        inner = pending.pop()
        effects = own_effects(inner)
        if effects is None or (any(e.kind == "allocate" for e in effects) and not isinstance(inner, Alloc | Realloc)):
            return True
        if not inner.has_trait(ir.AllocationScope):
            pending.extend(nested for region in inner.regions for nested in region.ops)
    return False


def _ends_its_region(op: ir.Operation) -> bool:
    """Whether only a terminator comes after the op."""
    region, following = op.parent_region, op.next
    if region is None or following is None or following.next is not None:
        return False
    return region.has_one_block and (following.definition.is_terminator or not following.definition.is_registered)


@ir.canonical_pattern
def inline_alloca_scope(op: AllocaScope, rw: ir.Rewriter) -> None:
    """A scope is needless if it frees nothing, or if the scope around it ends at the same point."""
    body, parent = op.body_region.entry, op.parent_op
    ends_with_parent = parent is not None and parent.has_trait(ir.AllocationScope) and _ends_its_region(op)
    if ends_with_parent or not any(map(_may_allocate_on_stack, body.ops)):
        terminator = body.terminator
        rw.inline_block(body, op)
        rw.replace(op, terminator.operands)
        rw.erase(terminator)


@ir.canonical_pattern
def hoist_allocas_from_scope(op: AllocaScope, rw: ir.Rewriter) -> None:
    """Allocas move to the scope around this one, if nothing runs between the ends of the two."""
    outermost: ir.Operation = op
    while (parent := outermost.parent_op) is not None and _ends_its_region(outermost):
        if parent.has_trait(ir.AllocationScope):
            break
        outermost = parent
    else:
        return
    if outermost is op:
        return
    for alloca in op.walk_post_order():
        if isinstance(alloca, Alloca) and not any(_is_inside(size, outermost) for size in alloca.operands):
            rw.move_before(alloca, outermost)


def _is_inside(value: ir.Value, op: ir.Operation) -> bool:
    return value.block is not None and op.contains(value.block.parent_op)


@ir.canonical_pattern
def erase_idle_copy(op: Copy, rw: ir.Rewriter) -> None:
    if op.source is op.target or 0 in (*op.source.type.shape, *op.target.type.shape):
        rw.erase(op)
