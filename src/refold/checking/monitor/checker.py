"""`--check-rewrites`: after each rewrite the IR must be valid and mean what it meant."""

from collections import Counter
from typing import Any, Literal, TextIO, get_args

from refold.checking.compare.versions import Version
from refold.checking.monitor.arithmetic import prove_change
from refold.checking.monitor.blame import blame, counterexample_text
from refold.checking.monitor.integrity import invalidity, is_plainly_valid, unreported_change
from refold.checking.monitor.records import Changes, Record, ops_outside_functions, unit_of
from refold.checking.monitor.search import MOST_OPS, Doubt, find_fault
from refold.checking.prove.latitude import allows_other_rounding, allows_other_zeros
from refold.checking.prove.prover import Prover
from refold.checking.runs.trials import Mismatch, Trials
from refold.interfaces.symbols import Call, Function
from refold.ir.core.diagnostics import DiagnosticError, emit
from refold.ir.core.locations import UNKNOWN_LOCATION, Location
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.editing.listeners import Attempt, Observer, Origin, definition_site
from refold.ir.queries.symbols import symbol_visibility
from refold.ir.queries.verifier import is_valid
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument
from refold.passes.steps import PassStep, relies_on_callers
from refold.rewriting.conversion.casts import CAST
from refold.rewriting.conversion.driver import ConversionPattern
from refold.rewriting.fold.single_op import folding_of
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import Rule

Assurance = Literal["proved", "tested", "unchecked"]

_EFFORT = 1.0
# Beyond so many rewrites of a function in one pass they may be endless, and the rest are checked as one at its end.
_REWRITES_FOR_EACH_OP, _REWRITES_FOR_ANY_SIZE = 10, 500
# In a larger function, a rewrite is taken to change only what it reports and the ops next to its own. The end of the
# pass still finds anything else.
_MOST_OPS_REREAD = 100


class _Unit:
    """A function, or what is outside all functions, as it was when last checked.

    `invalid` is the error to raise unless it becomes valid again. `suspects` changed it while it could not be run.
    """

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.record = Record(op)
        self.checks_left = _REWRITES_FOR_ANY_SIZE + _REWRITES_FOR_EACH_OP * len(self.record.ops)
        self.is_valid = invalidity(op) is None
        self.invalid: DiagnosticError | None = None
        self.start_trials()

    def start_trials(self) -> None:
        """Take the unit as it now is for the standard."""
        self.suspects: dict[Origin, None] = {}
        self.doubts: list[Doubt] = []
        self._standard = self.record if self.is_valid and isinstance(self.op, Function) else None
        self._trials: Trials | None = None
        self.calls = any(isinstance(op, Call) for op in self.record.ops)
        if self.calls:  # its callees may not stay as they are
            self.trials()

    def trials(self) -> Trials | None:
        if self._trials is None and self._standard is not None:
            with self._standard.restored() as (copies, _):
                self._trials = Trials(copies[self.op])
        return self._trials


