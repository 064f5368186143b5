"""Selects."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.arith import CmpI, CmpIPredicate, ExtUI, Select
from refold.dialects.arith.rules.common import fold, not_, rule
from refold.dialects.ub import Poison
from refold.extend import Lit, Rewrite, Value, rewrite


@fold
def select_same(condition: Value, x: Value) -> Rewrite:
    return rewrite(Select(condition, x, x), to=x)


@fold
def select_by_constant(condition: Lit, x: Value, y: Value) -> Iterator[Rewrite]:
    yield rewrite(Select(condition, x, y), to=x, when=condition == 1)
    yield rewrite(Select(condition, x, y), to=y, when=condition == 0)


@fold
def select_poison(condition: Value, x: Value) -> Iterator[Rewrite]:
    yield rewrite(Select(condition, Poison(x.type), x), to=x)
    yield rewrite(Select(condition, x, Poison(x.type)), to=x)


@fold
def select_condition(condition: Value, a: Lit, b: Lit) -> Rewrite:
    return rewrite(Select(condition, a, b), to=condition, when=a.type is ir.i1 and (a == 1) & (b == 0))


@fold
def select_between_compared(predicate: CmpIPredicate, x: Value, y: Value) -> Iterator[Rewrite]:
    for compared in CmpI(predicate, x, y), CmpI(predicate, y, x):
        yield rewrite(Select(compared, x, y), to=y if predicate is CmpIPredicate.eq else x, when=predicate.is_equality)


@rule
def select_twice(condition: Value, x: Value, y: Value, unreachable: Value) -> Iterator[Rewrite]:
    yield rewrite(Select(condition, x, Select(condition, unreachable, y)), to=Select(condition, x, y))
    yield rewrite(Select(condition, Select(condition, x, unreachable), y), to=Select(condition, x, y))


@rule
def select_by_negation(condition: Value, x: Value, y: Value) -> Rewrite:
    return rewrite(Select(not_(condition), x, y), to=Select(condition, y, x))


@rule
def select_negation(condition: Value, a: Lit, b: Lit) -> Rewrite:
    return rewrite(Select(condition, a, b), to=not_(condition), when=a.type is ir.i1 and (a == 0) & (b == 1))


@rule
def select_zero_or_one(condition: Value, a: Lit, b: Lit) -> Iterator[Rewrite]:
    source, is_wider = Select(condition, a, b), isinstance(a.type, ir.IntegerType) and a.width > 1
    yield rewrite(source, to=ExtUI(condition, a.type), when=is_wider and (a == 1) & (b == 0))
    yield rewrite(source, to=ExtUI(not_(condition), a.type), when=is_wider and (a == 0) & (b == 1))
