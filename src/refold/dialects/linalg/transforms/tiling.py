"""Computing an op tile by tile, in sequential or parallel loops."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, scf, tensor, vector
from refold.dialects.affine.index_arithmetic import evaluate, greatest, least
from refold.dialects.linalg.sizes import index_value
from refold.dialects.linalg.structured import Structured
from refold.extend import MixedIndex

_ONE = ir.AffineConstant(1)


class Tiled(NamedTuple):
    """The op that computes one tile, and the loops around it, outermost first."""

    op: ir.Operation
    loops: Sequence[scf.For | scf.Forall]
    writes_once: bool = False
    """Whether each element of the results is written by exactly one tile."""


class Update(NamedTuple):
    """A part of an output, and where it goes."""

    part: ir.Value
    tile: ir.Tile


TileBody = Callable[[ir.Tile, Sequence[ir.Value]], tuple[ir.Operation, Sequence[Update]]]
"""Builds one tile from the outputs so far."""


def start_before(op: ir.Operation, rw: ir.Rewriter) -> None:
    """New ops go before `op`, and have its location."""
    rw.position_before(op)
    rw.location = op.location


def plan(op: ir.Operation, sizes: Sequence[MixedIndex], in_parallel: bool) -> tuple[ir.Tiling, dict[int, MixedIndex]]:
    """The op's model and the size for each loop that is cut, unless tiling has to be refused."""
    model = ir.Tiling.model_of(op)
    if model is None:
        raise op.error("cannot be tiled: it does not implement Tiling")
    parallel = model.parallel_loops()
    cut = {loop: size for loop, size in enumerate(ir.fold_constants(sizes)) if size != 0}
    if any(loop >= len(parallel) for loop in cut):
        raise op.error(f"cannot be tiled by {len(sizes)} sizes: it has {len(parallel)} loops")
    if any(isinstance(size, int) and size < 0 for size in cut.values()):
        raise op.error("cannot be tiled by a negative size")
    if obstacle := model.obstacle(cut):
        raise op.error(f"cannot be tiled: {obstacle}")
    for loop, size in cut.items():
        if in_parallel and not parallel[loop]:
            raise op.error(f"cannot be tiled in parallel: the iterations of loop {loop} update the same elements")
        if isinstance(size, ir.Value) and not ir.Dominance().is_available(size, op):
            raise op.error(f"cannot be tiled: the size for loop {loop} is not defined before it")
    return model, cut


def tile(
    op: ir.Operation,
    sizes: Sequence[MixedIndex],
    rw: ir.Rewriter,
    order: Sequence[int] = (),
    scalable: Collection[int] = (),
) -> Tiled:
    """Replace `op` with a nest of `scf.for` over its tiles. A loop whose size is 0, or missing, is not cut.

    `order` lists the op's loops from the outermost one of the nest. The sizes of the `scalable` loops are multiplied
    by `vector.vscale`.
    """
    model, cut = plan(op, sizes, in_parallel=False)
    if sorted(order) != list(range(len(order))):
        raise op.error(f"cannot be tiled: {list(order)} is not an order of loops")
    nesting = [loop for loop in (*order, *range(len(order), len(sizes))) if loop in cut]
    if not nesting:
        return Tiled(op, [])
    start_before(op, rw)
    whole = model.loop_sizes(rw)
    outputs = model.initial_outputs(rw)
    for loop in sorted(cut.keys() & scalable):
        cut[loop] = rw.value(arith.MulI(index_value(rw, cut[loop]), vector.VScale()))
    tiled = loop_nest(rw, whole, {n: cut[n] for n in nesting}, outputs[: len(op.results)], _body(model, rw, outputs))
    parallel = model.parallel_loops()
    rw.replace(op, tiled.loops[0].results)
    return tiled._replace(writes_once=all(parallel[loop] for loop in cut) and _writes_everything(tiled.op))


def _writes_everything(op: ir.Operation) -> bool:
    maps = op.indexing_maps[len(op.inputs) :] if isinstance(op, Structured) else ()
    return all(map_.is_projected_permutation() for map_ in maps)


def loop_nest(
    rw: ir.Rewriter,
    whole: Sequence[MixedIndex],
    cut: dict[int, MixedIndex],
    outputs: Sequence[ir.Value],
    body: TileBody,
) -> Tiled:
    """Build an `scf.for` for each entry of `cut`, in its order, that carries the outputs."""
    starts, ends, steps = (
        [index_value(rw, bound) for bound in bounds]
        for bounds in ([0] * len(cut), [whole[n] for n in cut], cut.values())
    )
    loops: list[scf.For] = []
    for start, end, step in zip(starts, ends, steps, strict=True):
        loop = rw.insert(scf.For.build(start, end, step, outputs, location=rw.location))
        if loops and outputs:
            rw.insert(scf.Yield(loop.results))
        rw.position_at_start(loop.body)
        loops.append(loop)
        outputs = loop.iter_args
    counters = dict(zip(cut, (loop.induction_variable for loop in loops), strict=True))
    op, updates = body(_tile_at(rw, whole, cut, counters), outputs)
    if outputs:
        pairs = zip(updates, outputs, strict=True)
        rw.insert(scf.Yield([rw.value(tensor.InsertSlice.of(part, out, at.window)) for (part, at), out in pairs]))
    return Tiled(op, loops)


