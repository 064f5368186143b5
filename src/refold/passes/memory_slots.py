"""Memory slots: what --mem2reg and --sroa need to know about ops, and the parts that the two passes share.

A dialect describes its ops with subclasses of `Allocator` and `User`, in the module that it names as `memory_slots`.
"""

from __future__ import annotations

import enum
import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from refold.ir.base import Type
from refold.ir.core import Operation
from refold.ir.loading import load
from refold.ir.op import Expr
from refold.ir.values import Use, Value
from refold.passes.steps import PassStep
from refold.rewriting.rewriter import Listener, Rewriter

AnyOp = TypeVar("AnyOp", bound=Operation)


class Slot(NamedTuple):
    """Memory at `pointer` that holds one value of `type`, and that nothing else points into."""

    pointer: Value
    type: Type


class Access(enum.Flag):
    """What an op does to a slot. One that writes only part of it also reads it."""

    READ = enum.auto()
    WRITE = enum.auto()


class PartUse(NamedTuple):
    """The parts of an aggregate that an op needs, by number, and the pointers into them that it gives out."""

    parts: Sequence[int] = ()
    derived: Sequence[Slot] = ()


_models: dict[type[Operation], type[Model[Any]] | None] = {}


class Model(Generic[AnyOp]):
    """What is known about `op`. A subclass names the op classes that it describes: `class M(User, of=[Load])`."""

    def __init_subclass__(cls, of: Iterable[type[Operation]] = ()) -> None:
        super().__init_subclass__()
        _models.update(dict.fromkeys(of, cls))

    def __init__(self, op: AnyOp) -> None:
        self.op = op


class Allocator(Model[AnyOp]):
    """An op whose one result points to new memory."""

    def promotable_slot(self) -> Slot | None:
        """The memory, if one SSA value could stand for it."""
        return None

    def initial_value(self) -> Expr:
        """A new op for what a read gives before any write."""
        raise NotImplementedError

    def splittable_slot(self) -> Slot | None:
        """The memory, if it is an aggregate that is worth splitting."""
        return None

    def allocate_part(self, part: int) -> Expr:
        """A new allocator for one part of the aggregate."""
        raise NotImplementedError


class User(Model[AnyOp]):
    """An op that uses a pointer. The defaults say that nothing can be done. The rewriter is positioned after the op."""

    # Promotion

    def access(self, slot: Slot) -> Access | None:
        """What the op does, if its only use of the slot's pointer is to read or write there, and it could go."""
        return None

    def written_value(self, slot: Slot, current: Value, rw: Rewriter) -> Value:
        """What the slot holds after a write, given what it held."""
        raise NotImplementedError

    def remove_access(self, slot: Slot, current: Value, rw: Rewriter) -> None:
        """Erase the op, doing with `current` what it would have done with the contents of the slot."""
        rw.erase(self.op)

    # Uses that do not touch the memory

    def is_dispensable(self) -> bool:
        """Whether the op can do without the pointer, provided that the users of its results can do without those."""
        return False

    def release(self, rw: Rewriter) -> bool:
        """Stop using the pointer and return True, or else be erased."""
        return False

    def observe(self, value: Value, rw: Rewriter) -> None:
        """Called on a dispensable op wherever the promoted slot takes a new value, to keep debug information."""

    # Splitting

    def part_use(self, slot: Slot) -> PartUse | None:
        """None unless the op, which uses the slot's pointer, could use separate parts instead."""
        return None

    def rewire(self, slot: Slot, parts: Mapping[int, Value], rw: Rewriter) -> None:
        """Use the pointers to the parts instead of the slot's. Those that no op needs are missing."""
        raise NotImplementedError

    def stays_within(self, slot: Slot) -> Sequence[Slot] | None:
        """The pointers that the op derives from the slot's; None if it may reach outside the slot."""
        return None


def _model_class(op: Operation) -> type[Model[Any]] | None:
    cls = type(op)
    if cls not in _models:
        dialect = op.definition.dialect
        if dialect is not None and dialect.memory_slots is not None:
            load(dialect.memory_slots)
        _models[cls] = next((_models[base] for base in cls.__mro__ if _models.get(base)), None)
    return _models[cls]


def user_model(op: Operation) -> User[Any]:
    cls = _model_class(op)
    return cls(op) if cls is not None and issubclass(cls, User) else User(op)


class Blocked(Exception):
    """The slot cannot be transformed while `op` stays as it is."""

    def __init__(self, op: Operation) -> None:
        self.op = op


def dispensable_users(uses: Iterable[Use]) -> list[User[Any]]:
    """The owners of `uses`, and all that depends on their results. Raises `Blocked` unless each is dispensable."""
    found: dict[Operation, User[Any]] = {}
    pending = [use.owner for use in uses]
    while pending:
        op = pending.pop()
        if op not in found:
            found[op] = user_model(op)
            if not found[op].is_dispensable():
                raise Blocked(op)
            pending.extend(user for result in op.results for user in result.users)
    return list(found.values())


def dispense_with(users: Sequence[User[Any]], rw: Rewriter) -> None:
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
        self._pending: list[tuple[int, _Place, Allocator[Any]]] = []
        self._waiting: dict[Operation, list[tuple[_Place, Allocator[Any]]]] = {}
        self._round = 0
        self._place: _Place = ()
        self._add(0, root.walk_post_order()[:-1])

    def run(self, transform: Callable[[Allocator[Any], Rewriter], Sequence[Operation]]) -> None:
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
        for number, op in enumerate(ops):
            cls = _model_class(op)
            if cls is not None and issubclass(cls, Allocator):
                heapq.heappush(self._pending, (round_, (*self._place, number), cls(op)))

    def modified(self, op: Operation) -> None:
        for place, allocator in self._waiting.pop(op, ()):
            heapq.heappush(self._pending, (self._round + (place < self._place), place, allocator))

    def erasing(self, op: Operation) -> None:
        self.modified(op)
