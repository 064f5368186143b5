"""Integer operations on ranges, under the names that `arith` gives them."""

import operator
from collections.abc import Callable, Sequence
from functools import partial

import refold.extend as ir
from refold.extend import IntRange

_Binary = Callable[[int, int], int]


def _corners(function: _Binary, first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    """The extremes of a function that is monotonic in each operand."""
    values = [function(a, b) for a in first for b in second]
    return min(values), max(values)


def _unsigned(a: IntRange) -> tuple[int, int]:
    return a.umin, a.umax


def _signed(a: IntRange) -> tuple[int, int]:
    return a.smin, a.smax


def _shifts(b: IntRange) -> tuple[int, int]:
    """A shift by the width or more gives poison."""
    return min(b.umin, b.width), min(b.umax, b.width)


def _fitted(width: int, ends: tuple[int, int], limits: tuple[int, int], never_wraps: bool) -> IntRange:
    low, high = (min(max(end, limits[0]), limits[1]) for end in ends)
    return IntRange.of(width, low, high) if never_wraps or (low, high) == ends else IntRange.full(width)


def wrapping(function: _Binary, a: IntRange, b: IntRange, nsw: bool = False, nuw: bool = False) -> IntRange:
    """A sum, a difference, a product or a left shift."""
    full, is_shift = IntRange.full(a.width), function is operator.lshift
    unsigned = _corners(function, _unsigned(a), _shifts(b) if is_shift else _unsigned(b))
    signed = _corners(function, _signed(a), _shifts(b) if is_shift else _signed(b))
    if a.constant is not None and b.constant is not None:
        return IntRange.of(a.width, *unsigned)
    return _fitted(a.width, unsigned, _unsigned(full), nuw).intersection(_fitted(a.width, signed, _signed(full), nsw))


def _rounded_up(a: int, b: int) -> int:
    return -(-a // b)


def _truncated(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else _rounded_up(a, b)


def _unsigned_quotient(divide: _Binary, a: IntRange, b: IntRange) -> IntRange:
    return IntRange.of(a.width, *_corners(divide, _unsigned(a), (max(b.umin, 1), max(b.umax, 1))))


def _signed_quotient(divide: _Binary, a: IntRange, b: IntRange) -> IntRange:
    if b.smin <= 0 <= b.smax:
        return IntRange.full(a.width)
    return IntRange.of(a.width, *_corners(divide, _signed(a), _signed(b)))


def _unsigned_remainder(a: IntRange, b: IntRange) -> IntRange:
    if b.umin == b.umax > 0 and a.umin // b.umin == a.umax // b.umin:
        return IntRange.of(a.width, a.umin % b.umin, a.umax % b.umin)
    return IntRange.of(a.width, 0, min(a.umax, max(b.umax - 1, 0)))


def _signed_remainder(a: IntRange, b: IntRange) -> IntRange:
    if b.smin <= 0 <= b.smax:
        return IntRange.full(a.width)
    divisor = max(abs(b.smin), abs(b.smax))
    if b.smin == b.smax and (quotient := _truncated(a.smin, divisor)) == _truncated(a.smax, divisor):
        return IntRange.of(a.width, a.smin - quotient * divisor, a.smax - quotient * divisor)
    return IntRange.of(a.width, 1 - divisor if a.smin < 0 else 0, divisor - 1 if a.smax > 0 else 0)


def _bitwise(function: _Binary, a: IntRange, b: IntRange) -> IntRange:
    """Below the bits in which the ends of a range agree, any bit may be set."""
    loose_a, loose_b = ((1 << (each.umin ^ each.umax).bit_length()) - 1 for each in (a, b))
    if function is operator.xor:
        loose_a = loose_b = loose_a | loose_b
        return IntRange.of(a.width, (a.umin ^ b.umin) & ~loose_a, (a.umin ^ b.umin) | loose_a)
    return IntRange.of(
        a.width, function(a.umin & ~loose_a, b.umin & ~loose_b), function(a.umin | loose_a, b.umin | loose_b)
    )


def _monotonic(function: _Binary, ends: Callable[[IntRange], tuple[int, int]], a: IntRange, b: IntRange) -> IntRange:
    return IntRange.of(a.width, *_corners(function, ends(a), _shifts(b) if function is operator.rshift else ends(b)))


WRAPPING: dict[str, _Binary] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "shli": operator.lshift,
}
BINARY: dict[str, Callable[[IntRange, IntRange], IntRange]] = {
    **{name: partial(wrapping, function) for name, function in WRAPPING.items()},
    "divui": partial(_unsigned_quotient, operator.floordiv),
    "ceildivui": partial(_unsigned_quotient, _rounded_up),
    "divsi": partial(_signed_quotient, _truncated),
    "ceildivsi": partial(_signed_quotient, _rounded_up),
    "floordivsi": partial(_signed_quotient, operator.floordiv),
    "remui": _unsigned_remainder,
    "remsi": _signed_remainder,
    "andi": partial(_bitwise, operator.and_),
    "ori": partial(_bitwise, operator.or_),
    "xori": partial(_bitwise, operator.xor),
    "shrui": partial(_monotonic, operator.rshift, _unsigned),
    "shrsi": partial(_monotonic, operator.rshift, _signed),
    "maxui": partial(_monotonic, max, _unsigned),
    "maxsi": partial(_monotonic, max, _signed),
    "minui": partial(_monotonic, min, _unsigned),
    "minsi": partial(_monotonic, min, _signed),
}


def resized(a: IntRange, width: int, is_signed: bool) -> IntRange:
    """Truncated, or extended with its sign or with zeros."""
    unsigned, signed = IntRange.of(width, a.umin, a.umax), IntRange.of(width, a.smin, a.smax)
    return unsigned.intersection(signed) if width <= a.width else signed if is_signed else unsigned


def compared(predicate: str, a: IntRange, b: IntRange) -> IntRange:
    """The range of a comparison such as `slt`."""
    if predicate in ("eq", "ne"):
        is_apart = a.umax < b.umin or b.umax < a.umin or a.smax < b.smin or b.smax < a.smin
        outcomes = (
            {False} if is_apart else {True} if a.constant is not None and a.constant == b.constant else {False, True}
        )
        truths = [outcome == (predicate == "eq") for outcome in outcomes]
        return IntRange.of(1, min(truths), max(truths))
    ends = _signed if predicate[0] == "s" else _unsigned
    return IntRange.of(1, *map(int, _corners(getattr(operator, predicate[1:]), ends(a), ends(b))))


def size_ranges(op: ir.Operation, operands: Sequence[IntRange]) -> list[IntRange]:
    """The model of an op that gives the size of a dimension of its first operand."""
    type_, axis, largest = op.operand(0).type, operands[1], IntRange.full(64).smax
    shape = type_.shape if isinstance(type_, ir.MemRefType | ir.RankedTensorType) else ()
    sizes = shape[max(axis.smin, 0) : max(axis.smax + 1, 0)]
    return [IntRange.of(64, *((min(sizes), max(sizes)) if sizes and ir.DYNAMIC not in sizes else (0, largest)))]
