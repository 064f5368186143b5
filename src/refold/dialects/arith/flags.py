"""The flags and modes that ops of arith, and of dialects built on it, carry."""

import enum
from collections.abc import Callable
from typing import TypeVar

import refold as ir
from refold import Bit, Bits, Float
from refold.dialects.arith.constant import dialect
from refold.semantics.terms import Term

Number = TypeVar("Number", bound=Term)


@ir.enumeration(dialect / "overflow")
class Overflow(enum.Flag):
    """The kinds of wrapping that make a result poison."""

    none = 0
    nsw = 1
    nuw = 2

    def extensions(self) -> list[Callable[[Bits, int], Bits]]:
        """For each flag, how to widen a number that is read with the flag's signedness."""
        return [extend for flag, extend in ((Overflow.nsw, Bits.sext), (Overflow.nuw, Bits.zext)) if flag in self]

    def broken_by(self, operator: Callable[[Bits, Bits], Bits], lhs: Bits, rhs: Bits) -> Bit:
        """Whether `operator` wraps in a way that these flags forbid."""
        broken, wide = Bit.of(False), 2 * lhs.width
        for extend in self.extensions():
            broken |= operator(extend(lhs, wide), extend(rhs, wide)) != extend(operator(lhs, rhs), wide)
        return broken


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


class AtomicRMWKind(enum.Enum):
    """How an atomic update or a reduction combines two values."""

    addf = 0
    addi = 1
    andi = 2
    assign = 3
    maximumf = 4
    maxnumf = 5
    maxs = 6
    maxu = 7
    minimumf = 8
    minnumf = 9
    mins = 10
    minu = 11
    mulf = 12
    muli = 13
    ori = 14
    xori = 15
