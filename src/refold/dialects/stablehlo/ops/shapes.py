"""The ops that move elements without changing them."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.stablehlo.base import (
    Computed,
    Shape,
    Tensor,
    Typed,
    common_element,
    common_shape,
    dialect,
    may_equal,
    others,
    picked,
    require,
    require_dimensions,
    require_kind,
    require_length,
    require_scalar,
    require_sizes,
    tensor_of,
)
from refold.dialects.stablehlo.ops.syntax import TYPES, LeadingOperands, shared_syntax, shared_type


def _static(type_: ir.RankedTensorType) -> ir.RankedTensorType:
    require(type_.has_static_shape, f"the result must have a static shape, but is '{type_}'")
    return type_


def padded_size(size: int, low: int, high: int, interior: int) -> int:
    return size if size == ir.DYNAMIC else low + size + max(size - 1, 0) * interior + high


class Counting(Typed):
    """An op whose elements are their own index along `iota_dimension`."""

    iota_dimension: int
    result: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        result = self.result.type
        require_kind("the result", result, "iufc")
        require_dimensions("iota_dimension", [self.iota_dimension], result.rank)
        for sizes in self.operand_types:
            assert isinstance(sizes, ir.RankedTensorType)
            require_sizes("output_shape", sizes, result.rank)
        return [result if self.operands else _static(result)]


class Iota(Counting, name=dialect / "iota", syntax="`dim` `=` $iota_dimension attr-dict `:` type($result)"):
    """Counts from 0 along a dimension."""


class DynamicIota(
    Counting, name=dialect / "dynamic_iota", syntax="$output_shape `,` `dim` `=` $iota_dimension" + TYPES
):
    """`iota`, with the shape as an operand."""

    output_shape: ir.Operand[Tensor]


class Broadcasting(Typed):
    """An op that repeats its operand, whose dimensions become the `broadcast_dimensions` of the result."""

    input: ir.Operand[Tensor]
    broadcast_dimensions: Shape
    result: ir.Result[Tensor]

    def broadcast_type(self) -> ir.RankedTensorType:
        source, result = self.input.type, self.result.type
        require_length(source.rank, broadcast_dimensions=self.broadcast_dimensions)
        require_dimensions("broadcast_dimensions", self.broadcast_dimensions, result.rank)
        for old, new in zip(source.shape, picked(result.shape, self.broadcast_dimensions), strict=True):
            require(old == 1 or may_equal(old, new), f"cannot broadcast a dimension of size {old} to size {new}")
        return result.with_element_type(source.element_type)


class BroadcastInDim(
    Broadcasting, name=dialect / "broadcast_in_dim", syntax="$input `,` `dims` `=` $broadcast_dimensions" + TYPES
):
    """Repeats the operand along new dimensions, and along those of size 1."""

    def expected_types(self) -> Sequence[ir.Type]:
        return [_static(self.broadcast_type())]


class DynamicBroadcastInDim(
    Broadcasting,
    name=dialect / "dynamic_broadcast_in_dim",
    syntax="$input `,` $output_dimensions `,` `dims` `=` $broadcast_dimensions" + TYPES,
):
    """`broadcast_in_dim`, with the shape as an operand."""

    output_dimensions: ir.Operand[Tensor]
    known_expanding_dimensions: Shape | None = None
    known_nonexpanding_dimensions: Shape | None = None

    def expected_types(self) -> Sequence[ir.Type]:
        known = (self.known_expanding_dimensions or ()) + (self.known_nonexpanding_dimensions or ())
        require_dimensions("the known dimensions", known, self.input.type.rank)
        require_sizes("output_dimensions", self.output_dimensions.type, self.result.type.rank)
        return [self.broadcast_type()]


class Broadcast(Computed, name=dialect / "broadcast", syntax="$input `,` `sizes` `=` $broadcast_sizes" + TYPES):
    """Repeats the operand along new leading dimensions."""

    input: ir.Operand[Tensor]
    broadcast_sizes: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        require(min(self.broadcast_sizes, default=0) >= 0, "broadcast_sizes must not be negative")
        return [tensor_of(self.broadcast_sizes + self.input.type.shape, self.input.type.element_type)]


class Reshaping(Typed, syntax="operands" + TYPES):
    """An op that gives its operand's elements, in row-major order, another shape."""

    input: ir.Operand[Tensor]
    result: ir.Result[Tensor]

    def reshaped_type(self) -> ir.RankedTensorType:
        source, result = self.input.type, self.result.type
        if source.has_static_shape and result.has_static_shape:
            old, new = source.element_count, result.element_count
            require(old == new, f"cannot reshape {old} elements into {new}")
        return result.with_element_type(source.element_type)


class Reshape(Reshaping, name=dialect / "reshape"):
    """The same elements in another shape."""

    def expected_types(self) -> Sequence[ir.Type]:
        return [_static(self.reshaped_type())]


