"""Running an op's `semantics` on whole arrays."""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np

from refold.execution.bulk.operators import apply_operator
from refold.execution.bulk.values import Bulk, Values, bits_dtype
from refold.execution.faults import UndefinedBehaviorError, UnsupportedError
from refold.ir.builtin.shaped import element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.semantics.meaning import program_of
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Term, constant_bits


@lru_cache(maxsize=1024)
def _needed_terms(program: Program) -> list[Term]:
    return in_dependency_order(program.results)


def any_of(*masks: Values | None) -> Values | None:
    """Where any of the masks is true. None stands for one that is nowhere true."""
    given = [mask for mask in masks if mask is not None]
    return np.asarray(reduce(np.logical_or, given)) if given else None


def _undefined(operands: Sequence[Bulk], where: Values) -> UndefinedBehaviorError:
    shape = np.broadcast_shapes(where.shape, *[operand.shape for operand in operands])
    place = tuple(np.argwhere(np.broadcast_to(where, shape))[0])
    return UndefinedBehaviorError.for_operands([operand.broadcast(shape)[place].item() for operand in operands])


def run_program_in_bulk(program: Program, operands: Sequence[Bulk], types: Sequence[Type]) -> list[Bulk]:
    """The results, whose elements have `types`. Each has only the dimensions of the operands that it depends on."""
    bits: dict[int, Values] = {}
    poison: dict[int, Values | None] = {}
    with np.errstate(all="ignore"):
        for term in _needed_terms(program):
            key, operator = id(term), term.operator
            values, masks = [bits[id(each)] for each in term.args], [poison[id(each)] for each in term.args]
            if operator == "input":
                bits[key], poison[key] = operands[term.detail].bits(), operands[term.detail].poison
            elif operator == "constant":
                bits[key], poison[key] = np.array(constant_bits(term), bits_dtype(term.width)), None
            elif operator == "select":
                bits[key], poison[key] = np.where(*values), masks[0]
                if masks[1] is not None or masks[2] is not None:
                    chosen = np.where(values[0], *[False if mask is None else mask for mask in masks[1:]])
                    poison[key] = any_of(masks[0], chosen)
            elif operator in ("poison_if", "ub_if", "unfolded_if"):
                bits[key], poison[key] = values[0], masks[0]
                holds = any_of(values[1] != 0, masks[1])
                if operator != "unfolded_if" and holds is not None and holds.any():
                    if operator == "ub_if":
                        raise _undefined(operands, holds)
                    bits[key], poison[key] = values[0], any_of(masks[0], holds)
            else:
                bits[key], poison[key] = apply_operator(term, values), any_of(*masks)
    results = []
    for term, type_ in zip(program.results, types, strict=True):
        value, mask = bits[id(term)], poison[id(term)]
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
