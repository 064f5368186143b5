"""Turning what observers hear into steps: numbered rewrites, refusals, and the other changes of a pass."""

from typing import Any, NamedTuple

from refold.debugging.trace.mirror import Change, Mirror, Node, with_blocks
from refold.ir.core.locations import Location
from refold.ir.core.operation import Operation
from refold.ir.editing.listeners import Attempt, Observer, Origin
from refold.ir.queries.symbols import symbol_name
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument
from refold.text.formats.literals import symbol_text


class Step(NamedTuple):
    """Only a rewrite that applied has a `number`, and only a pattern that declined has a `reason`."""

    origin: Origin
    op: Operation
    function: Operation
    changes: dict[Node, Change]
    number: int = 0
    reason: str = ""


class RewriteCounter(Observer, Instrument):
    """The one numbering of rewrites, from 1 and across passes, that the log, the page and the limit share."""

    def __init__(self) -> None:
        self.count = 0

    def after(self, attempt: Attempt) -> None:
        if attempt.applied:
            self.count += 1


class Recorder(RewriteCounter):
    """Subclasses override `began_module`, `began_pass` and `record`."""

    def __init__(self) -> None:
        super().__init__()
        self._mirror: Mirror | None = None
        self._touched: dict[Operation, None] = {}
        self._modified: dict[Operation, None] = {}
        self._placed: set[Operation] = set()
        self._passes: list[tuple[Origin, Operation]] = []
        self._attempts: list[Attempt] = []
        self._refusals: set[tuple[Origin, Operation, str]] = set()

    def began_module(self, root: Operation, contents: dict[Node, Change]) -> None:
        pass

    def began_pass(self, step: Pass[Any], op: Operation) -> None:
        pass

    def record(self, step: Step) -> None:
        raise NotImplementedError

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        root = op
        while root.parent_op is not None:
            root = root.parent_op
        if self._mirror is None or self._mirror.root is not root:
            self._mirror = Mirror(root)
            self.began_module(root, self._changes(root))
        self._passes.append((Origin(f"the pass {step.pass_name}"), op))
        self._refusals.clear()
        self.began_pass(step, op)

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        self._end_pass(failed)

    def _end_pass(self, failed: bool) -> None:
        """Comparing everything once also finds what a pass changed without a rewriter."""
        origin, op = self._passes.pop()
        if failed and self._attempts:
            attempt = self._attempts[-1]
            self._attempts.clear()
            origin = Origin(f"{attempt.origin.name}, which failed", attempt.origin.location)
            self._record(origin, attempt.op, self._changes(op))
        else:
            self._record_unnumbered(origin, op, op)

    def inserted(self, op: Operation) -> None:
        self._touched[op] = None
        self._placed.add(op)

    def modified(self, op: Operation) -> None:
        self._modified[op] = None

    def erasing(self, op: Operation) -> None:
        self._touched[op] = None

    def before(self, attempt: Attempt) -> None:
        if (self._touched or self._modified) and self._passes and not self._attempts:
            self._record_unnumbered(*self._passes[-1])
        self._attempts.append(attempt)

    def after(self, attempt: Attempt) -> None:
        super().after(attempt)
        self._attempts.pop()
        if attempt.applied:
            self._record(attempt.origin, attempt.op, self._changes(), self.count)
        elif self._touched or self._modified:  # such as hoisting constants, which drivers do not count
            self._record_unnumbered(attempt.origin, attempt.op)
        elif attempt.reason and (refusal := (attempt.origin, attempt.op, attempt.reason)) not in self._refusals:
            self._refusals.add(refusal)  # drivers come back to an op many times
            self._record(attempt.origin, attempt.op, {}, reason=attempt.reason)

    def _record_unnumbered(self, origin: Origin, op: Operation, whole: Operation | None = None) -> None:
        if changes := self._changes(whole):
            self._record(origin, op, changes)

    def _record(
        self, origin: Origin, op: Operation, changes: dict[Node, Change], number: int = 0, reason: str = ""
    ) -> None:
        assert self._mirror is not None
        state = changes[op].old if op in changes else self._mirror.states.get(op)
        function = op if state is None or op.definition.is_isolated else state.holder
        self.record(Step(origin, op, function, changes, number, reason))

    def _changes(self, whole: Operation | None = None) -> dict[Node, Change]:
        """What changed since the last call, by what was reported and by a look at all of `whole`."""
        if self._mirror is None:
            raise ValueError("a trace must be among the instruments of a pipeline")
        in_place = [*self._modified, *(whole.walk() if whole else ())]
        suspects = [*self._touched, *(node for op in in_place for node in with_blocks(op))]
        changes = self._mirror.catch_up(suspects, self._placed)
        self._touched, self._modified, self._placed = {}, {}, set()
        return changes


def title(op: Operation) -> str:
    name = symbol_name(op)
    return op.name if name is None else symbol_text(name)


def position(location: Location) -> str:
    place = location.file_position()
    return "" if place is None or not place.line else f"{place.file}:{place.line}:{place.column}"
