"""Arithmetic on sizes and indices, which makes no ops where it knows the answer."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partialmethod

import refold.extend as ir
from refold.dialects import arith, linalg


class Index:
    """An integer, or a value of type `index`."""

    def __init__(self, builder: ir.Builder, source: Index | int | ir.ValueLike) -> None:
        self.builder = builder
        self.mixed: ir.MixedIndex = (
            source.mixed if isinstance(source, Index) else source if isinstance(source, int) else builder.value(source)
        )

    @property
    def value(self) -> ir.Value:
        return linalg.index_value(self.builder, self.mixed)

    def _combined(
        self, known: Callable[[int, int], int], kind: Callable[..., ir.Expr], neutral: int | None, given: Index | int
    ) -> Index:
        other = Index(self.builder, given)
        if isinstance(self.mixed, int) and isinstance(other.mixed, int):
            return Index(self.builder, known(self.mixed, other.mixed))
        return self if other.mixed == neutral else Index(self.builder, kind(self.value, other.value))

    __add__ = partialmethod["Index"](_combined, operator.add, arith.AddI, 0)
    __sub__ = partialmethod["Index"](_combined, operator.sub, arith.SubI, 0)
    __mul__ = partialmethod["Index"](_combined, operator.mul, arith.MulI, 1)
    __floordiv__ = partialmethod["Index"](_combined, operator.floordiv, arith.DivUI, 1)  # of what is not negative
    __and__ = partialmethod["Index"](_combined, operator.and_, arith.AndI, -1)
    __xor__ = partialmethod["Index"](_combined, operator.xor, arith.XOrI, 0)
    __lshift__ = partialmethod["Index"](_combined, operator.lshift, arith.ShLI, 0)
    at_least = partialmethod["Index"](_combined, max, arith.MaxSI, None)
    at_most = partialmethod["Index"](_combined, min, arith.MinSI, None)

    def is_(self, predicate: str, other: Index | int) -> ir.Value:
        """An `i1`, by a predicate of `arith.cmpi`."""
        compared = arith.CmpI(arith.CmpIPredicate[predicate], self.value, Index(self.builder, other).value)
        return self.builder.value(compared)

    def unless(self, condition: ir.ValueLike, instead: Index | int) -> Index:
        return Index(self.builder, arith.Select(condition, Index(self.builder, instead).value, self.value))
