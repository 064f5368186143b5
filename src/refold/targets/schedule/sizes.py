"""Sizes and strides that may be known only when a kernel runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

_TYPICAL = 250  # what an unknown size counts as, where a choice depends on it


@dataclass(frozen=True)
class Polynomial:
    """A sum of terms. Each is the product of some of a kernel's operands, by their numbers, and a coefficient."""

    terms: tuple[tuple[tuple[int, ...], int], ...]

    def __add__(self, other: Size) -> Size:
        return _collected([*self.terms, *terms_of(other)])

    def __mul__(self, other: Size) -> Size:
        return _collected((tuple(sorted(a + b)), m * n) for a, m in self.terms for b, n in terms_of(other))

    __radd__ = __add__
    __rmul__ = __mul__


Size = int | Polynomial


def unknown(operand: int) -> Polynomial:
    return Polynomial((((operand,), 1),))


def terms_of(size: Size) -> Sequence[tuple[tuple[int, ...], int]]:
    return [((), size)] if isinstance(size, int) else size.terms


def _collected(terms: Iterable[tuple[tuple[int, ...], int]]) -> Size:
    sums = Counter[tuple[int, ...]]()
    for factors, coefficient in terms:
        sums[factors] += coefficient
    kept = sorted(term for term in sums.items() if term[1])
    return Polynomial(tuple(kept)) if any(factors for factors, _ in kept) else sums[()]


def signed_estimate(size: Size) -> int:
    return sum(coefficient * int(_TYPICAL ** len(factors)) for factors, coefficient in terms_of(size))


def estimate(size: Size) -> int:
    return abs(signed_estimate(size))


def product(sizes: Iterable[Size]) -> Size:
    one: Size = 1
    return prod(sizes, start=one)


def divides(divisor: int, size: Size) -> bool:
    return all(coefficient % divisor == 0 for _, coefficient in terms_of(size))


def dense_strides(sizes: Sequence[Size]) -> tuple[Size, ...]:
    return tuple(product(sizes[dim + 1 :]) for dim in range(len(sizes)))


class Linear(NamedTuple):
    """A number that grows by one stride with each index."""

    offset: Size
    strides: tuple[Size, ...]

    @classmethod
    def dense(cls, sizes: Sequence[Size], order: Sequence[int]) -> Linear:
        """The position in a buffer that has the indices in `order` as its dimensions."""
        strides = dict(zip(order, dense_strides([sizes[index] for index in order]), strict=True))
        return cls(0, tuple(strides.get(index, 0) for index in range(len(sizes))))

    def at(self, indices: Sequence[Linear], count: int) -> Linear:
        """The same number, where each index is itself linear in `count` others."""
        pairs = list(zip(self.strides, indices, strict=True))
        return Linear(
            sum((stride * index.offset for stride, index in pairs), self.offset),
            tuple(sum(stride * index.strides[n] for stride, index in pairs) for n in range(count)),
        )
