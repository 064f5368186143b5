"""The flags of integer ops."""

import enum
from collections.abc import Callable

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.extend import Bit, Bits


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
