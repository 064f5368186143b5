"""Formulas over bit vectors, each kept once and in a normal form, so that most equal values are the same object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from math import prod
from operator import and_, attrgetter, or_, xor
from typing import Any

from refold.semantics.operators import OPERATORS
from refold.semantics.terms import Term

_MOST_CHOICES = 16
_MOST_FLATTENED = 256
_BITWISE: dict[str, Callable[[int, int], int]] = {"and": and_, "or": or_, "xor": xor}
_INTEGER_OPERATORS = {"shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem", "ult", "slt", "sext"}
_by_number = attrgetter("number")


class Formula:
    """`operator` on `args`. Its unsigned value is from `low` to `high`, and among `choices` if those are known.

    The operators are those of terms, whose types are in `term`, and "variable", "function" (one of which nothing is
    known), "sum" (`detail` has the factors and then a constant), "product", "select", "extract" and "concat".
    """

    __slots__ = "args", "choices", "detail", "high", "low", "number", "operator", "term", "width"

    def __init__(self, number: int, operator: str, width: int, args: tuple[Formula, ...], detail: Any) -> None:
        self.number, self.operator, self.width, self.args, self.detail = number, operator, width, args, detail
        self.term: Any = self
        self.low, self.high = _range(self)
        self.choices: tuple[int, ...] = (detail,) if operator == "constant" else ()
        if operator == "select" and args[1].choices and args[2].choices:
            both = args[1].choices + args[2].choices
            self.choices = both if len(both) <= _MOST_CHOICES else ()

    @property
    def is_constant(self) -> bool:
        return self.operator == "constant"

    def evaluate(self, values: Sequence[int]) -> int:
        """Its value, given those of `args`."""
        return _evaluate(self.operator, self, self.term, values) & (1 << self.width) - 1


def _evaluate(operator: str, formula: Formula, term: Any, values: Sequence[int]) -> int:
    if operator == "sum":
        return int(sum(map(int.__mul__, values, formula.detail)) + formula.detail[-1])
    if operator in _BITWISE:
        return reduce(_BITWISE[operator], values)
    if operator == "select":
        return values[1 if values[0] else 2]
    if operator == "extract":
        return int(values[0] >> formula.detail)
    if operator == "concat":
        return values[0] << formula.args[1].width | values[1]
    if operator == "function":
        return hash((formula.detail[0], *values)) * 0x9E3779B97F4A7C15 >> 7
    return prod(values) if operator == "product" else OPERATORS[operator](term, *values)


def _range(formula: Formula) -> tuple[int, int]:
    operator, args, top = formula.operator, formula.args, (1 << formula.width) - 1
    if operator == "constant":
        return formula.detail, formula.detail
    if operator == "select":
        return min(args[1].low, args[2].low), max(args[1].high, args[2].high)
    if operator == "concat":
        return args[0].low << args[1].width | args[1].low, args[0].high << args[1].width | args[1].high
    if operator == "and":
        return 0, min(arg.high for arg in args)
    if operator == "urem" and args[1].low:
        return 0, args[1].high - 1
    if operator in ("sum", "extract") and (high := _evaluate(operator, formula, None, [a.high for a in args])) <= top:
        return _evaluate(operator, formula, None, [arg.low for arg in args]), high
    return 0, top


def cone(roots: Iterable[Formula]) -> list[Formula]:
    """All that the roots are made of, each after its arguments."""
    found = set(roots)
    pending = list(found)
    while pending:
        for arg in pending.pop().args:
            if arg not in found:
                found.add(arg)
                pending.append(arg)
    return sorted(found, key=_by_number)


class Formulas:
    """Makes formulas. A condition is one of one bit."""

    def __init__(self) -> None:
        self._made: dict[object, Formula] = {}
        self.extract = cache(self._extract)  # it goes down through parts, which may be shared
        self.false, self.true = self.constant(0, 1), self.constant(1, 1)

    def __len__(self) -> int:
        return len(self._made)

    def _make(
        self, operator: str, width: int, args: Sequence[Formula], detail: Any = None, term: Term | None = None
    ) -> Formula:
        key = operator, width, detail, *args
        made = self._made.get(key)
        if made is None:
            made = Formula(len(self._made), operator, width, tuple(args), detail)
            made.term = made if term is None else term
            self._made[key] = made
            made = self._made[key] = self._decided(made)
        return made

    def _decided(self, made: Formula) -> Formula:
        """What depends on one choice among constants is itself such a choice, as addresses and counters often are."""
        if made.operator in ("constant", "variable", "function"):
            return made
        if made.low == made.high:
            return self.constant(made.low, made.width)
        unknown = {arg for arg in made.args if not arg.is_constant}
        if not unknown:
            return self.constant(made.evaluate([arg.detail for arg in made.args]), made.width)
        if len(unknown) == 1 and (choice := unknown.pop()).choices:
            ways = [self.rebuild(made, [way if arg is choice else arg for arg in made.args]) for way in choice.args[1:]]
            return self.select(choice.args[0], *ways)
        return made

    def constant(self, value: int, width: int) -> Formula:
        return self._make("constant", width, (), value & (1 << width) - 1)

    def variable(self, name: object, width: int) -> Formula:
        return self._make("variable", width, (), name)

    def function(self, name: object, width: int, args: Sequence[Formula]) -> Formula:
        """Something of which only this is known: equal arguments give equal results."""
        return self._make("function", width, args, (name,))

    # Arithmetic

    def sum(self, terms: Iterable[tuple[Formula, int]], width: int, constant: int = 0) -> Formula:
        """Of formulas, each times a factor."""
        factors: dict[Formula, int] = {}
        for term, factor in terms:
            if term.is_constant:
                constant += term.detail * factor
            elif term.operator == "sum" and len(term.args) < _MOST_FLATTENED:
                constant += term.detail[-1] * factor
                for inner, inner_factor in zip(term.args, term.detail, strict=False):
                    factors[inner] = factors.get(inner, 0) + inner_factor * factor
            else:
                factors[term] = factors.get(term, 0) + factor
        mask = (1 << width) - 1
        args = sorted((term for term, factor in factors.items() if factor & mask), key=_by_number)
        if width == 1:
            return self.bitwise("xor", [*args, self.constant(constant, 1)])
        detail = (*[factors[arg] & mask for arg in args], constant & mask)
        return args[0] if detail == (1, 0) else self._make("sum", width, args, detail)

    def product(self, args: Sequence[Formula]) -> Formula:
        width, factor = args[0].width, 1
        unknown: list[Formula] = []
        for arg in args:
            if arg.operator == "sum" and len(arg.args) == 1 and not arg.detail[1]:
                arg, factor = arg.args[0], factor * arg.detail[0]
            if arg.is_constant:
                factor *= arg.detail
            else:
                unknown += arg.args if arg.operator == "product" and len(arg.args) < _MOST_CHOICES else [arg]
        whole = unknown[0] if len(unknown) == 1 else self._make("product", width, sorted(unknown, key=_by_number))
        return self.sum([(whole, factor)], width)

    def integer(self, operator: str, *args: Formula, width: int = 0) -> Formula:
        """A shift, a division, a comparison or "sext"."""
        first, last = args[0], args[-1]
        if operator in ("ult", "slt"):
            is_unsigned = operator == "ult" or not max(first.high, last.high) >> first.width - 1
            if first is last or (is_unsigned and (first.high < last.low or first.low >= last.high)):
                return self.constant(first.high < last.low, 1)
            return self._make(operator, 1, args)
        if operator == "sext":
            return self._make(operator, width, first.args if first.operator == "sext" else args)
        if last.is_constant and operator == "shl":
            return self.sum([(first, 1 << min(last.detail, first.width))], first.width)
        if last.is_constant and operator == "lshr" and last.detail < first.width:
            return self.resize(self.extract(first, last.detail, first.width - last.detail), first.width)
        if last.is_constant and last.detail == (0 if operator == "ashr" else 1 if "div" in operator else -1):
            return first
        return self._make(operator, first.width, args)

    # Bits

    def bitwise(self, operator: str, args: Iterable[Formula], width: int = 1) -> Formula:
        """ "and", "or" or "xor" of any number of formulas."""
        mask = (1 << width) - 1
        neutral = constant = mask if operator == "and" else 0
        parts: set[Formula] = set()
        for arg in args:
            for part in arg.args if arg.operator == operator and len(arg.args) < _MOST_CHOICES else (arg,):
                if part.is_constant:
                    constant = _BITWISE[operator](constant, part.detail)
                elif operator == "xor" and part in parts:
                    parts.remove(part)
                else:
                    parts.add(part)
        if operator != "xor" and (constant == mask - neutral or any(_inverted(part) in parts for part in parts)):
            return self.constant(mask - neutral, width)
        ordered = sorted(parts, key=_by_number) + [self.constant(constant, width)] * (constant != neutral or not parts)
        return ordered[0] if len(ordered) == 1 else self._make(operator, width, ordered)

    def all(self, *conditions: Formula) -> Formula:
        return self.bitwise("and", conditions)

    def any(self, *conditions: Formula) -> Formula:
        possible = [condition for condition in conditions if condition is not self.false]
        return self.bitwise("or", possible) if possible else self.false

    def not_(self, condition: Formula) -> Formula:
        return self.bitwise("xor", [condition, self.true])

    def select(self, condition: Formula, if_true: Formula, if_false: Formula) -> Formula:
        if (opposite := _inverted(condition)) is not None:
            return self.select(opposite, if_false, if_true)
        if_true = if_true.args[1] if if_true.operator == "select" and if_true.args[0] is condition else if_true
        if_false = if_false.args[2] if if_false.operator == "select" and if_false.args[0] is condition else if_false
        if condition.is_constant or if_true is if_false:
            return if_true if condition.low else if_false
        if if_true.width == 1:
            return self.any(self.all(condition, if_true), self.all(self.not_(condition), if_false))
        return self._make("select", if_true.width, (condition, if_true, if_false))

    def equal(self, lhs: Formula, rhs: Formula) -> Formula:
        """As `sum == constant`, scaled so that the first odd factor is 1."""
        width = lhs.width
        if lhs.high < rhs.low or rhs.high < lhs.low:
            return self.false
        difference = self.sum([(lhs, 1), (rhs, -1)], width)
        if width == 1:
            return self.not_(difference)
        if difference.operator != "sum":
            return self._make("eq", 1, (difference, self.constant(0, width)))
        *factors, constant = difference.detail
        scale = pow(next((factor for factor in factors if factor % 2), 1), -1, 1 << width)
        if sum(min(x := factor * scale % (1 << width), (1 << width) - x).bit_count() for factor in factors) > sum(
            min(factor, (1 << width) - factor).bit_count() for factor in factors
        ):
            scale = 1  # large factors are hard on the solver
        scaled = self.sum(zip(difference.args, [factor * scale for factor in factors], strict=True), width)
        return self._make("eq", 1, (scaled, self.constant(-constant * scale, width)))

    def _extract(self, whole: Formula, start: int, width: int) -> Formula:
        """`width` bits, from bit `start` up."""
        operator, args = whole.operator, whole.args
        if width == whole.width:
            return whole
        if operator == "extract":
            return self.extract(args[0], start + whole.detail, width)
        if operator in ("concat", "sext") and start + width <= args[-1].width:
            return self.extract(args[-1], start, width)
        if operator == "concat" and start >= args[1].width:
            return self.extract(args[0], start - args[1].width, width)
        if operator == "concat" and not start:
            return self.concat(self.extract(args[0], 0, width - args[1].width), args[1])
        if operator == "sext" and not start:
            return self.integer("sext", args[0], width=width)
        # Exact arithmetic is done wider than its operands, and then cut back.
        if operator in ("sum", "product") and not start and all(_was_widened(arg, width) for arg in args):
            return self.rebuild(whole, [self.extract(arg, 0, width) for arg in args], width)
        return self._make("extract", width, (whole,), start)

    def concat(self, high: Formula, low: Formula) -> Formula:
        """A value that was taken apart into bytes becomes whole again."""
        width = high.width + low.width
        if high.operator == low.operator == "select" and high.args[0] is low.args[0]:
            return self.select(high.args[0], *map(self.concat, high.args[1:], low.args[1:]))
        if high.operator == "extract" and high.detail >= low.width:
            whole, start = high.args[0], high.detail - low.width
            if self.extract(whole, start, low.width) is low:
                return self.extract(whole, start, width)
        if low.operator == "concat":
            upper = self.concat(high, low.args[0])
            if upper.operator != "concat":
                return self.concat(upper, low.args[1])
        return self._make("concat", width, (high, low))

    def resize(self, value: Formula, width: int, is_signed: bool = False) -> Formula:
        if width <= value.width:
            return self.extract(value, 0, width)
        if is_signed and value.high >> value.width - 1:
            return self.integer("sext", value, width=width)
        return self.concat(self.constant(0, width - value.width), value)

    # Terms, and copies

    def apply(self, term: Term, args: Sequence[Formula]) -> Formula:
        """The operator of `term`, on other arguments."""
        operator, width = term.operator, term.width
        if operator in ("add", "sub"):
            return self.sum(zip(args, (1, 1 if operator == "add" else -1), strict=True), width)
        if operator in ("zext", "sext", "bitcast"):
            return self.resize(args[0], width, operator == "sext")
        if operator in _BITWISE:
            return self.bitwise(operator, args, width)
        if operator in _INTEGER_OPERATORS:
            return self.integer(operator, *args)
        if operator in ("mul", "eq"):
            return self.product(args) if operator == "mul" else self.equal(*args)
        is_commutative = operator == "float_eq" or (operator == "float" and term.detail in ("add", "mul"))
        return self._make(operator, width, sorted(args, key=_by_number) if is_commutative else args, _key(term), term)

    def has(self, term: Term, args: Sequence[Formula]) -> bool:
        """Whether `apply` has made this."""
        return (term.operator, term.width, _key(term), *args) in self._made

    def rebuild(self, formula: Formula, args: Sequence[Formula], width: int = 0) -> Formula:
        """The same operator on other arguments."""
        operator, width = formula.operator, width or formula.width
        if operator == "sum":
            return self.sum(zip(args, formula.detail, strict=False), width, formula.detail[-1])
        if operator in _BITWISE:
            return self.bitwise(operator, args, width)
        if operator in ("select", "concat", "eq"):
            return {"select": self.select, "concat": self.concat, "eq": self.equal}[operator](*args)  # type: ignore[operator,no-any-return]
        if operator == "extract":
            return self.extract(args[0], formula.detail, width)
        if operator == "product":
            return self.product(args)
        if operator == "sext":
            return self.resize(args[0], width, is_signed=True)
        if operator in _INTEGER_OPERATORS:
            return self.integer(operator, *args)
        return (
            self._make(operator, width, args, formula.detail)
            if formula.term is formula
            else self.apply(formula.term, args)
        )

    def substitute(self, root: Formula, replacements: Mapping[Formula, Formula]) -> Formula:
        new = dict(replacements)
        for _ in self.rebuilt([root], new):
            pass
        return new[root]

    def rebuilt(self, roots: Iterable[Formula], new: dict[Formula, Formula]) -> Iterator[Formula]:
        """Enter in `new` the copy of each part, and yield the part. The caller may then change that entry."""
        for part in cone(roots):
            if part not in new:
                args = tuple([new[arg] for arg in part.args])
                new[part] = part if args == part.args else self.rebuild(part, args)
                yield part


def _key(term: Term) -> object:
    return term.detail, term.scalar_type, term.args[0].scalar_type


def _inverted(formula: Formula) -> Formula | None:
    """`x`, if the formula is `~x`."""
    args = formula.args
    is_not = formula.operator == "xor" and len(args) == 2 and args[1].low == (1 << formula.width) - 1
    return args[0] if is_not else None


def _was_widened(formula: Formula, width: int) -> bool:
    if formula.operator == "product":
        return all(_was_widened(arg, width) for arg in formula.args)
    return formula.operator in ("sext", "concat") and formula.args[-1].width >= width
