"""The normal form of an affine expression: a linear sum of inputs and of terms that are not linear."""

from __future__ import annotations

from functools import partial
from math import gcd
from typing import TYPE_CHECKING, Final

from refold.ir.affine.expressions import (
    ADD,
    MOD,
    MUL,
    AffineBinary,
    AffineConstant,
    AffineDim,
    AffineExpr,
    AffineKind,
    AffineSymbol,
    affine_binary,
    affine_constant_value,
    fits_int64,
    split_constant,
)

if TYPE_CHECKING:
    from refold.ir.affine.maps import AffineMap

_Column = tuple[int, int]  # a group and a position in it, which sort in the order of printing
_Row = dict[_Column, int]  # the coefficients of a sum

_DIMS: Final = 0
_SYMBOLS: Final = 1
_LOCALS: Final = 2
_CONSTANT_COLUMN: Final = (3, 0)
_ZERO: Final = AffineConstant(0)
_ONE: Final = AffineConstant(1)


def simplify_map(affine_map: AffineMap) -> AffineMap:
    return affine_map.with_results([simplify_expr(result) for result in affine_map.results])


def simplify_expr(expr: AffineExpr) -> AffineExpr:
    """Collect like terms and cancel common factors. Symbolic divisors are taken to be positive.

    Terms are not collected if a coefficient would overflow, or if a constant divisor is not positive.
    """
    if not isinstance(expr, AffineBinary) or _is_collected(expr):
        return expr
    if not expr.is_pure_affine:
        expr = expr.reduce(lambda leaf: leaf, partial(_cancel_divisor, {}))
    flattener = _Flattener()
    try:
        row = flattener.flatten(expr)
        collected = flattener.expression(row)
        return collected if expr.is_pure_affine or collected is expr else flattener.expression_by_position(row)
    except _CannotFlattenError:
        return expr


def _is_collected(expr: AffineExpr) -> bool:
    """Whether it is a linear sum whose terms are distinct and in order, as most are."""
    later = _CONSTANT_COLUMN[0] + 1, 0
    while True:
        term = expr.rhs if isinstance(expr, AffineBinary) and expr.kind is ADD else expr
        scaled = split_constant(MUL, term)
        leaf = term if scaled is None or scaled[1] in (0, 1) else scaled[0]
        if isinstance(leaf, (AffineDim, AffineSymbol)):
            column = _DIMS if isinstance(leaf, AffineDim) else _SYMBOLS, leaf.position
        elif isinstance(term, AffineConstant) and term.value:
            column = _CONSTANT_COLUMN
        else:
            return False
        if column >= later or term is expr or not isinstance(expr, AffineBinary):
            return column < later
        later, expr = column, expr.lhs


def linear_terms(expr: AffineExpr) -> tuple[dict[AffineExpr, int], int] | None:
    """The coefficient of each dimension and symbol that has one, and the constant. None if more is needed."""
    flattener = _Flattener()
    try:
        row = flattener.flatten(expr)
    except _CannotFlattenError:
        return None
    constant = row.pop(_CONSTANT_COLUMN, 0)
    return None if flattener.locals else ({flattener.terms[column]: n for column, n in row.items() if n}, constant)


# Flattening


class _CannotFlattenError(Exception):
    pass


