"""Canonicalizations of reductions and contractions."""

from collections.abc import Callable
from typing import Final

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import UNIT_DIM, dims_of
from refold.dialects.vector.elements import Extract
from refold.dialects.vector.masks import masking_op
from refold.dialects.vector.reductions import CombiningKind, Contract, MultiReduction, Reduction
from refold.dialects.vector.rules.matching import dense_of, producer
from refold.dialects.vector.shapes import ShapeCast

_INTEGER_OPS: Final[dict[CombiningKind, Callable[[ir.Value, ir.Value], ir.Expr]]] = {
    CombiningKind.add: arith.AddI,
    CombiningKind.mul: arith.MulI,
    CombiningKind.minui: arith.MinUI,
    CombiningKind.minsi: arith.MinSI,
    CombiningKind.maxui: arith.MaxUI,
    CombiningKind.maxsi: arith.MaxSI,
    CombiningKind.and_: arith.AndI,
    CombiningKind.or_: arith.OrI,
    CombiningKind.xor: arith.XOrI,
}
_FLOAT_OPS: Final[dict[CombiningKind, Callable[..., ir.Expr]]] = {
    CombiningKind.add: arith.AddF,
    CombiningKind.mul: arith.MulF,
    CombiningKind.minnumf: arith.MinNumF,
    CombiningKind.maxnumf: arith.MaxNumF,
    CombiningKind.minimumf: arith.MinimumF,
    CombiningKind.maximumf: arith.MaximumF,
}


def _has_arith_op(kind: CombiningKind, type_: ir.Type) -> bool:
    element = ir.element_type(type_)
    return kind.supports(element) and (not isinstance(element, ir.IntegerType) or element.is_signless)


def _combined(
    kind: CombiningKind, lhs: ir.Value, rhs: ir.Value, fastmath: arith.FastMath = arith.FastMath.none
) -> ir.Expr:
    if isinstance(ir.element_type(lhs.type), ir.FloatType):
        return _FLOAT_OPS[kind](lhs, rhs, fastmath=fastmath)
    return _INTEGER_OPS[kind](lhs, rhs)


def _without_unit_dims(vector: ir.Value[ir.VectorType], like: ir.Type, rw: ir.Rewriter) -> ir.Value:
    """`vector` in the shape of `like`, which may be a scalar."""
    if isinstance(like, ir.VectorType):
        return rw.value(ShapeCast(vector, like.with_element_type(vector.type.element_type)))
    return rw.value(Extract.of(vector, [0] * vector.type.rank))


def _lane_mask(op: Reduction | MultiReduction, rw: ir.Rewriter) -> ir.Value | None:
    """The mask of `op` in the shape of its result. Moves the rewriter out of the masking op."""
    masking = masking_op(op)
    if masking is None:
        return None
    rw.position_before(masking)
    return _without_unit_dims(masking.mask, op.type, rw)


@ir.canonical_pattern
def reduce_one_element(op: Reduction, rw: ir.Rewriter) -> None:
    acc = op.acc
    if dims_of(op.vector.type) not in ([], [UNIT_DIM]) or (acc and not _has_arith_op(op.kind, op.type)):
        return
    if acc is None and masking_op(op):  # a lane that is off gives the neutral element
        return
    mask = _lane_mask(op, rw)
    result: ir.ValueLike = (element := _without_unit_dims(op.vector, op.type, rw))
    if acc is not None:
        result = _combined(op.kind, element, acc, op.fastmath)
        result = result if mask is None else arith.Select(mask, result, acc)
    rw.replace(masking_op(op) or op, rw.value(result))


@ir.canonical_pattern
def reduce_unit_dims(op: MultiReduction, rw: ir.Rewriter) -> None:
    dims = dims_of(op.source.type)
    if any(dims[dim] != UNIT_DIM for dim in op.reduction_dims) or not _has_arith_op(op.kind, op.type):
        return
    mask = _lane_mask(op, rw)
    result = _combined(op.kind, op.acc, _without_unit_dims(op.source, op.type, rw))
    rw.replace(masking_op(op) or op, rw.value(result if mask is None else arith.Select(mask, result, op.acc)))


@ir.canonical_pattern
def add_to_contraction(op: arith.AddI | arith.AddF, rw: ir.Rewriter) -> None:
    """What is added to a sum that starts from zero can be its start."""
    if isinstance(op, arith.AddF) and ir.strict_semantics.get():
        return
    for summand, other in (op.operands, op.operands[::-1]):
        contract = producer(summand, Contract)
        if contract and contract.kind is CombiningKind.add and (acc := dense_of(contract.acc)) and not any(acc.data):
            merged = ir.clone(contract)
            merged.acc = other
            rw.replace(op, merged)
            return
