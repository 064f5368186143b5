"""The verdict on one function: by its text, by trying inputs, and by the solver, in that order."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Literal, NamedTuple

from refold.analysis.call_graph import referenced_symbols
from refold.checking.compare.symbolic_runs import Outcome, Scene, SymbolicRun, new_paths
from refold.checking.prove.latitude import allows_other_rounding, allows_other_zeros, differ_in_zeros
from refold.checking.runs.inputs import Sharing, Source, likely_sharings, may_alias
from refold.checking.runs.observing import Observation, Runner, call_text, difference, is_lowered_call
from refold.checking.runs.trials import sources_for, step_limit_after
from refold.checking.symbolic.solving import Solver
from refold.execution.faults import ExecutionError, LimitReachedError, UnsupportedError
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import DYNAMIC, MemRefType, ShapedType, element_type
from refold.ir.builtin.types import ComplexType
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import SymbolTables, symbol_name
from refold.semantics.meaning import bit_width
from refold.text.io import to_text

Status = Literal["proved", "tested", "refuted", "unknown"]

_BOUNDS = 8, 2  # nested loops may be too many for the first
_DYNAMIC_SIZES = 2, 3, 1, 0
_MOST_OVERLAPS = 150
_SHOWN_ELEMENTS = 64
# For each unit of effort:
_STEPS_TRIED, _STEPS_WITHOUT_INPUTS, _SYMBOLIC_STEPS, _SOLVER_STEPS = 10_000, 2_000_000, 2000, 2_000_000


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


class Version:
    """One of the two modules, with what its functions' comparisons share."""

    def __init__(self, module: Operation) -> None:
        self.module, self.tables = module, SymbolTables()
        self._texts: dict[Operation, str] = {}
        self._references: dict[Operation, list[Operation]] = {}

    @cached_property
    def declared(self) -> set[str | None]:
        return {symbol_name(op) for op in self.module.walk() if isinstance(op, Function) and op.is_declaration}

    def closure(self, function: Operation) -> list[Operation]:
        """The function, and each symbol that it may reach."""
        found = {function: None}
        pending = [function]
        while pending:
            user = pending.pop()
            if user not in self._references:
                self._references[user] = [s for op in user.walk() for s in referenced_symbols(op, self.tables)]
            pending += (new := [symbol for symbol in dict.fromkeys(self._references[user]) if symbol not in found])
            found |= dict.fromkeys(new)
        return list(found)

    def text(self, symbol: Operation) -> str:
        if symbol not in self._texts:
            self._texts[symbol] = to_text(symbol, generic=True, local_scope=True)
        return self._texts[symbol]


