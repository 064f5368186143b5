"""Simplifying regions: unreachable blocks, and ops and block arguments that only feed one another."""

from __future__ import annotations

from typing import final

from refold.interfaces.control_flow import Branch
from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Block, Operation, Region, next_in_walk
from refold.ir.core.values import Value
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.dominance import dominator_tree, has_ssa_dominance
from refold.ir.queries.effects import DeadOpSearch


def regions_in(root: Region, isolated: list[Operation] | None = None) -> list[Region]:
    """`root` and the regions nested in it, outer ones first. Given a list, its own isolated ops go there instead."""
    regions = [root]
    for region in regions:
        block = region.first
        while block is not None:
            op = block.first
            while op is not None:
                if isolated is not None and region is root and op.definition.is_isolated:
                    isolated.append(op)
                elif op.regions:
                    regions.extend(op.regions)
                op = op.next
            block = block.next
    return regions


def dialects_in(root: Operation) -> list[Dialect]:
    dialects: list[Dialect] = []
    last: Dialect | None = None
    op: Operation | None = root
    while op is not None:
        dialect = op.definition.dialect
        if dialect is not last and dialect is not None and dialect not in dialects:
            dialects.append(dialect)
        last = dialect
        op = next_in_walk(op, root, True)
    return dialects


def erase_unreachable_blocks(regions: list[Region], rewriter: Rewriter) -> None:
    for region in regions:
        if region.first is not region.last and _is_present(region):
            tree = dominator_tree(region)
            for block in region.blocks:
                if not tree.is_reachable(block):
                    rewriter.erase_block(block)


def _is_present(region: Region) -> bool:
    return region.parent is None or not region.parent.is_erased


def erase_dead_code(listed: list[Region], rewriter: Rewriter) -> None:
    """Erase what nothing observable depends on, cycles included. All uses of the regions' values must be in them."""
    regions = [region for region in listed if _is_present(region)]
    if not any(_may_hold_cycles(region) for region in regions):
        rewriter.erase_together(_unneeded_ops(regions))
        return
    liveness = _Liveness(regions)
    joins = [block for region in regions for block in region.blocks[1:] if block.arguments]
    thinned = [block for block in joins if liveness.dead_arguments(block)]
    for block in thinned:
        _stop_passing_dead_arguments(block, liveness, rewriter)
    rewriter.erase_together(liveness.dead_ops)
    for block in thinned:
        owner = block.parent_op
        if owner is not None and not owner.is_erased:
            block.erase_arguments(liveness.dead_arguments(block))
            rewriter.modified(owner)


def _may_hold_cycles(region: Region) -> bool:
    if region.is_empty:
        return False
    return not region.has_one_block or (not has_ssa_dominance(region) and any(op.results for op in region.ops))


def _unneeded_ops(regions: list[Region]) -> list[Operation]:
    """Without cycles, dead code ends in an op that has no uses, and can be traced back from there."""
    dead: list[Operation] = []
    search = DeadOpSearch(True)
    for region in regions:
        op = None if region.first is None else region.first.first
        while op is not None:
            if search.is_trivially_dead(op):
                dead.append(op)
            op = op.next
    inside = set(regions) if dead else set()
    live_uses: dict[Operation, int] = {}
    for user in dead:
        for use in user.uses:
            definer = use.value.defining_op
            if definer is not None and definer.parent_region in inside:
                if definer not in live_uses:
                    live_uses[definer] = sum([len(result.uses) for result in definer.results])
                live_uses[definer] -= 1
                if not live_uses[definer] and search.would_be_dead(definer):
                    dead.append(definer)
    return dead


def _stop_passing_dead_arguments(block: Block, liveness: _Liveness, rewriter: Rewriter) -> None:
    kept = [argument.index for argument in block.arguments if argument in liveness.live_arguments]
    for branch in block.branches:
        assert isinstance(branch, Branch)
        for number, successor in enumerate(branch.successors):
            if successor is block:
                passed = branch.successor_operands(number)
                branch.set_successor_operands(number, [passed[index] for index in kept])
        rewriter.modified(branch)


@final
class _Liveness:
    """While it works, the ops that are not known to be live have their `scratch_mark`."""

    def __init__(self, regions: list[Region]) -> None:
        self.live_arguments: set[Value] = set()
        self.dead_ops: list[Operation] = []  # last first
        self._pending: list[Value] = []
        self._passed: dict[Value, list[Value]] = {}
        candidates: list[Operation] = []
        search = DeadOpSearch(True)
        for region in regions:
            for op in region.ops:
                if op.successors:
                    self._add_terminator(op)
                elif search.would_be_dead(op):
                    candidates.append(op)
                else:
                    self._keep(op)
        for op in candidates:
            op.scratch_mark = True
        self._spread()
        for op in reversed(candidates):
            if op.scratch_mark:
                op.scratch_mark = False
                self.dead_ops.append(op)

    def dead_arguments(self, block: Block) -> list[int]:
        return [argument.index for argument in block.arguments if argument not in self.live_arguments]

    def _spread(self) -> None:
        for value in self._pending:  # it grows meanwhile
            definer = value.defining_op
            if definer is not None:
                if definer.scratch_mark:
                    definer.scratch_mark = False
                    self._keep(definer)
            elif value not in self.live_arguments:
                self.live_arguments.add(value)
                self._pending.extend(self._passed.get(value, ()))

    def _keep(self, op: Operation) -> None:
        for use in op.uses:
            self._pending.append(use.value)

    def _add_terminator(self, op: Operation) -> None:
        """An operand that a branch only passes on is as live as the argument that takes it."""
        arguments = [argument for block in op.successors for argument in block.arguments]
        if not arguments or not isinstance(op, Branch):
            self._keep(op)
            self._pending.extend(arguments)
            return
        own_uses: dict[Value, int] = {}
        for use in op.uses:
            own_uses[use.value] = own_uses.get(use.value, 0) + 1
        for number, block in enumerate(op.successors):
            if block.arguments:
                for index, value in enumerate(op.successor_operands(number)):
                    self._passed.setdefault(block.arguments[index], []).append(value)
                    own_uses[value] -= 1
        self._pending.extend([value for value, count in own_uses.items() if count])