def _tile_at(
    rw: ir.Rewriter, whole: Sequence[MixedIndex], cut: dict[int, MixedIndex], counters: Mapping[int, ir.Value]
) -> ir.Tile:
    sizes = list(whole)
    for loop, size in cut.items():
        extent = ir.constant_index(whole[loop])
        if size == 1 or (isinstance(size, int) and extent is not None and extent % size == 0):
            sizes[loop] = size
        else:
            sizes[loop] = least(rw, lambda at, n, most: (n - at, most), counters[loop], whole[loop], size, symbols=2)
    return ir.Tile([counters.get(loop, 0) for loop in range(len(whole))], sizes)


def _body(model: ir.Tiling, rw: ir.Rewriter, initial: Sequence[ir.Value]) -> TileBody:
    def body(at: ir.Tile, outputs: Sequence[ir.Value]) -> tuple[ir.Operation, Sequence[Update]]:
        op, parts = model.compute_tile(rw, at, outputs or initial)
        return op, [Update(part, model.result_tile(rw, number, at)) for number, part in enumerate(parts)]

    return body


def tile_in_parallel(op: ir.Operation, sizes: Sequence[MixedIndex], rw: ir.Rewriter, unit_steps: bool = True) -> Tiled:
    """Replace `op` with an `scf.forall` over its tiles. It counts tiles, or without `unit_steps` their offsets."""
    model, cut = plan(op, sizes, in_parallel=True)
    if not cut:
        return Tiled(op, [])
    start_before(op, rw)
    whole, outputs = model.loop_sizes(rw), model.initial_outputs(rw)
    if unit_steps:
        grid = [ir.Bounds(0, evaluate(rw, lambda n, by: n.ceildiv(by), whole[n], by), 1) for n, by in cut.items()]
    else:
        grid = [ir.Bounds(0, whole[loop], size) for loop, size in cut.items()]
    tiled = _forall(model, rw, grid, outputs, lambda at: _tile_at(rw, whole, cut, dict(zip(cut, at, strict=True))))
    if unit_steps:
        rw.position_at_start(tiled.loops[0].body)
        for counter, size in zip(tiled.loops[0].induction_variables, cut.values(), strict=True):
            uses, offset = counter.uses, evaluate(rw, lambda n, by: n * by, counter, size)
            rw.replace_uses(counter, index_value(rw, offset), uses.__contains__)
    return tiled


def tile_among_threads(op: ir.Operation, counts: Sequence[MixedIndex], rw: ir.Rewriter) -> Tiled:
    """Replace `op` with an `scf.forall` that cuts each loop into at most so many tiles of equal size."""
    model, cut = plan(op, counts, in_parallel=True)
    if not cut:
        return Tiled(op, [])
    start_before(op, rw)
    whole = model.loop_sizes(rw)
    if not (isinstance(op, Structured) and all(map_.is_projected_permutation(True) for map_ in op.indexing_maps)):
        # The last threads may have no iterations, and for those only a plain index gives a valid slice.
        pairs = zip(whole, ir.fold_constants(counts), strict=False)
        sizes = [count and greatest(rw, lambda n, by: (n.ceildiv(by), _ONE), size, count) for size, count in pairs]
        return tile_in_parallel(op, sizes, rw)
    outputs = model.initial_outputs(rw)

    def share(threads: Sequence[ir.Value]) -> ir.Tile:
        offsets: list[MixedIndex] = [0] * len(whole)
        sizes = list(whole)
        for (loop, count), thread in zip(cut.items(), threads, strict=True):
            size = sizes[loop] = evaluate(rw, lambda n, by: n.ceildiv(by), whole[loop], count)
            offsets[loop] = evaluate(rw, lambda n, by: n * by, thread, size)
            excess = evaluate(rw, lambda n, by, all_: n * by - all_, count, size, whole[loop])
            if excess != 0:
                sizes[loop] = least(rw, lambda at, n, most: (n - at, most), offsets[loop], whole[loop], size)
            if not (isinstance(excess, int) and isinstance(size, int) and excess < size):
                sizes[loop] = greatest(rw, lambda n: (ir.AffineConstant(0), n), sizes[loop])
        return ir.Tile(offsets, sizes)

    return _forall(model, rw, [ir.Bounds(0, count, 1) for count in cut.values()], outputs, share)


def _forall(
    model: ir.Tiling,
    rw: ir.Rewriter,
    grid: Sequence[ir.Bounds],
    outputs: Sequence[ir.Value],
    tile_at: Callable[[Sequence[ir.Value]], ir.Tile],
) -> Tiled:
    loop = rw.insert(scf.Forall.build(grid, outputs[: len(model.op.results)], location=rw.location))
    rw.position_at_start(loop.body)
    op, updates = _body(model, rw, outputs)(tile_at(loop.induction_variables), loop.output_args)
    rw.position_at_end(loop.body.terminator.regions[0].entry)
    for (part, at), output in zip(updates, loop.output_args, strict=True):
        rw.insert(tensor.ParallelInsertSlice.of(part, output, at.window))
    rw.replace(model.op, loop.results)
    return Tiled(op, [loop], _writes_everything(op))
