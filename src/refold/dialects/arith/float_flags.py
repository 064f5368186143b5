"""The flags and modes of float ops."""

import enum
from typing import TypeVar

import refold as ir
from refold import Float
from refold.dialects.arith.constant import dialect
from refold.semantics.terms import Term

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
        """`result`, but poison if it or an operand is a NaN or an infinity that these flags rule out.

        The other flags let a float result be a zero of the wrong sign, or inexact.
        """
        if isinstance(result, Float) and FastMath.nsz in self:
            result = result.with_either_zero()
        if isinstance(result, Float) and self & _INEXACT:
            result = result.approximately()
        for number in (*operands, result):
            if isinstance(number, Float):
                result = result.poison_if(FastMath.nnan in self and number.is_nan())
                result = result.poison_if(FastMath.ninf in self and number.is_inf())
        return result


_INEXACT = FastMath.reassoc | FastMath.arcp | FastMath.contract | FastMath.afn


@ir.enumeration(storage=ir.i32)
class RoundingMode(enum.Enum):
    """Numbered as in `refold.ir.floats`."""

    to_nearest_even = 0
    downward = 1
    upward = 2
    toward_zero = 3
    to_nearest_away = 4
