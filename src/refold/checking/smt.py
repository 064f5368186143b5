"""Terms as z3 formulas, and the question whether one computation refines another."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import z3

from refold.ir import floats
from refold.ir.core import Operation
from refold.ir.types import FloatType
from refold.ir.values import Value
from refold.semantics.meaning import apply_semantics
from refold.semantics.program import in_dependency_order
from refold.semantics.terms import Term, constant_bits, term_for

Formula = Any  # z3 has no types

_FLOAT_SORTS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53), "f128": (15, 113)}
_ROUNDING = {
    floats.NEAREST_EVEN: z3.RNE,
    floats.DOWNWARD: z3.RTN,
    floats.UPWARD: z3.RTP,
    floats.TOWARD_ZERO: z3.RTZ,
    floats.NEAREST_AWAY: z3.RNA,
}


class InexpressibleError(Exception):
    """Something that has no formula."""


class Symbolic(NamedTuple):
    """A bit vector, floats included, and the condition under which it is poison."""

    bits: Formula
    poison: Formula


def _sort(type_: Any) -> Formula:
    if type_.name not in _FLOAT_SORTS:
        raise InexpressibleError(f"the solver has no {type_}")
    return z3.FPSort(*_FLOAT_SORTS[type_.name])


def _float(term: Term, bits: Formula) -> Formula:
    return z3.fpBVToFP(bits, _sort(term.scalar_type))


def _float_bits(term: Any, value: Formula) -> Formula:
    return z3.If(z3.fpIsNaN(value), z3.BitVecVal(term.format.nan(), term.width), z3.fpToIEEEBV(value))


def _bit(condition: Formula) -> Formula:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _resized(term: Term, bits: Formula, extend: Callable[[int, Formula], Formula]) -> Formula:
    return extend(term.width - bits.size(), bits) if term.width > bits.size() else z3.Extract(term.width - 1, 0, bits)


def _first_set(term: Term, bits: Formula, positions: range) -> Formula:
    count = z3.BitVecVal(term.width, term.width)
    for skipped, position in reversed(list(enumerate(positions))):
        count = z3.If(z3.Extract(position, position, bits) == 1, z3.BitVecVal(skipped, term.width), count)
    return count


def _power(term: Term, base: Formula, exponent: Formula) -> Formula:
    result = z3.BitVecVal(1, term.width)
    for position in range(exponent.size()):
        result, base = z3.If(z3.Extract(position, position, exponent) == 1, result * base, result), base * base
    return result


def _extreme(term: Term, a: Formula, b: Formula) -> Formula:
    """minimum and maximum pass a NaN on; minnum and maxnum skip it. To all of them -0 is below +0."""
    x, y = _float(term, a), _float(term, b)
    is_below = z3.Or(z3.fpLT(x, y), z3.And(z3.fpEQ(x, y), z3.fpIsNegative(x)))
    ordered = z3.If(is_below, a, b) if term.detail.startswith("min") else z3.If(is_below, b, a)
    skips_nan = term.detail.endswith("num")
    return z3.If(z3.fpIsNaN(x), b if skips_nan else a, z3.If(z3.fpIsNaN(y), a if skips_nan else b, ordered))


def _float_function(term: Term, *operands: Formula) -> Formula:
    name, sign = term.detail, z3.BitVecVal(1 << (term.width - 1), term.width)
    rounding = {"add": z3.fpAdd, "sub": z3.fpSub, "mul": z3.fpMul, "div": z3.fpDiv, "fma": z3.fpFMA, "sqrt": z3.fpSqrt}
    if name in rounding:
        return _float_bits(term, rounding[name](z3.RNE(), *(_float(term, bits) for bits in operands)))
    if name in ("neg", "abs", "copysign"):
        return (
            operands[0] ^ sign if name == "neg" else operands[0] & ~sign | (operands[1] & sign if operands[1:] else 0)
        )
    if name in ("minimum", "maximum", "minnum", "maxnum"):
        return _extreme(term, *operands)
    return z3.Function(f"{name}_{term.scalar_type}", *[sign.sort()] * (len(operands) + 1))(*operands)


def _classify(term: Term, bits: Formula) -> Formula:
    if term.detail == "is_negative":
        return z3.Extract(bits.size() - 1, bits.size() - 1, bits)
    tests = {"is_nan": z3.fpIsNaN, "is_inf": z3.fpIsInf, "is_zero": z3.fpIsZero, "is_subnormal": z3.fpIsSubnormal}
    return _bit(tests[term.detail](_float(term.args[0], bits)))


def _converts_exactly(term: Term, bits: Formula) -> Formula:
    value = _float(term.args[0], bits)
    return _bit(z3.fpFPToFP(z3.RNE(), z3.fpFPToFP(z3.RNE(), value, _sort(term.detail)), value.sort()) == value)


def _fits_integer(term: Term, bits: Formula) -> Formula:
    width, is_signed = term.detail
    wide = z3.Float128()
    whole = z3.fpFPToFP(z3.RNE(), z3.fpRoundToIntegral(z3.RTZ(), _float(term.args[0], bits)), wide)
    low, end = (-(1 << width - 1), 1 << width - 1) if is_signed else (0, 1 << width)
    return _bit(z3.And(z3.fpGEQ(whole, z3.FPVal(str(low), wide)), z3.fpLT(whole, z3.FPVal(str(end), wide))))


def _to_integer(term: Term, bits: Formula) -> Formula:
    return (z3.fpToSBV if term.detail else z3.fpToUBV)(z3.RTZ(), _float(term.args[0], bits), z3.BitVecSort(term.width))


_OPERATORS: dict[str, Callable[..., Formula]] = {
    "add": lambda t, a, b: a + b,
    "sub": lambda t, a, b: a - b,
    "mul": lambda t, a, b: a * b,
    "and": lambda t, a, b: a & b,
    "or": lambda t, a, b: a | b,
    "xor": lambda t, a, b: a ^ b,
    "shl": lambda t, a, b: a << b,
    "lshr": lambda t, a, b: z3.LShR(a, b),
    "ashr": lambda t, a, b: a >> b,
    "udiv": lambda t, a, b: z3.If(b == 0, b, z3.UDiv(a, b)),
    "urem": lambda t, a, b: z3.URem(a, b),
    "sdiv": lambda t, a, b: z3.If(b == 0, b, a / b),
    "srem": lambda t, a, b: z3.SRem(a, b),
    "power": _power,
    "eq": lambda t, a, b: _bit(a == b),
    "ult": lambda t, a, b: _bit(z3.ULT(a, b)),
    "slt": lambda t, a, b: _bit(a < b),
    "zext": lambda t, a: _resized(t, a, z3.ZeroExt),
    "sext": lambda t, a: _resized(t, a, z3.SignExt),
    "bitcast": lambda t, a: a,
    "leading_zeros": lambda t, a: _first_set(t, a, range(t.width - 1, -1, -1)),
    "trailing_zeros": lambda t, a: _first_set(t, a, range(t.width)),
    "count_ones": lambda t, a: z3.Sum([z3.LShR(a, position) & 1 for position in range(t.width)]),
    "signed_to_float": lambda t, a: _float_bits(t, z3.fpSignedToFP(z3.RNE(), a, _sort(t.scalar_type))),
    "unsigned_to_float": lambda t, a: _float_bits(t, z3.fpUnsignedToFP(z3.RNE(), a, _sort(t.scalar_type))),
    "float": _float_function,
    "round": lambda t, a: _float_bits(t, z3.fpRoundToIntegral(_ROUNDING[t.detail](), _float(t, a))),
    "float_lt": lambda t, a, b: _bit(z3.fpLT(_float(t.args[0], a), _float(t.args[1], b))),
    "float_eq": lambda t, a, b: _bit(z3.fpEQ(_float(t.args[0], a), _float(t.args[1], b))),
    "classify": _classify,
    "convert": lambda t, a: _float_bits(
        t, z3.fpFPToFP(_ROUNDING[t.detail](), _float(t.args[0], a), _sort(t.scalar_type))
    ),
    "converts_exactly": _converts_exactly,
    "to_integer": _to_integer,
    "fits_integer": _fits_integer,
}


def terms_of(ops: Sequence[Operation], known: dict[Value, Term]) -> None:
    """Add to `known` the results of `ops`, which are in order and whose other operands are there."""
    for op in ops:
        results = apply_semantics(op, [term_for(value.type, "bitcast", known[value]) for value in op.operands])
        if results is None:
            raise InexpressibleError(f"{op.name} has no semantics")
        known.update(zip(op.results, results, strict=True))


class Encoding:
    """Formulas for `terms`, whose "input" terms are looked up in `inputs` by their detail."""

    def __init__(self, terms: Sequence[Term], inputs: Mapping[int, Symbolic]) -> None:
        encoded: dict[int, Symbolic] = {}
        self._undefined: list[Formula] = []
        for term in in_dependency_order(terms):
            if term.width == 0:
                raise InexpressibleError(f"{term.type} has no bits")
            arguments = [encoded[id(argument)] for argument in term.args]
            encoded[id(term)] = inputs[term.detail] if term.operator == "input" else self._encode(term, arguments)
        self.terms = terms
        self.results = [encoded[id(term)] for term in terms]
        self.undefined = z3.Or(self._undefined)

    def _encode(self, term: Term, arguments: list[Symbolic]) -> Symbolic:
        if term.operator == "constant":
            return Symbolic(z3.BitVecVal(constant_bits(term), term.width), z3.BoolVal(False))
        if term.operator == "select":
            condition, first, second = arguments
            poison = z3.Or(condition.poison, z3.If(condition.bits == 1, first.poison, second.poison))
            return Symbolic(z3.If(condition.bits == 1, first.bits, second.bits), poison)
        if term.operator in ("poison_if", "ub_if", "unfolded_if"):
            value, holds = arguments[0], z3.Or(arguments[1].poison, arguments[1].bits == 1)
            if term.operator == "ub_if":
                self._undefined.append(holds)
            return Symbolic(value.bits, z3.Or(value.poison, holds)) if term.operator == "poison_if" else value
        if term.operator not in _OPERATORS:
            raise InexpressibleError(f"the solver has no '{term.operator}'")
        bits = _OPERATORS[term.operator](term, *(argument.bits for argument in arguments))
        return Symbolic(bits, z3.Or([argument.poison for argument in arguments]))


def fails_to_refine(before: Encoding, after: Encoding) -> Formula:
    """Holds for the inputs on which `before` is defined and `after` does something else. All NaNs are alike."""
    faults = [after.undefined]
    for term, old, new in zip(before.terms, before.results, after.results, strict=True):
        is_float = isinstance(term.scalar_type, FloatType)
        differs = _float(term, old.bits) != _float(term, new.bits) if is_float else old.bits != new.bits
        faults.append(z3.And(z3.Not(old.poison), z3.Or(new.poison, differs)))
    return z3.And(z3.Not(before.undefined), z3.Or(faults))
