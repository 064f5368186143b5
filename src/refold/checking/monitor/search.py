"""Asking the solver, once for each pass, about a function whose rewrites were only tested."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from refold.checking.compare.functions import Comparison
from refold.checking.compare.versions import Version
from refold.checking.monitor.records import Changes, Record
from refold.interfaces.symbols import Call, Function
from refold.ir.builtin.attributes import SymbolRefAttr
from refold.ir.core.locations import Location
from refold.ir.editing.listeners import Origin

MOST_OPS = 200
_EFFORT = 1.0


class Doubt(NamedTuple):
    """A rewrite that was not proved."""

    origin: Origin
    at: Location
    changes: Changes


@contextmanager
def _comparison(version: Version, old: Record, new: Record) -> Iterator[Comparison]:
    with old.restored() as (before, _), new.restored() as (after, _):
        functions = [copy for copy in (before[old.unit], after[new.unit]) if isinstance(copy, Function)]
        yield Comparison((version, version), functions, _EFFORT, ())


def _fits_callee(call: Call, version: Version) -> bool:
    """The old function runs with the callees as they are now, and the pass may have changed their types."""
    target = call.call_target
    callee = version.tables.lookup(call, target) if isinstance(target, SymbolRefAttr) else None
    if not isinstance(callee, Function):
        return True
    pairs = zip(call.call_arguments, callee.signature.inputs, strict=False)  # a variadic callee takes more
    is_passed_alike = all(value.type is type_ for value, type_ in pairs)
    return is_passed_alike and tuple(callee.signature.results) == call.result_types


def find_fault(doubts: Sequence[Doubt], version: Version) -> tuple[Doubt, str] | None:
    """The first rewrite after which the function differs from what it was before them all, and how."""
    start = doubts[0].changes.old
    with _comparison(version, start, doubts[-1].changes.new) as whole:
        if not all(_fits_callee(op, version) for op in whole.functions[0].walk() if isinstance(op, Call)):
            return None
        if whole.verdict(tries_inputs=False)[0] != "refuted":
            return None
    for doubt in doubts:
        with _comparison(version, start, doubt.changes.new) as part:
            if message := part.refutation_by(whole.witness):
                return doubt, message
    return None