class Comparison:
    def __init__(
        self, versions: Sequence[Version], functions: Sequence[Function], effort: float, pure: Container[str]
    ) -> None:
        self.versions, self.functions, self.effort, self.pure = versions, functions, effort, pure
        self.closures = [version.closure(function) for version, function in zip(versions, functions, strict=True)]
        self.signature = functions[0].signature
        self.witness = Source(0, {})  # the input that was tried last
        self.tried = 0
        self._solver_steps_left: int | None = None
        self.obstacle = ""  # why the last input that was of no use was not

    def verdict(self, tries_inputs: bool = True) -> tuple[Status, str]:
        texts = [map(version.text, closure) for version, closure in zip(self.versions, self.closures, strict=True)]
        layouts = [version.module.attributes for version in self.versions]
        if len(self.closures[0]) == len(self.closures[1]) and layouts[0] == layouts[1] and all(map(str.__eq__, *texts)):
            return "proved", "it is unchanged"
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
            tried = f"{self.tried} input{'s' * (self.tried != 1)}"
            if self.tried:
                return "tested", f"{tried}; there is no proof: {error.reason}"
            return "unknown", f"no input gave a run to compare: {self.obstacle}"
        return ("tested", f"{self.tried} inputs, and all values for {'; '.join(limits)}") if limits else ("proved", "")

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
            self.obstacle = f"before, it {'is ' * (before.end == 'unknown')}{before.observations[0]}"
            return cost
        growth = len(self.functions[1].walk()) // len(self.functions[0].walk())
        after = self.runners[1].run(source, step_limit_after(before, growth))
        found = None if after.end == "unknown" else difference(before, after)
        if after.end == "unknown":
            self.obstacle = f"after, it is {after.observations[0]}"
        elif found is None:
            self.tried += 1
        elif before.is_arbitrary:
            self.obstacle = "it depends on a value that is not defined, as frozen poison is"
        else:
            call = call_text(self.functions[0], self.signature, source, _SHOWN_ELEMENTS)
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
        is_open = any(map(_is_open, self.signature.inputs))
        limits = dict.fromkeys([f"dynamic sizes up to {max(_DYNAMIC_SIZES)}"] * is_open)
        for size in _DYNAMIC_SIZES if is_open else _DYNAMIC_SIZES[:1]:
            outcome = self._settle(Scene(bound, size), limits)
            if outcome.before.writes_arguments or outcome.after.writes_arguments:
                overlaps = list(islice(self._overlaps(), _MOST_OVERLAPS + 1))
                if is_open or len(overlaps) > _MOST_OVERLAPS:
                    overlaps = likely_sharings(self.functions[0], self.signature.inputs, is_shifted=False)
                    limits |= dict.fromkeys(["memrefs that are apart or start together"] * bool(overlaps))
                self._steps_left += int(self.effort * _SYMBOLIC_STEPS)
                for sharing in filter(None, overlaps):
                    self._settle(Scene(bound, size, sharing), limits)
        return list(limits)

    def _overlaps(self) -> Iterator[Sharing]:
        """Every way in which the memrefs among the arguments can lie to one another, if their shapes are static."""
        inputs = self.signature.inputs
        groups = may_alias(self.functions[0], inputs)
        spans = {place: _span(inputs[place]) for group in groups for place in group}
        layouts = [list(islice(_layouts(group, spans), _MOST_OVERLAPS + 1)) for group in groups]
        return ([starts for layout in choice for starts in layout if len(starts) > 1] for choice in product(*layouts))

    def _settle(self, scene: Scene, limits: dict[str, None]) -> Outcome:
        runs = [
            SymbolicRun(function, self.signature, self.pure, paths, scene)
            for function, paths in zip(self.functions, new_paths(scene.bound), strict=True)
        ]
        growth = max(len(self.functions[1].walk()) // len(self.functions[0].walk()), 1)
        for side in 1, 0:  # so that the first can see what the second leaves open
            users = [op for symbol in self.closures[side] for op in symbol.walk() if not op.uses and op.results]
            runs[side].evaluate(
                [op for op in users if referenced_symbols(op, self.versions[side].tables)],
                self._steps_left * (2 * growth) ** side,
            )
        self._steps_left -= runs[0].interpreter.steps
        if self._steps_left < 0:
            raise LimitReachedError("it takes too many steps")
        outcome = Outcome(runs[0], runs[1], scene)
        limits |= dict.fromkeys(["globals that have their initial values"] * any(r.has_mutable_globals for r in runs))
        solver = Solver(outcome.formulas, int(self.effort * _SOLVER_STEPS), self._solver_steps_left)
        self._rule_out(outcome, solver, limits)
        if solver.find(outcome.cut) != "never":
            unsupported = [reason for reason in outcome.cut_reasons if reason.startswith("not ")]
            if unsupported or not callable(solver.find(outcome.is_defined)):
                raise UnsupportedError((unsupported or outcome.cut_reasons)[0].removeprefix("not "))
            limits |= dict.fromkeys(outcome.cut_reasons)
        self._solver_steps_left = solver.steps_left
        return outcome

    def _rule_out(self, outcome: Outcome, solver: Solver, limits: dict[str, None]) -> None:
        fault = outcome.fault
        if any(op.definition.prefix == "affine" for closure in self.closures for s in closure for op in s.walk()):
            small = outcome.formulas.all(fault, outcome.has_small_indices())  # affine maps assume no overflow
            if small is not fault and solver.find(fault) != "never":
                fault, limits["indices of 32 bits"] = small, None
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


def _is_open(type_: Type) -> bool:
    """Whether values of the type differ in their sizes or their layout."""
    layout = type_.strides_and_offset() if isinstance(type_, MemRefType) else ((), 0)
    is_static = not isinstance(type_, ShapedType) or (type_.has_static_shape and not getattr(type_, "is_scalable", 0))
    return not is_static or layout is None or DYNAMIC in (*layout[0], layout[1])


def _span(type_: Type) -> int:
    """How many elements from its start a memref may reach."""
    layout = type_.strides_and_offset() if isinstance(type_, MemRefType) and not _is_open(type_) else None
    if layout is None or not isinstance(type_, MemRefType):
        return 1
    return (
        1 + layout[1] + sum(max(size - 1, 0) * abs(stride) for size, stride in zip(type_.shape, layout[0], strict=True))
    )


def _layouts(places: Sequence[int], spans: dict[int, int]) -> Iterator[list[dict[int, int]]]:
    """Each has buffers, with the start of each argument in them: in a buffer of its own, or near others."""
    if not places:
        yield []
        return
    *earlier, last = places
    reach = sum(spans[place] for place in spans if place > last) + spans[last] - 1  # later ones may bridge a gap
    for layout in _layouts(earlier, spans):
        yield [*layout, {last: 0}]
        for number, starts in enumerate(layout):
            end = max(start + spans[place] for place, start in starts.items())
            for start in range(-reach, end + reach - spans[last] + 1):
                moved = {place: at - min(start, 0) for place, at in (starts | {last: start}).items()}
                yield [*layout[:number], moved, *layout[number + 1 :]]
