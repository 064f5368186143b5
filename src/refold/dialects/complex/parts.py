"""Real and complex numbers whose operators insert ops, so that formulas read as formulas."""

from collections.abc import Callable
from functools import cached_property

import refold.extend as ir
from refold.dialects import arith, math
from refold.dialects.arith import CmpFPredicate, FastMath
from refold.dialects.complex import ops


class Real:
    """A float. Its ops have `flags`."""

    def __init__(self, builder: ir.Builder, source: ir.ValueLike, flags: FastMath = FastMath.none) -> None:
        self.builder, self.value, self.flags = builder, builder.value(source), flags

    def like(self, other: "Real | ir.ValueLike | float") -> "Real":
        if isinstance(other, int | float):
            other = arith.Constant.of(other, self.value.type)
        return other if isinstance(other, Real) else Real(self.builder, other, self.flags)

    def apply(self, op_class: Callable[..., ir.Expr], *others: "Real | float") -> "Real":
        return self.like(op_class(self.value, *[self.like(other).value for other in others], fastmath=self.flags))

    def converted(self, type_: ir.Type) -> "Real":
        widths = ir.bit_width(self.value.type), ir.bit_width(type_)
        cast = arith.ExtF if widths[0] < widths[1] else arith.TruncF
        return self if type_ is self.value.type else self.like(cast(self.value, type_))

    def __add__(self, other: "Real | float") -> "Real":
        return self.apply(arith.AddF, other)

    def __sub__(self, other: "Real | float") -> "Real":
        return self.apply(arith.SubF, other)

    def __mul__(self, other: "Real | float") -> "Real":
        return self.apply(arith.MulF, other)

    def __truediv__(self, other: "Real | float") -> "Real":
        return self.apply(arith.DivF, other)

    def __neg__(self) -> "Real":
        return self.apply(arith.NegF)

    def __abs__(self) -> "Real":
        return self.apply(math.AbsF)

    def compare(self, predicate: CmpFPredicate, other: "Real | float") -> "Condition":
        return Condition(self.builder, arith.CmpF(predicate, self.value, self.like(other).value))

    def __lt__(self, other: "Real | float") -> "Condition":
        return self.compare(CmpFPredicate.olt, other)

    def __gt__(self, other: "Real | float") -> "Condition":
        return self.compare(CmpFPredicate.ogt, other)

    def equals(self, other: "Real | float") -> "Condition":
        return self.compare(CmpFPredicate.oeq, other)

    def is_infinite(self) -> "Condition":
        return abs(self).equals(float("inf"))

    def unless(self, condition: "Condition", instead: "Real | float") -> "Real":
        return self.like(arith.Select(condition.value, self.like(instead).value, self.value))


class Condition:
    """An `i1`."""

    def __init__(self, builder: ir.Builder, source: ir.ValueLike) -> None:
        self.builder, self.value = builder, builder.value(source)

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(self.builder, arith.AndI(self.value, other.value))

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(self.builder, arith.OrI(self.value, other.value))


class Number:
    """A complex number, by its parts."""

    def __init__(self, re: Real, im: Real) -> None:
        self.re, self.im = re, im

    def is_zero(self) -> Condition:
        return self.re.equals(0) & self.im.equals(0)

    def is_infinite(self) -> Condition:
        return self.re.is_infinite() | self.im.is_infinite()

    def unless(self, condition: Condition, re: Real | float, im: Real | float) -> "Number":
        return Number(self.re.unless(condition, re), self.im.unless(condition, im))

    def times_i(self) -> "Number":
        return Number(-self.im, self.re)

    def over_i(self) -> "Number":
        return Number(self.im, -self.re)

    def __add__(self, other: "Number") -> "Number":
        return Number(self.re + other.re, self.im + other.im)

    def __sub__(self, other: "Number") -> "Number":
        return Number(self.re - other.re, self.im - other.im)

    def __mul__(self, other: "Number") -> "Number":
        return Number(self.re * other.re - self.im * other.im, self.im * other.re + self.re * other.im)


class Operand(Number):
    """A value of complex type. Each part is taken out when it is first used, and widened to `part_type`."""

    def __init__(self, builder: ir.Builder, value: ir.Value, part_type: ir.Type, flags: FastMath) -> None:
        self.builder, self.value, self.part_type, self.flags = builder, value, part_type, flags

    def _part(self, op_class: type[ops.Re | ops.Im]) -> Real:
        return Real(self.builder, op_class(self.value), self.flags).converted(self.part_type)

    @cached_property
    def re(self) -> Real:  # type: ignore[override]
        return self._part(ops.Re)

    @cached_property
    def im(self) -> Real:  # type: ignore[override]
        return self._part(ops.Im)
