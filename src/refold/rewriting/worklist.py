"""The greedy driver's worklist, which listens to the rewriter."""

from __future__ import annotations

from typing import final

from refold.ir.core import Operation, Region
from refold.ir.values import Value
from refold.rewriting.listeners import Listener


@final
class Worklist(Listener):
    """A stack of the ops in `scope` that may now rewrite, each at most once."""

    def __init__(self, scope: Region) -> None:
        self.scope = scope
        self.ops: list[Operation] = []
        self.touched: set[Operation] = set()  # the scope's own ops in which something changed
        self._last_touched: Operation | None = None

    def forget_touched(self) -> None:
        self.touched.clear()
        self._last_touched = None

    def push(self, op: Operation) -> None:
        if op.worklist is not self:
            op.worklist = self
            self.ops.append(op)

    def _touch(self, op: Operation) -> Operation | None:
        """The op of the scope itself that is or holds `op`, if any."""
        ancestor: Operation | None = op
        while ancestor is not None and ancestor.parent_region is not self.scope:
            ancestor = ancestor.parent_op
        if ancestor is not None and ancestor is not self._last_touched:
            self.touched.add(ancestor)
            self._last_touched = ancestor
        return ancestor

    def push_with_ancestors(self, op: Operation) -> None:
        """A change inside an op may let that op rewrite too. An op outside the scope is left out."""
        top = self._touch(op)
        ancestor = None if top is None else op
        while ancestor is not None:
            self.push(ancestor)
            ancestor = None if ancestor is top else ancestor.parent_op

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

    def inserted(self, op: Operation) -> None:
        self.push_with_ancestors(op)

    def modified(self, op: Operation) -> None:
        self.push_with_ancestors(op)

    def erasing(self, op: Operation) -> None:
        self._touch(op)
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
