"""Making loops count from 0 by 1, and making one loop of a nest."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Apply, Max, Min
from refold.dialects.affine.building import as_bound
from refold.dialects.affine.composition import compose
from refold.dialects.affine.loop import For
from refold.dialects.affine.parallel import Parallel
from refold.dialects.affine.scopes import is_valid_symbol
from refold.dialects.affine.transforms.bounds import (
    constant_trip_count,
    require_box,
    runs_at_least,
    set_bounds,
    spans,
    trip_counts,
)
from refold.dialects.common.loop_bodies import move_body

_PRODUCT = ir.AffineMap.of(ir.AffineDim(0) * ir.AffineSymbol(0))
_REMAINDER = ir.AffineMap.of(ir.AffineDim(0) % ir.AffineSymbol(0))
_QUOTIENT = ir.AffineMap.of(ir.AffineDim(0) // ir.AffineSymbol(0))
_CLAMP = ir.AffineMap.of(ir.AffineSymbol(0), ir.AffineConstant(0))


def _count_in_steps(loop: For | Parallel, counter: ir.Value, lower: AppliedMap, step: int, rw: ir.Rewriter) -> None:
    """Give the uses of `counter` its old value, now that it counts steps. The rewriter is in the body."""
    old = AppliedMap(_after_steps(lower.map, step), [*lower.dims, counter, *lower.symbols])
    rw.location = loop.location
    rw.replace_uses(counter, Apply(*old.canonical()))


@lru_cache(maxsize=1024)
def _after_steps(start: ir.AffineMap, step: int) -> ir.AffineMap:
    """With one more dimension, for their number."""
    return ir.AffineMap(
        start.num_dims + 1, start.num_symbols, (start.results[0] + ir.AffineDim(start.num_dims) * step,)
    )


def normalize(loop: For | Parallel, rw: ir.Rewriter) -> None:
    """Make the loop count from 0 by 1."""
    if isinstance(loop, Parallel):
        _normalize_parallel(loop, rw)
    elif not is_normal(loop):
        if len(loop.lower_bound_map.results) > 1 or loop.step < 1:
            raise loop.error("cannot be normalized: that needs one lower bound and a positive step")
        if count := loop.trip_count():
            counts = as_bound(count)
        else:
            span = spans(loop)
            counts = compose(span.with_results([each.ceildiv(loop.step) for each in span.map.simplified().results]))
        rw.position_at_start(loop.body)
        _count_in_steps(loop, loop.induction_variables[0], loop.lower_bound, loop.step, rw)
        set_bounds(loop, rw, as_bound(0), counts)
        if loop.step != 1:
            rw.update(loop, step=1)


def is_normal(loop: For) -> bool:
    """Whether it counts from 0 by 1."""
    return loop.step == 1 and loop.lower_bound_map.single_constant == 0


def _normalize_parallel(loop: Parallel, rw: ir.Rewriter) -> None:
    rank = len(loop.steps)
    if set(loop.steps) <= {1} and loop.lower_bounds_map.constant_results == (0,) * rank:
        return
    if max(*loop.lower_bounds_groups, *loop.upper_bounds_groups) > 1 or min(loop.steps) < 1:
        raise loop.error("cannot be normalized: that needs bounds without 'min' or 'max', and positive steps")
    both, lowers = loop.upper_bounds.with_inputs_of(loop.lower_bounds)
    span = compose(both.with_results([upper - lower for upper, lower in zip(both.map.results, lowers, strict=True)]))
    rw.position_at_start(loop.body)
    for counter, (lower, _), step in zip(loop.induction_variables, loop.bounds, loop.steps, strict=True):
        _count_in_steps(loop, counter, lower, step, rw)
    counts = span.map.with_results(each.ceildiv(step) for each, step in zip(span.map.results, loop.steps, strict=True))
    zeros = ir.AffineMap.constant(*[0] * rank)
    rw.update(loop, lower_bounds_map=zeros, upper_bounds_map=counts, map_operands=span.operands, steps=(1,) * rank)


def coalesce(nest: Sequence[For], rw: ir.Rewriter) -> For:
    """Make the first loop of a perfect nest run the iterations of all, in the same order, and return it."""
    require_box(list(nest), "coalesced")
    outer = nest[0]
    constants = [loop.trip_count() for loop in nest]
    for loop, constant in zip(nest, constants, strict=True):
        if constant:
            continue
        if len(loop.lower_bound_map.results) > 1 or not all(map(is_valid_symbol, trip_counts(loop).operands)):
            raise loop.error("cannot be coalesced: that needs one lower bound, and a trip count made of symbols")
        if constant_trip_count(loop) == 0:
            raise loop.error("cannot be coalesced: it never runs")
    for loop, constant in zip(nest[::-1], constants[::-1], strict=True):
        if not constant:
            normalize(loop, rw)
        elif not is_normal(loop):  # its bounds are about to go
            rw.position_at_start(loop.body)
            _count_in_steps(loop, loop.induction_variables[0], loop.lower_bound, loop.step, rw)
    rw.position_before(outer)
    rw.location = outer.location
    counts: list[ir.Value] = []
    products: list[ir.Value] = []
    for loop, constant in zip(nest, constants, strict=True):
        counts.append(rw.value(Apply(*as_bound(constant))) if constant else _count_as_symbol(loop, rw))
        products.append(rw.value(Apply(_PRODUCT, [products[-1], counts[-1]])) if products else counts[0])
    rest = outer.induction_variables[0]
    uses = [loop.induction_variables[0].uses for loop in nest]
    rw.position_at_start(outer.body)
    for depth in reversed(range(len(nest))):
        digit = rw.value(Apply(_REMAINDER, [rest, counts[depth]])) if depth else rest
        for use in uses[depth]:
            rw.set_operand(use, digit)
        if depth:
            rest = rw.value(Apply(_QUOTIENT, [rest, counts[depth]]))
    for loop, inner in reversed(list(pairwise(nest))):
        move_body(inner.body, loop.body, (), rw)
        rw.erase(inner)
    set_bounds(outer, rw, None if outer.lower_bound_map.single_constant == 0 else as_bound(0), as_bound(products[-1]))
    if outer.step != 1:
        rw.update(outer, step=1)
    return outer


def _count_as_symbol(loop: For, rw: ir.Rewriter) -> ir.Value:
    """Never negative, as the product of two negative counts would be positive."""
    counts = trip_counts(loop)
    count = rw.value((Apply if len(counts.map.results) == 1 else Min)(*counts))
    return count if runs_at_least(loop, 0) else rw.value(Max(_CLAMP, [count]))
