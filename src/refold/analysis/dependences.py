"""Dependences between the accesses of a loop nest. What is not known is taken as a dependence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from refold.analysis.aliasing import Aliasing
from refold.analysis.integer_sets import Formula, Parameters, all_equal, is_empty_set, isl, point_of_set, variables
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value


class MemoryAccess(NamedTuple):
    """`op` reads or writes `buffer`, or with None anything, at points of `domain`, a set of values of `counters`.

    `element` says which, as conditions on `e0`, `e1` and so on. With `is_exact`, it touches all of those, at every
    point. The buffer is a new one for each value of the first `private_depth` counters.
    """

    op: Operation
    buffer: Value | None
    writes: bool
    counters: tuple[Value, ...]
    domain: tuple[Formula, ...]
    element: tuple[Formula, ...] = ()
    is_exact: bool = False
    private_depth: int = 0


class Dependence(NamedTuple):
    """`source` runs before `target`, both may touch the same memory, and one writes. `points` are such pairs."""

    source: MemoryAccess
    target: MemoryAccess
    points: str

    @property
    def distance(self) -> tuple[int, ...] | None:
        """For one such pair, how far apart the counters of the loops around both are."""
        point, offset = point_of_set(self.points), len(self.source.counters)
        depth = shared_depth(self.source, self.target)
        return None if point is None else tuple(point[offset + axis] - point[axis] for axis in range(depth))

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
    return sum(one is other for one, other in zip(first.counters, second.counters, strict=False))


def dependence_between(source: MemoryAccess, target: MemoryAccess, condition: str) -> Dependence | None:
    """For accesses to buffers that may overlap. `condition` is on their counters, `i0`, `i1`... and `j0`, `j1`..."""
    is_comparable = source.buffer is target.buffer
    names = Parameters()
    first, second = variables("i", len(source.counters)), variables("j", len(target.counters))
    conditions = [
        names.conjunction(access.domain + access.element * is_comparable, access.counters, letter)
        for access, letter in ((source, "i"), (target, "j"))
    ]
    private = all_equal(first[: min(source.private_depth, target.private_depth)], second)
    axes = first + second + variables("e", max(len(source.element), len(target.element)))
    points = names.around(f"[{', '.join(axes)}] : {' and '.join(conditions)} and {private} and {condition}")
    return None if is_empty_set(points) else Dependence(source, target, points)


def conflicting_pairs(
    sources: Sequence[MemoryAccess], targets: Sequence[MemoryAccess], aliasing: Aliasing
) -> Iterator[tuple[MemoryAccess, MemoryAccess]]:
    """The pairs of which one writes, and whose buffers may overlap."""
    by_buffer: dict[Value | None, list[MemoryAccess]] = {}
    for target in targets:
        by_buffer.setdefault(target.buffer, []).append(target)
    reached: dict[tuple[Value | None, bool], list[MemoryAccess]] = {}
    for source in sources:
        key = source.buffer, source.writes
        if key not in reached:
            groups = [group for buffer, group in by_buffer.items() if aliasing.may_alias(source.buffer, buffer)]
            reached[key] = [target for group in groups for target in group if source.writes or target.writes]
        yield from ((source, target) for target in reached[key])


def find_dependence(
    accesses: Sequence[MemoryAccess], aliasing: Aliasing, condition: Callable[[MemoryAccess, MemoryAccess], str]
) -> Dependence | None:
    """The first dependence at which the condition for its two accesses holds."""
    pairs = conflicting_pairs(accesses, accesses, aliasing)
    return next(filter(None, (dependence_between(*pair, condition(*pair)) for pair in pairs)), None)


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
