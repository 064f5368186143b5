"""Recognizing what a vector is made from."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import refold.extend as ir
from refold.dialects.vector.base import UNIT_DIM, dims_of
from refold.dialects.vector.masks import ConstantMask, CreateMask
from refold.dialects.vector.shapes import Broadcast, ShapeCast, Transpose

AnyOp = TypeVar("AnyOp", bound=ir.Operation)


def producer(value: ir.Value, kind: type[AnyOp]) -> AnyOp | None:
    """The op that defines `value` if it is of that kind, and can be looked through."""
    op = value.defining_op
    return op if isinstance(op, kind) and not _uses_later_value(op) else None


def _uses_later_value(op: ir.Operation) -> bool:
    """Every ring of ops in a graph region has one that does, so stopping there keeps rules from going round.

    The rules follow only the first two operands.
    """
    definers = [use.value.defining_op for use in op.uses[:2]]
    return any(other is not None and other.parent is op.parent and not other.is_before(op) for other in definers)


def chain(value: ir.Value, kind: type[AnyOp], link: Callable[[AnyOp], ir.Value]) -> Iterator[AnyOp]:
    """The op of that kind that defines `value`, then the one that defines its `link`, and so on, each once."""
    seen: set[AnyOp] = set()
    while (op := producer(value, kind)) and op not in seen:
        seen.add(op)
        yield op
        value = link(op)


def poison_of(value: ir.Value) -> ir.Attribute | None:
    constant = ir.constant_attribute(value)
    return constant if constant is not None and constant.is_poison else None


def dense_of(value: ir.Value) -> ir.DenseElementsAttr | None:
    """The elements of a constant vector. A constant scalar counts as a vector of rank 0."""
    constant = ir.constant_attribute(value)
    if isinstance(constant, ir.IntegerAttr | ir.FloatAttr) and constant.type is value.type:
        return ir.DenseElementsAttr.splat(ir.VectorType((), value.type), constant)
    return constant if isinstance(constant, ir.DenseElementsAttr) and constant.type is value.type else None


def uniform_constant(value: ir.Value, type_: ir.VectorType) -> ir.Attribute | None:
    """What any rearrangement of `value` is, if that is poison or a constant whose elements are all alike."""
    dense = dense_of(value)
    return dense.reshape(type_) if dense is not None and dense.is_splat else poison_of(value)


def splatted_scalar(*vectors: ir.Value) -> ir.Value | None:
    """The one scalar of which all `vectors` are broadcasts."""
    sources = {op.source if (op := producer(vector, Broadcast)) else None for vector in vectors}
    source = sources.pop()
    return None if sources or source is None or isinstance(source.type, ir.VectorType) else source


def ends_with(whole: Sequence[object], part: Sequence[object]) -> bool:
    return len(part) <= len(whole) and whole[len(whole) - len(part) :] == part


def broadcast_source(value: ir.Value) -> ir.Value | None:
    """What `value` repeats: the source of a broadcast, or of a shape cast that only adds leading dimensions."""
    if broadcast := producer(value, Broadcast):
        return broadcast.source
    cast = producer(value, ShapeCast)
    return cast.source if cast and ends_with(dims_of(cast.type), dims_of(cast.source.type)) else None


def preserves_order(transpose: Transpose) -> bool:
    """Whether it moves only dimensions of size 1, and so no element."""
    dims = dims_of(transpose.vector.type)
    order = [dim for dim in transpose.permutation if dims[dim] != UNIT_DIM]
    return order == sorted(order)


def uniform_mask(mask: ir.Value) -> bool | None:
    """True if all lanes are known to be set, and False if none is."""
    op = mask.defining_op
    if isinstance(op, ConstantMask):
        is_full = op.mask_dim_sizes == (op.result.type.shape or (1,))
        return is_full if is_full or not any(op.mask_dim_sizes) else None
    if isinstance(op, CreateMask):
        return False if any(bound is not None and bound <= 0 for bound in map(ir.constant, op.bounds)) else None
    known = ir.constant(mask)
    return None if known is None else bool(known)
