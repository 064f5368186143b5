"""Dropping the loops that run once, and the dimensions of size 1 that they index."""

from collections.abc import Sequence
from typing import cast

import refold.extend as ir
from refold.dialects import arith, memref, tensor
from refold.dialects.linalg.base import shape_of
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.rules import fills
from refold.dialects.linalg.sizes import empty_tensor, index_value, result_size, result_sizes, sizes_of
from refold.dialects.linalg.structured import Index
from refold.dialects.linalg.transforms.expansion import pad_like
from refold.dialects.linalg.transforms.operands import bound_all_loops, read_outputs_as_inputs
from refold.extend import MixedIndex, Reassociation, without_positions


def _groups_without(rank: int, dropped: Sequence[int]) -> Reassociation:
    """Each dropped dimension joins the one before it; those in front join the first that stays."""
    starts = [dim for dim in range(rank) if dim not in dropped]
    return tuple(tuple(range(*ends)) for ends in zip([0, *starts[1:]], [*starts[1:], rank], strict=True) if starts)


def _whole(rw: ir.Rewriter, value: ir.Value) -> ir.Window:
    sizes = sizes_of(rw, value)
    return ir.Window([0] * len(sizes), sizes, [1] * len(sizes))


def _squeezed(rw: ir.Rewriter, value: ir.Value, dropped: Sequence[int], by_slices: bool) -> ir.Value:
    type_ = value.type
    if not dropped or not isinstance(type_, ir.RankedTensorType | ir.MemRefType):
        return value
    shape = tuple(without_positions(type_.shape, dropped))
    is_tensor, smaller = isinstance(type_, ir.RankedTensorType), type_.replace(shape=shape)
    if not by_slices:
        collapse = tensor.CollapseShape if is_tensor else memref.CollapseShape
        return rw.value(collapse(value, _groups_without(type_.rank, dropped), smaller))
    if isinstance(type_, ir.RankedTensorType):
        return rw.value(tensor.ExtractSlice.of(value, _whole(rw, value), smaller))
    return rw.value(memref.SubView.of(cast("ir.Value[ir.MemRefType]", value), _whole(rw, value), dropped))


def _unsqueezed(rw: ir.Rewriter, value: ir.Value, like: ir.Value, dropped: Sequence[int], by_slices: bool) -> ir.Value:
    """`value` in the shape of `like`, which has the dimensions `dropped` besides."""
    if not dropped:
        return value
    if by_slices:
        return rw.value(tensor.InsertSlice.of(value, like, _whole(rw, like)))
    rank, kept = len(shape_of(like.type)), iter(sizes_of(rw, value))
    sizes = [1 if dim in dropped else next(kept) for dim in range(rank)]
    return rw.value(tensor.ExpandShape.of(value, _groups_without(rank, dropped), like.type, sizes))


def _can_squeeze(type_: ir.Type) -> bool:
    return getattr(type_, "encoding", None) is None and getattr(type_, "layout", None) is None


def drop_unit_dims(op: Generic, rw: ir.Rewriter, by_slices: bool = False) -> Generic | None:
    """Replace `op` with one that has no loops of size 1, between reshapes or slices. None if nothing would change."""
    units = [loop for loop, size in enumerate(op.static_loop_sizes) if size == 1]
    maps, dropped = [], []
    for map_, type_ in zip(op.indexing_maps, op.operand_types, strict=True):
        map_, shape = map_.drop_inputs(units), shape_of(type_)
        dropped.append([dim for dim in map_.broadcast_results if shape[dim] == 1])
        if dropped[-1] and not _can_squeeze(type_):
            return None
        maps.append(map_.drop_results(dropped[-1]))
    iterators = without_positions(op.iterator_types, units)
    if tuple(maps) == op.indexing_maps or not bound_all_loops(maps, len(iterators)):
        return None
    with rw.keep_position():
        rw.position_before(op)
        rw.location, count = op.location, len(op.inputs)
        values = [_squeezed(rw, value, dims, by_slices) for value, dims in zip(op.operands, dropped, strict=True)]
        for query in op.index_ops:
            if query.dim in units:
                rw.replace(query, arith.Constant.of(0))
            elif skipped := sum(loop < query.dim for loop in units):
                rw.replace(query, Index(query.dim - skipped))
        new = rw.insert(Generic.build(values[:count], values[count:], op.region.take_blocks(), maps, iterators))
        parts = zip(new.results, op.outputs, dropped[count:], strict=False)
        rw.replace(op, [_unsqueezed(rw, *part, by_slices) for part in parts])
    return new


