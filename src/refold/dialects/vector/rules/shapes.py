"""Folds and canonicalizations of broadcasts and casts."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import UNIT_DIM, Dim, dims_of, volume
from refold.dialects.vector.masks import ConstantMask, CreateMask
from refold.dialects.vector.rules.matching import (
    dense_of,
    ends_with,
    poison_of,
    preserves_order,
    producer,
    uniform_constant,
)
from refold.dialects.vector.shapes import BitCast, Broadcast, ShapeCast, Step, Transpose, broadcast_fault


@ir.fold_function
def fold_broadcast(op: Broadcast) -> ir.Folded:
    if op.source.type is op.type:
        return op.source
    cast = producer(op.source, ShapeCast)
    if cast and not broadcast_fault(cast.source.type, op.result.type):
        shorter, longer = sorted((dims_of(cast.source.type), dims_of(cast.type)), key=len)
        if ends_with(longer, shorter):
            op.source = cast.source
            return op
    return uniform_constant(op.source, op.result.type)


@ir.canonical_pattern
def broadcast_of_broadcast(op: Broadcast, rw: ir.Rewriter) -> None:
    if inner := producer(op.source, Broadcast):
        rw.replace(op, Broadcast(inner.source, op.type))


@ir.fold_function
def fold_shape_cast(op: ShapeCast) -> ir.Folded:
    if op.source.type is op.type:
        return op.source
    inner = producer(op.source, ShapeCast) or producer(op.source, Transpose)
    if inner and (isinstance(inner, ShapeCast) or preserves_order(inner)):
        op.source = inner.operand(0)
        return op
    if (broadcast := producer(op.source, Broadcast)) and broadcast.source.type is op.type:
        return broadcast.source
    constant = dense_of(op.source)
    return constant.reshape(op.result.type) if constant else poison_of(op.source)


@ir.canonical_pattern
def drop_trailing_unit_dims_of_mask(op: ShapeCast, rw: ir.Rewriter) -> None:
    dims, mask = dims_of(op.source.type), op.source.defining_op
    while len(dims) > 1 and dims[-1] == UNIT_DIM:
        dims.pop()
    if not dims or dims != dims_of(op.type):
        return
    if isinstance(mask, CreateMask) and all(ir.constant(bound) == 1 for bound in mask.bounds[len(dims) :]):
        rw.replace(op, CreateMask(mask.bounds[: len(dims)], op.type))
    elif isinstance(mask, ConstantMask) and all(size == 1 for size in mask.mask_dim_sizes[len(dims) :]):
        rw.replace(op, ConstantMask(mask.mask_dim_sizes[: len(dims)], op.type))


@ir.canonical_pattern
def shape_cast_of_broadcast(op: ShapeCast, rw: ir.Rewriter) -> None:
    broadcast = producer(op.source, Broadcast)
    if broadcast is None:
        return
    source, result = broadcast.source, op.result.type
    if isinstance(source.type, ir.VectorType) and volume(source.type) == volume(result):
        rw.replace(op, ShapeCast(source, result))
    elif not broadcast_fault(source.type, result):
        dims = dims_of(source.type)
        if _strides_within(dims, op.source.type) == _strides_within(dims, result):
            rw.replace(op, Broadcast(source, result))


def _strides_within(dims: list[Dim], whole: ir.VectorType) -> list[tuple[int, int]]:
    """How far apart a broadcast to `whole` puts neighbours along each of `dims` that it does not stretch."""
    return [
        volume(ir.VectorType(whole.shape[after:], ir.i1, whole.scalable[after:]))
        for after, dim in enumerate(dims, whole.rank - len(dims) + 1)
        if dim != UNIT_DIM
    ]


@ir.fold_function
def fold_bitcast(op: BitCast) -> ir.Folded:
    if op.source.type is op.type:
        return op.source
    if inner := producer(op.source, BitCast):
        if inner.source.type is op.type:
            return inner.source
        op.source = inner.source
        return op
    constant = dense_of(op.source)
    return _widened_splat(constant, op.result.type) if constant and constant.is_splat else None


def _widened_splat(splat: ir.DenseElementsAttr, type_: ir.VectorType) -> ir.Attribute | None:
    """Each wide element holds the narrow one several times, so the order of bytes does not matter."""
    narrow, wide = splat.type.element_type, type_.element_type
    if not isinstance(narrow, ir.IntegerType | ir.FloatType) or not isinstance(wide, type(narrow)):
        return None
    is_foldable = (
        0 < narrow.width < wide.width if isinstance(narrow, ir.IntegerType) else (narrow, wide) == (ir.f16, ir.f32)
    )
    if not is_foldable or wide.width % narrow.width:
        return None
    repeater = ((1 << wide.width) - 1) // ((1 << narrow.width) - 1)
    return ir.DenseElementsAttr.from_bits(type_, [splat.stored_bits()[0] * repeater])


_Predicate = arith.CmpIPredicate
_OUTCOMES_BEYOND_STEPS = {
    _Predicate.ult: (0, True),
    _Predicate.uge: (0, False),
    _Predicate.ule: (1, True),
    _Predicate.ugt: (1, False),
    _Predicate.eq: (0, False),
    _Predicate.ne: (0, True),
}
"""How far below the number of steps a bound may lie for all lanes to compare alike, and how they then compare."""


@ir.canonical_pattern
def compare_steps_with_large_bound(op: Step, rw: ir.Rewriter) -> None:
    if op.result.type.is_scalable:
        return
    for user in op.result.users:
        if isinstance(user, arith.CmpI) and user.lhs is op.result and user.predicate in _OUTCOMES_BEYOND_STEPS:
            bound, (slack, outcome) = ir.constant(user.rhs), _OUTCOMES_BEYOND_STEPS[user.predicate]
            if bound is not None and bound >= op.result.type.element_count - slack:
                rw.replace(user, arith.Constant.of(outcome, user.type))
                return
