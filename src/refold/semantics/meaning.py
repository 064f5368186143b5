"""From an op's `semantics` to a program, and from constant attributes through that to constant results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any, Final

from refold.ir.builtin.attributes import FloatAttr, IntegerAttr
from refold.ir.builtin.dense import MAX_WIDE_BITS, WIDEST_ORDINARY, DenseElementsAttr, element_size, is_numeric
from refold.ir.builtin.shaped import ShapedType, element_type
from refold.ir.builtin.types import FloatType, IndexType, IntegerType, Signedness
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Operation
from refold.ir.definitions.signatures import PerSignature
from refold.ir.editing.listeners import definition_site
from refold.semantics.program import Program
from refold.semantics.terms import Term, term_for, term_width

MAX_FOLDED_WIDTH: Final = 1 << 16
"""The widest integers that fold and run."""
_MANY_ELEMENTS: Final = 1 << 12


def bit_width(type_: Type) -> int:
    """The width of a scalar type or of a shaped type's elements; -1 if they are not bits."""
    width = getattr(element_type(type_), "width", -1)
    return width if isinstance(width, int) else -1


def apply_semantics(op: Operation, operands: Sequence[Term]) -> list[Term] | None:
    """The op's results as terms over `operands`; None if it has no semantics for its types."""
    hook = op.definition.semantics_hook
    if hook is None or any(not 0 <= bit_width(t) <= MAX_FOLDED_WIDTH for t in {*op.operand_types, *op.result_types}):
        return None
    results = hook(op, *operands)
    if results is None:
        return None
    terms: list[Any] = list(results) if isinstance(results, tuple) else [results]
    for term in terms:
        if not isinstance(term, Term):
            remedy = "compute a term from the operands; for a constant, write lit(number, self.type)"
            error = op.error(f"has semantics that return {term!r}, which is no term: {remedy}")
            raise error.note(definition_site(hook), "they are defined here")
    if [term.width for term in terms] != [term_width(type_) for type_ in op.result_types]:
        raise op.error("has semantics whose results differ from its own in number or width")
    return terms


def _new_program(op: Operation) -> Program | None:
    terms = apply_semantics(op, [term_for(t, "input", detail=index) for index, t in enumerate(op.operand_types)])
    return None if terms is None else Program(terms)


_programs: Final = PerSignature(_new_program)


def program_of(op: Operation) -> Program | None:
    """The op's `semantics` for its types and properties. Its inputs are the operands."""
    program = _programs.of(op)
    return program if isinstance(program, Program) else None


def scalar_bits(attribute: Attribute | None) -> int | None:
    """The bits of a number or a splat. Those of an integer may be sign-extended."""
    if isinstance(attribute, IntegerAttr):
        return attribute.value
    if isinstance(attribute, FloatAttr):
        return attribute.bits
    if isinstance(attribute, DenseElementsAttr) and attribute.is_splat:
        stored = attribute.stored_bits()
        return stored[0] if len(stored) == 1 else None
    return None


@lru_cache(maxsize=4096)
def _integer(bits: int, type_: Type) -> Attribute:
    """Folding makes the same numbers again and again, and each would be made anew once its op is gone."""
    return IntegerAttr.wrapping(bits, type_)


def attribute_from_bits(type_: Type, bits: list[int]) -> Attribute | None:
    """A constant of `type_`; one entry makes a splat. None for a shape that is not static."""
    if isinstance(type_, (IntegerType, IndexType)):
        return _integer(bits[0], type_)
    if isinstance(type_, FloatType):
        return FloatAttr(bits[0], type_)
    if not isinstance(type_, ShapedType):
        return IntegerAttr(bits[0], IntegerType(bit_width(type_), Signedness.UNSIGNED))
    is_scalar = isinstance(type_.element_type, (IntegerType, IndexType, FloatType))
    return DenseElementsAttr.from_bits(type_, bits) if type_.has_static_shape and is_scalar else None


def evaluate_numbers(op: Operation, inputs: list[int]) -> list[Attribute] | None:
    """`evaluate_constants` for operands that are all numbers or splats, given by their `scalar_bits`."""
    program = program_of(op)
    outcome = None if program is None else program.run(inputs)
    if outcome is None or not outcome.is_foldable:
        return None
    return _attributes(op, [[bits] for bits in outcome.bits])


def _arrays() -> Any:
    return import_module("refold.semantics.array_programs")


def _suits_arrays(op: Operation, operands: Sequence[Attribute]) -> bool:
    """Whether there are enough elements to repay importing NumPy, and it can hold them."""
    for type_ in op.result_types:
        if not isinstance(type_, ShapedType) or not type_.has_static_shape or type_.element_count < _MANY_ELEMENTS:
            return False
    for operand in operands:
        if not isinstance(operand, DenseElementsAttr) and scalar_bits(operand) is None:
            return False
    elements = [element_type(type_) for type_ in (*op.operand_types, *op.result_types)]
    return all(
        is_numeric(element) and element_size(element) in (1, 2, 4, 8) and bit_width(element) for element in elements
    )


def evaluate_constants(op: Operation, operands: Sequence[Attribute]) -> list[Attribute] | None:
    """The op's results for constant operands, by its `semantics`; None if it is not to be folded."""
    program = program_of(op)
    if program is None:
        return None
    if _suits_arrays(op, operands):
        inputs = [operand if (number := scalar_bits(operand)) is None else number for operand in operands]
        folded: list[Attribute] | None = _arrays().fold_on_arrays(program, inputs, op.result_types)
        return folded
    columns: list[list[int]] = []
    count = 1
    for operand in operands:
        bits = scalar_bits(operand)
        if bits is not None:
            columns.append([bits])
        elif isinstance(operand, DenseElementsAttr):
            columns.append(operand.stored_bits())
            count = len(columns[-1])
        else:
            return None
    widest = max([bit_width(type_) for type_ in op.result_types], default=0)
    if widest > WIDEST_ORDINARY and widest * count > MAX_WIDE_BITS:
        return None
    outputs: list[list[int]] = [[] for _ in op.results]
    for row in range(count):
        outcome = program.run([column[0 if len(column) == 1 else row] for column in columns])
        if not outcome.is_foldable:
            return None
        for index, output in enumerate(outputs):
            output.append(outcome.bits[index])
    return _attributes(op, outputs)


def _attributes(op: Operation, outputs: list[list[int]]) -> list[Attribute] | None:
    results = []
    for index, output in enumerate(outputs):
        result = attribute_from_bits(op.results[index].type, output)
        if result is None:
            return None
        results.append(result)
    return results
