"""The passes on `scf` loops."""

from collections.abc import Callable
from typing import TypeVar

import refold.extend as ir
from refold.dialects.scf.forall import Forall
from refold.dialects.scf.loops import For
from refold.dialects.scf.transforms.forms import for_to_while, forall_to_for, forall_to_parallel
from refold.dialects.scf.transforms.peeling import can_peel, peel, peel_first

_Loop = TypeVar("_Loop", bound=ir.Operation)


def _apply_to_each(root: ir.Operation, kind: type[_Loop], function: Callable[[_Loop, ir.Rewriter], object]) -> None:
    rw, step = ir.Rewriter(), ir.PassStep(function)
    for op in root.walk_post_order():
        if isinstance(op, kind) and op is not root and rw.begin(step, op):
            function(op, rw)
            rw.end()


class ForallToFor(ir.Pass, name="scf-forall-to-for"):
    """Turn each `scf.forall` into a nest of `scf.for`."""

    def run(self, op: ir.Operation) -> None:
        _apply_to_each(op, Forall, forall_to_for)


class ForallToParallel(ir.Pass, name="scf-forall-to-parallel"):
    """Turn each `scf.forall` on buffers into an `scf.parallel`."""

    def run(self, op: ir.Operation) -> None:
        _apply_to_each(op, Forall, forall_to_parallel)


class ForToWhile(ir.Pass, name="scf-for-to-while"):
    """Turn each `scf.for` into an `scf.while`."""

    def run(self, op: ir.Operation) -> None:
        _apply_to_each(op, For, for_to_while)
        ir.apply_greedily(op, [], top_down=False, region_simplify="aggressive")


class ForLoopPeeling(ir.Pass, name="scf-for-loop-peeling"):
    """Move the partial last step of each `scf.for`, or with `peel-front` the first, into a loop of its own.

    With `skip-partial`, the loops inside a partial step stay whole.
    """

    peel_front: bool = False
    skip_partial: bool = True

    def run(self, op: ir.Operation) -> None:
        done: set[ir.Operation] = set()

        def peel_loop(loop: For, rw: ir.Rewriter) -> None:
            if loop in done or not (loop.trip_count() not in (0, 1) if self.peel_front else can_peel(loop)):
                return
            part = peel_first(loop, rw) if self.peel_front else peel(loop, rw)
            done.add(loop)
            is_left_whole = self.skip_partial and not self.peel_front
            done.update(
                copy for old, copy in zip(_loops(loop), _loops(part), strict=True) if is_left_whole or old in done
            )

        ir.apply_greedily(op, [ir.pattern(peel_loop)], top_down=False, region_simplify="aggressive")


def _loops(root: ir.Operation) -> list[For]:
    return [op for op in root.walk() if isinstance(op, For)]


class SubsetHoisting(ir.Pass, name="loop-invariant-subset-hoisting"):
    """Let each `scf.for` carry the part of a tensor that all its iterations read and write back."""

    def run(self, op: ir.Operation) -> None:
        from refold.dialects.scf.transforms.subset_hoisting import hoist_subsets  # it loads tensor and vector

        _apply_to_each(op, For, hoist_subsets)
