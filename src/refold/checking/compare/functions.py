"""The verdict on one function: by its text, by trying inputs, and by the solver, in that order."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from refold.checking.compare.overlaps import all_overlaps, is_open
from refold.checking.compare.symbolic_runs import Outcome, Scene, SymbolicRun, new_paths
from refold.checking.compare.versions import Version, is_only_tidied, promises, synchronizes
from refold.checking.prove.latitude import allows_other_rounding, allows_other_zeros, differ_in_zeros
from refold.checking.runs.inputs import Extents, Source, likely_sharings
from refold.checking.runs.observing import Observation, Runner, call_text, difference, is_lowered_call, is_scalable
from refold.checking.runs.trials import sources_for, step_limit_after
from refold.checking.symbolic.solving import Solver
from refold.execution.faults import ExecutionError, LimitReachedError, UnsupportedError
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import element_type
from refold.ir.builtin.types import ComplexType
from refold.semantics.meaning import bit_width

Status = Literal["proved", "tested", "refuted", "unknown"]

CANNOT_RUN = "after, it is not supported"
"""In the reason of an unknown verdict, if only the second version is in the way."""

_BOUNDS = 8, 2  # nested loops may be too many for the first
_EXTENTS = Extents((2,)), Extents((3, 2), is_spread=True, vscale=2), Extents((3,)), Extents((1,)), Extents((0,))
_SHARE_WITHOUT_PROOF = 10  # the solver gets a tenth of its steps once the verdict cannot be "proved"
_SHOWN_ELEMENTS = 64
# For each unit of effort:
_STEPS_TRIED, _STEPS_WITHOUT_INPUTS, _SYMBOLIC_STEPS, _SOLVER_STEPS = 10_000, 500_000, 2000, 2_000_000


class Verdict(NamedTuple):
    """What is known of a function. Only "proved" is for all inputs, and only a run of both sides gives "refuted"."""

    name: str
    status: Status
    reason: str = ""

    def __str__(self) -> str:
        return f"@{self.name}: {self.status}" + f": {self.reason}" * bool(self.reason)


class _Settled(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


class Comparison:
    def __init__(
        self, versions: Sequence[Version], functions: Sequence[Function], effort: float, pure: Container[str]
    ) -> None:
        self.versions, self.functions, self.effort, self.pure = versions, functions, effort, pure
        self.closures = [version.closure(function) for version, function in zip(versions, functions, strict=True)]
        self.signature = functions[0].signature
        self._growth = max(len(functions[1].walk()) // len(functions[0].walk()), 1)
        self.witness = Source(0, {})  # the input that was tried last
        self.tried = 0
        self._solver_steps_left: int | None = None
        self._is_ever_defined = False
        self._needs_exposure = False
        self._suspicion = ""  # a difference that a longer run may not show
        self.obstacle = ""  # why the last input that was of no use was not

    def verdict(self, tries_inputs: bool = True) -> tuple[Status, str]:
        old, new = self.versions
        if len(self.closures[0]) == len(self.closures[1]) and old.module.attributes == new.module.attributes:
            changed = [(was, now) for was, now in zip(*self.closures, strict=True) if old.text(was) != new.text(now)]
            if all(is_only_tidied(was, now) for was, now in changed):
                return "proved", "only constants and unused ops have changed" if changed else "it is unchanged"
        try:
            self.runners = [Runner(function, self.signature, self.pure) for function in self.functions]
        except ValueError as error:
            return (
                "unknown",
                f"its signature has changed from {self.signature} to {self.functions[1].signature}: {error}",
            )
        try:
            if tries_inputs:
                self._test()
            limits = self._prove_within_reach()
        except _Settled as settled:
            return settled.status, settled.reason
        except ExecutionError as error:
            if self._suspicion:
                return "unknown", self._suspicion
            if self.tried:
                return "tested", f"{self._inputs}; there is no proof: {error.reason}"
            return "unknown", f"no input gave a run to compare: {self.obstacle}"
        if limits and self._suspicion:
            return "unknown", self._suspicion
        return ("tested", f"{self._inputs}, and all values for {'; '.join(limits)}") if limits else ("proved", "")

    @property
    def _inputs(self) -> str:
        return f"{self.tried} input{'s' * (self.tried != 1)}"

    def refutation_by(self, source: Source) -> str | None:
        try:
            self.runners = [Runner(function, self.signature, self.pure) for function in self.functions]
            self._try(source, int(self.effort * _STEPS_WITHOUT_INPUTS))
        except _Settled as settled:
            return settled.reason if settled.status == "refuted" else None
        except ValueError:
            pass
        return None

    # Trying inputs

    def _test(self) -> None:
        has_inputs = bool(self.signature.inputs)
        budget = int(self.effort * (_STEPS_TRIED if has_inputs else _STEPS_WITHOUT_INPUTS))
        for sources in sources_for(self.functions[0]):
            spent = 0
            for source in sources if has_inputs else sources[:1]:
                spent += self._try(source, budget // 4 if self.tried or spent else budget)
                if spent > budget:
                    break

    def _try(self, source: Source, limit: int) -> int:
        """Run both sides, and raise if they differ. Gives what that cost."""
        before, self.witness = self.runners[0].run(source, limit), source
        cost = before.steps + source.elements
        if before.end != "defined":
            self.obstacle = f"before, it {'is ' * (before.end == 'unknown')}{before.observations[-1]}"
            if before.end != "undefined" or len(before.observations) == 1:
                return cost
        after = self.runners[1].run(source, step_limit_after(before, self._growth), before.globals)
        if after.globals - before.globals:
            before = self.runners[0].run(source, limit + after.steps, after.globals)
        found = None if "unknown" in (before.end, after.end) else difference(before, after)
        if after.end == "unknown":
            self.obstacle = f"after, it is {after.observations[-1]}"
        elif found is None:
            self.tried += before.end == "defined"
        elif before.is_arbitrary:
            self.obstacle = "it depends on a value that is not defined, as frozen poison is"
        elif before.has_race:
            self.obstacle = "it depends on the order of a parallel loop"
        else:
            call = call_text(self.functions[0], self.signature, source, _SHOWN_ELEMENTS)
            if after.end == "endless":
                self._suspicion = f"{call} {_contrast(*found)}, but it may only be slow"
                return cost + after.steps // 10
            doubt = self._doubt(*found, before.pure_ops >= after.pure_ops)
            raise _Settled("unknown" if doubt else "refuted", f"{call} {_contrast(*found)}{doubt}")
        return cost

    def _doubt(self, old: Observation, new: Observation, has_no_new_pure_ops: bool) -> str:
        """Why a difference may be allowed."""
        if old.subject.startswith("runs") or new.subject.startswith("runs") or not has_no_new_pure_ops:
            return ", but the meaning of an unregistered op is not known; see --pure and --load-plugin"
        callee = new.subject.removeprefix("calls @").removesuffix(" with")
        if is_lowered_call(old, new) or (new.subject.startswith("calls") and callee not in self.versions[0].declared):
            return ", but the function that it calls is new or has another type"
        are_zeros = differ_in_zeros(str(old), str(new))
        if any(allows_other_rounding(op) or (are_zeros and allows_other_zeros(op)) for op in self.closures[0]):
            return ", which its fast-math flags may allow"
        return ""

    # Proving

    def _prove_within_reach(self) -> list[str]:
        try:
            return self._prove(_BOUNDS[0])
        except LimitReachedError as error:
            if "steps" not in error.reason:
                raise
        return self._prove(_BOUNDS[1])

    def _prove(self, bound: int) -> list[str]:
        """Gives the limits within which there is no difference; none for a proof. Raises for anything less."""
        for type_ in self.signature.inputs:
            scalar = element_type(type_)
            if bit_width(scalar.element_type if isinstance(scalar, ComplexType) else scalar) <= 0:
                raise UnsupportedError(f"an argument of type '{type_}'")
        self._steps_left = int(self.effort * _SYMBOLIC_STEPS) * (1 if self.signature.inputs else 20)
        symbols = [symbol for closure in self.closures for symbol in closure]
        stated = {"dynamic sizes up to 3": any(map(is_open, self.signature.inputs))}
        stated["a vscale of 1 or 2"] = any(map(is_scalable, symbols))
        limits = {limit: None for limit, holds in stated.items() if holds}
        for extents in _EXTENTS if limits else _EXTENTS[:1]:
            self._settle_overlaps(Scene(bound, extents), limits)
        if any(map(synchronizes, self.closures[0])):
            limits["memory that no other thread or device sees"] = None
        if self._needs_exposure and (limits or not self._holds_if_exposed(bound)):
            limits["calls that do not touch the arguments' memory"] = None
        if not (self.tried or self._is_ever_defined):
            raise UnsupportedError("it is never defined")
        for promise in sorted(promises(self.closures[1]) - promises(self.closures[0])):
            limits[f"which the new '{promise}' holds"] = None
        return list(limits)

    def _settle_overlaps(self, scene: Scene, limits: dict[str, None]) -> None:
        outcome = self._settle(scene, limits)
        if outcome.before.accesses.writes_arguments or outcome.after.accesses.writes_arguments:
            overlaps = all_overlaps(self.functions[0])
            if overlaps is None:
                overlaps = likely_sharings(self.functions[0], self.signature.inputs, is_shifted=False)
                limits["memrefs that are apart or start together"] = None
            self._steps_left += int(self.effort * _SYMBOLIC_STEPS) * (scene.extents is _EXTENTS[0])
            for sharing in overlaps:
                self._settle(scene._replace(sharing=sharing), limits)

    def _holds_if_exposed(self, bound: int) -> bool:
        """No run confirms a difference in this, as what is called outside is not known to do any such thing."""
        limits: dict[str, None] = {}
        self._steps_left = int(self.effort * _SYMBOLIC_STEPS)
        try:
            self._settle_overlaps(Scene(bound, _EXTENTS[0], exposed=True), limits)
        except ExecutionError:
            return False
        return not limits

    def _evaluate(self, scene: Scene) -> Outcome:
        runs = [
            SymbolicRun(function, self.signature, self.pure, paths, scene)
            for function, paths in zip(self.functions, new_paths(scene.bound), strict=True)
        ]
        for side, run in enumerate(runs):
            run.interpreter.max_steps = self._steps_left * (2 * self._growth) ** side
            run.set_up(self.closures[side])
        changing = runs[0].mutable_globals() | runs[1].mutable_globals()
        for side in 1, 0:  # so that the first can see what the second leaves open
            lookup = self.versions[side].tables.lookup
            runs[side].set_up(filter(None, (lookup(self.functions[side], name) for name in sorted(changing))))
            runs[side].evaluate(changing)
        self._steps_left -= runs[0].interpreter.steps + len(runs[0].unknowns.variables) // 2
        if self._steps_left < 0:
            raise LimitReachedError("it takes too many steps")
        return Outcome(runs[0], runs[1], scene)

    def _settle(self, scene: Scene, limits: dict[str, None]) -> Outcome:
        outcome = self._evaluate(scene)
        runs = outcome.before, outcome.after
        if scene.sharing and outcome.before.accesses.must_race and not outcome.before.has_atomics():
            return outcome  # no caller may pass such arguments
        self._needs_exposure |= any(run.calls_outside and run.accesses.uses_arguments for run in runs)
        if any(run.mutable_globals() or run.has_made_up_globals for run in runs):
            limits["globals that have their initial values"] = None
        if outcome.after.accesses.has_race:
            limits["parallel loops that run in order"] = None
        solver = Solver(outcome.formulas, int(self.effort * _SOLVER_STEPS), self._solver_steps_left)
        is_cut = solver.find(outcome.cut, _SHARE_WITHOUT_PROOF) != "never"
        if limits or is_cut:
            solver.economize(_SHARE_WITHOUT_PROOF)
        self._rule_out(outcome, solver, limits)
        if not (self.tried or self._is_ever_defined):
            self._is_ever_defined = callable(solver.find(outcome.is_defined, _SHARE_WITHOUT_PROOF))
        if is_cut:
            if unsupported := [reason for reason in outcome.cut_reasons if reason.startswith("not ")]:
                raise UnsupportedError(unsupported[0].removeprefix("not "))
            limits |= dict.fromkeys(outcome.cut_reasons)
        if solver.find(outcome.moves, _SHARE_WITHOUT_PROOF) != "never":
            limits["the contents of returned memrefs, which have moved"] = None
        self._solver_steps_left = solver.steps_left
        return outcome

    def _rule_out(self, outcome: Outcome, solver: Solver, limits: dict[str, None]) -> None:
        fault = outcome.fault
        if any(op.definition.prefix == "affine" for closure in self.closures for s in closure for op in s.walk()):
            small = outcome.formulas.all(fault, outcome.has_small_indices())  # affine maps assume no overflow
            if small is not fault:
                if solver.find(fault, _SHARE_WITHOUT_PROOF) == "never":
                    return
                fault, limits["indices of 32 bits"] = small, None
                solver.economize(_SHARE_WITHOUT_PROOF)
        answer = solver.find(fault)
        if answer == "timed out":
            raise LimitReachedError("the solver ran out of effort")
        if callable(answer):
            self._try(outcome.source(answer), int(self.effort * _STEPS_WITHOUT_INPUTS))
            raise UnsupportedError("the solver found a difference that a run does not show")


def _contrast(old: Observation, new: Observation) -> str:
    """A long array is shown where it differs."""
    for number, (was, now) in enumerate(zip(old.values, new.values, strict=False)):
        sides = [getattr(value, "elements", ()) for value in (was, now)]
        if str(old) == str(new) and len(sides[0]) == len(sides[1]):
            type_ = [element_type(old.types[number])]
            for place, pair in enumerate(zip(*sides, strict=True)):
                first, second = (
                    Observation(f"{old.subject}, in element {place} of #{number},", [x], type_) for x in pair
                )
                if not second.refines(first):
                    return f"{first} before, and {second} after"
    return f"{old} before, and {new} after"
