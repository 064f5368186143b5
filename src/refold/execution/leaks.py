"""Finding the memory that a run allocated and neither freed nor handed on."""

from collections import Counter
from collections.abc import Iterable

from refold.execution.interpreter import Interpreter
from refold.execution.memory import Buffer, MemRef
from refold.execution.runtime_values import RuntimeValue
from refold.ir.core.diagnostics import emit
from refold.ir.core.operation import Operation


def _ledger(interpreter: Interpreter) -> dict[Buffer, Operation]:
    ledger: dict[Buffer, Operation] = interpreter.state.setdefault(_ledger, {})
    return ledger


def allocated_by(op: Operation, view: MemRef, interpreter: Interpreter) -> MemRef:
    """Give `view`, whose buffer `op` has just allocated. It is a leak if it outlives the run and is not returned."""
    view.buffer.ledger = _ledger(interpreter)
    view.buffer.ledger[view.buffer] = op
    return view


def leaks(interpreter: Interpreter, kept: Iterable[RuntimeValue]) -> Counter[Operation]:
    """How many live buffers of each op can be reached neither from the values `kept` nor from a global."""
    lost, pending, seen = dict(_ledger(interpreter)), [*kept, *interpreter.globals.values()], set()
    while pending and lost:
        value = pending.pop()
        buffer = value.buffer if isinstance(value, MemRef) else value
        if isinstance(buffer, Buffer) and buffer not in seen:
            seen.add(buffer)
            lost.pop(buffer, None)
            pending += [getattr(buffer, "base", None), *(cell for cell in buffer.cells if isinstance(cell, MemRef))]
    return Counter(lost.values())


def report_leaks(interpreter: Interpreter, kept: Iterable[RuntimeValue]) -> None:
    for op, count in leaks(interpreter, kept).items():
        buffers = "a buffer that is" if count == 1 else f"{count} buffers that are"
        emit("warning", op.location, f"leak: '{op.name}' allocated {buffers} neither freed nor returned")
