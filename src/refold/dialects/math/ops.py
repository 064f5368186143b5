"""Elementary functions, rounding, classification and bit counts."""

from collections.abc import Sequence
from typing import ClassVar

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith.floating import FloatBinary, FloatFunction, FloatUnary
from refold.dialects.arith.integer import IntegerBinary, bool_like
from refold.extend import Bit, Bits, DefinedIf, Float, apply_function

dialect = ir.Dialect("math", models="refold.dialects.math")
dialect.materializer(arith.materialize)


def _unfolded_unless_c_float(result: Float) -> Float:
    """mlir-opt folds these by calling the C library, so only in the formats that C has."""
    return result.unfolded_if(result.scalar_type not in (ir.f32, ir.f64))


# Elementary functions


class Elementary(FloatFunction):
    """The function of the C library that has the op's name, unless `function` gives another."""

    function = ""

    def is_left_alone(self, x: Float) -> Bit | bool:
        """Where the op is not folded, beyond formats that C lacks."""
        return False

    def compute(self, *operands: Float) -> Float:
        result = apply_function(self.fastmath, self.function or self.name.removeprefix("math."), *operands)
        return _unfolded_unless_c_float(result).unfolded_if(self.is_left_alone(operands[0]))


class OfNonNegative(Elementary, FloatUnary):
    def is_left_alone(self, x: Float) -> Bit:
        return x.is_negative()


class NeverFolded(Elementary, FloatUnary):
    def is_left_alone(self, x: Float) -> bool:
        return True


class Sin(Elementary, FloatUnary, name=dialect / "sin"):
    """The sine of an angle in radians."""


class Cos(Elementary, FloatUnary, name=dialect / "cos"):
    """The cosine of an angle in radians."""


class Tan(Elementary, FloatUnary, name=dialect / "tan"):
    """The tangent of an angle in radians."""


class Asin(Elementary, FloatUnary, name=dialect / "asin"):
    """The inverse sine."""


class Acos(Elementary, FloatUnary, name=dialect / "acos"):
    """The inverse cosine."""


class Atan(Elementary, FloatUnary, name=dialect / "atan"):
    """The inverse tangent."""


class Sinh(Elementary, FloatUnary, name=dialect / "sinh"):
    """The hyperbolic sine."""


class Cosh(Elementary, FloatUnary, name=dialect / "cosh"):
    """The hyperbolic cosine."""


class Tanh(Elementary, FloatUnary, name=dialect / "tanh"):
    """The hyperbolic tangent."""


class Asinh(Elementary, FloatUnary, name=dialect / "asinh"):
    """The inverse hyperbolic sine."""


class Acosh(Elementary, FloatUnary, name=dialect / "acosh"):
    """The inverse hyperbolic cosine."""


class Atanh(Elementary, FloatUnary, name=dialect / "atanh"):
    """The inverse hyperbolic tangent."""


class Erf(Elementary, FloatUnary, name=dialect / "erf"):
    """The error function."""


class Erfc(Elementary, FloatUnary, name=dialect / "erfc"):
    """One minus the error function."""


class Exp(Elementary, FloatUnary, name=dialect / "exp"):
    """e to the power of the operand."""


class Exp2(Elementary, FloatUnary, name=dialect / "exp2"):
    """Two to the power of the operand."""


class ExpM1(Elementary, FloatUnary, name=dialect / "expm1"):
    """`exp(x) - 1`, accurate near zero."""


class Log(OfNonNegative, name=dialect / "log"):
    """The natural logarithm."""


class Log2(OfNonNegative, name=dialect / "log2"):
    """The logarithm to base two."""


class Log10(OfNonNegative, name=dialect / "log10"):
    """The logarithm to base ten."""


class Sqrt(OfNonNegative, name=dialect / "sqrt"):
    """The square root."""


class Log1p(Elementary, FloatUnary, name=dialect / "log1p"):
    """`log(1 + x)`, accurate near zero."""

    def is_left_alone(self, x: Float) -> Bit:
        return (x + 1).is_negative()


class Cbrt(NeverFolded, name=dialect / "cbrt"):
    """The cube root."""


