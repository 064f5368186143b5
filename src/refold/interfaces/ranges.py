"""The ranges of integers, and ops that can tell those of their results."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from refold.ir.declare.interface import Interface


class IntRange(NamedTuple):
    """Inclusive bounds on an integer of `width` bits, read as unsigned and as signed. For a vector, on each element."""

    width: int
    umin: int
    umax: int
    smin: int
    smax: int

    @staticmethod
    @lru_cache(maxsize=64)
    def full(width: int) -> IntRange:
        half = (1 << width) >> 1
        return IntRange(width, 0, (1 << width) - 1, -half, max(half - 1, 0))

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(width: int, low: int, high: int) -> IntRange:
        """What the integers from `low` to `high` become when they wrap to `width` bits."""
        size, half, full = 1 << width, (1 << width) >> 1, IntRange.full(width)
        unsigned = (low % size, high % size) if low // size == high // size else (full.umin, full.umax)
        turn = (low + half) // size * size
        signed = (low - turn, high - turn) if high - turn < half else (full.smin, full.smax)
        return IntRange(width, *unsigned, *signed)

    @property
    def constant(self) -> int | None:
        """The one value, as signed, if there is just one."""
        if self.umin == self.umax:
            return self.umin - (self.umin >> (self.width - 1) << self.width)
        return self.smin if self.smin == self.smax else None

    def union(self, other: IntRange) -> IntRange:
        if other == self:
            return self
        unsigned = min(self.umin, other.umin), max(self.umax, other.umax)
        return IntRange(self.width, *unsigned, min(self.smin, other.smin), max(self.smax, other.smax))

    def intersection(self, other: IntRange) -> IntRange:
        """If they have no value in common, the integer is poison, and this range will do."""
        umin, umax = max(self.umin, other.umin), min(self.umax, other.umax)
        smin, smax = max(self.smin, other.smin), min(self.smax, other.smax)
        return IntRange(self.width, umin, umax, smin, smax) if umin <= umax and smin <= smax else self


class HasRanges(Interface):
    """An op that bounds its integer results, given bounds on its operands. Poison is within any bounds."""

    models_topic = "integer_ranges"

    @abstractmethod
    def result_ranges(self, operands: Sequence[IntRange]) -> Sequence[IntRange] | None:
        """One for each result, or None if nothing is known. An operand that is no integer has a range of no bits."""
