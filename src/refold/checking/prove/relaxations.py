"""An easier formula that holds wherever a hard one does: if it has no solution, the hard one has none."""

import operator
from collections.abc import Callable, Iterator
from functools import reduce

import z3

from refold.checking.prove.smt import Formula

_PRODUCTS = {z3.Z3_OP_BMUL, z3.Z3_OP_BUDIV, z3.Z3_OP_BSDIV, z3.Z3_OP_BUREM, z3.Z3_OP_BSREM}
_FLOAT_PRODUCTS = {z3.Z3_OP_FPA_MUL, z3.Z3_OP_FPA_DIV, z3.Z3_OP_FPA_SQRT, z3.Z3_OP_FPA_FMA}
_RING = {z3.Z3_OP_BADD: operator.add, z3.Z3_OP_BSUB: operator.sub, z3.Z3_OP_BMUL: None}
_LOGIC = {z3.Z3_OP_BAND: z3.And, z3.Z3_OP_BOR: z3.Or, z3.Z3_OP_BXOR: z3.Xor}
_IS_SIGNED = {
    **dict.fromkeys([z3.Z3_OP_SIGN_EXT, z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM, z3.Z3_OP_SLT, z3.Z3_OP_SGT], True),
    **dict.fromkeys([z3.Z3_OP_ZERO_EXT, z3.Z3_OP_BUDIV, z3.Z3_OP_BUREM, z3.Z3_OP_ULT, z3.Z3_OP_UGT], False),
}
_ORDERS: dict[int, Callable[[Formula, Formula], Formula]] = {
    **dict.fromkeys([z3.Z3_OP_SLT, z3.Z3_OP_ULT], operator.lt),
    **dict.fromkeys([z3.Z3_OP_SGT, z3.Z3_OP_UGT], operator.gt),
    z3.Z3_OP_EQ: operator.eq,
    z3.Z3_OP_DISTINCT: operator.ne,
}


def _kind(formula: Formula) -> int:
    return int(formula.decl().kind()) if z3.is_app(formula) else -1


def _parts(formula: Formula) -> Iterator[Formula]:
    pending, seen = [formula], set()
    while pending:
        part = pending.pop()
        if part.get_id() not in seen and z3.is_app(part):
            seen.add(part.get_id())
            yield part
            pending += part.children()


def relaxed(formula: Formula) -> Formula | None:
    """Without products and carries, which cost the solver most, as bit vectors become whole numbers; or None."""
    kinds = {_kind(part) for part in _parts(formula)}
    if kinds & _FLOAT_PRODUCTS:
        simple = z3.simplify(formula)
        products = [part for part in _parts(simple) if _kind(part) in _FLOAT_PRODUCTS]
        return z3.substitute(simple, *[(part, z3.FreshConst(part.sort())) for part in products])
    asks_for_overflow = kinds & _RING.keys() and kinds & {z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT}
    if not kinds & _PRODUCTS and not asks_for_overflow:
        return None
    translation = _Integers(is_signed=not kinds & {z3.Z3_OP_BUDIV, z3.Z3_OP_BUREM})
    return z3.And(translation.condition(formula), *translation.facts)


def _range(width: int, is_signed: bool) -> tuple[int, int]:
    low = -(1 << width - 1) if is_signed else 0
    return low, low + (1 << width) - 1


def _wrapped_once(exact: Formula, width: int, is_signed: bool) -> Formula:
    """For a number that is less than one turn outside the range."""
    low, high = _range(width, is_signed)
    return z3.If(exact < low, exact + (1 << width), z3.If(exact > high, exact - (1 << width), exact))


