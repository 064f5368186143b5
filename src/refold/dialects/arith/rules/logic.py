"""Bitwise logic, shifts, minima and maxima."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.arith import AndI, CmpI, CmpIPredicate, MaxSI, MaxUI, MinSI, MinUI, OrI, ShLI, ShRSI, ShRUI, XOrI
from refold.dialects.arith.rules.common import EXTENSIONS, fold, not_, rule
from refold.extend import Lit, Rewrite, Value, lit, rewrite


@fold
def neutral_operand(x: Value) -> Iterator[Rewrite]:
    for op in OrI, XOrI, ShLI, ShRUI, ShRSI:
        yield rewrite(op(x, lit(0)), to=x)
    yield rewrite(AndI(x, lit(-1)), to=x)


@fold
def absorbing_operand(x: Value, c: Lit) -> Iterator[Rewrite]:
    yield rewrite(AndI(x, c), to=c, when=c == 0)
    yield rewrite(OrI(x, lit(-1)), to=lit(-1))


@fold
def with_complement(x: Value, ones: Lit) -> Iterator[Rewrite]:
    for lhs, rhs in (x, XOrI(x, ones)), (XOrI(x, ones), x):
        yield rewrite(AndI(lhs, rhs), to=lit(0), when=ones == -1)
        yield rewrite(OrI(lhs, rhs), to=ones, when=ones == -1)


@ir.fold_rule
def and_again(x: Value, y: Value) -> Rewrite:
    both = AndI(x, y)
    return rewrite(AndI(both, x), to=both)


@fold
def xor_itself(x: Value) -> Rewrite:
    return rewrite(XOrI(x, x), to=lit(0))


@ir.fold_rule
def xor_again(x: Value, y: Value) -> Rewrite:
    return rewrite(XOrI(XOrI(x, y), y), to=x)


@fold
def extremum_of_itself(x: Value) -> Iterator[Rewrite]:
    for extremum in MaxSI, MaxUI, MinSI, MinUI:
        yield rewrite(extremum(x, x), to=x)


@fold
def extremum_with_limit(x: Value, c: Lit) -> Iterator[Rewrite]:
    for greater, lesser, lowest, highest in (MaxSI, MinSI, c.signed_min(), c.signed_max()), (MaxUI, MinUI, 0, -1):
        yield rewrite(greater(x, c), to=c, when=c == highest)
        yield rewrite(greater(x, c), to=x, when=c == lowest)
        yield rewrite(lesser(x, c), to=c, when=c == lowest)
        yield rewrite(lesser(x, c), to=x, when=c == highest)


@rule
def negate_comparison(predicate: CmpIPredicate, x: Value, y: Value) -> Rewrite:
    comparison = CmpI(predicate, x, y)
    return rewrite(not_(comparison), to=CmpI(predicate.negated, x, y), when=comparison.type is ir.i1)


@rule
def logic_before_extension(x: Value, y: Value, wide: ir.Type) -> Iterator[Rewrite]:
    for op in AndI, OrI, XOrI:
        for extend in EXTENSIONS:
            yield rewrite(op(extend(x, wide), extend(y, wide)), to=extend(op(x, y), wide), when=x.type is y.type)
