"""Ops that make, combine and compare shapes."""

from collections.abc import Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects.shape import types
from refold.dialects.shape.broadcasting import broadcast
from refold.dialects.shape.constants import all_constant_extents, constant_extents, extents_attribute
from refold.dialects.shape.types import ShapeLike, ShapeOrSize, ShapeType, SizeLike, SizeType, ValueShapeType, dialect
from refold.extend import compatible_shapes

_BINARY = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)"
_UNARY = "$arg attr-dict `:` type($arg) `->` type($result)"


def _holds_extents(type_: ir.Type) -> bool:
    if isinstance(type_, ir.RankedTensorType):
        return type_.rank == 1 and isinstance(type_.element_type, ir.IntegerType | ir.IndexType)
    return isinstance(type_, ValueShapeType)


_HoldsExtents = Annotated[ir.Type, ir.Constraint("1D tensor of integer or index values or value_shape", _holds_extents)]
_IndexTensor = Annotated[ir.TensorType, ir.Constraint("tensor of index values", lambda t: t.element_type is ir.index)]


class ShapeOf(ir.Expr, name=dialect / "shape_of", traits=[ir.Pure, types.PropagatesErrorsInShape], syntax=_UNARY):
    """The shape of a value."""

    arg: ir.Operand[types.ShapedOrValueShape]
    result: ir.Result[ShapeLike]

    def verify_signature(self) -> None:
        source = self.arg.type
        rank = source.rank if isinstance(source, ir.ShapedType) and source.has_rank else None
        if rank is not None and types.static_rank(self.type) not in (None, rank):
            raise types.result_mismatch(self, types.extent_tensor(rank))


class ValueAsShape(ir.Expr, name=dialect / "value_as_shape", traits=[ir.Pure], syntax=_UNARY):
    """The elements of a value, as a shape."""

    arg: ir.Operand[_HoldsExtents]
    result: ir.Result[ShapeLike]


class With(
    ir.Expr,
    name=dialect / "with_shape",
    traits=[ir.Pure],
    syntax="$value `,` $shape attr-dict `:` type($value) `,` type($shape)",
):
    """A value paired with a shape."""

    value: ir.Operand[types.ShapedOrValueShape]
    shape: ir.Operand[ShapeLike]
    result: ir.Result[ValueShapeType] = ir.inferred()


class ValueOf(ir.Expr, name=dialect / "value_of", traits=[ir.Pure], syntax="$arg attr-dict `:` type($result)"):
    """The value of a pair of a value and its shape."""

    arg: ir.Operand[ValueShapeType]
    result: ir.Result[types.Shaped]


class FromExtents(
    ir.Expr, name=dialect / "from_extents", traits=[ir.Pure], syntax="$extents attr-dict `:` type($extents)"
):
    """The shape that has these extents."""

    extents: ir.Operands[SizeLike]
    shape: ir.Result[ShapeType] = ir.inferred()

    def fold(self) -> ir.Folded:
        known = [value for value in map(ir.constant, self.extents) if value is not None]
        return extents_attribute(known) if len(known) == len(self.extents) else None


class FromExtentTensor(
    ir.Expr, name=dialect / "from_extent_tensor", traits=[ir.Pure], syntax="$input attr-dict `:` type($input)"
):
    """An extent tensor as a shape."""

    input: ir.Operand[types.ExtentTensor]
    result: ir.Result[ShapeType] = ir.inferred()


class ToExtentTensor(ir.Expr, name=dialect / "to_extent_tensor", traits=[ir.Pure], syntax=_UNARY):
    """A shape as an extent tensor. It must not be an error."""

    arg: ir.Operand[ShapeLike]
    result: ir.Result[_IndexTensor]

    def fold(self) -> ir.Folded:
        if (extents := constant_extents(self.arg)) is not None:
            return extents_attribute(extents)
        return self.arg if self.arg.type is self.type else None


class Broadcast(
    ir.Expr,
    name=dialect / "broadcast",
    traits=[ir.Pure, ir.Commutative, types.PropagatesErrorsInShape],
    syntax="$shapes attr-dict `:` type($shapes) `->` type($result)",
):
    """The shape that all operands broadcast to, or an error."""

    shapes: ir.Operands[ShapeLike]
    result: ir.Result[ShapeLike]
    message: str | None = ir.field(default=None, name="error")

    def fold(self) -> ir.Folded:
        if len(self.shapes) == 1:
            return self.shapes[0] if self.shapes[0].type is self.type else None
        shapes = all_constant_extents(self.shapes)
        extents = broadcast(shapes) if shapes else None
        return None if extents is None else extents_attribute(extents)