class Rsqrt(NeverFolded, name=dialect / "rsqrt"):
    """The reciprocal of the square root."""


class PowF(Elementary, FloatBinary, name=dialect / "powf"):
    """A float to the power of a float."""

    function = "pow"


class Atan2(Elementary, FloatBinary, name=dialect / "atan2"):
    """The angle of the point whose y is `lhs` and whose x is `rhs`."""


class Sincos(
    ir.Op,
    name=dialect / "sincos",
    traits=[ir.Pure, ir.SameType, ir.Elementwise],
    syntax="$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input)",
):
    """The sine and the cosine of one angle."""

    input: ir.Operand[ir.FloatLike]
    sin: ir.Result[ir.FloatLike] = ir.inferred()
    cos: ir.Result[ir.FloatLike] = ir.inferred()
    fastmath: arith.FastMath = arith.FastMath.none

    def semantics(self, x: Float) -> tuple[Float, ...]:
        return tuple(self.fastmath.applied(x.apply(function), x).unfolded_if(True) for function in ("sin", "cos"))

    def result_names(self) -> Sequence[str]:
        return "sin", "cos"


class FPowI(
    ir.Expr,
    name=dialect / "fpowi",
    traits=[ir.Pure, ir.SameShape, ir.Elementwise, ir.TypesMatch("lhs", "result")],
    syntax="$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
):
    """A float to the power of a signed integer."""

    lhs: ir.Operand[ir.FloatLike]
    rhs: ir.Operand[ir.IntegerLike]
    result: ir.Result[ir.FloatLike] = ir.inferred()
    fastmath: arith.FastMath = arith.FastMath.none

    def semantics(self, lhs: Float, rhs: Bits) -> Float:
        # The sign comes from the integer, whose parity a float may lose.
        magnitude = abs(lhs).convert(ir.f64).apply("pow", rhs.to_float(ir.f64, signed=True)).convert(lhs.type)
        signed = lhs.with_either_zero() if arith.FastMath.nsz in self.fastmath else lhs
        result = (signed.is_negative() & (rhs & 1 == 1)).select(-magnitude, magnitude)
        return self.fastmath.applied(result, lhs).unfolded_if(True)


# Exact float operations


class AbsF(FloatUnary, name=dialect / "absf"):
    """Clears the sign."""

    function = "abs"


class CopySign(FloatBinary, name=dialect / "copysign"):
    """The magnitude of `lhs` with the sign of `rhs`."""

    function = "copysign"


class Ternary(ir.Expr, traits=[ir.Pure, ir.SameType, ir.Elementwise]):
    result: ir.Result[ir.FloatLike] = ir.inferred()
    fastmath: arith.FastMath = ir.field(default=arith.FastMath.none, kw_only=True)


class Fma(
    Ternary, name=dialect / "fma", syntax="$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
):
    """`a * b + c`, rounded once."""

    a: ir.Operand[ir.FloatLike]
    b: ir.Operand[ir.FloatLike]
    c: ir.Operand[ir.FloatLike]

    def semantics(self, a: Float, b: Float, c: Float) -> Float:
        return self.fastmath.applied(a.apply("fma", b, c), a, b, c).unfolded_if(True)


class ClampF(
    Ternary,
    name=dialect / "clampf",
    syntax="$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
):
    """The float between `min` and `max` that is nearest to `value`; poison if there is none."""

    value: ir.Operand[ir.FloatLike]
    min: ir.Operand[ir.FloatLike]
    max: ir.Operand[ir.FloatLike]

    def semantics(self, value: Float, low: Float, high: Float) -> Float:
        result = value.apply("minimum", high).apply("maximum", low).poison_if(high.lt(low))
        return self.fastmath.applied(result, value, low, high).unfolded_if(True)


class Rounding(FloatUnary):
    mode: ClassVar[int]

    def compute(self, *operands: Float) -> Float:
        result = operands[0].rounded(self.mode)
        return _unfolded_unless_c_float(result) if self.mode in (ir.TOWARD_ZERO, ir.NEAREST_AWAY) else result


