"""Spelling out the ops that compute on complex numbers in arith and math. The interpreter runs the same ops."""

from collections.abc import Callable
from operator import add, mul, sub

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith import CmpFPredicate, FastMath
from refold.dialects.complex import formulas, ops
from refold.dialects.complex.parts import Condition, Number, Operand, Real

Formula = Callable[..., Number | Real | Condition]

# These are computed in their own type, and under the op's flags.
_DIRECT: dict[type[ir.Operation], Formula] = {
    ops.Add: add,
    ops.Sub: sub,
    ops.Mul: mul,
    ops.Neg: lambda z: Number(-z.re, -z.im),
    ops.Conj: lambda z: Number(z.re, -z.im),
    ops.Equal: lambda z, w: z.re.equals(w.re) & z.im.equals(w.im),
    ops.NotEqual: lambda z, w: z.re.compare(CmpFPredicate.une, w.re) | z.im.compare(CmpFPredicate.une, w.im),
}

# These meet infinities and NaN on the way to finite results, so flags must not reach them. They take at least f32.
_FUNCTIONS: dict[type[ir.Operation], Formula] = {
    ops.Abs: formulas.magnitude,
    ops.Angle: formulas.angle,
    ops.Atan2: formulas.atan2,
    ops.Cos: formulas.cos,
    ops.Div: formulas.quotient,
    ops.Exp: formulas.exp,
    ops.Expm1: formulas.expm1,
    ops.Log: formulas.log,
    ops.Log1p: formulas.log1p,
    ops.Pow: formulas.power,
    ops.PowI: lambda z, n: formulas.power(z, Number(z.re.like(arith.SIToFP(n, z.re.value.type)), z.re.like(0))),
    ops.Rsqrt: formulas.rsqrt,
    ops.Sign: formulas.sign,
    ops.Sin: formulas.sin,
    ops.Sqrt: formulas.sqrt,
    ops.Tan: formulas.tan,
    ops.Tanh: formulas.tanh,
}


def _cast_bits(source: ir.Value, target: ir.Type, builder: ir.Builder) -> ir.Value | None:
    complex_type, whole = (source.type, target) if isinstance(source.type, ir.ComplexType) else (target, source.type)
    if source.type is target:
        return source
    part = getattr(complex_type, "element_type", None)
    if not isinstance(part, ir.FloatType) or not (isinstance(whole, ir.FloatType) or ir.is_signless_integer(whole)):
        return None
    narrow, wide = ir.IntegerType(part.width), ir.IntegerType(2 * part.width)
    shift = builder.value(arith.Constant.of(part.width, wide))
    if complex_type is target:
        bits = builder.value(arith.Bitcast(source, wide))
        parts = [
            arith.Bitcast(arith.TruncI(half, narrow), part) for half in (bits, builder.value(arith.ShRUI(bits, shift)))
        ]
        return builder.value(ops.Create(*parts))
    low, high = (arith.ExtUI(arith.Bitcast(half(source), narrow), wide) for half in (ops.Re, ops.Im))
    return builder.value(arith.Bitcast(arith.OrI(low, arith.ShLI(high, shift)), target))


def expand(op: ir.Expr, builder: ir.Builder, *, full_range: bool = True) -> ir.Value | None:
    """Insert what computes the result of `op` with no complex ops but `create`, `re` and `im`. None if nothing can.

    Without `full_range`, a division is shorter, and overflows for a divisor whose square does.
    """
    operands = op.operands
    if isinstance(op, ops.Bitcast):
        return _cast_bits(operands[0], op.type, builder)
    kind, type_ = type(op), op.operand_types[0]
    assert isinstance(type_, ir.ComplexType)
    part = type_.element_type
    if kind in _DIRECT:
        formula, working, flags = _DIRECT[kind], part, getattr(op, "fastmath", FastMath.none)
    else:
        formula = formulas.plain_quotient if kind is ops.Div and not full_range else _FUNCTIONS[kind]
        working, flags = ir.f32 if ir.bit_width(part) < 32 else part, FastMath.none
    result = formula(*[Operand(builder, each, working, flags) if each.type is type_ else each for each in operands])
    if isinstance(result, Number):
        return builder.value(ops.Create(result.re.converted(part).value, result.im.converted(part).value))
    return result.converted(part).value if isinstance(result, Real) else result.value
