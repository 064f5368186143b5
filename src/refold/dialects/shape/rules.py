"""Canonicalization patterns of the shape dialect."""

from collections.abc import Sequence
from typing import cast

import refold.extend as ir
from refold.dialects import arith, shape, tensor
from refold.dialects.shape.broadcasting import broadcast
from refold.dialects.shape.constants import constant_extents, size_attribute
from refold.dialects.shape.sizes import static_extents
from refold.dialects.shape.types import is_extent_tensor, static_rank
from refold.extend import compatible_shapes, strict_semantics

_Broadcasting = shape.Broadcast | shape.CstrBroadcastable

_MOST_WITNESSES = 1024  # flattening may double their number at each step


def _replace_shape(rw: ir.Rewriter, op: ir.Expr, value: ir.Value) -> None:
    """Replace `op` with the same shape in another type, if one op can convert it."""
    if value.defining_op is op:
        return
    if value.type is op.type:
        rw.replace(op, value)
    elif op.type is shape.ShapeType():
        rw.replace(op, shape.FromExtentTensor(value))
    elif compatible_shapes(value.type, op.type):
        rw.replace(op, tensor.Cast(value, op.type))


def _replace_with_extents(rw: ir.Rewriter, op: ir.Expr, extents: Sequence[int]) -> None:
    if op.type is shape.ShapeType():
        rw.replace(op, shape.ConstShape.of(extents, op.type))
    else:
        _replace_shape(rw, op, shape.ConstShape.of(extents).result)


def _with_operands(op: ir.Expr, operands: Sequence[ir.Value]) -> ir.Operation:
    """An op like `op` on other operands. One shape is sure to broadcast, and no op says just that."""
    if isinstance(op, shape.CstrBroadcastable) and len(operands) < 2:
        return shape.ConstWitness(True)
    return op.definition.create(operands, op.result_types).set_attributes(op.all_attributes())


# Constants in extent tensors of dynamic size


@ir.canonical_pattern(benefit=2)
def fold_to_cast_constant(
    op: shape.Broadcast | shape.Any | shape.Concat | shape.SplitAt | shape.ToExtentTensor, rw: ir.Rewriter
) -> None:
    """Finish a fold that one constant op cannot express. Users that take any extent tensor skip the cast."""
    if shape.extent_tensor() not in op.result_types or not isinstance(folded := op.fold(), ir.Attribute | list):
        return
    constants = [
        shape.ConstShape(value, result.type if result.type is shape.ShapeType() else value.type).result
        for value, result in zip(folded if isinstance(folded, list) else [folded], op.results, strict=True)
        if isinstance(value, ir.DenseElementsAttr)
    ]
    pairs = list(zip(op.results, constants, strict=True))
    if all(compatible_shapes(result.type, constant.type) for result, constant in pairs):
        for result, constant in pairs:
            rw.replace_uses(result, constant, lambda use: isinstance(use.owner, _TAKES_ANY_EXTENT_TENSOR))
        rw.replace(op, [tensor.cast_to(constant, result.type) for result, constant in pairs])


_TAKES_ANY_EXTENT_TENSOR = (
    *(shape.Any, shape.Broadcast, shape.Concat, shape.SplitAt, shape.GetExtent, shape.NumElements, shape.Rank),
    *(shape.CstrBroadcastable, shape.CstrEq, shape.IsBroadcastable, shape.ShapeEq, shape.ToExtentTensor),
)


@ir.canonical_pattern(benefit=2)
def cast_of_const_shape(op: tensor.Cast, rw: ir.Rewriter) -> None:
    source = op.source.defining_op
    if isinstance(source, shape.ConstShape) and op.type is shape.extent_tensor(source.shape.type.element_count):
        rw.replace(op, shape.ConstShape(source.shape, op.type))


# Broadcasting


@ir.canonical_pattern
def broadcast_has_static_rank(op: shape.Broadcast, rw: ir.Rewriter) -> None:
    ranks = [rank for rank in map(static_rank, op.operand_types) if rank is not None]
    if op.type is shape.extent_tensor() and len(ranks) == len(op.shapes):
        _replace_shape(rw, op, shape.Broadcast(op.shapes, shape.extent_tensor(max(ranks, default=0))).result)


