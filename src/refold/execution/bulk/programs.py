"""Running an op's `semantics` on whole arrays."""

from collections.abc import Sequence

import numpy as np

from refold.execution.bulk.values import Bulk, Values
from refold.execution.faults import UndefinedBehaviorError, UnsupportedError
from refold.ir.builtin.shaped import element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.semantics.array_programs import run_on_arrays
from refold.semantics.meaning import program_of
from refold.semantics.program import Program


def _undefined(operands: Sequence[Bulk], where: Values) -> UndefinedBehaviorError:
    shape = np.broadcast_shapes(where.shape, *[operand.shape for operand in operands])
    place = tuple(np.argwhere(np.broadcast_to(where, shape))[0])
    return UndefinedBehaviorError.for_operands([operand.broadcast(shape)[place].item() for operand in operands])


def run_program_in_bulk(program: Program, operands: Sequence[Bulk], types: Sequence[Type]) -> list[Bulk]:
    """The results, whose elements have `types`. Each has only the dimensions of the operands that it depends on."""
    outcome = run_on_arrays(program, [each.bits() for each in operands], [each.poison for each in operands])
    if outcome.undefined is not None:
        raise _undefined(operands, outcome.undefined)
    results = []
    for value, mask, type_ in zip(outcome.bits, outcome.poison, types, strict=True):
        if mask is not None:
            value = np.broadcast_to(value, np.broadcast_shapes(value.shape, mask.shape))
        results.append(Bulk.of_bits(value, type_, mask))
    return results


def semantics_in_bulk(op: Operation, *operands: Bulk) -> list[Bulk]:
    """The results of `op`, which need not be in any block, on other operands than its own. They broadcast."""
    program = program_of(op)
    if program is None:
        raise UnsupportedError(f"'{op.name}' on these types")
    shape = np.broadcast_shapes(*[operand.shape for operand in operands])
    results = run_program_in_bulk(program, operands, [element_type(type_) for type_ in op.result_types])
    return [result.broadcast(shape) for result in results]
