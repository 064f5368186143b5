"""The passes on affine loops. Where a transformation is refused, a remark says why, and the loop stays."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import Literal

import refold.extend as ir
from refold.dialects.affine.applied_map import MapUser
from refold.dialects.affine.control import If
from refold.dialects.affine.loop import For
from refold.dialects.affine.parallel import Parallel
from refold.dialects.affine.transforms import bounds, reordering, unrolling
from refold.dialects.affine.transforms.conditions import is_never_entered
from refold.dialects.affine.transforms.invariants import hoist_invariants
from refold.dialects.affine.transforms.normalizing import coalesce, is_normal, normalize
from refold.dialects.affine.transforms.parallelizing import parallelize
from refold.dialects.affine.transforms.scalars import replace_scalars

_step_of = cache(ir.PassStep)
_MOST_REMARKS = 100
_UNLIMITED = 2**32 - 1


class _LoopPass(ir.Pass):
    """Runs on each function by itself."""

    def run(self, op: ir.Operation) -> None:
        self.rw = ir.Rewriter()
        # In a nested pipeline, the calls of the module are indexed once for all its functions.
        if op not in vars(self).get("_waiting", ()):
            self.aliasing = ir.Aliasing(op)
            self._refusals = 0
            self._waiting = set(op.parent.ops if op.parent else ())
        self._waiting.discard(op)
        for function in _functions(op):
            self.run_on_function(function)
        if not self._waiting & {op.next}:
            self._waiting = set()

    def run_on_function(self, function: ir.Operation) -> None:
        raise NotImplementedError

    def attempt(self, step: Callable[..., object], op: ir.Operation, action: Callable[[], object]) -> None:
        """Take one step. A refusal becomes a remark."""
        if self.rw.begin(_step_of(step), op):
            try:
                action()
            except ir.DiagnosticError as refusal:
                self._remark(*refusal.diagnostics)
            self.rw.end()

    def _remark(self, reason: ir.Diagnostic) -> None:
        self._refusals += 1
        if self._refusals <= _MOST_REMARKS:
            ir.emit("remark", reason.location, reason.message)
            for note in reason.notes:
                ir.emit("note", note.location, note.message)
        elif self._refusals == _MOST_REMARKS + 1:
            ir.emit("remark", reason.location, f"more than {_MOST_REMARKS} loops stay as they are; no more are named")


def _functions(op: ir.Operation) -> list[ir.Operation]:
    if not op.definition.is_symbol_table:
        return [op]
    return [each for region in op.regions for inner in region.ops if inner.regions for each in _functions(inner)]


def _loops(root: ir.Operation) -> list[For]:
    """Inner ones first."""
    return [op for op in root.walk_post_order() if isinstance(op, For)]


def _top_loops(function: ir.Operation) -> list[For]:
    return [op for region in function.regions for op in region.ops if isinstance(op, For)]


def _innermost_loops(function: ir.Operation) -> list[For]:
    loops, outer = _loops(function), set[ir.Operation]()
    for loop in loops:
        around = loop.parent_op
        while around is not None and around not in outer:
            outer.add(around)
            around = around.parent_op
    return [loop for loop in loops if loop not in outer]


class LoopTile(_LoopPass, name="affine-loop-tile"):
    """Tile each outermost perfect nest of affine loops.

    By `tile-size`, else by `tile-sizes` and then 4, else to fit `cache-size` KiB. `separate` gives whole tiles a copy.
    """

    cache_size: int = 512
    separate: bool = False
    tile_size: int = 0
    tile_sizes: tuple[int, ...] = ()

    def run_on_function(self, function: ir.Operation) -> None:
        if self.tile_size < 0 or min(self.tile_sizes, default=1) < 1:
            raise function.error("cannot be tiled: tile sizes must be positive")
        for loop in _top_loops(function):
            self.attempt(reordering.tile, loop, partial(self._tile, bounds.perfect_nest(loop)))

    def _tile(self, nest: list[For]) -> None:
        if self.tile_size or self.tile_sizes:
            sizes = (
                [self.tile_size] * len(nest) if self.tile_size else [*self.tile_sizes, *[4] * len(nest)][: len(nest)]
            )
        else:
            sizes = reordering.sizes_for_cache(nest, self.cache_size * 1024, self.aliasing)
        loops = reordering.tile(nest, sizes, self.rw, self.aliasing)
        if self.separate:
            reordering.separate_full_tiles(loops[len(nest) :], self.rw)


class LoopUnroll(_LoopPass, name="affine-loop-unroll"):
    """Unroll the innermost affine loops by `unroll-factor`, or with -1 fully.

    With -1 and `unroll-full-threshold`, all loops of up to that many iterations are unrolled instead.
    """

    cleanup_unroll: bool = False
    unroll_factor: int = 4
    unroll_full_threshold: int = -1
    unroll_num_reps: int = 1
    unroll_up_to_factor: bool = False

    def run_on_function(self, function: ir.Operation) -> None:
        if self.unroll_factor < -1 or self.unroll_factor == 0:
            raise function.error(f"cannot be unrolled by {self.unroll_factor}: the factor must be positive, or -1")
        by_threshold = self.unroll_factor == -1 and self.unroll_full_threshold >= 0
        for _ in range(1 if by_threshold else self.unroll_num_reps):
            before = self.rw.changes
            for loop in _loops(function) if by_threshold else _innermost_loops(function):
                if not by_threshold or (bounds.constant_trip_count(loop) or 0) <= self.unroll_full_threshold:
                    self.attempt(unrolling.unroll, loop, partial(self._unroll, loop))
            if self.rw.changes == before:
                break

    def _unroll(self, loop: For) -> None:
        count, factor = bounds.constant_trip_count(loop), self.unroll_factor
        if factor == -1 or (count is not None and count < factor and (self.unroll_up_to_factor or self.cleanup_unroll)):
            unrolling.unroll_fully(loop, self.rw)
        elif (rest := unrolling.unroll(loop, factor, self.rw)) and self.cleanup_unroll:
            unrolling.unroll_fully(rest, self.rw)


class LoopUnrollJam(_LoopPass, name="affine-loop-unroll-jam"):
    """Unroll and jam the affine loop with which each function begins."""

    unroll_jam_factor: int = 4

    def run_on_function(self, function: ir.Operation) -> None:
        if self.unroll_jam_factor < 1:
            raise function.error(f"cannot be unrolled by {self.unroll_jam_factor}: the factor must be positive")
        for loop in _top_loops(function)[:1]:
            if loop.parent is not None and loop.parent.first is loop:
                jam = partial(unrolling.unroll_and_jam, loop, self.unroll_jam_factor, self.rw, self.aliasing)
                self.attempt(unrolling.unroll_and_jam, loop, jam)


class LoopNormalize(_LoopPass, name="affine-loop-normalize"):
    """Make affine loops count from 0 by 1. With `promote-single-iter`, one that runs once becomes its body."""

    promote_single_iter: bool = False

    def run_on_function(self, function: ir.Operation) -> None:
        for op in function.walk_post_order():
            if isinstance(op, For | Parallel):
                self.attempt(normalize, op, partial(self._normalize, op))

    def _normalize(self, loop: For | Parallel) -> None:
        if not (self.promote_single_iter and isinstance(loop, For) and bounds.promote_single_iteration(loop, self.rw)):
            normalize(loop, self.rw)


class LoopInvariantCodeMotion(_LoopPass, name="affine-loop-invariant-code-motion"):
    """Move invariant ops, affine loads and stores too, out of affine loops."""

    def run_on_function(self, function: ir.Operation) -> None:
        for loop in _loops(function):
            self.attempt(hoist_invariants, loop, partial(hoist_invariants, loop, self.rw, self.aliasing))


class LoopCoalescing(_LoopPass, name="affine-loop-coalescing"):
    """Make one loop of each perfect nest of `affine.for` or of `scf.for` whose bounds do not depend on one another.

    As in mlir-opt, affine loops must count from 0 by 1, which `affine-loop-normalize` brings about.
    """

    def run_on_function(self, function: ir.Operation) -> None:
        from refold.dialects import scf
        from refold.dialects.scf import transforms

        for op in function.walk():
            if op.is_erased:
                continue
            if isinstance(op, For) and len(nest := _box(bounds.perfect_nest(op))) > 1 and all(map(is_normal, nest)):
                self.attempt(coalesce, op, partial(coalesce, nest, self.rw))
            elif isinstance(op, scf.For) and len(counted := transforms.coalescible_nest(op)) > 1:
                self.attempt(transforms.coalesce, op, partial(transforms.coalesce, counted, self.rw))


def _box(nest: list[For]) -> list[For]:
    """The outer loops whose bounds come from outside."""
    return list(takewhile(lambda loop: not any(nest[0].region.contains(each.region) for each in loop.operands), nest))


class Parallelize(_LoopPass, name="affine-parallelize"):
    """Turn each `affine.for` whose iterations are independent into an `affine.parallel`, up to `max-nested` deep."""

    max_nested: int = _UNLIMITED
    parallel_reductions: bool = False

    def run_on_function(self, function: ir.Operation) -> None:
        for loop in [op for op in function.walk() if isinstance(op, For)]:
            depth, around = 0, loop.parent_op
            while around is not None and self.max_nested < _UNLIMITED:
                depth, around = depth + isinstance(around, Parallel), around.parent_op
            if depth < self.max_nested:
                action = partial(parallelize, loop, self.rw, self.aliasing, self.parallel_reductions)
                self.attempt(parallelize, loop, action)


class ScalarReplacement(_LoopPass, name="affine-scalrep"):
    """Forward affine stores to loads, and remove repeated loads and overwritten stores."""

    def run_on_function(self, function: ir.Operation) -> None:
        self.attempt(ScalarReplacement._replace_scalars, function, partial(self._replace_scalars, function))

    def _replace_scalars(self, function: ir.Operation) -> None:
        replace_scalars(function, self.rw, self.aliasing)


class LoopFusion(_LoopPass, name="affine-loop-fusion"):
    """Fuse nests of affine loops with those that use what they write, or that read the same buffer.

    It adds at most `compute-tolerance` of the work, unless `maximal`. A buffer between the two shrinks, and
    goes to `fast-mem-space` if it then has at most `local-buf-threshold` KiB.
    """

    compute_tolerance: str = "0.3"
    fast_mem_space: int = -1
    local_buf_threshold: int = 0
    maximal: bool = False
    mode: Literal["greedy", "producer", "sibling"] = "greedy"

    def run_on_function(self, function: ir.Operation) -> None:
        from refold.dialects.affine.transforms.fusion import FusionOptions, fuse_greedily

        try:
            tolerance = float(self.compute_tolerance)
        except ValueError:
            raise function.error(f"cannot be fused: '{self.compute_tolerance}' is not a number") from None
        fast = (self.fast_mem_space, self.local_buf_threshold * 1024) if self.fast_mem_space >= 0 else None
        options = FusionOptions(tolerance, self.maximal, self.mode != "sibling", self.mode != "producer", fast)
        for op in function.walk_post_order():
            for block in [block for region in op.regions for block in region.blocks]:
                if sum(isinstance(inner, For) for inner in block.ops) > 1:
                    fuse_greedily(block, self.rw, self.aliasing, options)


class SimplifyStructures(_LoopPass, name="affine-simplify-structures"):
    """Simplify the maps and sets of affine ops. A set without points becomes `1 == 0`."""

    @cached_property
    def _patterns(self) -> Callable[[ir.OpDefinition], list[ir.Pattern]]:
        return cache(ir.with_canonical_patterns([], MapUser, For, If))

    def run_on_function(self, function: ir.Operation) -> None:
        has_maps = False
        for op in function.walk():
            has_maps = has_maps or isinstance(op, (MapUser, For, If))
            if op.has_attributes() or (op.properties and _may_have_simpler_properties(op)):
                self.attempt(_simplify_attributes, op, partial(_simplify_attributes, op, self.rw))
        if has_maps:
            ir.apply_greedily(function, self._patterns)


def _may_have_simpler_properties(op: ir.Operation) -> bool:
    for stored in op.properties:
        if type(stored) is ir.IntegerSet or (type(stored) is ir.AffineMap and stored.simplified() is not stored):
            return True
    return False


def _simplify_attributes(op: ir.Operation, rw: ir.Rewriter) -> None:
    for name, attribute in op.all_attributes().items():
        simpler = attribute
        if isinstance(attribute, ir.AffineMap):
            simpler = attribute.simplified()
        elif isinstance(op, If) and attribute is op.condition and is_never_entered(op.then_region):
            simpler = ir.IntegerSet.empty(op.condition.num_dims, op.condition.num_symbols)
        if simpler is not attribute:
            op.set_attribute(name, simpler)
            rw.modified(op)
