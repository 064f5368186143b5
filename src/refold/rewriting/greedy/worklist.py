"""The greedy driver's worklist, which listens to the rewriter."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from refold.ir.core.operation import Operation, Region
from refold.ir.core.values import Value
from refold.ir.editing.listeners import Listener
from refold.ir.queries.effects import DeadOpSearch

# Further ones wait for the next iteration, or each change in a deep nest would cost as much as the nest is deep.
_MAX_ANCESTORS: Final = 64


@final
class Worklist(Listener):
    """A stack of the ops in `scope` that may now rewrite, each at most once."""

    def __init__(self, scope: Region) -> None:
        self.scope = scope
        self.ops: list[Operation] = []
        self.dead_ops = DeadOpSearch(False)
        self._is_closed = scope.parent is not None and scope.parent.definition.is_isolated

    def push(self, op: Operation) -> None:
        if op.worklist is not self:
            op.worklist = self
            self.ops.append(op)

    def _levels(self, op: Operation) -> i64:
        """How many of `op` and its ancestors to revisit: none if it is outside the scope."""
        levels: i64 = 1
        region = op.parent_region
        while region is not self.scope:
            if region is None or region.parent is None:
                return 0
            if levels == _MAX_ANCESTORS and self._is_closed:
                break
            region = region.parent.parent_region
            levels += 1
        return levels

    def push_with_ancestors(self, op: Operation) -> None:
        """A change inside an op may let that op rewrite too."""
        ancestor: Operation | None = op
        levels = self._levels(op)
        while levels and ancestor is not None:
            self.push(ancestor)
            levels -= 1
            ancestor = ancestor.parent_op if levels else None

    def pop(self) -> Operation | None:
        while self.ops:
            op = self.ops.pop()
            op.worklist = None
            if not op.is_erased:
                return op
        return None

    def clear(self) -> None:
        while self.pop() is not None:
            pass
        self.dead_ops = DeadOpSearch(False)

    def inserted(self, op: Operation) -> None:
        self.push_with_ancestors(op)

    def modified(self, op: Operation) -> None:
        if op.definition.effects_hook is not None:
            self.dead_ops.forget(op)
        self.push_with_ancestors(op)

    def erasing(self, op: Operation) -> None:
        self.dead_ops.forget(op)
        for use in op.uses:
            definer = use.value.defining_op
            if definer is not None and _has_at_most_one_other_user(use.value, op):
                self.push_with_ancestors(definer)


def _has_at_most_one_other_user(value: Value, leaving: Operation) -> bool:
    other: Operation | None = None
    use = value.first_use
    while use is not None:
        if use.owner is not leaving and use.owner is not other:
            if other is not None:
                return False
            other = use.owner
        use = use.next
    return True
