"""Ops on rectangular slices of vectors."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.vector.base import Dim, RankedVector, dialect, dims_of


def _verify_slice(
    op: ir.Operation, whole: Sequence[Dim], offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> None:
    if any(stride != 1 for stride in strides):
        raise op.error("expected strides to be confined to [1, 2)")
    for dim, ((extent, is_scalable), offset, size) in enumerate(zip(whole, offsets, sizes, strict=False)):
        if not 0 <= offset < extent:
            raise op.error(f"expected offsets dimension {dim} to be confined to [0, {extent})")
        if size < 1 or offset + size > extent:
            raise op.error(f"expected the size of dimension {dim} to be confined to [1, {extent - offset + 1})")
        if is_scalable and size != extent:
            raise op.error(f"expected size at idx={dim} to match that of the scalable dimension ({size} vs {extent})")


def _slice_type(whole: ir.VectorType, sizes: Sequence[int]) -> ir.VectorType:
    return whole.replace(shape=(*sizes, *whole.shape[len(sizes) :]))


class ExtractStridedSlice(
    ir.Expr,
    name=dialect / "extract_strided_slice",
    traits=[ir.Pure],
    syntax="$source attr-dict `:` type($source) `to` type($result)",
):
    """A slice of the leading dimensions, with all of the others."""

    source: ir.Operand[RankedVector]
    offsets: ir.I64List
    sizes: ir.I64List
    strides: ir.I64List
    result: ir.Result[RankedVector]

    @classmethod
    def of(cls, source: ir.Value, offsets: Sequence[int], sizes: Sequence[int]) -> Self:
        assert isinstance(source.type, ir.VectorType)
        return cls(source, tuple(offsets), tuple(sizes), (1,) * len(sizes), _slice_type(source.type, sizes))

    @property
    def ranges(self) -> list[range]:
        """The indices taken from each dimension of the source."""
        offsets = self.offsets + (0,) * (self.result.type.rank - len(self.offsets))
        return [range(offset, offset + size) for offset, size in zip(offsets, self.result.type.shape, strict=True)]

    def verify_signature(self) -> None:
        whole = self.source.type
        if not len(self.offsets) == len(self.sizes) == len(self.strides):
            raise self.error("expected offsets, sizes and strides attributes of same size")
        if len(self.offsets) > whole.rank:
            raise self.error("expected offsets attribute of rank no greater than vector rank")
        _verify_slice(self, dims_of(whole), self.offsets, self.sizes, self.strides)
        if self.type is not (expected := _slice_type(whole, self.sizes)):
            raise self.error(f"expected result type to be '{expected}'")


class InsertStridedSlice(
    ir.Expr,
    name=dialect / "insert_strided_slice",
    traits=[ir.Pure, ir.SameElementType, ir.TypesMatch("dest", "result")],
    syntax="$value_to_store `,` $dest attr-dict `:` type($value_to_store) `into` type($dest)",
):
    """A vector with a slice of its trailing dimensions replaced."""

    value_to_store: ir.Operand[RankedVector]
    dest: ir.Operand[RankedVector]
    offsets: ir.I64List
    strides: ir.I64List
    result: ir.Result[RankedVector] = ir.inferred()

    @property
    def ranges(self) -> list[range]:
        """The indices replaced in each dimension of the destination."""
        shape = self.value_to_store.type.shape
        sizes = (1,) * (len(self.offsets) - len(shape)) + shape
        return [range(offset, offset + size) for offset, size in zip(self.offsets, sizes, strict=True)]

    def verify_signature(self) -> None:
        part, whole = self.value_to_store.type, self.dest.type
        if len(self.offsets) != whole.rank:
            raise self.error("expected offsets of same size as destination vector rank")
        if len(self.strides) != part.rank:
            raise self.error("expected strides of same size as source vector rank")
        if part.rank > whole.rank:
            raise self.error("expected source rank to be no greater than destination rank")
        leading = whole.rank - part.rank
        if part.scalable != whole.scalable[leading:]:
            raise self.error("expected source and destination to have the same scalable dimensions")
        dims = [(size, False) for size in whole.shape[:leading]] + dims_of(whole)[leading:]
        _verify_slice(self, dims, self.offsets, (1,) * leading + part.shape, self.strides)
