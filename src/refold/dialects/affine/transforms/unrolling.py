"""Unrolling affine loops, and unrolling with the copies of inner loops jammed together."""

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.building import as_bound, new_loop
from refold.dialects.affine.composition import compose
from refold.dialects.affine.loop import For
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.dialects.affine.transforms.bounds import (
    constant_trip_count,
    promote_single_iteration,
    runs_at_least,
    set_bounds,
    shifted,
    trip_count_divisor,
    trip_counts,
)
from refold.dialects.common.loop_bodies import continue_in_copy, move_body, repeat_body, require_unrollable


def unroll_fully(loop: For, rw: ir.Rewriter) -> None:
    """Replace the loop with a copy of its body for each iteration."""
    count = constant_trip_count(loop)
    if count is None:
        raise loop.error("cannot be unrolled fully: its trip count is not a constant")
    if count:
        unroll(loop, count, rw)


def unroll(loop: For, factor: int, rw: ir.Rewriter) -> For | None:
    """Run `factor` iterations in each one of `loop`. Returns the new loop for those left over, if there is one.

    A loop that is left with one iteration becomes its body. One with fewer than `factor` stays as it is.
    """
    if not _is_worth_unrolling(loop, factor, rw):
        return None
    rest, counter, step = _split_off_rest(loop, factor, rw), loop.induction_variables[0], loop.step
    rw.update(loop, step=step * factor)
    repeat_body(loop, factor, lambda number: shifted(counter, number * step), rw)
    promote_single_iteration(loop, rw)
    return rest


def _is_worth_unrolling(loop: For, factor: int, rw: ir.Rewriter) -> bool:
    count = constant_trip_count(loop)
    if count is not None and count < factor:
        return False
    require_unrollable(loop, factor)
    if not 0 < loop.step * factor < 1 << 62:
        raise loop.error(f"cannot be unrolled by {factor}: the step would be out of range")
    if factor == 1:
        promote_single_iteration(loop, rw)
    return factor > 1 and loop.body.first is not loop.body.last


def _split_off_rest(loop: For, factor: int, rw: ir.Rewriter) -> For | None:
    if trip_count_divisor(loop) % factor == 0:
        return None
    if len(loop.lower_bound_map.results) > 1 or len(loop.upper_bound_map.results) > 1:
        raise loop.error(f"cannot be unrolled by {factor}: a bound is a 'min' or a 'max', and iterations may be left")
    start, end = _end_of_whole_groups(loop, factor)
    rest = continue_in_copy(loop, rw)
    set_bounds(rest, rw, lower=start)
    set_bounds(loop, rw, upper=end)
    return None if promote_single_iteration(rest, rw) else rest


def _end_of_whole_groups(loop: For, factor: int) -> tuple[AppliedMap, AppliedMap]:
    """As the lower bound of the rest, and as an upper bound."""
    start, trips = loop.lower_bound_map.single_constant, loop.trip_count()
    if start is not None and trips is not None:
        split = as_bound(start + (trips - trips % factor) * loop.step)
        return split, split
    both, (count,) = loop.lower_bound.with_inputs_of(trip_counts(loop))
    (first,) = both.map.results
    end = first + (count - count % factor) * loop.step
    split = compose(both.with_results([end]))
    # With reversed bounds the end lies below both, and the rest would run from there.
    return split if runs_at_least(loop, 0) else compose(both.with_results([end, first])), split


def unroll_and_jam(loop: For, factor: int, rw: ir.Rewriter, aliasing: ir.Aliasing | None = None) -> For | None:
    """As `unroll`, but the copies of each inner loop become one loop, whose body has a copy for each."""
    if not _is_worth_unrolling(loop, factor, rw):
        return None
    inner_loops = _jammed_loops(loop)
    if not inner_loops:
        return unroll(loop, factor, rw)
    if loop.results:
        raise loop.error("cannot be jammed: it carries values from one iteration to the next")
    for inner in inner_loops:
        operands = [*inner.lower_bound_operands, *inner.upper_bound_operands]
        if any(loop.region.contains(value.region) and ir.constant(value) is None for value in operands):
            raise inner.error("cannot be jammed: its bounds are defined in the loop around it")
    _require_jammable(loop, inner_loops, factor, aliasing or ir.Aliasing(loop))
    rest, counter, step = _split_off_rest(loop, factor, rw), loop.induction_variables[0], loop.step
    rw.update(loop, step=step * factor)
    ops = loop.body.ops[:-1]
    rw.position_at_start(loop.body)
    rw.location = loop.location
    _jam(ops, [{counter: rw.value(shifted(counter, number * step))} for number in range(1, factor)], rw)
    promote_single_iteration(loop, rw)
    return rest


