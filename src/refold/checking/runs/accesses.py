"""What a run does to memory besides leaving values in it: where it writes, strays and races."""

from collections.abc import Container, Iterable, Iterator, Sequence
from operator import index

from refold.execution.faults import UndefinedBehaviorError
from refold.execution.memory import Buffer, MemRef, Point
from refold.execution.runtime_values import RuntimeValue, Unknown


class StrayAccessError(UndefinedBehaviorError):
    """An access beside the elements of an argument. A real caller's buffer may well have values there."""


class _ParallelLoop:
    """The first iteration that wrote each cell, and the first that touched it."""

    def __init__(self) -> None:
        self.iteration = 0
        self.writers: dict[tuple[Buffer, int], int] = {}
        self.users: dict[tuple[Buffer, int], int] = {}

    def races(self, cell: tuple[Buffer, int], writes: bool) -> bool:
        user = self.users.setdefault(cell, self.iteration)
        if writes:
            self.writers.setdefault(cell, self.iteration)
        return (user if writes else self.writers.get(cell, self.iteration)) != self.iteration


class Accesses:
    """In a symbolic run, `has_race` and `writes_arguments` say only that it may be so."""

    def __init__(self) -> None:
        self.has_race = self.writes_arguments = False
        self._given: dict[Buffer, Container[int]] = {}
        self._loops: list[_ParallelLoop] = []

    def give(self, arguments: Sequence[RuntimeValue]) -> None:
        places: dict[Buffer, set[int]] = {}
        for view in arguments:
            if isinstance(view, MemRef):
                places.setdefault(view.buffer, set()).update(view.places())
        self._given |= {b: range(len(b.cells)) if len(own) == len(b.cells) else own for b, own in places.items()}

    def access(self, buffer: Buffer, start: int, count: int, writes: bool) -> None:
        own = self._given.get(buffer)
        if own is not None:
            self.writes_arguments |= writes
            if isinstance(own, range):
                is_inside = start >= 0 and start + count <= len(own)
            else:
                is_inside = all(place in own for place in range(index(start), index(start) + count))
            if not is_inside:
                raise StrayAccessError("an access beside the elements of an argument")
        for loop in () if self.has_race else self._loops:
            starts = start.span if isinstance(start, Unknown) else range(start, start + 1)
            places = range(max(starts.start, 0), min(starts.stop - 1 + count, len(buffer.cells)))
            self.has_race |= any(loop.races((buffer, place), writes) for place in places)

    def in_parallel(self, points: Iterable[Point]) -> Iterator[Point]:
        self._loops.append(loop := _ParallelLoop())
        try:
            for loop.iteration, point in enumerate(points):
                yield point
        finally:
            self._loops.remove(loop)
