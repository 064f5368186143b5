"""Splitting a run where it depends on an unknown value, and joining the ways again.

An op that makes a decision runs once for each outcome, from the same memory, and its results are then selected among.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from refold.checking.runs.accesses import StrayAccessError
from refold.checking.symbolic.formulas import Formula, Formulas
from refold.checking.symbolic.values import Symbolic, alike, poison_of, range_of, value_of
from refold.execution.faults import AbortError, UndefinedBehaviorError, UnsupportedError
from refold.execution.memory import Buffer, MemRef
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue

_MOST_ENUMERATED = 256
_PLACES_IN_A_STEP, _CELLS_IN_A_STEP = 2, 1000
WORLD_WIDTH = 64

Guard = tuple[Formula, ...]
Memory = dict[Buffer, tuple[list[RuntimeValue], RuntimeValue]]  # the cells, and whether it is live


class DeadEnd(Exception):
    """No way goes on from here. Why each one ends has been recorded."""


class Way(NamedTuple):
    """`world` stands for all that has been done to the outside."""

    guard: Guard
    memory: Memory
    world: Formula
    result: Any


class Either(NamedTuple):
    """One of two values that no formula can select between, such as memrefs. Whoever looks at it splits the path."""

    condition: Formula
    if_true: RuntimeValue
    if_false: RuntimeValue


class _Fork:
    """The decisions of one op. `script` has the outcomes for this run of it, and `pending` those for later runs."""

    def __init__(self, start: Way | None) -> None:
        self.start = start
        self.script: list[int] = []
        self.pending: list[list[int]] = []
        self.position = self.rounds = 0
        self.has_run_region = False


class Paths:
    """The state of a symbolic run. It is `undefined`, `aborted` or `cut` off where those conditions hold.

    A loop whose count is not known is followed for `bound` iterations. `cut_reasons` say why ways were cut off.
    """

    def __init__(self, formulas: Formulas, bound: int, may_pick: bool) -> None:
        self.formulas, self.bound, self.may_pick = formulas, bound, may_pick
        self.guard: Guard = ()
        self.ranges: dict[tuple[Formula, bool], tuple[int, int]] = {}
        self.buffers: dict[Buffer, None] = {}
        self.first_world = formulas.variable("world", WORLD_WIDTH)
        self.world = self.world_at_abort = self.world_at_undefined = self.first_world
        self.acts: list[tuple[Formula, Formula]] = []  # where each is reached, and the world that it leaves
        self._equalities: dict[object, list[tuple[int, Formula]]] = {}
        self.undefined = self.aborted = self.cut = formulas.false
        self.cut_reasons: dict[str, None] = {}
        self.fork = _Fork(None)
        self.spend: Callable[[int], object] = lambda steps: None  # splitting counts towards the run's limit

    def watch(self, buffer: Buffer) -> None:
        self.buffers[buffer] = None

    # How ways end

    def _here(self) -> Formula:
        """Where a way has ended, the run goes on with values that mean nothing."""
        formulas = self.formulas
        return formulas.all(*self.guard, formulas.not_(self.aborted), formulas.not_(self.cut))

    def is_certain(self) -> bool:
        """Whether every run that is defined gets here."""
        return self._here() is self.formulas.true

    def undefined_if(self, condition: Formula) -> None:
        formulas = self.formulas
        if condition is not formulas.false:
            here = formulas.all(self._here(), condition)
            if self.world is not self.first_world:
                is_first = formulas.all(here, formulas.not_(self.undefined))
                self.world_at_undefined = formulas.select(is_first, self.world, self.world_at_undefined)
            self.undefined = formulas.any(self.undefined, here)

    def act(self, subject: str, operands: list[Formula]) -> None:
        self.world = self.formulas.function(subject, WORLD_WIDTH, [self.world, *operands])
        self.acts.append((self._here(), self.world))

    def cut_off(self, reason: str) -> None:
        self.cut = self.formulas.any(self.cut, self._here())
        self.cut_reasons[reason] = None

    def cut_at_bound(self) -> None:
        self.cut_off(f"loops and unknown sizes up to {self.bound}")

    # Decisions

    def _pick(self, conditions: Sequence[Formula]) -> int:
        """One of the conditions, of which just one holds."""
        self.spend(1)
        fork = self.fork
        fork.start = fork.start or self.way(None)
        if fork.position == len(fork.script):
            fork.pending += [[*fork.script, other] for other in reversed(range(1, len(conditions)))]
            fork.script.append(0)
        picked = fork.script[fork.position]
        fork.position += 1
        fork.rounds, fork.has_run_region = fork.rounds + fork.has_run_region, False
        self.guard += (conditions[picked],)
        if fork.rounds > self.bound + 1:
            self.cut_at_bound()
            raise DeadEnd
        return picked

    def decide(self, condition: Formula) -> bool:
        if condition.is_constant or condition in self.guard:
            return condition is not self.formulas.false
        opposite = self.formulas.not_(condition)
        return opposite not in self.guard and self._pick([condition, opposite]) == 0

    def enumerate(self, value: Symbolic) -> int:
        low, high = value.range
        numbers: Sequence[int] = (
            () if value.is_signed else tuple(sorted({n for n in value.bits.choices if low <= n <= high}))
        )
        is_complete = bool(numbers) or high - low < _MOST_ENUMERATED
        numbers = numbers or (range(low, high + 1) if is_complete else range(max(low, 0), max(low, 0) + self.bound + 1))
        if is_complete and len(numbers) == 1:
            return numbers[0]
        conditions = [condition for _, condition in self._equal_to(value, numbers)]
        picked = self._pick(
            conditions if is_complete else [*conditions, self.formulas.not_(self.formulas.any(*conditions))]
        )
        if picked == len(numbers):
            self.cut_at_bound()
            raise DeadEnd
        self.ranges = {**self.ranges, (value.bits, value.is_signed): (numbers[picked],) * 2}
        return numbers[picked]

    def _equal_to(self, value: Symbolic, numbers: Sequence[int]) -> list[tuple[int, Formula]]:
        key = value.bits, value.is_signed, numbers
        if key not in self._equalities:
            self.spend(len(numbers) // _PLACES_IN_A_STEP)
            self._equalities[key] = [(number, self.formulas.equal(*alike(self, value, number))) for number in numbers]
        return self._equalities[key]

    def places(self, value: Symbolic, count: int) -> list[tuple[int, Formula]]:
        """The places that it may be, given that it is one of `count`, each with the condition for that."""
        low, high = value.range
        equalities = self._equal_to(value, range(max(low, 0), min(high + 1, count)))
        self.spend(len(equalities) // _PLACES_IN_A_STEP)
        possible = [pair for pair in equalities if pair[1] is not self.formulas.false]
        if not possible:
            raise DeadEnd
        return possible

    def settled(self, value: RuntimeValue) -> RuntimeValue:
        while type(value) is Either:
            value = value.if_true if self.decide(value.condition) else value.if_false
        return value

    # Ways

    def way(self, result: Any) -> Way:
        memory = {buffer: (list(buffer.cells), buffer.is_live) for buffer in self.buffers}
        self.spend(sum(len(buffer.cells) for buffer in memory) // _CELLS_IN_A_STEP)
        return Way(self.guard, memory, self.world, result)

    def resume(self, way: Way) -> None:
        self.guard, self.world, self.buffers = way.guard, way.world, dict.fromkeys(way.memory)
        for buffer, (cells, is_live) in way.memory.items():
            buffer.cells, buffer.is_live = list(cells), is_live

    def explore(self, work: Callable[[], Any], may_write_first: bool) -> list[Way]:
        """Each way through `work` that goes on. One that made no decision has no memory of its own: it is current.

        Unless `may_write_first`, whatever `work` writes before its first decision, it may write again.
        """
        outer, ranges, ways = self.fork, self.ranges, []
        fork = self.fork = _Fork(self.way(None) if may_write_first else None)
        try:
            while True:
                try:
                    result = work()
                    if not fork.script:
                        return [Way(self.guard, {}, self.world, result)]
                    ways.append(self.way(result))
                except (DeadEnd, UndefinedBehaviorError, AbortError, UnsupportedError) as end:
                    self._record(end)
                if not fork.pending or fork.start is None:
                    return ways
                self.resume(fork.start)
                self.ranges, fork.script = ranges, fork.pending.pop()
                fork.position, fork.rounds, fork.has_run_region = 0, 0, False
        finally:
            self.fork, self.ranges = outer, ranges

    def _record(self, end: Exception) -> None:
        if isinstance(end, StrayAccessError) and self.may_pick:
            self.cut_off(f"not {end.reason}")
        elif isinstance(end, UndefinedBehaviorError):
            self.undefined_if(self.formulas.true)
        elif isinstance(end, AbortError):
            self.world_at_abort = self.formulas.select(self._here(), self.world, self.world_at_abort)
            self.aborted = self.formulas.any(self.aborted, self._here())
        elif isinstance(end, UnsupportedError):
            self.cut_off(f"not {end.reason}")

    def run(self, work: Callable[[], Any], may_write_first: bool) -> Any:
        """The result of `work`, with its ways joined."""
        guard = self.guard
        ways = self.explore(work, may_write_first)
        if not ways:
            self.guard = guard
            raise DeadEnd
        if ways[0].guard is guard:
            return ways[0].result
        joined = self.join(ways, len(guard), is_tree=True)
        self.resume(joined._replace(guard=guard))
        return joined.result

    def join(self, ways: list[Way], depth: int, is_tree: bool = False) -> Way:
        """The guards begin with `depth` equal conditions. In a tree, the first that differ exclude one another."""
        if len(ways) == 1:
            return ways[0]
        formulas = self.formulas
        groups: dict[Guard, list[Way]] = {}
        for way in ways:
            groups.setdefault(way.guard[depth : depth + 1], []).append(way)
        if is_tree and () in groups:
            raise UnsupportedError("an op that decides differently when it runs again")
        *others, last = [self.join(group, depth + 1, is_tree) if key else group[0] for key, group in groups.items()]
        conditions = [way.guard[depth] if is_tree else formulas.all(*way.guard[depth:]) for way in (*others, last)]
        for way, condition in zip(others[::-1], conditions[-2::-1], strict=False):
            world, result = (
                formulas.select(condition, way.world, last.world),
                self.select(condition, way.result, last.result),
            )
            last = Way(last.guard, self._select_memory(condition, way.memory, last.memory), world, result)
        either = formulas.any(*conditions)
        return last._replace(guard=last.guard[:depth] + (either,) * (either is not formulas.true)) if others else last

    def _select_memory(self, condition: Formula, first: Memory, second: Memory) -> Memory:
        memory = first | second
        for buffer in first.keys() & second.keys():
            (cells, is_live), (other_cells, is_other_live) = first[buffer], second[buffer]
            if cells and other_cells:  # one that has been freed has none
                cells = self.select(condition, cells, other_cells)
            memory[buffer] = cells or other_cells, self.select(condition, is_live, is_other_live)
        return memory

    def select(self, condition: Formula, first: Any, second: Any) -> Any:
        """Between runtime values, lists of them, or tables of them, of which only the common keys stay."""
        if first is second:
            return first
        if type(first) is list and type(second) is list:
            if len(first) != len(second):
                raise UnsupportedError("a value whose length depends on an unknown one")
            return [a if a is b else self.select(condition, a, b) for a, b in zip(first, second, strict=True)]
        if type(first) is dict:
            return {key: self.select(condition, value, second[key]) for key, value in first.items() if key in second}
        if isinstance(first, Array) and isinstance(second, Array) and first.shape == second.shape:
            return Array(first.shape, self.select(condition, first.elements, second.elements))
        if isinstance(first, Aggregate) or isinstance(second, Aggregate):
            count = len((first if isinstance(first, Aggregate) else second).members)
            members = [[POISON] * count if whole is POISON else list(whole.members) for whole in (first, second)]
            return Aggregate(self.select(condition, *members))
        if isinstance(first, MemRef) and isinstance(second, MemRef) and _is_same_view(first, second):
            return first
        first, second = (POISON if value is None else value for value in (first, second))  # a byte never written
        if not all(value is POISON or isinstance(value, int | Symbolic) for value in (first, second)):
            return Either(condition, first, second)
        return first if first is second else self._select_scalar(condition, first, second)

    def _select_scalar(self, condition: Formula, first: RuntimeValue, second: RuntimeValue) -> RuntimeValue:
        formulas = self.formulas
        poison = formulas.select(condition, poison_of(self, first), poison_of(self, second))
        first, second = second if first is POISON else first, first if second is POISON else second
        bits = formulas.select(condition, *alike(self, first, second))
        (low, high), (other_low, other_high) = range_of(first), range_of(second)
        if min(low, other_low) < 0:
            return Symbolic(self, bits, poison, (min(low, other_low), max(high, other_high)))
        return value_of(self, bits, poison)


def _is_same_view(first: MemRef, second: MemRef) -> bool:
    numbers = [repr((view.shape, view.strides, view.offset)) for view in (first, second)]  # `==` would decide
    return first.buffer is second.buffer and numbers[0] == numbers[1]
