"""Formulas for common functions that work on whole vectors, where the C library takes one lane at a time.

In f32 each is within 2 units in the last place, for subnormal numbers too, and keeps infinities and NaN. Narrower
floats are computed in f32. The coefficients that are written out are minimax fits, on the stated ranges.
"""

from collections.abc import Callable, Sequence
from math import factorial, inf, nan, pi

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.math import ops

_Is = arith.CmpFPredicate

_LOG2_E = 1.44269504
_LN_2 = 0.693359375, -2.12194440e-4  # the first part is short, so that its small multiples are exact
_ROUNDER = 1.5 * 2**23  # adding it leaves a whole number, which is also in the low bits of the sum
_FRACTION_BITS = 23
_ONE_BITS, _ROOT_HALF_BITS = 0x3F800000, 0x3F3504F3

_EXP = 0.50000001, 0.166665181, 0.0416661945, 0.00836898052, 0.00139513442  # (e^r - 1 - r) / r², |r| < ln 2 / 2
_LOG = 0.666667771, 0.399774433, 0.298745997  # (2 atanh s - 2s) / s³ in s², |s| < 0.172
_TANH = -0.333332837, 0.133314849, -0.053742934, 0.0206486461, -0.00571477262  # (tanh x - x) / x³ in x², |x| < 0.625
# erf x / x - 1 in x², |x| < 1
_ERF = 0.128379166, -0.376126271, 0.112836002, -0.0268544446, 0.00518953534, -0.000802084128, 7.88911953e-05
# log2 erfc x in x - 1, 1 < x < 4
_ERFC = -2.66841672, -3.80722337, -1.2163759, -0.0598121776, 0.0141538233, -0.00253988706, 0.000240469864
_EXP2 = 1.0, 0.693147206, 0.240226513, 0.0555032772, 0.00961800378, 0.00134002935, 0.000154764375  # 2^r, |r| < 1/2
_EXPM1 = tuple(1 / factorial(n) for n in range(2, 9))  # (e^r - 1 - r) / r²
_SIN = tuple((-1) ** n / factorial(2 * n + 1) for n in range(1, 5))  # (sin r - r) / r³ in r², |r| < π/4
_COS = tuple((-1) ** n / factorial(2 * n) for n in range(1, 6))  # (cos r - 1) / r² in r²
_HALF_PI = 1.5707963267341256, 6.077100506506192e-11  # the first part has 33 bits, so multiples up to 2^20 are exact


def multiply_add(a: ir.ValueLike, b: ir.ValueLike, c: ir.ValueLike) -> arith.AddF:
    """`a * b + c`, which rounds once or twice, as is faster."""
    contract = arith.FastMath.contract
    return arith.AddF(arith.MulF(a, b, fastmath=contract), c, fastmath=contract)


