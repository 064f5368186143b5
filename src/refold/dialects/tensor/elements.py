"""Ops that read and update elements by their indices."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import refold.extend as ir
from refold.dialects.tensor.base import NamedResult, Ranked, dialect, splat_in_shape
from refold.dialects.tensor.creation import FromElements
from refold.extend import DefinedIf, DestinationStyle, MayBeUndefined, is_signless_integer_or_index

Coordinates = Annotated[
    ir.RankedTensorType,
    ir.Constraint(
        "ranked tensor of signless integer or index values",
        lambda t: isinstance(t, ir.RankedTensorType) and is_signless_integer_or_index(t.element_type),
    ),
]


def _position(indices: Sequence[ir.Value], shape: Sequence[int]) -> int | None:
    """The row-major position that constant indices name inside a static shape."""
    position = 0
    for value, size in zip(indices, shape, strict=True):
        index = ir.constant(value)
        if index is None or not 0 <= index < size:
            return None
        position = position * size + index
    return position


def _is_inside(indices: Sequence[ir.Value], tensor: ir.Value[ir.RankedTensorType]) -> bool:
    return _position(indices, tensor.type.shape) is not None


class Extract(
    NamedResult,
    name=dialect / "extract",
    traits=[
        ir.Pure,
        ir.TypeFrom("result", "tensor", ir.element_type),
        DefinedIf(lambda op: _is_inside(op.indices, op.tensor)),
    ],
    syntax="$tensor `[` $indices `]` attr-dict `:` type($tensor)",
):
    """The element at `indices`."""

    tensor: ir.Operand[Ranked]
    indices: ir.Operands[ir.Index]
    result: ir.Result = ir.inferred()

    result_name = "extracted"

    def verify_signature(self) -> None:
        if len(self.indices) != self.tensor.type.rank:
            raise self.error("incorrect number of indices for extract_element")

    def fold(self) -> ir.Folded:
        constant, producer = ir.constant_attribute(self.tensor), self.tensor.defining_op
        if isinstance(constant, ir.DenseElementsAttr) and constant.is_splat:
            return constant.splat_value
        if isinstance(producer, Insert):
            ours, theirs = ([ir.constant(index) for index in op.indices] for op in (self, producer))
            return producer.scalar if ours == theirs and None not in ours else None
        position = _position(self.indices, self.tensor.type.shape)
        if position is None:
            return None
        if isinstance(producer, FromElements):
            return producer.operand(position)
        return (
            constant.element(position) if isinstance(constant, ir.DenseElementsAttr | ir.SparseElementsAttr) else None
        )


class Insert(
    NamedResult,
    DestinationStyle,
    name=dialect / "insert",
    traits=[
        ir.Pure,
        ir.TypesMatch("dest", "result"),
        ir.TypeFrom("scalar", "dest", ir.element_type),
        DefinedIf(lambda op: _is_inside(op.indices, op.dest)),
    ],
    syntax="$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)",
):
    """A copy of `dest` with `scalar` at `indices`."""

    scalar: ir.Operand
    dest: ir.Operand[Ranked]
    indices: ir.Operands[ir.Index]
    result: ir.Result[Ranked] = ir.inferred()

    result_name = "inserted"

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return (self.uses[1],)

    def verify_signature(self) -> None:
        if len(self.indices) != self.dest.type.rank:
            raise self.error("incorrect number of indices")

    def fold(self) -> ir.Folded:
        dest, scalar = ir.constant_attribute(self.dest), ir.constant_attribute(self.scalar)
        is_there = isinstance(dest, ir.DenseElementsAttr) and dest.is_splat and dest.splat_value is scalar
        return dest if is_there else None


def _verify_selection(
    op: ir.Operation, verb: str, dims: Sequence[int], whole: ir.RankedTensorType, indices: ir.ShapedType, part: ir.Type
) -> None:
    """Check that `part` has the shape of what `indices`, as coordinates along `dims`, select from `whole`."""
    if not dims:
        raise op.error(f"{verb}_dims must be non-empty")
    if not all(0 <= dim < whole.rank for dim in dims):
        raise op.error(f"{verb}_dims values must be non-negative and smaller than the rank of '{whole}'")
    if any(first >= second for first, second in pairwise(dims)):
        raise op.error(f"{verb}_dims values must be strictly increasing")
    if indices.shape[-1:] != (len(dims),):
        raise op.error(f"{verb}_dims length must match the size of last dimension of indices")
    kept = tuple(1 if dim in dims else size for dim, size in enumerate(whole.shape))
    reduced = tuple(size for dim, size in enumerate(whole.shape) if dim not in dims)
    full_type, reduced_type = (whole.replace(shape=indices.shape[:-1] + shape) for shape in (kept, reduced))
    if part not in (full_type, reduced_type):
        raise op.error(
            f"type mismatch: expected '{full_type}' or its rank-reduced variant '{reduced_type}', got '{part}'"
        )


class Gather(
    NamedResult,
    name=dialect / "gather",
    traits=[ir.Pure, MayBeUndefined],
    syntax="$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict"
    " `:` functional-type(operands, results)",
):
    """The slices of `source` at `indices`, whose last dimension holds coordinates along `gather_dims`."""

    source: ir.Operand[Ranked]
    indices: ir.Operand[Coordinates]
    result: ir.Result[Ranked]
    gather_dims: tuple[int, ...]
    unique: bool = False

    result_name = "gather"

    def verify_signature(self) -> None:
        _verify_selection(self, "gather", self.gather_dims, self.source.type, self.indices.type, self.type)

    def fold(self) -> ir.Folded:
        return splat_in_shape(self.source, self.result.type)


class Scatter(
    NamedResult,
    name=dialect / "scatter",
    traits=[ir.Pure, MayBeUndefined],
    syntax="$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)? attr-dict"
    " `:` functional-type(operands, results)",
):
    """A copy of `dest` with the slices of `source` at `indices`: the inverse of `gather`."""

    source: ir.Operand[Ranked]
    dest: ir.Operand[Ranked]
    indices: ir.Operand[Coordinates]
    result: ir.Result[Ranked]
    scatter_dims: tuple[int, ...]
    unique: bool = False

    result_name = "scatter"

    def verify_signature(self) -> None:
        _verify_selection(self, "scatter", self.scatter_dims, self.dest.type, self.indices.type, self.source.type)
        if not self.unique:
            raise self.error("requires 'unique' attribute to be set")
