"""Composing a map with the ops that compute its operands."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap, inputs_of, with_inputs_at
from refold.dialects.affine.arithmetic import Apply
from refold.dialects.affine.indexing import DelinearizeIndex
from refold.extend import ADD, MixedIndex, constant_index, fits_int64

# Each op that is absorbed can double the size of an expression, and the number of ops still to absorb.
_MOST_STEPS = 256
_MOST_NODES = 2000
_ABSORBED = Apply, DelinearizeIndex


def compose(applied: AppliedMap) -> AppliedMap:
    """The canonical and simplified map that takes the place of `applied` and the `affine.apply` ops that feed it."""
    for value in applied.operands:
        if isinstance(value.defining_op, _ABSORBED):
            applied = _absorb_all(applied)
            break
    map_, operands = applied = applied.canonical()
    return applied if (simpler := map_.simplified()) is map_ else AppliedMap(simpler, operands)


def _absorb_all(applied: AppliedMap) -> AppliedMap:
    replaced: set[ir.AffineExpr] = set()
    for _ in range(_MOST_STEPS if applied.map.results and not _leads_to_cycle(applied.operands) else 0):
        gone = set(replaced)
        absorbed = _absorb_one(applied, gone)
        if absorbed is None or _node_count(absorbed.map) > _MOST_NODES:
            break
        applied, replaced = absorbed, gone
    if not replaced:
        return applied
    kept = [leaf for leaf in inputs_of(applied.map) if leaf not in replaced]
    dims = [leaf for leaf in kept if isinstance(leaf, ir.AffineDim)]
    return applied.with_inputs(dims, kept[len(dims) :])


def composed_apply(builder: ir.Builder, map_: ir.AffineMap, operands: Sequence[MixedIndex]) -> MixedIndex:
    """The result of a map: an integer or an existing value where it folds, or else a new, composed `affine.apply`."""
    constants = [constant_index(operand) for operand in operands]
    values = [
        each for each, known in zip(operands, constants, strict=True) if known is None and isinstance(each, ir.Value)
    ]
    op = Apply(*compose(AppliedMap(_with_constants(map_, tuple(constants)), values)))
    folded = op.fold()
    if isinstance(folded, ir.IntegerAttr):
        return folded.value
    return folded if isinstance(folded, ir.Value) else builder.value(op)


@lru_cache(maxsize=4096)
def _with_constants(map_: ir.AffineMap, constants: tuple[int | None, ...]) -> ir.AffineMap:
    """Without the inputs that are known."""
    pairs = zip(inputs_of(map_), constants, strict=True)
    known = {leaf: ir.AffineConstant(constant) for leaf, constant in pairs if constant is not None}
    kept = [position for position, constant in enumerate(constants) if constant is None]
    num_dims = constants[: map_.num_dims].count(None)
    return with_inputs_at(map_.substitute(known, map_.num_dims, map_.num_symbols), kept, num_dims)


def _node_count(map_: ir.AffineMap) -> int:
    return sum(result.node_count for result in map_.results)


def _leads_to_cycle(values: Sequence[ir.Value]) -> bool:
    """Whether absorbing would never end. In a graph region or in unreachable code, an op may depend on itself."""
    is_open: dict[ir.Operation, bool] = {}
    pending = [(value.defining_op, False) for value in values]
    while pending and len(is_open) < _MOST_STEPS:
        op, is_leaving = pending.pop()
        if not isinstance(op, _ABSORBED):
            continue
        if is_leaving:
            is_open[op] = False
        elif op not in is_open:
            is_open[op] = True
            pending += (op, True), *((value.defining_op, False) for value in op.operands)
        elif is_open[op]:
            return True
    return False


def _absorb_one(applied: AppliedMap, replaced: set[ir.AffineExpr]) -> AppliedMap | None:
    """Put the first operand that can be expressed by others into the map. `replaced` gains the inputs that go."""
    for leaf, value in applied.bindings.items():
        producer = value.defining_op
        if leaf in replaced:
            continue
        if isinstance(producer, Apply):
            if len(applied.operands) == 1:  # no input has to make room
                inner, operands = producer.applied_map.canonical()
                substituted = applied.map.substitute({leaf: inner.results[0]}, inner.num_dims, inner.num_symbols)
                return AppliedMap(substituted, operands)
            replaced.add(leaf)
            widened, (expr,) = applied.with_inputs_of(producer.applied_map.canonical())
            return widened.substitute({leaf: expr})
        if (
            isinstance(producer, DelinearizeIndex)
            and value is producer.results[-1]
            and (rejoined := _rejoin_digits(applied, producer, replaced)) is not None
        ):
            return rejoined
    return None


def _rejoin_digits(applied: AppliedMap, split: DelinearizeIndex, replaced: set[ir.AffineExpr]) -> AppliedMap | None:
    """A sum of all the digits of an index, each times its stride, is that index."""
    leaves = {value: leaf for leaf, value in applied.bindings.items() if leaf not in replaced}
    if split.dynamic_basis or not all(digit in leaves for digit in split.results):
        return None
    digits = [leaves[digit] for digit in reversed(split.results)]
    strides = list(accumulate(split.static_basis[::-1][: len(digits) - 1], mul, initial=1))
    if not fits_int64(strides[-1]):
        return None
    is_dim = all(isinstance(digit, ir.AffineDim) for digit in digits)
    source = ir.AffineMap.identity(1) if is_dim else ir.AffineMap.symbol_identity()
    widened, (whole,) = applied.with_inputs_of(AppliedMap(source, [split.linear_index]))
    terms = [digit * stride for digit, stride in zip(digits, strides, strict=True)]
    shortened = _sums_with(applied.map.results, terms, whole)
    if not shortened:
        return None
    widened = widened.substitute(shortened)
    replaced.update(digit for digit in digits if not any(result.uses(digit) for result in widened.map.results))
    return widened


def _sums_with(
    exprs: Sequence[ir.AffineExpr], terms: Sequence[ir.AffineExpr], whole: ir.AffineExpr
) -> dict[ir.AffineExpr, ir.AffineExpr]:
    """For each sum in `exprs` that has all `terms`, the sum with `whole` in their place."""
    shortened: dict[ir.AffineExpr, ir.AffineExpr] = {}
    pending = list(exprs)
    while pending:
        expr = pending.pop()
        if not isinstance(expr, ir.AffineBinary):
            continue
        if expr.kind is not ADD:
            pending += expr.lhs, expr.rhs
            continue
        others = expr.summands()
        missing = [term for term in terms if term not in others]
        for term in set(terms).intersection(others):
            others.remove(term)
        pending += others
        if not missing:
            shortened[expr] = sum(others, start=whole)
    return shortened