def _jammed_loops(loop: For) -> list[For]:
    return [each for op in loop.body.ops if isinstance(op, For) for each in (op, *_jammed_loops(op))]


def _require_jammable(loop: For, inner_loops: list[For], factor: int, aliasing: ir.Aliasing) -> None:
    """Within a group of iterations, an access of a later one must not come to run before one of an earlier."""
    stretches: dict[ir.Operation, int] = {}
    for owner in loop, *inner_loops:
        stretch = 0
        for op in owner.body.ops:
            stretches[op] = stretch + isinstance(op, For)
            stretch += 2 * isinstance(op, For)

    def places(access: ir.MemoryAccess) -> list[int]:
        path, op = [], access.op
        while op is not loop and op.parent_op is not None:
            if op in stretches:
                path.append(stretches[op])
            op = op.parent_op
        return path[::-1]

    def reversed_at(source: ir.MemoryAccess, target: ir.MemoryAccess) -> ir.Distances:
        first, second = paths[source], paths[target]
        depth = next((at for at, place in enumerate(first) if place != second[at]), len(first) - 1)
        earlier = ir.Distances.forward(range(1, depth + 1), -1)
        if second[depth] < first[depth]:
            earlier |= ir.Distances.zero(range(1, depth + 1))
        return ir.Distances.between(0, 1, factor * loop.step - 1) & earlier

    accesses = accesses_in(loop, aliasing)
    paths = {access: places(access) for access in accesses}
    if dependence := ir.find_dependence(accesses, accesses, aliasing, reversed_at):
        raise dependence.forbids(loop, "jammed")


def _jam(ops: list[ir.Operation], copies: list[dict[ir.Value, ir.Value]], rw: ir.Rewriter) -> None:
    """Put the copies of each stretch of `ops` between loops after that stretch."""
    stretch: list[ir.Operation] = []
    for op in [*ops, None]:
        if op is not None and not isinstance(op, For):
            stretch.append(op)
            continue
        if stretch:
            rw.position_after(stretch[-1])
        for mapping in copies:
            for original in stretch:
                rw.insert(ir.clone(original, mapping))
        stretch = []
        if op is not None and op.results:
            _jam_carrying(op, copies, rw)
        elif op is not None:
            _jam(op.body.ops[:-1], copies, rw)


def _jam_carrying(loop: For, copies: list[dict[ir.Value, ir.Value]], rw: ir.Rewriter) -> None:
    """Replace an inner loop with one that carries the values of every copy."""
    count = len(loop.results)
    inits = [mapping.get(value, value) for mapping in ({}, *copies) for value in loop.inits]
    rw.position_before(loop)
    wide = rw.insert(new_loop(loop.lower_bound, loop.upper_bound, loop.step, loop.location, inits))
    for number, mapping in enumerate(copies, 1):
        mapping.update(zip(wide.iter_args, wide.iter_args[number * count : (number + 1) * count], strict=False))
        mapping.update(zip(wide.results, wide.results[number * count : (number + 1) * count], strict=False))
    move_body(loop.body, wide.body, wide.body.arguments, rw)
    rw.update(wide.body.terminator, values=[*loop.body.terminator.operands, *wide.iter_args[count:]])
    rw.replace(loop, wide.results[:count])
    _jam(wide.body.ops[:-1], copies, rw)
    yielded = wide.body.terminator.operands[:count]
    rw.update(wide.body.terminator, values=[each.get(value, value) for each in ({}, *copies) for value in yielded])
