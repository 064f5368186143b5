"""Tiles of structured ops."""

from collections.abc import Collection, Sequence

import refold.extend as ir
from refold.dialects import affine, memref, tensor
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.linalg.accumulation import ordered_loops, repeating_loops
from refold.dialects.linalg.base import IteratorType, shape_of
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.sizes import index_value, size_of, sizes_of
from refold.dialects.linalg.structured import Index, Structured, first_uses
from refold.dialects.linalg.tiling.parts import copy_on, part_of
from refold.extend import MixedIndex


def moves_with_tile(expr: ir.AffineExpr) -> bool:
    """Whether a tile's indices are those of the first tile plus an offset that is not negative."""
    linear = ir.linear_terms(expr)
    return linear is not None and linear[1] >= 0 and all(factor > 0 for factor in linear[0].values())


def is_sliceable(map_: ir.AffineMap, cut: Collection[int]) -> bool:
    return all(moves_with_tile(expr) or not any(expr.uses(ir.AffineDim(n)) for n in cut) for expr in map_.results)


def _cut_loops(tile: ir.Tile) -> list[int]:
    return [loop for loop, offset in enumerate(tile.offsets) if ir.constant_index(offset) != 0]


def operand_tile(builder: ir.Builder, value: ir.Value, map_: ir.AffineMap, tile: ir.Tile) -> ir.Tile:
    """The part of an operand that the iterations reach, which `map_` indexes from its own start."""
    offsets: list[MixedIndex] = []
    sizes: list[MixedIndex] = []
    for dim, expr in enumerate(map_.results):
        if not expr.inputs() or not moves_with_tile(expr):
            offsets.append(0)
            sizes.append(size_of(builder, value, dim))
            continue
        start = expr.evaluate([0] * map_.num_dims) or 0
        last = expr.substitute({loop: loop - 1 for loop in expr.inputs()})
        offsets.append(affine.composed_apply(builder, map_.with_results([expr - start]), tile.offsets))
        sizes.append(affine.composed_apply(builder, map_.with_results([last + 1]), tile.sizes))
    return ir.Tile(offsets, sizes)


def shift_indices(op: Structured, offsets: Sequence[MixedIndex]) -> None:
    """Make each `linalg.index` of a new op count from the start of the whole loop."""
    for index in op.index_ops:
        builder, uses = ir.Builder(location=index.location), index.result.uses
        builder.position_after(index)
        shifted = index_value(builder, evaluate(builder, lambda i, at: i + at, index.result, offsets[index.dim]))
        for use in uses:
            use.set(shifted)


def _reading_by_index(builder: ir.Builder, op: Structured, whole: Collection[int], parts: list[ir.Value]) -> Generic:
    """A copy of `op` on `parts`, whose body itself fetches the elements of the inputs numbered in `whole`."""
    region, maps = ir.clone_region(op.regions[0]), op.indexing_maps
    inputs, outputs = ir.without_positions(parts[: len(op.inputs)], whole), parts[len(op.inputs) :]
    kept = ir.without_positions(maps, whole)
    copy = builder.insert(Generic.build(inputs, outputs, region, kept, op.iterator_types, op.location))
    inner = ir.Builder(location=op.location)
    inner.position_at_start(copy.body)
    indices = [inner.value(Index(loop)) for loop in range(op.loop_count)]
    for number in whole:
        places = [affine.composed_apply(inner, maps[number].with_results([e]), indices) for e in maps[number].results]
        fetch = tensor.Extract if op.is_on_tensors else memref.Load
        element = inner.value(fetch(op.operand(number), [index_value(inner, place) for place in places]))
        copy.body.arguments[number].replace_all_uses_with(element)
    copy.body.erase_arguments(sorted(whole))
    return copy.set_attributes(op.attributes)


@ir.implements(ir.Tiling, Structured)
class _StructuredTiling(ir.Tiling):
    op: Structured

    def parallel_loops(self) -> Sequence[bool]:
        op = self.op
        repeating = {loop for output in range(len(op.outputs)) for loop in repeating_loops(op, output)}
        return [kind is IteratorType.parallel and n not in repeating for n, kind in enumerate(op.iterator_types)]

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        sizes = [sizes_of(builder, operand) for operand in self.op.operands]
        return [sizes[number][dim] for number, dim in self.op.loop_sources]

    def _unsliceable(self, cut: Collection[int]) -> list[int]:
        return [number for number, map_ in enumerate(self.op.indexing_maps) if not is_sliceable(map_, cut)]

    def obstacle(self, cut: Collection[int]) -> str | None:
        op, whole = self.op, self._unsliceable(cut)
        if any(loop in cut for loop in ordered_loops(op)[1:]):
            return "its result depends on the order of its reduction loops, which tiles would change"
        is_bounded = len(first_uses(ir.without_positions(op.indexing_maps, whole))) == op.loop_count
        if whole and (whole[-1] >= len(op.inputs) or not is_bounded):
            return f"the elements of operand #{whole[-1]} that a tile reaches do not move with the tile"
        return None

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        op, whole = self.op, self._unsliceable(_cut_loops(tile))
        operands = [*op.inputs, *outputs]
        tiles = {
            number: operand_tile(builder, value, map_, tile)
            for number, (value, map_) in enumerate(zip(operands, op.indexing_maps, strict=True))
            if number not in whole
            and (any(expr.inputs() for expr in map_.results) or (number >= len(op.inputs) and op.is_on_tensors))
        }
        parts = [part_of(builder, value, tiles[n]) if n in tiles else value for n, value in enumerate(operands)]
        copy = _reading_by_index(builder, op, whole, parts) if whole else copy_on(builder, op, parts)
        shift_indices(copy, tile.offsets)
        return ir.ComputedTile(copy, copy.results)

    def result_tile(self, builder: ir.Builder, number: int, tile: ir.Tile) -> ir.Tile:
        use = self.op.destinations[number]
        return operand_tile(builder, use.value, self.op.indexing_maps[use.index], tile)

    def iterations_for(self, builder: ir.Builder, number: int, part: ir.Tile) -> ir.Tile | None:
        use = self.op.destinations[number]
        map_ = self.op.indexing_maps[use.index]
        zeros = [size for size, loop in zip(shape_of(use.value.type), map_.dim_positions, strict=True) if loop is None]
        if not map_.is_projected_permutation(allow_zeros=True) or any(size != 1 for size in zeros):
            return None
        offsets: list[MixedIndex] = [0] * self.op.loop_count
        sizes = list(self.loop_sizes(builder))
        for loop, offset, size in zip(map_.dim_positions, *part, strict=True):
            if loop is not None:
                offsets[loop], sizes[loop] = offset, size
        # The other outputs may feed this one, and would lack what the other tiles add to them.
        others = {loop for output in range(len(self.op.outputs)) for loop in repeating_loops(self.op, output)}
        return None if others.intersection(_cut_loops(ir.Tile(offsets, sizes))) else ir.Tile(offsets, sizes)
