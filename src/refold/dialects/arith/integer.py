"""Integer arithmetic, logic and shifts."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.flags import Overflow
from refold.extend import Bits


class IntegerBinary(
    ir.Expr,
    traits=[ir.NoMemoryEffect, ir.SameType, ir.Elementwise],
    syntax="$lhs `,` $rhs attr-dict `:` type($result)",
):
    lhs: ir.Operand[ir.IntegerLike]
    rhs: ir.Operand[ir.IntegerLike]
    result: ir.Result[ir.IntegerLike] = ir.inferred()


class Wrapping(
    IntegerBinary, traits=[ir.Pure], syntax="$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"
):
    overflow: Overflow = ir.field(default=Overflow.none, name="overflowFlags")

    def wrapped(self, operator: Callable[[Bits, Bits], Bits], lhs: Bits, rhs: Bits) -> Bits:
        """The result of `operator`, which is poison where it wraps against the flags."""
        return operator(lhs, rhs).poison_if(self.overflow.broken_by(operator, lhs, rhs))


class MaybeExact(IntegerBinary, syntax="$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"):
    """With `exact`, the result is poison if there is a remainder."""

    exact: bool = ir.field(default=False, name="isExact")


class AddI(Wrapping, name=dialect / "addi", traits=[ir.Commutative, ir.FoldsPoison]):
    """Integer addition."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__add__, lhs, rhs)


class SubI(Wrapping, name=dialect / "subi", traits=[ir.FoldsPoison]):
    """Integer subtraction."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__sub__, lhs, rhs)


class MulI(Wrapping, name=dialect / "muli", traits=[ir.Commutative, ir.FoldsPoison]):
    """Integer multiplication."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return self.wrapped(Bits.__mul__, lhs, rhs)

    def result_names(self) -> Sequence[str]:
        """Four times `vector.vscale` is `%c4_vscale`."""
        if self.type is ir.index:
            for factor, other in self.operands, self.operands[::-1]:
                if other.defining_op and other.defining_op.name == "vector.vscale" and ir.constant(factor) is not None:
                    return (f"c{ir.constant(factor)}_vscale",)
        return ()


class Symmetric(IntegerBinary, traits=[ir.Pure, ir.Commutative, ir.FoldsPoison]):
    pass


class AndI(Symmetric, name=dialect / "andi", traits=[ir.Idempotent]):
    """Bitwise and."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs & rhs


class OrI(Symmetric, name=dialect / "ori", traits=[ir.Idempotent]):
    """Bitwise or."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs | rhs


class XOrI(Symmetric, name=dialect / "xori"):
    """Bitwise exclusive or."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs ^ rhs


class MaxSI(Symmetric, name=dialect / "maxsi"):
    """The greater of two signed integers."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.smax(rhs)


class MaxUI(Symmetric, name=dialect / "maxui"):
    """The greater of two unsigned integers."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umax(rhs)


class MinSI(Symmetric, name=dialect / "minsi"):
    """The lesser of two signed integers."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.smin(rhs)


class MinUI(Symmetric, name=dialect / "minui"):
    """The lesser of two unsigned integers."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umin(rhs)


def _shifted(result: Bits, amount: Bits) -> Bits:
    """A shift by the width or more is poison, and is not folded."""
    is_oversized = amount.uge(amount.width)
    return result.poison_if(is_oversized).unfolded_if(is_oversized)


class ShLI(Wrapping, name=dialect / "shli"):
    """Shift left."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return _shifted(self.wrapped(Bits.__lshift__, lhs, rhs), rhs)


class ShRUI(MaybeExact, name=dialect / "shrui", traits=[ir.Pure]):
    """Shift right, filling with zeros."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return _shifted(lhs.lshr(rhs), rhs).poison_if(self.exact and lhs.trailing_zeros().ult(rhs))


class ShRSI(MaybeExact, name=dialect / "shrsi", traits=[ir.Pure]):
    """Shift right, filling with the sign bit."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return _shifted(lhs.ashr(rhs), rhs).poison_if(self.exact and lhs.trailing_zeros().ult(rhs))


def bool_like(type_: ir.Type) -> ir.Type:
    return ir.with_element_type(type_, ir.i1)


class Extended(ir.Op, traits=[ir.Pure, ir.Commutative, ir.Elementwise]):
    lhs: ir.Operand[ir.IntegerLike]
    rhs: ir.Operand[ir.IntegerLike]


class AddUIExtended(
    Extended,
    name=dialect / "addui_extended",
    traits=[ir.FoldsPoison, ir.TypesMatch("lhs", "rhs", "sum"), ir.TypeFrom("overflow", "lhs", bool_like)],
    syntax="$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)",
):
    """Unsigned addition, with its carry."""

    sum: ir.Result[ir.IntegerLike] = ir.inferred()
    overflow: ir.Result[ir.BoolLike] = ir.inferred()

    def semantics(self, lhs: Bits, rhs: Bits) -> tuple[Bits, Bits]:
        return lhs + rhs, (lhs + rhs).ult(lhs)

    def result_names(self) -> Sequence[str]:
        return "sum", "overflow"


class MulExtended(Extended, traits=[ir.FoldsPoison, ir.SameType], syntax="$lhs `,` $rhs attr-dict `:` type($lhs)"):
    low: ir.Result[ir.IntegerLike] = ir.inferred()
    high: ir.Result[ir.IntegerLike] = ir.inferred()

    @staticmethod
    def halves(extend: Callable[[Bits, int], Bits], lhs: Bits, rhs: Bits) -> tuple[Bits, Bits]:
        product = extend(lhs, 2 * lhs.width) * extend(rhs, 2 * lhs.width)
        return lhs * rhs, product.lshr(lhs.width).trunc(lhs.type)

    def result_names(self) -> Sequence[str]:
        return "low", "high"


class MulSIExtended(MulExtended, name=dialect / "mulsi_extended"):
    """Both halves of the signed product."""

    def semantics(self, lhs: Bits, rhs: Bits) -> tuple[Bits, Bits]:
        return self.halves(Bits.sext, lhs, rhs)


class MulUIExtended(MulExtended, name=dialect / "mului_extended"):
    """Both halves of the unsigned product."""

    def semantics(self, lhs: Bits, rhs: Bits) -> tuple[Bits, Bits]:
        return self.halves(Bits.zext, lhs, rhs)
