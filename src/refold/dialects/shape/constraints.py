"""Constraints on shapes, and the regions that rely on them."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.shape.broadcasting import surely_broadcast
from refold.dialects.shape.constants import all_constant_extents, constant_extents
from refold.dialects.shape.shapes import ShapeOf
from refold.dialects.shape.sizes import static_extents
from refold.dialects.shape.types import ShapeLike, WitnessType, dialect


class Constraint(ir.Expr):
    """An op that checks something at run time, and gives a witness of that."""


class _OnShapes(Constraint, traits=[ir.Commutative], syntax="$shapes attr-dict `:` type($shapes)"):
    shapes: ir.Operands[ShapeLike]
    result: ir.Result[WitnessType] = ir.inferred()


def _known_extents(shape: ir.Value) -> Sequence[int] | None:
    source = shape.defining_op
    return static_extents(source.arg.type) if isinstance(source, ShapeOf) else constant_extents(shape)


class CstrBroadcastable(_OnShapes, name=dialect / "cstr_broadcastable"):
    """Requires that the shapes broadcast to one shape."""

    def verify_signature(self) -> None:
        if len(self.shapes) < 2:
            raise self.error("required at least 2 input shapes")

    def fold(self) -> ir.Folded:
        if sum(constant_extents(shape) != [] for shape in self.shapes) < 2:
            return ir.true
        known = [extents for extents in map(_known_extents, self.shapes) if extents is not None]
        return ir.true if len(known) == len(self.shapes) and surely_broadcast(known) else None


class CstrEq(_OnShapes, name=dialect / "cstr_eq"):
    """Requires that all shapes are equal."""

    def fold(self) -> ir.Folded:
        shapes = all_constant_extents(self.shapes)
        return ir.true if shapes is not None and all(shape == shapes[0] for shape in shapes) else None


class CstrRequire(Constraint, name=dialect / "cstr_require", syntax="$pred `,` $msg attr-dict"):
    """Requires that a condition holds."""

    pred: ir.Operand[ir.I1]
    msg: str
    result: ir.Result[WitnessType] = ir.inferred()

    def fold(self) -> ir.Folded:
        return ir.constant_attribute(self.pred)


class AssumingAll(ir.Expr, name=dialect / "assuming_all", traits=[ir.Pure, ir.Commutative], syntax="$inputs attr-dict"):
    """A witness that passes if all of its operands do."""

    inputs: ir.Operands[WitnessType]
    result: ir.Result[WitnessType] = ir.inferred()

    def verify_signature(self) -> None:
        if not self.inputs:
            raise self.error("no operands specified")

    def fold(self) -> ir.Folded:
        inputs = list(self.inputs)
        while inputs and ir.constant(inputs[-1]) == 1:
            inputs.pop()
        if not inputs:
            return ir.true
        if ir.constant(inputs[-1]) == 0:
            return ir.false
        if len(inputs) == len(self.inputs):
            return None
        self.inputs = inputs
        return self


class AssumingYield(
    ir.Op,
    name=dialect / "assuming_yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("shape.assuming")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Gives the results of a `shape.assuming`."""

    values: ir.Operands = ir.field(default=())


class Assuming(
    ir.RegionBranch, name=dialect / "assuming", traits=[ir.RecursiveEffects, ir.ImplicitTerminator(AssumingYield)]
):
    """Runs its region, which may rely on what the witness stands for."""

    witness: ir.Operand[WitnessType]
    outputs: ir.Results
    body: ir.Region

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        return [ir.Edge(self.body, (), 1) if source is self else ir.Edge(None, self.results)]

    def verify(self) -> None:
        if self.body.is_empty or self.body.arguments:
            raise self.error("needs a region of one block without arguments")
        self.verify_edges()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return cls(p.resolve(p.operand(), WitnessType()), p.arrow_types(), p.region()).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.witness, *((" -> (", self.result_types, ")") if self.results else ()), " ")
        p.region(self.body, arguments=False, terminator=bool(self.results))
        p.attr_dict(self)