@ir.canonical_pattern
def broadcast_constants_together(op: shape.Broadcast, rw: ir.Rewriter) -> None:
    merged: list[int] = []
    others: list[ir.ValueLike] = []
    for operand in op.shapes:
        extents = constant_extents(operand) if isinstance(operand.defining_op, shape.ConstShape) else None
        wider = None if extents is None else broadcast([merged, extents])
        if wider is None:
            others.append(operand)
        else:
            merged = wider
    if len(op.shapes) - len(others) > 1:
        rw.replace(op, shape.Broadcast([*others, shape.ConstShape.of(merged)], op.type))


@ir.canonical_pattern
def broadcast_of_one_shape(op: shape.Broadcast, rw: ir.Rewriter) -> None:
    if len(op.shapes) == 1:
        _replace_shape(rw, op, op.shapes[0])


def _before_rank_is_forgotten(value: ir.Value) -> ir.Value:
    op = value.defining_op
    if isinstance(op, tensor.Cast) and static_rank(value.type) is None and is_extent_tensor(op.source.type):
        return op.source
    return value


@ir.canonical_pattern
def skip_rank_forgetting_casts(op: _Broadcasting, rw: ir.Rewriter) -> None:
    shapes = [_before_rank_is_forgotten(value) for value in op.shapes]
    if shapes != op.operands:
        rw.replace(op, op.definition.create(shapes, op.result_types))


# Witnesses


@ir.canonical_pattern
def shape_agrees_with_itself(op: shape.CstrBroadcastable | shape.CstrEq, rw: ir.Rewriter) -> None:
    if len(set(op.shapes)) < 2:
        rw.replace(op, shape.ConstWitness(True))


@ir.canonical_pattern
def flatten_assuming_all(op: shape.AssumingAll, rw: ir.Rewriter) -> None:
    inputs: list[ir.Value] = []
    for witness in op.inputs:
        inner = witness.defining_op
        inputs += inner.inputs if isinstance(inner, shape.AssumingAll) and inner is not op else [witness]
    if len(op.inputs) != len(inputs) <= _MOST_WITNESSES:
        rw.replace(op, shape.AssumingAll(inputs))


@ir.canonical_pattern
def assuming_all_of_one(op: shape.AssumingAll, rw: ir.Rewriter) -> None:
    if len(op.inputs) == 1 and op.inputs[0] is not op.result:
        rw.replace(op, op.inputs[0])


@ir.canonical_pattern
def drop_implied_broadcast_constraints(op: shape.AssumingAll, rw: ir.Rewriter) -> None:
    """Shapes that broadcast together also do so in any smaller group."""
    sources = dict.fromkeys(witness.defining_op for witness in op.inputs)
    constraints = [source for source in sources if isinstance(source, shape.CstrBroadcastable)]
    if len(constraints) != len(sources):
        return
    kept: list[shape.CstrBroadcastable] = []
    for constraint in sorted(constraints, key=lambda constraint: -len(constraint.shapes)):
        if not any(set(constraint.shapes) <= set(larger.shapes) for larger in kept):
            kept.append(constraint)
    if len(kept) < len(constraints):
        rw.replace(op, shape.AssumingAll(kept))
        rw.erase_together([implied for implied in constraints if implied not in kept and not implied.has_uses()])


@ir.canonical_pattern
def chain_equalities(op: shape.AssumingAll, rw: ir.Rewriter) -> None:
    """Equalities that each share a shape with an earlier one are one equality."""
    shapes: list[ir.Value] = []
    for witness in op.inputs:
        equality = witness.defining_op
        if not isinstance(equality, shape.CstrEq):
            return
        if shapes and equality.shapes and set(shapes).isdisjoint(equality.shapes):
            return
        shapes += equality.shapes
    rw.replace(op, shape.CstrEq(shapes))


@ir.canonical_pattern
def drop_repeated_operands(op: _Broadcasting | shape.IsBroadcastable | shape.AssumingAll, rw: ir.Rewriter) -> None:
    distinct = list(dict.fromkeys(op.operands))
    if len(distinct) < len(op.uses):
        rw.replace(op, _with_operands(op, distinct))


def _is_empty(value: ir.Value) -> bool:
    return static_rank(value.type) == 0 or constant_extents(value) == []


