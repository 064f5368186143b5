"""Reordering the loops of a structured op."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.linalg.accumulation import ordered_loops
from refold.dialects.linalg.generic import Generic


def interchange(op: Generic, order: Sequence[int], rw: ir.Rewriter) -> None:
    """Make loop `order[n]` the op's loop number `n`."""
    if sorted(order) != list(range(op.loop_count)):
        raise op.error(f"cannot be interchanged: {list(order)} is not an order of its {op.loop_count} loops")
    ordered = ordered_loops(op)
    if [loop for loop in order if loop in ordered] != ordered:
        raise op.error("cannot be interchanged: its result depends on the order of its reduction loops")
    renumbering = ir.AffineMap.permutation([order.index(loop) for loop in range(len(order))])
    for index in op.index_ops:
        rw.update(index, dim=order.index(index.dim))
    maps = tuple(map_.compose(renumbering) for map_ in op.indexing_maps)
    rw.update(op, indexing_maps=maps, iterator_types=tuple(op.iterator_types[loop] for loop in order))
