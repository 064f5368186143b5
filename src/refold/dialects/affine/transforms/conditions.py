"""What affine maps and the ops that hold them say about values, as formulas."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import If, Structured
from refold.dialects.affine.loop import For
from refold.dialects.affine.parallel import Parallel
from refold.extend import Formula, Sum, is_impossible, isl_term, linear_terms

_SIZES = ("memref.dim", "tensor.dim")
_Shape: TypeAlias = tuple[list[tuple[int, int]], int, int]
"""A `Sum` with the positions of operands for its values."""


def terms_of(map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[Formula | None]:
    """Each result of a map, after composing it. None is one that is only semi-affine."""
    if any(value.defining_op is not None for value in operands):
        map_, operands = compose(AppliedMap(map_, operands))
    return [
        None if text is None else Formula(text, operands, None if shape is None else _sum(shape, operands))
        for text, shape in _shapes(map_)
    ]


@lru_cache(maxsize=4096)
def _shapes(map_: ir.AffineMap) -> list[tuple[str | None, _Shape | None]]:
    return [(isl_term(result, map_.num_dims), _shape(result, map_.num_dims)) for result in map_.results]


def _shape(expr: ir.AffineExpr, num_dims: int) -> _Shape | None:
    offset, divisor = 0, 1
    if isinstance(expr, ir.AffineBinary) and expr.kind is ir.ADD and isinstance(expr.rhs, ir.AffineConstant):
        offset, expr = expr.rhs.value, expr.lhs
    if isinstance(expr, ir.AffineBinary) and expr.kind is ir.FLOORDIV and isinstance(expr.rhs, ir.AffineConstant):
        divisor, expr = expr.rhs.value, expr.lhs
    if divisor < 1 or (linear := linear_terms(expr)) is None:
        return None
    terms = [
        (leaf.position + num_dims * isinstance(leaf, ir.AffineSymbol), factor)
        for leaf, factor in linear[0].items()
        if isinstance(leaf, (ir.AffineDim, ir.AffineSymbol))
    ]
    return terms, linear[1] + offset * divisor, divisor


def _sum(shape: _Shape, operands: Sequence[ir.Value]) -> Sum:
    terms: dict[ir.Value, int] = {}
    for position, factor in shape[0]:
        value = operands[position]
        if total := terms.get(value, 0) + factor:
            terms[value] = total
        else:
            del terms[value]
    return Sum(terms, shape[1], shape[2])


def exceeds(counter: ir.Value, term: Formula, sign: int, margin: int) -> Formula:
    """That `sign * (counter - term) >= margin`."""
    bound, natural = term.sum, None
    if bound is not None:  # `x >= floor(t / d)` is `d * x + d - 1 >= t`
        rounding = bound.divisor - 1 if sign > 0 else 0
        scaled = Sum({counter: sign * bound.divisor}, rounding - margin * bound.divisor)
        natural = scaled.plus(bound, -sign)
    return Formula(f"{sign}*({{{len(term.values)}}} - {term.text}) >= {margin}", [*term.values, counter], natural)


def _is_below(term: Formula, limit: int) -> Formula:
    bound = term.sum
    natural = None if bound is None else Sum({}, limit * bound.divisor - 1).plus(bound, -1)
    return Formula(f"{term.text} < {limit}", term.values, natural)


def _is_natural(term: Formula) -> Formula:
    return Formula(f"{term.text} >= 0", term.values, term.sum)


def conditions_in(region: ir.Region) -> list[Formula | None]:
    """What holds on entry to a region of an affine op. None is what cannot be said."""
    op = region.parent
    if isinstance(op, For):
        lowers = terms_of(op.lower_bound_map, op.lower_bound_operands)
        return _range(region.arguments[0], lowers, terms_of(op.upper_bound_map, op.upper_bound_operands), op.step)
    if isinstance(op, Parallel):
        found: list[Formula | None] = []
        lowers, uppers = terms_of(*op.lower_bounds), terms_of(*op.upper_bounds)
        sizes = zip(region.arguments, op.lower_bounds_groups, op.upper_bounds_groups, op.steps, strict=True)
        for counter, lower_count, upper_count, step in sizes:
            found += _range(counter, lowers[:lower_count], uppers[:upper_count], step)
            lowers, uppers = lowers[lower_count:], uppers[upper_count:]
        return found
    assert isinstance(op, If)
    terms = terms_of(*op.constraints)
    tests = [None if term is None else _is_natural(term) for term in terms]
    tests += [
        _is_below(term, 1) for term, is_zero in zip(terms, op.condition.is_equality, strict=True) if term and is_zero
    ]
    if region is op.then_region:
        return tests
    known = [test for test in tests if test is not None]
    if len(known) < len(tests):
        return [None]
    if len(known) == 1 and terms[0] is not None:
        return [_is_below(terms[0], 0)]
    return [
        Formula(f"(not ({' and '.join([test.text for test in known]) or 'true'}))", known[0].values if known else ())
    ]


def _range(
    counter: ir.Value, lowers: list[Formula | None], uppers: list[Formula | None], step: int
) -> list[Formula | None]:
    found = [None if term is None else exceeds(counter, term, 1, 0) for term in lowers]
    found += [None if term is None else exceeds(counter, term, -1, 1) for term in uppers]
    if step != 1:
        start = lowers[0]
        if start is None or len(lowers) > 1 or step < 1:
            found.append(None)
        else:
            found.append(Formula(f"({{{len(start.values)}}} - {start.text}) mod {step} = 0", [*start.values, counter]))
    return found


def context_of(op: ir.Operation) -> list[Formula]:
    """What the affine ops around `op` say about the values that it can use."""
    known: list[Formula] = []
    while (region := op.parent_region) is not None and isinstance(region.parent, Structured):
        known += [formula for formula in conditions_in(region) if formula is not None]
        op = region.parent
    return known


def is_at_least(op: ir.Operation, applied: AppliedMap, least: int) -> bool:
    """Whether every result of the map is known to be `least` or more where `op` runs."""
    applied = compose(applied)
    if (constants := applied.map.constant_results) is not None:
        return all(constant >= least for constant in constants)
    sizes = [value for value in applied.operands if value.defining_op and value.defining_op.name in _SIZES]
    if not sizes and not isinstance(op.parent_op, Structured):
        return False
    facts = context_of(op) + [Formula("{0} >= 0", [size], Sum({size: 1}, 0)) for size in sizes]
    return all(term is not None and is_impossible([*facts, _is_below(term, least)]) for term in terms_of(*applied))


def is_never_entered(region: ir.Region) -> bool:
    """Whether no values at all meet the conditions of a region of an affine op."""
    return is_impossible([formula for formula in conditions_in(region) if formula is not None])
