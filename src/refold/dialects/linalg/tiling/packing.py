"""Tiles of `linalg.pack`, whose loops count its packed tiles, and of `linalg.unpack`, whose loops count elements."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, scf
from refold.dialects.affine.index_arithmetic import evaluate, least
from refold.dialects.common.index_bounds import upper_bound
from refold.dialects.linalg.packing import Pack, UnPack
from refold.dialects.linalg.sizes import empty_tensor, index_value, sizes_of
from refold.dialects.linalg.tiling.parts import computed_on, part_of
from refold.extend import MixedIndex


@ir.implements(ir.Tiling, Pack)
class _PackTiling(ir.Tiling):
    op: Pack

    def parallel_loops(self) -> Sequence[bool]:
        return [True] * self.op.plain_type.rank

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        return sizes_of(builder, self.op.dest)[: self.op.plain_type.rank]

    def _packed_tile(self, builder: ir.Builder, packed: ir.Value, tile: ir.Tile) -> ir.Tile:
        inner = sizes_of(builder, packed)[len(tile.sizes) :]
        return ir.Tile([*tile.offsets, *[0] * len(inner)], [*tile.sizes, *inner])

    def result_tile(self, builder: ir.Builder, number: int, tile: ir.Tile) -> ir.Tile:
        return self._packed_tile(builder, self.op.dest, tile)

    def iterations_for(self, builder: ir.Builder, number: int, part: ir.Tile) -> ir.Tile | None:
        rank = self.op.plain_type.rank
        inner = zip(part.offsets[rank:], part.sizes[rank:], self.op.mixed_tiles, strict=True)
        if all(ir.constant_index(offset) == 0 and ir.same_index(size, whole) for offset, size, whole in inner):
            return ir.Tile(part.offsets[:rank], part.sizes[:rank])
        return None

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        op = self.op
        factors = dict(zip(op.inner_dims_pos, op.mixed_tiles, strict=True))
        offsets, sizes = [], []
        for dim, whole in enumerate(sizes_of(builder, op.source)):
            loop, factor = op.outer_order.index(dim), factors.get(dim, 1)
            offset, size = tile.offsets[loop], tile.sizes[loop]
            if dim in factors:
                offset, size = (evaluate(builder, lambda n, by: n * by, n, factor) for n in (offset, size))
            if op.padding_value is not None:
                size = least(builder, lambda a, b: (a, b), size, evaluate(builder, lambda n, at: n - at, whole, offset))
            offsets.append(offset)
            sizes.append(size)
        source = part_of(builder, op.source, ir.Tile(offsets, sizes))
        dest = part_of(builder, outputs[0], self._packed_tile(builder, outputs[0], tile))
        return computed_on(builder, op, [source, dest, *op.operands[2:]])


def _is_multiple(index: MixedIndex, factor: int) -> bool:
    if (known := ir.constant_index(index)) is not None:
        return known % factor == 0
    assert isinstance(index, ir.Value)
    op, owner = index.defining_op, index.block and index.block.parent_op
    if op is not None:
        return op.name == "affine.apply" and op.map.results[0].is_multiple_of(factor)  # type: ignore[attr-defined]
    if not isinstance(owner, scf.For | scf.Forall) or index not in owner.induction_variables:
        return False
    lower, _, step = (owner.loop_bounds() or ())[index.index]
    return _is_multiple(lower, factor) and _is_multiple(step, factor)


@ir.implements(ir.Tiling, UnPack)
class _UnPackTiling(ir.Tiling):
    op: UnPack

    def parallel_loops(self) -> Sequence[bool]:
        return [True] * self.op.plain_type.rank

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        return sizes_of(builder, self.op.dest)

    def iterations_for(self, builder: ir.Builder, number: int, part: ir.Tile) -> ir.Tile | None:
        return part

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        """A tile that may start inside a packed one is cut out of all the packed ones that it touches."""
        op = self.op
        factors = dict(zip(op.inner_dims_pos, op.mixed_tiles, strict=True))
        firsts, counts, extents = list(tile.offsets), list(tile.sizes), list(tile.sizes)
        skipped: list[MixedIndex] = [0] * len(firsts)
        is_aligned = True
        for dim, factor in sorted(factors.items()):
            offset, size, known = tile.offsets[dim], tile.sizes[dim], ir.constant_index(factor)
            firsts[dim] = evaluate(builder, lambda at, by: at // by, offset, factor)
            if known and _is_multiple(offset, known):
                is_one = upper_bound(size) == known
                counts[dim] = 1 if is_one else evaluate(builder, lambda n, by: n.ceildiv(by), size, factor)
                continue
            is_aligned, step = False, index_value(builder, factor)
            skipped[dim] = evaluate(builder, lambda at, by: at % by, offset, factor)
            counts[dim] = evaluate(builder, lambda at, n, by: (at + n - 1) // by - at // by + 1, offset, size, factor)
            extents[dim] = builder.value(arith.MulI(index_value(builder, counts[dim]), step))
        offsets = [*(firsts[dim] for dim in op.outer_order), *[0] * len(factors)]
        source = part_of(builder, op.source, ir.Tile(offsets, [*(counts[n] for n in op.outer_order), *op.mixed_tiles]))
        if is_aligned:
            return computed_on(builder, op, [source, part_of(builder, outputs[0], tile), *op.inner_tiles])
        dest = builder.value(empty_tensor(extents, op.dest.type.element_type))
        copy, (wider,) = computed_on(builder, op, [source, dest, *op.inner_tiles])
        return ir.ComputedTile(copy, [part_of(builder, wider, ir.Tile(skipped, tile.sizes))])
