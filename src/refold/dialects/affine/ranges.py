"""Simplifying a map by what the loops around it say about its operands."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.interfaces import KnownRange
from refold.dialects.affine.scopes import loop_of
from refold.extend import (
    ADD,
    CEILDIV,
    FLOORDIV,
    MOD,
    MUL,
    affine_binary,
    affine_constant_value,
    fits_int64,
    linear_terms,
)

_Interval = tuple[int | None, int | None]
_UNKNOWN = KnownRange()
_UNBOUNDED = None, None
_ZERO = ir.AffineConstant(0)
_settled = WeakKeyDictionary[ir.AffineMap, dict[ir.AffineExpr, KnownRange]]()  # rewriting comes back to each op


class _Ranges:
    def __init__(self, applied: AppliedMap) -> None:
        loops = {leaf: loop_of(value) for leaf, value in applied.bindings.items()}
        self.known = {leaf: loop.induction_range() for leaf, loop in loops.items() if loop is not None}
        # Remembered, or nested divisions would take quadratic time.
        self._intervals: dict[ir.AffineExpr, _Interval] = {}
        self._is_linear: dict[ir.AffineExpr, bool] = {}

    def interval(self, expr: ir.AffineExpr) -> _Interval:
        """The least and the greatest value that `expr` can have."""
        divisions = []
        while isinstance(expr, ir.AffineBinary) and expr.kind not in (ADD, MUL) and expr not in self._intervals:
            divisions.append(expr)
            expr = expr.lhs
        low, high = self._intervals.get(expr) or self._linear_interval(expr)
        for division in reversed(divisions):
            divisor = affine_constant_value(division.rhs) or 0
            if divisor < 1:
                low = high = None
            elif division.kind is not MOD:
                low, high = (_quotient(division, bound, divisor) for bound in (low, high))
            elif low is not None and high is not None and low // divisor == high // divisor:
                low, high = low % divisor, high % divisor
            else:
                low, high = 0, divisor - 1
            self._intervals[division] = low, high
        return low, high

    def _linear_interval(self, expr: ir.AffineExpr) -> _Interval:
        may_be_linear = (expr.is_pure_affine and not expr.has_division) or expr.reduce(
            lambda _: True, _may_be_linear, self._is_linear
        )
        linear = linear_terms(expr) if may_be_linear else None
        interval = _UNBOUNDED if linear is None else (self._bound(*linear, False), self._bound(*linear, True))
        self._intervals[expr] = interval
        return interval

    def _bound(self, coefficients: dict[ir.AffineExpr, int], total: int, upper: bool) -> int | None:
        for leaf, coefficient in coefficients.items():
            known = self.known.get(leaf, _UNKNOWN)
            if (bound := known.high if upper == (coefficient > 0) else known.low) is None:
                return None
            total += coefficient * bound
        return total if fits_int64(total) else None

    def divisor(self, expr: ir.AffineExpr) -> int:
        return self.known[expr].divisor if expr in self.known else expr.largest_known_divisor

    def is_remainder(self, expr: ir.AffineExpr, divisor: int) -> bool:
        """Whether `expr` is a constant or an induction variable in `[0, divisor)`."""
        if isinstance(expr, ir.AffineConstant):
            return 0 <= expr.value < divisor
        low, _, limit, _ = self.known.get(expr, _UNKNOWN)
        return low is not None and limit is not None and low >= 0 and limit <= divisor

    def rebuild(self, old: ir.AffineBinary, lhs: ir.AffineExpr, rhs: ir.AffineExpr) -> ir.AffineExpr:
        expr = old if lhs is old.lhs and rhs is old.rhs else affine_binary(old.kind, lhs, rhs)
        if not isinstance(expr, ir.AffineBinary) or expr.kind in (ADD, MUL):
            return expr
        divisor = affine_constant_value(expr.rhs) or 0
        if divisor < 1:
            return expr
        return self._by_interval(expr, divisor) or self._by_multiples(expr, divisor) or expr

    def _by_interval(self, expr: ir.AffineBinary, divisor: int) -> ir.AffineExpr | None:
        low, high = self.interval(expr.lhs)
        if low is None or high is None:
            return None
        if expr.kind is MOD:
            return expr.lhs if 0 <= low < divisor and high < divisor else None
        quotient = _quotient(expr, low, divisor)
        return (
            ir.AffineConstant(quotient) if quotient is not None and quotient == _quotient(expr, high, divisor) else None
        )

    def _by_multiples(self, expr: ir.AffineBinary, divisor: int) -> ir.AffineExpr | None:
        dividend = expr.lhs
        if isinstance(dividend, ir.AffineBinary) and dividend.kind is ADD:
            for multiple, remainder in ((dividend.lhs, dividend.rhs), (dividend.rhs, dividend.lhs)):
                step = self.divisor(multiple)
                if step and self.is_remainder(remainder, step):
                    if expr.kind is FLOORDIV and divisor % step == 0:
                        return multiple // divisor
                    return remainder % divisor if expr.kind is MOD and step % divisor == 0 else None
        if expr.kind is FLOORDIV:
            return _ZERO if self.is_remainder(dividend, divisor) else None
        return _ZERO if expr.kind is MOD and self.divisor(dividend) % divisor == 0 else None


def _may_be_linear(expr: ir.AffineBinary, lhs: bool, rhs: bool) -> bool:
    return lhs and rhs and (expr.kind in (ADD, MUL) or linear_terms(expr) is not None)


def _quotient(division: ir.AffineBinary, dividend: int | None, divisor: int) -> int | None:
    if dividend is None:
        return None
    return -(-dividend // divisor) if division.kind is CEILDIV else dividend // divisor


def without_needless_divisions(applied: AppliedMap) -> AppliedMap:
    """Drop the divisions and remainders that the ranges and steps of induction variables decide."""
    if not applied.operands or not any(result.has_division for result in applied.map.results):
        return applied
    ranges = _Ranges(applied)
    if _settled.get(applied.map) == ranges.known:
        return applied
    done: dict[ir.AffineExpr, ir.AffineExpr] = {}
    results = tuple(result.reduce(lambda leaf: leaf, ranges.rebuild, done) for result in applied.map.results)
    if results == applied.map.results:
        _settled[applied.map] = ranges.known
        return applied
    return applied.with_results(results)


def without_dominated_results(applied: AppliedMap, is_max: bool) -> AppliedMap:
    """Drop the results that cannot be the greatest, or the least."""
    if not applied.operands:
        return applied
    intervals = list(map(_Ranges(applied).interval, applied.map.results))
    ranked = intervals if is_max else [(_negated(high), _negated(low)) for low, high in intervals]
    results = [
        ir.AffineConstant(low) if low is not None and low == high else result
        for position, (result, (low, high)) in enumerate(zip(applied.map.results, intervals, strict=True))
        if not _is_dominated(position, ranked)
    ]
    return applied.with_results(results) if results else applied  # inside a loop that never runs, each beats the others


def _negated(bound: int | None) -> int | None:
    return None if bound is None else -bound


def _is_dominated(position: int, intervals: Sequence[_Interval]) -> bool:
    """Whether another result is never less. Of equal constants the first stays."""
    low, high = intervals[position]
    return high is not None and any(
        other != position and other_low is not None and other_low >= high and not (is_tie and position < other)
        for other, (other_low, other_high) in enumerate(intervals)
        for is_tie in [low == high == other_low == other_high]
    )
