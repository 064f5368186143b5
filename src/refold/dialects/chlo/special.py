"""The error functions, the gamma function and its kin, and a Bessel function."""

import math
from statistics import NormalDist

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.chlo.series import bernoulli, fitted, polynomial
from refold.dialects.stablehlo.formulas import Formula

_ERFC_PIVOT = 3.0
_ERFC_END = 28.0  # beyond which it is 0 in every type
_BESSEL_PIVOT = 8.0
_SHIFT = 10  # from where on the asymptotic series are exact to double precision
_TERMS = range(2, 18, 2)


def with_sign_of(x: Formula, magnitude: Formula) -> Formula:
    return magnitude.unless(x < 0, -magnitude).unless(x.equals(0), x)


def _erf_over_x(square: float) -> float:
    return math.erf(math.sqrt(square)) / math.sqrt(square)


def _flattened_erfc(ratio: float) -> float:
    """`erfc(x) * exp(x * x) * (x + pivot)`, as a function of `pivot / (x + pivot)`."""
    x = _ERFC_PIVOT / ratio - _ERFC_PIVOT
    if x < 2:
        return math.erfc(x) * math.exp(x * x) * (x + _ERFC_PIVOT)
    fraction = x
    for depth in range(200, 0, -1):
        fraction = x + depth / 2 / fraction
    return (x + _ERFC_PIVOT) / fraction / math.sqrt(math.pi)


def _erfc_of_magnitude(x: Formula) -> Formula:
    size = abs(x).apply(hlo.Minimum, _ERFC_END)
    shifted = size + _ERFC_PIVOT
    flattened = fitted(_flattened_erfc, _ERFC_PIVOT / shifted, _ERFC_PIVOT / (_ERFC_END + _ERFC_PIVOT), 1)
    return (-(size * size)).exp() * (flattened / shifted)


def erf(x: Formula) -> Formula:
    return with_sign_of(x, 1 - _erfc_of_magnitude(x)).unless(abs(x) < 1, x * fitted(_erf_over_x, x * x, 0, 1))


def erfc(x: Formula) -> Formula:
    tail = _erfc_of_magnitude(x)
    return tail.unless(x < 0, 2 - tail)


def _erf_inv_over_x(depth: float) -> float:
    """As a function of `-log(1 - x * x)`."""
    x = math.sqrt(-math.expm1(-depth))
    return -NormalDist().inv_cdf(math.exp(-depth) / (1 + x) / 2) / math.sqrt(2) / x


def _erf_inv_tail(root: float) -> float:
    return _erf_inv_over_x(root * root)


def erf_inv(x: Formula) -> Formula:
    assert isinstance(x.element, ir.FloatType)
    depth, deepest = -((1 - x) * (x + 1)).log(), x.element.format.precision * math.log(2)
    tail = fitted(_erf_inv_tail, depth.sqrt(), 2, math.sqrt(deepest))
    return x * tail.unless(depth < 4, fitted(_erf_inv_over_x, depth, 0, 4)).unless(abs(x).equals(1), math.inf)


def _i1e_over_x(x: float) -> float:
    term = total = 0.5
    for step in range(1, 200):
        term *= x * x / (4 * step * (step + 1))
        total += term
    return total * math.exp(-x)


def _i1e_times_root(reciprocal: float) -> float:
    if reciprocal > 1 / 25:
        return _i1e_over_x(1 / reciprocal) / (reciprocal * math.sqrt(reciprocal))
    term = total = 1.0
    for step in range(1, 40):
        term *= ((2 * step - 1) ** 2 - 4) * reciprocal / (8 * step)
        total += term
    return total / math.sqrt(math.tau)


def bessel_i1e(x: Formula) -> Formula:
    size = abs(x)
    far = with_sign_of(x, fitted(_i1e_times_root, 1 / size, 0, 1 / _BESSEL_PIVOT) / size.sqrt())
    return far.unless(size < _BESSEL_PIVOT, x * fitted(_i1e_over_x, size, 0, _BESSEL_PIVOT))


def _is_integer(x: Formula) -> Formula:
    return x.equals(x.apply(hlo.Floor))


def _angle_from_integer(x: Formula) -> Formula:
    return (x - x.apply(hlo.RoundNearestEven)) * math.pi


def lgamma(x: Formula) -> Formula:
    """Stirling's series, after a reflection to the right of 1/2 and a shift beyond `_SHIFT`."""
    y = x.unless(x < 0.5, 1 - x)
    is_far, rising = y > _SHIFT, y
    for step in range(1, _SHIFT):
        rising *= y + step
    z = (y + _SHIFT).unless(is_far, y)
    series = polynomial(1 / (z * z), [bernoulli(n) / (n * (n - 1)) for n in _TERMS]) / z
    right = (z - 0.5) * (z.log() - 1) + (math.log(math.tau) - 1) / 2 + series - rising.unless(is_far, 1).log()
    left = math.log(math.pi) - abs(_angle_from_integer(x).apply(hlo.Sine)).log() - right
    return right.unless(x < 0.5, left).unless(x.equals(1) | x.equals(2), 0).unless(abs(x).equals(math.inf), math.inf)


def digamma(x: Formula) -> Formula:
    y = x.unless(x < 0, 1 - x)
    z = y + _SHIFT
    right = z.log() - 0.5 / z - polynomial(1 / (z * z), [0, *[bernoulli(n) / n for n in _TERMS]])
    for step in range(_SHIFT):
        right -= 1 / (y + step)
    left = right - math.pi / _angle_from_integer(x).apply(hlo.Tan)
    return right.unless(x < 0, left).unless((x <= 0) & _is_integer(x), math.nan)


def zeta(power: Formula, offset: Formula) -> Formula:
    """The first terms, and the formula of Euler and Maclaurin for the rest."""
    start = offset + 2 * _SHIFT
    rest, factor = start / (power - 1) + 0.5, power / start
    for n in _TERMS:
        rest += factor * float(bernoulli(n) / math.factorial(n))
        factor *= (power + (n - 1)) * (power + n) / (start * start)
    scale = start**-power
    total = (rest * scale).unless(scale.equals(0), 0)
    for step in reversed(range(2 * _SHIFT)):
        total += (offset + step) ** -power
    at_pole = power.like(math.nan).unless((power % 2).equals(0), math.inf)
    total = total.unless((offset <= 0) & _is_integer(offset), at_pole)
    return total.unless(power < 1, math.nan).unless(power.equals(1), math.inf)


def polygamma(order: Formula, x: Formula) -> Formula:
    derivative = (order % 2 * 2 - 1) * lgamma(order + 1).exp() * zeta(order + 1, x)
    return derivative.unless(order.equals(0), digamma(x)).unless((order < 0) | ~_is_integer(order), math.nan)
