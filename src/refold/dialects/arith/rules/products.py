"""Multiplication and division."""

from collections.abc import Iterator
from operator import mul

import refold.extend as ir
from refold.dialects.arith import (
    CeilDivSI,
    CeilDivUI,
    CmpI,
    CmpIPredicate,
    DivSI,
    DivUI,
    ExtSI,
    FloorDivSI,
    MulI,
    MulSIExtended,
    MulUIExtended,
    Overflow,
    RemSI,
    RemUI,
)
from refold.dialects.arith.rules.common import fold, merge_constants, rule
from refold.extend import Lit, Rewrite, Value, lit, rewrite


@fold
def times_zero(x: Value, zero: Lit) -> Iterator[Rewrite]:
    yield rewrite(MulI(x, zero), to=zero, when=zero == 0)
    for multiply in MulSIExtended, MulUIExtended:
        yield rewrite(multiply(x, lit(0)), to=[lit(0), lit(0)])


@fold
def times_one(x: Value) -> Iterator[Rewrite]:
    yield rewrite(MulI(x, lit(1)), to=x)
    yield rewrite(MulUIExtended(x, lit(1)), to=[x, lit(0)])


@fold
def divide_by_one(x: Value) -> Iterator[Rewrite]:
    for divide in DivUI, DivSI, CeilDivUI, CeilDivSI, FloorDivSI:
        yield rewrite(divide(x, lit(1)), to=x)
    for remainder in RemUI, RemSI:
        yield rewrite(remainder(x, lit(1)), to=lit(0))


@fold
def divide_by_factor(x: Value, y: Value, flags: Overflow) -> Iterator[Rewrite]:
    for divide, no_wrap in (DivUI, Overflow.nuw), (DivSI, Overflow.nsw):
        yield rewrite(divide(MulI(x, y, flags), y), to=x, when=no_wrap in flags)
        yield rewrite(divide(MulI(x, y, flags), x), to=y, when=no_wrap in flags)


@rule
def merge_factors(x: Value, a: Lit, b: Lit, inner: Overflow, outer: Overflow) -> Iterator[Rewrite]:
    source = MulI(MulI(x, a, inner), b, outer)
    return merge_constants(source, lambda product, flags: MulI(x, product, flags), mul, a, b, inner & outer)


@ir.canonical_pattern
def drop_unused_high_half(op: MulSIExtended | MulUIExtended, rw: ir.Rewriter) -> None:
    if not op.high.has_uses():
        rw.replace(op, [MulI(op.lhs, op.rhs), None])


@rule
def signed_times_one(x: Value, one: Lit) -> Rewrite:
    """The high half is the sign. In `i1` the constant 1 is -1, and `extsi` cannot make an index."""
    sign = ExtSI(CmpI(CmpIPredicate.slt, x, one.zero()), x.type)
    applies = one.width > 1 and one.scalar_type is not ir.index
    return rewrite(MulSIExtended(x, one), to=[x, sign], when=applies and one == 1)
