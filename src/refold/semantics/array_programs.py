"""Evaluating terms on whole arrays of bit patterns, with the very results that `Program.run` gives one by one."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from refold.ir.builtin.dense import DenseElementsAttr, element_size, scalar_type
from refold.ir.builtin.shaped import ShapedType
from refold.ir.core.base import Attribute
from refold.semantics.array_bits import Values, bits_dtype
from refold.semantics.array_operators import apply_operator
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Term, constant_bits


class ArrayOutcome(NamedTuple):
    """Each array has only the dimensions of the inputs that it depends on. A mask of None is nowhere true."""

    bits: list[Values]
    poison: list[Values | None]
    undefined: Values | None
    is_foldable: bool


@lru_cache(maxsize=1024)
def _needed_terms(program: Program) -> list[Term]:
    return in_dependency_order(program.results)


def any_of(*masks: Values | None) -> Values | None:
    """Where any of the masks is true. None stands for one that is nowhere true."""
    given = [mask for mask in masks if mask is not None]
    return np.asarray(reduce(np.logical_or, given)) if given else None


def run_on_arrays(program: Program, inputs: Sequence[Values], poisoned: Sequence[Values | None]) -> ArrayOutcome:
    """The inputs broadcast. There are no results once anything is undefined."""
    bits: dict[int, Values] = {}
    poison: dict[int, Values | None] = {}
    is_foldable = True
    with np.errstate(all="ignore"):
        for term in _needed_terms(program):
            key, operator = id(term), term.operator
            values, masks = [bits[id(each)] for each in term.args], [poison[id(each)] for each in term.args]
            if operator == "input":
                bits[key], poison[key] = inputs[term.detail], poisoned[term.detail]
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
                if holds is not None and holds.any():
                    if operator == "ub_if":
                        return ArrayOutcome([], [], holds, False)
                    if operator == "poison_if":
                        poison[key] = any_of(masks[0], holds)
                    else:
                        is_foldable = False
            else:
                bits[key], poison[key] = apply_operator(term, values), any_of(*masks)
    keys = [id(term) for term in program.results]
    return ArrayOutcome([bits[key] for key in keys], [poison[key] for key in keys], None, is_foldable)


def _stored_bits(constant: DenseElementsAttr) -> Values:
    scalar = scalar_type(constant.type.element_type)
    bits = np.frombuffer(constant.data, f"<u{element_size(scalar)}")
    return bits & (1 << scalar.width) - 1 if scalar.width < 8 * bits.itemsize else bits


def fold_on_arrays(
    program: Program, operands: Sequence[DenseElementsAttr | int], types: Sequence[ShapedType]
) -> list[Attribute] | None:
    """Constants of `types`, or None if the program does not fold. An integer stands for the bits of a splat.

    Every scalar, of the operands and of the results, must take 1, 2, 4 or 8 bytes.
    """
    widths = {term.detail: term.width for term in _needed_terms(program) if term.operator == "input"}
    inputs = [
        np.array(operand % (1 << widths.get(index, 1)), bits_dtype(widths.get(index, 1)))
        if isinstance(operand, int)
        else _stored_bits(operand)
        for index, operand in enumerate(operands)
    ]
    outcome = run_on_arrays(program, inputs, [None] * len(inputs))
    if not outcome.is_foldable:
        return None
    return [
        DenseElementsAttr(type_, np.asarray(bits, f"<u{element_size(type_.element_type)}").tobytes())
        for bits, type_ in zip(outcome.bits, types, strict=True)
    ]
