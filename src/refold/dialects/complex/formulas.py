"""The functions of complex numbers in real arithmetic, without overflow on the way and with C's branch cuts."""

from math import inf

import refold.extend as ir
from refold.dialects import arith, math
from refold.dialects.complex.parts import Number, Real


def _sides(z: Number) -> tuple[Real, Real]:
    """The larger magnitude of a part, and the square of the smaller one's ratio to it."""
    x, y = abs(z.re), abs(z.im)
    larger, smaller = x.apply(arith.MaximumF, y), x.apply(arith.MinimumF, y)
    ratio = (smaller / larger).unless(larger.equals(0), 0)
    return larger, ratio * ratio


def magnitude(z: Number) -> Real:
    larger, squared_ratio = _sides(z)
    return (larger * (squared_ratio + 1).apply(math.Sqrt)).unless(z.is_infinite(), inf)


def angle(z: Number) -> Real:
    return z.im.apply(math.Atan2, z.re)


def _scaled(small: Real, large: Real) -> Real:
    """Their product, in which a zero outweighs an overflow."""
    return (small * large).unless(small.equals(0), small * small.like(1).apply(math.CopySign, large))


def plain_quotient(z: Number, w: Number) -> Number:
    """It overflows where the square of a part of `w` does."""
    norm = w.re * w.re + w.im * w.im
    return Number((z.re * w.re + z.im * w.im) / norm, (z.im * w.re - z.re * w.im) / norm)


def quotient(z: Number, w: Number) -> Number:
    """Smith's method: both are first turned so that the divisor's real part is its larger one."""
    is_steep = abs(w.re) < abs(w.im)
    turned, by = z.unless(is_steep, z.im, -z.re), w.unless(is_steep, w.im, -w.re)
    ratio = (by.im / by.re).unless(by.re.is_infinite(), 0)
    norm = (by.re + by.im * ratio).unless(by.re.is_infinite(), by.re)
    result = Number((turned.re + _scaled(ratio, turned.im)) / norm, (turned.im - _scaled(ratio, turned.re)) / norm)
    return result.unless(w.is_zero(), z.re / w.re, z.im / w.re)


def sign(z: Number) -> Number:
    size = magnitude(z)
    return Number(z.re / size, z.im / size).unless(z.is_zero(), z.re, z.im)


def exp(z: Number) -> Number:
    """The power of the real part may overflow where its product with a sine does not. Then it is taken in halves."""
    whole, half = z.re.apply(math.Exp), (z.re * 0.5).apply(math.Exp)
    overflows = whole.equals(inf)
    first, second = whole.unless(overflows, half), whole.like(1).unless(overflows, half)
    result = Number(first * z.im.apply(math.Cos) * second, first * z.im.apply(math.Sin) * second)
    return Number(result.re, result.im.unless(z.im.equals(0), z.im)).unless(z.re.equals(-inf), 0, 0)


def expm1(z: Number) -> Number:
    power, half_sine = exp(z), (z.im * 0.5).apply(math.Sin)
    near_zero = z.re.apply(math.ExpM1) * z.im.apply(math.Cos) - half_sine * half_sine * 2
    return Number((power.re - 1).unless(abs(z.re) < 1, near_zero), power.im)


def log(z: Number) -> Number:
    larger, squared_ratio = _sides(z)
    size = larger.apply(math.Log) + squared_ratio.apply(math.Log1p) * 0.5
    return Number(size.unless(z.is_infinite(), inf), angle(z))


def log1p(z: Number) -> Number:
    far = log(Number(z.re + 1, z.im))
    near = (z.re * (z.re + 2) + z.im * z.im).apply(math.Log1p) * 0.5
    return Number(far.re.unless((abs(z.re) < 0.5) & (abs(z.im) < 0.5), near), far.im)


def sqrt(z: Number) -> Number:
    root_of_scale = z.re.like(2).unless((abs(z.re) > 1) | (abs(z.im) > 1), 0.5)  # away from both ends of the range
    scale = root_of_scale * root_of_scale
    scaled = Number(abs(z.re) * scale, z.im * scale)
    larger = ((scaled.re + magnitude(scaled)) * 0.5).apply(math.Sqrt) / root_of_scale
    smaller = (abs(z.im) / (larger * 2)).unless(larger.equals(0), 0)
    root = Number(larger, smaller).unless(z.re < 0, smaller, larger).unless(z.im.is_infinite(), inf, inf)
    return Number(root.re, root.im.apply(math.CopySign, z.im))


def rsqrt(z: Number) -> Number:
    return quotient(Number(z.re.like(1), z.re.like(-0.0)), sqrt(z))


def sin(z: Number) -> Number:
    sine, cosine = z.re.apply(math.Sin), z.re.apply(math.Cos)
    return Number(_scaled(sine, z.im.apply(math.Cosh)), _scaled(z.im.apply(math.Sinh), cosine))


def cos(z: Number) -> Number:
    sine, cosine = z.re.apply(math.Sin), z.re.apply(math.Cos)
    return Number(cosine * z.im.apply(math.Cosh), -_scaled(sine, z.im.apply(math.Sinh)))


def tanh(z: Number) -> Number:
    """Kahan's formula. Far from the imaginary axis the real part rounds to 1, and the square of `sinh` overflows."""
    tangent, sinh = z.im.apply(math.Tan), z.re.apply(math.Sinh)
    secant_squared = tangent * tangent + 1
    divisor = secant_squared * sinh * sinh + 1
    near = Number(secant_squared * z.re.apply(math.Cosh) * sinh / divisor, tangent / divisor)
    tail = tangent / secant_squared * 4 * (abs(z.re) * -2).apply(math.Exp)
    type_ = z.re.value.type
    assert isinstance(type_, ir.FloatType)
    is_far = abs(z.re) > 0.4 * type_.format.precision
    return near.unless(is_far, z.re.like(1).apply(math.CopySign, z.re), tail.unless(z.re.is_infinite(), 0))


def tan(z: Number) -> Number:
    return tanh(z.times_i()).over_i()


def power(z: Number, w: Number) -> Number:
    logarithm = log(z)
    exponent = Number(
        w.re * logarithm.re - w.im * logarithm.im, _scaled(w.im, logarithm.re) + _scaled(logarithm.im, w.re)
    )
    result = exp(exponent).unless(z.is_zero() & (w.re > 0), 0, 0)
    return result.unless(w.is_zero() | (z.re.equals(1) & z.im.equals(0)), 1, 0)


def atan2(y: Number, x: Number) -> Number:
    return log(quotient(x + y.times_i(), sqrt(x * x + y * y))).over_i()