class _Integers:
    """Reads each bit vector as signed or unsigned, as its user does. What has no arithmetic meaning is an unknown."""

    def __init__(self, is_signed: bool) -> None:
        self.is_signed = is_signed
        self._factors: dict[int, tuple[tuple[int, ...], Formula]] = {}
        self._multiples: dict[int, list[tuple[Formula, Formula]]] = {}  # by factor: the other factor and the product
        self.facts: list[Formula] = []
        self._known: dict[tuple[object, ...], Formula] = {}

    def _once(self, key: tuple[object, ...], make: Callable[[], Formula]) -> Formula:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def condition(self, formula: Formula) -> Formula:
        return self._once((formula.get_id(),), lambda: self._condition(formula))

    def _condition(self, formula: Formula) -> Formula:
        kind, parts = _kind(formula), formula.children()
        if kind >= 0 and all(z3.is_bool(part) for part in parts):
            return formula.decl()(*map(self.condition, parts))
        simple = z3.simplify(formula)  # which knows the identities that hold however products wrap
        if z3.is_true(simple) or z3.is_false(simple):
            return simple
        if kind not in _ORDERS or not z3.is_bv(parts[0]):
            return z3.FreshBool()
        readings = (_IS_SIGNED[_kind(part)] for part in (formula, *parts) if _kind(part) in _IS_SIGNED)
        is_signed = next(readings, self.is_signed and parts[0].size() > 1)
        return _ORDERS[kind](*(self.number(part, is_signed) for part in parts))

    def number(self, bits: Formula, is_signed: bool) -> Formula:
        return self._once((bits.get_id(), is_signed), lambda: self._number(bits, is_signed))

    def _number(self, bits: Formula, is_signed: bool) -> Formula:
        kind, parts, width = _kind(bits), bits.children(), bits.size()
        if z3.is_bv_value(bits):
            return z3.IntVal(bits.as_signed_long() if is_signed else bits.as_long())
        if kind == z3.Z3_OP_ITE:
            return z3.If(self.condition(parts[0]), self.number(parts[1], is_signed), self.number(parts[2], is_signed))
        if kind in _RING:
            exact = reduce(_RING[kind] or self._product, (self.number(part, is_signed) for part in parts))
            extension = z3.Z3_OP_SIGN_EXT if is_signed else z3.Z3_OP_ZERO_EXT
            fits = all(_kind(part) == extension and 2 * part.arg(0).size() <= width for part in parts)
            if fits and len(parts) == 2 and (is_signed or kind != z3.Z3_OP_BSUB):
                return exact
            is_sum = kind != z3.Z3_OP_BMUL and len(parts) == 2
            return (_wrapped_once if is_sum else self._wrapped)(exact, width, is_signed)
        if kind == z3.Z3_OP_EXTRACT and bits.params()[1] == 0:
            return self._wrapped(self.number(parts[0], is_signed), width, is_signed)
        natural = _IS_SIGNED.get(kind, self.is_signed and width > 1)
        if natural != is_signed:
            return _wrapped_once(self.number(bits, natural), width, is_signed)
        if kind in (z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT):
            return self.number(parts[0], is_signed)
        if kind in _PRODUCTS:
            quotient, remainder = self._once(
                ("division", parts[0].get_id(), parts[1].get_id(), is_signed),
                lambda: self._divided(self.number(parts[0], is_signed), self.number(parts[1], is_signed)),
            )
            is_quotient = kind in (z3.Z3_OP_BUDIV, z3.Z3_OP_BSDIV)
            return self._wrapped(quotient, width, is_signed) if is_quotient else remainder
        if kind in _LOGIC and width == 1:
            return z3.If(_LOGIC[kind](*(self.number(part, False) == 1 for part in parts)), 1, 0)
        unknown = self._unknown(width, is_signed)
        if kind in _LOGIC and is_signed:
            self.facts.append((unknown < 0) == _LOGIC[kind](*(self.number(part, True) < 0 for part in parts)))
        return unknown

    def _unknown(self, width: int, is_signed: bool) -> Formula:
        number, (low, high) = z3.FreshInt(), _range(width, is_signed)
        self.facts += [low <= number, number <= high]
        return number

    def _wrapped(self, exact: Formula, width: int, is_signed: bool) -> Formula:
        """Of a number that does not fit, only that it changes is kept."""
        number, (low, high) = self._unknown(width, is_signed), _range(width, is_signed)
        fits, (factors, is_exact) = z3.And(low <= exact, exact <= high), self._factors_of(exact)
        self.facts.append(z3.Implies(fits, number == exact))
        self._factors[number.get_id()] = factors, z3.And(is_exact, fits)
        return number

    def _factors_of(self, number: Formula) -> tuple[tuple[int, ...], Formula]:
        """The identities of the numbers whose product it is, provided that the condition holds."""
        return self._factors.get(number.get_id()) or ((number.get_id(),), z3.BoolVal(True))

    def _product(self, first: Formula, second: Formula) -> Formula:
        """An unknown that is ordered among the other multiples of its factors, and equals them regrouped."""
        if z3.is_int_value(first) or z3.is_int_value(second):
            return first * second
        product = z3.FreshInt()
        (left, if_left), (right, if_right) = self._factors_of(first), self._factors_of(second)
        factors, is_exact = tuple(sorted(left + right)), z3.And(if_left, if_right)
        self._factors[product.get_id()] = factors, is_exact
        self.facts.append(z3.Implies(is_exact, product == self._once(("product", *factors), z3.FreshInt)))
        for factor, other in (first, second), (second, first):
            multiples = self._multiples.setdefault(factor.get_id(), [(z3.IntVal(0), z3.IntVal(0))])
            for earlier, multiple in multiples:
                gap = z3.If(factor < 0, multiple - product, product - multiple)
                size = z3.Abs(factor)
                self.facts += [
                    z3.Implies(z3.Or(other == earlier, factor == 0), gap == 0),
                    z3.Implies(other > earlier, z3.If(other == earlier + 1, gap == size, gap >= 2 * size)),
                    z3.Implies(other < earlier, z3.If(other == earlier - 1, -gap == size, -gap >= 2 * size)),
                ]
            multiples.append((other, product))
        return product

    def _divided(self, dividend: Formula, divisor: Formula) -> tuple[Formula, Formula]:
        quotient, remainder = z3.FreshInt(), z3.FreshInt()
        multiple = self._product(quotient, divisor)
        is_small = z3.And(z3.Abs(remainder) < z3.Abs(divisor), z3.If(dividend < 0, remainder <= 0, remainder >= 0))
        self.facts.append(z3.Implies(divisor != 0, z3.And(dividend == multiple + remainder, is_small)))
        return quotient, remainder
