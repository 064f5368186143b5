"""The dialect, its types, and the constraints that its ops share."""

from typing import Annotated

import refold.extend as ir

dialect = ir.Dialect("shape", models="refold.dialects.shape")


class ShapeType(ir.Type, name=dialect / "shape"):
    """A list of extents, which may be unranked, partly unknown, or an error."""


class SizeType(ir.Type, name=dialect / "size"):
    """An extent, which may be unknown or an error."""


class ValueShapeType(ir.Type, name=dialect / "value_shape"):
    """A value together with its shape."""


class WitnessType(ir.Type, name=dialect / "witness"):
    """Evidence that a constraint has been checked."""


def extent_tensor(rank: int = ir.DYNAMIC) -> ir.RankedTensorType:
    """The type of a shape that is free of errors."""
    return ir.RankedTensorType((rank,), ir.index)


def is_extent_tensor(type_: ir.Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and type_.rank == 1 and type_.element_type is ir.index


def static_rank(type_: ir.Type) -> int | None:
    """The number of extents in a shape of this type, if the type says."""
    return type_.shape[0] if isinstance(type_, ir.RankedTensorType) and type_.shape[0] != ir.DYNAMIC else None


def can_hold_error(type_: ir.Type) -> bool:
    return isinstance(type_, ShapeType | SizeType | ValueShapeType)


def is_shape_like(type_: ir.Type) -> bool:
    return isinstance(type_, ShapeType) or is_extent_tensor(type_)


def is_size_like(type_: ir.Type) -> bool:
    return isinstance(type_, SizeType | ir.IndexType)


ExtentTensor = Annotated[ir.RankedTensorType, ir.Constraint("1D tensor of index values", is_extent_tensor)]
ShapeLike = Annotated[ir.Type, ir.Constraint("shape or extent tensor", is_shape_like)]
SizeLike = Annotated[ir.Type, ir.Constraint("size or index", is_size_like)]
ShapeOrSize = Annotated[ir.Type, ir.Constraint("shape or size", lambda t: isinstance(t, ShapeType | SizeType))]
ShapeOrSizeLike = Annotated[ir.Type, ir.Constraint("any shape or size", lambda t: is_shape_like(t) or is_size_like(t))]
Shaped = Annotated[ir.Type, ir.Constraint("shaped of any type values", lambda t: isinstance(t, ir.ShapedType))]
ShapedOrValueShape = Annotated[
    ir.Type, ir.Constraint("shaped or value_shape", lambda t: isinstance(t, ir.ShapedType | ValueShapeType))
]


def _propagates_errors(noun: str, result_class: type[ir.Type]) -> ir.Trait:
    def verify(op: ir.Operation) -> None:
        if any(map(can_hold_error, op.operand_types)) and not isinstance(op.results[0].type, result_class):
            raise op.error(f"has an operand that can hold an error, so its result must be of type `{noun}`")

    return ir.Trait(f"PropagatesErrors({noun})", verify_signature=verify)


PropagatesErrorsInSize = _propagates_errors("size", SizeType)
PropagatesErrorsInShape = _propagates_errors("shape", ShapeType)


def result_mismatch(op: ir.Operation, inferred: ir.Type) -> ir.DiagnosticError:
    return op.error(f"inferred type '{inferred}' is incompatible with return type '{op.results[0].type}'")
