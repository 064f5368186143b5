"""The ways in which a run ends early. They are raised with a message alone; the interpreter adds where."""

from collections.abc import Iterable
from typing import Self

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import UNKNOWN_LOCATION, Location
from refold.ir.core.operation import Operation

_MAX_SHOWN_CALLS = 12


class ExecutionError(DiagnosticError):
    """`op` is where the run ended, and `calls` are the calls that led there, innermost first."""

    heading = ""

    def __init__(self, reason: str) -> None:
        super().__init__(UNKNOWN_LOCATION, f"{self.heading}: {reason}")
        self.reason = reason
        self.op: Operation | None = None
        self.calls: list[Operation] = []

    def happened_at(self, op: Operation) -> None:
        """The first op to be named is the innermost, and stays."""
        if self.op is None:
            self.op = op
            self.at(op.name, op.location)

    def at(self, op_name: str, location: Location) -> Self:
        self.diagnostics[0].location = location
        self.diagnostics[0].message = f"{self.heading} in '{op_name}': {self.reason}"
        return self

    def left_through(self, call: Operation, callee: str) -> None:
        self.calls.append(call)
        hidden = len(self.calls) - _MAX_SHOWN_CALLS
        if hidden > 1:
            self.diagnostics[0].notes.pop()
        self.note(call.location, f"and in {hidden} more, up to here" if hidden > 0 else f"in this call of @{callee}")


class UndefinedBehaviorError(ExecutionError):
    """The program has no meaning on these inputs."""

    heading = "undefined behaviour"

    @classmethod
    def for_operands(cls, operands: Iterable[object]) -> Self:
        """Of an op whose `semantics` say so."""
        shown = ", ".join([hex(n) if isinstance(n, int) and n > 9 else str(n) for n in operands])
        return cls(f"it has no meaning for the operands {shown}")


class AbortError(ExecutionError):
    """The program stopped itself, as by a failed assertion. That is defined behaviour."""

    heading = "aborted"


class LimitReachedError(ExecutionError):
    """The run took too many steps, calls or elements."""

    heading = "limit reached"


class UnsupportedError(ExecutionError):
    """The interpreter does not know what an op, a type or an external function does."""

    heading = "not supported"
