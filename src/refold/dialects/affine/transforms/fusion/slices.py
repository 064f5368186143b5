"""Which iterations of a source nest belong to each iteration of a host nest."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.loop import For
from refold.dialects.affine.scopes import is_valid_symbol, loop_of
from refold.dialects.affine.transforms.conditions import exceeds, terms_of
from refold.dialects.affine.transforms.strips import Strip
from refold.extend import Formula, MemoryAccess

Case: TypeAlias = tuple[Sequence[Formula], Sequence[ir.Value]]
"""Conditions, and the counters in them beyond those of the host."""


class Extent(NamedTuple):
    """From the first result of `ends` to the second, inclusive. `size` is their distance plus one, at most."""

    ends: AppliedMap
    size: int | None

    def holds(self, counter: ir.Value) -> list[Formula]:
        first, last = terms_of(*self.ends)
        assert first is not None and last is not None
        return [exceeds(counter, first, 1, 0), exceeds(counter, last, -1, 0)]


class Coverage(NamedTuple):
    """What is known of a slice whose extents are `strips`.

    With `is_whole`, the slices together have every iteration of the source. Each has all those that write what the
    `served` accesses of the host touch in that iteration, and all that the `supplied` ones touch is written by them.
    """

    strips: dict[ir.Value, Strip]
    is_whole: bool
    served: Collection[MemoryAccess]
    supplied: Collection[MemoryAccess]


class Slice(NamedTuple):
    """In the body of the last of `hosts`, each source loop in `extents` runs over just that; the others in full."""

    hosts: tuple[ir.Value, ...]
    host_domain: tuple[Formula, ...]
    extents: dict[ir.Value, Extent]
    coverage: Coverage | None = None

    def domain_of(self, access: MemoryAccess) -> tuple[Formula, ...]:
        """When an access of the source runs in the host."""
        limits = [each for at in access.counters if at in self.extents for each in self.extents[at].holds(at)]
        return (*self.host_domain, *access.domain, *limits)


def loop_with(counter: ir.Value) -> For:
    loop = loop_of(counter)
    assert isinstance(loop, For)
    return loop


def common_counters(accesses: Sequence[MemoryAccess]) -> tuple[ir.Value, ...]:
    return accesses[0].counters[: min(ir.shared_depth(accesses[0], access) for access in accesses)]


def domain_within(access: MemoryAccess, counters: Sequence[ir.Value]) -> tuple[Formula, ...]:
    """The conditions on `access` that speak of no counters but these."""
    deeper = set(access.counters) - set(counters)
    return tuple(formula for formula in access.domain if deeper.isdisjoint(formula.values))


def extents_of(
    hosts: tuple[ir.Value, ...], cases: Sequence[Case], axes: Sequence[Formula], rank: int
) -> list[Extent | None] | None:
    """For each of `axes`, a term, its range at each value of `hosts`. None if there are no points at all."""
    names, outputs, parts = ir.Parameters(), ir.variables("o", len(axes)), []
    equations = [Formula(f"{output} = {axis.text}", axis.values) for output, axis in zip(outputs, axes, strict=True)]
    for formulas, counters in cases:
        hidden = ir.variables("i", len(hosts) + len(counters))[len(hosts) :] + ir.variables("e", rank + 1)
        parts.append(
            f"(exists ({', '.join(hidden)} : {names.conjunction([*formulas, *equations], [*hosts, *counters])}))"
        )
    inputs = ir.variables("i", len(hosts))
    ranges = _ranges(names.around(f"[{', '.join(inputs)}] -> [{', '.join(outputs)}] : {' or '.join(parts)}"))
    if ranges is None:
        return None
    extents = [each and Extent(AppliedMap(each[0], [*hosts, *names.names]).canonical(), each[1]) for each in ranges]
    return [extent if extent and all(map(is_valid_symbol, extent.ends.symbols)) else None for extent in extents]


@lru_cache(maxsize=1024)
def _ranges(relation: str) -> list[tuple[ir.AffineMap, int | None] | None] | None:
    points = ir.isl().Map(relation).coalesce()
    return None if points.is_empty() else [_range(points, axis) for axis in range(points.dim(ir.isl().dim_type.out))]


def _range(points: Any, axis: int) -> tuple[ir.AffineMap, int | None] | None:
    """The ends of an output, and their greatest distance plus one."""
    library = ir.isl()
    kinds = library.dim_type
    line = points.project_out(kinds.out, axis + 1, points.dim(kinds.out) - axis - 1).project_out(kinds.out, 0, axis)
    try:
        first, last = _one_piece(line.dim_min(0)), _one_piece(line.dim_max(0))
    except library.Error:  # it is unbounded
        return None
    if first is None or last is None:
        return None
    widest = library.PwAff.from_aff(last.sub(first)).intersect_domain(line.domain()).max_val()
    ends = ir.expr_of_isl(first), ir.expr_of_isl(first if widest.is_zero() else last)
    size = widest.to_python() + 1 if widest.is_int() else None
    return ir.AffineMap(points.dim(kinds.in_), points.dim(kinds.param), ends), size


def _one_piece(function: Any) -> Any:
    """The one quasi-affine term that `function` equals wherever it is defined, if a piece of it is that."""
    library, domain = ir.isl(), function.domain()
    terms = (term for _, term in function.coalesce().get_pieces())
    return next((t for t in terms if library.PwAff.from_aff(t).intersect_domain(domain).is_equal(function)), None)


def slice_for(pairs: Sequence[tuple[MemoryAccess, MemoryAccess]], depth: int, most_loops: int) -> Slice | None:
    """The box around the source's iterations that touch what the host touches within `depth` of its loops."""
    hosts = pairs[0][1].counters[:depth]
    sliced = common_counters([source for source, _ in pairs])[:most_loops]
    cases = [
        (source.domain + source.element + host.domain + host.element, host.counters[depth:] + source.counters)
        for source, host in pairs
    ]
    extents = extents_of(
        hosts, cases, [Formula("{0}", [counter]) for counter in sliced], max(len(source.element) for source, _ in pairs)
    )
    if extents is None:
        return None
    known = {
        counter: extent
        for counter, extent in zip(sliced, extents, strict=True)
        if extent is not None and not loop_with(counter).results
    }
    slice_ = Slice(hosts, domain_within(pairs[0][1], hosts), known)
    return slice_ if _stays_within_source(slice_, pairs[0][0]) else None


def _stays_within_source(slice_: Slice, access: MemoryAccess) -> bool:
    """Whether the loops around `access` with their new bounds run just those of their iterations that are in it."""
    for counter, extent in slice_.extents.items():
        depth = access.counters.index(counter)
        outer, own = domain_within(access, access.counters[:depth]), domain_within(access, access.counters[: depth + 1])
        names, counters = ir.Parameters(), [*slice_.hosts, *access.counters[: depth + 1]]
        start = ir.isl_term(extent.ends.map.results[0], extent.ends.map.num_dims)
        steps = f"({{{len(extent.ends.operands)}}} - {start}) mod {loop_with(counter).step} = 0"
        earlier = [limit for at, each in slice_.extents.items() if at in counters for limit in each.holds(at)]
        runs = names.conjunction(
            [*slice_.host_domain, *outer, *earlier, Formula(steps, [*extent.ends.operands, counter])], counters
        )
        text = f"[{', '.join(ir.variables('i', len(counters)))}] : {runs} and not ({names.conjunction(own, counters)})"
        if not ir.is_empty_set(names.around(text)):
            return False
    return True
