"""Settling claims: by evaluation where that is enough, and otherwise with z3."""

from typing import Any, Literal, NamedTuple

import z3

from refold.checking.prove.claims import Claim, Counterexample, InexpressibleError, Inputs
from refold.checking.prove.latitude import adds_licence, algebraic_counterexample, may_be_inexact, with_choices
from refold.checking.prove.relaxations import relaxed
from refold.checking.prove.smt import Encoding, solve

Status = Literal["proved", "refuted", "timed out", "not expressible"]

_STEPS_IN_EFFORT = 1_000_000
_QUICK_STEPS = 20_000  # most formulas take fewer, and less time than to relax them
_SAMPLES = 12


class Answer(NamedTuple):
    status: Status
    reason: str = ""
    counterexample: Counterexample | None = None


_PROVED = Answer("proved")


class Prover:
    """Remembers its answers. `effort` is in millions of the solver's steps, so a busy machine gives the same ones."""

    def __init__(self, effort: float) -> None:
        self.effort = effort
        self._answers: dict[tuple[object, ...], Answer] = {}

    @property
    def steps(self) -> int:
        return int(self.effort * _STEPS_IN_EFFORT)

    def settle(self, claim: Claim) -> Answer:
        resolved = with_choices(claim)
        key = resolved.key()
        if key not in self._answers:
            try:
                self._answers[key] = self._answer(resolved)
            except InexpressibleError as error:
                self._answers[key] = Answer("not expressible", str(error))
        answer = self._answers[key]
        if answer.status == "refuted" and may_be_inexact(claim):
            if found := algebraic_counterexample(claim, resolved):
                return Answer("refuted", counterexample=found)
            return Answer("not expressible", "it is inexact, which the flags allow")
        if answer.status == "proved" and adds_licence(claim):
            return Answer("not expressible", "it adds flags that allow an inexact result")
        return answer

    def can_apply(self, claim: Claim) -> bool:
        """Whether values are known to exist for which the guards hold."""
        guards = with_choices(Claim([], [], 0, claim.guards, claim.constants))
        if any(map(guards.evaluate, guards.samples(_SAMPLES))):
            return True
        try:
            return bool(solve(Encoding(guards).applies, self.steps)[0] == z3.sat)
        except InexpressibleError:
            return False

    def _answer(self, claim: Claim) -> Answer:
        found = next(filter(None, map(claim.counterexample, claim.samples(_SAMPLES))), None)
        if found or not claim.inputs:
            return Answer("refuted", counterexample=found) if found else _PROVED
        encoding = Encoding(claim)
        fault = z3.simplify(encoding.fault)
        steps = self.steps
        if z3.is_false(fault) or solve(fault, min(steps, _QUICK_STEPS))[0] == z3.unsat:
            return _PROVED
        easier = relaxed(encoding.fault)
        if easier is not None and solve(easier, steps)[0] == z3.unsat:
            return _PROVED
        result, model = solve(fault, steps)
        if result != z3.sat:
            return _PROVED if result == z3.unsat else Answer("timed out")
        without_poison = z3.And(fault, *(z3.Not(symbolic.poison) for symbolic in encoding.inputs.values()))
        for candidate in solve(without_poison, steps)[1], model:  # the first is easier to follow
            found = None if candidate is None else claim.counterexample(_inputs(candidate, encoding))
            if found:
                return Answer("refuted", counterexample=found)
        return Answer("not expressible", "it depends on a NaN's bits, too many choices or a function that z3 lacks")


def _inputs(model: Any, encoding: Encoding) -> Inputs:
    return {
        number: None if z3.is_true(model.eval(poison, True)) else model.eval(bits, True).as_long()
        for number, (bits, poison) in encoding.inputs.items()
    }
