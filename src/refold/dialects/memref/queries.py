"""Asking for the rank, sizes, strides and address of a memref."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated

import refold.extend as ir
from refold.dialects.memref.allocation import Allocation
from refold.dialects.memref.base import Named, StridedMemRef, dialect
from refold.dialects.memref.casts import Cast, fold_casts
from refold.dialects.memref.layouts import with_known
from refold.dialects.memref.views import SubView, View
from refold.extend import MixedIndex, PartlyConstant, Window, constant_index, merge_indices

_WithDimensions = Annotated[
    ir.BaseMemRefType, ir.Constraint("unranked memref or non-0-ranked memref", lambda t: t.rank > 0 or not t.has_rank)
]


class Dim(
    Named,
    ir.ConditionallySpeculatable,
    name=dialect / "dim",
    traits=[ir.NoMemoryEffect],
    syntax="attr-dict $source `,` $index `:` type($source)",
):
    """The size of one dimension."""

    source: ir.Operand[_WithDimensions]
    index: ir.Operand[ir.Index]
    result: ir.Result[ir.Index] = ir.inferred()
    result_name = "dim"

    def is_speculatable(self) -> bool:
        dim = constant_index(self.index)
        return dim is not None and 0 <= dim < self.source.type.rank

    def fold(self) -> ir.Folded:
        dim, shape = constant_index(self.index), self.source.type.shape
        if dim is None or not 0 <= dim < len(shape):
            return None
        size = _size_operand(self.source, dim) if shape[dim] == ir.DYNAMIC else shape[dim]
        return ir.IntegerAttr(size, ir.index) if isinstance(size, int) else size or fold_casts(self)


def _size_operand(memref: ir.Value[ir.BaseMemRefType], dim: int) -> "MixedIndex | None":
    """What the op that made `memref` was given for a dimension that is dynamic in the type."""
    op = memref.defining_op
    if isinstance(op, Allocation | View):
        return merge_indices(memref.type.shape, op.sizes if isinstance(op, View) else op.dynamic_sizes)[dim]
    if isinstance(op, SubView):
        return merge_indices(memref.type.shape, op.sizes)[dim]
    return None


class Rank(ir.Expr, name=dialect / "rank", traits=[ir.Pure], syntax="$memref attr-dict `:` type($memref)"):
    """The number of dimensions."""

    memref: ir.Operand[ir.BaseMemRefType]
    result: ir.Result[ir.Index] = ir.inferred()

    def fold(self) -> ir.Folded:
        return ir.IntegerAttr(self.memref.type.rank, ir.index) if self.memref.type.has_rank else None


_EXTRACTION_SYNTAX = "$source `:` type($source) `->` type(results) attr-dict"


class ExtractAlignedPointerAsIndex(
    Named, name=dialect / "extract_aligned_pointer_as_index", traits=[ir.Pure], syntax=_EXTRACTION_SYNTAX
):
    """The address of the buffer."""

    source: ir.Operand[ir.BaseMemRefType]
    aligned_pointer: ir.Result[ir.Index] = ir.inferred()
    result_name = "intptr"


def _is_strided(type_: ir.Type) -> bool:
    return isinstance(type_, ir.MemRefType) and type_.strides_and_offset() is not None


class ExtractStridedMetadata(
    PartlyConstant,
    name=dialect / "extract_strided_metadata",
    traits=[ir.Pure, ir.SameVariadicSize],
    syntax=_EXTRACTION_SYNTAX,
):
    """The buffer, offset, sizes and strides, from which `reinterpret_cast` would make the source again."""

    source: ir.Operand[StridedMemRef]
    base_buffer: ir.Result[ir.MemRefType] = ir.inferred()
    offset: ir.Result[ir.Index] = ir.inferred()
    sizes: ir.Results[ir.Index] = ir.inferred()
    strides: ir.Results[ir.Index] = ir.inferred()

    def infer_types(self) -> Sequence[ir.Type]:
        source = self.source.type
        return [source.replace(shape=(), layout=None), *[ir.index] * (1 + 2 * source.rank)]

    @property
    def known_window(self) -> Window:
        """The offset, sizes and strides: integers where the source's type has them, and otherwise the results."""
        return with_known(Window([self.offset], self.sizes, self.strides), self.source.type)

    def used_constants(self) -> list[tuple[ir.Value, int]]:
        """The results that are in use although the source's type gives them."""
        known = zip(self.results[1:], chain(*self.known_window), strict=True)
        return [(result, entry) for result, entry in known if isinstance(entry, int) and result.has_uses()]

    def constant_results(self) -> Sequence[tuple[ir.Value, ir.Attribute]]:
        return [(result, ir.IntegerAttr.wrapping(known, ir.index)) for result, known in self.used_constants()]

    def fold(self) -> ir.Folded:
        cast = self.source.defining_op
        # The cast stays until canonicalization has used what its type tells.
        if isinstance(cast, Cast) and _is_strided(cast.source.type) and not self.used_constants():
            return fold_casts(self)
        return None

    def result_names(self) -> Sequence[str]:
        rest = [""] * (len(self.sizes) - 1)
        return ["base_buffer", "offset", *(["sizes", *rest, "strides", *rest] if self.sizes else [])]
