"""Arithmetic on integers and `index` values, which folds what it can."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Extremum, Max, Min
from refold.dialects.affine.composition import compose, composed_apply
from refold.extend import MixedIndex


def evaluate(builder: ir.Builder, formula: Callable[..., ir.AffineExpr], *operands: MixedIndex) -> MixedIndex:
    """`evaluate(builder, lambda i, n: i * 4 + n, row, 2)`: an integer, an operand, or a new `affine.apply`."""
    applied = _applied(lambda *inputs: [formula(*inputs)], operands)
    return composed_apply(builder, applied.map, applied.operands)


def least(builder: ir.Builder, formulas: Callable[..., Sequence[ir.AffineExpr]], *operands: MixedIndex) -> MixedIndex:
    """Like `evaluate`, for the least of several results."""
    return _extremum(builder, Min, _applied(formulas, operands))


def greatest(
    builder: ir.Builder, formulas: Callable[..., Sequence[ir.AffineExpr]], *operands: MixedIndex
) -> MixedIndex:
    """Like `evaluate`, for the greatest of several results."""
    return _extremum(builder, Max, _applied(formulas, operands))


def _applied(formulas: Callable[..., Sequence[ir.AffineExpr]], operands: Sequence[MixedIndex]) -> AppliedMap:
    """What may be a symbol is one, so that it can be a factor or a divisor."""
    operands = ir.fold_constants(operands)
    values = [operand for operand in operands if isinstance(operand, ir.Value)]
    as_symbols = AppliedMap(ir.AffineMap(0, len(values), ()), values)
    as_dims = AppliedMap(ir.AffineMap(len(values), 0, ()), values)

    def results(applied: AppliedMap) -> Sequence[ir.AffineExpr]:
        leaves = iter(applied.bindings)
        return formulas(*[ir.AffineConstant(each) if isinstance(each, int) else next(leaves) for each in operands])

    factors = {
        leaf.position
        for result in results(as_symbols)
        for part in result.walk()
        if isinstance(part, ir.AffineBinary) and part.kind is not ir.ADD
        for leaf in part.rhs.walk()
        if isinstance(leaf, ir.AffineSymbol)
    }
    if not factors:
        return as_dims.with_results(results(as_dims))
    order = sorted(range(len(values)), key=factors.__contains__)
    mixed = AppliedMap(ir.AffineMap(len(values) - len(factors), len(factors), ()), [values[n] for n in order])
    renamed: dict[ir.AffineExpr, ir.AffineExpr] = dict(zip(map(ir.AffineSymbol, order), mixed.bindings, strict=True))
    return mixed.with_results([result.substitute(renamed) for result in results(as_symbols)])


def _extremum(builder: ir.Builder, kind: type[Extremum], applied: AppliedMap) -> MixedIndex:
    op = kind(*compose(applied))
    folded = op.fold()
    if isinstance(folded, ir.IntegerAttr):
        return folded.value
    return folded if isinstance(folded, ir.Value) else builder.value(op)
