"""Canonicalizations of the ops that have one map."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap, MapUser, is_canonical
from refold.dialects.affine.arithmetic import Apply, Extremum
from refold.dialects.affine.composition import compose
from refold.dialects.affine.ranges import without_needless_divisions
from refold.extend import linear_terms


def _is_settled(map_: ir.AffineMap, operands: Sequence[ir.Value]) -> bool:
    """A quick answer for most subscripts: nothing to compose, to collect or to divide."""
    for value in operands:
        if value.defining_op is not None:
            return False
    for result in map_.results:
        if result.has_division:
            return False
    return map_.simplified() is map_ and is_canonical(map_, operands)


def _replace_map(op: MapUser, rw: ir.Rewriter, applied: AppliedMap) -> None:
    """If `applied` is another map, replace `op` with a copy that has it, and no discardable attributes."""
    if applied != op.applied_map:
        copy = ir.clone(op).set_attributes(dict.fromkeys(op.attributes))
        copy.map, copy.map_operands = applied
        rw.replace(op, copy)


@ir.canonical_pattern
def extremum_of_one_result(op: Extremum, rw: ir.Rewriter) -> None:
    if len(op.map.results) == 1:
        rw.replace(op, Apply(*op.applied_map))


@ir.canonical_pattern
def drop_repeated_results(op: Extremum, rw: ir.Rewriter) -> None:
    _replace_map(op, rw, op.applied_map.with_results(list(dict.fromkeys(op.map.results))))


@ir.canonical_pattern
def merge_nested_extrema(op: Extremum, rw: ir.Rewriter) -> None:
    """`min(a, min(b, c))` is `min(a, b, c)`."""
    merged = op.applied_map
    results, nested = [], []
    for result in op.map.results:
        operand = merged.value_of(result)
        inner = None if operand is None else operand.defining_op
        if isinstance(inner, type(op)) and inner is not op:
            nested.append(inner)
        else:
            results.append(result)
    for inner in nested:
        merged, inner_results = merged.with_inputs_of(inner.applied_map)
        results += inner_results
    _replace_map(op, rw, merged.with_results(results))


@ir.canonical_pattern
def simplify_map(op: MapUser, rw: ir.Rewriter) -> None:
    map_, operands = op.map, op.map_operands
    if _is_settled(map_, operands):
        return
    applied = AppliedMap(map_, operands)
    composed = compose(applied)
    _replace_map(op, rw, without_needless_divisions(composed if composed == applied else composed.canonical()))


@ir.canonical_pattern
def sort_linear_results(op: Extremum, rw: ir.Rewriter) -> None:
    """By their coefficients, so that equal ops look the same."""
    applied, keys = op.applied_map, {}
    for result in op.map.results:
        if (linear := linear_terms(result)) is None:
            return
        coefficients, constant = linear
        keys[result] = [*(coefficients.get(leaf, 0) for leaf in applied.bindings), constant]
    _replace_map(op, rw, applied.with_results(sorted(op.map.results, key=keys.__getitem__)))
