"""Tiles of a padded tensor."""

from collections.abc import Collection, Sequence
from operator import sub

import refold.extend as ir
from refold.dialects import arith, scf
from refold.dialects.affine.index_arithmetic import evaluate, greatest, least
from refold.dialects.tensor.creation import Empty, Generate
from refold.dialects.tensor.padding import Pad
from refold.dialects.tensor.shapes import Dim
from refold.dialects.tensor.windows import cast_to, padded, slice_of, yielding
from refold.extend import MixedIndex


@ir.implements(ir.Tiling, Pad)
class _PadTiling(ir.Tiling):
    op: Pad

    def parallel_loops(self) -> Sequence[bool]:
        return [True] * self.op.source.type.rank

    def _source_size(self, builder: ir.Builder, dim: int) -> MixedIndex:
        size = self.op.source.type.shape[dim]
        return size if size != ir.DYNAMIC else builder.value(Dim(self.op.source, arith.Constant.of(dim)))

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        sides = zip(self.op.result.type.shape, self.op.mixed_low, self.op.mixed_high, strict=True)
        return [
            evaluate(builder, lambda a, b, c: a + b + c, self._source_size(builder, dim), low, high)
            if size == ir.DYNAMIC
            else size
            for dim, (size, low, high) in enumerate(sides)
        ]

    def initial_outputs(self, builder: ir.Builder) -> Sequence[ir.Value]:
        sizes = zip(self.loop_sizes(builder), self.op.result.type.shape, strict=True)
        dynamic = [_as_value(size) for size, static in sizes if static == ir.DYNAMIC]
        return [builder.value(Empty(dynamic, self.op.type))]

    def obstacle(self, cut: Collection[int]) -> str | None:
        if any((ir.constant_index(amount) or 0) < 0 for amount in self.op.mixed_low + self.op.mixed_high):
            return "its padding is negative"
        return "its padding is not one value" if self.op.uniform_padding is None else None

    def iterations_for(self, builder: ir.Builder, number: int, part: ir.Tile) -> ir.Tile | None:
        return part

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        """A padded slice. Where that would be empty, the tile is generated instead."""
        op, value = self.op, self.op.uniform_padding
        assert value is not None
        if value.region is op.region and value.defining_op is not None:
            value = builder.insert(ir.clone(value.defining_op)).results[0]
        spans: list[Sequence[MixedIndex]] = []
        is_empty: ir.Value | None = None
        for dim, (offset, size, low, high) in enumerate(zip(*tile, op.mixed_low, op.mixed_high, strict=True)):
            whole = self._source_size(builder, dim)
            if ir.constant_index(low) == ir.constant_index(high) == 0:
                spans.append((offset, size, 0, 0))
                continue
            before, start, length = _overlap(builder, offset, size, low, whole)
            test = builder.value(arith.CmpI(arith.CmpIPredicate.eq, _as_value(length), arith.Constant.of(0)))
            is_empty = test if is_empty is None else builder.value(arith.OrI(test, is_empty))
            has_high = ir.constant_index(high) != 0
            after = evaluate(builder, sub, evaluate(builder, sub, size, length), before) if has_high else 0
            spans.append((start, length, before, after))
        starts, lengths, lows, highs = ([span[part] for span in spans] for part in range(4))
        dynamic, shape = ir.split_indices(tile.sizes)
        type_ = op.result.type.replace(shape=shape)

        def from_source() -> ir.ComputedTile:
            pad = padded(builder, builder.value(slice_of(op.source, ir.Tile(starts, lengths))), lows, highs, value)
            pad.nofold = op.nofold
            return ir.ComputedTile(pad.set_attributes(op.attributes), [cast_to(builder, pad.result, type_)])

        if is_empty is None:
            return from_source()
        choice = scf.branch(builder, is_empty, [type_])
        with choice.then():
            choice.yield_(Generate(dynamic, type_, yielding(value, type_.rank, op.location)))
        with choice.otherwise():
            computed = from_source()
            choice.yield_(*computed.parts)
        return ir.ComputedTile(computed.op, choice.results)


def _as_value(index: MixedIndex) -> ir.ValueLike:
    return arith.Constant.of(index) if isinstance(index, int) else index


def _overlap(
    builder: ir.Builder, offset: MixedIndex, size: MixedIndex, low: MixedIndex, whole: MixedIndex
) -> tuple[MixedIndex, MixedIndex, MixedIndex]:
    """The padding at the start of a tile, and the start and the length of what it has of the source."""
    zero, has_low = ir.AffineConstant(0), ir.constant_index(low) != 0
    before = greatest(builder, lambda a, b: (zero, a - b), low, offset) if has_low else 0
    start = greatest(builder, lambda a, b: (a - b, zero), offset, low) if has_low else offset
    start = least(builder, lambda a, b: (a, b), start, whole)
    length = least(builder, lambda n, at, k, b: (n - at, k - b), whole, start, size, before)
    return before, start, greatest(builder, lambda n: (n, zero), length) if has_low else length
