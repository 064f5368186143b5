"""Running an op's `semantics` on runtime values, element by element."""

from __future__ import annotations

from math import prod

from refold.execution.faults import UndefinedBehaviorError, UnsupportedError
from refold.execution.runtime_values import (
    BULK_ELEMENTS,
    POISON,
    Array,
    RuntimeValue,
    Unknown,
    in_bulk,
    symbolic_buffers,
)
from refold.ir.builtin.shaped import ShapedType, element_type
from refold.ir.core.operation import Operation
from refold.semantics.meaning import program_of
from refold.semantics.program import Program


def run_on_scalars(program: Program, operands: list[RuntimeValue]) -> list[RuntimeValue]:
    for unknown in operands:
        if not isinstance(unknown, int) and isinstance(unknown, Unknown):
            return unknown.run(program, operands)
    if POISON in operands:
        poisoned = [operand is POISON for operand in operands]
        outcome = program.run([0 if operand is POISON else operand for operand in operands], poisoned)
    else:
        outcome = program.run(operands)
    if outcome.is_undefined:
        raise UndefinedBehaviorError.for_operands(operands)
    if True not in outcome.poison:
        return outcome.bits
    return [POISON if outcome.poison[index] else bits for index, bits in enumerate(outcome.bits)]


def run_on_elements(program: Program, operands: list[RuntimeValue]) -> list[RuntimeValue]:
    """A scalar among the operands goes with every element of the others."""
    shapes = {operand.shape for operand in operands if isinstance(operand, Array)}
    if not shapes:
        return run_on_scalars(program, operands)
    if len(shapes) > 1:
        raise UndefinedBehaviorError(f"the operands differ in their sizes: {sorted(map(list, shapes))}")
    results = [Array(next(iter(shapes)), []) for _ in program.results]
    count = max([len(operand.elements) for operand in operands if isinstance(operand, Array)])
    for place in range(count):
        row = [operand.elements[place] if isinstance(operand, Array) else operand for operand in operands]
        for index, element in enumerate(run_on_elements(program, row)):
            results[index].elements.append(element)
    return list(results)


def run_on_arrays(op: Operation, program: Program, operands: list[RuntimeValue]) -> list[RuntimeValue]:
    """As `run_on_elements`, through NumPy where that pays."""
    shapes = {operand.shape for operand in operands if isinstance(operand, Array)}
    types = [element_type(type_) for type_ in op.operand_types]
    if symbolic_buffers.get() is not None:
        return run_on_elements(program, operands)
    if len(shapes) != 1 or prod(min(shapes)) < BULK_ELEMENTS or any(isinstance(t, ShapedType) for t in types):
        return run_on_elements(program, operands)
    from refold.execution.bulk.programs import semantics_in_bulk

    return [result.array() for result in semantics_in_bulk(op, *map(in_bulk, operands, types))]


def evaluate_semantics(op: Operation, *operands: RuntimeValue) -> RuntimeValue:
    """The first result of `op`, which need not be in any block, on other operands than its own."""
    program = program_of(op)
    if program is None:
        raise UnsupportedError(f"'{op.name}' on these types")
    return run_on_elements(program, list(operands))[0]
