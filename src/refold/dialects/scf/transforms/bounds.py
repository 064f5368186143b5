"""What is known of the bounds of an `scf.for`, and the arithmetic on them."""

import refold.extend as ir
from refold.dialects import affine, arith
from refold.dialects.scf.loops import For

Linear = dict[ir.Value | None, int]
"""The coefficient of each value in a sum. That of None is the constant."""

_SIZES = ("memref.dim", "tensor.dim", "vector.vscale")
_DEEPEST_SEARCH = 6
_SPAN = ir.AffineMap.of(ir.AffineSymbol(1) - ir.AffineSymbol(0))


def linear_form(applied: affine.AppliedMap, result: ir.AffineExpr) -> Linear | None:
    """`result` as a sum of operands, with the constants among them filled in."""
    terms = ir.linear_terms(result)
    if terms is None:
        return None
    bindings = applied.bindings
    return combine((terms[1], {None: 1}), *((factor, form_of(bindings[leaf])) for leaf, factor in terms[0].items()))


def form_of(value: ir.Value) -> Linear:
    constant = ir.constant_index(value)
    return {value: 1} if constant is None else {None: constant}


def combine(*parts: tuple[int, Linear]) -> Linear:
    """The sum of the forms, each times its factor."""
    total: Linear = {}
    for factor, form in parts:
        for value, coefficient in form.items():
            total[value] = total.get(value, 0) + factor * coefficient
    return {value: coefficient for value, coefficient in total.items() if coefficient}


def has_ordered_bounds(loop: For) -> bool:
    """Whether the upper bound is known not to be below the lower one."""
    lower, upper = ir.constant(loop.lower_bound), ir.constant(loop.upper_bound)
    if loop.trip_count() or (loop.unsigned_cmp and lower == 0):
        return True
    if loop.unsigned_cmp:
        return False
    if lower is not None and upper is not None:
        return lower <= upper
    if lower is not None and lower <= 0 and _is_natural(loop.upper_bound, _DEEPEST_SEARCH):
        return True
    ends = loop.operands[:2]
    if not any(isinstance(end.defining_op, affine.Apply) for end in ends):
        return False
    span = affine.compose(affine.AppliedMap(_SPAN, ends))
    return all(_is_natural_term(term, span) for term in span.map.results[0].summands())


def _is_natural_term(term: ir.AffineExpr, applied: affine.AppliedMap) -> bool:
    if isinstance(term, ir.AffineBinary):
        return term.kind is ir.MOD or (_is_natural_term(term.lhs, applied) and _is_natural_term(term.rhs, applied))
    value = applied.value_of(term)
    return (ir.affine_constant_value(term) or 0) >= 0 if value is None else _is_natural(value, _DEEPEST_SEARCH)


def _is_natural(value: ir.Value, depth: int) -> bool:
    op = value.defining_op
    if op is None or not depth:
        return False
    if isinstance(constant := ir.constant(value), int):
        return constant >= 0
    if isinstance(op, affine.Min | affine.Apply):
        return all(_is_natural_sum(linear_form(op.applied_map, result), depth - 1) for result in op.map.results)
    return op.name in _SIZES


def _is_natural_sum(form: Linear | None, depth: int) -> bool:
    """A counter is below its upper bound, as in the size `n - i` of a tile."""
    if form is None:
        return False
    for value, factor in form.items():
        owner = None if value is None or value.block is None else value.block.parent_op
        if factor < 0 and isinstance(owner, For) and value is owner.induction_variable and not owner.unsigned_cmp:
            form = combine((1, form), (-factor, {value: 1}), (factor, form_of(owner.upper_bound)))
    return all(factor > 0 and (value is None or _is_natural(value, depth)) for value, factor in form.items())


def constant_like(loop: For, number: int) -> arith.Constant:
    """A constant of the counter's type, wrapped to its width."""
    half = 1 << (ir.bit_width(loop.step.type) - 1)
    return arith.Constant.of((number + half) % (2 * half) - half, loop.step.type)


def constant_bounds(loop: For) -> tuple[int, int, int] | None:
    """The lower bound, the step and the trip count. The first two may have wrapped."""
    lower, step, count = ir.constant(loop.lower_bound), ir.constant(loop.step), loop.trip_count()
    if not isinstance(lower, int) or not isinstance(step, int) or count is None:
        return None
    return lower, step % (1 << ir.bit_width(loop.step.type)), count


def ordered_upper_bound(loop: For) -> ir.ValueLike:
    """The upper bound, or the lower one if that is greater."""
    if has_ordered_bounds(loop):
        return loop.upper_bound
    return (arith.MaxUI if loop.unsigned_cmp else arith.MaxSI)(loop.upper_bound, loop.lower_bound)
