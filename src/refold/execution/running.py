"""Calling a module's functions in the interpreter."""

import sys
from collections.abc import Sequence
from typing import Any

from refold.execution.faults import ExecutionError
from refold.execution.implied_sizes import with_implied_size
from refold.execution.interpreter import Interpreter
from refold.execution.leaks import report_leaks
from refold.execution.memory import MemRef
from refold.execution.python_values import from_python, to_lists, to_python
from refold.execution.runtime_values import POISON, RuntimeValue, positions
from refold.interfaces.symbols import Function
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import symbol_name
from refold.ir.support.stack import on_deep_stack
from refold.text import parse

MAX_STEPS = 10_000_000
MAX_CALL_DEPTH = 10_000
_LANES_PER_STEP = 4096


def find_entry(module: Operation, name: str | None) -> Function:
    """The function of that name, the outermost if there are several. Without a name, `main` or the only one."""
    functions = [op for op in module.walk() if isinstance(op, Function) and not op.is_declaration]
    named = [op for op in functions if symbol_name(op) == (name or "main").removeprefix("@")]
    if named or (name is None and len(functions) == 1):
        return min(named or functions, key=lambda op: op.parent_op is not module)
    names = [f"@{symbol_name(op)}" for op in functions]
    listed = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
    choices = f"; the module defines {listed}" if names else ""
    raise DiagnosticError(module.location, f"there is no function @{name or 'main'} with a body{choices}")


def runtime_arguments(function: Function, arguments: Sequence[object]) -> list[RuntimeValue]:
    types, name = function.signature.inputs, symbol_name(function)
    if len(arguments) != len(types):
        expected = f"{len(types)} argument{'s' * (len(types) != 1)} ({', '.join(map(str, types))})"
        raise DiagnosticError(function.location, f"@{name} takes {expected}, but got {len(arguments)}")
    values = []
    for number, (argument, type_) in enumerate(zip(arguments, types, strict=True)):
        try:
            values.append(from_python(argument, type_))
        except ValueError as error:
            raise DiagnosticError(function.location, f"argument #{number} of @{name}: {error}") from None
    return values


def execute(function: Function, arguments: Sequence[RuntimeValue], max_steps: int, vscale: int) -> list[RuntimeValue]:
    """What the program prints goes to standard output. A leak is a warning."""
    interpreter = Interpreter(max_steps=max_steps, max_call_depth=MAX_CALL_DEPTH, vscale=vscale)
    interpreter.write, interpreter.lanes_per_step = sys.stdout.write, _LANES_PER_STEP
    results = on_deep_stack(lambda: interpreter.call(function, arguments))
    report_leaks(interpreter, [*arguments, *results])
    return results


def interpret(
    module: Operation | str, entry: str = "main", *arguments: object, max_steps: int = MAX_STEPS, vscale: int = 1
) -> tuple[Any, ...]:
    """The results of the function `entry`, as Python numbers and NumPy arrays.

    A NumPy array that is passed for a memref gets what the function stores in it. Raises an `ExecutionError` if the
    run ends early.
    """
    function = find_entry(parse(module) if isinstance(module, str) else module, entry)
    return on_deep_stack(lambda: _interpret(function, arguments, max_steps, vscale))


def _interpret(function: Function, arguments: Sequence[object], max_steps: int, vscale: int) -> tuple[Any, ...]:
    arguments = with_implied_size(function, arguments)
    values = runtime_arguments(function, arguments)
    buffers: dict[int, MemRef] = {}
    for number, (argument, value) in enumerate(zip(arguments, values, strict=True)):
        if isinstance(value, MemRef) and hasattr(argument, "dtype"):
            first = buffers.setdefault(id(argument), value)
            values[number] = first if (first.strides, first.offset) == (value.strides, value.offset) else value
    initial = [value.contents() if isinstance(value, MemRef) else None for value in values]
    results = execute(function, values, max_steps, vscale)
    for argument, value, before, type_ in zip(arguments, values, initial, function.signature.inputs, strict=True):
        if before is not None and value.buffer.is_live and hasattr(argument, "dtype"):
            _write_back(argument, value, before.elements, type_)
    try:
        return tuple(map(to_python, results, function.signature.results))
    except ExecutionError as error:
        error.happened_at(function)
        raise


def _write_back(array: Any, memref: MemRef, before: list[RuntimeValue], type_: Any) -> None:
    import numpy

    for indices, old in zip(positions(memref.shape), before, strict=True):
        if memref[indices] != old and memref[indices] is not POISON:
            array[indices] = numpy.asarray(to_lists(memref[indices], type_.element_type)).astype(array.dtype)