class Ceil(Rounding, name=dialect / "ceil"):
    """Rounds up to a whole number."""

    mode = ir.UPWARD


class Floor(Rounding, name=dialect / "floor"):
    """Rounds down to a whole number."""

    mode = ir.DOWNWARD


class Trunc(Rounding, name=dialect / "trunc"):
    """Rounds toward zero to a whole number."""

    mode = ir.TOWARD_ZERO


class Round(Rounding, name=dialect / "round"):
    """Rounds to the nearest whole number, with ties away from zero."""

    mode = ir.NEAREST_AWAY


class RoundEven(Rounding, name=dialect / "roundeven"):
    """Rounds to the nearest whole number, with ties to even."""

    mode = ir.NEAREST_EVEN


class Classification(
    ir.Expr,
    traits=[ir.Pure, ir.Elementwise, ir.TypeFrom("result", "input", bool_like)],
    syntax="$input attr-dict `:` type($input)",
):
    input: ir.Operand[ir.FloatLike]
    result: ir.Result[ir.BoolLike] = ir.inferred()
    fastmath: arith.FastMath = arith.FastMath.none


class IsNaN(Classification, name=dialect / "isnan"):
    """Whether a float is a NaN."""

    def semantics(self, x: Float) -> Bit:
        return self.fastmath.applied(x.is_nan(), x)


class IsInf(Classification, name=dialect / "isinf"):
    """Whether a float is an infinity."""

    def semantics(self, x: Float) -> Bit:
        return self.fastmath.applied(x.is_inf(), x)


class IsFinite(Classification, name=dialect / "isfinite"):
    """Whether a float is neither a NaN nor an infinity."""

    def semantics(self, x: Float) -> Bit:
        return self.fastmath.applied(~(x.is_nan() | x.is_inf()), x)


class IsNormal(Classification, name=dialect / "isnormal"):
    """Whether a float is finite, and neither zero nor subnormal."""

    def semantics(self, x: Float) -> Bit:
        return self.fastmath.applied(~(x.is_nan() | x.is_inf() | x.is_zero() | x.is_subnormal()), x)


# Integers


class IntegerUnary(
    ir.Expr, traits=[ir.Pure, ir.SameType, ir.Elementwise, ir.FoldsPoison], syntax="$input attr-dict `:` type($result)"
):
    input: ir.Operand[ir.IntegerLike]
    result: ir.Result[ir.IntegerLike] = ir.inferred()


class AbsI(IntegerUnary, name=dialect / "absi"):
    """The magnitude of a signed integer. The minimum stays as it is."""

    def semantics(self, x: Bits) -> Bits:
        return x.slt(0).select(-x, x)


class CountLeadingZeros(IntegerUnary, name=dialect / "ctlz"):
    """The number of zeros above the highest one."""

    def semantics(self, x: Bits) -> Bits:
        return x.leading_zeros()


class CountTrailingZeros(IntegerUnary, name=dialect / "cttz"):
    """The number of zeros below the lowest one."""

    def semantics(self, x: Bits) -> Bits:
        return x.trailing_zeros()


class CtPop(IntegerUnary, name=dialect / "ctpop"):
    """The number of ones."""

    def semantics(self, x: Bits) -> Bits:
        return x.count_ones()


_WIDEST_POWER = 4096  # the time for a power grows with the cube of the width


def _divides_by_no_zero(op: ir.Operation) -> bool:
    base, exponent = map(ir.constant, op.operands)
    return bool(base) or (exponent is not None and exponent >= 0)


class IPowI(IntegerBinary, name=dialect / "ipowi", traits=[ir.Pure, ir.FoldsPoison, DefinedIf(_divides_by_no_zero)]):
    """A signed integer to the power of another, rounded toward zero."""

    def semantics(self, base: Bits, exponent: Bits) -> Bits | None:
        if base.width > _WIDEST_POWER:
            return None
        vanishes = exponent.slt(0) & (base != 1) & (base != -1)
        return vanishes.select(base.zero(), base.power(exponent)).ub_if(exponent.slt(0) & (base == 0))
