"""Structured ops on memrefs, as nests of loops around their bodies."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any, ClassVar

import refold.extend as ir
from refold.dialects import affine, arith, linalg, memref, scf, tensor


class Loops:
    """A way to write loops and the accesses inside them; by default `scf.for`."""

    load: ClassVar[Any] = memref.Load
    store: ClassVar[Any] = memref.Store

    def enter(self, builder: ir.Builder, op: linalg.Structured, bounds: Sequence[Sequence[ir.Value]]) -> list[ir.Value]:
        """Insert a loop for each lower bound, upper bound and step, move into the innermost, and give the indices."""
        loops = [scf.For.build(lower, upper, step, location=op.location) for lower, upper, step in bounds]
        return [_enter(builder, loop)[0] for loop in loops]


class ParallelLoops(Loops):
    """One `scf.parallel` for each run of parallel loops."""

    def enter(self, builder: ir.Builder, op: linalg.Structured, bounds: Sequence[Sequence[ir.Value]]) -> list[ir.Value]:
        indices: list[ir.Value] = []
        for kind, run in groupby(zip(op.iterator_types, bounds, strict=True), lambda loop: loop[0]):
            own = [each for _, each in run]
            if kind is linalg.IteratorType.parallel:
                lower, upper, step = zip(*own, strict=True)
                indices += _enter(builder, scf.Parallel.build(lower, upper, step, location=op.location))
            else:
                indices += super().enter(builder, op, own)
        return indices


class AffineLoops(Loops):
    """`affine.for`, `affine.load` and `affine.store`."""

    @staticmethod
    def load(buffer: ir.Value[ir.MemRefType], indices: Sequence[ir.Value]) -> affine.Load:
        return affine.Load(buffer, ir.AffineMap.identity(len(indices)), indices, buffer.type.element_type)

    @staticmethod
    def store(value: ir.Value, buffer: ir.Value, indices: Sequence[ir.Value]) -> affine.Store:
        return affine.Store(value, buffer, ir.AffineMap.identity(len(indices)), indices)

    def enter(self, builder: ir.Builder, op: linalg.Structured, bounds: Sequence[Sequence[ir.Value]]) -> list[ir.Value]:
        indices: list[ir.Value] = []
        for _, size, _ in bounds:
            known = ir.constant(size)
            upper = (ir.AffineMap.identity(1), [size]) if known is None else (ir.AffineMap.constant(known), [])
            body = ir.Block([ir.index], op.location)
            body.append(affine.Yield().at(op.location))
            indices += _enter(builder, affine.For(ir.AffineMap.constant(0), [], *upper, 1, [], [], ir.Region(body)))
        return indices


def _enter(builder: ir.Builder, loop: ir.Operation) -> Sequence[ir.Value]:
    body = builder.insert(loop).regions[0].entry
    builder.position_at_start(body)
    return body.arguments


def _bounds(builder: ir.Builder, sizes: Sequence[ir.MixedIndex]) -> list[list[ir.Value]]:
    """The lower bound, upper bound and step of each loop. Equal numbers share a constant."""
    mixed = [(0, size, 1) for size in sizes]
    values = {bound: linalg.index_value(builder, bound) for bound in dict.fromkeys(chain(*mixed))}
    return [[values[bound] for bound in triple] for triple in mixed]


def lower_to_loops(op: linalg.Structured, rw: ir.Rewriter, loops: Loops) -> None:
    """Replace a structured op on memrefs with loops that load its elements, run its body, and store."""
    with rw.keep_position():
        rw.position_before(op)
        rw.location = op.location
        indices = loops.enter(rw, op, _bounds(rw, linalg.loop_sizes(rw, op)))

        def subscripts(map_: ir.AffineMap) -> list[ir.Value]:
            return [_subscript(rw, expr, indices) for expr in map_.results]

        maps, body = op.indexing_maps, op.body
        for argument, value, map_ in zip(body.arguments, op.operands, maps, strict=True):
            if argument.has_uses():
                is_buffer = isinstance(value.type, ir.MemRefType)
                rw.replace_uses(argument, loops.load(value, subscripts(map_)) if is_buffer else value)
        for query in op.index_ops:
            rw.replace(query, indices[query.dim])
        assert rw.block is not None
        for step in body.ops[:-1]:
            rw.move(step, rw.block, rw.before)
        for value, output, map_ in zip(op.yielded, op.outputs, maps[len(op.inputs) :], strict=True):
            rw.insert(loops.store(value, output, subscripts(map_)))
    rw.erase(op)


def _subscript(builder: ir.Builder, expr: ir.AffineExpr, indices: Sequence[ir.Value]) -> ir.Value:
    if isinstance(expr, ir.AffineDim):
        return indices[expr.position]
    if isinstance(expr, ir.AffineConstant):
        return builder.value(arith.Constant.of(expr.value))
    return builder.value(affine.Apply(*affine.AppliedMap(ir.AffineMap(len(indices), 0, (expr,)), indices).canonical()))


class _ToLoops(ir.Pass):
    loops: ClassVar[Loops]

    def run(self, op: ir.Operation) -> None:
        @ir.pattern
        def structured_op_as_loops(op: linalg.Structured, rw: ir.Rewriter) -> None:
            if op.is_on_buffers:
                lower_to_loops(op, rw, self.loops)

        patterns = ir.with_canonical_patterns([structured_op_as_loops], memref.Dim, tensor.Dim, affine.Apply)
        ir.apply_greedily(op, patterns, top_down=False, region_simplify="aggressive", watch_for_cycles=False)


class ConvertLinalgToLoops(_ToLoops, name="convert-linalg-to-loops"):
    """Lower structured ops on memrefs to nests of `scf.for`."""

    loops = Loops()


class ConvertLinalgToParallelLoops(_ToLoops, name="convert-linalg-to-parallel-loops"):
    """Lower structured ops on memrefs to `scf.parallel`, with `scf.for` for reductions."""

    loops = ParallelLoops()


class ConvertLinalgToAffineLoops(_ToLoops, name="convert-linalg-to-affine-loops"):
    """Lower structured ops on memrefs to nests of `affine.for`."""

    loops = AffineLoops()
