"""The dialect, and what its ops share."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import refold.extend as ir
from refold.dialects import arith

dialect = ir.Dialect("tensor", models="refold.dialects.tensor")
dialect.materializer(lambda value, type_: ir.materialize(arith.dialect, value, type_))

Tensor = Annotated[ir.TensorType, ir.Constraint("tensor of any type values", lambda t: isinstance(t, ir.TensorType))]
Ranked = Annotated[
    ir.RankedTensorType, ir.Constraint("ranked tensor of any type values", lambda t: isinstance(t, ir.RankedTensorType))
]


class NamedResult(ir.Expr):
    """An op whose result is called `result_name` in text."""

    result_name: ClassVar[str]

    def result_names(self) -> Sequence[str]:
        return (self.result_name,)


def derived_type(like: ir.ShapedType, shape: Sequence[int]) -> ir.RankedTensorType:
    """The type for a shape that is computed from others. As in mlir-opt, their encodings do not carry over."""
    return ir.RankedTensorType(tuple(shape), like.element_type)


def verify_dynamic_sizes(op: ir.Operation, type_: ir.ShapedType, count: int) -> None:
    expected = type_.shape.count(ir.DYNAMIC)
    if count != expected:
        raise op.error(f"incorrect number of dynamic sizes, has {count}, expected {expected}")


def splat_in_shape(source: ir.Value, type_: ir.ShapedType) -> ir.Attribute | None:
    """What any selection of elements from `source` is, if that is a constant splat and `type_` is static."""
    constant = ir.constant_attribute(source)
    if isinstance(constant, ir.DenseElementsAttr) and constant.is_splat and type_.has_static_shape:
        return constant.reshape(type_)
    return None
