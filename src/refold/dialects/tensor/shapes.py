"""Ops that ask for a tensor's shape, and ops that put its elements in another."""

from collections.abc import Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects.tensor.base import NamedResult, Ranked, Tensor, derived_type, dialect, splat_in_shape
from refold.dialects.tensor.casts import skip_vague_casts
from refold.dialects.tensor.creation import FromElements, Generate
from refold.dialects.tensor.slices import ExtractSlice
from refold.extend import (
    ConditionallySpeculatable,
    DefinedIf,
    MayBeUndefined,
    compatible_shapes,
    is_signless_integer_or_index,
)

WithDimensions = Annotated[
    ir.TensorType,
    ir.Constraint(
        "non-0-ranked or unranked tensor", lambda t: isinstance(t, ir.TensorType) and (t.rank > 0 or not t.has_rank)
    ),
]
SizeList = Annotated[
    ir.RankedTensorType,
    ir.Constraint(
        "1D tensor of signless integer or index values",
        lambda t: isinstance(t, ir.RankedTensorType) and t.rank == 1 and is_signless_integer_or_index(t.element_type),
    ),
]


class Rank(NamedResult, name=dialect / "rank", traits=[ir.Pure], syntax="$tensor attr-dict `:` type($tensor)"):
    """The number of dimensions."""

    tensor: ir.Operand[Tensor]
    result: ir.Result[ir.Index] = ir.inferred()

    result_name = "rank"

    def fold(self) -> ir.Folded:
        return ir.IntegerAttr(self.tensor.type.rank, ir.index) if self.tensor.type.has_rank else None


class Dim(
    NamedResult,
    ConditionallySpeculatable,
    name=dialect / "dim",
    traits=[ir.NoMemoryEffect],
    syntax="attr-dict $source `,` $index `:` type($source)",
):
    """The size of dimension number `index`."""

    source: ir.Operand[WithDimensions]
    index: ir.Operand[ir.Index]
    result: ir.Result[ir.Index] = ir.inferred()

    result_name = "dim"

    @property
    def known_dimension(self) -> int | None:
        """`index`, if it is a constant that names a dimension of a ranked source."""
        dim = ir.constant(self.index)
        return dim if dim is not None and 0 <= dim < self.source.type.rank else None

    def is_speculatable(self) -> bool:
        return self.known_dimension is not None

    def fold(self) -> ir.Folded:
        dim, shape, producer = self.known_dimension, self.source.type.shape, self.source.defining_op
        if dim is None:
            return None
        size = shape[dim]
        if size != ir.DYNAMIC:
            return ir.IntegerAttr(size, ir.index)
        if isinstance(producer, Generate):
            return producer.dynamic_extents[shape[:dim].count(ir.DYNAMIC)]
        if isinstance(producer, ExtractSlice) and producer.whole.rank == len(shape):
            return producer.sizes[shape[:dim].count(ir.DYNAMIC)]
        return self if skip_vague_casts(self) else None


class Reshape(
    NamedResult,
    name=dialect / "reshape",
    traits=[ir.Pure, MayBeUndefined],
    syntax="$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
):
    """The elements of `source` in the shape that the tensor `shape` lists."""

    source: ir.Operand[Tensor]
    shape: ir.Operand[SizeList]
    result: ir.Result[Tensor]

    result_name = "reshape"

    def verify_signature(self) -> None:
        source, result, (length,) = self.source.type, self.result.type, self.shape.type.shape
        if source.element_type is not result.element_type:
            raise self.error("element types of source and destination tensor types should be the same")
        if source.has_static_shape and result.has_static_shape and source.element_count != result.element_count:
            raise self.error("source and destination tensor should have the same number of elements")
        if result.has_rank and length == ir.DYNAMIC:
            raise self.error("cannot use shape operand with dynamic length to reshape to statically-ranked tensor type")
        if result.has_rank and length != result.rank:
            raise self.error("length of shape operand differs from the result's tensor rank")

    def fold(self) -> ir.Folded:
        type_, earlier, sizes = self.result.type, self.source.defining_op, self.shape.defining_op
        if splat := splat_in_shape(self.source, type_):
            return splat
        if isinstance(earlier, Reshape) and earlier.source is not self.source:
            self.source = earlier.source
            return self
        if type_ is not self.source.type or not type_.has_rank:
            return None
        keeps_sizes = isinstance(sizes, FromElements) and all(map(self._is_size, sizes.elements, range(type_.rank)))
        return self.source if type_.rank <= 1 or keeps_sizes else None

    def _is_size(self, value: ir.Value, dim: int) -> bool:
        """Whether `value` is known to be the size of a dimension of the source."""
        if isinstance(query := value.defining_op, Dim):
            return query.source is self.source and query.known_dimension == dim
        return ir.constant(value) == self.source.type.shape[dim] != ir.DYNAMIC


def _verify_same_elements(op: ir.Reshape) -> None:
    if op.src.type.element_type is not op.result.type.element_type:
        raise op.error(f"expected the result to have the element type '{op.src.type.element_type}'")


class CollapseShape(ir.Collapse, name=dialect / "collapse_shape"):
    """Merges each group of neighbouring dimensions into one."""

    src: ir.Operand[Ranked]
    result: ir.Result[Ranked]

    def verify_signature(self) -> None:
        _verify_same_elements(self)


class ExpandShape(ir.Expand, name=dialect / "expand_shape"):
    """Splits each dimension into a group, with the sizes `output_shape`."""

    src: ir.Operand[Ranked]
    result: ir.Result[Ranked]

    def verify_signature(self) -> None:
        _verify_same_elements(self)


def shared_shape(types: Sequence[ir.RankedTensorType], axis: int) -> tuple[int, ...]:
    """The shape of `types` joined along `axis`, as precise as they make it. Raises ValueError if they do not fit."""
    shape = []
    for dim, sizes in enumerate(zip(*(type_.shape for type_ in types), strict=True)):
        known = set(sizes) - {ir.DYNAMIC}
        if dim == axis:
            shape.append(ir.DYNAMIC if ir.DYNAMIC in sizes else sum(sizes))
        elif len(known) > 1:
            raise ValueError(f"static concatenation size mismatch along non-concatenated dimension {dim}")
        else:
            shape.append(known.pop() if known else ir.DYNAMIC)
    return tuple(shape)


class Concat(
    NamedResult,
    name=dialect / "concat",
    traits=[ir.Pure, DefinedIf(lambda op: all(part.has_static_shape for part in op.operand_types))],
    syntax="`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)",
):
    """The inputs, one after another along the dimension `dim`."""

    inputs: ir.Operands[Ranked]
    result: ir.Result[Ranked]
    dim: int

    result_name = "concat"

    @property
    def inferred_type(self) -> ir.RankedTensorType:
        """The most precise type that the inputs imply."""
        return derived_type(self.result.type, shared_shape([value.type for value in self.inputs], self.dim))

    def verify_signature(self) -> None:
        result = self.result.type
        if not self.inputs:
            raise self.error("requires at least one input")
        if any(value.type.rank != result.rank for value in self.inputs):
            raise self.error("rank of concatenated inputs must match result rank")
        if any(value.type.element_type is not result.element_type for value in self.inputs):
            raise self.error("inputs and result element type must match")
        if not 0 <= self.dim < result.rank:
            raise self.error("concatenation dim must be less than the tensor rank")
        if not compatible_shapes(self.inferred_type, result):
            raise self.error(
                f"result type '{result}' does not match inferred shape '{self.inferred_type}' static sizes"
            )

    def fold(self) -> ir.Folded:
        return self.inputs[0] if self.operand_types == self.result_types else None
