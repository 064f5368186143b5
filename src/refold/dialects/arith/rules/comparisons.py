"""Comparisons of integers."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.arith import CmpI, CmpIPredicate
from refold.dialects.arith.rules.common import EXTENSIONS, fold, rule
from refold.extend import Rewrite, Value, lit, rewrite


@fold
def compare_with_itself(predicate: CmpIPredicate, x: Value) -> Rewrite:
    return rewrite(CmpI(predicate, x, x), to=lit(int(predicate.is_reflexive)))


@fold
def boolean_is_true(predicate: CmpIPredicate, x: Value[ir.BoolLike], wide: ir.Type) -> Iterator[Rewrite]:
    is_ne, is_eq = predicate is CmpIPredicate.ne, predicate is CmpIPredicate.eq
    for extend in EXTENSIONS:
        yield rewrite(CmpI(predicate, extend(x, wide), lit(0)), to=x, when=is_ne)
    yield rewrite(CmpI(predicate, x, lit(0)), to=x, when=is_ne)
    yield rewrite(CmpI(predicate, x, lit(1)), to=x, when=is_eq)


@rule
def compare_before_extension(predicate: CmpIPredicate, x: Value, y: Value, wide: ir.Type) -> Iterator[Rewrite]:
    for extend in EXTENSIONS:
        source = CmpI(predicate, extend(x, wide), extend(y, wide))
        yield rewrite(source, to=CmpI(predicate, x, y), when=predicate.is_equality and x.type is y.type)
