"""Proving with z3 that declarative rules refine what they replace."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import z3

from refold.checking.obligations import Obligation, obligations
from refold.checking.smt import Encoding, InexpressibleError, Symbolic, fails_to_refine, terms_of
from refold.ir.base import Type
from refold.ir.diagnostics import DiagnosticError
from refold.ir.signatures import verify_signature
from refold.ir.types import FloatType, IntegerType, f16, f32, i1, i8, i32, i64, index
from refold.rewriting.pattern import Pattern
from refold.rewriting.rule import Rule
from refold.semantics.operators import signed
from refold.semantics.terms import Term
from refold.text.float_literals import float_text

TYPES: tuple[Type, ...] = (i1, i8, i32, i64, index, f16, f32)
SECONDS = 5.0

Status = Literal["proved", "refuted", "timed out", "not expressible"]


class Verdict(NamedTuple):
    """`detail` has the counterexample, or says what could not be settled."""

    rule: Pattern
    status: Status
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.rule!r}: {self.status}{': ' * bool(self.detail)}{self.detail}"


def judge(rule: Pattern, types: Sequence[Type] = TYPES, seconds: float = SECONDS) -> Verdict:
    """Try to prove `rule` for all choices among `types`, giving the solver `seconds` for each."""
    if not isinstance(rule, Rule):
        return Verdict(rule, "not expressible", "it is an imperative pattern")
    worst: Verdict | None = None
    settled: dict[int, Any] = {}  # by z3's identity of a formula, which lasts while that is kept
    try:
        for obligation in obligations(rule, types):
            status, detail = _settle(obligation, seconds / 10 if worst else seconds, settled)
            if status == "refuted":
                return Verdict(rule, status, f"for {obligation.setting}: {detail}")
            if status != "proved":
                worst = worst or Verdict(rule, status, f"for {obligation.setting}{': ' * bool(detail)}{detail}")
    except TypeError as error:
        return Verdict(rule, "refuted", str(error))
    if worst is None and not settled:
        return Verdict(rule, "not expressible", f"it applies to none of {', '.join(map(str, types))}")
    return worst or Verdict(rule, "proved")


def prove(*rules: Pattern, types: Sequence[Type] = TYPES, seconds: float = SECONDS) -> None:
    """Raise a `DiagnosticError` unless every rule is proved to refine its source, for all choices among `types`."""
    for rule in rules:
        verdict = judge(rule, types, seconds)
        if verdict.status != "proved":
            state = "is wrong" if verdict.status == "refuted" else f"is not proved ({verdict.status})"
            raise DiagnosticError(rule.location, f"rule {rule.name} {state} {verdict.detail}")


def _settle(obligation: Obligation, seconds: float, settled: dict[int, Any]) -> tuple[Status, str]:
    inputs = {
        term.detail: Symbolic(
            z3.BitVec(name, term.width), z3.BoolVal(False) if name in obligation.constants else z3.Bool(f"{name}!")
        )
        for name, term in obligation.inputs.items()
        if term.width
    }
    known = dict(obligation.leaves)
    try:
        for op in obligation.instance.new_ops:
            verify_signature(op)
        terms_of(obligation.source + obligation.instance.new_ops, known)
        before = Encoding([known[result] for result in obligation.source[-1].results], inputs)
        after = Encoding([known[value] for value in obligation.instance.targets], inputs)
        applies = obligation.guard is None or Encoding([obligation.guard], inputs).results[0].bits == 1
        fault = z3.simplify(z3.And(applies, fails_to_refine(before, after)))
    except InexpressibleError as error:
        return "not expressible", str(error)
    except DiagnosticError as error:
        return "refuted", f"the target is invalid: {error.diagnostics[0].message}"
    if fault.get_id() in settled:
        return "proved", ""
    solver = z3.Solver()
    solver.set(timeout=int(seconds * 1000))
    answer = z3.unsat if z3.is_false(fault) else solver.check(fault)
    if answer == z3.unsat:
        settled[fault.get_id()] = fault
        return "proved", ""
    if answer == z3.unknown:
        return "timed out", ""
    return "refuted", _counterexample(solver, fault, obligation, inputs, before, after)


def _counterexample(
    solver: Any, fault: Any, obligation: Obligation, inputs: dict[int, Symbolic], before: Encoding, after: Encoding
) -> str:
    model = solver.model()
    if solver.check(fault, *(z3.Not(symbolic.poison) for symbolic in inputs.values())) == z3.sat:
        model = solver.model()  # one without poison is easier to follow

    def outcome(encoding: Encoding) -> str:
        if z3.is_true(model.eval(encoding.undefined, True)):
            return "undefined behaviour"
        return ", ".join(value_text(model, *pair) for pair in zip(encoding.terms, encoding.results, strict=True))

    given = ", ".join(f"{name}={value_text(model, t, inputs[t.detail])}" for name, t in obligation.inputs.items())
    return f"{given} gives {outcome(before)} before and {outcome(after)} after"


def value_text(model: Any, term: Term, symbolic: Symbolic) -> str:
    if z3.is_true(model.eval(symbolic.poison, True)):
        return "poison"
    bits, type_ = model.eval(symbolic.bits, True).as_long(), term.scalar_type
    if isinstance(type_, FloatType):
        return float_text(type_.format, bits)
    is_signed = type_ is index or (isinstance(type_, IntegerType) and not type_.is_unsigned and type_.width > 1)
    return str(signed(bits, term.width) if is_signed else bits)
