"""Tiling a reduction so that each tile is parallel."""

from collections.abc import Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import scf
from refold.dialects.linalg.accumulation import Accumulation, accumulation, repeating_loops
from refold.dialects.linalg.base import IteratorType
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.primitives import Reduce
from refold.dialects.linalg.sizes import empty_tensor
from refold.dialects.linalg.structured import Body, Structured
from refold.dialects.linalg.table import Fill
from refold.dialects.linalg.tiling.parts import part_of
from refold.dialects.linalg.tiling.structured import is_sliceable, operand_tile, shift_indices
from refold.dialects.linalg.transforms.padding import constant_of
from refold.dialects.linalg.transforms.tiling import Update, loop_nest, plan, start_before


class TiledReduction(NamedTuple):
    """For each output, partial results start from a fill, are updated by `op` in the loops, and are then combined."""

    fills: Sequence[ir.Operation]
    op: ir.Operation
    combiners: Sequence[Reduce]
    loops: Sequence[scf.For | scf.Forall]


def _combining(found: Accumulation) -> Body:
    def body(builder: ir.Builder, part: ir.Value, total: ir.Value) -> ir.Value:
        combiner = ir.clone(found.combiner)
        combiner.set_operands([part, total])
        return builder.insert(combiner).results[0]

    return body


def tile_reduction(op: Structured, sizes: Sequence[int], rw: ir.Rewriter, loops: Sequence[int] = ()) -> TiledReduction:
    """Keep a partial result for each position in a tile of the reduction `loops`, by default of all that have a size.

    This changes the order in which floats are accumulated.
    """
    model, cut = plan(op, sizes, in_parallel=False)
    split = list(loops) or [loop for loop in cut if op.iterator_types[loop] is IteratorType.reduction]
    outputs, count = range(len(op.outputs)), len(op.inputs)
    sums = [found for output in outputs if (found := accumulation(op, output))]
    if op.is_on_buffers or len(sums) != len(outputs):
        raise op.error("cannot be split: each output must be a tensor that one associative op accumulates")
    is_reduced = all(loop in repeating_loops(op, output) for loop in split for output in outputs)
    if not split or not is_reduced or len(set(split) & cut.keys()) != len(split):
        raise op.error("cannot be split: that takes a size for loops that all outputs are reduced along")
    maps = op.indexing_maps
    if not all(is_sliceable(m, cut) for m in maps) or not all(m.is_projected_permutation() for m in maps[count:]):
        raise op.error("cannot be split: the elements that a tile reaches do not move with the tile")

    start_before(op, rw)
    whole = model.loop_sizes(rw)
    partial_maps = [map_.with_results([*map_.results, *map(ir.AffineDim, split)]) for map_ in maps[count:]]
    fills = []
    for found, map_ in zip(sums, partial_maps, strict=True):
        extents = [cut[loop] if loop in split else whole[loop] for loop in map_.dim_positions if loop is not None]
        empty = rw.value(empty_tensor(extents, found.term.type))
        fills.append(rw.insert(Fill.build([constant_of(found.neutral, found.term.type)], [empty], op.location)))
    kinds = [IteratorType.parallel if loop in split else kind for loop, kind in enumerate(op.iterator_types)]

    def body(at: ir.Tile, partial: Sequence[ir.Value]) -> tuple[ir.Operation, Sequence[Update]]:
        inputs = [
            part_of(rw, value, operand_tile(rw, value, map_, at)) if map_.results else value
            for value, map_ in zip(op.inputs, maps, strict=False)
        ]
        within = ir.Tile([0 if loop in split else offset for loop, offset in enumerate(at.offsets)], at.sizes)
        tiles = [operand_tile(rw, value, map_, within) for value, map_ in zip(partial, partial_maps, strict=True)]
        parts = [part_of(rw, value, tile) for value, tile in zip(partial, tiles, strict=True)]
        region, all_maps = ir.clone_region(op.regions[0]), [*maps[:count], *partial_maps]
        generic = rw.insert(Generic.build(inputs, parts, region, all_maps, kinds, op.location))
        shift_indices(generic, at.offsets)
        return generic, list(map(Update, generic.results, tiles))

    tiled = loop_nest(rw, whole, cut, [fill.results[0] for fill in fills], body)
    start_before(op, rw)
    combiners = []
    for found, partial, output in zip(sums, tiled.loops[0].results, op.outputs, strict=True):
        dims = range(output.type.rank, output.type.rank + len(split))
        combiners.append(rw.insert(Reduce.build([partial], [output], dims, _combining(found), op.location)))
    rw.replace(op, [combiner.results[0] for combiner in combiners])
    return TiledReduction(fills, tiled.op, combiners, tiled.loops)
