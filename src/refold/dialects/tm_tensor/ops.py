"""Running totals and sorting, on tensors or memrefs."""

from collections.abc import Sequence

import refold.extend as ir

dialect = ir.Dialect("tm_tensor", models="refold.dialects.tm_tensor")

_Ranked = ir.RankedTensorType | ir.MemRefType
_OUTPUTS = "`outs` `(` $outputs `:` type($outputs) `)` $body (`->` type($updated)^)?"


class Yield(
    ir.Op, name=dialect / "yield", traits=[ir.Pure, ir.ReturnLike], syntax="attr-dict ($values^ `:` type($values))?"
):
    """Ends the body of a scan or a sort."""

    values: ir.Operands = ir.field(default=())


class AlongDimension(ir.DestinationStyle, traits=[ir.SingleBlock]):
    """An op that works on each line along `dimension`. On tensors it gives its `outputs` updated."""

    def verify_parts(self, outputs: Sequence[ir.Value], dimension: int, takes: list[ir.Type], gives: ir.Type) -> None:
        if len({isinstance(type_, ir.TensorType) for type_ in self.operand_types}) > 1:
            raise self.error("expected only tensors or only memrefs")
        if list(self.result_types) != [value.type for value in outputs if isinstance(value.type, ir.TensorType)]:
            raise self.error("expected a result of the type of each tensor in 'outs'")
        first, body = self.operand_types[0], self.regions[0]
        if not isinstance(first, ir.ShapedType) or not 0 <= dimension < first.rank:
            raise self.error(f"'{first}' has no dimension {dimension}")
        if body.is_empty or list(body.entry.argument_types) != takes:
            raise self.error(f"expected a body that takes ({', '.join(map(str, takes))})")
        if not isinstance(body.entry.last, Yield) or list(body.entry.last.operand_types) != [gives]:
            raise self.error(f"expected a body that yields one '{gives}'")

    def effects(self) -> list[ir.Effect] | None:
        if not all(map(ir.is_effect_free, self.regions[0].entry.ops)):
            return None
        reads = [ir.Effect("read", value) for value in self.operands if isinstance(value.type, ir.MemRefType)]
        return reads and reads + [ir.Effect("write", use.value) for use in self.destinations]


class Scan(
    AlongDimension,
    name=dialect / "scan",
    syntax="`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict "
    f"`ins` `(` $inputs `:` type($inputs) `)` {_OUTPUTS}",
):
    """Running totals. The body combines the total so far with the next element.

    The outputs are the totals, and an accumulator without `dimension`, which receives the last total. An inclusive scan
    starts with the first element; an exclusive one starts with the accumulator, and leaves out the last element.
    """

    inputs: ir.Operands[_Ranked]
    outputs: ir.Operands[_Ranked]
    updated: ir.Results[ir.RankedTensorType]
    dimension: int
    inclusive: ir.BoolProperty
    body: ir.Region

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return self.uses[len(self.inputs) :]

    def verify(self) -> None:
        if (len(self.inputs), len(self.outputs)) != (1, 2):
            raise self.error("expected one input and two outputs")
        source, totals, accumulator = (value.type for value in (*self.inputs, *self.outputs))
        element = source.element_type
        self.verify_parts(self.outputs, self.dimension, [element, element], element)
        if totals.element_type is not element or accumulator.element_type is not element:
            raise self.error("expected operands of one element type")
        across = ir.RankedTensorType(ir.without_positions(source.shape, [self.dimension]), element)
        if not ir.compatible_shapes(source, totals) or not ir.compatible_shapes(across, accumulator):
            raise self.error("expected outputs with the sizes of the input, the second without the scanned dimension")


class Sort(AlongDimension, name=dialect / "sort", syntax=f"`dimension` `(` $dimension `)` attr-dict {_OUTPUTS}"):
    """Sorts all outputs alike. The body takes two elements of each, and says whether they are in order as they are.

    Elements that are in order both ways round keep their order.
    """

    outputs: ir.Operands[_Ranked]
    updated: ir.Results[ir.RankedTensorType]
    dimension: int
    body: ir.Region

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return self.uses

    def verify(self) -> None:
        types = [value.type for value in self.outputs]
        if not types or not all(ir.compatible_shapes(a, b) for a in types for b in types):
            raise self.error("expected at least one output, and all of the same sizes")
        self.verify_parts(self.outputs, self.dimension, [t.element_type for t in types for _ in range(2)], ir.i1)
