"""Slices of the usual nests, found without isl: constant bounds, and source subscripts that are counters."""

from collections.abc import Sequence
from functools import lru_cache

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.transforms.fusion.slices import (
    Coverage,
    Extent,
    Slice,
    common_counters,
    domain_within,
    loop_with,
)
from refold.dialects.affine.transforms.strips import IrregularError, Strip, ends_of, hull, strip_of
from refold.extend import Formula, MemoryAccess, Sum

_ANY_DISTANCE = ir.Distances.zero([])


def regular_slice(pairs: Sequence[tuple[MemoryAccess, MemoryAccess]], depth: int, most_loops: int) -> Slice | None:
    """As `slice_for`, unless it raises `IrregularError`."""
    hosts = pairs[0][1].counters[:depth]
    ranges = {counter: _whole(counter) for pair in pairs for access in pair for counter in access.counters}
    needs, supplied = [], []
    for source, host in pairs:
        needed, is_matched = _needed(source, host, depth)
        if is_matched and all(_lies_in(strip.swept(hosts), ranges[counter]) for counter, strip in needed.items()):
            supplied.append(host)
        elif ir.dependence_between(source, host, _ANY_DISTANCE) is None:
            continue
        needs.append(needed)
    if not needs:
        return None
    strips = {}
    for counter in common_counters([source for source, _ in pairs])[:most_loops]:
        whole = ranges[counter]
        strip = hull([needed.get(counter, whole) for needed in needs])
        if strip is None or loop_with(counter).results:
            continue
        if not strip.terms:
            strips[counter] = Strip({}, max(strip.low, whole.low), min(strip.high, whole.high))
        elif _lies_in(strip.swept(hosts), whole):
            strips[counter] = strip
        elif strip.size == 1:
            return None
    moving = [value for strip in strips.values() for value in strip.terms]
    is_whole = len(set(moving)) == len(moving) and all(
        _passes_all_of(strip, hosts, ranges[counter]) for counter, strip in strips.items()
    )
    coverage = Coverage(strips, is_whole, [host for source, host in pairs if source.writes], supplied)
    extents = {counter: _extent(strip) for counter, strip in strips.items()}
    return Slice(hosts, domain_within(pairs[0][1], hosts), extents, coverage)


def _whole(counter: ir.Value) -> Strip:
    if not loop_with(counter).trip_count():
        raise IrregularError
    first, last = ends_of(counter)
    return Strip({}, first.constant, last.constant)


def _split(subscript: Sum | None, counters: Sequence[ir.Value]) -> tuple[ir.Value | None, Sum]:
    """The one of `counters` that a subscript follows, if any, and what it adds to that."""
    if subscript is None or subscript.divisor != 1:
        raise IrregularError
    own = [counter for counter in counters if counter in subscript.terms]
    if not own:
        return None, subscript
    if len(own) > 1 or subscript.terms[own[0]] != 1 or loop_with(own[0]).step != 1:
        raise IrregularError
    return own[0], subscript.plus(Sum({own[0]: -1}, 0))


def _needed(source: MemoryAccess, host: MemoryAccess, depth: int) -> tuple[dict[ir.Value, Strip], bool]:
    """The values at which counters of the source meet an iteration of the host, and whether the other subscripts do."""
    needed: dict[ir.Value, Strip] = {}
    is_matched = True
    for own, other in zip(source.element, host.element, strict=True):
        (counter, offset), touched = _split(own.sum, source.counters), _touched(host, other, depth)
        if touched is None or counter in needed:
            raise IrregularError
        strip = touched.shifted(offset, -1)
        if any(value not in host.counters for value in strip.terms):
            raise IrregularError
        if counter is not None:
            needed[counter] = strip
        elif not _lies_in(strip, Strip({}, 0, 0)):
            is_matched = False
    return needed, is_matched


def _touched(host: MemoryAccess, subscript: Formula, depth: int) -> Strip | None:
    """In one iteration of the outer `depth` loops. The counter of one that runs once is a constant."""
    once = [counter for counter in host.counters[:depth] if loop_with(counter).trip_count() == 1]
    return strip_of(subscript.sum, [*once, *host.counters[depth:]])


def _lies_in(strip: Strip | None, whole: Strip) -> bool:
    return strip is not None and not strip.terms and whole.low <= strip.low and strip.high <= whole.high


def _passes_all_of(strip: Strip, hosts: Sequence[ir.Value], whole: Strip) -> bool:
    """It reaches both ends, and no counter moves it further in one step than the finer ones have covered."""
    width = strip.high - strip.low + 1
    steps = [(abs(factor) * loop_with(at).step, loop_with(at).trip_count() or 0) for at, factor in strip.terms.items()]
    for stride, count in sorted(steps):
        if stride > width and count > 1:
            return False
        width += stride * (count - 1)
    swept = strip.swept(hosts)
    return swept is not None and _lies_in(whole, swept)


def _extent(strip: Strip) -> Extent:
    ends = _ends(tuple(strip.terms.values()), strip.low, strip.high, strip.divisor)
    return Extent(AppliedMap(ends, list(strip.terms)).canonical(), strip.size)


@lru_cache(maxsize=1024)
def _ends(factors: tuple[int, ...], low: int, high: int, divisor: int) -> ir.AffineMap:
    if not all(ir.fits_int64(number) for number in [*factors, low, high]):
        raise IrregularError
    moving: ir.AffineExpr = ir.AffineConstant(0)
    for position, factor in enumerate(factors):
        moving += ir.AffineDim(position) * factor
    return ir.AffineMap(
        len(factors), 0, tuple([(moving + end % divisor) // divisor + end // divisor for end in [low, high]])
    )


def regular_box(slice_: Slice, sliced: Sequence[MemoryAccess], hosted: Sequence[MemoryAccess]) -> list[Extent] | None:
    """As `box_of`, unless it raises `IrregularError`."""
    if slice_.coverage is None:
        raise IrregularError
    box, depth = [], len(slice_.hosts)
    for axis in range(len(sliced[0].element)):
        touched = [_touched(each, each.element[axis], depth) for each in hosted]
        for each in sliced:
            counter, offset = _split(each.element[axis].sum, each.counters)
            strip = Strip({}, 0, 0) if counter is None else slice_.coverage.strips.get(counter) or _whole(counter)
            touched.append(strip.shifted(offset, 1))
        if (total := hull(touched)) is None:
            raise IrregularError
        box.append(_extent(total))
    return box