class RewriteChecker(Observer, Instrument):
    """Raises a `DiagnosticError` at the first bad rewrite. `finish` writes `counts` to `stream`.

    What a pass changes outside any fold, pattern or step is checked as one rewrite of each function.
    """

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.counts: Counter[Assurance] = Counter()
        self._prover = Prover(_EFFORT)
        self._units: dict[Operation, _Unit] = {}
        self._passes: list[tuple[Origin, Operation]] = []
        self._warned: set[tuple[Origin, str]] = set()
        self._depth = 0  # a driver that runs inside a pattern is part of that pattern's rewrite
        self._at: Location = UNKNOWN_LOCATION
        self._in_scope: list[Operation] = []  # the units of the last attempt
        self._touched: dict[Operation, None] = {}  # the units, and the ops, that the rewriter has named since
        self._reported: set[Operation] = set()
        self._replaced: set[Operation] = set()
        self._near: list[Operation] = []
        self._callee_changed = False

    def finish(self) -> None:
        totals = ", ".join(f"{self.counts[assurance]} {assurance}" for assurance in get_args(Assurance))
        print(f"rewrites: {totals}", file=self.stream)

    # Passes

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self._passes.append(
            (Origin(f"the pass {step.pass_name or type(step).__name__}", definition_site(step.run)), op)
        )
        self._units = {unit: _Unit(unit) for unit in _units_of(op)}
        self._depth, self._in_scope, self._touched, self._callee_changed = 0, [], {}, False

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        try:
            if not failed:
                self._catch_up(_units_of(op))
                self._retest_callers(self._pass_origin(), None)
                self._search(op)
            for unit in self._units.values():
                # A module whose symbols were converted first is mended by rewrites of other units, its functions.
                if unit.invalid is not None and not failed and _is_present(unit.op) and invalidity(unit.op):
                    raise unit.invalid
        finally:
            self._passes.pop()
            self._units = {}

    def _pass_origin(self) -> Origin:
        return self._passes[-1][0] if self._passes else Origin("a change outside any rewrite")

    def _catch_up(self, units: list[Operation]) -> None:
        """Check what the pass did by itself."""
        for op in filter(_is_present, units):
            self._at = op.location
            unit = self._units.get(op)
            changes = self._changes(op)
            if unit is not None and changes is not None:
                self.counts[self._check(unit, changes, self._pass_origin(), None)] += 1

    def _search(self, root: Operation) -> None:
        units = [unit for unit in self._units.values() if unit.doubts and unit.is_valid and _is_present(unit.op)]
        version = Version(root.parent_op or root) if units else None
        for unit in units:
            found = None if version is None else find_fault(unit.doubts, version)
            if found is not None:
                doubt, message = found
                raise blame(doubt.origin, doubt.at, f"changes the meaning: {message}", doubt.changes)

    def _retest_callers(self, origin: Origin, at: Location | None) -> None:
        callers = [unit for unit in self._units.values() if unit.calls] if self._callee_changed else []
        self._callee_changed = False
        for unit in callers:
            is_testable = unit.is_valid and _is_present(unit.op) and symbol_visibility(unit.op) == "public"
            if is_testable and (trials := unit.trials()) is not None:
                outcome = trials.repeat(unit.op)
                if isinstance(outcome, Mismatch) and not _allows(unit_of(unit.op.parent_op or unit.op), outcome):
                    raise blame(origin, at or unit.op.location, f"changes the meaning: {outcome.message}", None)

    # Rewrites

    def inserted(self, op: Operation) -> None:
        self._reported.add(op)
        self._touched[unit_of(op)] = None

    modified = erasing = inserted

    def replacing(self, op: Operation, values: list[Value | None]) -> None:
        self._replaced.add(op)

    def before(self, attempt: Attempt) -> None:
        self._depth += 1
        if self._depth == 1:
            units = _units_of(attempt.op)
            self._near = _near(attempt.op) if len(units) == 1 and self._is_large(units[0]) else []
            is_stale = bool(self._near) and not self._units[units[0]].record.holds_for(self._near)
            if (
                is_stale
                or self._touched
                or units != self._in_scope
                or (_is_housekeeping(attempt.origin) and not self._near)
            ):
                self._catch_up(list(filter(self._is_watched, dict.fromkeys([*units, *self._touched]))))
            self._in_scope, self._touched, self._at = units, {}, attempt.op.location
            self._reported, self._replaced = set(), set()
            if _is_fold(attempt.origin):  # it has no rewriter, and may take ops out of its own regions
                self._reported.update(attempt.op.walk()[1:])

    def after(self, attempt: Attempt) -> None:
        self._depth -= 1
        if self._depth or not (attempt.applied or _runs_code(attempt)):
            return
        if self._near and not self._touched and self._units[self._in_scope[0]].record.holds_for(self._near):
            return
        assurances: list[Assurance] = []
        units, self._touched = list(dict.fromkeys([*self._in_scope, *self._touched])), {}
        for op in list(filter(_is_present, units)) or units:
            unit = self._units.get(op)
            is_watched = _is_present(op) and self._is_watched(op)
            changes = self._changes(op, self._suspects()) if is_watched else None
            if unit is None or not is_watched:
                assurances.append("unchecked")
            elif changes is not None:
                unreported = unreported_change(changes, self._reported, attempt.applied)
                if unreported is not None:
                    raise blame(attempt.origin, self._at, f"{unreported} behind the rewriter's back", changes)
                assurances.append(self._check(unit, changes, attempt.origin, attempt))
        if isinstance(attempt.origin, PassStep):
            self._retest_callers(attempt.origin, self._at)
        if attempt.applied and not _is_housekeeping(attempt.origin):
            self.counts[max(assurances, key=get_args(Assurance).index, default="proved")] += 1

    def _is_watched(self, op: Operation) -> bool:
        return op not in self._units or self._units[op].checks_left > 0

    def _is_large(self, op: Operation) -> bool:
        return op in self._units and len(self._units[op].record.ops) > _MOST_OPS_REREAD

    def _suspects(self) -> list[Operation] | None:
        """The ops that the last attempt may have changed; None for any."""
        if not self._near or any(op.regions or op.successors for op in self._reported):
            return None
        return [*self._near, *self._reported, *filter(None, (op.parent_op for op in self._reported))]

    def _changes(self, op: Operation, suspects: list[Operation] | None = None) -> Changes | None:
        """Since the last call. A unit that is new has none."""
        unit = self._units.get(op)
        if unit is None:
            self._units[op] = _Unit(op)
            return None
        old, unit.record = unit.record, Record(op) if suspects is None else Record(op, unit.record, suspects)
        return old.changes_to(unit.record)

    def _check(self, unit: _Unit, changes: Changes, origin: Origin, attempt: Attempt | None) -> Assurance:
        unit.checks_left -= 1
        self._verify(unit, changes, origin, attempt)
        dropped = [op for op in changes.unlocated if not op.definition.is_constant]
        if dropped and attempt is not None and self._at is not UNKNOWN_LOCATION:
            self._warn(origin, "drops a location", f"'{dropped[0].name}' has none")
        has_meaning = unit.is_valid or all(map(is_valid, changes.added))
        finding = prove_change(changes, self._replaced, self._prover) if has_meaning else None
        if finding is None or finding.answer.counterexample is None:
            is_proved = finding is not None and finding.answer.status == "proved"
            return "proved" if is_proved else self._test(unit, changes, origin, attempt)
        # Rules and lowerings must hold in any context, but a pattern may know that the counterexample cannot arise.
        if (isinstance(origin, Rule | ConversionPattern) or finding.is_closed) and not self._may_specialize(
            unit, attempt
        ):
            fault = f"changes the meaning: {counterexample_text(finding, changes)}"
            raise blame(origin, self._at, fault, changes, finding.context)
        assurance = self._test(unit, changes, origin, attempt)
        if attempt is not None and attempt.op.definition.semantics_hook is not None:
            self._warn(origin, "is right only if some operands cannot occur", counterexample_text(finding, changes))
        return assurance

    def _verify(self, unit: _Unit, changes: Changes, origin: Origin, attempt: Attempt | None) -> None:
        error = None if unit.is_valid and is_plainly_valid(changes) else invalidity(unit.op)
        if error is not None and unit.is_valid:
            cause = error.diagnostics[0]
            unit.invalid = blame(origin, self._at, f"makes the IR invalid: {cause.message}", changes)
            unit.invalid.note(cause.location, "the invalid op")
            if attempt is not None and not _converts_types(origin, changes):
                raise unit.invalid
        unit.is_valid = error is None
        unit.invalid = None if unit.is_valid else unit.invalid

    def _may_specialize(self, unit: _Unit, attempt: Attempt | None) -> bool:
        """A pass that sees all callers of a function may make it right for those alone."""
        sees_callers = bool(self._passes) and self._passes[-1][1] is not unit.op
        may_rely = attempt is None or relies_on_callers(attempt.origin)
        return may_rely and sees_callers and symbol_visibility(unit.op) != "public"

    def _test(self, unit: _Unit, changes: Changes, origin: Origin, attempt: Attempt | None) -> Assurance:
        function, trials = unit.op, unit.trials()
        if unit.is_valid and isinstance(function, Function) and len(unit.record.ops) <= MOST_OPS:
            unit.doubts = (
                [] if self._may_specialize(unit, attempt) else [*unit.doubts, Doubt(origin, self._at, changes)]
            )
        if not isinstance(function, Function):
            return "unchecked"
        if unit.is_valid and (trials is None or not trials.fits(function)):
            unit.start_trials()
            return "unchecked"
        outcome = trials.repeat(function) if trials is not None and unit.is_valid else 0
        if trials is not None and isinstance(outcome, Mismatch):
            with changes.old.restored() as (copies, _):
                is_allowed = self._may_specialize(unit, attempt) or _allows(copies[function], outcome)
                was_wrong = not is_allowed and trials.repeat(copies[function], outcome.seed) != 1
            if not is_allowed:
                raise self._miscompilation(unit, changes, origin, outcome, was_wrong and attempt is not None)
            self._callee_changed = True
            unit.start_trials()
        elif outcome:
            unit.suspects = {}
            return "tested"
        unit.suspects[origin] = None
        return "unchecked"

    def _miscompilation(
        self, unit: _Unit, changes: Changes, origin: Origin, mismatch: Mismatch, may_be_older: bool
    ) -> DiagnosticError:
        fault = f"changes the meaning: {mismatch.message}"
        if not may_be_older:
            return blame(origin, self._at, fault, changes)
        error = blame(self._pass_origin(), unit.op.location, fault, None)
        suspects = ", ".join(map(repr, {**unit.suspects, origin: None}))
        return error.note(self._at, f"the fault is in a function that it calls, or in one of: {suspects}")

    def _warn(self, origin: Origin, fault: str, detail: str) -> None:
        if (origin, fault) not in self._warned:
            self._warned.add((origin, fault))
            emit("warning", self._at, f"{origin!r} {fault}: {detail}")