def _drop_unit_dims_of_pad(op: tensor.Pad, rw: ir.Rewriter, by_slices: bool) -> None:
    sides, type_ = zip(op.source.type.shape, op.mixed_low, op.mixed_high, strict=True), op.result.type
    dropped = [
        dim for dim, (size, *amounts) in enumerate(sides) if size == 1 and {*map(ir.constant_index, amounts)} == {0}
    ]
    if not dropped or op.uniform_padding is None or not (_can_squeeze(type_) and _can_squeeze(op.source.type)):
        return
    rw.position_before(op)
    rw.location = op.location
    low, high = without_positions(op.mixed_low, dropped), without_positions(op.mixed_high, dropped)
    smaller = type_.replace(shape=tuple(without_positions(type_.shape, dropped)))
    padded = rw.value(pad_like(op, _squeezed(rw, op.source, dropped, by_slices), low, high, smaller))
    like = rw.value(empty_tensor(result_sizes(rw, op.result), type_.element_type)) if by_slices else op.result
    rw.replace(op, _unsqueezed(rw, padded, like, dropped, by_slices))


def _unit_groups(sizes: Sequence[MixedIndex]) -> Reassociation:
    """Each size of 1 joins the next other size; those at the end join the last."""
    ends = [dim + 1 for dim, size in enumerate(sizes) if size != 1][:-1]
    bounds = zip([0, *ends], [*ends, len(sizes)], strict=True)
    return tuple(tuple(range(*each)) for each in bounds) if any(size != 1 for size in sizes) else ()


@ir.pattern
def extract_without_unit_dims(op: tensor.ExtractSlice, rw: ir.Rewriter) -> None:
    shape = op.part.shape
    if 1 in shape:
        part = tensor.ExtractSlice.of(op.source, op.window, op.part.replace(shape=tuple(n for n in shape if n != 1)))
        kept = iter(sizes_of(rw, rw.value(part)))
        sizes = [1 if size == 1 else next(kept) for size in shape]
        rw.replace(op, tensor.ExpandShape.of(part, _unit_groups(shape), op.type, sizes))


@ir.pattern
def insert_without_unit_dims(op: tensor.InsertSlice | tensor.ParallelInsertSlice, rw: ir.Rewriter) -> None:
    shape = op.part.shape
    if 1 in shape:
        rw.position_before(op if isinstance(op, tensor.InsertSlice) else op.parent_op or op)
        smaller = op.part.replace(shape=tuple(size for size in shape if size != 1))
        source = rw.value(tensor.CollapseShape(op.source, _unit_groups(shape), smaller))
        rw.replace(op, type(op).of(source, op.dest, op.window))


@ir.pattern
def part_of_empty(op: tensor.ExtractSlice | tensor.CollapseShape | tensor.ExpandShape, rw: ir.Rewriter) -> None:
    if not isinstance(op.operand(0).defining_op, tensor.Empty):
        return
    type_ = op.result.type
    if len(sizes := result_sizes(rw, op.result)) == type_.rank:
        rw.replace(op, tensor.cast_to(empty_tensor(sizes, type_.element_type, type_.encoding).result, type_))


@ir.pattern
def size_from_operands(op: tensor.Dim, rw: ir.Rewriter) -> None:
    if op.known_dimension is not None and (size := result_size(rw, op.source, op.known_dimension)) is not None:
        rw.replace(op, index_value(rw, size))


_DROPPING = ir.PassStep(drop_unit_dims)


class FoldUnitExtentDims(ir.Pass, name="linalg-fold-unit-extent-dims"):
    """Remove loops and dimensions of size 1 from `linalg.generic` and `tensor.pad`, through reshapes or slices."""

    use_rank_reducing_slices: bool = False

    def run(self, op: ir.Operation) -> None:
        rw, by_slices = ir.Rewriter(), self.use_rank_reducing_slices
        for inner in op.walk_post_order():
            if isinstance(inner, Generic | tensor.Pad) and inner is not op and rw.begin(_DROPPING, inner):
                if isinstance(inner, Generic):
                    drop_unit_dims(inner, rw, by_slices)
                else:
                    _drop_unit_dims_of_pad(inner, rw, by_slices)
                rw.end()
        own = [read_outputs_as_inputs, *fills.PATTERNS, part_of_empty, size_from_operands]
        if by_slices:
            patterns = ir.with_canonical_patterns(own, tensor.Empty)
        else:
            own += extract_without_unit_dims, insert_without_unit_dims
            patterns = ir.with_canonical_patterns(own, tensor.Empty, tensor.CollapseShape, tensor.ExpandShape)
        ir.apply_greedily(op, patterns, top_down=False, region_simplify="aggressive")
