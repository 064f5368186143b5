"""Dependences between the accesses of a loop nest. What is not known is taken as a dependence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, final

from refold.analysis.aliasing import Aliasing
from refold.analysis.distances import Distances
from refold.analysis.inequalities import Inequalities
from refold.analysis.integer_sets import Formula, Parameters, isl, point_of_set, variables
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value


@final
class MemoryAccess:
    """`op` reads or writes `buffer`, or with None anything, at points of `domain`, a set of values of `counters`.

    `element` says which, as conditions on `e0`, `e1` and so on, whose sums are the subscripts. With `is_exact`, it
    touches all of those, at every point. The buffer is new for each value of the first `private_depth` counters.
    """

    def __init__(
        self,
        op: Operation,
        buffer: Value | None,
        writes: bool,
        counters: tuple[Value, ...],
        domain: tuple[Formula, ...],
        element: tuple[Formula, ...] = (),
        is_exact: bool = False,
        private_depth: int = 0,
    ) -> None:
        self.op = op
        self.buffer = buffer
        self.writes = writes
        self.counters = counters
        self.domain = domain
        self.element = element
        self.is_exact = is_exact
        self.private_depth = private_depth


class Dependence(NamedTuple):
    """`source` runs before `target`, both may touch the same memory, and one writes.

    `distance` is, for one such pair of iterations if one is known, how far apart the counters around both are.
    """

    source: MemoryAccess
    target: MemoryAccess
    distance: Sequence[int]

    def forbids(self, loop: Operation, action: str) -> DiagnosticError:
        """The error that says why `loop` cannot be `action`, with a note at each access."""
        source, target = self.source, self.target
        kind = f"{'write' if target.writes else 'read'} after {'write' if source.writes else 'read'}"
        distance = f" at distance ({', '.join(map(str, self.distance))})" if self.distance else ""
        certainty = "a" if source.buffer is target.buffer and source.is_exact and target.is_exact else "a possible"
        error = loop.error(f"cannot be {action}: that would break {certainty} {kind} dependence{distance}")
        error.note(source.op.location, f"from this '{source.op.name}'")
        return error.note(target.op.location, f"to this '{target.op.name}'")


def shared_depth(first: MemoryAccess, second: MemoryAccess) -> int:
    """How many counters the two have in common."""
    depth, most = 0, min(len(first.counters), len(second.counters))
    while depth < most and first.counters[depth] is second.counters[depth]:
        depth += 1
    return depth


def dependence_between(source: MemoryAccess, target: MemoryAccess, distances: Distances) -> Dependence | None:
    """One at any of `distances`, for accesses to buffers that may overlap."""
    if private := min(source.private_depth, target.private_depth):
        distances &= Distances.zero(range(private))
    if not distances.boxes:
        return None
    system, offset = _meeting(source, target), len(source.counters)
    undecided = []
    for box in distances.boxes:
        gaps = [
            (offset + axis + 1, axis + 1, least) if sign > 0 else (axis + 1, offset + axis + 1, least)
            for axis, sign, least in box
        ]
        if (candidate := system.candidate(gaps)) is not None:
            if system.is_solution(candidate):
                return _dependence_at(source, target, candidate[1:])
            undecided.append(box)
    point = point_of_set(_meeting_in_isl(source, target, Distances(undecided))) if undecided else None
    return None if point is None else _dependence_at(source, target, point)


def _dependence_at(source: MemoryAccess, target: MemoryAccess, point: Sequence[int]) -> Dependence:
    depth, offset = shared_depth(source, target) if point else 0, len(source.counters)
    return Dependence(source, target, tuple([point[offset + axis] - point[axis] for axis in range(depth)]))


def _meeting(source: MemoryAccess, target: MemoryAccess) -> Inequalities:
    """That both run and touch one element, on the counters of the one and then of the other."""
    first = {counter: depth + 1 for depth, counter in enumerate(source.counters)}
    second = {counter: len(source.counters) + depth + 1 for depth, counter in enumerate(target.counters)}
    system = Inequalities(len(source.counters) + len(target.counters))
    if source.buffer is target.buffer:
        for axis in range(min(len(source.element), len(target.element))):
            system.require_equal(source.element[axis].sum, first, target.element[axis].sum, second)
    if not system.is_contradictory:
        for condition in source.domain:
            system.require(condition.sum, first)
        for condition in target.domain:
            system.require(condition.sum, second)
    return system


def _meeting_in_isl(source: MemoryAccess, target: MemoryAccess, distances: Distances) -> str:
    names, is_comparable = Parameters(), source.buffer is target.buffer
    conditions = [
        names.conjunction(access.domain + access.element * is_comparable, access.counters, letter)
        for access, letter in [(source, "i"), (target, "j")]
    ]
    axes = variables("i", len(source.counters)) + variables("j", len(target.counters))
    axes += variables("e", max(len(source.element), len(target.element)))
    return names.around(f"[{', '.join(axes)}] : {' and '.join(conditions)} and {distances.condition()}")


def conflicting_pairs(
    sources: Sequence[MemoryAccess], targets: Sequence[MemoryAccess], aliasing: Aliasing
) -> Iterator[tuple[MemoryAccess, MemoryAccess]]:
    """The pairs of which one writes, and whose buffers may overlap."""
    by_buffer: dict[Value | None, list[MemoryAccess]] = {}
    written: dict[Value | None, list[MemoryAccess]] = {}
    for target in targets:
        by_buffer.setdefault(target.buffer, []).append(target)
        if target.writes:
            written.setdefault(target.buffer, []).append(target)
    for source in sources:
        for buffer, group in (by_buffer if source.writes else written).items():
            if aliasing.may_alias(source.buffer, buffer):
                for target in group:
                    yield source, target


def find_dependence(
    sources: Sequence[MemoryAccess],
    targets: Sequence[MemoryAccess],
    aliasing: Aliasing,
    distances: Distances | Callable[[MemoryAccess, MemoryAccess], Distances],
) -> Dependence | None:
    """The first from one of `sources` to one of `targets` at `distances`, which may depend on the two."""
    for source, target in conflicting_pairs(sources, targets, aliasing):
        asked = distances if isinstance(distances, Distances) else distances(source, target)
        if (dependence := dependence_between(source, target, asked)) is not None:
            return dependence
    return None


def touched_extents(accesses: Sequence[MemoryAccess]) -> list[int | None]:
    """For accesses to one buffer, the size of the box around their elements, where that is a constant."""
    library, names, axes = isl(), Parameters(), variables("e", len(accesses[0].element))
    cases = [
        f"(exists ({', '.join(variables('i', len(access.counters) + 1))} : {condition}))"
        for access in accesses
        for condition in [names.conjunction(access.domain + access.element, access.counters)]
    ]
    try:
        elements = library.Set(names.around(f"[{', '.join(axes)}] : {' or '.join(cases)}"))
        gaps = library.Map.from_domain_and_range(elements, elements).deltas()
        widest = [gaps.dim_max_val(axis) for axis in range(len(axes))]
    except library.Error:
        return [None] * len(axes)
    return [gap.to_python() + 1 if gap.is_int() else None for gap in widest]
