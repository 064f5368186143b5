"""Arithmetic, comparison and selection.

mlir-opt leaves constant folding to LLVM, except for scalar `or`, `shl` and `zext`, and so do these ops.
"""

from typing import Annotated, TypeVar

import refold.extend as ir
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import BoolLike, Comparable, Compatible, FloatLike, IntegerLike
from refold.dialects.llvm.enums import FastMath, FCmpPredicate, ICmpPredicate, Overflow
from refold.extend import EnumCodec, Term, apply_function, under_flags

AnyTerm = TypeVar("AnyTerm", bound=Term)


def unfolded(term: AnyTerm) -> AnyTerm:
    return term.unfolded_if(True)


def folded_if_scalar(term: AnyTerm) -> AnyTerm:
    return term.unfolded_if(isinstance(term.type, ir.VectorType))


class _OverflowCodec(EnumCodec):
    """`overflow<nsw, nuw>`, stored as an integer."""

    def is_next(self, p: ir.AttributeParser) -> bool:
        return p.at("overflow")

    def parse(self, p: ir.AttributeParser) -> ir.Attribute:
        p.expect("overflow")
        p.expect("<")
        flags = super().parse(p)
        p.expect(">")
        return flags

    def print(self, p: ir.AttributePrinter, attribute: ir.Attribute) -> None:
        p.write("overflow<")
        super().print(p, attribute)
        p.write(">")


class _QuotedCodec(EnumCodec):
    def print(self, p: ir.AttributePrinter, attribute: ir.Attribute) -> None:
        p.string(self.syntax.spellings[self.decode(attribute)])


class WithOverflow(ir.Expr):
    """An op that gives poison for the kinds of wrapping in `overflow_flags`."""

    overflow_flags: Annotated[Overflow, _OverflowCodec(Overflow)] = ir.field(
        default=Overflow.none, name="overflowFlags", kw_only=True
    )

    def unless_wrapped(self, result: ir.Bits, signed: ir.Bit, unsigned: ir.Bit) -> ir.Bits:
        flags = self.overflow_flags
        return result.poison_if(signed & (Overflow.nsw in flags)).poison_if(unsigned & (Overflow.nuw in flags))


class WithFastMath(ir.Op):
    """An op that may assume what `fastmath` says of its floats."""

    fastmath: FastMath = ir.field(default=FastMath.none, name="fastmathFlags", kw_only=True)

    def flagged(self, result: AnyTerm, *operands: ir.Float) -> AnyTerm:
        return unfolded(under_flags(self.fastmath, result, *operands))

    def applied(self, function: str, *operands: ir.Float) -> ir.Float:
        return self.flagged(apply_function(self.fastmath, function, *operands), *operands)


# Integers


class IntegerBinary(ir.Expr, traits=[ir.NoMemoryEffect, ir.SameType], syntax="$lhs `,` $rhs attr-dict `:` type($res)"):
    lhs: ir.Operand[IntegerLike]
    rhs: ir.Operand[IntegerLike]
    res: ir.Result[IntegerLike] = ir.inferred()


