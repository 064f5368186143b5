"""Proving that declarative rules refine what they replace."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refold.checking.prove.claims import InexpressibleError
from refold.checking.prove.lowerings import Lowering, lowerings, roots_with_semantics
from refold.checking.prove.obligations import Obligation, obligations
from refold.checking.prove.prover import Answer, Prover, Status
from refold.ir.builtin.shaped import RankedTensorType, VectorType
from refold.ir.builtin.types import FloatType, IntegerType, f16, f32, f64, i1, i8, i16, i32, i64, index
from refold.ir.core.base import Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.dialect import loaded_dialects
from refold.passes.conversion import Conversion
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import Rule

TYPES: tuple[Type, ...] = (i1, i8, i16, i32, i64, index, f16, f32)
EFFORT = 10.0
_RARER_TYPES = (IntegerType(3), i64, IntegerType(128), FloatType("bf16"), f32, f64)  # two are there to mix with
_SHAPES_ELEMENTS = i1, i32, index
_SMALL_SHAPES = [
    kind(shape, i32)
    for kind in (VectorType, RankedTensorType)
    for shape in ((4,), (6,), (2, 2), (2, 3), (3, 2), (2, 2, 3))
]


def default_types() -> list[Type]:
    """`TYPES`, and at the same widths the dialects' types whose one parameter is their width."""
    classes = [cls for dialect in loaded_dialects() for cls in dialect.types.values()]
    sized = [cls for cls in classes if cls.parameter_names == ("width",)]
    return [*TYPES, *(cls(*(integer.width,)) for cls in sized for integer in (i1, i8, i16, i32, i64))]


class Verdict(NamedTuple):
    """`detail` has the counterexample, or says what could not be settled."""

    rule: Pattern
    status: Status
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.rule!r}: {self.status}{': ' * bool(self.detail)}{self.detail}"


def judge(
    rule: Pattern, types: Sequence[Type] = TYPES, effort: float = EFFORT, conversion: Conversion | None = None
) -> Verdict:
    """Try to prove `rule` for all choices among `types`, giving the solver `effort` million steps for each.

    It may also be one of the `provable_patterns` of `conversion`. If `types` has all the usual ones, rarer ones are
    searched for a counterexample, with little effort.
    """

    def verdict_for(tried: Sequence[Type], allowed: float) -> Verdict:
        if isinstance(rule, Rule):
            return _verdict(rule, obligations(rule, tried), tried, allowed)
        if conversion is None:
            return Verdict(rule, "not expressible", "it is an imperative pattern")
        return _verdict(rule, lowerings(rule, conversion.types, tried), tried, allowed)

    verdict = verdict_for(types, effort)
    if verdict.detail.startswith("it applies to none") and isinstance(rule, Rule) and set(TYPES) <= set(types):
        shaped = verdict_for([*_SMALL_SHAPES, *_SHAPES_ELEMENTS], effort)
        if shaped.status == "proved":
            return Verdict(rule, "proved", "for small shapes, of up to 3 dimensions and 12 elements")
        verdict = verdict if shaped.detail.startswith("it applies to none") else shaped
    if verdict.status != "refuted" and set(TYPES) <= set(types):
        rarer = verdict_for(_RARER_TYPES, effort / 1000)
        return rarer if rarer.status == "refuted" else verdict
    return verdict


def provable_patterns(conversion: Conversion) -> list[Pattern]:
    """Its rules, and its patterns for ops that have semantics."""
    return [p for p in conversion.rules.patterns if isinstance(p, Rule) or roots_with_semantics(p)]


def _verdict(rule: Pattern, duties: Iterator[Obligation | Lowering], types: Sequence[Type], effort: float) -> Verdict:
    prover = Prover(effort)
    verdict: Verdict | None = None
    gap, can_apply = "", False
    try:
        for obligation in duties:
            (status, reason, counterexample), has_run = _answer(obligation, prover)
            can_apply = can_apply or (status == "proved" and (has_run or prover.can_apply(obligation.claim())))
            reason = counterexample.describe(obligation.inputs) if counterexample else reason
            found = Verdict(rule, status, f"for {obligation.setting}{': ' * bool(reason)}{reason}")
            if status == "refuted":
                return found
            if status == "timed out":
                prover.effort = effort / 100  # from here on only a counterexample is news
            gap = gap or obligation.gap
            verdict = found if verdict is None or verdict.status == "proved" else verdict
    except TypeError as error:
        return Verdict(rule, "refuted", str(error))
    if verdict is None:
        return Verdict(rule, "not expressible", f"it applies to none of {', '.join(map(str, types))}")
    if verdict.status != "proved":
        return verdict
    if not can_apply:
        return Verdict(rule, "not expressible", f"its guard never holds for {', '.join(map(str, types))}")
    return Verdict(rule, "not expressible", gap) if gap else Verdict(rule, "proved")


def _answer(obligation: Obligation | Lowering, prover: Prover) -> tuple[Answer, bool]:
    """And whether that came from running the ops' handlers."""
    try:
        try:
            return prover.settle(obligation.claim()), False
        except InexpressibleError as error:
            if isinstance(obligation, Lowering):
                raise
            try:
                return obligation.settle_by_running(prover.steps), True
            except InexpressibleError:
                raise error from None
    except InexpressibleError as error:
        return Answer("not expressible", str(error)), False
    except DiagnosticError as error:
        return Answer("refuted", f"the target is invalid: {error.diagnostics[0].message}"), False


def prove(*rules: Pattern | Conversion, types: Sequence[Type] | None = None, effort: float = EFFORT) -> None:
    """Raise a `DiagnosticError` unless every rule is proved to refine its source, for all choices among `types`.

    A conversion stands for its rules, and for its patterns for ops that have semantics.
    """
    types = types or default_types()
    for given in rules:
        if isinstance(given, Pattern):
            verdicts = [judge(given, types, effort)]
        elif not (verdicts := [judge(pattern, types, effort, given) for pattern in provable_patterns(given)]):
            raise ValueError(f"{given.pass_name} has no pattern for an op with semantics")
        for rule, status, detail in verdicts:
            if status != "proved":
                state = "is wrong" if status == "refuted" else f"is not proved ({status})"
                joint = " " if detail.startswith("for ") else ": "
                raise DiagnosticError(rule.location, f"rule {rule.name} {state}{joint}{detail}")
