"""Addition and subtraction."""

from collections.abc import Iterator
from operator import add, sub

import refold.extend as ir
from refold.dialects.arith import AddI, AddUIExtended, MulI, Overflow, SubI
from refold.dialects.arith.rules.common import fold, merge_constants, rule
from refold.extend import Bits, Lit, Rewrite, Value, lit, rewrite


@fold
def add_zero(x: Value) -> Iterator[Rewrite]:
    yield rewrite(AddI(x, lit(0)), to=x)
    yield rewrite(AddUIExtended(x, lit(0)), to=[x, lit(0)])


@fold
def add_what_was_subtracted(x: Value, y: Value) -> Iterator[Rewrite]:
    yield rewrite(AddI(SubI(x, y), y), to=x)
    yield rewrite(AddI(y, SubI(x, y)), to=x)


@fold
def subtract_itself(x: Value) -> Rewrite:
    return rewrite(SubI(x, x), to=lit(0))


@fold
def subtract_zero(x: Value) -> Rewrite:
    return rewrite(SubI(x, lit(0)), to=x)


@fold
def subtract_what_was_added(x: Value, y: Value) -> Iterator[Rewrite]:
    yield rewrite(SubI(AddI(x, y), y), to=x)
    yield rewrite(SubI(AddI(x, y), x), to=y)


@rule
def merge_offsets(x: Value, a: Lit, b: Lit, inner: Overflow, outer: Overflow) -> Iterator[Rewrite]:
    def x_plus(constant: Bits, flags: Overflow) -> AddI:
        return AddI(x, constant, flags)

    def x_minus(constant: Bits, flags: Overflow) -> SubI:
        return SubI(x, constant, flags)

    def minus_x(constant: Bits, flags: Overflow) -> SubI:
        return SubI(constant, x, flags)

    both = inner & outer
    yield from merge_constants(AddI(AddI(x, a, inner), b, outer), x_plus, add, a, b, both)
    yield from merge_constants(AddI(SubI(x, a, inner), b, outer), x_plus, sub, b, a, both)
    yield from merge_constants(AddI(SubI(a, x, inner), b, outer), minus_x, add, a, b, both)
    yield from merge_constants(SubI(AddI(x, a, inner), b, outer), x_plus, sub, a, b, both)
    yield from merge_constants(SubI(SubI(x, a, inner), b, outer), x_minus, add, a, b, both)
    yield from merge_constants(SubI(SubI(a, x, inner), b, outer), minus_x, sub, a, b, both)
    yield from merge_constants(SubI(b, AddI(x, a, inner), outer), minus_x, sub, b, a, both)
    yield from merge_constants(SubI(b, SubI(x, a, inner), outer), minus_x, add, a, b, both)
    yield from merge_constants(SubI(b, SubI(a, x, inner), outer), x_plus, sub, b, a, both)


@rule
def add_negation(x: Value, y: Value) -> Iterator[Rewrite]:
    yield rewrite(AddI(x, MulI(y, lit(-1))), to=SubI(x, y))
    yield rewrite(AddI(MulI(y, lit(-1)), x), to=SubI(x, y))


@rule
def subtract_minuend(x: Value, y: Value, inner: Overflow, outer: Overflow) -> Rewrite:
    return rewrite(SubI(SubI(x, y, inner), x, outer), to=SubI(lit(0), y, inner & outer))


@ir.canonical_pattern
def drop_unused_carry(op: AddUIExtended, rw: ir.Rewriter) -> None:
    if not op.overflow.has_uses():
        rw.replace(op, [AddI(op.lhs, op.rhs), None])
