"""Runtime values that are formulas. To the interpreter's handlers they are Python's integers."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from functools import reduce
from typing import Any, Protocol

from refold.checking.symbolic.formulas import Formula, Formulas
from refold.execution.faults import UnsupportedError
from refold.execution.runtime_values import POISON, RuntimeValue, Unknown
from refold.ir.builtin.types import FloatType
from refold.ir.core.base import Type
from refold.semantics.meaning import bit_width
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Float, constant_bits

_LATITUDE = "either_zero", "either", "approximate"


class Path(Protocol):
    """The way through the program on which a value is looked at."""

    formulas: Formulas
    ranges: dict[tuple[Formula, bool], tuple[int, int]]
    """What its decisions say of formulas, each read as unsigned or as signed."""
    may_pick: bool
    """Whether any one of the results that an op leaves open will do."""

    def decide(self, condition: Formula) -> bool: ...
    def enumerate(self, value: Symbolic) -> int: ...
    def undefined_if(self, condition: Formula) -> None: ...
    def places(self, value: Symbolic, count: int) -> list[tuple[int, Formula]]: ...
    def select(self, condition: Formula, first: Any, second: Any) -> Any: ...
    def settled(self, value: RuntimeValue) -> RuntimeValue: ...


def _width_for(low: int, high: int) -> int:
    return max(high.bit_length(), 1) if low >= 0 else 1 + max(max(high, 0).bit_length(), (~low).bit_length())


class Symbolic(Unknown):
    """The integer that `bits` stand for, unless `poison` holds. Arithmetic is exact; `if` on it splits the path."""

    def __init__(self, path: Path, bits: Formula, poison: Formula, signed_range: tuple[int, int] | None = None) -> None:
        self.path, self.bits, self.poison = path, bits, poison
        self.is_signed = signed_range is not None
        self._range = signed_range or (bits.low, bits.high)

    @property
    def range(self) -> tuple[int, int]:
        return self.path.ranges.get((self.bits, self.is_signed), self._range)

    @property
    def span(self) -> builtins.range:
        return range(self.range[0], self.range[1] + 1)

    def pick(self, cells: list[RuntimeValue]) -> RuntimeValue:
        *others, (last, _) = self.path.places(self, len(cells))
        picked = cells[last]
        for place, is_here in reversed(others):
            picked = self.path.select(is_here, cells[place], picked)
        return self.path.settled(picked)

    def put(self, cells: list[RuntimeValue], value: RuntimeValue) -> None:
        for place, is_here in self.path.places(self, len(cells)):
            cells[place] = self.path.select(is_here, value, cells[place])

    def __repr__(self) -> str:
        """Equal text means equal values, so programs that print the same are known to."""
        return f"<unknown {self.bits.number}{'s' * self.is_signed} {self.poison.number}>"

    def signed(self, width: int) -> RuntimeValue:
        if not self.range[1] >> width - 1:
            return self
        bounds = -1 << width - 1, (1 << width - 1) - 1
        return Symbolic(self.path, bits_of(self.path, self, width), self.poison, bounds)

    def _result(self, other: Any, low: int, high: int, compute: Any, width: int = 0) -> RuntimeValue:
        path, width = self.path, max(width, _width_for(low, high))
        bits = compute(bits_of(path, self, width), bits_of(path, other, width))
        poison = path.formulas.any(self.poison, poison_of(path, other))
        if low >= 0:
            result = value_of(path, bits, poison)
            if isinstance(result, Symbolic):
                result._range = max(low, bits.low), min(high, bits.high)
            return result
        if bits.is_constant and poison is path.formulas.false:
            return bits.detail - (bits.detail >> width - 1 << width)
        return Symbolic(path, bits, poison, (low, high))

    def _linear(self, own: int, other: Any, others: int) -> RuntimeValue:
        ends = [own * a + others * b for a in self.range for b in range_of(other)]
        formulas = self.path.formulas
        return self._result(other, min(ends), max(ends), lambda a, b: formulas.sum([(a, own), (b, others)], a.width))

    def __add__(self, other: Any) -> RuntimeValue:
        return self if type(other) is int and not other else self._linear(1, other, 1)

    def __sub__(self, other: Any) -> RuntimeValue:
        return self._linear(1, other, -1)

    def __rsub__(self, other: Any) -> RuntimeValue:
        return self._linear(-1, other, 1)

    def __neg__(self) -> RuntimeValue:
        return self._linear(-1, 0, 1)

    def __invert__(self) -> RuntimeValue:
        return self._linear(-1, 1, -1)

    def __mul__(self, other: Any) -> RuntimeValue:
        ends = [a * b for a in self.range for b in range_of(other)]
        return self._result(other, min(ends), max(ends), lambda *pair: self.path.formulas.product(pair))

    def __lshift__(self, amount: int) -> RuntimeValue:
        return self * (1 << amount)

    def __rshift__(self, amount: int) -> RuntimeValue:
        return self // (1 << amount)

    def __and__(self, other: Any) -> RuntimeValue:
        high = min(high for low, high in (self.range, range_of(other)) if low >= 0)
        is_mask = type(other) is int and not other & other + 1
        formulas = self.path.formulas
        return self._result(other, 0, high, lambda a, b: a if is_mask else formulas.bitwise("and", (a, b), a.width))

    def __floordiv__(self, other: Any) -> RuntimeValue:
        return _divided(self, self, other, wants_quotient=True)

    def __rfloordiv__(self, other: Any) -> RuntimeValue:
        return _divided(self, other, self, wants_quotient=True)

    def __mod__(self, other: Any) -> RuntimeValue:
        return _divided(self, self, other, wants_quotient=False)

    def __rmod__(self, other: Any) -> RuntimeValue:
        return _divided(self, other, self, wants_quotient=False)

    __radd__, __rmul__, __rand__ = __add__, __mul__, __and__

    def _require_no_poison(self, other: Any = 0) -> None:
        if self.path.decide(self.poison) or self.path.decide(poison_of(self.path, other)):
            raise UnsupportedError("a decision on a value that may be poison")

    def _is_less(self, lhs: Any, rhs: Any) -> bool:
        (low, high), (other_low, other_high), path = range_of(lhs), range_of(rhs), self.path
        self._require_no_poison(rhs if lhs is self else lhs)
        if high < other_low or low >= other_high:
            return high < other_low
        is_less = path.decide(
            path.formulas.integer("slt" if min(low, other_low) < 0 else "ult", *alike(path, lhs, rhs))
        )
        narrowed = (
            ((low, min(high, other_high - 1)), (max(other_low, low + 1), other_high))
            if is_less
            else ((max(low, other_low), high), (other_low, min(other_high, high)))
        )
        for value, bounds in zip((lhs, rhs), narrowed, strict=True):
            if isinstance(value, Symbolic):
                path.ranges = {**path.ranges, (value.bits, value.is_signed): bounds}
        return is_less

    def __lt__(self, other: Any) -> bool:
        return self._is_less(self, other)

    def __gt__(self, other: Any) -> bool:
        return self._is_less(other, self)

    def __le__(self, other: Any) -> bool:
        return not self._is_less(other, self)

    def __ge__(self, other: Any) -> bool:
        return not self._is_less(self, other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, int | Symbolic):
            return other is POISON and self.path.decide(self.poison)
        self._require_no_poison(other)
        return self.path.decide(self.path.formulas.equal(*alike(self.path, self, other)))

    def __bool__(self) -> bool:
        return not self == 0  # noqa: SIM201

    def __index__(self) -> int:
        self._require_no_poison()
        return self.path.enumerate(self)

    def __hash__(self) -> int:
        return hash(self.__index__())

    def run(self, program: Program, operands: list[RuntimeValue]) -> list[RuntimeValue]:
        path, formulas = self.path, self.path.formulas
        computed: dict[int, tuple[Formula, Formula]] = {}
        for term in in_dependency_order(program.results):
            operator, args = term.operator, [computed[id(arg)] for arg in term.args]
            if operator in ("input", "constant"):
                given = operands[term.detail] if operator == "input" else constant_bits(term)
                result = bits_of(path, given, term.width), poison_of(path, given)
            elif operator == "select":
                (condition, is_poison), first, second = args
                chosen = formulas.select(condition, first[1], second[1])
                result = formulas.select(condition, first[0], second[0]), formulas.any(is_poison, chosen)
            elif operator in ("poison_if", "ub_if", "unfolded_if"):
                result = args[0][0], formulas.any(args[0][1], *args[1] * (operator == "poison_if"))
                path.undefined_if(formulas.any(*args[1] * (operator == "ub_if")))
            else:
                bits = [bits for bits, _ in args]
                picks = operator in _LATITUDE and path.may_pick and not formulas.has(term, bits)
                result = bits[0] if picks else formulas.apply(term, bits), formulas.any(*[p for _, p in args])
            computed[id(term)] = result
        return [value_of(path, *computed[id(term)]) for term in program.results]

    def reinterpret(self, elements: Sequence[RuntimeValue], width: int, new_width: int) -> list[RuntimeValue]:
        path, formulas = self.path, self.path.formulas
        parts = []
        for start in range(0, len(elements) * width, new_width):
            held = elements[start // width : -(-(start + new_width) // width)]
            whole = reduce(lambda low, high: formulas.concat(high, low), [bits_of(path, one, width) for one in held])
            bits = formulas.extract(whole, start % width, min(new_width, whole.width - start % width))
            parts.append(value_of(path, bits, formulas.any(*[poison_of(path, one) for one in held])))
        return parts


def _divided(unknown: Symbolic, dividend: Any, divisor: Any, wants_quotient: bool) -> RuntimeValue:
    """Rounded down, as Python does."""
    if not divisor > 0:
        raise UnsupportedError("an unknown value is divided by one that is not positive")
    path, formulas, (low, high) = unknown.path, unknown.path.formulas, range_of(dividend)
    a, b = alike(path, dividend, divisor)
    sign = "u" if low >= 0 else "s"
    bits = formulas.integer(f"{sign}div" if wants_quotient else f"{sign}rem", a, b)
    if low < 0:
        is_below = formulas.integer("slt", formulas.integer("srem", a, b), formulas.constant(0, a.width))
        corrected = (
            formulas.sum([(bits, 1)], a.width, -1) if wants_quotient else formulas.sum([(bits, 1), (b, 1)], a.width)
        )
        bits = formulas.select(is_below, corrected, bits)
    poison = formulas.any(poison_of(path, dividend), poison_of(path, divisor))
    return (
        Symbolic(path, bits, poison, (low, max(high, 0)))
        if wants_quotient and low < 0
        else value_of(path, bits, poison)
    )


def value_of(path: Path, bits: Formula, poison: Formula) -> RuntimeValue:
    """What is known is an ordinary runtime value."""
    if poison is path.formulas.true:
        return POISON
    return bits.detail if bits.is_constant and poison is path.formulas.false else Symbolic(path, bits, poison)


def range_of(value: Symbolic | int) -> tuple[int, int]:
    if not isinstance(value, Symbolic | int):
        raise TypeError(f"{value!r} is not a number")
    return value.range if isinstance(value, Symbolic) else (value, value)


def bits_of(path: Path, value: RuntimeValue, width: int) -> Formula:
    if isinstance(value, Symbolic):
        return path.formulas.resize(value.bits, width, value.is_signed)
    return path.formulas.constant(0 if value is POISON else value, width)


def poison_of(path: Path, value: RuntimeValue) -> Formula:
    return value.poison if isinstance(value, Symbolic) else path.formulas.constant(value is POISON, 1)


def differs(path: Path, was: RuntimeValue, now: RuntimeValue, type_: Type) -> Formula:
    """Where the scalar `now` may not stand for `was`. Anything may for poison, and any NaN for a NaN."""
    formulas = path.formulas
    pair = [bits_of(path, value, bit_width(type_)) for value in (was, now)]
    is_same = formulas.equal(*pair)
    if isinstance(type_, FloatType) and is_same is not formulas.true:
        is_nan = Float("input", type_).is_nan()
        is_same = formulas.any(is_same, formulas.all(*(formulas.apply(is_nan, [bits]) for bits in pair)))
    return formulas.all(formulas.not_(poison_of(path, was)), formulas.any(poison_of(path, now), formulas.not_(is_same)))


def alike(path: Path, *values: RuntimeValue) -> list[Formula]:
    """The bits of scalars at one width that holds them all, in two's complement if any may be negative."""
    ranges = [range_of(value) for value in values if value is not POISON]
    needed = _width_for(min(low for low, _ in ranges), max(high for _, high in ranges))
    width = max([needed, *(value.bits.width for value in values if isinstance(value, Symbolic))])
    return [bits_of(path, value, width) for value in values]