class _Wrapping(
    IntegerBinary, WithOverflow, traits=[ir.Pure], syntax="$lhs `,` $rhs ($overflow_flags^)? attr-dict `:` type($res)"
):
    def compute(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        raise NotImplementedError

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        result, wide = self.compute(a, b), 2 * a.width
        signed = self.compute(a.sext(wide), b.sext(wide)) != result.sext(wide)
        unsigned = self.compute(a.zext(wide), b.zext(wide)) != result.zext(wide)
        return unfolded(self.unless_wrapped(result, signed, unsigned))


class Add(_Wrapping, name=dialect / "add", traits=[ir.Commutative]):
    """Integer sum."""

    def compute(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return a + b


class Sub(_Wrapping, name=dialect / "sub"):
    """Integer difference."""

    def compute(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return a - b


class Mul(_Wrapping, name=dialect / "mul", traits=[ir.Commutative]):
    """Integer product."""

    def compute(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return a * b


class Shl(_Wrapping, name=dialect / "shl"):
    """Shift left."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        result, too_far = a << b, b.uge(a.width)
        result = self.unless_wrapped(result, result.ashr(b) != a, result.lshr(b) != a)
        return folded_if_scalar(result.poison_if(too_far).unfolded_if(too_far))


class _Exact(IntegerBinary, syntax="(`exact` $is_exact^)? $lhs `,` $rhs attr-dict `:` type($res)"):
    is_exact: bool = ir.field(default=False, name="isExact")

    def shifted(self, result: ir.Bits, a: ir.Bits, amount: ir.Bits) -> ir.Bits:
        return unfolded(result.poison_if(amount.uge(a.width) | ((result << amount != a) & self.is_exact)))


def _is_safe_divisor(divisor: ir.Value, *, signed: bool) -> bool:
    value = ir.constant(divisor)
    return value is not None and ir.IntegerAttr.wrapping(value, ir.element_type(divisor.type)).signed not in (
        0,
        -signed,
    )


class LShr(_Exact, name=dialect / "lshr", traits=[ir.Pure]):
    """Shift right, filling with zeros."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return self.shifted(a.lshr(b), a, b)


class AShr(_Exact, name=dialect / "ashr", traits=[ir.Pure]):
    """Shift right, filling with the sign."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return self.shifted(a.ashr(b), a, b)


class UDiv(_Exact, name=dialect / "udiv"):
    """Unsigned quotient."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a.udiv(b).poison_if((a.urem(b) != 0) & self.is_exact).ub_if(b == 0))

    def can_speculate(self) -> bool:
        return _is_safe_divisor(self.rhs, signed=False)


class SDiv(_Exact, name=dialect / "sdiv"):
    """Signed quotient, rounded toward zero."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a.sdiv(b).poison_if((a.srem(b) != 0) & self.is_exact).ub_if(a.sdiv_traps(b)))

    def can_speculate(self) -> bool:
        return _is_safe_divisor(self.rhs, signed=True)


class URem(IntegerBinary, name=dialect / "urem"):
    """Unsigned remainder."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a.urem(b).ub_if(b == 0))

    def can_speculate(self) -> bool:
        return _is_safe_divisor(self.rhs, signed=False)


class SRem(IntegerBinary, name=dialect / "srem"):
    """Remainder with the sign of the dividend."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a.srem(b).ub_if(a.sdiv_traps(b)))

    def can_speculate(self) -> bool:
        return _is_safe_divisor(self.rhs, signed=True)


class And(IntegerBinary, name=dialect / "and", traits=[ir.Pure]):
    """Bitwise and."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a & b)


class XOr(IntegerBinary, name=dialect / "xor", traits=[ir.Pure]):
    """Bitwise exclusive or."""

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(a ^ b)


class Or(
    IntegerBinary,
    name=dialect / "or",
    traits=[ir.Pure],
    syntax="(`disjoint` $is_disjoint^)? $lhs `,` $rhs attr-dict `:` type($res)",
):
    """Bitwise or."""

    is_disjoint: bool = ir.field(default=False, name="isDisjoint")

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return folded_if_scalar((a | b).poison_if((a & b != 0) & self.is_disjoint))


# Floats


class FloatBinary(
    ir.Expr, WithFastMath, traits=[ir.Pure, ir.SameType], syntax="$lhs `,` $rhs attr-dict `:` type($res)"
):
    lhs: ir.Operand[FloatLike]
    rhs: ir.Operand[FloatLike]
    res: ir.Result[FloatLike] = ir.inferred()

    def semantics(self, a: ir.Float, b: ir.Float) -> ir.Float:
        return self.applied(self.name.removeprefix("llvm.f"), a, b)


class FAdd(FloatBinary, name=dialect / "fadd"):
    """Float sum."""


class FSub(FloatBinary, name=dialect / "fsub"):
    """Float difference."""


class FMul(FloatBinary, name=dialect / "fmul"):
    """Float product."""


class FDiv(FloatBinary, name=dialect / "fdiv"):
    """Float quotient."""


class FRem(FloatBinary, name=dialect / "frem"):
    """Float remainder, with the sign of the dividend."""


class FNeg(
    ir.Expr, WithFastMath, name=dialect / "fneg", traits=[ir.Pure, ir.SameType], syntax="$arg attr-dict `:` type($res)"
):
    """A float with its sign flipped."""

    arg: ir.Operand[FloatLike]
    res: ir.Result[FloatLike] = ir.inferred()

    def semantics(self, a: ir.Float) -> ir.Float:
        return self.applied("neg", a)


# Comparison and selection


class _Comparison(
    ir.Expr,
    traits=[ir.Pure, ir.TypesMatch("lhs", "rhs"), ir.TypeFrom("res", "lhs", lambda t: ir.with_element_type(t, ir.i1))],
    syntax="$predicate $lhs `,` $rhs attr-dict `:` type($lhs)",
):
    pass


_TESTS_EQUALITY = {ICmpPredicate.eq.value: True, ICmpPredicate.ne.value: False}  # members are slow to hash


class ICmp(_Comparison, name=dialect / "icmp"):
    """Compares integers or pointers."""

    predicate: Annotated[ICmpPredicate, _QuotedCodec(ICmpPredicate)]
    lhs: ir.Operand[Comparable]
    rhs: ir.Operand[Comparable]
    res: ir.Result[BoolLike] = ir.inferred()

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bit:
        name = self.predicate.name
        return unfolded(a == b if name == "eq" else a != b if name == "ne" else getattr(a, name)(b))

    def fold(self) -> ir.Folded:
        lhs, rhs, is_eq = self.lhs, self.rhs, _TESTS_EQUALITY.get(self.predicate._value_)
        if is_eq is None:
            return None
        if lhs is rhs:
            return self._everywhere(is_eq)
        sources = lhs.defining_op and lhs.defining_op.name, rhs.defining_op and rhs.defining_op.name
        if sources == ("llvm.alloca", "llvm.mlir.zero"):
            return self._everywhere(not is_eq)
        if sources == ("llvm.mlir.zero", "llvm.alloca"):
            self.set_operands(self.operands[::-1])
            return self
        return None

    def _everywhere(self, outcome: bool) -> ir.Attribute:
        bit = ir.true if outcome else ir.false
        return ir.DenseElementsAttr.splat(self.type, bit) if isinstance(self.type, ir.VectorType) else bit


class FCmp(_Comparison, WithFastMath, name=dialect / "fcmp"):
    """Compares floats. A predicate that starts with `u` also holds if either is NaN."""

    predicate: Annotated[FCmpPredicate, _QuotedCodec(FCmpPredicate)]
    lhs: ir.Operand[FloatLike]
    rhs: ir.Operand[FloatLike]
    res: ir.Result[BoolLike] = ir.inferred()

    def semantics(self, a: ir.Float, b: ir.Float) -> ir.Bit:
        unordered = a.is_nan() | b.is_nan()
        equal, less, greater = a.eq(b), a.lt(b), b.lt(a)
        whole = {"false": equal.zero(), "true": equal.ones(), "ord": ~unordered, "uno": unordered}
        if (name := self.predicate.name) in whole:
            return self.flagged(whole[name], a, b)
        ordered = {
            "eq": equal,
            "lt": less,
            "gt": greater,
            "le": less | equal,
            "ge": greater | equal,
            "ne": less | greater,
        }
        return self.flagged(ordered[name[1:]] | (unordered & name.startswith("u")), a, b)


class Select(
    ir.Expr,
    WithFastMath,
    name=dialect / "select",
    traits=[ir.Pure, ir.TypesMatch("true_value", "false_value", "res")],
    syntax="operands attr-dict `:` type($condition) `,` type($res)",
):
    """One of two values, by a condition."""

    condition: ir.Operand[BoolLike]
    true_value: ir.Operand[Compatible]
    false_value: ir.Operand[Compatible]
    res: ir.Result[Compatible] = ir.inferred()

    def semantics(self, condition: ir.Bit, if_true: Term, if_false: Term) -> Term:
        return self.flagged(condition.select(if_true, if_false))  # the flags say nothing of the value not chosen


class Freeze(ir.Expr, name=dialect / "freeze", traits=[ir.Pure, ir.SameType], syntax="$val attr-dict `:` type($val)"):
    """Its operand, or some fixed value if that is undefined or poison."""

    val: ir.Operand[Compatible]
    res: ir.Result[Compatible] = ir.inferred()
