"""Ops that repeat, reorder or reinterpret the elements of vectors."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.vector.base import (
    UNIT_DIM,
    FixedVector,
    RankedVector,
    dialect,
    dims_of,
    vector_of,
)
from refold.dialects.vector.elements import POISON_INDEX

_CAST_SYNTAX = "$source attr-dict `:` type($source) `to` type($result)"


def broadcast_fault(source: ir.Type, result: ir.VectorType) -> str | None:
    """Why `source` cannot be broadcast to `result`; None if it can."""
    if ir.element_type(source) is not result.element_type:
        return "failed to verify that source operand and result have same element type"
    if source is not result.element_type and not isinstance(source, ir.VectorType):
        return "source type is not a vector"
    given, wanted = dims_of(source), dims_of(result)
    if len(given) > len(wanted):
        return "source rank higher than destination rank"
    for pair in zip(given, wanted[len(wanted) - len(given) :], strict=True):
        if pair[0] not in (UNIT_DIM, pair[1]):
            sizes = (f"[{size}]" if is_scalable else str(size) for size, is_scalable in pair)
            return f"dimension mismatch ({' vs. '.join(sizes)})"
    return None


class Broadcast(ir.Expr, name=dialect / "broadcast", traits=[ir.Pure], syntax=_CAST_SYNTAX):
    """Repeats a scalar or a vector along new leading dimensions, and along those of size 1."""

    source: ir.Operand
    result: ir.Result[ir.VectorType]

    def verify_signature(self) -> None:
        if fault := broadcast_fault(self.source.type, self.result.type):
            raise self.error(fault)


class Shuffle(
    ir.Expr,
    name=dialect / "shuffle",
    traits=[ir.Pure, ir.SameElementType],
    syntax="operands $mask attr-dict `:` type(operands)",
):
    """Picks along the leading dimension from two vectors laid end to end."""

    v1: ir.Operand[FixedVector]
    v2: ir.Operand[FixedVector]
    mask: tuple[int, ...]
    result: ir.Result[RankedVector] = ir.inferred()

    @property
    def lengths(self) -> tuple[int, int]:
        """How many items each operand offers."""
        return (self.v1.type.shape[0], self.v2.type.shape[0]) if self.v1.type.rank else (1, 1)

    def infer_types(self) -> Sequence[ir.Type]:
        if not self.mask:
            raise ValueError("invalid mask length")
        return [ir.VectorType((len(self.mask), *self.v1.type.shape[1:]), self.v1.type.element_type)]

    def verify_signature(self) -> None:
        first, second = self.v1.type, self.v2.type
        if first.rank != second.rank:
            raise self.error("rank mismatch")
        if first.shape[1:] != second.shape[1:]:
            raise self.error("dimension mismatch")
        if self.type is not (expected := self.infer_types()[0]):
            raise self.error(f"expected result type to be '{expected}'")
        for number, index in enumerate(self.mask, 1):
            if not POISON_INDEX <= index < sum(self.lengths):
                raise self.error(f"mask index #{number} out of range")


def _doubled(type_: ir.VectorType) -> ir.VectorType:
    *leading, (size, is_scalable) = dims_of(type_) or [UNIT_DIM]
    return vector_of([*leading, (size * 2, is_scalable)], type_.element_type)


def _halved(type_: ir.VectorType) -> ir.VectorType:
    if type_.shape[-1] % 2:
        raise ValueError("the trailing dimension of the source vector must have an even number of elements")
    return type_.replace(shape=(*type_.shape[:-1], type_.shape[-1] // 2))


class Interleave(
    ir.Expr,
    name=dialect / "interleave",
    traits=[ir.Pure, ir.TypesMatch("lhs", "rhs"), ir.TypeFrom("result", "lhs", _doubled)],
    syntax="$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)",
):
    """Alternates the elements of two vectors along the trailing dimension."""

    lhs: ir.Operand[ir.VectorType]
    rhs: ir.Operand[ir.VectorType]
    result: ir.Result[RankedVector] = ir.inferred()


class Deinterleave(
    ir.Op,
    name=dialect / "deinterleave",
    traits=[ir.Pure, ir.TypesMatch("res1", "res2"), ir.TypeFrom("res1", "source", _halved)],
    syntax="$source attr-dict `:` type($source) `->` type($res1)",
):
    """The even and the odd elements of the trailing dimension."""

    source: ir.Operand[RankedVector]
    res1: ir.Result[RankedVector] = ir.inferred()
    res2: ir.Result[RankedVector] = ir.inferred()

    def result_names(self) -> Sequence[str]:
        return "res1", "res2"


class ShapeCast(ir.Expr, name=dialect / "shape_cast", traits=[ir.Pure], syntax=_CAST_SYNTAX):
    """The same elements, in row-major order, in another shape."""

    source: ir.Operand[ir.VectorType]
    result: ir.Result[ir.VectorType]

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        if source.element_type is not result.element_type:
            raise self.error("has different source and result element types")
        for noun, before, after in (
            ("elements", source.element_count, result.element_count),
            ("scalable dims", sum(source.scalable), sum(result.scalable)),
        ):
            if before != after:
                raise self.error(f"has different number of {noun} at source ({before}) and result ({after})")


def row_bits(type_: ir.Type) -> int:
    """The bits in the trailing dimension of a vector, or in a scalar."""
    element = ir.element_type(type_)
    parts, scalar = (2, element.element_type) if isinstance(element, ir.ComplexType) else (1, element)
    width: int = getattr(scalar, "width", 64)  # a pointer takes as much as an index
    return parts * width * (dims_of(type_) or [UNIT_DIM])[-1][0]


class BitCast(ir.Expr, name=dialect / "bitcast", traits=[ir.Pure], syntax=_CAST_SYNTAX):
    """The bits of the trailing dimension as elements of another type."""

    source: ir.Operand[ir.VectorType]
    result: ir.Result[ir.VectorType]

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        if source.rank != result.rank:
            raise self.error("failed to verify that all of {source, result} have same rank")
        if source.shape[:-1] != result.shape[:-1]:
            raise self.error("dimension size mismatch: only the trailing dimension may change")
        if row_bits(source) != row_bits(result):
            raise self.error("source/result bitwidth of the minor 1-D vectors must be equal")


class Transpose(
    ir.Expr,
    name=dialect / "transpose",
    traits=[ir.Pure, ir.SameElementType],
    syntax="$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)",
):
    """Dimension `i` of the result is dimension `permutation[i]` of the operand."""

    vector: ir.Operand[ir.VectorType]
    permutation: tuple[int, ...]
    result: ir.Result[ir.VectorType]

    @classmethod
    def of(cls, vector: ir.Value, permutation: Sequence[int]) -> Self:
        dims = dims_of(vector.type)
        return cls(vector, tuple(permutation), vector_of([dims[i] for i in permutation], ir.element_type(vector.type)))

    def verify_signature(self) -> None:
        source, result = self.vector.type, self.result.type
        if source.rank != result.rank:
            raise self.error(f"vector result rank mismatch: {result.rank}")
        if sorted(self.permutation) != list(range(source.rank)):
            raise self.error(f"expected a permutation of {source.rank} dimensions, but got {list(self.permutation)}")
        for size, dim in zip(result.shape, self.permutation, strict=True):
            if size != source.shape[dim]:
                raise self.error(f"dimension size mismatch at: {dim}")


IndexVector1D = Annotated[
    ir.VectorType,
    ir.Constraint("vector of index values of rank 1", lambda t: t.rank == 1 and t.element_type is ir.index),
]


class Step(ir.Expr, name=dialect / "step", traits=[ir.Pure], syntax="attr-dict `:` type($result)"):
    """The indices 0, 1, 2 and so on."""

    result: ir.Result[IndexVector1D]


class VScale(ir.Expr, name=dialect / "vscale", traits=[ir.Pure], syntax="attr-dict"):
    """The factor by which scalable dimensions are larger at run time."""

    result: ir.Result[ir.Index] = ir.inferred()

    def result_names(self) -> Sequence[str]:
        return ("vscale",)
