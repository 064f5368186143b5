"""Series for special functions. Their coefficients are computed when they are first needed."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from math import comb, cos, fsum, pi

import refold.extend as ir
from refold.dialects.stablehlo.formulas import Formula

_NODES = 64


@cache
def bernoulli(index: int) -> Fraction:
    earlier = sum((comb(index + 1, each) * bernoulli(each) for each in range(index)), Fraction(0))
    return -earlier / (index + 1) if index else Fraction(1)


def polynomial(x: Formula, coefficients: Sequence[float | Fraction]) -> Formula:
    """From the constant term up."""
    total = x.like(float(coefficients[-1]))
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + float(coefficient)
    return total


@cache
def _chebyshev_coefficients(function: Callable[[float], float], low: float, high: float, precision: int) -> list[float]:
    def cosine(order: int, node: int) -> float:
        return cos(pi * (order * (2 * node + 1) % (4 * _NODES)) / (2 * _NODES))

    samples = [function((low + high + (high - low) * cosine(1, node)) / 2) for node in range(_NODES)]
    series = [fsum(y * cosine(order, node) for node, y in enumerate(samples)) * 2 / _NODES for order in range(_NODES)]
    negligible = min(map(abs, samples)) * 2.0 ** -min(precision + 1, 50)  # the samples themselves are no better
    end = next(
        end for end in range(2, _NODES) if max(map(abs, series[end : end + 2])) < negligible or end == _NODES - 1
    )
    return [series[0] / 2, *series[1:end]]


def fitted(function: Callable[[float], float], x: Formula, low: float, high: float) -> Formula:
    """A smooth function without zeros from `low` to `high`, by a Chebyshev series that is as precise as the type."""
    assert isinstance(x.element, ir.FloatType)
    first, *middle, last = _chebyshev_coefficients(function, low, high, x.element.format.precision)
    doubled = (x - (low + high) / 2) * (4 / (high - low))
    newer, older = x.like(last), x.like(0)
    for coefficient in reversed(middle):
        newer, older = doubled * newer + (coefficient - older), newer
    return doubled * newer * 0.5 + (first - older)