class DynamicReshape(Reshaping, name=dialect / "dynamic_reshape"):
    """`reshape`, with the shape as an operand."""

    output_shape: ir.Operand[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        require_sizes("output_shape", self.output_shape.type, self.result.type.rank)
        return [self.reshaped_type()]


class Transpose(Computed, name=dialect / "transpose", syntax="$input `,` `dims` `=` $permutation" + TYPES):
    """Dimension `n` of the result is dimension `permutation[n]` of the operand."""

    input: ir.Operand[Tensor]
    permutation: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        require_length(source.rank, permutation=self.permutation)
        require_dimensions("permutation", self.permutation, source.rank)
        return [tensor_of(picked(source.shape, self.permutation), source.element_type)]


class Reverse(
    Computed,
    name=dialect / "reverse",
    syntax="$input `,` `dims` `=` $dimensions" + shared_syntax("input"),
    custom=[shared_type(1)],
):
    """Turns the order of the elements around along the `dimensions`."""

    input: ir.Operand[Tensor]
    dimensions: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        require_dimensions("dimensions", self.dimensions, self.input.type.rank)
        return [self.input.type]


class Concatenate(
    Computed,
    name=dialect / "concatenate",
    syntax="custom<LeadingOperands>($inputs) `dim` `=` $dimension" + TYPES,
    custom=[LeadingOperands],
):
    """The inputs, one after another along a dimension."""

    inputs: ir.Operands[Tensor]
    dimension: int

    def expected_types(self) -> Sequence[ir.Type]:
        types, axis = [value.type for value in self.inputs], self.dimension
        require(types, "needs at least one input")
        for type_ in types:
            require_dimensions("dimension", [axis], type_.rank)
        shape = list(common_shape("the other dimensions", [picked(t.shape, others(t.rank, axis)) for t in types]))
        lengths = [type_.shape[axis] for type_ in types]
        shape.insert(axis, ir.DYNAMIC if ir.DYNAMIC in lengths else sum(lengths))
        return [tensor_of(shape, common_element("the inputs", *types))]


class Padding(ir.Op):
    """An op that puts `padding_value` around and between the elements of its operand. Negative edges cut."""

    input: ir.Operand[Tensor]
    padding_value: ir.Operand[Tensor]

    def padded_element(self) -> ir.Type:
        require_scalar("padding_value", self.padding_value.type)
        return common_element("the operand and padding_value", self.input.type, self.padding_value.type)


class Pad(
    Padding,
    Computed,
    name=dialect / "pad",
    syntax="$input `,` $padding_value `,` `low` `=` $edge_padding_low `,` `high` `=` $edge_padding_high `,`"
    " `interior` `=` $interior_padding" + TYPES,
):
    """Adds elements before, after and between those of the operand."""

    edge_padding_low: Shape
    edge_padding_high: Shape
    interior_padding: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        low, high, interior = self.edge_padding_low, self.edge_padding_high, self.interior_padding
        require_length(self.input.type.rank, low=low, high=high, interior=interior)
        require(min(interior, default=0) >= 0, "interior padding must not be negative")
        shape = tuple(map(padded_size, self.input.type.shape, low, high, interior))
        require(all(size >= 0 or size == ir.DYNAMIC for size in shape), "the padding cuts more than there is")
        return [tensor_of(shape, self.padded_element())]


class DynamicPad(Padding, Typed, name=dialect / "dynamic_pad", syntax="operands" + TYPES):
    """`pad`, with the amounts as operands."""

    edge_padding_low: ir.Operand[Tensor]
    edge_padding_high: ir.Operand[Tensor]
    interior_padding: ir.Operand[Tensor]
    result: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        rank = self.input.type.rank
        for amounts in self.edge_padding_low, self.edge_padding_high, self.interior_padding:
            require_sizes("the padding", amounts.type, rank)
        return [tensor_of([ir.DYNAMIC] * rank, self.padded_element())]


class GetDimensionSize(Computed, name=dialect / "get_dimension_size", syntax="$input `,` `dim` `=` $dimension" + TYPES):
    """The size of a dimension."""

    input: ir.Operand[Tensor]
    dimension: int

    def expected_types(self) -> Sequence[ir.Type]:
        require_dimensions("dimension", [self.dimension], self.input.type.rank)
        return [tensor_of((), ir.i32)]


class SetDimensionSize(
    Computed, name=dialect / "set_dimension_size", syntax="$input `,` $size `,` `dim` `=` $dimension" + TYPES
):
    """The first `size` elements along a dimension."""

    input: ir.Operand[Tensor]
    size: ir.Operand[Tensor]
    dimension: int

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        require_scalar("size", self.size.type, "i")
        require_dimensions("dimension", [self.dimension], source.rank)
        shape = [ir.DYNAMIC if axis == self.dimension else size for axis, size in enumerate(source.shape)]
        return [tensor_of(shape, source.element_type)]
