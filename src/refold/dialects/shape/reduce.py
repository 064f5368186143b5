"""Reducing over the extents of a shape."""

from typing import Self

import refold.extend as ir
from refold.dialects.shape.types import ShapeLike, ShapeType, SizeType, dialect


def extent_type(shape: ir.Type) -> ir.Type:
    return SizeType() if shape is ShapeType() else ir.index


class Yield(
    ir.Op,
    name=dialect / "yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("shape.reduce", "shape.function_library")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Gives the values that a `shape.reduce` carries on."""

    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        parent = self.parent_op
        assert parent is not None
        if len(self.values) != len(parent.results):
            raise self.error("number of operands does not match number of results of its parent")
        if self.operand_types != parent.result_types:
            raise self.error("types mismatch between yield op and its parent")


class Reduce(ir.Op, name=dialect / "reduce", traits=[ir.ImplicitTerminator(Yield)]):
    """Runs its region on each index and extent of a shape, and on the values that it carries."""

    shape: ir.Operand[ShapeLike]
    init_vals: ir.Operands
    outputs: ir.Results
    body: ir.Region

    def verify(self) -> None:
        if self.body.is_empty:
            raise self.error("needs a region of one block")
        expected = (ir.index, extent_type(self.shape.type), *self.operand_types[1:])
        if len(self.body.arguments) != len(expected):
            raise self.error(f"body is expected to have {len(expected)} arguments")
        for argument, type_ in zip(self.body.arguments, expected, strict=True):
            if argument.type is not type_:
                raise self.error(f"argument {argument.index} of the body is expected to be of type '{type_}'")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        references = p.operands("(")
        shape_type, results = p.colon_type(), p.arrow_types()
        shape, *initial = p.resolve_all(references, [shape_type, *results])
        return cls(shape, initial, results, p.region()).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit("(", self.operands, ") : ", self.shape.type)
        p.arrow_types(self.result_types)
        p.emit(" ", self.body)
        p.attr_dict(self)
