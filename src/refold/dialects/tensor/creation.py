"""Ops that make a tensor from scalars."""

from collections.abc import Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects.common.definedness import are_sizes
from refold.dialects.tensor.base import NamedResult, Ranked, dialect, verify_dynamic_sizes
from refold.extend import DefinedIf, is_numeric

Static = Annotated[
    ir.RankedTensorType,
    ir.Constraint(
        "statically shaped tensor of any type values",
        lambda t: isinstance(t, ir.RankedTensorType) and t.has_static_shape,
    ),
]

_MOST_OPERANDS = 1 << 24


class Empty(
    ir.Expr,
    name=dialect / "empty",
    traits=[ir.Pure, DefinedIf(lambda op: are_sizes(op.dynamic_sizes))],
    syntax="`(` $dynamic_sizes `)` attr-dict `:` type($result)",
):
    """A tensor that has a shape but unspecified elements."""

    dynamic_sizes: ir.Operands[ir.Index]
    result: ir.Result[Ranked]

    def verify_signature(self) -> None:
        verify_dynamic_sizes(self, self.result.type, len(self.dynamic_sizes))


def _all_element_types(type_: ir.RankedTensorType) -> list[ir.Type]:
    if type_.element_count > _MOST_OPERANDS:
        raise ValueError(f"'{type_}' has too many elements to list")
    return [type_.element_type] * type_.element_count


class FromElements(
    NamedResult,
    name=dialect / "from_elements",
    traits=[ir.Pure, ir.TypeFrom("elements", "result", _all_element_types)],
    syntax="$elements attr-dict `:` type($result)",
):
    """A tensor of the operands, in row-major order."""

    elements: ir.Operands
    result: ir.Result[Static]

    result_name = "from_elements"

    def fold(self) -> ir.Folded:
        return _dense(self.result.type, self.elements)


class Splat(
    NamedResult,
    name=dialect / "splat",
    traits=[
        ir.Pure,
        ir.TypeFrom("input", "aggregate", ir.element_type),
        DefinedIf(lambda op: are_sizes(op.dynamic_sizes)),
    ],
    syntax="$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($aggregate)",
):
    """A tensor whose elements are all `input`."""

    input: ir.Operand
    dynamic_sizes: ir.Operands[ir.Index]
    aggregate: ir.Result[Ranked]

    result_name = "splat"

    def verify_signature(self) -> None:
        verify_dynamic_sizes(self, self.aggregate.type, len(self.dynamic_sizes))

    def fold(self) -> ir.Folded:
        return None if self.dynamic_sizes else _dense(self.aggregate.type, [self.input])


def _dense(type_: ir.RankedTensorType, values: Sequence[ir.Value]) -> ir.Attribute | None:
    """The constant of these elements, if they are all constant numbers."""
    numbers = []
    for value in values:
        number = ir.constant_attribute(value)
        if not isinstance(number, ir.IntegerAttr | ir.FloatAttr) or number.type is not type_.element_type:
            return None
        numbers.append(number)
    return ir.DenseElementsAttr.of(type_, numbers) if is_numeric(type_.element_type) else None


class Yield(
    ir.Op,
    name=dialect / "yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("tensor.generate", "tensor.pad")],
    syntax="$value attr-dict `:` type($value)",
):
    """Gives the element that the region of a `generate` or a `pad` computes."""

    value: ir.Operand


def _yield_of_nothing() -> ir.Operation:
    """Stands in for an omitted terminator, for the verifier to reject."""
    return Yield.op_definition.create()


class ComputesElements(NamedResult, traits=[ir.ImplicitTerminator(Yield, _yield_of_nothing)]):
    """An op whose region takes the indices of an element of the result, and yields that element."""

    @property
    def yielded(self) -> ir.Value:
        return self.regions[0].entry.terminator.operand(0)

    def verify(self) -> None:
        type_, body = self.type, self.regions[0]
        assert isinstance(type_, ir.RankedTensorType)
        if body.is_empty:
            raise self.error("region #0 failed to verify constraint: region with 1 blocks")
        if len(body.arguments) != type_.rank:
            raise self.error(f"expected the block to have {type_.rank} arguments, one for each dimension")
        for argument in body.arguments:
            if argument.type is not ir.index:
                raise self.error(f"expected block argument {argument.index + 1} to be an index")
        if self.yielded.type is not type_.element_type:
            raise self.error(f"expected the region to yield the element type '{type_.element_type}'")


class Generate(
    ComputesElements,
    name=dialect / "generate",
    traits=[ir.RecursiveEffects],
    syntax="$dynamic_extents $body attr-dict `:` type($result)",
):
    """A tensor whose elements `body` computes from their indices."""

    dynamic_extents: ir.Operands[ir.Index]
    result: ir.Result[Ranked]
    body: ir.Region

    result_name = "generated"

    def verify_signature(self) -> None:
        verify_dynamic_sizes(self, self.result.type, len(self.dynamic_extents))
