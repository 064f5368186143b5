"""Splitting the partial last step, or the first, off a loop."""

import refold.extend as ir
from refold.dialects import affine, arith
from refold.dialects.common.loop_bodies import continue_in_copy
from refold.dialects.scf.loops import For
from refold.dialects.scf.transforms import bounds
from refold.dialects.scf.transforms.bounds import Linear, combine, form_of

_LOWER, _UPPER, _STEP = ir.affine_symbols(3)
_REMAINDER = ir.AffineMap.of((_UPPER - _LOWER) % _STEP)
_END_OF_WHOLE_STEPS = ir.AffineMap.of(_UPPER - _REMAINDER.results[0])
_END_OR_START = ir.AffineMap.of(*_END_OF_WHOLE_STEPS.results, _LOWER)


def can_peel(loop: For) -> bool:
    """Whether the last step may be a partial one."""
    lower, upper, step = map(ir.constant_index, loop.operands[:3])
    if step is not None and step <= 1:
        return False
    if lower is not None and upper is not None and step is not None and not loop.unsigned_cmp:
        return upper > lower and (upper - lower) % step != 0
    if loop.step.type is not ir.index:
        return True
    return affine.compose(affine.AppliedMap(_REMAINDER, loop.operands[:3])).map.single_constant != 0


def peel(loop: For, rw: ir.Rewriter) -> For:
    """Leave the whole steps in `loop`, and return a new loop after it for the partial one.

    In both, an `affine.min` or `affine.max` that this decides, such as the size of a tile, is simplified.
    """
    if not can_peel(loop):
        raise loop.error("cannot be peeled: it has no partial last step")
    upper = loop.upper_bound
    rw.position_before(loop)
    rw.location = loop.location
    split = rw.value(_end_of_whole_steps(loop, rw))
    partial = continue_in_copy(loop, rw)
    rw.update(partial, lower_bound=split)
    rw.update(loop, upper_bound=split)
    if loop.step.type is ir.index and not loop.unsigned_cmp and loop.region.find_named(("affine.min", "affine.max")):
        for part, sign in (loop, 1), (partial, -1):
            spare = combine((1, form_of(upper)), (-1, {part.induction_variable: 1}), (-1, form_of(loop.step)))
            _decide_extrema(part, combine((sign, spare), (min(sign, 0), {None: 1})), rw)
    return partial


def peel_first(loop: For, rw: ir.Rewriter) -> For:
    """Return a new loop before `loop` that runs its first iteration, if there is one."""
    count = loop.trip_count()
    if count is not None and count <= 1:
        raise loop.error("cannot be peeled: it has no second iteration")
    rw.position_before(loop)
    rw.location = loop.location
    lower, step = loop.lower_bound, loop.step
    if known := bounds.constant_bounds(loop):
        split = rw.value(bounds.constant_like(loop, known[0] + known[1]))
    else:
        split = rw.value(arith.AddI(lower, arith.MinUI(step, arith.SubI(bounds.ordered_upper_bound(loop), lower))))
    first = rw.insert(ir.clone(loop))
    rw.update(first, upper_bound=split)
    rw.update(loop, lower_bound=split, init_args=first.results)
    return first


def _end_of_whole_steps(loop: For, rw: ir.Rewriter) -> ir.ValueLike:
    """It is never below the lower bound, or the partial step of a loop with reversed bounds would run."""
    if loop.step.type is not ir.index or loop.unsigned_cmp:
        upper = rw.value(bounds.ordered_upper_bound(loop))
        return arith.SubI(upper, arith.RemUI(arith.SubI(upper, loop.lower_bound), loop.step))
    operands = loop.operands[:3]
    if not (bounds.has_ordered_bounds(loop) or _is_inside_its_like(loop) or _only_runs_its_like(loop)):
        return affine.Max(_END_OR_START, operands)
    lower, end, step = map(ir.constant_index, operands)
    if lower is None or end is None or step is None:
        return affine.Apply(_END_OF_WHOLE_STEPS, operands)
    return arith.Constant.of(end - (end - lower) % step)


def _is_inside_its_like(loop: For) -> bool:
    """A loop around it with the same bounds, or the whole steps of one, shows that they are in order."""
    ends, around = loop.operands[:2], loop.parent_op
    while around is not None:
        if isinstance(around, For) and around.lower_bound is loop.lower_bound and not around.unsigned_cmp:
            split = around.upper_bound.defining_op
            is_split = isinstance(split, affine.Apply | affine.Max) and split.map in (
                _END_OF_WHOLE_STEPS,
                _END_OR_START,
            )
            if around.upper_bound is loop.upper_bound or (split and is_split and split.operands[:2] == ends):
                return True
        around = around.parent_op
    return False


def _only_runs_its_like(loop: For) -> bool:
    """With reversed bounds, an iteration would do nothing: all its work is in loops that have those bounds too."""
    return not loop.results and all(
        op.operands[:2] == loop.operands[:2] and not op.unsigned_cmp and not op.results
        if isinstance(op, For)
        else not op.regions and ir.is_effect_free(op) and ir.can_speculate(op)
        for op in loop.body.ops[:-1]
    )


def _decide_extrema(loop: For, natural: Linear, rw: ir.Rewriter) -> None:
    """`natural` is never negative in the body."""
    for op in loop.region.walk():
        if not isinstance(op, affine.Min | affine.Max):
            continue
        applied, sign = affine.compose(op.applied_map), -1 if op.is_max else 1
        forms = [form for result in applied.map.results if (form := bounds.linear_form(applied, result)) is not None]
        if len(forms) != len(applied.map.results) or not any(loop.induction_variable in form for form in forms):
            continue
        for result, form in zip(applied.map.results, forms, strict=True):
            if all(_follows(combine((sign, other), (-sign, form)), natural, loop) for other in forms):
                rw.position_before(op)
                chosen = applied.with_results([result])
                value = affine.composed_apply(rw, chosen.map, chosen.operands)
                rw.replace(op, arith.Constant.of(value) if isinstance(value, int) else value)
                break


def _follows(claim: Linear, natural: Linear, loop: For) -> bool:
    """Whether `claim` is a multiple of `natural` plus a constant, and neither is negative."""
    multiple = claim.get(loop.induction_variable, 0) * natural[loop.induction_variable]
    rest = combine((1, claim), (-multiple, natural))
    return multiple >= 0 and rest.keys() <= {None} and rest.get(None, 0) >= 0
