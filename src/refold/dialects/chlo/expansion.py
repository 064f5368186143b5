"""Each op in terms of stablehlo."""

import math
from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects import chlo
from refold.dialects import stablehlo as hlo
from refold.dialects.chlo import special
from refold.dialects.chlo.special import with_sign_of
from refold.dialects.stablehlo.base import tensor_of, unsigned, width_of
from refold.dialects.stablehlo.formulas import Expandable, Formula, expands, joined

_HUGE = 2.0**28  # from where on 1 is nothing beside the square


def _turned(function: Callable[[Formula], Formula], z: Formula) -> Formula:
    """`function(i * z) / i`, which leads between circular and hyperbolic functions."""
    result = function((-z.imag()).with_imag(z.real()))
    return result.imag().with_imag(-result.real())


def _root_of(real: Formula, imag: Formula) -> tuple[Formula, Formula]:
    root = real.with_imag(imag).sqrt()
    return root.real(), root.imag()


# The inverse functions of complex numbers are Kahan's products of two roots, which keep to the branch cuts.


def asin(x: Formula) -> Formula:
    if x.kind == "f":
        return x.atan2(((1 - x) * (x + 1)).sqrt())
    (a, b), (c, d) = _root_of(1 - x.real(), -x.imag()), _root_of(x.real() + 1, x.imag())
    return x.real().atan2(a * c - b * d).with_imag(asinh(a * d - b * c))


def acos(x: Formula) -> Formula:
    if x.kind == "f":
        return ((1 - x) * (x + 1)).sqrt().atan2(x)
    (a, b), (c, d) = _root_of(1 - x.real(), -x.imag()), _root_of(x.real() + 1, x.imag())
    return (a.atan2(c) * 2).with_imag(asinh(c * b - d * a))


def acosh(x: Formula) -> Formula:
    if x.kind == "f":
        near = (x - 1 + ((x - 1) * (x + 1)).sqrt()).log1p()
        return near.unless(x > _HUGE, x.log() + math.log(2)).unless(x < 1, math.nan)
    (a, b), (c, d) = _root_of(x.real() - 1, x.imag()), _root_of(x.real() + 1, x.imag())
    return asinh(a * c + b * d).with_imag(b.atan2(c) * 2)


def asinh(x: Formula) -> Formula:
    if x.kind == "c":
        return _turned(asin, x)
    size, square = abs(x), x * x
    near = (size + square / ((square + 1).sqrt() + 1)).log1p()
    return with_sign_of(x, near.unless(size > _HUGE, size.log() + math.log(2)))


def atanh(x: Formula) -> Formula:
    twice = x.log1p() - (-x).log1p()
    return twice * 0.5 if x.kind == "f" else (twice.real() * 0.5).with_imag(twice.imag() * 0.5)


def _half_exponentials(x: Formula) -> tuple[Formula, Formula]:
    """Half of `exp` at `abs(x)` and at its negative. The first is finite for longer than `exp` is."""
    root = (abs(x) * 0.5).exp()
    return root * 0.5 * root, 0.5 / root / root


def cosh(x: Formula) -> Formula:
    if x.kind == "c":
        return (-x.imag()).with_imag(x.real()).apply(hlo.Cosine)
    rising, falling = _half_exponentials(x)
    return rising + falling


def sinh(x: Formula) -> Formula:
    if x.kind == "c":
        return _turned(lambda z: z.apply(hlo.Sine), x)
    (rising, falling), small = _half_exponentials(x), x.apply(hlo.ExponentialMinusOne)
    return with_sign_of(x, rising - falling).unless(abs(x) < 1, (small + small / (small + 1)) * 0.5)


def next_after(x: Formula, goal: Formula) -> Formula:
    width = width_of(x.element)
    bits, goal_sign = x.bits_as(unsigned(width)), goal.bits_as(unsigned(width)) & (1 << width - 1)
    stepped = (bits - 1).unless((x < goal).equals(x > 0), bits + 1).unless(x.equals(0), goal_sign | 1)
    return stepped.bits_as(x.element).unless(x.equals(goal) | goal.is_nan(), goal).unless(x.is_nan(), x)


