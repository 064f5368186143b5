"""The parts that --mem2reg and --sroa share."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import final

from refold.interfaces.memory_slots import SlotAllocator, SlotUser
from refold.ir.core.operation import Operation
from refold.ir.core.values import Use
from refold.ir.declare.models import model_of, models_among
from refold.ir.editing.listeners import Listener
from refold.ir.editing.rewriter import Rewriter
from refold.passes.steps import PassStep


def user_model(op: Operation) -> SlotUser:
    model: SlotUser | None = model_of(SlotUser, op)
    if model is None:
        model = SlotUser()
        model.op = op
    return model


class Blocked(Exception):
    """The slot cannot be transformed while `op` stays as it is."""

    def __init__(self, op: Operation) -> None:
        super().__init__()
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
Transform = Callable[[SlotAllocator, Rewriter], Sequence[Operation]]


@final
class AllocatorQueue(Listener):
    """Visits allocators in rounds, each in program order. A blocked one returns only when its blocker changes."""

    def __init__(self, root: Operation) -> None:
        self._first_round = _allocators(root.walk_post_order()[:-1])
        self._pending: list[tuple[int, _Place, SlotAllocator]] = []
        self._waiting: dict[Operation, list[tuple[_Place, SlotAllocator]]] = {}
        self._round = 0
        self._place: _Place = ()

    def run(self, transform: Transform) -> None:
        """`transform` returns the allocators that it made, or raises `Blocked` before it changes anything."""
        rw, step = Rewriter(self), PassStep(transform)
        for number, allocator in enumerate(self._first_round):
            self._place = (number,)
            self._visit(allocator, transform, step, rw)
        while self._pending:
            self._round, self._place, allocator = heapq.heappop(self._pending)
            self._visit(allocator, transform, step, rw)

    def _visit(self, allocator: SlotAllocator, transform: Transform, step: PassStep, rw: Rewriter) -> None:
        op: Operation = allocator.op
        if op.has_uses() and rw.begin(step, op):
            try:
                made = transform(allocator, rw)
            except Blocked as blocked:
                self._waiting.setdefault(blocked.op, []).append((self._place, allocator))
                rw.decline(f"'{blocked.op.name}' needs the memory as it is" if rw.observers else "")
            else:
                for number, part in enumerate(_allocators(made) if made else ()):
                    heapq.heappush(self._pending, (self._round + 1, (*self._place, number), part))
            rw.end()

    def modified(self, op: Operation) -> None:
        if op in self._waiting:
            for place, allocator in self._waiting.pop(op):
                heapq.heappush(self._pending, (self._round + int(place < self._place), place, allocator))

    def erasing(self, op: Operation) -> None:
        self.modified(op)


def _allocators(ops: Sequence[Operation]) -> list[SlotAllocator]:
    return [allocator for allocator in models_among(SlotAllocator, ops) if len(allocator.op.results) == 1]
