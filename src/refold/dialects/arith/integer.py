"""Integer arithmetic."""

import enum
from collections.abc import Callable

import refold as ir
from refold import Bits
from refold.dialects.arith.constant import dialect


@ir.enumeration(dialect / "overflow")
class Overflow(enum.Flag):
    """The kinds of wrapping that make a result poison."""

    none = 0
    nsw = 1
    nuw = 2


class IntegerBinary(
    ir.Expr,
    traits=[ir.Pure, ir.SameType, ir.Elementwise, ir.FoldsPoison],
    syntax="$lhs `,` $rhs attr-dict `:` type($result)",
):
    lhs: ir.Operand[ir.IntegerLike]
    rhs: ir.Operand[ir.IntegerLike]
    result: ir.Result[ir.IntegerLike] = ir.inferred()


class Wrapping(IntegerBinary, syntax="$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"):
    overflow: Overflow = ir.field(default=Overflow.none, name="overflowFlags")

    def wrapped(self, operator: Callable[[Bits, Bits], Bits], lhs: Bits, rhs: Bits) -> Bits:
        """The result of `operator`, which is poison where it wraps against the flags."""
        result, wide = operator(lhs, rhs), 2 * lhs.width
        for flag, extend in (Overflow.nsw, Bits.sext), (Overflow.nuw, Bits.zext):
            if flag in self.overflow:
                result = result.poison_if(operator(extend(lhs, wide), extend(rhs, wide)) != extend(result, wide))
        return result


class AddI(Wrapping, name=dialect / "addi", traits=[ir.Commutative]):
    """Integer addition."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__add__, lhs, rhs)


class SubI(Wrapping, name=dialect / "subi"):
    """Integer subtraction."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__sub__, lhs, rhs)


class MulI(Wrapping, name=dialect / "muli", traits=[ir.Commutative]):
    """Integer multiplication."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__mul__, lhs, rhs)
