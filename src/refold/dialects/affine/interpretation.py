"""Running the affine dialect."""

import operator
from collections.abc import Callable
from functools import lru_cache

import refold.extend as ir
from refold.dialects import affine
from refold.dialects.affine import AppliedMap
from refold.dialects.arith.interpretation import combine, identity_of
from refold.dialects.common.execution import counted, counters, iterations, read_block, write_block
from refold.extend import (
    INDEX_MASK,
    POISON,
    AffineBinary,
    AffineConstant,
    AffineKind,
    Frame,
    RuntimeValue,
    UndefinedBehaviorError,
    affine_dims,
    affine_symbols,
    interprets,
    signed,
)

_OPERATORS: dict[AffineKind, Callable[[int, int], int]] = {
    AffineKind.ADD: operator.add,
    AffineKind.MUL: operator.mul,
    AffineKind.MOD: operator.mod,
    AffineKind.FLOORDIV: operator.floordiv,
    AffineKind.CEILDIV: lambda lhs, rhs: -(-lhs // rhs),
}


class _Plan:
    """A map as steps on a list of numbers, which starts with the inputs and the constants."""

    def __init__(self, map_: ir.AffineMap) -> None:
        inputs = [*affine_dims(map_.num_dims), *affine_symbols(map_.num_symbols)]
        parts = list(dict.fromkeys(part for result in map_.results for part in result.walk()))
        constants = [part for part in parts if isinstance(part, AffineConstant)]
        binaries = [part for part in parts if isinstance(part, AffineBinary)]
        places = {part: place for place, part in enumerate([*inputs, *constants, *binaries])}
        self.constants = [constant.value for constant in constants]
        self.steps = [(part, places[part.lhs], places[part.rhs]) for part in binaries]
        self.results = [places[result] for result in map_.results]


_plan_of = lru_cache(maxsize=1024)(_Plan)


def _evaluated(applied: AppliedMap, frame: Frame) -> list[int] | None:
    """None for poison. Simplification and lowering both take a divisor that is not constant to be positive."""
    plan = _plan_of(applied.map)
    numbers: list[RuntimeValue] = [n if n is POISON else signed(n, 64) for n in frame.all(applied.operands)]
    numbers += plan.constants
    for part, left, right in plan.steps:
        lhs, rhs = numbers[left], numbers[right]
        if (rhs is POISON or rhs <= 0) and part.kind not in (AffineKind.ADD, AffineKind.MUL):
            is_negative_constant = isinstance(part.rhs, AffineConstant) and rhs < 0
            if part.kind is AffineKind.MOD or not is_negative_constant:
                raise UndefinedBehaviorError("a divisor is not positive")
        is_poison = lhs is POISON or rhs is POISON
        numbers.append(POISON if is_poison else signed(_OPERATORS[part.kind](lhs, rhs) & INDEX_MASK, 64))
    results = [numbers[place] for place in plan.results]
    return None if POISON in results else results


def _defined(applied: AppliedMap, frame: Frame) -> list[int]:
    results = _evaluated(applied, frame)
    if results is None:
        raise UndefinedBehaviorError("it depends on a poison value of type 'index'")
    return results


@interprets(affine.Apply, affine.Min, affine.Max)
def apply(op: affine.Apply | affine.Min | affine.Max, frame: Frame) -> RuntimeValue:
    results = _evaluated(op.applied_map, frame)
    return (max if isinstance(op, affine.Max) else min)(results) & INDEX_MASK if results else POISON


@interprets(affine.If)
def if_(op: affine.If, frame: Frame) -> list[RuntimeValue]:
    pairs = zip(_defined(op.constraints, frame), op.condition.is_equality, strict=True)
    holds = all(value == 0 if is_equality else value >= 0 for value, is_equality in pairs)
    region = op.then_region if holds else op.else_region
    return [] if region.is_empty else frame.run(region)


def _bounds(lower: AppliedMap, upper: AppliedMap, frame: Frame) -> tuple[int, int]:
    return max(_defined(lower, frame), default=0), min(_defined(upper, frame), default=0)


@interprets(affine.For)
def for_(op: affine.For, frame: Frame) -> list[RuntimeValue]:
    carried = frame.all(op.inits)
    for counter in counters(*_bounds(op.lower_bound, op.upper_bound, frame), op.step):
        carried = frame.run(op.region, [counter & INDEX_MASK, *carried])
    return carried


@interprets(affine.Parallel)
def parallel(op: affine.Parallel, frame: Frame) -> list[RuntimeValue]:
    ranges = [counted(*_bounds(*bounds, frame), step) for bounds, step in zip(op.bounds, op.steps, strict=True)]
    totals = None
    for point in ir.in_parallel(iterations(ranges)):
        parts = frame.run(op.region, [counter & INDEX_MASK for counter in point])
        totals = parts if totals is None else list(map(combine, op.reductions, op.result_types, totals, parts))
    return list(map(identity_of, op.reductions, op.result_types)) if totals is None else totals


@interprets(affine.Load)
def load(op: affine.Load, frame: Frame) -> RuntimeValue:
    return frame.memref(op.memref)[_defined(op.applied_map, frame)]


@interprets(affine.Store)
def store(op: affine.Store, frame: Frame) -> None:
    frame.memref(op.memref)[_defined(op.applied_map, frame)] = frame[op.value]


@interprets(affine.VectorLoad)
def vector_load(op: affine.VectorLoad, frame: Frame) -> RuntimeValue:
    return read_block(frame.memref(op.memref), _defined(op.applied_map, frame), frame.shape(op.result.type))


@interprets(affine.VectorStore)
def vector_store(op: affine.VectorStore, frame: Frame) -> None:
    write_block(frame.memref(op.memref), _defined(op.applied_map, frame), frame.array(op.value))


@interprets(affine.Prefetch)
def prefetch(op: affine.Prefetch, frame: Frame) -> None:
    """It changes nothing that a program can see."""


def _basis(op: affine.DelinearizeIndex | affine.LinearizeIndex, frame: Frame) -> list[int | None]:
    """A bound for each digit, but maybe None for the first."""
    return [None if bound is None else frame.integer(bound) for bound in op.padded_basis]


@interprets(affine.DelinearizeIndex)
def delinearize_index(op: affine.DelinearizeIndex, frame: Frame) -> list[RuntimeValue]:
    """An outer bound is a promise, which canonicalization relies on."""
    bounds = _basis(op, frame)
    if any(bound is not None and bound <= 0 for bound in bounds):
        raise UndefinedBehaviorError("a bound is not positive")
    if not bounds or frame[op.linear_index] == POISON:  # `is` would miss an unknown value that may be
        return [POISON] * len(op.results)
    rest, digits = frame.integer(op.linear_index), []
    for bound in reversed(bounds[1:]):
        rest, digit = rest // (bound or 1), rest % (bound or 1)
        digits.append(digit)
    if bounds[0] is not None and not 0 <= rest < bounds[0]:
        return [POISON] * len(op.results)
    return [rest & INDEX_MASK, *reversed(digits)]


@interprets(affine.LinearizeIndex)
def linearize_index(op: affine.LinearizeIndex, frame: Frame) -> RuntimeValue:
    if POISON in frame.all(op.operands):
        return POISON
    total = 0
    for place, (digit, bound) in enumerate(zip(frame.integers(op.multi_index), _basis(op, frame), strict=True)):
        # Canonicalization takes an outer bound for a promise only of a digit that was split off before.
        is_promised = op.disjoint or (place == 0 and isinstance(op.operand(0).defining_op, affine.DelinearizeIndex))
        if bound is not None and (bound <= 0 or (is_promised and not 0 <= digit < bound)):
            return POISON
        total = total * (bound or 1) + digit
    return total & INDEX_MASK
