"""The arithmetic that computes affine expressions, and the digits of indices."""

from collections.abc import Sequence
from functools import reduce
from math import prod

import refold.extend as ir
from refold.dialects import affine
from refold.dialects.arith import (
    AddI,
    CeilDivSI,
    CmpI,
    CmpIPredicate,
    Constant,
    DivSI,
    FloorDivSI,
    MulI,
    Overflow,
    RemSI,
    Select,
    SubI,
)
from refold.interfaces.index_lists import MixedIndex, constant_index
from refold.ir.affine.expressions import ADD, CEILDIV, MOD, MUL, affine_constant_value
from refold.ir.support.strictness import strict_semantics


def index(rw: ir.Builder, value: int) -> ir.Value:
    return rw.value(Constant.of(value))


def has_non_positive_divisor(map_: ir.AffineMap) -> bool:
    """Such a map cannot be expanded."""
    return any(
        part.kind not in (ADD, MUL) and part.rhs.value <= 0
        for result in map_.results
        for part in result.walk()
        if isinstance(part, ir.AffineBinary) and isinstance(part.rhs, ir.AffineConstant)
    )


def expand_map(rw: ir.Builder, applied: affine.AppliedMap) -> list[ir.Value]:
    """Insert the ops that compute each result. What occurs twice is computed twice, as in mlir-opt."""
    values: list[ir.Value] = []
    pending = [(result, False) for result in reversed(applied.map.results)]
    while pending:
        expr, operands_done = pending.pop()
        if not isinstance(expr, ir.AffineBinary):
            values.append(applied.value_of(expr) or index(rw, affine_constant_value(expr) or 0))
        elif operands_done:
            rhs = values.pop()
            values.append(rw.value(_binary(rw, expr, values.pop(), rhs)))
        else:
            pending += (expr, True), (expr.rhs, False), (expr.lhs, False)
    return values


def _binary(rw: ir.Builder, expr: ir.AffineBinary, lhs: ir.Value, rhs: ir.Value) -> ir.Expr:
    if expr.kind is ADD:
        return AddI(lhs, rhs)
    if expr.kind is MUL:
        return MulI(lhs, rhs, Overflow.nsw)
    if expr.kind is MOD:
        return _modulo(rw.value(RemSI(lhs, rhs)), rhs, index(rw, 0))
    return _ceildiv(rw, lhs, rhs) if expr.kind is CEILDIV else _floordiv(rw, lhs, rhs)


def _modulo(remainder: ir.Value, divisor: ir.Value, zero: ir.Value, flags: Overflow = Overflow.none) -> ir.Expr:
    return Select(CmpI(CmpIPredicate.slt, remainder, zero), AddI(remainder, divisor, flags), remainder)


def _floordiv(rw: ir.Builder, lhs: ir.Value, rhs: ir.Value) -> ir.Expr:
    """For a negative dividend, `-1 - (-1 - lhs) / rhs`."""
    zero, minus_one = index(rw, 0), index(rw, -1)
    is_negative = CmpI(CmpIPredicate.slt, lhs, zero)
    quotient = rw.value(DivSI(Select(is_negative, SubI(minus_one, lhs), lhs), rhs))
    return Select(is_negative, SubI(minus_one, quotient), quotient)


def _ceildiv(rw: ir.Builder, lhs: ir.Value, rhs: ir.Value) -> ir.Expr:
    """`(lhs - 1) / rhs + 1` for a positive dividend, and otherwise `-(-lhs / rhs)`, which is wrong for the minimum."""
    if strict_semantics.get():
        return CeilDivSI(lhs, rhs)
    zero, one = index(rw, 0), index(rw, 1)
    is_not_positive = CmpI(CmpIPredicate.sle, lhs, zero)
    quotient = rw.value(DivSI(Select(is_not_positive, SubI(zero, lhs), SubI(lhs, one)), rhs))
    return Select(is_not_positive, SubI(zero, quotient), AddI(quotient, one))


def _strides(rw: ir.Builder, basis: Sequence[MixedIndex], flags: Overflow) -> list[ir.Value]:
    """For each bound, its product with all that follow."""
    strides = []
    static = 1
    dynamic: ir.Value | None = None
    for bound in reversed(basis):
        if isinstance(bound, int):
            static = ir.IntegerAttr(static * bound, ir.index).value
        else:
            dynamic = bound if dynamic is None else rw.value(MulI(dynamic, bound, flags))
        if dynamic is None:
            strides.append(index(rw, static))
        else:
            strides.append(dynamic if static == 1 else rw.value(MulI(dynamic, index(rw, static), flags)))
    return strides[::-1]


def _may_overflow(basis: Sequence[MixedIndex]) -> bool:
    """Whether the product of the bounds may not fit in an index. mlir-opt assumes that it does."""
    known = [bound for bound in map(constant_index, basis) if bound is not None]
    return prod(known) >= 1 << 63 or (strict_semantics.get() and len(known) < len(basis) > 1)


def _digit_by_digit(rw: ir.Builder, whole: ir.Value, basis: Sequence[MixedIndex]) -> list[ir.Value]:
    zero, digits = index(rw, 0), []
    for entry in reversed(basis):
        bound = index(rw, entry) if isinstance(entry, int) else entry
        digits.append(rw.value(_modulo(rw.value(RemSI(whole, bound)), bound, zero, Overflow.nsw)))
        whole = rw.value(FloorDivSI(whole, bound))
    return [whole, *reversed(digits)]


def expand_delinearize(op: affine.DelinearizeIndex, rw: ir.Builder) -> list[ir.Value]:
    if _may_overflow(op.inner_basis):
        return _digit_by_digit(rw, op.linear_index, op.inner_basis)
    whole, strides = op.linear_index, _strides(rw, op.inner_basis, Overflow.nsw | Overflow.nuw)
    if not strides:
        return [whole] * len(op.results)
    zero = index(rw, 0)
    digits = [rw.value(FloorDivSI(whole, strides[0]))]
    for stride, next_stride in zip(strides, [*strides[1:], None], strict=True):
        rest = _modulo(rw.value(RemSI(whole, stride)), stride, zero, Overflow.nsw)
        digits.append(rw.value(rest if next_stride is None else DivSI(rest, next_stride)))
    return digits


def expand_linearize(op: affine.LinearizeIndex, rw: ir.Builder) -> ir.Value:
    """The terms that fewer loops change are added first, so that their sum can be hoisted."""
    digits = op.digits
    if not digits:
        return index(rw, 0)
    strides = _strides(rw, op.inner_basis, Overflow.nsw | Overflow.nuw if op.disjoint else Overflow.nsw)
    scaled = [rw.value(MulI(digit, stride, Overflow.nsw)) for digit, stride in zip(digits, strides, strict=False)]
    terms = sorted(zip(digits, [*scaled, digits[-1]], strict=True), key=lambda term: -_invariant_loops(op, term[0]))
    return reduce(lambda total, term: rw.value(AddI(total, term, Overflow.nsw)), [term for _, term in terms])


def _invariant_loops(user: ir.Operation, value: ir.Value) -> int:
    """How many of the loops around `user` have `value` defined outside them."""
    count, home = 0, value.region
    while user.parent_region is not home and (parent := user.parent_op) is not None:
        count += isinstance(parent, ir.Loop)
        user = parent
    return count
