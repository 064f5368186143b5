"""Constant shapes, sizes and witnesses."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.shape.types import (
    ShapeLike,
    ShapeType,
    SizeType,
    WitnessType,
    dialect,
    extent_tensor,
    is_extent_tensor,
    result_mismatch,
)
from refold.extend import find_dialect

_LARGEST_RANK = 1 << 16  # a longer splat is not expanded, and so not folded

_IndexElements = Annotated[
    ir.DenseElementsAttr,
    ir.Codec(ir.DenseElementsAttr, "index elements attribute", lambda dense: dense.type.element_type is ir.index),
]


def extents_attribute(extents: Sequence[int]) -> ir.DenseElementsAttr:
    return ir.DenseElementsAttr.from_bits(extent_tensor(len(extents)), extents)


def size_attribute(size: int) -> ir.IntegerAttr:
    return ir.IntegerAttr.wrapping(size, ir.index)


def constant_extents(shape: ir.Value) -> list[int] | None:
    constant = ir.constant_attribute(shape)
    if isinstance(constant, ir.DenseElementsAttr) and constant.type.element_count <= _LARGEST_RANK:
        return constant.integers()
    return None


def all_constant_extents(shapes: Iterable[ir.Value]) -> list[list[int]] | None:
    """None unless each shape is a constant."""
    found = [constant_extents(shape) for shape in shapes]
    return None if None in found else [extents for extents in found if extents is not None]


class ConstShape(ir.Expr, name=dialect / "const_shape", traits=[ir.Pure, ir.ConstantLike]):
    """A constant shape or extent tensor."""

    shape: _IndexElements
    result: ir.Result[ShapeLike]

    @classmethod
    def of(cls, extents: Sequence[int], type_: ir.Type | None = None) -> Self:
        """By default an extent tensor."""
        return cls(extents_attribute(extents), type_ or extent_tensor(len(extents)))

    def verify_signature(self) -> None:
        exact = extent_tensor(self.shape.type.element_count)
        if self.type not in (exact, ShapeType()):
            raise result_mismatch(self, exact)
        if self.shape.is_splat and self.shape.type.element_count > _LARGEST_RANK:
            raise self.error(f"repeats one extent more than {_LARGEST_RANK} times")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        attributes = p.attr_dict()
        extents = p.delimited("[", lambda: p.attribute_of(ir.IntegerAttr).value)
        return cls.of(extents, p.colon_type()).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.write(" ")
        p.attr_dict(self, ("shape",))
        p.emit(f"{self.shape.integers()} : ", self.type)


class ConstSize(ir.Expr, name=dialect / "const_size", traits=[ir.Pure, ir.ConstantLike], syntax="$value attr-dict"):
    """A constant size."""

    value: ir.IndexProperty
    result: ir.Result[SizeType] = ir.inferred()

    def result_names(self) -> Sequence[str]:
        return (f"c{self.value}",)


class ConstWitness(
    ir.Expr, name=dialect / "const_witness", traits=[ir.Pure, ir.ConstantLike], syntax="$passing attr-dict"
):
    """A witness that is known to pass or to fail."""

    passing: ir.BoolProperty
    result: ir.Result[WitnessType] = ir.inferred()


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    """No one op is a constant of type `tensor<?xindex>`; canonicalization makes a cast for that."""
    if isinstance(value, ir.DenseElementsAttr) and (type_ is ShapeType() or is_extent_tensor(type_)):
        return ConstShape(value, type_) if type_ in (value.type, ShapeType()) else None
    if isinstance(value, ir.IntegerAttr) and type_ is SizeType():
        return ConstSize(value.value)
    if isinstance(value, ir.IntegerAttr) and type_ is WitnessType():
        return ConstWitness(bool(value.value))
    return ir.materialize(find_dialect("ub" if value.is_poison else "arith"), value, type_)
