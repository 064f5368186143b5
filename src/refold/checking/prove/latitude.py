"""The freedom that float ops leave: which zero, which NaN, and what `contract`, `arcp`, `reassoc` and `afn` allow.

Where the results can be listed, an extra input chooses among them. `reassoc` and `afn` allow too many for that.
"""

import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

from refold.checking.prove.claims import Claim, Counterexample
from refold.ir.builtin.floats import from_host
from refold.ir.builtin.types import FloatType, i1
from refold.ir.core.operation import Operation
from refold.semantics.fast_math import names_of
from refold.semantics.meaning import program_of
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Bit, Float, Term

_ARITHMETIC = ("add", "sub", "mul", "div", "fma")
_NEVER_ROUNDED = ("neg", "abs", "copysign", "minimum", "maximum", "minnum", "maxnum", "rem")
_WRAPPERS = ("poison_if", "unfolded_if", "either_zero", "either", "approximate")
_ANY = "any"  # the licence of a bare `approximately()`
_PLAIN_NUMBERS = (1.0, 2.0, 4.0, 0.5, 3.0, -2.0, -1.0, 5.0, 0.0)
_PLAIN_SAMPLES = 40
_WIDEST = FloatType("f128")


def _unwrapped(term: Term) -> tuple[Any, frozenset[str]]:
    """The operation that gives the term its value, and the licences that it has."""
    licences: frozenset[str] = frozenset()
    while term.operator in _WRAPPERS or (term.operator == "bitcast" and term.args[0].scalar_type is term.scalar_type):
        if term.operator == "approximate":
            licences |= term.detail or {_ANY}
        term = term.args[0]
    return term, licences


def _function(term: Term) -> str:
    return str(term.detail) if term.operator == "float" else term.operator


def _rounds(term: Term) -> bool:
    return term.operator == "convert" or (term.operator == "float" and term.detail not in _NEVER_ROUNDED)


def _licensed(terms: Sequence[Term]) -> Iterator[tuple[Term, frozenset[str]]]:
    return (_unwrapped(term) for term in in_dependency_order(terms) if term.operator == "approximate")


def _is_unbounded(operation: Term, licences: frozenset[str]) -> bool:
    """Whether it may be replaced by a mere approximation."""
    is_library_function = _function(operation) not in (*_ARITHMETIC, *_NEVER_ROUNDED, "convert", "round")
    return _ANY in licences or (is_library_function and bool(licences & {"afn", "reassoc"}))


def _operands_if(term: Term, function: str, licence: str) -> tuple[Any, ...]:
    """Those of the operation behind `term`, if it is `function` and has `licence`."""
    operation, licences = _unwrapped(term)
    return tuple(operation.args) if _function(operation) == function and licence in licences else ()


def _fused(operation: Term) -> Iterator[Float]:
    """What `contract` allows: leaving out the rounding of an operand that has the flag too."""
    name, operands = _function(operation), list[Any](operation.args)
    if name in ("add", "sub"):
        lhs, rhs = operands
        if product := _operands_if(lhs, "mul", "contract"):
            yield product[0].apply("fma", product[1], -rhs if name == "sub" else rhs)
        if product := _operands_if(rhs, "mul", "contract"):
            yield (-product[0] if name == "sub" else product[0]).apply("fma", product[1], lhs)
    elif name == "convert" and (inner := _operands_if(operands[0], "convert", "contract")):
        yield inner[0] if inner[0].type is operation.type else inner[0].convert(operation.type, operation.detail)


def _is_one(number: Float) -> bool:
    is_known = all(term.operator != "input" for term in in_dependency_order([number]))
    return is_known and Program([number.eq(1)]).run([]).bits == [1]


def _by_reciprocal(operation: Term) -> Iterator[Float]:
    """What `arcp` allows: a / b and a * (1 / b) for each other, and a * (c / b) for a / (b / c)."""
    name, operands = _function(operation), list[Any](operation.args)
    if name == "div":
        dividend, divisor = operands
        if not _is_one(dividend):  # which spares the solver a product
            yield dividend * (divisor.constant(1) / divisor)
        if ratio := _operands_if(divisor, "div", "arcp"):
            yield dividend * (ratio[1] / ratio[0])
    elif name == "mul":
        for factor, other in operands, operands[::-1]:
            if ratio := _operands_if(other, "div", "arcp"):
                quotient = factor / ratio[1]
                yield quotient if _is_one(ratio[0]) else ratio[0].eq(1).select(quotient, factor * other)


