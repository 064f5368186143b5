"""Which iterations of a source nest belong to each iteration of a host nest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.loop import For
from refold.dialects.affine.scopes import is_valid_symbol, loop_of
from refold.extend import Formula, MemoryAccess


class Extent(NamedTuple):
    """From the first result of `ends` to the second, inclusive. `size` is their distance plus one, at most."""

    ends: AppliedMap
    size: int | None

    def holds(self, counter: ir.Value) -> Formula:
        first, last = (ir.isl_term(end, self.ends.map.num_dims) for end in self.ends.map.results)
        return Formula(f"{first} <= {{{len(self.ends.operands)}}} <= {last}", [*self.ends.operands, counter])


class Slice(NamedTuple):
    """In the body of the last of `hosts`, each source loop in `extents` runs over just that; the others in full."""

    hosts: tuple[ir.Value, ...]
    host_domain: tuple[Formula, ...]
    extents: dict[ir.Value, Extent]

    def domain_of(self, access: MemoryAccess) -> tuple[Formula, ...]:
        """When an access of the source runs in the host."""
        around = [counter for counter in access.counters if counter in self.extents]
        return (*self.host_domain, *access.domain, *(self.extents[counter].holds(counter) for counter in around))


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


def relation(
    names: ir.Parameters,
    hosts: Sequence[ir.Value],
    cases: Sequence[tuple[Sequence[Formula], Sequence[ir.Value]]],
    target: str,
) -> str:
    """From `hosts` to `target`. Each case has conditions, and the further counters in them: `i0`... count on."""
    inputs, parts = ir.variables("i", len(hosts)), []
    for formulas, counters in cases:
        hidden = [*ir.variables("i", len(hosts) + len(counters))[len(hosts) :], *ir.variables("e", _rank(formulas) + 1)]
        parts.append(f"(exists ({', '.join(hidden)} : {names.conjunction(formulas, [*hosts, *counters])}))")
    return f"[{', '.join(inputs)}] -> [{target}] : {' or '.join(parts)}"


def _rank(formulas: Sequence[Formula]) -> int:
    return sum(f"e{axis} " in "".join(formula.text for formula in formulas) for axis in range(len(formulas)))


def extents_of(
    hosts: tuple[ir.Value, ...],
    cases: Sequence[tuple[Sequence[Formula], Sequence[ir.Value]]],
    axes: Sequence[Formula],
) -> list[Extent | None] | None:
    """For each of `axes`, a term, its range at each value of `hosts`. None if there are no points at all."""
    names, outputs = ir.Parameters(), ir.variables("o", len(axes))
    equations = [Formula(f"{output} = {axis.text}", axis.values) for output, axis in zip(outputs, axes, strict=True)]
    text = relation(names, hosts, [([*formulas, *equations], more) for formulas, more in cases], ", ".join(outputs))
    points = ir.isl().Map(names.around(text)).coalesce()
    if points.is_empty():
        return None
    return [_extent(points, axis, hosts, list(names.names)) for axis in range(len(axes))]


def _extent(points: Any, axis: int, hosts: Sequence[ir.Value], parameters: Sequence[ir.Value]) -> Extent | None:
    library = ir.isl()
    outputs = library.dim_type.out
    line = points.project_out(outputs, axis + 1, points.dim(outputs) - axis - 1).project_out(outputs, 0, axis)
    try:
        first, last = _one_piece(line.dim_min(0)), _one_piece(line.dim_max(0))
    except library.Error:  # it is unbounded
        return None
    if first is None or last is None:
        return None
    widest = library.PwAff.from_aff(last.sub(first)).intersect_domain(line.domain()).max_val()
    named = [parameters[int(first.get_dim_name(library.dim_type.param, at)[1:])] for at in range(len(parameters))]
    last = first if widest.is_zero() else last
    ends = ir.AffineMap(len(hosts), len(named), (ir.expr_of_isl(first), ir.expr_of_isl(last)))
    applied = AppliedMap(ends, [*hosts, *named]).canonical()
    if not all(map(is_valid_symbol, applied.symbols)):
        return None
    return Extent(applied, widest.to_python() + 1 if widest.is_int() else None)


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
    extents = extents_of(hosts, cases, [Formula("{0}", [counter]) for counter in sliced])
    if extents is None:
        return None
    known = {
        counter: extent
        for counter, extent in zip(sliced, extents, strict=True)
        if extent is not None and not loop_with(counter).results
    }
    return Slice(hosts, domain_within(pairs[0][1], hosts), known)


def stays_within_source(slice_: Slice, access: MemoryAccess) -> bool:
    """Whether the loops around `access` with their new bounds run just those of their iterations that are in it."""
    for counter, extent in slice_.extents.items():
        depth = access.counters.index(counter)
        outer, own = domain_within(access, access.counters[:depth]), domain_within(access, access.counters[: depth + 1])
        names, counters = ir.Parameters(), [*slice_.hosts, *access.counters[: depth + 1]]
        start = ir.isl_term(extent.ends.map.results[0], extent.ends.map.num_dims)
        steps = f"({{{len(extent.ends.operands)}}} - {start}) mod {loop_with(counter).step} = 0"
        earlier = [each.holds(at) for at, each in slice_.extents.items() if at in counters]
        runs = names.conjunction(
            [*slice_.host_domain, *outer, *earlier, Formula(steps, [*extent.ends.operands, counter])], counters
        )
        text = f"[{', '.join(ir.variables('i', len(counters)))}] : {runs} and not ({names.conjunction(own, counters)})"
        if not ir.is_empty_set(names.around(text)):
            return False
    return True
