"""What a kernel computes: loops around scalar steps, on flat buffers. Equal nests share their code."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product as combinations
from math import prod
from typing import Any, NamedTuple, Self

import refold.extend as ir
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code
from refold.targets.schedule.sizes import Linear, Size, estimate, product, signed_estimate

CARRIED = -1
"""Stands among the loops that a step depends on, if it depends on an accumulator."""

_MOST_TAPS = 9


@dataclass(frozen=True)
class Step:
    """One scalar, or with no type a check. Its operands are earlier steps, by their numbers."""

    type: ir.Type | None
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Count(Step):
    """An index that is linear in those of the loops."""

    at: Linear


@dataclass(frozen=True)
class Read(Step):
    """An element of a buffer. With `limits`, it is its last operand unless each other is from 0 up to its limit."""

    at: Linear
    buffer: int
    limits: tuple[Size, ...] = ()


@dataclass(frozen=True)
class Lookup(Step):
    """An element of a buffer, at the indices that its operands compute."""

    layout: Linear
    buffer: int


@dataclass(frozen=True)
class Given(Step):
    """A scalar operand of the kernel."""

    number: int


@dataclass(frozen=True)
class Carried(Step):
    """An accumulator: so far inside the reduction loops, and in the end after them."""

    number: int


@dataclass(frozen=True)
class Apply(Step):
    """An op on scalars. Only a check keeps its location, so that layers that repeat are equal."""

    definition: ir.OpDefinition
    properties: Any
    location: ir.Location
    may_fail: bool = field(compare=False)


class Accumulator(NamedTuple):
    """The steps that give its first value, the value so far, and the next."""

    initial: int
    current: int
    next: int


class Write(NamedTuple):
    step: int
    at: Linear


@dataclass(frozen=True)
class Nest:
    """For each point of the first `parallel` loops: run the others on the accumulators, then write each result."""

    sizes: tuple[Size, ...]
    parallel: int
    steps: tuple[Step, ...]
    accumulators: tuple[Accumulator, ...]
    writes: tuple[Write, ...]

    @property
    def reductions(self) -> range:
        return range(self.parallel, len(self.sizes))

    @property
    def parallel_loops(self) -> range:
        return range(self.parallel)

    @property
    def is_static(self) -> bool:
        linears = [step.at for step in self.steps if isinstance(step, Count)] + self.accesses
        numbers = (*self.sizes, *(number for at in linears for number in (at.offset, *at.strides)))
        return all(isinstance(number, int) for number in numbers)

    @property
    def work(self) -> int:
        return self.points() * len(self.steps)

    @property
    def checks(self) -> list[int]:
        return [number for number, step in enumerate(self.steps) if step.type is None]

    @property
    def accesses(self) -> list[Linear]:
        return [step.at for step in self.steps if isinstance(step, Read)] + [write.at for write in self.writes]

    def points(self, loops: Iterable[int] | None = None) -> int:
        """An estimate of how often the body of these loops runs, or of all."""
        return estimate(product(self.sizes if loops is None else [self.sizes[loop] for loop in loops]))

    @cached_property
    def dependences(self) -> list[frozenset[int]]:
        """For each step, the loops with which it changes."""
        found: list[frozenset[int]] = []
        for step in self.steps:
            own = [CARRIED] if isinstance(step, Carried) else []
            if isinstance(step, Read | Count):
                own = [loop for loop, stride in enumerate(step.at.strides) if stride != 0]
            found.append(frozenset(own).union(*(found[operand] for operand in step.operands)))
        return found

    @property
    def buffers(self) -> set[int]:
        return {step.buffer for step in self.steps if isinstance(step, Read | Lookup)}

    def taps(self, loops: Sequence[int]) -> tuple[list[int], list[dict[int, int]]]:
        """The innermost of these loops are written out if they are short. Gives the others, and each point of those."""
        kept, sizes = list(loops), list[int]()
        while kept and isinstance(size := self.sizes[kept[-1]], int) and size * prod(sizes) <= _MOST_TAPS:
            sizes.insert(0, size)
            kept.pop()
        return kept, [dict(zip(loops[len(kept) :], at, strict=True)) for at in combinations(*map(range, sizes))]

    def needed_for(self, roots: Iterable[int]) -> list[int]:
        """These steps and all that they use, in order."""
        needed = set(roots)
        for number in reversed(range(len(self.steps))):
            if number in needed:
                needed.update(self.steps[number].operands)
        return sorted(needed)

    def reach(self, at: Linear) -> tuple[int, int]:
        """An estimate of the least position, and of the one after the greatest."""
        spans = [
            (estimate(size) - 1) * signed_estimate(step) for size, step in zip(self.sizes, at.strides, strict=True)
        ]
        start = signed_estimate(at.offset)
        return start + sum(min(span, 0) for span in spans), start + sum(max(span, 0) for span in spans) + 1

    def _with_loops(self, sizes: Sequence[Size], parallel: int, strides: Callable[[Linear], Iterable[Size]]) -> Self:
        def moved(at: Linear) -> Linear:
            return Linear(at.offset, tuple(strides(at)))

        steps = tuple(replace(s, at=moved(s.at)) if isinstance(s, Read | Count) else s for s in self.steps)
        writes = tuple(Write(step, moved(at)) for step, at in self.writes)
        return replace(self, sizes=tuple(sizes), parallel=parallel, steps=steps, writes=writes)

    def reordered(self, order: Sequence[int]) -> Self:
        """With the loops in this order, those of size 1 dropped, and neighbours joined where all steps allow."""
        linears = [step.at for step in self.steps if isinstance(step, Count)] + self.accesses
        kept: list[int] = []
        sizes: list[Size] = []
        for loop in order:
            if (size := self.sizes[loop]) == 1:
                continue
            is_alike = bool(kept) and (kept[-1] < self.parallel) == (loop < self.parallel)
            if is_alike and all(at.strides[kept[-1]] == at.strides[loop] * size for at in linears):
                kept[-1], sizes[-1] = loop, sizes[-1] * size
            else:
                kept.append(loop)
                sizes.append(size)
        return self._with_loops(
            sizes, sum(loop < self.parallel for loop in kept), lambda at: (at.strides[n] for n in kept)
        )

    def cut(self, loop: int, inner: int) -> Self:
        """With two loops for one, the second of this size."""
        size = self.sizes[loop]
        assert isinstance(size, int)
        return self._with_loops(
            [*self.sizes[:loop], size // inner, inner, *self.sizes[loop + 1 :]],
            self.parallel + (loop < self.parallel),
            lambda at: (*at.strides[:loop], at.strides[loop] * inner, *at.strides[loop:]),
        )

    def writing_in(self, order: Sequence[int]) -> Self:
        """The results have the parallel loops, in this order, for their dimensions."""
        at = Linear.dense(self.sizes, [loop for loop in order if loop < self.parallel])
        return replace(self, writes=tuple(Write(write.step, at) for write in self.writes))

    def reading(self, step: int, buffer: int, at: Linear) -> Self:
        """With one read from another place."""
        read = self.steps[step]
        assert isinstance(read, Read)
        return replace(self, steps=(*self.steps[:step], replace(read, buffer=buffer, at=at), *self.steps[step + 1 :]))


@dataclass(frozen=True)
class Kernel(ABC):
    """A nest, and a way to compute it."""

    nest: Nest

    @property
    @abstractmethod
    def name(self) -> str:
        """How the name of its function starts."""

    @abstractmethod
    def write(self, code: Code, processor: Processor) -> None: ...

    @abstractmethod
    def suits(self, part: Nest, processor: Processor) -> bool:
        """Whether it is as good for parts of the nest, whose first loops are shorter."""


def by_falling_stride(at: Linear) -> Callable[[int], int]:
    """A key that sorts loops so that they walk through `at` in order."""
    return lambda loop: -estimate(at.strides[loop])