def mulhi(x: Formula, y: Formula) -> Formula:
    """From halves, as the widest integers have no wider type."""
    half = width_of(x.element) // 2
    mask = (1 << half) - 1
    (a, b), (c, d) = ((each >> half, each & mask) for each in (x, y))
    middle = a * d + (b * d >> half)
    high = a * c + (middle >> half) + (b * c + (middle & mask) >> half)
    return high if x.kind == "u" else high - y.unless(x >= 0, 0) - x.unless(y >= 0, 0)


# Each definition, and the narrowest float in which it is computed.
_FUNCTIONS: dict[type[ir.Operation], tuple[Callable[..., Formula], ir.FloatType | None]] = {
    chlo.Acos: (acos, ir.f32),
    chlo.Acosh: (acosh, ir.f32),
    chlo.Asin: (asin, ir.f32),
    chlo.Asinh: (asinh, ir.f32),
    chlo.Atan: (lambda x: x.atan2(1) if x.kind == "f" else _turned(atanh, x), ir.f32),
    chlo.Atanh: (atanh, ir.f32),
    chlo.BesselI1e: (special.bessel_i1e, ir.f32),
    chlo.Conj: (Formula.conjugate, None),
    chlo.Cosh: (cosh, ir.f32),
    chlo.Digamma: (special.digamma, ir.f64),
    chlo.Erf: (special.erf, ir.f32),
    chlo.Erfc: (special.erfc, ir.f32),
    chlo.ErfInv: (special.erf_inv, ir.f32),
    chlo.IsInf: (lambda x: abs(x).equals(math.inf), ir.f16),
    chlo.IsNegInf: (lambda x: x.equals(-math.inf), ir.f16),
    chlo.IsPosInf: (lambda x: x.equals(math.inf), ir.f16),
    chlo.Lgamma: (special.lgamma, ir.f64),
    chlo.Mulhi: (mulhi, None),
    chlo.NextAfter: (next_after, None),
    chlo.Polygamma: (special.polygamma, ir.f64),
    chlo.Sinh: (sinh, ir.f32),
    chlo.Square: (lambda x: x * x, None),
    chlo.Tan: (lambda x: x.apply(hlo.Tan), None),
    chlo.Zeta: (special.zeta, ir.f64),
}


@expands(*_FUNCTIONS)
def function(op: ir.Operation, *operands: Formula) -> Formula:
    definition, least = _FUNCTIONS[type(op)]
    return definition(*[operand if least is None else operand.widened(least) for operand in operands])


@ir.implements(Expandable, chlo.Constant)
def constant(op: chlo.Constant, builder: ir.Builder) -> Sequence[ir.Value]:
    return [builder.value(hlo.Constant(op.value))]


@expands(chlo.ConstantLike)
def constant_like(op: chlo.ConstantLike, x: Formula) -> Formula:
    if not isinstance(op.value, ir.IntegerAttr | ir.FloatAttr):
        raise ir.UnsupportedError("its value must be an integer or a float")
    return x.like(op.value.value, op.result.type.element_type)


@expands(chlo.TopK)
def top_k(op: chlo.TopK, x: Formula) -> Sequence[Formula]:
    last, is_static = x.rank - 1, x.type.has_static_shape
    counted = tensor_of(x.shape, ir.i32)
    places = x.new(hlo.Iota(last, counted) if is_static else hlo.DynamicIota(last, counted, x.sizes().value))
    block = ir.Block([tensor_of((), element) for element in (x.element, x.element, ir.i32, ir.i32)])
    order = hlo.ComparisonType.TOTALORDER if x.kind == "f" else None
    is_greater = hlo.Compare(block.arguments[0], block.arguments[1], hlo.ComparisonDirection.GT, order)
    ir.Builder(block, op.location).insert(hlo.Return([is_greater]))
    ordered = x.builder.insert(hlo.Sort([x.value, places.value], [x.type, counted], ir.Region(block), last, True))
    if is_static:
        return [x.new(result).part(last, 0, op.k) for result in ordered.results]
    limits = joined([x.sizes().part(0, 0, last), x.full([1], op.k, ir.i32)], 0)
    ranges = limits.like(0).value, limits.value, limits.like(1).value
    pairs = zip(ordered.results, op.result_types, strict=True)
    return [x.new(hlo.RealDynamicSlice(result, *ranges, type_)) for result, type_ in pairs]
