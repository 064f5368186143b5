"""Other ways to look at the memory of a memref."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.common.definedness import are_sizes, is_within
from refold.dialects.memref import layouts
from refold.dialects.memref.base import (
    Named,
    StridedMemRef,
    dialect,
    is_power_of_two,
    require_no_layout,
    require_same,
)
from refold.dialects.memref.casts import Cast
from refold.dialects.memref.layouts import is_static
from refold.extend import (
    WINDOW_SYNTAX,
    DefinedIf,
    IntegerCodec,
    MayBeUndefined,
    Slice,
    ViewLike,
    Window,
    affine_map_text,
    constant_index,
    is_signless_integer_or_index,
    parse_affine_map,
    rank_reduction_fault,
)

_Bytes = Annotated[
    ir.MemRefType,
    ir.Constraint("1D memref of 8-bit signless integer values", lambda t: t.rank == 1 and t.element_type is ir.i8),
]
_Shape = Annotated[
    ir.MemRefType,
    ir.Constraint(
        "1D memref of signless integer or index values",
        lambda t: t.rank == 1 and is_signless_integer_or_index(t.element_type),
    ),
]


class _OfRanked(Named, ViewLike, traits=[ir.Pure]):
    source: ir.Operand[ir.MemRefType]


class _OfAny(Named, ViewLike, traits=[ir.Pure]):
    source: ir.Operand[ir.BaseMemRefType]


class SubView(
    Slice,
    _OfRanked,
    name=dialect / "subview",
    syntax=f"$source `` {WINDOW_SYNTAX} attr-dict `:` type($source) `to` type($result)",
    traits=[DefinedIf(lambda op: is_within(op.window, op.source.type.shape))],
):
    """A window on the source. The result may leave out dimensions of size 1."""

    result: ir.Result[ir.MemRefType]
    result_name = "subview"

    @classmethod
    def of(cls, source: ir.Value[ir.MemRefType], window: Window, dropped: Sequence[int] = ()) -> Self:
        """The subview that leaves out the dimensions in `dropped`."""
        return cls(source, *window.fields(), layouts.subview_type(source.type, window, dropped))

    def window_lengths(self) -> tuple[int, int, int]:
        return (self.source.type.rank,) * 3

    @property
    def dropped_dims(self) -> list[int]:
        """Where the types allow several answers, the source's own strides decide, as in mlir-opt."""
        source, result, window = self.source.type, self.result.type, self.window
        unscaled = layouts.subview_type(source, window._replace(strides=[1] * source.rank))
        preferred = layouts.dropped_dims(unscaled, result)
        if preferred is not None and layouts.subview_type(source, window, preferred) is result:
            return preferred
        return layouts.dropped_dims(layouts.subview_type(source, window), result) or []

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        require_same(self, "memory space", source, result)
        full = layouts.subview_type(source, self.window)
        if fault := rank_reduction_fault(full, result):
            raise self.error(fault)
        if layouts.dropped_dims(full, result) is None or _offset(full) != _offset(result):
            raise self.error(
                f"expected result type to be '{full}' or a rank-reduced version (mismatch of result layout)"
            )
        self.verify_in_bounds(source.shape)

    def fold(self) -> ir.Folded:
        if self.type is not self.source.type:
            return None
        if layouts.is_static(self.result.type):
            return self.source
        outer, window = self.source.defining_op, self.window
        if isinstance(outer, SubView) and window.has_zero_offsets and window.has_unit_strides:
            return self.source if window.sizes == outer.window.sizes else None
        return None


def _offset(type_: ir.MemRefType) -> int:
    return layouts.strides_and_offset(type_)[1]


