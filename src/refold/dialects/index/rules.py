"""Folds and canonicalizations of the index dialect. Each holds at 32 bits and at 64."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.index.ops import Add, And, Cmp, CmpPredicate, MaxS, MaxU, MinS, MinU, Mul, Or, Sub, XOr, narrowed
from refold.extend import Bit, Bits, Lit, Rewrite, Value, lit, rewrite

# mlir-opt matches operands only in the order written, and the text must agree.
fold = ir.fold_rule(commute=False)
rule = ir.canonical_rule(commute=False)


@fold
def constants_first(a: Lit, b: Lit) -> Iterator[Rewrite]:
    """Makes a constant of this dialect where a later rule would pass on one of another."""
    for op, result in (Add, a + b), (Sub, a - b), (Mul, a * b):
        yield rewrite(op(a, b), to=result)


@fold
def neutral_operand(x: Value) -> Iterator[Rewrite]:
    yield rewrite(Add(x, lit(0)), to=x)
    yield rewrite(Sub(x, lit(0)), to=x)
    yield rewrite(Mul(x, lit(1)), to=x)


@fold
def times_zero(x: Value) -> Rewrite:
    return rewrite(Mul(x, lit(0)), to=lit(0))


@fold
def compare_with_itself(predicate: CmpPredicate, x: Value) -> Rewrite:
    return rewrite(Cmp(predicate, x, x), to=lit(int(predicate.is_reflexive)))


def _outcomes(predicate: CmpPredicate, extremum: type[ir.Op], bound: Bits, other: Bits) -> tuple[Bit, Bit]:
    """Whether `extremum(x, bound)` compares with `other` as `predicate` says for all x, and whether for no x."""
    is_signed = extremum in (MaxS, MinS)
    smallest, largest = (bound.signed_min(), bound.signed_max()) if is_signed else (bound.zero(), bound.ones())
    low, high = (bound, largest) if extremum in (MaxS, MaxU) else (smallest, bound)
    if predicate.is_equality:
        is_outside = other.slt(low) | other.sgt(high) if is_signed else other.ult(low) | other.ugt(high)
        is_only_value = (low == other) & (high == other)
        return (is_only_value, is_outside) if predicate.is_reflexive else (is_outside, is_only_value)
    if predicate.name.startswith("s") != is_signed:
        # The range is also one in the other order, unless it spans both signs.
        spans_signs = (low ^ high).slt(0)
        least = bound.zero() if is_signed else bound.signed_min()
        low, high = spans_signs.select(least, low), spans_signs.select(least - 1, high)
    at_low, at_high = predicate.holds(low, other), predicate.holds(high, other)
    return at_low & at_high, ~(at_low | at_high)


@fold
def compare_bounded(predicate: CmpPredicate, x: Value, bound: Lit, other: Lit) -> Iterator[Rewrite]:
    for extremum in MaxS, MaxU, MinS, MinU:
        always, never = _outcomes(predicate, extremum, bound, other)
        narrow_always, narrow_never = _outcomes(predicate, extremum, narrowed(bound), narrowed(other))
        is_decided = always & narrow_always | never & narrow_never
        yield rewrite(Cmp(predicate, extremum(x, bound), other), to=always, when=is_decided)


@rule
def gather_constants(x: Value, a: Lit, b: Lit) -> Iterator[Rewrite]:
    for op in Add, Mul, And, Or, XOr, MaxS, MaxU, MinS, MinU:
        yield rewrite(op(op(x, a), b), to=op(x, op(a, b)))


@rule
def compare_difference_with_zero(predicate: CmpPredicate, x: Value, y: Value) -> Iterator[Rewrite]:
    """Only for equality: a difference may wrap, and then its sign says nothing of the order."""
    yield rewrite(Cmp(predicate, Sub(x, y), lit(0)), to=Cmp(predicate, x, y), when=predicate.is_equality)
    yield rewrite(Cmp(predicate, lit(0), Sub(x, y)), to=Cmp(predicate, y, x), when=predicate.is_equality)
