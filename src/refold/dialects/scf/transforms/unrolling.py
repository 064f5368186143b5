"""Unrolling `scf.for`."""

from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common.loop_bodies import (
    continue_in_copy,
    repeat_body,
    replace_with_iteration,
    require_unrollable,
)
from refold.dialects.scf.loops import For
from refold.dialects.scf.transforms.bounds import constant_bounds, constant_like, ordered_upper_bound


class Unrolled(NamedTuple):
    """The loop over whole groups of iterations, and that over the rest. None if it is not needed, or ran once."""

    main: For | None
    epilogue: For | None


def promote_single_iteration(loop: For, rw: ir.Rewriter) -> bool:
    """Replace a loop that is known to run once with its body, and say whether it was."""
    if is_single := loop.trip_count() == 1:
        replace_with_iteration(loop, loop.lower_bound, rw)
    return is_single


def unroll_fully(loop: For, rw: ir.Rewriter) -> None:
    """Replace the loop with a copy of its body for each iteration."""
    count, step = loop.trip_count(), loop.step
    if count is None:
        raise loop.error("cannot be unrolled fully: its trip count is not a constant")
    if count == 0:
        rw.replace(loop, list(loop.init_args))
        return
    require_unrollable(loop, count)
    _repeat(loop, count, step, rw)
    replace_with_iteration(loop, loop.lower_bound, rw)


def unroll(loop: For, factor: int, rw: ir.Rewriter) -> Unrolled:
    """Run `factor` iterations in each one of `loop`, and those left over in a new loop after it."""
    require_unrollable(loop, factor)
    count, step = loop.trip_count(), loop.step
    if factor == 1 or loop.body.first is loop.body.last or (count is not None and count < factor):
        return Unrolled(None if promote_single_iteration(loop, rw) else loop, None)
    if count == factor:
        unroll_fully(loop, rw)
        return Unrolled(None, None)
    stride, width = ir.constant(step), ir.bit_width(step.type)
    if (width < 64 and not isinstance(stride, int)) or factor * abs(stride or 1) >= 1 << (width - 1):
        raise loop.error(f"cannot be unrolled by {factor}: the larger step may not fit in '{step.type}'")
    rw.position_before(loop)
    rw.location = loop.location
    split: ir.Value | None = None
    if known := constant_bounds(loop):
        lower, stride, count = known
        if count % factor:
            split = rw.value(constant_like(loop, lower + (count - count % factor) * stride))
        larger_step = rw.value(constant_like(loop, stride * factor))
    else:
        split, larger_step = _split_at_run_time(loop, factor, rw)
    epilogue = None
    if split is not None:
        epilogue = continue_in_copy(loop, rw)
        rw.update(epilogue, lower_bound=split)
        rw.update(loop, upper_bound=split)
        epilogue = None if promote_single_iteration(epilogue, rw) else epilogue
    rw.update(loop, step=larger_step)
    _repeat(loop, factor, step, rw)
    return Unrolled(None if promote_single_iteration(loop, rw) else loop, epilogue)


def _repeat(loop: For, copies: int, step: ir.Value, rw: ir.Rewriter) -> None:
    counter = loop.induction_variable
    repeat_body(loop, copies, lambda number: arith.AddI(counter, arith.MulI(step, constant_like(loop, number))), rw)


def _split_at_run_time(loop: For, factor: int, rw: ir.Rewriter) -> tuple[ir.Value, ir.Value]:
    """Where the whole groups of iterations end, and their step."""
    lower, step = loop.lower_bound, loop.step
    span = rw.value(arith.SubI(ordered_upper_bound(loop), lower))
    if loop.step.type is ir.index:
        count = rw.value(arith.DivUI(arith.AddI(span, arith.SubI(step, constant_like(loop, 1))), step))
    else:
        count = rw.value(arith.CeilDivUI(span, step))
    times = rw.value(constant_like(loop, factor))
    grouped = arith.SubI(count, (arith.RemSI if step.type is ir.index else arith.RemUI)(count, times))
    return rw.value(arith.AddI(lower, arith.MulI(grouped, step))), rw.value(arith.MulI(step, times))
