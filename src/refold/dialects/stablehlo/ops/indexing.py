"""The ops that read or write parts of a tensor: slices, gather and scatter."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import refold.extend as ir
from refold.dialects.stablehlo.attributes import GatherDimensions, ScatterDimensions
from refold.dialects.stablehlo.base import (
    CheckedWithRegions,
    Computed,
    Shape,
    Tensor,
    TensorValue,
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
from refold.dialects.stablehlo.ops.reductions import accumulated_elements
from refold.dialects.stablehlo.ops.syntax import TYPES, LeadingOperands

FARTHEST_INDEX = 1 << 62
"""Stands for the unsigned indices beyond it, which are outside every tensor."""

Size = TypeVar("Size")


def _require_within(what: str, sizes: Sequence[int], shape: Shape) -> None:
    require_length(len(shape), **{what: sizes})
    for size, limit in zip(sizes, shape, strict=True):
        is_inside = size == ir.DYNAMIC or (size >= 0 and (limit == ir.DYNAMIC or size <= limit))
        require(is_inside, f"{what} has {size} for a dimension of size {limit}")


class Ranges:
    """`[start:limit:stride, ...]`, without the strides that are 1."""

    @staticmethod
    def parse(p: ir.Parser) -> Sequence[Shape]:
        def one_range() -> Shape:
            start = p.int64()
            p.expect(":")
            return start, p.int64(), p.int64() if p.accept(":") else 1

        return list(zip(*p.delimited("[", one_range), strict=True)) or [(), (), ()]

    @staticmethod
    def print(p: ir.Printer, *lists: Shape) -> None:
        p.emit("[", [f"{a}:{b}" + f":{step}" * (step != 1) for a, b, step in zip(*lists, strict=False)], "]")


class Slice(
    Computed,
    name=dialect / "slice",
    syntax="$input custom<Ranges>($start_indices, $limit_indices, $strides)" + TYPES,
    custom=[Ranges],
):
    """The elements in a range of each dimension."""

    input: ir.Operand[Tensor]
    start_indices: Shape
    limit_indices: Shape
    strides: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        require_length(source.rank, start_indices=self.start_indices, strides=self.strides)
        _require_within("limit_indices", self.limit_indices, source.shape)
        ranges = list(zip(self.start_indices, self.limit_indices, self.strides, strict=True))
        require(all(0 <= start <= limit for start, limit, _ in ranges), "each start must be between 0 and its limit")
        require(min(self.strides, default=1) > 0, "strides must be positive")
        return [tensor_of([len(range(*bounds)) for bounds in ranges], source.element_type)]


class RealDynamicSlice(Typed, name=dialect / "real_dynamic_slice", syntax="operands" + TYPES):
    """`slice`, with the ranges as operands."""

    input: ir.Operand[Tensor]
    start_indices: ir.Operand[Tensor]
    limit_indices: ir.Operand[Tensor]
    strides: ir.Operand[Tensor]
    result: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        for bounds in self.start_indices, self.limit_indices, self.strides:
            require_sizes("the ranges", bounds.type, source.rank)
        return [tensor_of([ir.DYNAMIC] * source.rank, source.element_type)]


def _require_starts(starts: Sequence[TensorValue], rank: int) -> None:
    require_length(rank, start_indices=starts)
    for start in starts:
        require_scalar("a start index", start.type, "iu")
        common_element("the start indices", starts[0].type, start.type)


class DynamicSlice(
    Computed,
    name=dialect / "dynamic_slice",
    syntax="$input `,` custom<LeadingOperands>($start_indices) `sizes` `=` $slice_sizes" + TYPES,
    custom=[LeadingOperands],
):
    """A block of fixed size. Its start is moved as far as is needed for it to fit."""

    input: ir.Operand[Tensor]
    start_indices: ir.Operands[Tensor]
    slice_sizes: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        _require_starts(self.start_indices, self.input.type.rank)
        _require_within("slice_sizes", self.slice_sizes, self.input.type.shape)
        return [tensor_of(self.slice_sizes, self.input.type.element_type)]


class DynamicUpdateSlice(Computed, name=dialect / "dynamic_update_slice", syntax="operands" + TYPES):
    """The operand with `update` in the place of a block. Its start is moved as far as is needed for it to fit."""

    input: ir.Operand[Tensor]
    update: ir.Operand[Tensor]
    start_indices: ir.Operands[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        _require_starts(self.start_indices, source.rank)
        _require_within("the update's shape", self.update.type.shape, source.shape)
        common_element("the operand and the update", source, self.update.type)
        return [source]


class Addressing(NamedTuple):
    """How gather and scatter find the element of the operand that goes with one of the result or the updates.

    The `window` dimensions of those run along the operand, less its `collapsed` and `batching` dimensions. The others
    pick a vector from the indices, which says where the window starts along the dimensions `indexed`.
    """

    window: Shape
    collapsed: Shape
    batching: Shape
    index_batching: Shape
    indexed: Shape
    vector_dimension: int

    def spanned(self, operand_rank: int) -> Shape:
        """The operand's dimension for each of `window`."""
        return others(operand_rank, *self.collapsed, *self.batching)

    def running_axes(self, operand_rank: int, rank: int) -> dict[int, int]:
        """For each window or batching dimension of the operand, the one of the result or updates that runs along it."""
        picking = others(rank, *self.window)
        batches = tuple(picking[axis - (axis > self.vector_dimension)] for axis in self.index_batching)
        return dict(zip(self.spanned(operand_rank) + self.batching, self.window + batches, strict=True))

    def combined(self, indices: Sequence[Size], sizes: Sequence[Size]) -> list[Size]:
        """The sizes of the result or the updates, from those of the indices and of a window in the operand."""
        shape = [indices[axis] for axis in others(len(indices), self.vector_dimension)]
        for place, dimension in zip(self.window, self.spanned(len(sizes)), strict=True):
            shape.insert(place, sizes[dimension])
        return shape

    def shape_for(self, operand: Shape, indices: ir.RankedTensorType, sizes: Shape) -> Shape:
        """`combined`, once the constraints are checked."""
        rank, vector = len(operand), self.vector_dimension
        require_kind("the indices", indices, "iu")
        require(0 <= vector <= indices.rank, f"index_vector_dim must be in the range [0, {indices.rank}]")
        length = indices.shape[vector] if vector < indices.rank else 1
        require(may_equal(length, len(self.indexed)), f"index vectors have {length} entries, not {len(self.indexed)}")
        require_dimensions("the collapsed dimensions", self.collapsed, rank, ascending=True)
        require_dimensions("the batching dimensions", self.batching, rank, ascending=True)
        require_dimensions("the collapsed and batching dimensions", self.collapsed + self.batching, rank)
        require_dimensions("the indexed and batching dimensions", self.indexed + self.batching, rank)
        require_dimensions("the batching dimensions of the indices", self.index_batching, indices.rank)
        require(vector not in self.index_batching, "index_vector_dim cannot be a batching dimension")
        batches = picked(operand, self.batching), picked(indices.shape, self.index_batching)
        common_shape("the batching dimensions", batches)
        require_length(len(self.spanned(rank)), **{"the window dimensions": self.window})
        shape = self.combined(indices.shape, sizes)
        require_dimensions("the window dimensions", self.window, len(shape), ascending=True)
        return tuple(shape)