class ReinterpretCast(
    Slice,
    _OfAny,
    name=dialect / "reinterpret_cast",
    syntax="$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets) "
    "`` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes) "
    "`` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides) "
    "attr-dict `:` type($source) `to` type($result)",
    traits=[DefinedIf(lambda op: are_sizes(op.sizes))],
):
    """The source's whole buffer, under a new offset, sizes and strides."""

    result: ir.Result[StridedMemRef]
    result_name = "reinterpret_cast"

    def window_lengths(self) -> tuple[int, int, int]:
        return 1, self.result.type.rank, self.result.type.rank

    def verify_signature(self) -> None:
        result = self.result.type
        require_same(self, "memory space", self.source.type, result)
        require_same(self, "element type", self.source.type, result)
        strides, offset = layouts.strides_and_offset(result)
        for noun, in_type, given in (
            ("size", result.shape, self.static_sizes),
            ("offset", (offset,), self.static_offsets),
            ("stride", strides, self.static_strides),
        ):
            for dim, (actual, expected) in enumerate(zip(in_type, given, strict=True)):
                if actual not in (ir.DYNAMIC, expected):
                    wanted = "dynamic" if expected == ir.DYNAMIC else expected
                    place = "" if noun == "offset" else f" in dim = {dim}"
                    raise self.error(f"expected result type with {noun} = {wanted} instead of {actual}{place}")

    def fold(self) -> ir.Folded:
        inner = self.source.defining_op
        has_same_buffer = isinstance(inner, ReinterpretCast | Cast) or (
            isinstance(inner, SubView) and inner.window.has_zero_offsets
        )
        if inner is not None and has_same_buffer and inner.operand(0) is not self.source:
            self.source = inner.operand(0)
            return self
        result = self.result.type
        return self.source if self.source.type is result and layouts.is_static(result) and not _offset(result) else None


class ExpandShape(ir.Expand, ViewLike, name=dialect / "expand_shape"):
    """Splits each dimension into a group of them."""

    src: ir.Operand[StridedMemRef]
    result: ir.Result[StridedMemRef]

    def verify_signature(self) -> None:
        result = self.result.type
        expected = layouts.expanded_type(self.src.type, result.shape, self.reassociation)
        if result is not expected:
            raise self.error(f"expected expanded type to be '{expected}' but found '{result}'")
        for dim, size in enumerate(result.shape):
            if size not in (ir.DYNAMIC, self.static_output_shape[dim]):
                raise self.error(f"invalid output shape provided at pos {dim}")


class CollapseShape(
    ir.Collapse,
    ViewLike,
    name=dialect / "collapse_shape",
    traits=[DefinedIf(lambda op: op.src.type.layout is None or is_static(op.src.type))],
):
    """Merges each contiguous group of dimensions into one."""

    src: ir.Operand[StridedMemRef]
    result: ir.Result[StridedMemRef]

    def verify_signature(self) -> None:
        expected = layouts.collapsed_type(self.src.type, self.reassociation)
        if expected is None:
            raise self.error("invalid source layout map or collapsing non-contiguous dims")
        if self.type is not expected:
            raise self.error(f"expected collapsed type to be '{expected}' but found '{self.type}'")


class Reshape(
    Named,
    ViewLike,
    name=dialect / "reshape",
    traits=[ir.Speculatable, ir.Reads("shape")],
    syntax="$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
):
    """The source's elements, in the shape that another memref holds."""

    source: ir.Operand[ir.BaseMemRefType]
    shape: ir.Operand[_Shape]
    result: ir.Result[ir.BaseMemRefType]
    result_name = "reshape"

    def verify_signature(self) -> None:
        result, [length] = self.result.type, self.shape.type.shape
        require_same(self, "element type", self.source.type, result)
        require_no_layout(self, "source", self.source.type)
        require_no_layout(self, "result", result)
        if result.has_rank and length == ir.DYNAMIC:
            raise self.error("cannot use shape operand with dynamic length to reshape to statically-ranked memref type")
        if result.has_rank and length != result.rank:
            raise self.error("length of shape operand differs from the result's memref rank")


