"""The steps that transform loops."""

from refold.dialects import affine, scf
from refold.dialects.affine import transforms as affine_loops
from refold.dialects.scf import transforms as scf_loops
from refold.dialects.scf.transforms.coalescing import coalesce, coalescible_nest
from refold.dialects.scf.transforms.subset_hoisting import hoist_subsets
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.running import Made, Schedule, on_each


@on_each("loop.forall_to_for", scf.Forall)
def _forall_to_for(loop: scf.Forall, step: Step, schedule: Schedule) -> Made:
    return scf_loops.forall_to_for(loop, schedule.rewriter)


@on_each("loop.forall_to_parallel", scf.Forall)
def _forall_to_parallel(loop: scf.Forall, step: Step, schedule: Schedule) -> Made:
    return [scf_loops.forall_to_parallel(loop, schedule.rewriter)]


@on_each("loop.peel", scf.For)
def _peel(loop: scf.For, step: Step, schedule: Schedule) -> Made:
    return [loop, (scf_loops.peel_first if step.peel_front else scf_loops.peel)(loop, schedule.rewriter)]


@on_each("loop.unroll", scf.For | affine.For)
def _unroll(loop: scf.For | affine.For, step: Step, schedule: Schedule) -> None:
    if isinstance(loop, scf.For):
        scf_loops.unroll(loop, step.factor, schedule.rewriter)
    else:
        affine_loops.unroll(loop, step.factor, schedule.rewriter)


@on_each("loop.unroll_and_jam", affine.For)
def _unroll_and_jam(loop: affine.For, step: Step, schedule: Schedule) -> None:
    affine_loops.unroll_and_jam(loop, step.factor, schedule.rewriter)


@on_each("loop.hoist_loop_invariant_subsets", scf.For)
def _hoist_subsets(loop: scf.For, step: Step, schedule: Schedule) -> None:
    hoist_subsets(loop, schedule.rewriter)


@on_each("loop.coalesce", scf.For)
def _coalesce(loop: scf.For, step: Step, schedule: Schedule) -> Made:
    nest = coalescible_nest(loop)
    if len(nest) < 2:
        raise loop.error("cannot be coalesced: it does not start a perfect nest")
    return [coalesce(nest, schedule.rewriter)]


@on_each("loop.promote_if_one_iteration", scf.For)
def _promote_if_one_iteration(loop: scf.For, step: Step, schedule: Schedule) -> None:
    scf_loops.promote_single_iteration(loop, schedule.rewriter)