@ir.canonical_pattern
def drop_empty_shapes(op: _Broadcasting, rw: ir.Rewriter) -> None:
    shapes = [value for value in op.shapes if not _is_empty(value)]
    if not shapes and isinstance(op, shape.Broadcast):
        _replace_with_extents(rw, op, [])
    elif len(shapes) < len(op.shapes):
        rw.replace(op, _with_operands(op, shapes))


@ir.canonical_pattern
def drop_unused_assuming_results(op: shape.Assuming, rw: ir.Rewriter) -> None:
    used = [result for result in op.results if result.has_uses()]
    if len(used) == len(op.results):
        return
    end = op.body.entry.terminator
    rw.replace(end, shape.AssumingYield([end.operand(result.index) for result in used]))
    smaller = rw.insert(shape.Assuming(op.witness, [result.type for result in used], op.body.take_blocks()))
    successors = dict(zip(used, smaller.results, strict=True))
    rw.replace(op, [successors.get(result) for result in op.results])


@ir.canonical_pattern
def inline_decided_assuming(op: shape.Assuming, rw: ir.Rewriter) -> None:
    """A constant witness has no check to wait for. If it is false, inlining loses the failure."""
    if strict_semantics.get() and not ir.constant(op.witness):
        return
    end = op.body.entry.terminator
    if isinstance(op.witness.defining_op, shape.ConstWitness) and not any(
        value.defining_op is op for value in end.operands
    ):
        rw.inline_block(op.body.entry, op)
        rw.replace(op, end.operands)
        rw.erase(end)


# Sizes


@ir.canonical_pattern
def size_through_index(op: shape.IndexToSize, rw: ir.Rewriter) -> None:
    source = op.arg.defining_op
    if isinstance(source, shape.SizeToIndex) and source.arg.type is op.type and source.arg is not op.result:
        rw.replace(op, source.arg)


@ir.canonical_pattern
def index_through_size(op: shape.SizeToIndex, rw: ir.Rewriter) -> None:
    source = op.arg.defining_op
    if isinstance(source, shape.IndexToSize) and source.arg is not op.result:
        rw.replace(op, source.arg)


def _measured_tensor(value: ir.Value) -> ir.Value[ir.RankedTensorType] | None:
    """The ranked tensor of which `value` is the shape."""
    source = value.defining_op
    if isinstance(source, shape.ShapeOf) and isinstance(source.arg.type, ir.RankedTensorType):
        return cast("ir.Value[ir.RankedTensorType]", source.arg)
    return None


@ir.canonical_pattern
def rank_of_ranked_tensor(op: shape.Rank, rw: ir.Rewriter) -> None:
    if measured := _measured_tensor(op.shape):
        rank = measured.type.rank
        rw.replace(op, arith.Constant(size_attribute(rank)) if op.type is ir.index else shape.ConstSize(rank))


# The shape of a value


@ir.canonical_pattern
def cast_of_shape_of(op: tensor.Cast, rw: ir.Rewriter) -> None:
    measured = _measured_tensor(op.source)
    if measured and op.type in (shape.extent_tensor(), shape.extent_tensor(measured.type.rank)):
        rw.replace(op, shape.ShapeOf(measured, op.type))


@ir.canonical_pattern(benefit=2)
def extract_from_shape_of(op: tensor.Extract, rw: ir.Rewriter) -> None:
    source = op.tensor.defining_op
    if not isinstance(source, shape.ShapeOf) or not isinstance(measured := source.arg.type, ir.TensorType):
        return
    if measured.rank or not measured.has_rank:
        rw.replace(op, tensor.Dim(source.arg, op.indices[0]).at(ir.fuse([op.location, source.location])))


@ir.canonical_pattern
def shape_of_reshape(op: shape.ShapeOf, rw: ir.Rewriter) -> None:
    source = op.arg.defining_op
    if not isinstance(source, tensor.Reshape) or not compatible_shapes(source.shape.type, op.type):
        return
    sizes: ir.Value = source.shape
    if ir.element_type(sizes.type) is not ir.index:
        sizes = arith.IndexCast(sizes, ir.with_element_type(sizes.type, ir.index)).results[0]
    _replace_shape(rw, op, sizes)


@ir.canonical_pattern
def shape_of_static_type(op: shape.ShapeOf, rw: ir.Rewriter) -> None:
    extents = static_extents(op.arg.type)
    if extents is not None and ir.DYNAMIC not in extents:
        _replace_with_extents(rw, op, extents)
