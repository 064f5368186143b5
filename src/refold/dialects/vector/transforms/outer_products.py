"""Spelling out a contraction of matrices and vectors as a chain of outer products."""

import refold.extend as ir
from refold.dialects.vector.elements import Extract
from refold.dialects.vector.masks import masking_op
from refold.dialects.vector.reductions import CombiningKind, Contract, IteratorType, OuterProduct
from refold.dialects.vector.shapes import Transpose


@ir.pattern
def contraction_as_outer_products(op: Contract, rw: ir.Rewriter) -> None:
    reduced = [loop for loop, kind in enumerate(op.iterator_types) if kind is IteratorType.reduction]
    *layouts, rows_and_columns = (map_.dim_positions for map_ in op.indexing_maps)
    is_uniform = len(set(map(ir.element_type, op.operand_types))) == 1
    if len(reduced) != 1 or not is_uniform or masking_op(op) or op.kind is not CombiningKind.add:
        return
    factors = list(zip((op.lhs, op.rhs), layouts, strict=True))
    if rows_and_columns and rows_and_columns[0] not in layouts[0]:
        factors.reverse()
    kept = [[loop for loop in layout if loop != reduced[0]] for _, layout in factors]
    if not rows_and_columns or kept != [[*rows_and_columns[:1]], [*rows_and_columns[1:]]] or len(kept[1]) > 1:
        return
    if any(reduced[0] not in layout or value.type.scalable[layout.index(reduced[0])] for value, layout in factors):
        return
    steps = op.lhs.type.shape[layouts[0].index(reduced[0])]
    lhs, rhs = (value if own[0] == reduced[0] else rw.value(Transpose.of(value, (1, 0))) for value, own in factors)
    total = op.acc
    for step in range(steps):
        column, row = (rw.value(Extract.of(factor, [step])) for factor in (lhs, rhs))
        total = rw.value(OuterProduct(column, row, total))
    rw.replace(op, total)
