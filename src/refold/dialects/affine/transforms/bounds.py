"""Trip counts of affine loops, and the nests that they form."""

from functools import lru_cache
from math import gcd

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Apply
from refold.dialects.affine.composition import compose
from refold.dialects.affine.loop import For
from refold.dialects.affine.scopes import affine_scope
from refold.dialects.affine.transforms.conditions import is_at_least
from refold.dialects.common.loop_bodies import replace_with_iteration


def spans(loop: For) -> AppliedMap:
    """Each upper bound less each lower one."""
    both, lowers = loop.upper_bound.with_inputs_of(loop.lower_bound)
    return AppliedMap(_differences(both.map, lowers), both.operands)


@lru_cache(maxsize=4096)
def _differences(uppers: ir.AffineMap, lowers: tuple[ir.AffineExpr, ...]) -> ir.AffineMap:
    return uppers.with_results([upper - lower for upper in uppers.results for lower in lowers])


def trip_counts(loop: For) -> AppliedMap:
    """A map whose least result is the trip count, or is negative if the bounds are reversed."""
    if (count := loop.trip_count()) is not None:
        return AppliedMap(ir.AffineMap.constant(count), [])
    if loop.step < 1:
        raise loop.error("has a step that is not positive")
    span = spans(loop)
    return compose(span.with_results([result.ceildiv(loop.step) for result in span.map.results]))


def constant_trip_count(loop: For) -> int | None:
    """How often the body runs, if that is the same wherever the loop is reached."""
    if (count := loop.trip_count()) is not None:
        return count
    if loop.step > 0 and _is_open_ended(loop):
        return None
    counts = trip_counts(loop).map.constant_results if loop.step > 0 else None
    return None if counts is None else max(0, min(counts))


def _is_open_ended(loop: For) -> bool:
    """A cheap answer for the likes of `0 to %n`: from a constant to a function of an argument."""
    if loop.lower_bound_map.single_constant is None or len(loop.uses) != 1 + len(loop.results):
        return False
    (first, *_), operands = loop.upper_bound_map.simplified().results, loop.upper_bound_operands
    return len(operands) == 1 and operands[0].defining_op is None and bool(first.inputs())


def trip_count_divisor(loop: For) -> int:
    """A number that divides the trip count; 0 if any does."""
    count = constant_trip_count(loop)
    return gcd(*(result.largest_known_divisor for result in trip_counts(loop).map.results)) if count is None else count


def runs_at_least(loop: For, times: int) -> bool:
    """With 0, whether the bounds are known not to be reversed by a whole step."""
    if (count := loop.trip_count()) is not None:
        return count >= times
    return loop.step > 0 and is_at_least(loop, spans(loop), (times - 1) * loop.step + 1)


def set_bounds(loop: For, rw: ir.Rewriter, lower: AppliedMap | None = None, upper: AppliedMap | None = None) -> None:
    if lower is not None:
        rw.update(loop, lower_bound_map=lower.map, lower_bound_operands=list(lower.operands))
    if upper is not None:
        rw.update(loop, upper_bound_map=upper.map, upper_bound_operands=list(upper.operands))


def shifted(counter: ir.Value, offset: int) -> Apply:
    return Apply(shift_by(offset), [counter])


@lru_cache(maxsize=1024)
def shift_by(offset: int) -> ir.AffineMap:
    return ir.AffineMap.of(ir.AffineDim(0) + offset)


def promote_single_iteration(loop: For, rw: ir.Rewriter) -> bool:
    """Replace a loop that is known to run once with its body, and say whether it was."""
    if constant_trip_count(loop) != 1 or len(loop.lower_bound_map.results) != 1:
        return False
    start = loop.lower_bound.as_index()
    counter = arith.Constant.of(start) if isinstance(start, int) else start or Apply(*loop.lower_bound.canonical())
    if isinstance(start, int) and loop.induction_variables[0].has_uses() and (scope := affine_scope(loop)):
        rw.position_at_start(scope.entry)
        rw.location = loop.location
        counter = rw.value(counter)
    replace_with_iteration(loop, counter, rw)
    return True


def perfect_nest(loop: For) -> list[For]:
    """`loop`, and each loop that is all the body of the one before."""
    nest = [loop]
    while isinstance(inner := nest[-1].body.first, For) and inner.next is nest[-1].body.last:
        nest.append(inner)
    return nest


def require_box(nest: list[For], action: str) -> None:
    """Refuse all but a perfect nest that carries no values, and whose bounds do not depend on its own counters."""
    if not nest:
        raise ValueError("the nest has no loop")
    if perfect_nest(nest[0])[: len(nest)] != nest:
        raise nest[0].error(f"cannot be {action}: the loops are not perfectly nested")
    counters = {loop.induction_variables[0] for loop in nest}
    for loop in nest:
        if loop.results or loop.step < 1:
            raise loop.error(
                f"cannot be {action}: {'it carries values' if loop.results else 'its step is not positive'}"
            )
        if counters.intersection(loop.operands):
            raise loop.error(f"cannot be {action}: its bounds depend on another loop of the nest")