class _Resolver:
    """Rewrites terms into ones that have one value for each value of their inputs."""

    def __init__(self, claim: Claim) -> None:
        self.choices: list[int] = []
        self._next_input = max(claim.inputs, default=-1) + 1
        self._done: dict[int, tuple[Term, Term]] = {}  # each term is kept, so that its id stays its own
        self._shows_nan_sign = any(
            _function(term) == "copysign"
            or (term.operator == "bitcast" and isinstance(term.args[0], Float) and not isinstance(term, Float))
            for term in claim.terms
        )

    def _either(self, first: Term, second: Term) -> Term:
        self.choices.append(self._next_input + len(self.choices))
        return Bit("input", i1, detail=self.choices[-1]).select(second, first)

    def resolved(self, terms: Sequence[Term]) -> list[Term]:
        for term in in_dependency_order(terms):
            if id(term) not in self._done:
                self._done[id(term)] = term, self._resolve(term, [self._done[id(part)][1] for part in term.args])
        return [self._done[id(term)][1] for term in terms]

    def _resolve(self, term: Term, parts: list[Any]) -> Term:
        if term.operator == "unfolded_if":
            return self._done[id(term.args[0])][1]
        if term.operator == "either":
            return self._either(*parts)
        if term.operator == "either_zero":
            return self._maybe_negated(parts[0], parts[0].is_zero())
        if term.operator == "approximate":
            operation, licences = _unwrapped(term)
            others = [*_fused(operation)] if "contract" in licences else []
            others += _by_reciprocal(operation) if "arcp" in licences else []
            result: Term = parts[0]
            for other in self.resolved(others):
                result = self._either(result, other)
            return result
        result = type(term)(term.operator, term.type, *parts, detail=term.detail)
        result.width = term.width  # that of an index is not its type's
        if self._shows_nan_sign and isinstance(result, Float) and (_rounds(term) or term.operator == "round"):
            is_nan = result.is_nan()
            return self._maybe_negated(is_nan.select(abs(result), result), is_nan)
        return result

    def _maybe_negated(self, number: Float, where: Bit) -> Term:
        return self._either(number, where.select(-number, number))


def with_choices(claim: Claim) -> Claim:
    """The claim that whatever the new terms may give, the old ones may give too."""
    if not any(isinstance(term, Float) for term in claim.terms):
        return claim
    resolver = _Resolver(claim)
    guards, after = resolver.resolved(claim.guards), resolver.resolved(claim.after)
    taken = len(resolver.choices)  # an op that both sides share chooses once
    before = resolver.resolved(claim.before)
    constants = claim.constants | set(resolver.choices)
    return Claim(before, after, claim.compared, guards, constants, tuple(resolver.choices[taken:]))


def adds_licence(claim: Claim) -> bool:
    """Whether the new terms may be inexact in a way, or in a place, that the old ones may not."""
    new = [licences for _, licences in _licensed(claim.after)]
    if not new:
        return False
    old = list(_licensed(claim.before))
    rounding = [term for term in in_dependency_order(claim.before) if _rounds(term)]
    for licence in frozenset().union(*new):
        holders = {id(operation) for operation, licences in old if licences & {licence, _ANY}}
        is_everywhere = bool(holders) and all(id(term) in holders for term in rounding)
        if not is_everywhere and sum(licence in licences for licences in new) > len(holders):
            return True
    return False


def may_be_inexact(claim: Claim) -> bool:
    """Whether the old terms allow results beyond those of `with_choices`."""
    return any("reassoc" in pair[1] or _is_unbounded(*pair) for pair in _licensed(claim.before))


def algebraic_counterexample(claim: Claim, resolved: Claim) -> Counterexample | None:
    """Inputs on which nothing is rounded and the values still differ, which no regrouping explains."""
    if any(_is_unbounded(*pair) for pair in _licensed(claim.before)):
        return None
    rounding = [term for term in resolved.terms if _rounds(term) and isinstance(term, Float)]
    if any(_function(term) not in _ARITHMETIC for term in rounding):
        return None
    exactness = Program([_is_exact(term) for term in rounding])
    chance = random.Random(0)
    for sample in resolved.samples(_PLAIN_SAMPLES):
        inputs = dict(sample)
        for number, term in resolved.inputs.items():
            if isinstance(term.scalar_type, FloatType):
                inputs[number] = from_host(term.scalar_type.format, chance.choice(_PLAIN_NUMBERS))
        found = resolved.counterexample(inputs)
        bits = [inputs.get(number) or 0 for number in range(max(inputs, default=-1) + 1)]
        if found and all(exactness.run(bits).bits) and not differ_in_zeros(found.before, found.after):
            return found
    return None


def _is_exact(term: Float) -> Bit:
    first, *others = (operand.convert(_WIDEST) for operand in term.args if isinstance(operand, Float))
    return first.apply(term.detail, *others).eq(term.convert(_WIDEST)) & ~term.is_inf()


def differ_in_zeros(first: str, second: str) -> bool:
    """Whether two texts of values are the same but for the signs of zeros, and of the infinities that those give."""
    sign = re.compile(r"-(?=0\.0+e\+00|inf)")
    return sign.sub("", first) == sign.sub("", second)


def _terms_of(op: Operation) -> list[Term]:
    program = program_of(op) if op.definition.semantics_hook is not None else None
    return [] if program is None else program.results


def _flags_of(op: Operation) -> frozenset[str]:
    flags = getattr(op, "fastmath", None)
    return names_of(flags) if flags else frozenset()


def allows_other_zeros(root: Operation) -> bool:
    ops = root.walk()
    if any("nsz" in _flags_of(op) and not _terms_of(op) for op in ops):  # such as a complex product
        return True
    terms = in_dependency_order([term for op in ops for term in _terms_of(op)])
    return any(term.operator == "either_zero" for term in terms)


def allows_other_rounding(root: Operation) -> bool:
    """Whether the flags of any op in `root` have something to act on."""
    for op in root.walk():
        terms = _terms_of(op)
        if not terms and _flags_of(op) & {"reassoc", "afn"}:  # such as a reduction or a call
            return True
        if any(term.operator == "either" for term in in_dependency_order(terms)):
            return True
        for operation, licences in _licensed(terms):
            is_reciprocal = "arcp" in licences and _function(operation) == "div"
            if "reassoc" in licences or is_reciprocal or _is_unbounded(operation, licences):
                return True
            if "contract" in licences and _function(operation) in ("mul", "convert"):
                return True
    return False
