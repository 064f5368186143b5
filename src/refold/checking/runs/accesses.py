"""What a run does to memory besides leaving values in it: where it writes, strays and races."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from operator import index

from refold.execution.faults import UndefinedBehaviorError
from refold.execution.memory import Buffer, MemRef, Point
from refold.execution.runtime_values import RuntimeValue, Unknown


class StrayAccessError(UndefinedBehaviorError):
    """An access beside the elements of an argument. A real caller's buffer may well have values there."""


class _ParallelLoop:
    """The cells that were written, and the iteration that touched each cell; None for several."""

    def __init__(self) -> None:
        self.iteration: object = 0
        self.written: set[object] = set()
        self.users: dict[object, object] = {}

    def races(self, cell: object, writes: bool) -> bool:
        if self.users.setdefault(cell, self.iteration) != self.iteration:
            self.users[cell] = None
        if writes:
            self.written.add(cell)
        return cell in self.written and self.users[cell] is None


class Accesses:
    """In a symbolic run all but `must_race` say only that it may be so, and `is_certain` tells what every run does."""

    def __init__(self, is_certain: Callable[[], bool] = lambda: False) -> None:
        self.has_race = self.must_race = self.uses_arguments = self.writes_arguments = False
        self._is_certain = is_certain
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
            self.uses_arguments = True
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
        if self._loops and not self.must_race and not isinstance(start, Unknown) and self._is_certain():
            cells = [(buffer, place, "certain") for place in range(start, start + count)]
            self.must_race = any(loop.races(cell, writes) for loop in self._loops for cell in cells)

    def in_parallel(self, points: Iterable[Point], key: Callable[[Point], object] | None) -> Iterator[Point]:
        self._loops.append(loop := _ParallelLoop())
        try:
            for number, point in enumerate(points):
                loop.iteration = number if key is None else key(point)
                yield point
        finally:
            self._loops.remove(loop)
