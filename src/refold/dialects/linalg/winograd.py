"""The steps of a Winograd convolution as generic ops. Each multiplies by one matrix in height, and one in width."""

from fractions import Fraction

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.linalg.composites import Winograd, WinogradFilterTransform, WinogradInputTransform, WinogradTile
from refold.dialects.linalg.generic import Generic

# For each tile: G, B^T and A^T. A program may hold filters that are transformed already, so these are mlir-opt's.
_MATRICES = {
    WinogradTile.F_2_3: (
        "-1 0 0; 1/2 -1/2 1/2; 1/2 1/2 1/2; 0 0 1",
        "-1 0 1 0; 0 -1 1 0; 0 1 1 0; 0 -1 0 1",
        "1 1 1 0; 0 -1 1 1",
    ),
    WinogradTile.F_4_3: (
        "1 0 0; -1/3 1/3 -1/3; -1/3 -1/3 -1/3; 1/12 -1/6 1/3; 1/12 1/6 1/3; 0 0 1",
        """1/4 0 -5/16 0 1/16 0; 0 1/4 -1/4 -1/16 1/16 0; 0 -1/4 -1/4 1/16 1/16 0; 0 1/4 -1/8 -1/4 1/8 0;
        0 -1/4 -1/8 1/4 1/8 0; 0 1/4 0 -5/16 0 1/16""",
        "4 8 8 4 4 0; 0 -8 8 -8 8 0; 0 8 8 16 16 0; 0 -8 8 -32 32 16",
    ),
    WinogradTile.F_2_5: (
        """1 0 0 0 0; 1/6 -1/6 1/6 -1/6 1/6; -1/6 -1/6 -1/6 -1/6 -1/6; -4/15 2/15 -1/15 1/30 -1/60;
        1/60 1/30 1/15 2/15 4/15; 0 0 0 0 1""",
        """1/8 3/16 -1/4 -3/16 1/8 0; 0 1/8 1/16 -5/16 1/8 0; 0 -1/8 -5/16 -1/16 1/8 0; 0 1/4 -1/8 -1/4 1/8 0;
        0 -1/8 -1/4 1/8 1/4 0; 0 1/8 3/16 -1/4 -3/16 1/8""",
        "8 16 16 32 16 0; 0 -16 16 -16 32 8",
    ),
}


def _matrix(text: str, element: ir.FloatType) -> arith.Constant:
    rows = [[ir.FloatAttr.of(float(Fraction(entry)), element) for entry in row.split()] for row in text.split(";")]
    type_ = ir.RankedTensorType((len(rows), len(rows[0])), element)
    return arith.Constant(ir.DenseElementsAttr.of(type_, [entry for row in rows for entry in row]))


def decompose_winograd(op: Winograd, builder: ir.Builder) -> list[ir.Value] | None:
    """None unless the elements are floats."""
    element = op.output.type.element_type
    if not isinstance(element, ir.FloatType):
        return None
    step = 0 if isinstance(op, WinogradFilterTransform) else 1 if isinstance(op, WinogradInputTransform) else 2
    is_kept = [size == 1 for size in (op.input if step == 2 else op.output).type.shape[:2]]
    matrices = [builder.value(_matrix("1" if kept else _MATRICES[op.fmr][step], element)) for kept in is_kept]
    down, across = (1 if kept else op.fmr.m for kept in is_kept)
    loops = 8 if step else 6
    row, column, i, j, batch, channel, y, x = ir.affine_dims(8)
    source, target = [
        ((batch, i, j, channel), (row, column, channel, batch)),
        ((batch, y * down + i, x * across + j, channel), (row, column, y, x, batch, channel)),
        ((i, j, y, x, batch, channel), (batch, y * down + row, x * across + column, channel)),
    ][step]
    start: ir.Value = op.output
    if step < 2:
        start = builder.insert(Generic.build([], [start], lambda _, old: arith.Constant.of(0, element))).results[0]

    def body(_: ir.Builder, left: ir.Value, entry: ir.Value, right: ir.Value, total: ir.Value) -> ir.Expr:
        return arith.AddF(total, arith.MulF(arith.MulF(left, entry), right))

    maps = [ir.AffineMap(loops, 0, results) for results in ((row, i), source, (column, j), target)]
    return list(builder.insert(Generic.build([matrices[0], op.input, matrices[1]], [start], body, maps)).results)
