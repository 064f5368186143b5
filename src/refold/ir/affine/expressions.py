"""Affine and semi-affine expressions over dimensions and symbols.

The operators simplify as they build, and the form that they choose is the one that gets printed.
A sum of many terms is a deep tree, so nothing here recurses along a large one.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache
from math import gcd
from operator import is_
from typing import Final, TypeVar

from refold.ir.core.interned import Interned

T = TypeVar("T")

_INT64_LIMIT: Final = 1 << 63
_FEW_NODES: Final = 32
_remembered = lru_cache(maxsize=1024)  # simplifying builds the same parts again and again


class AffineKind(StrEnum):
    """A binary operator, with its spelling."""

    ADD = "+"
    MUL = "*"
    MOD = "mod"
    FLOORDIV = "floordiv"
    CEILDIV = "ceildiv"


ADD: Final = AffineKind.ADD
"""The kind of `lhs + rhs`."""
MUL: Final = AffineKind.MUL
"""The kind of `lhs * rhs`."""
MOD: Final = AffineKind.MOD
"""The kind of `lhs mod rhs`."""
FLOORDIV: Final = AffineKind.FLOORDIV
"""The kind of `lhs floordiv rhs`."""
CEILDIV: Final = AffineKind.CEILDIV
"""The kind of `lhs ceildiv rhs`."""


class UndefinedAffineValueError(ArithmeticError):
    """A division by zero, or a `mod` by a number that is not positive."""


class AffineExpr(Interned):
    """`//` is floordiv, and an `int` may stand for either operand of an operator."""

    # Each node works these out once, from its operands.
    is_symbolic_or_constant = True
    is_pure_affine = True  # multiplies and divides by constants only
    largest_known_divisor = 1  # 0 if the value is zero, which everything divides
    dims_needed = 0  # one more than the highest position in use
    symbols_needed = 0
    input_bits = 0  # bit 2n for dimension n and 2n + 1 for symbol n, of the first few
    has_division = False  # or a remainder
    node_count = 1  # as a tree, up to the largest 64-bit number

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        return _add(self, as_expr(other))

    def __radd__(self, other: int) -> AffineExpr:
        return _add(AffineConstant(other), self)

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return _add(self, -as_expr(other))

    def __rsub__(self, other: int) -> AffineExpr:
        return _add(AffineConstant(other), -self)

    def __neg__(self) -> AffineExpr:
        return _multiply(self, _MINUS_ONE)

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        return self if other == 1 else _multiply(self, as_expr(other))

    def __rmul__(self, other: int) -> AffineExpr:
        return _multiply(AffineConstant(other), self)

    def __mod__(self, other: AffineExpr | int) -> AffineExpr:
        return _mod(self, as_expr(other))

    def __rmod__(self, other: int) -> AffineExpr:
        return _mod(AffineConstant(other), self)

    def __floordiv__(self, other: AffineExpr | int) -> AffineExpr:
        return _floordiv(self, as_expr(other))

    def __rfloordiv__(self, other: int) -> AffineExpr:
        return _floordiv(AffineConstant(other), self)

    def ceildiv(self, other: AffineExpr | int) -> AffineExpr:
        return _divide(CEILDIV, self, as_expr(other))

    def is_multiple_of(self, factor: int) -> bool:
        """Whether every value of this is known to be a multiple of `factor`."""
        return self.largest_known_divisor % factor == 0 if factor else self.largest_known_divisor == 0

    def walk(self, skip: Container[AffineExpr] = ()) -> Iterator[AffineExpr]:
        """Each distinct subexpression once, operands first and from left to right, without entering any in `skip`."""
        seen: set[AffineExpr] = set()
        pending = [(self, False)]
        while pending:
            expr, operands_done = pending.pop()
            if expr in seen or expr in skip:
                continue
            if isinstance(expr, AffineBinary) and not operands_done:
                pending += (expr, True), (expr.rhs, False), (expr.lhs, False)
            else:
                seen.add(expr)
                yield expr

    def reduce(
        self,
        leaf: Callable[[AffineExpr], T],
        binary: Callable[[AffineBinary, T, T], T],
        known: dict[AffineExpr, T] | None = None,
    ) -> T:
        """Compute a value for each subexpression from those for its operands. Calls may share them in `known`."""
        values = {} if known is None else known
        if self.node_count <= _FEW_NODES:
            return _reduced(self, leaf, binary, values)
        pending = [self]
        while pending:
            expr = pending.pop()
            if expr in values:
                continue
            if not isinstance(expr, AffineBinary):
                values[expr] = leaf(expr)
            elif expr.lhs in values and expr.rhs in values:
                values[expr] = binary(expr, values[expr.lhs], values[expr.rhs])
            else:
                pending += expr, expr.rhs, expr.lhs
        return values[self]

    def inputs(self) -> tuple[AffineExpr, ...]:
        """The dimensions and symbols that occur in this."""
        if not isinstance(self, AffineBinary):
            return () if isinstance(self, AffineConstant) else (self,)
        return self._inputs

    def uses(self, part: AffineExpr) -> bool:
        """Whether `part`, often a dimension or a symbol, occurs in this."""
        return part in self.walk()

    def summands(self) -> list[AffineExpr]:
        """The terms of a sum, however it is bracketed. Anything else is a sum of one term."""
        terms, pending = [], [self]
        while pending:
            expr = pending.pop()
            if isinstance(expr, AffineBinary) and expr.kind is ADD:
                pending += expr.rhs, expr.lhs
            else:
                terms.append(expr)
        return terms

    def substitute(self, replacements: Mapping[AffineExpr, AffineExpr]) -> AffineExpr:
        """Replace subexpressions, all at once. Only what lies above a replacement is simplified again."""
        if not isinstance(self, AffineBinary):
            return replacements.get(self, self)
        if all(map(is_, replacements, replacements.values())):
            return self

        def rebuild(expr: AffineBinary, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
            if expr in replacements:
                return replacements[expr]
            return expr if lhs is expr.lhs and rhs is expr.rhs else affine_binary(expr.kind, lhs, rhs)

        return self.reduce(lambda leaf: replacements.get(leaf, leaf), rebuild)

    def replace_dims_and_symbols(
        self, dims: Sequence[AffineExpr] = (), symbols: Sequence[AffineExpr] = ()
    ) -> AffineExpr:
        """Replace by position. Positions past the end of a list stay."""
        return self.substitute(replacements_by_position(dims, symbols))

    def evaluate(self, dims: Sequence[int | None] = (), symbols: Sequence[int | None] = ()) -> int | None:
        """The value in wrapping 64-bit arithmetic, or None if it needs an input that is given as None.

        Raises UndefinedAffineValueError if an undefined step comes before any unknown input.
        """

        def leaf(expr: AffineExpr) -> int | UndefinedAffineValueError | None:
            if isinstance(expr, AffineDim):
                return dims[expr.position]
            return symbols[expr.position] if isinstance(expr, AffineSymbol) else affine_constant_value(expr)

        outcome = self.reduce(leaf, _evaluate_step)
        if isinstance(outcome, UndefinedAffineValueError):
            raise outcome
        return outcome


class AffineConstant(AffineExpr):
    """An integer of 64 bits."""

    value: int

    def verify(self) -> None:
        if not fits_int64(self.value):
            raise ValueError("an affine constant must fit in 64 bits")
        vars(self).update(largest_known_divisor=abs(self.value))


class AffineDim(AffineExpr):
    """`d0`, `d1` and so on."""

    position: int

    def verify(self) -> None:
        if self.position < 0:
            raise ValueError("the position of a dimension cannot be negative")
        vars(self).update(
            is_symbolic_or_constant=False, dims_needed=self.position + 1, input_bits=_bit(2 * self.position)
        )


class AffineSymbol(AffineExpr):
    """`s0`, `s1` and so on."""

    position: int

    def verify(self) -> None:
        if self.position < 0:
            raise ValueError("the position of a symbol cannot be negative")
        vars(self).update(symbols_needed=self.position + 1, input_bits=_bit(2 * self.position + 1))


class AffineBinary(AffineExpr):
    """Calling this builds exactly the node asked for. The operators and `affine_binary` simplify."""

    kind: AffineKind
    lhs: AffineExpr
    rhs: AffineExpr

    @cached_property
    def _inputs(self) -> tuple[AffineExpr, ...]:
        if self.node_count <= _FEW_NODES:
            return tuple(dict.fromkeys(self.lhs.inputs() + self.rhs.inputs()))
        return tuple([part for part in self.walk() if isinstance(part, (AffineDim, AffineSymbol))])

    def verify(self) -> None:
        kind, lhs, rhs = self.kind, self.lhs, self.rhs
        is_linear = kind is ADD or isinstance(rhs, AffineConstant) or (kind is MUL and isinstance(lhs, AffineConstant))
        vars(self).update(
            is_symbolic_or_constant=lhs.is_symbolic_or_constant and rhs.is_symbolic_or_constant,
            is_pure_affine=is_linear and lhs.is_pure_affine and rhs.is_pure_affine,
            largest_known_divisor=_known_divisor(kind, lhs, rhs),
            dims_needed=max(lhs.dims_needed, rhs.dims_needed),
            symbols_needed=max(lhs.symbols_needed, rhs.symbols_needed),
            input_bits=lhs.input_bits | rhs.input_bits,
            has_division=(kind is not ADD and kind is not MUL) or lhs.has_division or rhs.has_division,
            node_count=min(lhs.node_count + rhs.node_count + 1, _INT64_LIMIT),
        )


def _bit(number: int) -> int:
    return 1 << number if number < 60 else 0


def _reduced(
    expr: AffineExpr,
    leaf: Callable[[AffineExpr], T],
    binary: Callable[[AffineBinary, T, T], T],
    values: dict[AffineExpr, T],
) -> T:
    if expr not in values:
        if type(expr) is AffineBinary:
            lhs, rhs = _reduced(expr.lhs, leaf, binary, values), _reduced(expr.rhs, leaf, binary, values)
            values[expr] = binary(expr, lhs, rhs)
        else:
            values[expr] = leaf(expr)
    return values[expr]


def fits_int64(value: int) -> bool:
    """Whether an affine constant can hold the number."""
    return -_INT64_LIMIT <= value < _INT64_LIMIT


def as_expr(value: AffineExpr | int) -> AffineExpr:
    return value if isinstance(value, AffineExpr) else AffineConstant(value)


def affine_constant_value(expr: AffineExpr) -> int | None:
    """The integer, if the expression is a constant."""
    return expr.value if isinstance(expr, AffineConstant) else None


@lru_cache(maxsize=256)
def affine_dims(count: int, start: int = 0) -> tuple[AffineDim, ...]:
    """`count` dimensions in a row, as in `i, j = affine_dims(2)`."""
    return tuple(map(AffineDim, range(start, start + count)))


@lru_cache(maxsize=256)
def affine_symbols(count: int, start: int = 0) -> tuple[AffineSymbol, ...]:
    """`count` symbols in a row."""
    return tuple(map(AffineSymbol, range(start, start + count)))


def replacements_by_position(dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> dict[AffineExpr, AffineExpr]:
    """The argument for `substitute` that puts `dims[i]` for dimension i, and `symbols[i]` for symbol i."""
    return dict(zip((*affine_dims(len(dims)), *affine_symbols(len(symbols))), (*dims, *symbols), strict=True))


def affine_binary(kind: AffineKind, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """What the operator for `kind` gives."""
    if kind is ADD:
        return _add(lhs, rhs)
    if kind is MUL:
        return _multiply(lhs, rhs)
    if kind is MOD:
        return _mod(lhs, rhs)
    return _floordiv(lhs, rhs) if kind is FLOORDIV else _divide(CEILDIV, lhs, rhs)


def split_constant(kind: AffineKind, expr: AffineExpr) -> tuple[AffineExpr, int] | None:
    """`(x, c)` if `expr` is `x kind c` for a constant c."""
    if isinstance(expr, AffineBinary) and expr.kind is kind and isinstance(expr.rhs, AffineConstant):
        return expr.lhs, expr.rhs.value
    return None


_MINUS_ONE: Final = AffineConstant(-1)
_ZERO: Final = AffineConstant(0)
_ONE: Final = AffineConstant(1)


# Arithmetic


def _exact_value(kind: AffineKind, lhs: int, rhs: int) -> int | None:
    """None where the operator is undefined."""
    if kind is ADD:
        return lhs + rhs
    if kind is MUL:
        return lhs * rhs
    if kind is MOD:
        return lhs % rhs if rhs > 0 else None
    if rhs == 0:
        return None
    return lhs // rhs if kind is FLOORDIV else -(-lhs // rhs)


def _evaluate_step(
    expr: AffineBinary, lhs: int | UndefinedAffineValueError | None, rhs: int | UndefinedAffineValueError | None
) -> int | UndefinedAffineValueError | None:
    if not isinstance(lhs, int):
        return lhs
    if not isinstance(rhs, int):
        return rhs
    value = _exact_value(expr.kind, lhs, rhs)
    if value is None:
        return UndefinedAffineValueError(f"{lhs} {expr.kind} {rhs} is undefined")
    return (value + _INT64_LIMIT) % (2 * _INT64_LIMIT) - _INT64_LIMIT


def _known_divisor(kind: AffineKind, lhs: AffineExpr, rhs: AffineExpr) -> int:
    left, right = lhs.largest_known_divisor, rhs.largest_known_divisor
    if kind is ADD or kind is MOD:
        return gcd(left, right)
    if kind is MUL:
        return left * right if left * right <= _INT64_LIMIT else max(left, right)
    return left // right if isinstance(rhs, AffineConstant) and right and left % right == 0 else 1


def _fold(kind: AffineKind, lhs: AffineConstant, rhs: AffineConstant) -> AffineExpr | None:
    value = _exact_value(kind, lhs.value, rhs.value)
    return AffineConstant(value) if value is not None and fits_int64(value) else None


# Sums and products


@_remembered
def _add(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    if lhs is _ZERO:
        return rhs
    return _simpler_sum(lhs, rhs) or _commutative(ADD, lhs, rhs)


@_remembered
def _multiply(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    if lhs is _ONE:
        return rhs
    return _simpler_product(lhs, rhs) or _commutative(MUL, lhs, rhs)


def _commutative(kind: AffineKind, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """Two bare dimensions, or two bare symbols, go in the order of their positions."""
    if isinstance(lhs, (AffineDim, AffineSymbol)) and isinstance(rhs, type(lhs)) and rhs.position < lhs.position:
        return AffineBinary(kind, rhs, lhs)
    return AffineBinary(kind, lhs, rhs)


def _belongs_on_right(lhs: AffineExpr, rhs: AffineExpr) -> bool:
    """Dimensions come first, then symbols, then constants."""
    return isinstance(lhs, AffineConstant) or (lhs.is_symbolic_or_constant and not rhs.is_symbolic_or_constant)


def _simpler_sum(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr | None:
    if isinstance(lhs, AffineConstant) and isinstance(rhs, AffineConstant):
        return _fold(ADD, lhs, rhs)
    if _belongs_on_right(lhs, rhs):
        return _add(rhs, lhs)
    if isinstance(rhs, AffineConstant):
        return lhs if rhs.value == 0 else _merge_constants(ADD, lhs, rhs)
    term, left_factor = split_constant(MUL, lhs) or (lhs, 1)
    other_term, right_factor = split_constant(MUL, rhs) or (rhs, 1)
    if term is other_term and fits_int64(left_factor + right_factor):
        return term * (left_factor + right_factor)
    return _move_constant_out(ADD, lhs, rhs) or _remainder(lhs, rhs)


def _simpler_product(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr | None:
    if isinstance(lhs, AffineConstant) and isinstance(rhs, AffineConstant):
        return _fold(MUL, lhs, rhs)
    if _belongs_on_right(lhs, rhs):
        return _multiply(rhs, lhs)
    if isinstance(rhs, AffineConstant):
        return lhs if rhs.value == 1 else rhs if rhs.value == 0 else _merge_constants(MUL, lhs, rhs)
    return _move_constant_out(MUL, lhs, rhs) if rhs.is_symbolic_or_constant else None


def _merge_constants(kind: AffineKind, lhs: AffineExpr, rhs: AffineConstant) -> AffineExpr | None:
    """`(x + 2) + 3` is `x + 5`, and likewise for products."""
    split = split_constant(kind, lhs)
    if split and (merged := _fold(kind, AffineConstant(split[1]), rhs)):
        return affine_binary(kind, split[0], merged)
    return None


def _move_constant_out(kind: AffineKind, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr | None:
    """`(x + 2) + y` is `(x + y) + 2`, and likewise for products."""
    split = split_constant(kind, lhs)
    if split is None or split_constant(kind, split[0]):  # constants too large to merge may form a long chain
        return None
    return affine_binary(kind, affine_binary(kind, split[0], rhs), AffineConstant(split[1]))


def _remainder(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr | None:
    """`x - (x floordiv q) * q` is `x mod q`."""
    if not isinstance(rhs, AffineBinary) or rhs.kind is ADD or rhs.kind is MOD:
        return None
    scaled, factor = rhs.lhs, affine_constant_value(rhs.rhs)
    if not isinstance(scaled, AffineBinary):
        return None
    if scaled.kind is MUL and factor == -1:  # dividing by -1 negates too
        quotient, divisor = scaled.lhs, scaled.rhs
        if isinstance(quotient, AffineBinary) and quotient.parameters == (FLOORDIV, lhs, divisor):
            return None if (affine_constant_value(divisor) or 0) < 0 else _mod(lhs, divisor)
    if rhs.kind is not MUL or scaled.kind is not FLOORDIV:
        return None
    if factor is not None and factor < 0 and scaled.lhs is lhs and affine_constant_value(scaled.rhs) == -factor:
        return _mod(lhs, scaled.rhs)
    if isinstance(lhs, AffineBinary) and lhs.kind is ADD and (last_term := _simpler_sum(lhs.rhs, rhs)):
        return _add(lhs.lhs, last_term)
    return None


# Quotients and remainders


def _divide(kind: AffineKind, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """What holds whichever way the quotient is rounded."""
    if isinstance(rhs, AffineConstant) and rhs.value != 0:
        if isinstance(lhs, AffineConstant):
            return _fold(kind, lhs, rhs) or AffineBinary(kind, lhs, rhs)
        if rhs.value == 1:
            return lhs
        split = split_constant(MUL, lhs)
        if split and split[1] % rhs.value == 0 and fits_int64(split[1] // rhs.value):
            return split[0] * (split[1] // rhs.value)
    return AffineBinary(kind, lhs, rhs)


@_remembered
def _floordiv(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """A sum is divided term by term while one side of it divides exactly."""
    divisor = affine_constant_value(rhs)
    later_terms = []
    while divisor and divisor != 1 and isinstance(lhs, AffineBinary) and lhs.kind is ADD:
        if not lhs.lhs.is_multiple_of(divisor) and not lhs.rhs.is_multiple_of(divisor):
            break
        later_terms.append(lhs.rhs)
        lhs = lhs.lhs
    quotient = _divide(FLOORDIV, lhs, rhs)
    for term in reversed(later_terms):
        quotient = _add(quotient, _floordiv(term, rhs))
    return quotient


@_remembered
def _mod(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    if not isinstance(rhs, AffineConstant) or rhs.value < 1:
        return AffineBinary(MOD, lhs, rhs)
    modulus = rhs.value
    while not lhs.is_multiple_of(modulus):
        if isinstance(lhs, AffineConstant):
            return AffineConstant(lhs.value % modulus)
        congruent = _congruent_part(lhs, modulus)
        if congruent is None:
            return AffineBinary(MOD, lhs, rhs)
        lhs = congruent
    return AffineConstant(0)


def _congruent_part(expr: AffineExpr, modulus: int) -> AffineExpr | None:
    """An operand of `expr` that leaves the same remainder."""
    if isinstance(expr, AffineBinary) and expr.kind is ADD:
        if expr.lhs.is_multiple_of(modulus):
            return expr.rhs
        return expr.lhs if expr.rhs.is_multiple_of(modulus) else None
    split = split_constant(MOD, expr)
    return split[0] if split and split[1] > 0 and split[1] % modulus == 0 else None
