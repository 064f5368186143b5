"""Folds of complex numbers. Those that hold only for exact, finite numbers need the flags that say so."""

import math

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith import FastMath
from refold.dialects.complex.ops import Add, Bitcast, Conj, Create, Div, Exp, Im, Log, Mul, Neg, Re, Sub

_FINITE = FastMath.nnan | FastMath.ninf | FastMath.nsz
_EXACT = _FINITE | FastMath.reassoc


def _constant_parts(value: ir.Value) -> list[float]:
    found = ir.constant_attribute(value)
    parts = found.elements if isinstance(found, ir.ArrayAttr) else ()
    return [part.value for part in parts if isinstance(part, ir.FloatAttr)]


def _adds_nothing(op: Add | Sub, sign: int) -> bool:
    """Adding +0 would turn -0 into +0."""
    parts = _constant_parts(op.rhs)
    return parts == [0, 0] and (FastMath.nsz in op.fastmath or all(math.copysign(1, part) == sign for part in parts))


@ir.fold_function
def parts_rejoined(op: Create) -> ir.Folded:
    real, imaginary = op.real.defining_op, op.imaginary.defining_op
    return real.input if isinstance(real, Re) and isinstance(imaginary, Im) and real.input is imaginary.input else None


@ir.fold_function
def known_part(op: Re | Im) -> ir.Folded:
    place, constant = int(isinstance(op, Im)), ir.constant_attribute(op.input)
    if isinstance(constant, ir.ArrayAttr):
        return constant.elements[place]
    return op.input.defining_op.operands[place] if isinstance(op.input.defining_op, Create) else None


@ir.canonical_pattern
def part_of_negation(op: Re | Im, rw: ir.Rewriter) -> None:
    if isinstance(negation := op.input.defining_op, Neg) and isinstance(created := negation.input.defining_op, Create):
        rw.replace(op, arith.NegF(created.operands[isinstance(op, Im)]))


@ir.fold_function
def flipped_twice(op: Neg | Conj) -> ir.Folded:
    return inner.operands[0] if (inner := op.input.defining_op) is not None and inner.name == op.name else None


@ir.fold_function
def sum_cancels(op: Add) -> ir.Folded:
    for difference, other in (op.lhs.defining_op, op.rhs), (op.rhs.defining_op, op.lhs):
        if isinstance(difference, Sub) and difference.rhs is other and _EXACT in op.fastmath & difference.fastmath:
            return difference.lhs
    return op.lhs if _adds_nothing(op, -1) else None


@ir.fold_function
def difference_cancels(op: Sub) -> ir.Folded:
    if isinstance(total := op.lhs.defining_op, Add) and total.rhs is op.rhs and _EXACT in op.fastmath & total.fastmath:
        return total.lhs
    return op.lhs if _adds_nothing(op, 1) else None


@ir.fold_function
def scaled_by_one(op: Mul | Div) -> ir.Folded:
    """An infinite part times the zero in `1 + 0i` would be NaN."""
    return op.lhs if _FINITE in op.fastmath and _constant_parts(op.rhs) == [1, 0] else None


@ir.fold_function
def exponential_of_logarithm(op: Exp) -> ir.Folded:
    """The other way round is wrong even for exact numbers: the logarithm brings the imaginary part within pi."""
    inner = op.input.defining_op
    return inner.input if isinstance(inner, Log) and _EXACT in op.fastmath & inner.fastmath else None


@ir.fold_function
def same_type(op: Bitcast) -> ir.Folded:
    return op.input if op.input.type is op.type else None


@ir.canonical_pattern
def merge_bitcasts(op: Bitcast | arith.Bitcast, rw: ir.Rewriter) -> None:
    inner = op.input.defining_op
    if not isinstance(inner, Bitcast if isinstance(op, arith.Bitcast) else Bitcast | arith.Bitcast):
        return
    source = inner.operands[0]
    complex_count = sum(isinstance(type_, ir.ComplexType) for type_ in (source.type, op.type))
    if source.type is op.type:
        rw.replace(op, source)
    elif complex_count == 1:
        rw.replace(op, Bitcast(source, op.type))
    elif not complex_count and all(
        isinstance(t, ir.FloatType) or ir.is_signless_integer(t) for t in (source.type, op.type)
    ):
        rw.replace(op, arith.Bitcast(source, op.type))