class _Formulas:
    """On values of one type, whose elements are f32."""

    def __init__(self, type_: ir.Type) -> None:
        self.type, self.bits = type_, ir.with_element_type(type_, ir.i32)

    def number(self, value: float) -> arith.Constant:
        return arith.Constant.of(value, self.type)

    def integer(self, value: int) -> arith.Constant:
        return arith.Constant.of(value, self.bits)

    def where(
        self, x: ir.Expr | ir.Value, order: _Is, limit: float, then: ir.ValueLike, other: ir.ValueLike
    ) -> ir.Expr:
        return arith.Select(arith.CmpF(order, x, self.number(limit)), then, other)

    def polynomial(self, x: ir.ValueLike, coefficients: Sequence[float]) -> ir.Expr:
        total: ir.Expr = self.number(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = multiply_add(total, x, self.number(coefficient))
        return total

    def power_of_two(self, exponent: ir.ValueLike) -> ir.Expr:
        moved = arith.ShLI(exponent, self.integer(_FRACTION_BITS))
        return arith.Bitcast(arith.AddI(moved, self.integer(_ONE_BITS)), self.type)

    def reduced(self, x: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        """A small `r` and an integer `n`, for which x is r + n ln 2."""
        rounded = multiply_add(x, self.number(_LOG2_E), self.number(_ROUNDER))
        whole = arith.SubF(rounded, self.number(_ROUNDER))
        r = multiply_add(whole, self.number(-_LN_2[1]), multiply_add(whole, self.number(-_LN_2[0]), x))
        return r, arith.SubI(arith.Bitcast(rounded, self.bits), arith.Bitcast(self.number(_ROUNDER), self.bits))

    def exp(self, given: ir.Expr | ir.Value) -> ir.Expr:
        # What gives 0 is kept out of the arithmetic, as processors are slow to underflow.
        vanishes = arith.CmpF(_Is.olt, given, self.number(-104))
        x = arith.Select(vanishes, self.number(0), self.where(given, _Is.ogt, 89, self.number(89), given))
        r, exponent = self.reduced(x)
        near_one = arith.AddF(multiply_add(arith.MulF(r, r), self.polynomial(r, _EXP), r), self.number(1))
        # Two factors reach the largest and the subnormal numbers.
        half = arith.ShRSI(exponent, self.integer(1))
        scaled = arith.MulF(
            arith.MulF(near_one, self.power_of_two(half)), self.power_of_two(arith.SubI(exponent, half))
        )
        return arith.Select(vanishes, self.number(0), scaled)

    def log(self, x: ir.Expr | ir.Value) -> ir.Expr:
        is_subnormal = arith.CmpF(_Is.olt, x, self.number(2**-126))
        bits = arith.Bitcast(arith.Select(is_subnormal, arith.MulF(x, self.number(2**_FRACTION_BITS)), x), self.bits)
        exponent = arith.ShRSI(arith.SubI(bits, self.integer(_ROOT_HALF_BITS)), self.integer(_FRACTION_BITS))
        near_one = arith.Bitcast(arith.SubI(bits, arith.ShLI(exponent, self.integer(_FRACTION_BITS))), self.type)
        lost = arith.Select(is_subnormal, self.number(_FRACTION_BITS), self.number(0))
        whole, f = arith.SubF(arith.SIToFP(exponent, self.type), lost), arith.SubF(near_one, self.number(1))
        # log(1 + f) is 2 atanh s, and 2s is f - sf, of which f is exact.
        s = arith.DivF(f, arith.AddF(f, self.number(2)))
        square = arith.MulF(s, s)
        rest = multiply_add(
            s,
            multiply_add(square, self.polynomial(square, _LOG), arith.NegF(f)),
            arith.MulF(whole, self.number(_LN_2[1])),
        )
        finite = multiply_add(whole, self.number(_LN_2[0]), arith.AddF(f, rest))
        others = self.where(x, _Is.oeq, 0, self.number(-inf), self.number(nan))
        return self.where(x, _Is.ogt, 0, self.where(x, _Is.oeq, inf, x, finite), others)

    def expm1(self, given: ir.Expr | ir.Value) -> ir.Expr:
        x = self.where(given, _Is.olt, -20, self.number(-20), self.where(given, _Is.ogt, 89, self.number(89), given))
        r, exponent = self.reduced(x)
        near_zero = multiply_add(arith.MulF(r, r), self.polynomial(r, _EXPM1), r)
        half = self.power_of_two(arith.SubI(exponent, self.integer(1)))  # the whole power may be too large
        halved = multiply_add(half, near_zero, arith.SubF(half, self.number(0.5)))
        return self.where(ops.AbsF(given), _Is.ult, 2**-25, given, arith.AddF(halved, halved))

    def log1p(self, x: ir.Expr | ir.Value) -> ir.Expr:
        rounded = arith.AddF(x, self.number(1))
        lost, near = arith.DivF(arith.SubF(x, arith.SubF(rounded, self.number(1))), rounded), self.log(rounded)
        corrected = self.where(ops.AbsF(near), _Is.olt, inf, arith.AddF(near, lost), near)
        return self.where(rounded, _Is.oeq, 1, x, corrected)

    def sine(self, x: ir.Expr | ir.Value, quarters: int) -> ir.Expr:
        """So many quarters of a turn further on."""
        rounded, wide = (
            multiply_add(x, self.number(2 / pi), self.number(_ROUNDER)),
            ir.with_element_type(self.type, ir.f64),
        )
        whole = arith.ExtF(arith.SubF(rounded, self.number(_ROUNDER)), wide)
        rest: ir.Expr = arith.ExtF(x, wide)
        for part in _HALF_PI:
            rest = multiply_add(whole, arith.Constant.of(-part, wide), rest)
        r = arith.TruncF(rest, self.type)
        square, turns = arith.MulF(r, r), arith.AddI(arith.Bitcast(rounded, self.bits), self.integer(quarters))
        sine = multiply_add(arith.MulF(r, square), self.polynomial(square, _SIN), r)
        cosine = multiply_add(square, self.polynomial(square, _COS), self.number(1))
        is_even = arith.CmpI(arith.CmpIPredicate.eq, arith.AndI(turns, self.integer(1)), self.integer(0))
        sign = arith.ShLI(arith.AndI(turns, self.integer(2)), self.integer(30))
        return arith.Bitcast(arith.XOrI(arith.Bitcast(arith.Select(is_even, sine, cosine), self.bits), sign), self.type)

    def tanh(self, x: ir.Expr | ir.Value) -> ir.Expr:
        size, square = ops.AbsF(x), arith.MulF(x, x)
        small = multiply_add(arith.MulF(size, square), self.polynomial(square, _TANH), size)
        grown = self.exp(self.where(size, _Is.ogt, 10, self.number(20), arith.AddF(size, size)))
        large = arith.SubF(self.number(1), arith.DivF(self.number(2), arith.AddF(grown, self.number(1))))
        return ops.CopySign(self.where(size, _Is.olt, 0.625, small, large), x)

    def erf(self, x: ir.Expr | ir.Value) -> ir.Expr:
        size = ops.AbsF(x)
        small = multiply_add(size, self.polynomial(arith.MulF(x, x), _ERF), size)
        power = self.polynomial(arith.SubF(self.where(size, _Is.ogt, 4, self.number(4), size), self.number(1)), _ERFC)
        rounded = arith.AddF(power, self.number(_ROUNDER))
        near_one = self.polynomial(arith.SubF(power, arith.SubF(rounded, self.number(_ROUNDER))), _EXP2)
        large = multiply_add(arith.NegF(near_one), self.power_of_two(arith.Bitcast(rounded, self.bits)), self.number(1))
        return ops.CopySign(self.where(size, _Is.ult, 1, small, large), x)


_FORMULAS: dict[str, Callable[[_Formulas, ir.Expr | ir.Value], ir.Expr]] = {
    "math.exp": _Formulas.exp,
    "math.log": _Formulas.log,
    "math.tanh": _Formulas.tanh,
    "math.erf": _Formulas.erf,
    "math.expm1": _Formulas.expm1,
    "math.log1p": _Formulas.log1p,
    "math.sin": lambda formulas, x: formulas.where(x, _Is.oeq, 0, x, formulas.sine(x, 0)),
    "math.cos": lambda formulas, x: formulas.sine(x, 1),
}
_LIMITS = {"math.sin": 2.0**17, "math.cos": 2.0**17}


def has_formula(name: str) -> bool:
    return name in _FORMULAS


def domain_limit(name: str) -> float | None:
    """The magnitude of an argument beyond which the formula does not hold."""
    return _LIMITS.get(name)


def approximation(builder: ir.Builder, op: ir.Operation) -> ir.Value | None:
    """Insert the formula for `op`, on scalars or vectors, and give its value. None if there is no formula."""
    formula = _FORMULAS.get(op.name)
    if formula is None or ir.element_type(type_ := op.result_types[0]) not in (ir.f16, ir.bf16, ir.f32):
        return None
    formulas = _Formulas(ir.with_element_type(type_, ir.f32))
    if formulas.type is type_:
        return builder.value(formula(formulas, op.operand(0)))
    return builder.value(arith.TruncF(formula(formulas, arith.ExtF(op.operand(0), formulas.type)), type_))
