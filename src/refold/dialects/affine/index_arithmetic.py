"""Arithmetic on integers and `index` values, which folds what it can."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Extremum, Max, Min
from refold.dialects.affine.composition import compose, composed_apply
from refold.dialects.affine.scopes import is_valid_symbol
from refold.extend import MixedIndex

_Formulas = Callable[..., Sequence[ir.AffineExpr]]


def evaluate(
    builder: ir.Builder, formula: Callable[..., ir.AffineExpr], *operands: MixedIndex, symbols: int = 0
) -> MixedIndex:
    """`evaluate(builder, lambda i, n: i * 4 + n, row, 2)`: an integer, an operand, or a new `affine.apply`.

    The last `symbols` operands are symbols of the map, as are factors and divisors.
    """
    applied = _applied(lambda *inputs: [formula(*inputs)], operands, symbols)
    return composed_apply(builder, applied.map, applied.operands)


def least(builder: ir.Builder, formulas: _Formulas, *operands: MixedIndex, symbols: int = 0) -> MixedIndex:
    """Like `evaluate`, for the least of several results."""
    return _extremum(builder, Min, _applied(formulas, operands, symbols))


def greatest(builder: ir.Builder, formulas: _Formulas, *operands: MixedIndex) -> MixedIndex:
    """Like `evaluate`, for the greatest of several results."""
    return _extremum(builder, Max, _applied(formulas, operands, 0))


def _applied(formulas: _Formulas, operands: Sequence[MixedIndex], last_symbols: int) -> AppliedMap:
    operands = ir.fold_constants(operands)
    values = {number: operand for number, operand in enumerate(operands) if isinstance(operand, ir.Value)}
    inputs: list[ir.AffineExpr] = [
        ir.AffineConstant(each) if isinstance(each, int) else ir.AffineSymbol(n) for n, each in enumerate(operands)
    ]
    results = formulas(*inputs)
    products = [
        p for result in results for p in result.walk() if isinstance(p, ir.AffineBinary) and p.kind is not ir.ADD
    ]
    symbols = [
        number
        for number, value in values.items()
        if number >= len(operands) - last_symbols
        or any(product.rhs.uses(inputs[number]) for product in products)
        or is_valid_symbol(value)
    ]
    order = [*(number for number in values if number not in symbols), *symbols]
    applied = AppliedMap(ir.AffineMap(len(order) - len(symbols), len(symbols), ()), [values[n] for n in order])
    renamed = dict(zip((inputs[number] for number in order), applied.bindings, strict=True))
    return applied.with_results([result.substitute(renamed) for result in results])


def _extremum(builder: ir.Builder, kind: type[Extremum], applied: AppliedMap) -> MixedIndex:
    op = kind(*compose(applied))
    folded = op.fold()
    if isinstance(folded, ir.IntegerAttr):
        return folded.value
    return folded if isinstance(folded, ir.Value) else builder.value(op)
