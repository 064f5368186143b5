"""Merging casts, and moving the sizes that they state into the ops around them."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.tensor.casts import Bitcast, Cast, before_vague_cast, cast_to, is_as_precise, skip_vague_casts
from refold.dialects.tensor.creation import Empty, Generate
from refold.dialects.tensor.slices import InsertSlice
from refold.extend import (
    DestinationStyle,
    MixedIndex,
    compatible_shapes,
    fold_constants,
    is_valid_size,
    merge_indices,
    split_indices,
)


def _checks_nothing_more(source: ir.TensorType, middle: ir.TensorType, result: ir.TensorType) -> bool:
    """Whether all that `middle` says of a tensor's shape follows from the other two types."""
    if not compatible_shapes(source, result):
        return False
    if not middle.has_rank:
        return True
    shapes = [type_.shape for type_ in (source, result) if type_.has_rank]
    return bool(shapes) and all(
        size in (ir.DYNAMIC, *others) for size, *others in zip(middle.shape, *shapes, strict=True)
    )


@ir.canonical_pattern
def merge_casts(op: Cast, rw: ir.Rewriter) -> None:
    first = op.source.defining_op
    if isinstance(first, Cast) and _checks_nothing_more(first.source.type, op.source.type, op.dest.type):
        rw.replace(op, Cast(first.source, op.type))


@ir.canonical_pattern
def merge_bitcasts(op: Bitcast, rw: ir.Rewriter) -> None:
    first = op.source.defining_op
    if isinstance(first, Bitcast) and compatible_shapes(first.source.type, op.type):
        rw.replace(op, Bitcast(first.source, op.type))


@ir.canonical_pattern
def update_before_vague_cast(op: DestinationStyle, rw: ir.Rewriter) -> None:
    # An `insert_slice` ties its source's type to its sizes, and a loop ties its operands' types to its arguments'.
    if isinstance(op, InsertSlice | ir.Loop) or not any(map(before_vague_cast, op.operands)):
        return
    copy = ir.clone(op)
    skip_vague_casts(copy)
    for result, destination in zip(copy.results, copy.destinations, strict=False):
        result.type = destination.value.type
    rw.insert(copy)
    rw.replace(op, [cast_to(new, old.type) for new, old in zip(copy.results, op.results, strict=True)])


def refined_sizes(sizes: Sequence[MixedIndex], shape: Sequence[int]) -> list[MixedIndex]:
    """`sizes`, with an integer wherever `shape` has one."""
    return [size if known == ir.DYNAMIC else known for size, known in zip(sizes, shape, strict=True)]


@ir.canonical_pattern
def cast_of_empty(op: Cast, rw: ir.Rewriter) -> None:
    empty = op.source.defining_op
    if isinstance(empty, Empty) and is_as_precise(op.type, empty.type):
        sizes = refined_sizes(merge_indices(empty.result.type.shape, empty.dynamic_sizes), op.dest.type.shape)
        rw.replace(op, Empty(split_indices(sizes)[0], op.type))


@ir.canonical_pattern
def constant_sizes_into_type(op: Empty | Generate, rw: ir.Rewriter) -> None:
    sizes, shape = split_indices(fold_constants(merge_indices(op.result.type.shape, op.operands), is_valid_size))
    type_ = op.result.type.replace(shape=shape)
    if type_ is not op.type:
        precise = Empty(sizes, type_) if isinstance(op, Empty) else Generate(sizes, type_, op.body.take_blocks())
        rw.replace(op, Cast(precise, op.type))
