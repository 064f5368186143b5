"""Making one loop of a nest of `scf.for`."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import affine, arith
from refold.dialects.common.loop_bodies import replace_with_iteration
from refold.dialects.scf.loops import For
from refold.dialects.scf.transforms.bounds import ordered_upper_bound


def coalescible_nest(loop: For) -> list[For]:
    """`loop` and the perfectly nested loops over indices that hand on its values, and have bounds from outside it."""
    nest = [loop]
    while (
        isinstance(inner := (body := nest[-1].body).first, For)
        and inner.next is body.last
        and inner.step.type is loop.step.type is ir.index
        and not any(loop.region.contains(bound.region) for bound in inner.operands[:3])
        and list(inner.init_args) == list(nest[-1].iter_args)
        and all(argument.has_one_use() for argument in nest[-1].iter_args)
        and list(inner.results) == body.terminator.operands
        and ir.constant(inner.step)
    ):
        nest.append(inner)
    return nest


def coalesce(nest: Sequence[For], rw: ir.Rewriter) -> For:
    """Make the first loop run the iterations of all, in the same order, and return it."""
    outer = nest[0]
    if len(nest) < 2 or coalescible_nest(outer)[: len(nest)] != list(nest):
        raise outer.error("cannot be coalesced: that needs a perfect nest over indices, with independent bounds")
    rw.position_before(outer)
    rw.location = outer.location
    counts = [rw.value(_trip_count(loop)) for loop in nest]
    total = counts[0]
    for count in counts[1:]:
        total = rw.value(arith.MulI(total, count))
    uses = outer.induction_variable.uses
    rw.position_at_start(outer.body)
    digits = rw.insert(affine.DelinearizeIndex.of(outer.induction_variable, counts)).results
    counters = [
        rw.value(arith.AddI(arith.MulI(digit, loop.step), loop.lower_bound))
        for digit, loop in zip(digits, nest, strict=True)
    ]
    for use in uses:
        rw.set_operand(use, counters[0])
    for loop, counter in zip(nest[1:], counters[1:], strict=True):
        replace_with_iteration(loop, counter, rw)
    rw.update(outer, lower_bound=arith.Constant.of(0), upper_bound=total, step=arith.Constant.of(1))
    return outer


def _trip_count(loop: For) -> ir.ValueLike:
    if (count := loop.trip_count()) is not None:
        return arith.Constant.of(count)
    return arith.CeilDivUI(arith.SubI(ordered_upper_bound(loop), loop.lower_bound), loop.step)
