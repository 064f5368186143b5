"""The values that a subscript takes while loops run, by arithmetic on their bounds. It needs no isl."""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

import refold.extend as ir
from refold.dialects.affine.loop import For
from refold.dialects.affine.scopes import loop_of
from refold.dialects.affine.transforms.conditions import terms_of
from refold.extend import Formula, Sum


class IrregularError(Exception):
    """A subscript or a bound is more than this arithmetic can follow."""


@final
class Strip:
    """From `terms + low` to `terms + high`, inclusive, each divided and rounded down."""

    def __init__(self, terms: dict[ir.Value, int], low: int, high: int, divisor: int = 1) -> None:
        self.terms = terms
        self.low = low if terms else low // divisor
        self.high = high if terms else high // divisor
        self.divisor = divisor if terms else 1

    @property
    def size(self) -> int:
        """How many values it has at most."""
        return max(0, 1 - (self.low - self.high) // self.divisor)

    def shifted(self, offset: Sum, sign: int) -> Strip:
        times = sign * self.divisor
        low = Sum(self.terms, self.low).plus(offset, times)
        return Strip(low.terms, low.constant, self.high + offset.constant * times, self.divisor)

    def swept(self, counters: Sequence[ir.Value]) -> Strip | None:
        """All that it passes over while the loops of `counters` run; None unless both its ends move alike."""
        low, high = Sum(self.terms, self.low), Sum(self.terms, self.high)
        for counter in reversed(counters):
            if counter in low.terms or counter in high.terms:
                first, last = ends_of(counter)
                low, high = _at_end(low, counter, first, last), _at_end(high, counter, last, first)
        return Strip(low.terms, low.constant, high.constant, self.divisor) if low.terms == high.terms else None


def _at_end(sum_: Sum, counter: ir.Value, if_rising: Sum, if_falling: Sum) -> Sum:
    factor = sum_.terms.get(counter, 0)
    if not factor:
        return sum_
    return sum_.plus(Sum({counter: -factor}, 0)).plus(if_rising if factor > 0 else if_falling, factor)


def ends_of(counter: ir.Value) -> tuple[Sum, Sum]:
    """The first value of a counter, and one that it never passes. That is its last if the bounds are constants."""
    loop = loop_of(counter)
    if not isinstance(loop, For):
        raise IrregularError
    first = loop.lower_bound_map.single_constant
    if first is not None and (count := loop.trip_count()):
        return Sum({}, first), Sum({}, first + (count - 1) * loop.step)
    return _only(terms_of(*loop.lower_bound)), _only(terms_of(*loop.upper_bound)).plus(Sum({}, -1))


def _only(terms: list[Formula | None]) -> Sum:
    term = terms[0]
    if len(terms) > 1 or term is None or term.sum is None or term.sum.divisor != 1:
        raise IrregularError
    return term.sum


def strip_of(subscript: Sum | None, counters: Sequence[ir.Value]) -> Strip | None:
    """As `Strip.swept`, for one value."""
    if subscript is None:
        raise IrregularError
    return Strip(subscript.terms, subscript.constant, subscript.constant, subscript.divisor).swept(counters)


def hull(strips: Sequence[Strip | None]) -> Strip | None:
    """The least strip around all, if they move alike."""
    total = strips[0]
    for strip in strips[1:]:
        if total is None or strip is None or strip.terms != total.terms or strip.divisor != total.divisor:
            return None
        total = Strip(total.terms, min(total.low, strip.low), max(total.high, strip.high), total.divisor)
    return total
