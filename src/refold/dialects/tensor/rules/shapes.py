"""Simplifying questions about sizes, reshapes and concatenations."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common import reshape_rules
from refold.dialects.tensor.base import derived_type
from refold.dialects.tensor.casts import Cast, before_vague_cast, is_as_precise
from refold.dialects.tensor.creation import Empty, FromElements, Splat
from refold.dialects.tensor.elements import Extract
from refold.dialects.tensor.rules.casts import refined_sizes
from refold.dialects.tensor.shapes import CollapseShape, Concat, Dim, ExpandShape, Reshape
from refold.extend import (
    DestinationStyle,
    collapsed_shape,
    compatible_shapes,
    fold_constants,
    is_valid_size,
    static_part,
)

# Sizes


@ir.canonical_pattern
def dim_of_cast(op: Dim, rw: ir.Rewriter) -> None:
    cast = op.source.defining_op
    if isinstance(cast, Cast) and (cast.source.type.rank > 0 or not cast.source.type.has_rank):
        rw.replace(op, Dim(cast.source, op.index))


@ir.canonical_pattern
def dim_of_update(op: Dim, rw: ir.Rewriter) -> None:
    if isinstance(update := op.source.defining_op, DestinationStyle):
        rw.update(op, source=update.destinations[op.source.index].value)


@ir.canonical_pattern
def dim_of_reshape(op: Dim, rw: ir.Rewriter) -> None:
    if isinstance(reshape := op.source.defining_op, Reshape):
        size = Extract(reshape.shape, [op.index])
        rw.replace(op, size if size.type is ir.index else arith.IndexCast(size, ir.index))


@ir.canonical_pattern
def dim_of_empty(op: Dim, rw: ir.Rewriter) -> None:
    empty, dim, shape = op.source.defining_op, op.known_dimension, op.source.type.shape
    if isinstance(empty, Empty) and dim is not None and shape[dim] == ir.DYNAMIC:
        rw.replace(op, empty.dynamic_sizes[shape[:dim].count(ir.DYNAMIC)])


# Reshapes


@ir.canonical_pattern
def merge_like_reshapes(op: CollapseShape | ExpandShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_same_direction(op, rw)


@ir.canonical_pattern
def collapse_of_expand(op: CollapseShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_collapse_of_expand(op, rw, Cast)


@ir.canonical_pattern
def expand_of_collapse(op: ExpandShape, rw: ir.Rewriter) -> None:
    reshape_rules.merge_expand_of_collapse(op, rw)


@ir.canonical_pattern
def reshape_of_listed_elements(op: CollapseShape | ExpandShape, rw: ir.Rewriter) -> None:
    producer = op.src.defining_op
    if not op.result.type.has_static_shape:
        return
    if isinstance(producer, Splat) and not producer.dynamic_sizes:
        rw.replace(op, Splat(producer.input, [], op.type))
    elif isinstance(producer, FromElements):
        rw.replace(op, FromElements(producer.elements, op.type))


def _collapsed_type(op: CollapseShape | ExpandShape, expanded: Sequence[int]) -> ir.RankedTensorType | None:
    """None if a size would overflow."""
    shape = collapsed_shape(expanded, op.reassociation)
    return derived_type(op.result.type, shape) if all(size < 1 << 63 for size in shape) else None


@ir.canonical_pattern
def collapse_of_cast(op: CollapseShape, rw: ir.Rewriter) -> None:
    source = before_vague_cast(op.src)
    if source is None or (type_ := _collapsed_type(op, source.type.shape)) is None:
        return
    if type_ is op.type:
        rw.update(op, src=source)
    else:
        rw.replace(op, Cast(CollapseShape(source, op.reassociation, type_), op.type))


@ir.canonical_pattern
def expand_of_cast(op: ExpandShape, rw: ir.Rewriter) -> None:
    """Constant sizes enter the type in the groups whose total size the cast forgot."""
    source = before_vague_cast(op.src)
    if source is None:
        return
    sizes = refined_sizes(op.mixed_output_shape, op.result.type.shape)
    for total, group in zip(source.type.shape, op.reassociation, strict=True):
        if total != ir.DYNAMIC:
            sizes[group[0] : group[-1] + 1] = fold_constants([sizes[dim] for dim in group], is_valid_size)
    shape = static_part(sizes)
    collapsed = _collapsed_type(op, shape)
    if shape != op.result.type.shape and collapsed and compatible_shapes(collapsed, source.type):
        expand = ExpandShape.of(Cast(op.src, collapsed), op.reassociation, derived_type(collapsed, shape), sizes)
        rw.replace(op, Cast(expand, op.type))


# Concatenation


@ir.canonical_pattern
def concat_of_one(op: Concat, rw: ir.Rewriter) -> None:
    if len(op.inputs) == 1:
        rw.replace(op, Cast(op.inputs[0], op.type))


@ir.canonical_pattern
def share_sizes_between_inputs(op: Concat, rw: ir.Rewriter) -> None:
    shape = list(op.inferred_type.shape)
    for use, value in zip(op.uses, op.inputs, strict=True):
        shape[op.dim] = value.type.shape[op.dim]
        if (type_ := derived_type(value.type, shape)) is not value.type:
            rw.set_operand(use, Cast(value, type_))


@ir.canonical_pattern
def infer_concat_type(op: Concat, rw: ir.Rewriter) -> None:
    if not is_as_precise(op.type, inferred := op.inferred_type):
        rw.replace(op, Cast(Concat(op.inputs, inferred, op.dim), op.type))