def _units_of(op: Operation) -> list[Operation]:
    unit = unit_of(op)
    return [unit] if isinstance(unit, Function) else [unit, *ops_outside_functions(op)[1]]


def _near(op: Operation) -> list[Operation]:
    """The op, what it holds, and what it uses or is used by. For a whole function, nothing."""
    if isinstance(op, Function):
        return []
    neighbours = [value.defining_op for value in op.operands] + [user for r in op.results for user in r.users]
    return op.walk() + [neighbour for neighbour in neighbours if neighbour is not None]


def _is_present(unit: Operation) -> bool:
    return not unit.is_erased and unit_of(unit) is unit


def _is_housekeeping(origin: Origin) -> bool:
    return origin.location is UNKNOWN_LOCATION


def _is_fold(origin: Origin) -> bool:
    """Asked before the fold is known to apply, when its origin is not yet one rule or function."""
    return not isinstance(origin, Pattern | PassStep) and not _is_housekeeping(origin)


def _runs_code(attempt: Attempt) -> bool:
    """Whether an attempt that declined could have touched the IR, which rules and the steps of passes do not."""
    if _is_fold(attempt.origin):
        return bool(folding_of(attempt.op.definition).functions)
    return not isinstance(attempt.origin, Rule | PassStep)


def _converts_types(origin: Origin, changes: Changes) -> bool:
    """Then IR is invalid for a while: a function's type changes before its returns do."""
    return isinstance(origin, ConversionPattern) or any(op.name == CAST for op in changes.added)


def _allows(root: Operation, mismatch: Mismatch) -> bool:
    """Whether the ops in `root` leave open what differs."""
    return allows_other_rounding(root) or (mismatch.is_in_zeros and allows_other_zeros(root))
