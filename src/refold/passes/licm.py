"""Loop-invariant code motion."""

from collections import deque

from refold.interfaces.loops import Loop
from refold.interfaces.simplification import ConditionallySpeculatable
from refold.ir.core import Operation, Region
from refold.ir.effects import is_effect_free
from refold.passes.base import Pass
from refold.passes.steps import PassStep
from refold.rewriting.rewriter import Rewriter


class LoopInvariantCodeMotion(Pass, name="loop-invariant-code-motion"):
    """Move ops that compute the same in every iteration, and can neither trap nor touch memory, out of loops."""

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
        while pending:
            op = pending.popleft()
            if op.parent_region is region and _can_leave(op, region, pinned) and rewriter.begin(_HOISTING, op):
                rewriter.move_before(op, loop)
                rewriter.end()
                if not region.has_one_block:  # in one block, its users are still to come
                    pending.extend(user for result in op.results for user in result.users)


_HOISTING = PassStep(hoist_invariants)


def _can_leave(op: Operation, region: Region, pinned: set[Operation]) -> bool:
    if op.definition.is_terminator or _depends_on(op, region):
        return False
    if not _can_speculate(op, pinned) or not is_effect_free(op):
        if op.regions:
            pinned.add(op)
        return False
    return not any(_depends_on(inner, region) for nested in op.regions for inner in nested.walk())


def _depends_on(op: Operation, region: Region) -> bool:
    return any(use.value.region is region for use in op.uses)


def _can_speculate(op: Operation, pinned: set[Operation]) -> bool:
    pending = [op]
    while pending:
        inner = pending.pop()
        is_conditional = isinstance(inner, ConditionallySpeculatable) and inner.is_speculatable()
        if inner in pinned or (not is_conditional and not inner.definition.is_speculatable):
            return False
        if inner.definition.has_recursive_effects:
            pending.extend(nested for region in inner.regions for nested in region.ops)
    return True
