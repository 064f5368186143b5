"""Moving allocations to the stack, out of loops, and above the branches that merge them."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.memref.allocation import Alloc, Alloca
from refold.dialects.memref.queries import Rank


def _allocations(root: ir.Operation) -> list[Alloc]:
    return [op for op in root.walk() if isinstance(op, Alloc)]


def _is_only_borrowed(aliases: list[ir.Value], aliasing: ir.Aliasing) -> bool:
    """Whether nothing frees the buffer or stores its address. A function without a body only borrows its arguments."""
    for alias in aliases:
        for user in alias.users:
            own = ir.own_effects(user)
            if ir.Effect("free", alias) in aliasing.effects(user) or (own and all(e.value is not alias for e in own)):
                return False
            if isinstance(user, ir.Call) and aliasing.may_keep(user, alias):
                return False
    return True


def _leaves(region: ir.Region, aliases: list[ir.Value]) -> bool:
    """Whether the region hands the buffer on when it ends."""
    ends = (user for alias in aliases for user in alias.users if user.definition.is_terminator and not user.successors)
    return any(end.parent_region is region for end in ends)


def _is_in_cycle(block: ir.Block) -> bool:
    pending, seen = list(block.successors), set[ir.Block]()
    while pending and block not in seen:
        if (following := pending.pop()) not in seen:
            seen.add(following)
            pending += following.successors
    return block in seen


def _blocks_around(op: ir.Operation) -> Iterator[tuple[ir.Block, ir.Region, ir.Operation]]:
    while op.parent is not None and op.parent.parent is not None and op.parent.parent.parent is not None:
        yield op.parent, op.parent.parent, op.parent.parent.parent
        op = op.parent.parent.parent


def _ends_with_its_scope(op: Alloc, aliases: list[ir.Value]) -> bool:
    """Whether the buffer is allocated once in a scope, and not used after it."""
    for block, region, owner in _blocks_around(op):
        if _is_in_cycle(block):
            return False
        if owner.has_trait(ir.AllocationScope):
            return not _leaves(region, aliases)
        if isinstance(owner, ir.Loop) or not isinstance(owner, ir.RegionBranch):
            return False
    return False


class PromoteBuffersToStack(ir.Pass, name="promote-buffers-to-stack"):
    """Turn each small `memref.alloc` that is never freed, and that stays in its scope, into a `memref.alloca`.

    A dynamic size is small if it is a `memref.rank`.
    """

    max_alloc_size_in_bytes: int = 1024
    max_rank_of_allocated_memref: int = 1

    def run(self, op: ir.Operation) -> None:
        rw, aliasing = ir.Rewriter(), ir.Aliasing(op)
        for alloc in filter(self._is_small, _allocations(op)):
            aliases = ir.aliases_of(alloc.memref)
            if (
                _ends_with_its_scope(alloc, aliases)
                and _is_only_borrowed(aliases, aliasing)
                and rw.begin(_PROMOTING, alloc)
            ):
                promote_to_stack(alloc, rw)
                rw.end()

    def _is_small(self, op: Alloc) -> bool:
        type_ = op.memref.type
        if op.dynamic_sizes:
            is_rank = all(isinstance(size.defining_op, Rank) for size in op.operands)
            return is_rank and type_.rank <= self.max_rank_of_allocated_memref
        bits = _bits_of(type_.element_type)
        return bits is not None and type_.element_count * bits <= self.max_alloc_size_in_bytes * 8


def _bits_of(type_: ir.Type) -> int | None:
    if isinstance(type_, ir.VectorType | ir.ComplexType):
        bits = _bits_of(type_.element_type)
        return bits and bits * (type_.element_count if isinstance(type_, ir.VectorType) else 2)
    return ir.bit_width(type_) if isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType) else None


def promote_to_stack(op: Alloc, rw: ir.Rewriter) -> None:
    rw.replace(
        op, Alloca(op.dynamic_sizes, op.symbol_operands, op.memref.type, op.alignment).set_attributes(op.attributes)
    )


class BufferLoopHoisting(ir.Pass, name="buffer-loop-hoisting"):
    """Allocate once before a sequential loop what each iteration allocates, never frees, and keeps to itself."""

    def run(self, op: ir.Operation) -> None:
        rw, aliasing = ir.Rewriter(), ir.Aliasing(op)
        for alloc in [inner for inner in op.walk() if isinstance(inner, Alloc | Alloca)]:
            aliases, outermost = ir.aliases_of(alloc.memref), None
            for block, region, owner in _blocks_around(alloc):
                if owner is op or not _is_sequential_loop(owner) or not block.is_entry or _leaves(region, aliases):
                    break
                if any(region.contains(value.region) for value in alloc.operands):
                    break
                outermost = owner
            if outermost is not None and _is_only_borrowed(aliases, aliasing):
                hoist_allocation(alloc, outermost, rw)


def _is_sequential_loop(op: ir.Operation) -> bool:
    """One iteration of a parallel loop does not lead to another."""
    if not isinstance(op, ir.Loop) or not isinstance(op, ir.RegionBranch) or op.name.endswith("parallel"):
        return False
    return op.trip_count() == 1 or any(edge.target for end in ir.edge_sources(op)[1:] for edge in op.edges(end))


class BufferHoisting(ir.Pass, name="buffer-hoisting"):
    """Move each allocation up, though not out of a loop, until it dominates every value that it may become."""

    def run(self, op: ir.Operation) -> None:
        rw, dominance, aliasing = ir.Rewriter(), ir.Dominance(), ir.Aliasing(op)
        for alloc in _allocations(op):
            aliases = ir.aliases_of(alloc.memref)
            users = [user for alias in aliases for user in alias.users]
            users += (alias.block.terminator for alias in aliases if alias.block and alias.block.last)
            place: ir.Operation = alloc
            while not all(user is place or dominance.properly_dominates(place, user) for user in users):
                above = _point_above(place, dominance)
                if above is None or above is op or not all(dominance.is_available(v, above) for v in alloc.operands):
                    break
                place = above
            # A buffer that is freed on its own path would leak on the others.
            if place is not alloc and _is_only_borrowed(aliases, aliasing):
                hoist_allocation(alloc, place, rw)


def _point_above(op: ir.Operation, dominance: ir.Dominance) -> ir.Operation | None:
    """The last op outside the block of `op` that always runs before it, and as often at least."""
    block, region, owner = next(_blocks_around(op))
    if block.is_entry:
        return owner if isinstance(owner, ir.RegionBranch) and not isinstance(owner, ir.Loop) else None
    above = None if _is_in_cycle(block) else dominance.tree(region).immediate_dominator(block)
    return above and above.terminator


def hoist_allocation(op: ir.Operation, before: ir.Operation, rw: ir.Rewriter) -> None:
    if rw.begin(_HOISTING, op):
        rw.move_before(op, before)
        rw.end()


_PROMOTING = ir.PassStep(promote_to_stack)
_HOISTING = ir.PassStep(hoist_allocation)
