"""Integer division. A divisor of zero is undefined behaviour, and so is a signed quotient that does not fit."""

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.integer import IntegerBinary, MaybeExact
from refold.extend import Bits, ConditionallySpeculatable


class UnsignedDivision(IntegerBinary, ConditionallySpeculatable, traits=[ir.FoldsPoison]):
    def is_speculatable(self) -> bool:
        return ir.constant(self.rhs) not in (None, 0)


class SignedDivision(IntegerBinary, ConditionallySpeculatable, traits=[ir.FoldsPoison]):
    def is_speculatable(self) -> bool:
        return ir.constant(self.rhs) not in (None, 0, -1) and ir.element_type(self.type) is not ir.i1


class DivUI(MaybeExact, UnsignedDivision, name=dialect / "divui"):
    """Unsigned division, rounded down."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.udiv(rhs).ub_if(rhs == 0).poison_if(self.exact and lhs.urem(rhs) != 0)


class DivSI(MaybeExact, SignedDivision, name=dialect / "divsi"):
    """Signed division, rounded toward zero."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.sdiv(rhs).ub_if(lhs.sdiv_traps(rhs)).poison_if(self.exact and lhs.srem(rhs) != 0)


class CeilDivUI(UnsignedDivision, name=dialect / "ceildivui"):
    """Unsigned division, rounded up."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ceil_udiv(rhs).ub_if(rhs == 0)


class CeilDivSI(SignedDivision, name=dialect / "ceildivsi"):
    """Signed division, rounded up."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        has_minimum = (lhs == lhs.signed_min()) | (rhs == rhs.signed_min())  # which mlir-opt cannot negate
        return lhs.ceil_sdiv(rhs).ub_if(lhs.sdiv_traps(rhs)).unfolded_if(has_minimum & (lhs != 0))


class FloorDivSI(SignedDivision, name=dialect / "floordivsi"):
    """Signed division, rounded down."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.floor_sdiv(rhs).ub_if(lhs.sdiv_traps(rhs))


class RemUI(UnsignedDivision, name=dialect / "remui"):
    """The remainder of `divui`."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.urem(rhs).ub_if(rhs == 0)


class RemSI(SignedDivision, name=dialect / "remsi"):
    """The remainder of `divsi`, with the sign of the dividend."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.srem(rhs).ub_if(rhs == 0)
