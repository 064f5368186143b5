"""The error for a bad rewrite: who made it, what is wrong, and the ops before and after."""

from collections.abc import Iterable, Sequence

from refold.checking.monitor.arithmetic import Finding
from refold.checking.monitor.records import Changes
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import Location
from refold.ir.core.operation import Operation
from refold.ir.editing.listeners import Origin
from refold.text.write.naming import Names

_MOST_LINES = 30


def blame(
    origin: Origin, at: Location, fault: str, changes: Changes | None, context: Sequence[Operation] = ()
) -> DiagnosticError:
    """`context` has unchanged ops to show too."""
    error = DiagnosticError(at, f"{origin!r} {fault}")
    if origin.location.file_position() is not None:
        error.note(origin.location, "it is defined here")
    if changes is not None:
        old, new = changes.old, changes.new
        shown = {*changes.modified, *changes.removed, *changes.added, *context}
        shown = shown if shown and not changes.is_reordered else {new.unit}
        with old.restored() as (copies, _):
            error.note(old.unit.location, f"before:{_listing(copies[op] for op in old.ops if op in shown)}")
        error.note(new.unit.location, f"after:{_listing(op for op in new.ops if op in shown)}")
    return error


def counterexample_text(finding: Finding, changes: Changes) -> str:
    """With the names that the values had."""
    assert finding.answer.counterexample is not None
    with changes.old.restored() as (copies, values):
        names = Names(copies[changes.old.unit], False, False).values
        inputs = {names[values[value]]: term for value, term in finding.inputs.items() if value in values}
    return f"{finding.answer.counterexample.describe(dict(sorted(inputs.items())))} {finding.answer.reason}".rstrip()


def _listing(ops: Iterable[Operation]) -> str:
    """`ops` are in the order of a walk."""
    lines: list[str] = []
    outer: Operation | None = None
    for op in ops:
        if len(lines) <= _MOST_LINES and (outer is None or not outer.contains(op)):
            outer = op
            lines += str(op).splitlines()
    lines[_MOST_LINES:] = ["..."] * (len(lines) > _MOST_LINES)
    return "".join(f"\n  {line}" for line in lines) or " nothing"