class _Flattener:
    """Turns expressions into rows and back. Each distinct quotient or product of variables gets a local column."""

    def __init__(self) -> None:
        self.terms: dict[_Column, AffineExpr] = {_CONSTANT_COLUMN: _ONE}
        self.locals: dict[AffineExpr, _Column] = {}

    def flatten(self, root: AffineExpr) -> _Row:
        rows: list[_Row] = []
        pending = [(root, False)]
        while pending:
            expr, operands_done = pending.pop()
            if not isinstance(expr, AffineBinary):
                rows.append(self._leaf(expr))
            elif operands_done:
                rhs = rows.pop()
                rows.append(self._combine(expr, rows.pop(), rhs))
            else:
                pending += (expr, True), (expr.rhs, False), (expr.lhs, False)
        return rows[0]

    def expression(self, row: _Row) -> AffineExpr:
        """Dimensions, symbols, local terms in the order of discovery, then the constant."""
        return self._sum(row, sorted(row))

    def expression_by_position(self, row: _Row) -> AffineExpr:
        """The order for semi-affine sums, in which `d0 * s1` stands next to `d0`."""
        return self._sum(row, sorted(row, key=self._place_by_position))

    def _place_by_position(self, column: _Column) -> tuple[int, ...]:
        term = self.terms[column]
        group, index = column
        if group == _DIMS:
            return 0, index, 0
        if group == _SYMBOLS:
            return 0, index, 3
        if isinstance(term, AffineBinary) and not isinstance(term.rhs, AffineBinary):
            if isinstance(term.lhs, AffineSymbol):
                return 0, term.lhs.position, 4, index
            if isinstance(term.lhs, AffineDim) and isinstance(term.rhs, AffineDim | AffineSymbol):
                return 0, term.lhs.position, 2, term.rhs.position, index
            if isinstance(term.lhs, AffineDim):
                return 0, term.lhs.position, 1, -index
        return 1, group, index

    def _sum(self, row: _Row, columns: list[_Column]) -> AffineExpr:
        total: AffineExpr = _ZERO
        for column in columns:
            if row[column]:
                total += self.terms[column] * _checked(row[column])
        return total

    def _leaf(self, expr: AffineExpr) -> _Row:
        if not isinstance(expr, AffineDim | AffineSymbol):
            return {_CONSTANT_COLUMN: affine_constant_value(expr) or 0}
        column = (_DIMS if isinstance(expr, AffineDim) else _SYMBOLS, expr.position)
        self.terms[column] = expr
        return {column: 1}

    def _local(self, term: AffineExpr) -> _Column:
        column = self.locals.setdefault(term, (_LOCALS, len(self.locals)))
        self.terms[column] = term
        return column

    def _combine(self, expr: AffineBinary, lhs: _Row, rhs: _Row) -> _Row:
        if expr.kind is ADD:
            return _add_rows(lhs, rhs)
        constant = affine_constant_value(expr.rhs)
        if constant is None:
            return {self._local(affine_binary(expr.kind, self.expression(lhs), self.expression(rhs))): 1}
        if expr.kind is MUL:
            return {column: _checked(coefficient * constant) for column, coefficient in lhs.items()}
        if constant <= 0:
            raise _CannotFlattenError
        return self._divide(expr.kind, lhs, constant)

    def _divide(self, kind: AffineKind, dividend: _Row, divisor: int) -> _Row:
        common = gcd(divisor, *dividend.values())
        reduced = {column: coefficient // common for column, coefficient in dividend.items()}
        if common == divisor:
            return {} if kind is MOD else reduced
        if kind is MOD:
            return _add_rows(dividend, {self._local(self.expression(reduced) // (divisor // common)): -divisor})
        return {self._local(affine_binary(kind, self.expression(reduced), AffineConstant(divisor // common))): 1}


def _add_rows(first: _Row, second: _Row) -> _Row:
    """Reuses the longer row, so that a long sum takes linear time."""
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    for column, coefficient in shorter.items():
        longer[column] = longer.get(column, 0) + coefficient
    return longer


def _checked(coefficient: int) -> int:
    if not fits_int64(coefficient):
        raise _CannotFlattenError
    return coefficient


# Divisors that are not constant


class _Quotient:
    def __init__(self, value: AffineExpr, is_exact: bool) -> None:
        self.value = value
        self.is_exact = is_exact


_KnownQuotients = dict[tuple[AffineKind, AffineSymbol], dict[AffineExpr, _Quotient | None]]


def _cancel_divisor(known: _KnownQuotients, expr: AffineBinary, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """Rebuild `expr` from new operands, without its divisor if that is a factor of the dividend."""
    if expr.kind is MOD and _is_rounded_down_to_multiple(lhs, rhs):
        return _ZERO
    if (
        expr.kind not in (ADD, MUL)
        and isinstance(rhs, AffineSymbol)
        and _quotient(known, expr.kind, expr.lhs, rhs)  # mlir-opt keeps a factor that only simplifying brings out
        and (quotient := _quotient(known, expr.kind, lhs, rhs))
    ):
        return _ZERO if expr.kind is MOD else quotient.value
    return affine_binary(expr.kind, lhs, rhs)


def _is_rounded_down_to_multiple(expr: AffineExpr, step: AffineExpr) -> bool:
    """Whether `expr` is `x - x mod step`, with the terms of x in any order."""
    terms = expr.summands()
    for index, term in enumerate(terms):
        remainder, factor = split_constant(MUL, term) or (term, 1)
        if factor == -1 and isinstance(remainder, AffineBinary) and remainder.kind is MOD and remainder.rhs is step:
            others = sum(terms[:index] + terms[index + 1 :], start=_ZERO)
            if simplify_expr(others - remainder.lhs) is _ZERO:
                return True
    return False


def _quotient(
    known: _KnownQuotients, rounding: AffineKind, dividend: AffineExpr, symbol: AffineSymbol
) -> _Quotient | None:
    """`dividend` divided by `symbol`, if the symbol cancels.

    It also cancels through a division that rounds the same way, but such a quotient is not exact:
    scaling it, or adding two of them, would gather fractions that have been rounded away.
    """

    def leaf(expr: AffineExpr) -> _Quotient | None:
        return _Quotient(_ONE, True) if expr is symbol else _Quotient(_ZERO, True) if expr is _ZERO else None

    def binary(expr: AffineBinary, lhs: _Quotient | None, rhs: _Quotient | None) -> _Quotient | None:
        if expr.kind is MUL:
            if lhs and lhs.is_exact:
                return _Quotient(lhs.value * expr.rhs, True)
            return _Quotient(expr.lhs * rhs.value, True) if rhs and rhs.is_exact else None
        if lhs is None:
            return None
        if expr.kind is ADD:
            if rhs and (lhs.is_exact or rhs.is_exact):
                return _Quotient(lhs.value + rhs.value, lhs.is_exact and rhs.is_exact)
            return None
        if expr.kind is MOD:
            return _Quotient(lhs.value % rhs.value, True) if rhs and lhs.is_exact and rhs.is_exact else None
        if expr.kind is rounding and (lhs.is_exact or (affine_constant_value(expr.rhs) or 0) >= 0):
            return _Quotient(affine_binary(rounding, lhs.value, expr.rhs), False)
        return None

    return dividend.reduce(leaf, binary, known.setdefault((rounding, symbol), {}))