class Gathering(Computed):
    """An op that collects blocks of its operand. Each start is moved as far as is needed for the block to fit."""

    input: ir.Operand[Tensor]
    start_indices: ir.Operand[Tensor]
    dimension_numbers: GatherDimensions
    indices_are_sorted: ir.BoolProperty | None = ir.field(default=None, kw_only=True)

    @property
    def addressing(self) -> Addressing:
        return Addressing(*self.dimension_numbers.parameters)

    def gathered_type(self, sizes: Shape) -> ir.RankedTensorType:
        source, addressing = self.input.type, self.addressing
        _require_within("slice_sizes", sizes, source.shape)
        shape = addressing.shape_for(source.shape, self.start_indices.type, sizes)
        dropped = picked(sizes, addressing.collapsed + addressing.batching)
        require(max(dropped, default=0) <= 1, "slice_sizes must be at most 1 in collapsed and batching dimensions")
        return tensor_of(shape, source.element_type)


class Gather(Gathering, name=dialect / "gather"):
    """The blocks of size `slice_sizes` that start at `start_indices`."""

    slice_sizes: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        return [self.gathered_type(self.slice_sizes)]


class DynamicGather(Gathering, name=dialect / "dynamic_gather"):
    """`gather`, with the size of the blocks as an operand."""

    slice_sizes: ir.Operand[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        require_sizes("slice_sizes", self.slice_sizes.type, self.input.type.rank)
        return [self.gathered_type((ir.DYNAMIC,) * self.input.type.rank)]


class Scatter(CheckedWithRegions, name=dialect / "scatter", traits=[ir.SameVariadicSize]):
    """The inputs, with each update combined into the element that the indices give. One outside them is dropped."""

    inputs: ir.Operands[Tensor]
    scatter_indices: ir.Operand[Tensor]
    updates: ir.Operands[Tensor]
    outputs: ir.Results[Tensor]
    scatter_dimension_numbers: ScatterDimensions
    update_computation: ir.Region
    indices_are_sorted: ir.BoolProperty | None = None
    unique_indices: ir.BoolProperty | None = None

    @property
    def addressing(self) -> Addressing:
        return Addressing(*self.scatter_dimension_numbers.parameters)

    def expected_types(self) -> Sequence[ir.Type]:
        elements = accumulated_elements(self.update_computation, self.inputs, self.updates)
        shape = common_shape("the inputs", [value.type.shape for value in self.inputs])
        addressing = self.addressing
        expected = addressing.shape_for(shape, self.scatter_indices.type, (ir.DYNAMIC,) * len(shape))
        updates = common_shape("the updates and the indices", [*(v.type.shape for v in self.updates), expected])
        _require_within("the window", picked(updates, addressing.window), picked(shape, addressing.spanned(len(shape))))
        return [tensor_of(shape, element) for element in elements]
