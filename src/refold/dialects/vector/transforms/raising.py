"""Patterns that find contractions in products, reductions, transposes and broadcasts."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import dims_of
from refold.dialects.vector.reductions import CombiningKind, Contract, IteratorType, MultiReduction
from refold.dialects.vector.shapes import Broadcast, Transpose


@ir.pattern
def sum_of_products(op: MultiReduction, rw: ir.Rewriter) -> None:
    product, rank = op.source.defining_op, op.source.type.rank
    if op.kind is CombiningKind.add and isinstance(product, arith.MulF | arith.MulI) and op.reduction_dims:
        whole = ir.AffineMap.identity(rank)
        kinds = tuple(IteratorType.reduction if n in op.reduction_dims else IteratorType.parallel for n in range(rank))
        maps = whole, whole, whole.drop_results(op.reduction_dims)
        rw.replace(op, Contract(product.lhs, product.rhs, op.acc, op.acc.type, maps, kinds))


def _through_view(value: ir.Value, map_: ir.AffineMap) -> tuple[ir.Value, ir.AffineMap]:
    """The source of a transpose, or of a broadcast that only adds dimensions, and the map that indexes it alike."""
    view = value.defining_op
    if isinstance(view, Transpose):
        order = [view.permutation.index(dim) for dim in range(len(view.permutation))]
        return view.vector, map_.with_results(map_.results[dim] for dim in order)
    if isinstance(view, Broadcast) and (dims := dims_of(view.source.type)) and dims == dims_of(view.type)[-len(dims) :]:
        return view.source, map_.with_results(map_.results[-len(dims) :])
    return value, map_


@ir.pattern
def contract_sources_of_views(op: Contract, rw: ir.Rewriter) -> None:
    """Each loop must stay in a factor, and each reduction loop in both."""
    (lhs, left), (rhs, right) = map(_through_view, (op.lhs, op.rhs), op.indexing_maps)
    reduced = {loop for loop, kind in enumerate(op.iterator_types) if kind is IteratorType.reduction}
    is_complete = not left.unused_dims() & right.unused_dims()
    if (lhs, rhs) != (op.lhs, op.rhs) and is_complete and not reduced & (left.unused_dims() | right.unused_dims()):
        rw.update(op, lhs=lhs, rhs=rhs, indexing_maps=(left, right, op.indexing_maps[2]))


PATTERNS = [sum_of_products, contract_sources_of_views]
