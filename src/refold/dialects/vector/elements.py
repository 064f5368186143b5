"""Ops that take elements and subvectors out of vectors, and put them in."""

from collections.abc import Sequence
from typing import Annotated, Final, Self

import refold.extend as ir
from refold.dialects.vector.base import (
    UNIT_DIM,
    FixedVector,
    dialect,
    dims_of,
    vector_or_scalar,
    verify_same_elements,
)
from refold.extend import DynamicIndexList, MixedIndex, merge_indices, split_indices

POISON_INDEX: Final = -1
"""A position that gives poison."""

_MAX_ELEMENT_VALUES: Final = 1 << 20

Vector1D = Annotated[ir.VectorType, ir.Constraint("vector of rank 1", lambda t: t.rank == 1)]
Scalable1D = Annotated[ir.VectorType, ir.Constraint("scalable vector of rank 1", lambda t: t.scalable == (True,))]


def part_type(whole: ir.VectorType, index_count: int) -> ir.Type:
    """The type of what stands at a position of that many indices."""
    return vector_or_scalar(dims_of(whole)[index_count:], whole.element_type)


class _ExtractOperands(ir.Op):
    source: ir.Operand[ir.VectorType]


class _InsertOperands(ir.Op):
    value_to_store: ir.Operand
    dest: ir.Operand[ir.VectorType]


class Positioned(ir.Expr, traits=[ir.Pure], custom=[DynamicIndexList]):
    """An op that indexes the leading dimensions of a vector."""

    dynamic_position: ir.Operands[ir.Index]
    static_position: tuple[int, ...]

    @property
    def position(self) -> list[MixedIndex]:
        return merge_indices(self.static_position, self.dynamic_position)

    def set_position(self, position: Sequence[MixedIndex]) -> None:
        self.dynamic_position, self.static_position = split_indices(position)

    def verify_position(self, whole: ir.VectorType, part: ir.Type) -> None:
        if isinstance(part, ir.VectorType) and not part.rank:
            raise self.error("expected a scalar instead of a 0-d vector")
        if self.static_position.count(ir.DYNAMIC) != len(self.dynamic_position):
            raise self.error("expected an operand for each dynamic entry of the position")
        if len(self.static_position) > whole.rank:
            raise self.error("expected position attribute of rank no greater than vector rank")
        for number, (index, size) in enumerate(zip(self.static_position, whole.shape, strict=False), 1):
            if index != ir.DYNAMIC and not POISON_INDEX <= index < size:
                raise self.error(f"expected position attribute #{number} to be in [0, {size}), or -1 for poison")


class Extract(
    Positioned,
    _ExtractOperands,
    name=dialect / "extract",
    syntax="$source `` custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict"
    " `:` type($result) `from` type($source)",
):
    """The element or the subvector at a position."""

    result: ir.Result

    @classmethod
    def of(cls, source: ir.Value, position: Sequence[MixedIndex] = ()) -> Self:
        assert isinstance(source.type, ir.VectorType)
        return cls(source, *split_indices(position), part_type(source.type, len(position)))

    def verify_signature(self) -> None:
        verify_same_elements(self, operand=self.source, result=self.result)
        self.verify_position(self.source.type, self.type)
        expected = part_type(self.source.type, len(self.static_position))
        # A scalar and a vector of one element may stand for each other.
        are_single = all(dims_of(type_) in ([], [UNIT_DIM]) for type_ in (expected, self.type))
        is_misshapen = isinstance(self.type, ir.ShapedType) and not isinstance(self.type, ir.VectorType)
        if self.type is not expected and (is_misshapen or not are_single):
            raise self.error(f"inferred type '{expected}' is incompatible with result type '{self.type}'")


class Insert(
    Positioned,
    _InsertOperands,
    name=dialect / "insert",
    traits=[ir.TypesMatch("dest", "result")],
    syntax="$value_to_store `,` $dest custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict"
    " `:` type($value_to_store) `into` type($dest)",
):
    """A vector with another element or subvector at a position."""

    result: ir.Result[ir.VectorType] = ir.inferred()

    @classmethod
    def of(cls, value: ir.ValueLike, dest: ir.ValueLike, position: Sequence[MixedIndex] = ()) -> Self:
        return cls(value, dest, *split_indices(position))

    def verify_signature(self) -> None:
        stored = self.value_to_store.type
        verify_same_elements(self, source=self.value_to_store, result=self.result)
        self.verify_position(self.dest.type, stored)
        if stored is not (expected := part_type(self.dest.type, len(self.static_position))):
            raise self.error(f"expected a value of type '{expected}' for this position, but got '{stored}'")


def _element_types(vector: ir.VectorType) -> list[ir.Type]:
    if vector.element_count > _MAX_ELEMENT_VALUES:
        raise ValueError(f"'{vector}' has too many elements to make each a value")
    return [vector.element_type] * vector.element_count


class ToElements(
    ir.Op,
    name=dialect / "to_elements",
    traits=[ir.Pure, ir.TypeFrom("elements", "source", _element_types)],
    syntax="$source attr-dict `:` type($source)",
):
    """All elements of a vector, in row-major order."""

    source: ir.Operand[ir.VectorType]
    elements: ir.Results = ir.inferred()


class FromElements(
    ir.Expr,
    name=dialect / "from_elements",
    traits=[ir.Pure, ir.TypeFrom("elements", "dest", _element_types)],
    syntax="$elements attr-dict `:` type($dest)",
):
    """A vector of the operands, in row-major order."""

    elements: ir.Operands
    dest: ir.Result[FixedVector]


def _verify_multiple(op: ir.Operation, position: int, part: ir.VectorType) -> None:
    if position % (1 << 64) % part.element_count:
        raise op.error(f"failed to verify that position is a multiple of the length of '{part}'")


class ScalableInsert(
    ir.Expr,
    name=dialect / "scalable.insert",
    traits=[ir.Pure, ir.SameElementType, ir.TypesMatch("dest", "result")],
    syntax="$value_to_store `,` $dest `[` $pos `]` attr-dict `:` type($value_to_store) `into` type($dest)",
):
    """A scalable vector with another subvector at a position."""

    value_to_store: ir.Operand[Vector1D]
    dest: ir.Operand[Scalable1D]
    pos: int
    result: ir.Result[Scalable1D] = ir.inferred()

    def verify_signature(self) -> None:
        _verify_multiple(self, self.pos, self.value_to_store.type)


class ScalableExtract(
    ir.Expr,
    name=dialect / "scalable.extract",
    traits=[ir.Pure, ir.SameElementType],
    syntax="$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)",
):
    """The subvector at a position of a scalable vector."""

    source: ir.Operand[Scalable1D]
    pos: int
    result: ir.Result[Vector1D]

    def verify_signature(self) -> None:
        _verify_multiple(self, self.pos, self.result.type)
