"""Loop-invariant code motion."""

from collections import deque

from refold.interfaces.control_flow import RegionBranch
from refold.interfaces.loops import Loop
from refold.interfaces.simplification import ConditionallySpeculatable
from refold.ir.core.operation import Operation, Region
from refold.ir.declare.speculation import may_be_undefined
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.effects import effects_of, is_effect_free
from refold.passes.base import Pass
from refold.passes.steps import PassStep


class LoopInvariantCodeMotion(Pass, name="loop-invariant-code-motion"):
    """Move ops that compute the same in every iteration, and can neither trap nor touch memory, out of loops."""

    _is_self_contained = True

    def run(self, op: Operation) -> None:
        rewriter = Rewriter()
        pinned: set[Operation] = set()
        for loop in op.walk_post_order():
            if isinstance(loop, Loop) and loop is not op:
                hoist_invariants(loop, rewriter, pinned)


def hoist_invariants(loop: Loop, rewriter: Rewriter, pinned: set[Operation]) -> None:
    """`pinned` gathers the ops with regions that can leave no loop, so that each loop around need not look inside."""
    if loop.definition.is_isolated:
        return
    for region in loop.loop_regions():
        pending = deque(region.ops)
        # Whether the next op runs whenever the loop is reached. If it is undefined, it then was so before the move.
        is_reached = region.has_one_block and _is_entered(loop, region)
        while pending:
            op = pending.popleft()
            if op.parent_region is not region:
                continue
            if _can_leave(op, region, pinned, is_reached) and rewriter.begin(_HOISTING, op):
                rewriter.move_before(op, loop)
                rewriter.end()
                if not region.has_one_block:  # in one block, its users are still to come
                    pending.extend(user for result in op.results for user in result.users)
            else:
                is_reached = is_reached and _goes_on(op)


_HOISTING = PassStep(hoist_invariants)


def _is_entered(loop: Loop, region: Region) -> bool:
    if (count := loop.trip_count()) is not None:
        return count > 0
    return isinstance(loop, RegionBranch) and {edge.target for edge in loop.edges(loop)} == {region}


def _goes_on(op: Operation) -> bool:
    """Whether the op after `op` is sure to run. A call, an assertion or a loop may never get there."""
    effects = None if op.regions else effects_of(op)
    return effects is not None and all(effect.value is not None for effect in effects)


def _can_leave(op: Operation, region: Region, pinned: set[Operation], is_reached: bool) -> bool:
    if op.definition.is_terminator or _depends_on(op, region):
        return False
    if not _may_move(op, pinned) or not is_effect_free(op):
        if op.regions:
            pinned.add(op)
        return False
    if any(_depends_on(inner, region) for nested in op.regions for inner in nested.walk()):
        return False
    return is_reached or can_speculate(op)


def can_speculate(op: Operation) -> bool:
    """Whether an op that touches no memory may run where it did not: it always ends, and is never undefined."""
    return not any(may_be_undefined(inner) or not _is_speculatable(inner) for inner in op.walk())


def _depends_on(op: Operation, region: Region) -> bool:
    return any(use.value.region is region for use in op.uses)


def _is_speculatable(op: Operation) -> bool:
    return op.definition.is_speculatable or (isinstance(op, ConditionallySpeculatable) and op.is_speculatable())


def _may_move(op: Operation, pinned: set[Operation]) -> bool:
    pending = [op]
    while pending:
        inner = pending.pop()
        if inner in pinned or not _is_speculatable(inner):
            return False
        if inner.definition.has_recursive_effects:
            pending.extend(nested for region in inner.regions for nested in region.ops)
    return True