class Any(
    ir.Expr,
    name=dialect / "any",
    traits=[ir.Pure, ir.Commutative],
    syntax="$inputs attr-dict `:` type($inputs) `->` type($result)",
):
    """Any mix of the extents of its operands."""

    inputs: ir.Operands[ShapeLike]
    result: ir.Result[ShapeLike]

    def fold(self) -> ir.Folded:
        extents = constant_extents(self.inputs[-1]) if self.inputs else None
        return None if extents is None else extents_attribute(extents)


class Concat(ir.Expr, name=dialect / "concat", traits=[ir.Pure], syntax=_BINARY):
    """The extents of one shape, and then those of another."""

    lhs: ir.Operand[ShapeLike]
    rhs: ir.Operand[ShapeLike]
    result: ir.Result[ShapeLike]

    def fold(self) -> ir.Folded:
        shapes = all_constant_extents(self.operands)
        return None if shapes is None else extents_attribute(shapes[0] + shapes[1])


class SplitAt(ir.Op, name=dialect / "split_at", traits=[ir.Pure]):
    """The extents before an index, and the rest. A negative index counts from the end."""

    shape: ir.Operand[ShapeLike]
    index: ir.Operand[SizeLike]
    head: ir.Result[ShapeLike]
    tail: ir.Result[ShapeLike]

    def fold(self) -> ir.Folded:
        extents, index = constant_extents(self.shape), ir.constant(self.index)
        if extents is None or index is None or abs(index) > len(extents):
            return None
        return [extents_attribute(extents[:index]), extents_attribute(extents[index:])]

    def result_names(self) -> Sequence[str]:
        return ("head", "tail")


class _Extremum(ir.Expr, traits=[ir.Pure, ir.Commutative], syntax=_BINARY):
    lhs: ir.Operand[ShapeOrSize]
    rhs: ir.Operand[ShapeOrSize]
    result: ir.Result[ShapeOrSize]

    def verify_signature(self) -> None:
        inferred = self.lhs.type if self.lhs.type is self.rhs.type else SizeType()
        if self.type is not inferred:
            raise types.result_mismatch(self, inferred)

    def fold(self) -> ir.Folded:
        return self.lhs if self.lhs is self.rhs else None


class Max(_Extremum, name=dialect / "max"):
    """The larger of two sizes, or of each pair of extents."""


class Min(_Extremum, name=dialect / "min"):
    """The smaller of two sizes, or of each pair of extents."""


class Meet(
    ir.Expr,
    name=dialect / "meet",
    traits=[ir.Commutative],
    syntax="$lhs `,` $rhs (`,` `error` `=` $message^)? attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)",
):
    """All that either of two shapes or sizes says, or an error if they contradict each other."""

    lhs: ir.Operand[types.ShapeOrSizeLike]
    rhs: ir.Operand[types.ShapeOrSizeLike]
    result: ir.Result[types.ShapeOrSizeLike]
    message: str | None = ir.field(default=None, name="error")

    def verify_signature(self) -> None:
        lhs, rhs = self.operand_types
        is_size = types.is_size_like(lhs)
        if is_size != types.is_size_like(rhs):
            raise self.error("requires all sizes or shapes")
        if ShapeType() not in (lhs, rhs) and not compatible_shapes(lhs, rhs):
            raise self.error("unequal shape cardinality")
        inferred = next((t for t in (lhs, rhs) if types.can_hold_error(t) or t is types.extent_tensor()), lhs)
        both_tensors = types.is_extent_tensor(inferred) and types.is_extent_tensor(self.type)
        if is_size != types.is_size_like(self.type) or (both_tensors and not compatible_shapes(inferred, self.type)):
            raise types.result_mismatch(self, inferred)


class _Comparison(ir.Expr, traits=[ir.Commutative], syntax="$shapes attr-dict `:` type($shapes)"):
    shapes: ir.Operands[ShapeLike]
    result: ir.Result[ir.I1] = ir.inferred()


class ShapeEq(_Comparison, name=dialect / "shape_eq", traits=[ir.Pure]):
    """Whether all shapes are equal."""

    def fold(self) -> ir.Folded:
        shapes = all_constant_extents(self.shapes)
        if shapes is None:
            return None
        return ir.true if all(shape == shapes[0] for shape in shapes) else ir.false


class IsBroadcastable(_Comparison, name=dialect / "is_broadcastable"):
    """Whether the shapes broadcast to one shape."""

    def fold(self) -> ir.Folded:
        return ir.true if len(self.shapes) < 2 else None


class DebugPrint(ir.Expr, name=dialect / "debug_print"):
    """Prints a shape or a size, and passes it on."""

    input: ir.Operand[ShapeOrSize]
    output: ir.Result[ShapeOrSize]
