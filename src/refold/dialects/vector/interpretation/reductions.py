"""Ops that combine elements, by the semantics of arith's ops. Floats are combined in order."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, math, vector
from refold.dialects.arith.atomic_kinds import AtomicRMWKind
from refold.dialects.arith.interpretation import combine, identity_of, stand_in
from refold.dialects.common.execution import entries, tabulated
from refold.dialects.vector.interpretation.elements import as_array
from refold.dialects.vector.interpretation.masks import is_on, masks_of
from refold.dialects.vector.reductions import CombiningKind
from refold.extend import (
    POISON,
    Array,
    Frame,
    RuntimeValue,
    UnsupportedError,
    bit_width,
    element_count,
    evaluate_semantics,
    interprets,
    positions,
    without_positions,
)

_INTEGER_KINDS = {"minui": "minu", "minsi": "mins", "maxui": "maxu", "maxsi": "maxs"}


def _arith_kind(kind: CombiningKind, element: ir.Type) -> AtomicRMWKind:
    name = _INTEGER_KINDS.get(kind.name, kind.name.rstrip("_"))
    suffix = "f" if isinstance(element, ir.FloatType) else "i"
    return AtomicRMWKind[name + suffix if name in ("add", "mul", "and", "or", "xor") else name]


def _combine(kind: CombiningKind, element: ir.Type, total: RuntimeValue, part: RuntimeValue) -> RuntimeValue:
    return combine(_arith_kind(kind, element), element, total, part)


def _as_result(array: Array, type_: ir.Type) -> RuntimeValue:
    return array if isinstance(type_, ir.VectorType) else array.elements[0]


def _is_ruled_out(number: RuntimeValue, op: vector.Reduction) -> bool:
    """Whether it is a NaN or an infinity against the op's fast-math flags."""
    if number is POISON or not isinstance(op.type, ir.FloatType):
        return False
    tests = {arith.FastMath.nnan: op.type.format.is_nan, arith.FastMath.ninf: op.type.format.is_inf}
    return any(flag in op.fastmath and test(number) for flag, test in tests.items())


@interprets(vector.Reduction)
def reduction(op: vector.Reduction, frame: Frame) -> RuntimeValue:
    masks, kind = masks_of(op, frame), _arith_kind(op.kind, op.type)
    parts = [element for lane, element in entries(frame.array(op.vector)) if is_on(masks, lane)]
    total, *rest = (parts if op.acc is None else [frame[op.acc], *parts]) or [identity_of(kind, op.type)]
    for part in rest:
        earlier, total = total, combine(kind, op.type, total, part)
        if any(_is_ruled_out(number, op) for number in (earlier, part, total)):
            return POISON
    return total


@interprets(vector.MultiReduction)
def multi_reduction(op: vector.MultiReduction, frame: Frame) -> RuntimeValue:
    masks, totals = masks_of(op, frame), as_array(frame[op.acc]).copy()
    for lane, element in entries(frame.array(op.source)):
        if is_on(masks, lane):
            kept = without_positions(lane, op.reduction_dims)
            totals[kept] = _combine(op.kind, op.source.type.element_type, totals[kept], element)
    return _as_result(totals, op.type)


@interprets(vector.Scan)
def scan(op: vector.Scan, frame: Frame) -> list[Array]:
    source, totals = frame.array(op.source), frame.array(op.initial_value).copy()
    axis, element_type, result = op.reduction_dim, op.source.type.element_type, frame.array(op.source).copy()
    for lane, element in entries(source):
        kept = without_positions(lane, [axis])
        if lane[axis]:
            part = element if op.inclusive else source[[index - (dim == axis) for dim, index in enumerate(lane)]]
            totals[kept] = _combine(op.kind, element_type, totals[kept], part)
        elif op.inclusive:
            totals[kept] = element
        result[lane] = totals[kept]
    return [result, totals]


@interprets(vector.FMA)
def fma(op: vector.FMA, frame: Frame) -> RuntimeValue:
    return evaluate_semantics(stand_in(math.Fma, op.type, 3), *frame.all(op.operands))


@interprets(vector.OuterProduct)
def outer_product(op: vector.OuterProduct, frame: Frame) -> Array:
    lhs, rhs, masks = frame.array(op.lhs), as_array(frame[op.rhs]), masks_of(op, frame)
    element, totals = op.result.type.element_type, None if op.acc is None else frame.array(op.acc)

    def element_at(lane: tuple[int, ...]) -> RuntimeValue:
        if not is_on(masks, lane):
            return POISON if totals is None else totals[lane]
        factors = lhs[lane[:1]], rhs[lane[1:]]
        if totals is not None and op.kind is CombiningKind.add and isinstance(element, ir.FloatType):
            return evaluate_semantics(stand_in(math.Fma, element, 3), *factors, totals[lane])
        product = _combine(CombiningKind.mul, element, *factors)
        return product if totals is None else _combine(op.kind, element, totals[lane], product)

    return tabulated(frame.shape(op.result.type), element_at)


def _widened(factor: ir.Value, element: ir.Type, frame: Frame) -> Array:
    """A factor with the elements of the accumulator."""
    narrow = ir.element_type(factor.type)
    if narrow is element:
        return frame.array(factor)
    if type(narrow) is not type(element) or bit_width(narrow) >= bit_width(element):
        raise UnsupportedError(f"accumulating '{narrow}' in '{element}'")
    extension = (arith.ExtF if isinstance(element, ir.FloatType) else arith.ExtSI)(ir.Value(narrow), element)
    widened: Array = evaluate_semantics(extension, frame[factor])
    return widened


@interprets(vector.Contract)
def contract(op: vector.Contract, frame: Frame) -> RuntimeValue:
    element, masks, totals = ir.element_type(op.type), masks_of(op, frame), as_array(frame[op.acc]).copy()
    lhs, rhs = _widened(op.lhs, element, frame), _widened(op.rhs, element, frame)
    loops: Sequence[Sequence[int]] = [[loop or 0 for loop in map_.dim_positions] for map_ in op.indexing_maps]
    shape = frame.shape(op.expected_mask_type())
    frame.interpreter.spend(element_count(shape))
    for point in positions(shape):
        if is_on(masks, point):
            left, right, kept = ([point[loop] for loop in indexing] for indexing in loops)
            product = _combine(CombiningKind.mul, element, lhs[left], rhs[right])
            totals[kept] = _combine(op.kind, element, totals[kept], product)
    return _as_result(totals, op.type)
