"""The flags and modes of float ops."""

import enum
from typing import TypeVar

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.extend import Float, Term, under_flags

Number = TypeVar("Number", bound=Term)


@ir.enumeration(dialect / "fastmath", separator=",")
class FastMath(enum.Flag):
    """What may be assumed of floats, and which inexact rewrites are allowed."""

    none = 0
    reassoc = 1
    nnan = 2
    ninf = 4
    nsz = 8
    arcp = 16
    contract = 32
    afn = 64
    fast = 127

    def applied(self, result: Number, *operands: Float) -> Number:
        """What an op with these flags gives, that without them gives `result` for `operands`."""
        return under_flags(self, result, *operands)


@ir.enumeration(storage=ir.i32)
class RoundingMode(enum.Enum):
    """Numbered as in `refold.ir.builtin.floats`."""

    to_nearest_even = 0
    downward = 1
    upward = 2
    toward_zero = 3
    to_nearest_away = 4
