"""The dialect, and the constraints and interfaces that its ops share."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, TypeAlias

import refold.extend as ir
from refold.dialects import arith

dialect = ir.Dialect("vector", models="refold.dialects.vector")

Dim: TypeAlias = tuple[int, bool]
"""A dimension's size, and whether it is scalable."""

UNIT_DIM: Dim = (1, False)

RankedVector = Annotated[ir.VectorType, ir.Constraint("vector of any type values", lambda t: t.rank > 0)]
FixedVector = Annotated[ir.VectorType, ir.Constraint("fixed-length vector", lambda t: not t.is_scalable)]
BoolVector = Annotated[ir.VectorType, ir.Constraint("vector of i1 values", lambda t: t.element_type is ir.i1)]
MaskVector = Annotated[
    ir.VectorType,
    ir.Constraint("vector of i1 values, of rank 1 or more", lambda t: t.rank > 0 and t.element_type is ir.i1),
]


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    return arith.materialize(value, type_)


def dims_of(type_: ir.Type) -> list[Dim]:
    """The dimensions of a vector; a scalar has none."""
    return list(zip(type_.shape, type_.scalable, strict=True)) if isinstance(type_, ir.VectorType) else []


def vector_of(dims: Sequence[Dim], element: ir.Type) -> ir.VectorType:
    return ir.VectorType(tuple(size for size, _ in dims), element, tuple(scalable for _, scalable in dims))


def vector_or_scalar(dims: Sequence[Dim], element: ir.Type) -> ir.Type:
    return vector_of(dims, element) if dims else element


def volume(type_: ir.VectorType) -> tuple[int, int]:
    """The number of elements, as a factor and a power of `vscale`."""
    return type_.element_count, sum(type_.scalable)


def mask_for(type_: ir.VectorType) -> ir.VectorType:
    return type_.with_element_type(ir.i1)


def verify_same_elements(op: ir.Operation, **values: ir.Value) -> None:
    """Raise unless the named values have one element type."""
    if len({ir.element_type(value.type) for value in values.values()}) > 1:
        raise op.error(f"failed to verify that {' and '.join(values)} have same element type")


class Maskable(ir.Op):
    """An op that may stand in a `vector.mask`."""

    supports_passthru: ClassVar[bool] = False

    def expected_mask_type(self) -> ir.VectorType:
        raise NotImplementedError
