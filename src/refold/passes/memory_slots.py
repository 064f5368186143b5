"""The parts that --mem2reg and --sroa share."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence

from refold.interfaces.memory_slots import SlotAllocator, SlotUser
from refold.ir.core.operation import Operation
from refold.ir.core.values import Use
from refold.ir.editing.rewriter import Listener, Rewriter
from refold.passes.steps import PassStep


def user_model(op: Operation) -> SlotUser:
    model = SlotUser.model_of(op)
    if model is None:
        model = SlotUser()
        model.op = op
    return model


class Blocked(Exception):
    """The slot cannot be transformed while `op` stays as it is."""

    def __init__(self, op: Operation) -> None:
        self.op = op


def dispensable_users(uses: Iterable[Use]) -> list[SlotUser]:
    """The owners of `uses`, and all that depends on their results. Raises `Blocked` unless each is dispensable."""
    found: dict[Operation, SlotUser] = {}
    pending = [use.owner for use in uses]
    while pending:
        op = pending.pop()
        if op not in found:
            found[op] = user_model(op)
            if not found[op].is_dispensable():
                raise Blocked(op)
            pending.extend(user for result in op.results for user in result.users)
    return list(found.values())


def dispense_with(users: Sequence[SlotUser], rw: Rewriter) -> None:
    doomed = []
    for user in users:
        position_after(user.op, rw)
        if not user.release(rw):
            doomed.append(user.op)
    rw.erase_together(doomed)


def position_after(op: Operation, rw: Rewriter) -> None:
    rw.position_after(op)
    rw.location = op.location


_Place = tuple[int, ...]


class AllocatorQueue(Listener):
    """Visits allocators in rounds, each in program order. A blocked one returns only when its blocker changes."""

    def __init__(self, root: Operation) -> None:
        self._pending: list[tuple[int, _Place, SlotAllocator]] = []
        self._waiting: dict[Operation, list[tuple[_Place, SlotAllocator]]] = {}
        self._round = 0
        self._place: _Place = ()
        self._add(0, root.walk_post_order()[:-1])

    def run(self, transform: Callable[[SlotAllocator, Rewriter], Sequence[Operation]]) -> None:
        """`transform` returns the allocators that it made, or raises `Blocked` before it changes anything."""
        rw, step = Rewriter(self), PassStep(transform)
        while self._pending:
            self._round, self._place, allocator = heapq.heappop(self._pending)
            if allocator.op.has_uses() and rw.begin(step, allocator.op):
                try:
                    self._add(self._round + 1, transform(allocator, rw))
                except Blocked as blocked:
                    self._waiting.setdefault(blocked.op, []).append((self._place, allocator))
                    rw.decline(f"'{blocked.op.name}' needs the memory as it is")
                rw.end()

    def _add(self, round_: int, ops: Sequence[Operation]) -> None:
        for number, allocator in enumerate(SlotAllocator.models_among(ops)):
            if len(allocator.op.results) == 1:
                heapq.heappush(self._pending, (round_, (*self._place, number), allocator))

    def modified(self, op: Operation) -> None:
        for place, allocator in self._waiting.pop(op, ()):
            heapq.heappush(self._pending, (self._round + (place < self._place), place, allocator))

    erasing = modified
