"""Tiles of softmax and of the steps of Winograd's convolution."""

from collections.abc import Collection, Sequence
from typing import ClassVar

import refold.extend as ir
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.linalg.composites import (
    Softmax,
    Winograd,
    WinogradFilterTransform,
    WinogradInputTransform,
    WinogradOutputTransform,
)
from refold.dialects.linalg.sizes import size_of, sizes_of
from refold.dialects.linalg.tiling.parts import computed_on, part_of
from refold.extend import MixedIndex


@ir.implements(ir.Tiling, Softmax)
class _SoftmaxTiling(ir.Tiling):
    op: Softmax

    def parallel_loops(self) -> Sequence[bool]:
        return [dim != self.op.dimension for dim in range(self.op.input.type.rank)]

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        return sizes_of(builder, self.op.input)

    def obstacle(self, cut: Collection[int]) -> str | None:
        return f"each result depends on all of dimension {self.op.dimension}" if self.op.dimension in cut else None

    def iterations_for(self, builder: ir.Builder, number: int, part: ir.Tile) -> ir.Tile | None:
        dim = self.op.dimension
        return part if ir.same_index(part.sizes[dim], size_of(builder, self.op.input, dim)) else None

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        return computed_on(builder, self.op, [part_of(builder, whole, tile) for whole in (self.op.input, *outputs)])


class _WinogradTiling(ir.Tiling):
    op: Winograd

    within_tiles: ClassVar[set[int]] = {0, 1}

    @property
    def looped(self) -> ir.Value[ir.RankedTensorType]:
        """The operand whose dimensions are the loops."""
        return self.op.input

    def input_tile(self, builder: ir.Builder, tile: ir.Tile) -> ir.Tile:
        return tile

    def parallel_loops(self) -> Sequence[bool]:
        return [True] * self.looped.type.rank

    def loop_sizes(self, builder: ir.Builder) -> Sequence[MixedIndex]:
        return sizes_of(builder, self.looped)

    def obstacle(self, cut: Collection[int]) -> str | None:
        return "it transforms whole tiles" if self.within_tiles.intersection(cut) else None

    def compute_tile(self, builder: ir.Builder, tile: ir.Tile, outputs: Sequence[ir.Value]) -> ir.ComputedTile:
        source = part_of(builder, self.op.input, self.input_tile(builder, tile))
        return computed_on(builder, self.op, [source, part_of(builder, outputs[0], self.result_tile(builder, 0, tile))])

    def image_tile(self, builder: ir.Builder, tile: ir.Tile, overlap: int) -> ir.Tile:
        """From (alpha, alpha, tiles in H, tiles in W, N, C) to (N, H, W, C)."""
        offsets, sizes, step = list(tile.offsets[2:4]), list(tile.sizes[2:4]), self.op.fmr.m
        for dim, alpha in enumerate(self.looped.type.shape[:2]):
            if alpha != 1:
                offsets[dim] = evaluate(builder, lambda at: at * step, offsets[dim])
                sizes[dim] = evaluate(builder, lambda count: count * step + overlap, sizes[dim])
        return ir.Tile([tile.offsets[4], *offsets, tile.offsets[5]], [tile.sizes[4], *sizes, tile.sizes[5]])


@ir.implements(ir.Tiling, WinogradFilterTransform)
class _FilterTiling(_WinogradTiling):
    within_tiles: ClassVar[set[int]] = {1, 2}

    def result_tile(self, builder: ir.Builder, number: int, tile: ir.Tile) -> ir.Tile:
        alphas = [size_of(builder, self.op.output, dim) for dim in (0, 1)]
        return ir.Tile([0, 0, tile.offsets[3], tile.offsets[0]], [*alphas, tile.sizes[3], tile.sizes[0]])


@ir.implements(ir.Tiling, WinogradInputTransform)
class _InputTiling(_WinogradTiling):
    @property
    def looped(self) -> ir.Value[ir.RankedTensorType]:
        return self.op.output

    def input_tile(self, builder: ir.Builder, tile: ir.Tile) -> ir.Tile:
        return self.image_tile(builder, tile, self.op.fmr.r - 1)


@ir.implements(ir.Tiling, WinogradOutputTransform)
class _OutputTiling(_WinogradTiling):
    def result_tile(self, builder: ir.Builder, number: int, tile: ir.Tile) -> ir.Tile:
        return self.image_tile(builder, tile, 0)
