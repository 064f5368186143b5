"""Arithmetic on `index`, whose width the target decides.

It runs at 64 bits, and its rules are proved at 32 too. An op is folded only where a 32-bit target would get
the same low bits.
"""

from collections.abc import Callable, Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects.arith.comparison import IntegerRelation
from refold.extend import Bit, Bits, term_width

dialect = ir.Dialect("index", models="refold.dialects.index")

NARROWEST = 32


def narrowed(x: Bits) -> Bits:
    """What the narrowest target sees of `x`."""
    return x.trunc(NARROWEST)


class Constant(ir.Expr, name=dialect / "constant", traits=[ir.Pure, ir.ConstantLike], syntax="attr-dict $value"):
    """An index."""

    value: ir.IndexProperty
    result: ir.Result[ir.Index] = ir.inferred()

    def result_names(self) -> Sequence[str]:
        return (f"idx{self.value}",)


class BoolConstant(
    ir.Expr, name=dialect / "bool.constant", traits=[ir.Pure, ir.ConstantLike], syntax="attr-dict $value"
):
    """The outcome of a comparison."""

    value: ir.BoolProperty
    result: ir.Result[ir.I1] = ir.inferred()

    def result_names(self) -> Sequence[str]:
        return ("true" if self.value else "false",)


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    if not isinstance(value, ir.IntegerAttr) or value.type is not type_:
        return None
    return Constant(value.value) if type_ is ir.index else BoolConstant(bool(value.value)) if type_ is ir.i1 else None


class SizeOf(ir.Expr, name=dialect / "sizeof", traits=[ir.Pure], syntax="attr-dict"):
    """The width of an index, in bits."""

    result: ir.Result[ir.Index] = ir.inferred()

    def semantics(self) -> Bits:
        return ir.lit(term_width(ir.index), ir.index).unfolded_if(True)


class Binary(ir.Expr, traits=[ir.NoMemoryEffect], syntax="$lhs `,` $rhs attr-dict"):
    lhs: ir.Operand[ir.Index]
    rhs: ir.Operand[ir.Index]
    result: ir.Result[ir.Index] = ir.inferred()

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        """The result at the operands' width."""
        raise NotImplementedError

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        result = self.compute(lhs, rhs)
        return result.unfolded_if(narrowed(result) != self.compute(narrowed(lhs), narrowed(rhs)))


class Associative(Binary, traits=[ir.Pure, ir.Commutative]):
    pass


class Add(Associative, name=dialect / "add"):
    """Addition."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs + rhs


class Sub(Binary, name=dialect / "sub", traits=[ir.Pure]):
    """Subtraction."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs - rhs


class Mul(Associative, name=dialect / "mul"):
    """Multiplication."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs * rhs


class And(Associative, name=dialect / "and"):
    """Bitwise and."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs & rhs


class Or(Associative, name=dialect / "or"):
    """Bitwise or."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs | rhs


class XOr(Associative, name=dialect / "xor"):
    """Bitwise exclusive or."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs ^ rhs


class MaxS(Associative, name=dialect / "maxs"):
    """The greater of two signed indices."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.smax(rhs)


class MaxU(Associative, name=dialect / "maxu"):
    """The greater of two unsigned indices."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umax(rhs)


class MinS(Associative, name=dialect / "mins"):
    """The lesser of two signed indices."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.smin(rhs)


class MinU(Associative, name=dialect / "minu"):
    """The lesser of two unsigned indices."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umin(rhs)


class Partial(Binary):
    """An op that some operands make undefined."""

    def traps(self, lhs: Bits, rhs: Bits) -> Bit:
        return rhs == 0

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return super().semantics(lhs, rhs).ub_if(self.traps(lhs, rhs)).unfolded_if(narrowed(rhs) == 0)


class SignedQuotient(Partial):
    def traps(self, lhs: Bits, rhs: Bits) -> Bit:
        return lhs.sdiv_traps(rhs)


class DivS(SignedQuotient, name=dialect / "divs"):
    """Signed division, rounded toward zero."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.sdiv(rhs)


class CeilDivS(SignedQuotient, name=dialect / "ceildivs"):
    """Signed division, rounded up."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ceil_sdiv(rhs)


class FloorDivS(SignedQuotient, name=dialect / "floordivs"):
    """Signed division, rounded down."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.floor_sdiv(rhs)


class RemS(Partial, name=dialect / "rems"):
    """The remainder of `divs`."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.srem(rhs)


class DivU(Partial, name=dialect / "divu"):
    """Unsigned division, rounded down."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.udiv(rhs)


class CeilDivU(Partial, name=dialect / "ceildivu"):
    """Unsigned division, rounded up."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ceil_udiv(rhs)


class RemU(Partial, name=dialect / "remu"):
    """The remainder of `divu`."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.urem(rhs)


class Shift(Binary, traits=[ir.Pure]):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return super().semantics(lhs, rhs).poison_if(rhs.uge(rhs.width)).unfolded_if(rhs.uge(NARROWEST))


class Shl(Shift, name=dialect / "shl"):
    """Shift left."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs << rhs


class ShrS(Shift, name=dialect / "shrs"):
    """Shift right, filling with the sign bit."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ashr(rhs)


class ShrU(Shift, name=dialect / "shru"):
    """Shift right, filling with zeros."""

    def compute(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.lshr(rhs)


IntegerOrIndex = Annotated[
    ir.Type, ir.Constraint("integer or index", lambda t: isinstance(t, ir.IntegerType | ir.IndexType))
]


class Cast(ir.Expr, traits=[ir.Pure], syntax="$input attr-dict `:` type($input) `to` type($output)"):
    input: ir.Operand[IntegerOrIndex]
    output: ir.Result[IntegerOrIndex]

    def verify_signature(self) -> None:
        if (self.input.type is ir.index) == (self.type is ir.index):
            raise self.error(f"operand type '{self.input.type}' and result type '{self.type}' are cast incompatible")

    def converted(self, extend: Callable[[Bits, ir.Type], Bits], x: Bits) -> Bits:
        result = extend(x, self.type)
        return result.unfolded_if(x.type is ir.index and result != extend(narrowed(x), self.type))


class CastS(Cast, name=dialect / "casts"):
    """Converts to or from `index`, by sign extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return self.converted(Bits.sext, x)


class CastU(Cast, name=dialect / "castu"):
    """Converts to or from `index`, by zero extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return self.converted(Bits.zext, x)


@ir.enumeration(dialect / "cmp_predicate", syntax="$value")
class CmpPredicate(IntegerRelation):
    """How `cmp` compares: for equality, or in signed or unsigned order."""

    eq = 0
    ne = 1
    slt = 2
    sle = 3
    sgt = 4
    sge = 5
    ult = 6
    ule = 7
    ugt = 8
    uge = 9


class Cmp(ir.Expr, name=dialect / "cmp", traits=[ir.Pure], syntax="$pred `(` $lhs `,` $rhs `)` attr-dict"):
    """Compares indices."""

    pred: CmpPredicate
    lhs: ir.Operand[ir.Index]
    rhs: ir.Operand[ir.Index]
    result: ir.Result[ir.I1] = ir.inferred()

    def semantics(self, lhs: Bits, rhs: Bits) -> Bit:
        outcome = self.pred.holds(lhs, rhs)
        return outcome.unfolded_if(outcome != self.pred.holds(narrowed(lhs), narrowed(rhs)))
