"""Folds and canonicalizations of `vector.transpose`."""

import refold.extend as ir
from refold.dialects.vector.base import UNIT_DIM, dims_of
from refold.dialects.vector.elements import FromElements
from refold.dialects.vector.masks import ConstantMask, CreateMask
from refold.dialects.vector.rules.layout import linearize, positions
from refold.dialects.vector.rules.matching import preserves_order, producer, uniform_constant
from refold.dialects.vector.shapes import Broadcast, ShapeCast, Transpose


@ir.fold_function
def fold_transpose(op: Transpose) -> ir.Folded:
    if constant := uniform_constant(op.vector, op.result.type):
        return constant
    return op.vector if op.vector.type is op.type and preserves_order(op) else None


@ir.canonical_pattern
def transpose_of_mask(op: Transpose, rw: ir.Rewriter) -> None:
    mask, order = op.vector.defining_op, op.permutation or (0,)
    if isinstance(mask, CreateMask):
        rw.replace(op, CreateMask([mask.bounds[dim] for dim in order], op.type))
    elif isinstance(mask, ConstantMask):
        rw.replace(op, ConstantMask(tuple(mask.mask_dim_sizes[dim] for dim in order), op.type))


@ir.canonical_pattern
def transpose_of_shape_cast(op: Transpose, rw: ir.Rewriter) -> None:
    if (cast := producer(op.vector, ShapeCast)) and preserves_order(op):
        rw.replace(op, ShapeCast(cast.source, op.type))


@ir.canonical_pattern
def transpose_of_transpose(op: Transpose, rw: ir.Rewriter) -> None:
    if inner := producer(op.vector, Transpose):
        rw.replace(op, Transpose(inner.vector, tuple(inner.permutation[dim] for dim in op.permutation), op.type))


@ir.canonical_pattern
def transpose_of_from_elements(op: Transpose, rw: ir.Rewriter) -> None:
    if built := producer(op.vector, FromElements):
        origins = (
            [index for _, index in sorted(zip(op.permutation, position, strict=True))]
            for position in positions(op.result.type.shape)
        )
        shape = op.vector.type.shape
        rw.replace(op, FromElements([built.operand(linearize(origin, shape)) for origin in origins], op.type))


@ir.canonical_pattern
def transpose_of_broadcast(op: Transpose, rw: ir.Rewriter) -> None:
    """A transpose does nothing if it moves only repeated dimensions, and none of them past one of the source."""
    broadcast = producer(op.vector, Broadcast)
    if broadcast is None:
        return
    dims, order = dims_of(broadcast.source.type), op.permutation
    kept = [number for number, dim in enumerate(dims, len(order) - len(dims)) if dim != UNIT_DIM]
    if all(order[number] == number == max(order[: number + 1]) for number in kept):
        rw.replace(op, Broadcast(broadcast.source, op.type))