class Transpose(Named, ViewLike, name=dialect / "transpose", traits=[ir.Pure]):
    """The source with its dimensions permuted."""

    source: ir.Operand[StridedMemRef]
    permutation: ir.AffineMap
    result: ir.Result[StridedMemRef]
    result_name = "transpose"

    def verify_signature(self) -> None:
        if not self.permutation.is_permutation:
            raise self.error("expected a permutation map")
        if self.permutation.num_dims != self.source.type.rank:
            raise self.error("expected a permutation map of same rank as the input")
        result, expected = self.result.type, layouts.transposed_type(self.source.type, self.permutation)
        if layouts.strided_like(result, result.shape, *layouts.strides_and_offset(result)) is not expected:
            raise self.error(f"result type '{result}' is not equivalent to the transposed input type '{expected}'")

    def fold(self) -> ir.Folded:
        if self.permutation.is_identity and self.source.type is self.type:
            return self.source
        inner = self.source.defining_op
        if not isinstance(inner, Transpose) or inner.source is self.source:
            return None
        self.permutation, self.source = self.permutation.compose(inner.permutation), inner.source
        return self

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        source, permutation, attributes = p.operand(), parse_affine_map(p), p.attr_dict()
        value = p.resolve(source, p.colon_type())
        p.expect("to")
        return cls(value, permutation, p.type()).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.source, " ", affine_map_text(self.permutation))
        p.attr_dict(self, ("permutation",))
        p.emit(" : ", self.source.type, " to ", self.type)


class View(
    Named,
    ViewLike,
    name=dialect / "view",
    traits=[ir.Pure, DefinedIf(lambda op: are_sizes(op.sizes))],
    syntax="$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)",
):
    """Bytes from `byte_shift` on, as a memref of any element type. `sizes` are the dynamic ones."""

    source: ir.Operand[_Bytes]
    byte_shift: ir.Operand[ir.Index]
    sizes: ir.Operands[ir.Index]
    result: ir.Result[ir.MemRefType]
    result_name = "view"

    def verify_signature(self) -> None:
        require_no_layout(self, "base", self.source.type)
        require_no_layout(self, "result", self.type)
        require_same(self, "memory space", self.source.type, self.type)
        if len(self.sizes) != self.result.type.shape.count(ir.DYNAMIC):
            raise self.error(f"incorrect number of size operands for type '{self.type}'")

    def fold(self) -> ir.Folded:
        is_whole = self.source.type is self.type and not self.sizes and constant_index(self.byte_shift) == 0
        return self.source if is_whole else None


class AssumeAlignment(
    Named,
    ViewLike,
    name=dialect / "assume_alignment",
    traits=[ir.Pure, ir.SameType, MayBeUndefined],
    syntax="$memref `,` $alignment attr-dict `:` type($memref)",
):
    """The same memref, with the promise that its buffer is aligned to this many bytes."""

    memref: ir.Operand[ir.MemRefType]
    alignment: Annotated[int, IntegerCodec(ir.i32, "32-bit signless integer that is a power of 2", is_power_of_two)]
    result: ir.Result[ir.MemRefType] = ir.inferred()
    result_name = "assume_align"

    def fold(self) -> ir.Folded:
        inner = self.memref.defining_op
        return self.memref if isinstance(inner, AssumeAlignment) and inner.alignment == self.alignment else None


class DistinctObjects(
    ir.Op,
    name=dialect / "distinct_objects",
    traits=[ir.Pure, ir.TypeFrom("outputs", "memrefs", list), MayBeUndefined],
    syntax="$memrefs attr-dict `:` type($memrefs)",
):
    """The same memrefs, with the promise that no two of them overlap."""

    memrefs: ir.Operands[ir.MemRefType]
    outputs: ir.Results[ir.MemRefType] = ir.inferred()

    def verify_signature(self) -> None:
        if not self.memrefs:
            raise self.error("expected at least one operand")
