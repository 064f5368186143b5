"""Triangular matrices, batch normalization, and the short forms of general ops."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import mul

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import others
from refold.dialects.stablehlo.formulas import Formula, expands


@expands(hlo.Dot)
def dot(op: hlo.Dot, lhs: Formula, rhs: Formula) -> Formula:
    return lhs.new(hlo.DotGeneral(lhs.value, rhs.value, op.type, hlo.DotDimensions((), (), (lhs.rank - 1,), (0,))))


@expands(hlo.Broadcast)
def broadcast(op: hlo.Broadcast, x: Formula) -> Formula:
    added = len(op.broadcast_sizes)
    return x.broadcast(op.broadcast_sizes + x.static_shape, range(added, added + x.rank))


def _spread(layer: Formula, like: Formula) -> Formula:
    return layer.broadcast(like.shape, range(like.rank))


def _forward_substitution(a: Formula, b: Formula, unit_diagonal: bool) -> Formula:
    def solve_row(index: Formula, x: Formula) -> Formula:
        row = a.layer(-2, index)
        known = row.unless(row.iota(row.shape, row.rank - 1, ir.i32) >= index, 0)
        rest = b.layer(-2, index) - known @ x
        return x.with_layer(-2, index, rest if unit_diagonal else rest / _spread(row.layer(-1, index), rest))

    return b.like(0).iterated(a.static_shape[-1], solve_row) if all(b.static_shape) else b


@expands(hlo.TriangularSolve)
def triangular_solve(op: hlo.TriangularSolve, a: Formula, b: Formula) -> Formula:
    """Every case becomes that of a lower matrix on the left."""
    a = (a.conjugate() if op.transpose_a is hlo.Transposition.ADJOINT else a).widened()
    b = (b if op.left_side else b.swapped()).widened()
    is_transposed = (op.transpose_a is not hlo.Transposition.NO_TRANSPOSE) == op.left_side
    a = a.swapped() if is_transposed else a
    if op.lower != is_transposed:
        x = _forward_substitution(a, b, op.unit_diagonal)
    else:
        x = _forward_substitution(a.reversed(-2, -1), b.reversed(-2), op.unit_diagonal).reversed(-2)
    return x if op.left_side else x.swapped()


@expands(hlo.Cholesky)
def cholesky(op: hlo.Cholesky, operand: Formula) -> Formula:
    a = (operand if op.lower else operand.swapped()).widened()  # the transpose's factor is the factor's transpose

    def factor_column(index: Formula, factor: Formula) -> Formula:
        column = a.layer(-1, index) - factor @ factor.layer(-2, index).conjugate().swapped()
        root = column.layer(-2, index).real().sqrt().to(a.element)
        is_above = column.iota(column.shape, column.rank - 2, ir.i32) < index
        scaled = (column / _spread(root, column)).with_layer(-2, index, root)
        return factor.with_layer(-1, index, scaled.unless(is_above, 0))

    lower = a.like(0).iterated(a.shape[-1], factor_column) if all(a.static_shape) else a
    return lower if op.lower else lower.swapped()


def _by_feature(x: Formula, axis: int) -> tuple[Callable[[Formula], Formula], Callable[[Formula], Formula]]:
    """Functions that spread a number for each feature over `x`, and that take the mean of each feature."""
    rest = others(x.rank, axis)

    def mean(y: Formula) -> Formula:
        return y.sum(*rest) / reduce(mul, [x.size(other).to(x.element) for other in rest], x.full((), 1))

    return lambda features: x.like(features, dimensions=(axis,)), mean


@expands(hlo.BatchNormInference, hlo.BatchNormTraining)
def batch_norm(op: hlo.BatchNormInference | hlo.BatchNormTraining, *operands: Formula) -> Sequence[Formula]:
    x, scale, offset, *given = map(Formula.widened, operands)
    spread, mean_of = _by_feature(x, op.feature_index)
    mean = given[0] if given else mean_of(x)
    centered = x - spread(mean)
    variance = given[1] if given else mean_of(centered * centered)
    normalized = centered * spread(scale / (variance + op.epsilon).sqrt()) + spread(offset)
    return [normalized] if given else [normalized, mean, variance]


@expands(hlo.BatchNormGrad)
def batch_norm_grad(op: hlo.BatchNormGrad, *operands: Formula) -> Sequence[Formula]:
    x, scale, mean, variance, gradient = map(Formula.widened, operands)
    spread, mean_of = _by_feature(x, op.feature_index)
    deviation, rest = (variance + op.epsilon).sqrt(), others(x.rank, op.feature_index)
    normalized = (x - spread(mean)) / spread(deviation)
    weighted = gradient * normalized
    residual = gradient - spread(mean_of(gradient)) - normalized * spread(mean_of(weighted))
    return residual * spread(scale / deviation), weighted.sum(*rest), gradient.sum(*rest)
