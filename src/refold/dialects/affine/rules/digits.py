"""Canonicalizations of `affine.delinearize_index` and `affine.linearize_index`."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from math import prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.affine.arithmetic import Apply
from refold.dialects.affine.indexing import DelinearizeIndex, LinearizeIndex, PaddedBasis
from refold.extend import MixedIndex, constant_index, fits_int64


def _is_one(bound: "MixedIndex | None") -> bool:
    return bound is not None and constant_index(bound) == 1


def _disjoint_source(op: DelinearizeIndex) -> LinearizeIndex | None:
    source = op.linear_index.defining_op
    return source if isinstance(source, LinearizeIndex) and source.disjoint else None


def _leading_digits(
    op: DelinearizeIndex, rw: ir.Rewriter, source: LinearizeIndex, dropped_in: int, dropped_out: int
) -> Sequence[ir.Value]:
    """All but the last results of `op`, from all but the last digits of its source."""
    rest = LinearizeIndex.of(source.digits[:-dropped_in], source.padded_basis[:-dropped_in], disjoint=True)
    return rw.insert(DelinearizeIndex.of(rest.at(source.location), op.padded_basis[:-dropped_out])).results


@ir.canonical_pattern
def forward_last_digits(op: DelinearizeIndex, rw: ir.Rewriter) -> None:
    """Where both bases end alike, the digits that went in come out."""
    if (source := _disjoint_source(op)) is None:
        return
    pairs = zip(source.basis[::-1], op.basis[::-1], strict=False)
    count = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    if count == len(source.basis) == len(op.basis) > 0 and len(source.digits) == len(op.results):
        rw.replace(op, source.digits)
    elif count:
        rw.replace(op, [*_leading_digits(op, rw, source, count, count), *source.digits[-count:]])


@ir.canonical_pattern
def zero_digits_below_one(op: DelinearizeIndex, rw: ir.Rewriter) -> None:
    basis = op.padded_basis
    kept = [bound for bound in basis if not _is_one(bound)]
    if len(kept) < len(basis):
        zero = rw.value(arith.Constant.of(0))
        digits = iter(rw.insert(DelinearizeIndex.of(op.linear_index, kept)).results if kept else ())
        rw.replace(op, [zero if _is_one(bound) else next(digits) for bound in basis])


@ir.canonical_pattern
def split_last_digit(op: DelinearizeIndex, rw: ir.Rewriter) -> None:
    """Results whose bounds multiply to that of the last digit that went in depend on that digit alone."""
    source = _disjoint_source(op)
    if source is None or not source.static_basis:
        return
    span = 1
    for count, bound in enumerate(takewhile(lambda bound: bound != ir.DYNAMIC, op.static_basis[::-1]), start=1):
        span *= bound
        if span == source.static_basis[-1]:
            if count > 1:
                leading = _leading_digits(op, rw, source, 1, count)
                last = rw.insert(DelinearizeIndex.of(source.digits[-1], op.static_basis[-count:]))
                rw.replace(op, [*leading, *last.results])
            return


class _Run(NamedTuple):
    """Consecutive results of `split`, from number `first` on, that are digits of another op from `start` on."""

    split: DelinearizeIndex
    first: int
    start: int
    length: int


def _runs(op: LinearizeIndex) -> Iterator[_Run]:
    """The runs of several digits with the same bounds in both ops, and at most one for each source."""
    digits, basis = op.digits, op.padded_basis
    seen: set[DelinearizeIndex] = set()
    start = 0
    while start < len(digits):
        split, first, length = digits[start].defining_op, digits[start].index, 1
        if isinstance(split, DelinearizeIndex) and split not in seen:
            bounds = split.padded_basis
            is_bounded = bounds[first] == basis[start] or (
                first == 0 and (start == 0 or (op.disjoint and bounds[0] is None))
            )
            theirs = zip(split.results[first + 1 :], bounds[first + 1 :], strict=True)
            ours = zip(digits[start + 1 :], basis[start + 1 :], strict=True)
            if is_bounded:
                length += len(list(takewhile(lambda pair: pair[0] == pair[1], zip(theirs, ours, strict=False))))
            if length > 1:
                seen.add(split)
                yield _Run(split, first, start, length)
        start += length


def _is_available(bound: "MixedIndex | None", user: ir.Operation) -> bool:
    return not isinstance(bound, ir.Value) or ir.Dominance().is_available(bound, user)


def _product(rw: ir.Rewriter, bounds: PaddedBasis) -> "MixedIndex | None":
    total: ir.AffineExpr = ir.AffineConstant(1)
    values: list[ir.Value] = []
    for bound in bounds:
        if bound is None:
            return None
        if (constant := constant_index(bound)) is not None:
            total *= constant
        elif isinstance(bound, ir.Value):
            total *= ir.AffineSymbol(len(values))
            values.append(bound)
    if isinstance(total, ir.AffineConstant):
        return total.value
    return rw.value(Apply(ir.AffineMap(0, len(values), (total,)), values))


def _can_merge(run: _Run, bounds: PaddedBasis) -> bool:
    if run.length < len(run.split.results) and not _is_available(bounds[0], run.split):
        return False
    known = [constant for bound in bounds if bound is not None and (constant := constant_index(bound)) is not None]
    return all(constant > 0 for constant in known) and fits_int64(prod(known))


@ir.canonical_pattern
def merge_digits_split_before(op: LinearizeIndex, rw: ir.Rewriter) -> None:
    """Digits that are split only to be joined again become one. Their other users get them from that."""
    basis = op.padded_basis
    runs = [run for run in _runs(op) if _can_merge(run, basis[run.start : run.start + run.length])]
    if not runs:
        return
    new_digits: list[ir.Value] = []
    new_basis: list[MixedIndex | None] = []
    replacements: dict[DelinearizeIndex, list[ir.Value]] = {}
    end = 0
    for split, first, start, length in runs:
        merged = basis[start : start + length]
        digit: ir.Value = split.linear_index
        with rw.keep_position():
            rw.position_before(split if _is_available(merged[0], split) else op)
            bound = _product(rw, merged)
            if length < len(split.results):
                bounds = [*split.padded_basis[:first], bound, *split.padded_basis[first + length :]]
                coarse = rw.insert(DelinearizeIndex.of(digit, bounds).at(split.location)).results
                digit = coarse[first]
                fine = rw.insert(DelinearizeIndex.of(digit, merged).at(split.location)).results
                replacements[split] = [*coarse[:first], *fine, *coarse[first + 1 :]]
        new_digits += *op.digits[end:start], digit
        new_basis += *basis[end:start], bound
        end = start + length
    rw.replace(op, LinearizeIndex.of([*new_digits, *op.digits[end:]], [*new_basis, *basis[end:]], op.disjoint))
    for split, values in replacements.items():
        rw.replace(split, values)


@ir.canonical_pattern
def drop_leading_zero(op: LinearizeIndex, rw: ir.Rewriter) -> None:
    if len(op.digits) > 1 and constant_index(op.digits[0]) == 0:
        rw.replace(op, LinearizeIndex.of(op.digits[1:], op.inner_basis, op.disjoint))


@ir.canonical_pattern
def drop_digits_below_one(op: LinearizeIndex, rw: ir.Rewriter) -> None:
    kept = [
        (digit, bound)
        for digit, bound in zip(op.digits, op.padded_basis, strict=True)
        if not (_is_one(bound) and (op.disjoint or constant_index(digit) == 0))
    ]
    if not kept:
        rw.replace(op, arith.Constant.of(0))
    elif len(kept) < len(op.digits):
        rw.replace(op, LinearizeIndex.of([digit for digit, _ in kept], [bound for _, bound in kept], op.disjoint))
