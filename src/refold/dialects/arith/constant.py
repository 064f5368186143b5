"""The dialect and its constant op."""

from collections.abc import Sequence
from math import inf

import refold.extend as ir
from refold.dialects import ub
from refold.extend import integer_text

dialect = ir.Dialect("arith", models="refold.dialects.arith")

_NUMBERS = ir.IntegerAttr, ir.FloatAttr, ir.ElementsAttr


class Constant(
    ir.Expr,
    name=dialect / "constant",
    traits=[ir.Pure, ir.ConstantLike, ir.TypesMatch("value", "result")],
    syntax="attr-dict $value",
):
    """An integer, a float, or a vector or tensor of them."""

    value: ir.Attribute
    result: ir.Result = ir.inferred()

    @classmethod
    def of(cls, value: float, type_: ir.Type = ir.index) -> "Constant":
        """A number of `type_`, or a splat if that is shaped. Raises ValueError if it is out of range."""
        element = ir.element_type(type_)
        is_finite = -inf < value < inf
        scalar: ir.Attribute | None = None
        if isinstance(element, ir.FloatType):
            rounded = ir.FloatAttr.of(value, element)
            scalar = None if is_finite and element.width < 64 and not -inf < rounded.value < inf else rounded
        elif is_finite and int(value) == value:
            scalar = ir.IntegerAttr.of(int(value), element)
        if scalar is None:
            raise ValueError(f"{value!r} is not a value of type '{element}'")
        return cls(ir.DenseElementsAttr.splat(type_, scalar) if isinstance(type_, ir.ShapedType) else scalar)

    def verify_signature(self) -> None:
        value, type_ = self.value, self.type
        if isinstance(type_, ir.IntegerType) and not type_.is_signless:
            raise self.error("integer return type must be signless")
        if not isinstance(value, _NUMBERS):
            raise self.error("value must be an integer, float, or elements attribute")
        if isinstance(type_, ir.VectorType) and type_.is_scalable and ir.scalar_of(value) in (None, value):
            raise self.error("a constant of a scalable vector must be a splat")

    def result_names(self) -> Sequence[str]:
        value = self.value
        if not isinstance(value, ir.IntegerAttr):
            return ("cst",)
        if value.type is ir.i1:
            return ("true" if value.value else "false",)
        return (f"c{integer_text(value.value)}{'' if value.type is ir.index else f'_i{value.width}'}",)


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    """Also serves the dialects that have no constant op of their own."""
    if value.is_poison:
        return ub.materialize(value, type_)
    is_number = isinstance(value, _NUMBERS)
    if not is_number or ir.type_of(value) is not type_ or (isinstance(type_, ir.IntegerType) and not type_.is_signless):
        return None
    return Constant(value)
