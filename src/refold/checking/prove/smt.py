"""Terms as z3 formulas."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import z3

from refold.checking.prove.claims import Claim, InexpressibleError
from refold.ir.builtin import floats
from refold.ir.builtin.types import FloatType
from refold.semantics.program import in_dependency_order
from refold.semantics.terms import Term, constant_bits

Formula = Any  # z3 has no types

_NEVER = z3.BoolVal(False)
_STEPS_IN_A_SLOW_MILLISECOND = 20  # for a limit on time too, as parts of the solver do not count their steps
_MOST_EXPANDED_CHOICES = 5
_FLOAT_SORTS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53), "f128": (15, 113)}
_ROUNDING = {
    floats.NEAREST_EVEN: z3.RNE,
    floats.DOWNWARD: z3.RTN,
    floats.UPWARD: z3.RTP,
    floats.TOWARD_ZERO: z3.RTZ,
    floats.NEAREST_AWAY: z3.RNA,
}


class Symbolic(NamedTuple):
    """A bit vector, floats included, and the condition under which it is poison."""

    bits: Formula
    poison: Formula


def _sort(type_: Any) -> Formula:
    if type_.name not in _FLOAT_SORTS:
        raise InexpressibleError(f"the solver has no {type_}")
    return z3.FPSort(*_FLOAT_SORTS[type_.name])


def _float(term: Term, bits: Formula) -> Formula:
    sort = _sort(term.scalar_type)
    if z3.is_app_of(bits, z3.Z3_OP_ITE) and z3.is_app_of(bits.arg(2), z3.Z3_OP_FPA_TO_IEEE_BV):
        value = bits.arg(2).arg(0)
        if value.sort() == sort and bits.arg(0).eq(z3.fpIsNaN(value)):
            return value  # spare the solver a round trip through `_float_bits`
    return z3.fpBVToFP(bits, sort)


def _float_bits(term: Any, value: Formula) -> Formula:
    return z3.If(z3.fpIsNaN(value), z3.BitVecVal(term.format.nan(), term.width), z3.fpToIEEEBV(value))


def _sign(bits: Formula) -> Formula:
    return z3.Extract(bits.size() - 1, bits.size() - 1, bits)


def _with_sign(sign: Formula | int, bits: Formula) -> Formula:
    return z3.Concat(z3.BitVecVal(sign, 1) if isinstance(sign, int) else sign, z3.Extract(bits.size() - 2, 0, bits))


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
    name, first, last = term.detail, operands[0], operands[-1]
    _sort(term.scalar_type)  # the signs of other formats are not this simple
    if name in ("mul", "div"):  # with the signs apart, the solver sees that they do not bear on the magnitude
        sizes = (_float(term, _with_sign(0, bits)) for bits in operands)
        magnitude = (z3.fpMul if name == "mul" else z3.fpDiv)(z3.RNE(), *sizes)
        return _with_sign(_sign(first) ^ _sign(last), _float_bits(term, magnitude))
    rounding = {"add": z3.fpAdd, "sub": z3.fpSub, "fma": z3.fpFMA, "sqrt": z3.fpSqrt}
    if name in rounding:
        return _float_bits(term, rounding[name](z3.RNE(), *(_float(term, bits) for bits in operands)))
    if name in ("neg", "abs", "copysign"):
        return _with_sign(~_sign(first) if name == "neg" else 0 if name == "abs" else _sign(last), first)
    if name in ("minimum", "maximum", "minnum", "maxnum"):
        return _extreme(term, *operands)
    return z3.Function(f"{name}_{term.scalar_type}", *[first.sort()] * (len(operands) + 1))(*operands)


def _classify(term: Term, bits: Formula) -> Formula:
    if term.detail == "is_negative":
        return _sign(bits)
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


OPERATORS: dict[str, Callable[..., Formula]] = {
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


class Encoding:
    """`fault` holds for just the inputs that break `claim`. To it all NaNs are alike."""

    def __init__(self, claim: Claim) -> None:
        self.inputs: dict[int, Symbolic] = {}
        self._claim = claim
        self._encoded: dict[int, Symbolic] = {}
        self._undefined: list[Formula] = []
        applies = [guard.bits == 1 for guard in self.encode(claim.guards)]
        before = self.encode(claim.before)
        was_undefined = _any(self._undefined)
        self._undefined.clear()
        after = self.encode(claim.after)
        faults = list(self._undefined)
        for term, old, new in zip(claim.before[: claim.compared], before, after, strict=False):
            faults.append(z3.And(z3.Not(old.poison), _any([new.poison, _differ(term, old.bits, new.bits)])))
        choices = [self.inputs[number].bits for number in claim.choices if number in self.inputs]
        self.applies = z3.And(applies)
        self.fault = z3.And(*applies, _for_all(choices, z3.And(z3.Not(was_undefined), _any(faults))))

    def encode(self, terms: Sequence[Term]) -> list[Symbolic]:
        encoded = self._encoded
        for term in in_dependency_order(terms):
            if term.width == 0:
                raise InexpressibleError(f"{term.type} has no bits")
            if id(term) not in encoded:
                encoded[id(term)] = self._encode(term, [encoded[id(argument)] for argument in term.args])
        return [encoded[id(term)] for term in terms]

    def _encode(self, term: Term, arguments: list[Symbolic]) -> Symbolic:
        if term.operator == "input":
            poison = _NEVER if term.detail in self._claim.constants else z3.Bool(f"poison{term.detail}")
            return self.inputs.setdefault(term.detail, Symbolic(z3.BitVec(f"input{term.detail}", term.width), poison))
        if term.operator == "constant":
            return Symbolic(z3.BitVecVal(constant_bits(term), term.width), _NEVER)
        if term.operator == "select":
            condition, first, second = arguments
            poison = _any([condition.poison, z3.If(condition.bits == 1, first.poison, second.poison)])
            return Symbolic(z3.If(condition.bits == 1, first.bits, second.bits), poison)
        value = arguments[0]
        if term.operator == "unfolded_if":
            return value
        if term.operator in ("poison_if", "ub_if"):
            holds = _any([arguments[1].poison, arguments[1].bits == 1])
            if term.operator == "poison_if":
                return Symbolic(value.bits, _any([value.poison, holds]))
            self._undefined.append(holds)
            return value
        if term.operator not in OPERATORS:
            raise InexpressibleError(f"the solver has no '{term.operator}'")
        bits = OPERATORS[term.operator](term, *(argument.bits for argument in arguments))
        return Symbolic(bits, _any([argument.poison for argument in arguments]))


def steps_of(solver: Any) -> int:
    """All that z3 has spent so far."""
    return int(getattr(solver.statistics(), "rlimit_count", 0))


def solve(formula: Formula, steps: int, solver: Any = None) -> tuple[Any, Any]:
    solver = z3.Solver() if solver is None else solver
    solver.set(rlimit=max(steps, 1), timeout=5000 + steps // _STEPS_IN_A_SLOW_MILLISECOND)
    solver.add(formula)
    result = solver.check()
    return result, solver.model() if result == z3.sat else None


def _any(conditions: list[Formula]) -> Formula:
    possible = [condition for condition in conditions if condition is not _NEVER]
    return z3.Or(possible) if len(possible) > 1 else possible[0] if possible else _NEVER


def _differ(term: Term, old: Formula, new: Formula) -> Formula:
    return _float(term, old) != _float(term, new) if isinstance(term.scalar_type, FloatType) else old != new


def _for_all(choices: list[Formula], formula: Formula) -> Formula:
    """Spelled out while that is short, as quantifiers slow the solver."""
    if len(choices) > _MOST_EXPANDED_CHOICES:
        return z3.ForAll(choices, formula)
    for choice in choices:
        formula = z3.And([z3.substitute(formula, (choice, z3.BitVecVal(bit, 1))) for bit in (0, 1)])
    return formula
