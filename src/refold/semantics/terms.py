"""The terms in which `semantics` and rules are written.

Operations on a term compute nothing: they build an expression, which the folder and the interpreter evaluate
and a solver can reason about. A term stands for one element; vectors and tensors are lifted elementwise.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn, Self, TypeVar

from refold.ir.builtin.floats import NEAREST_EVEN, FloatFormat, from_host
from refold.ir.builtin.placeholders import UNTYPED
from refold.ir.builtin.shaped import ShapedType, element_type, with_element_type
from refold.ir.builtin.types import FloatType, IntegerType, i1, index
from refold.ir.core.base import Type
from refold.ir.core.values import LiteralValue, Value, ValueSource

_index_width = ContextVar("width of an index", default=index.width)


@contextmanager
def index_width(width: int) -> Iterator[None]:
    """Terms made meanwhile are those of a target whose `index` has `width` bits."""
    token = _index_width.set(width)
    try:
        yield
    finally:
        _index_width.reset(token)


def term_width(type_: Type) -> int:
    """That of a term of `type_` which is made now; 0 if it has no bits."""
    scalar = element_type(type_)
    return _index_width.get() if scalar is index else getattr(scalar, "width", 0)


class Term(ValueSource):
    """`operator` applied to `args`, standing for a value of `type`. `detail` is the operator's constant parameter."""

    def __init__(self, operator: str, type_: Type, *args: Term, detail: Any = None) -> None:
        self.operator = operator
        self.type = type_
        self.args = args
        self.detail = detail
        self.scalar_type = type_.element_type if isinstance(type_, ShapedType) else type_
        self.width = term_width(type_)

    def as_value(self) -> Value:
        return LiteralValue(self.type, self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value until it is evaluated; use select, & or |")

    def _derived(self, operator: str, *others: Term, detail: Any = None) -> Self:
        return _class_of(self)(operator, self.type, self, *others, detail=detail)  # type: ignore[return-value]

    def _test(self, operator: str, *others: Term, detail: Any = None) -> Bit:
        return Bit(operator, with_element_type(self.type, i1), self, *others, detail=detail)

    def _shaped(self, target: Type | int) -> Type:
        return with_element_type(self.type, IntegerType(target) if isinstance(target, int) else element_type(target))

    def _guarded(self, operator: str, condition: Bit | bool) -> Self:
        condition = Bit.of(condition)
        return self if condition.operator == "constant" and not condition.detail else self._derived(operator, condition)

    def poison_if(self, condition: Bit | bool) -> Self:
        """Poison where `condition` holds. The folder may still keep the bits, as any value refines poison."""
        return self._guarded("poison_if", condition)

    def ub_if(self, condition: Bit | bool) -> Self:
        """Undefined behaviour where `condition` holds, or is poison. The folder then declines."""
        return self._guarded("ub_if", condition)

    def unfolded_if(self, condition: Bit | bool) -> Self:
        """The same meaning, but the folder leaves the op alone where `condition` holds."""
        return self._guarded("unfolded_if", condition)

    def bitcast(self, target: Type) -> Term:
        return term_for(self._shaped(target), "bitcast", self)


AnyTerm = TypeVar("AnyTerm", bound=Term)


class Bits(Term):
    """A bit vector that wraps at `width`. It has no sign, so no `<`, `/` or `>>`: write `ult`, `sdiv`, `ashr`."""

    def constant(self, value: int) -> Self:
        """`value`, in this term's type."""
        return _class_of(self)("constant", self.type, detail=int(value))  # type: ignore[return-value]

    def _like(self, other: Bits | int) -> Bits:
        if isinstance(other, Bits) and other.operator == "constant" and other.type is UNTYPED:
            return self.constant(other.detail)
        return other if isinstance(other, Bits) else self.constant(other)

    def _binary(self, operator: str, other: Bits | int) -> Self:
        return self._derived(operator, self._like(other))

    def zero(self) -> Self:
        return self.constant(0)

    def ones(self) -> Self:
        return self.constant(-1)

    def signed_min(self) -> Self:
        return self.constant(1 << self.width >> 1)

    def signed_max(self) -> Self:
        return self.constant((1 << self.width >> 1) - 1)

    def __add__(self, other: Bits | int) -> Self:
        return self._binary("add", other)

    def __sub__(self, other: Bits | int) -> Self:
        return self._binary("sub", other)

    def __rsub__(self, other: int) -> Self:
        return self.constant(other) - self

    def __mul__(self, other: Bits | int) -> Self:
        return self._binary("mul", other)

    def __and__(self, other: Bits | int) -> Self:
        return self.zero() if other is False else self._binary("and", other)

    def __or__(self, other: Bits | int) -> Self:
        return self._binary("or", other)

    def __xor__(self, other: Bits | int) -> Self:
        return self._binary("xor", other)

    def __lshift__(self, other: Bits | int) -> Self:
        """Zero for an amount of `width` or more."""
        return self._binary("shl", other)

    def __neg__(self) -> Self:
        return self.zero() - self

    def __invert__(self) -> Self:
        return self ^ -1

    def lshr(self, other: Bits | int) -> Self:
        return self._binary("lshr", other)

    def ashr(self, other: Bits | int) -> Self:
        return self._binary("ashr", other)

    def udiv(self, other: Bits | int) -> Self:
        """Division by zero gives some value; say what it means with `ub_if`."""
        return self._binary("udiv", other)

    def urem(self, other: Bits | int) -> Self:
        return self._binary("urem", other)

    def sdiv(self, other: Bits | int) -> Self:
        """Rounds toward zero."""
        return self._binary("sdiv", other)

    def srem(self, other: Bits | int) -> Self:
        return self._binary("srem", other)

    def sdiv_traps(self, other: Bits) -> Bit:
        """Whether the divisor is zero or the signed quotient does not fit."""
        # The select keeps a poison dividend from making every division undefined.
        return (other == -1).select(self == self.signed_min(), other == 0)

    def ceil_udiv(self, other: Bits) -> Self:
        return self.udiv(other) + (self.urem(other) != self.zero()).zext(self.type)

    def ceil_sdiv(self, other: Bits) -> Self:
        return self.sdiv(other) + ((self.srem(other) != self.zero()) & (self ^ other).sge(0)).zext(self.type)

    def floor_sdiv(self, other: Bits) -> Self:
        return self.sdiv(other) - ((self.srem(other) != self.zero()) & (self ^ other).slt(0)).zext(self.type)

    def smax(self, other: Bits) -> Bits:
        return self.slt(other).select(other, self)

    def smin(self, other: Bits) -> Bits:
        return other.slt(self).select(other, self)

    def umax(self, other: Bits) -> Bits:
        return self.ult(other).select(other, self)

    def umin(self, other: Bits) -> Bits:
        return other.ult(self).select(other, self)

    def power(self, exponent: Bits) -> Self:
        """To the power of the unsigned `exponent`."""
        return self._derived("power", exponent)

    def __eq__(self, other: Bits | int) -> Bit:  # type: ignore[override]
        return self._test("eq", self._like(other))

    def __ne__(self, other: Bits | int) -> Bit:  # type: ignore[override]
        return ~(self == other)

    def __hash__(self) -> int:
        return id(self)

    def ult(self, other: Bits | int) -> Bit:
        return self._test("ult", self._like(other))

    def slt(self, other: Bits | int) -> Bit:
        return self._test("slt", self._like(other))

    def ugt(self, other: Bits | int) -> Bit:
        return self._like(other).ult(self)

    def sgt(self, other: Bits | int) -> Bit:
        return self._like(other).slt(self)

    def ule(self, other: Bits | int) -> Bit:
        return ~self.ugt(other)

    def sle(self, other: Bits | int) -> Bit:
        return ~self.sgt(other)

    def uge(self, other: Bits | int) -> Bit:
        return ~self.ult(other)

    def sge(self, other: Bits | int) -> Bit:
        return ~self.slt(other)

    def zext(self, target: Type | int) -> Bits:
        """To a type or a width, with zeros; to a narrower one it truncates."""
        return _bits_for(self._shaped(target), "zext", self)

    def sext(self, target: Type | int) -> Bits:
        """To a type or a width, with copies of the sign bit; to a narrower one it truncates."""
        return _bits_for(self._shaped(target), "sext", self)

    def trunc(self, target: Type | int) -> Bits:
        return self.zext(target)

    def leading_zeros(self) -> Self:
        return self._derived("leading_zeros")

    def trailing_zeros(self) -> Self:
        return self._derived("trailing_zeros")

    def count_ones(self) -> Self:
        return self._derived("count_ones")

    def is_power_of_two(self) -> Bit:
        return (self != 0) & (self & (self - 1) == 0)

    def log2(self) -> Self:
        """Of a power of two."""
        return self.trailing_zeros()

    def to_float(self, target: Type, *, signed: bool) -> Float:
        return Float("signed_to_float" if signed else "unsigned_to_float", self._shaped(target), self)


class Bit(Bits):
    """One bit: a condition."""

    @staticmethod
    def of(condition: Bit | bool) -> Bit:
        return condition if isinstance(condition, Bit) else Bit("constant", i1, detail=int(condition))

    def select(self, if_true: AnyTerm, if_false: AnyTerm | int) -> AnyTerm:
        """Poison in the term that is not chosen does no harm."""
        other = if_true._like(if_false) if isinstance(if_true, Bits | Float) else if_false  # type: ignore[arg-type]
        return _class_of(if_true)("select", if_true.type, self, if_true, other)  # type: ignore[return-value,arg-type]


class Float(Term):
    """A float. Every operation rounds to nearest, ties to even, unless it takes a mode such as `TOWARD_ZERO`."""

    @property
    def format(self) -> FloatFormat:
        assert isinstance(self.scalar_type, FloatType)
        return self.scalar_type.format

    def constant(self, value: float) -> Float:
        return Float("constant", self.type, detail=float(value))

    def _like(self, other: Float | float) -> Float:
        return other if isinstance(other, Float) else self.constant(other)

    def apply(self, function: str, *others: Float | float) -> Self:
        """A function of `refold.semantics.ieee`, such as "rem", "fma" or "sqrt", or of libm, such as "sin"."""
        return self._derived("float", *map(self._like, others), detail=function)

    def __add__(self, other: Float | float) -> Self:
        return self.apply("add", other)

    def __sub__(self, other: Float | float) -> Self:
        return self.apply("sub", other)

    def __mul__(self, other: Float | float) -> Self:
        return self.apply("mul", other)

    def __truediv__(self, other: Float | float) -> Self:
        return self.apply("div", other)

    def __neg__(self) -> Self:
        return self.apply("neg")

    def __abs__(self) -> Self:
        return self.apply("abs")

    def with_either_zero(self) -> Self:
        """The same, except that a zero may have either sign. Evaluation keeps the sign; a rewrite need not."""
        return self._derived("either_zero")

    def or_else(self, other: Float) -> Self:
        """Either of the two will do. Evaluation gives this one."""
        return self._derived("either", other)

    def approximately(self, licences: frozenset[str] | None = None) -> Self:
        """Any float near this one will do, or what the fast-math flags in `licences` allow. Evaluation is exact."""
        return self._derived("approximate", detail=licences)

    def rounded(self, mode: int) -> Self:
        """To a whole number."""
        return self._derived("round", detail=mode)

    def lt(self, other: Float | float) -> Bit:
        """False if either is NaN."""
        return self._test("float_lt", self._like(other))

    def eq(self, other: Float | float) -> Bit:
        """False if either is NaN; the two zeros are equal."""
        return self._test("float_eq", self._like(other))

    def is_nan(self) -> Bit:
        return self._test("classify", detail="is_nan")

    def is_inf(self) -> Bit:
        return self._test("classify", detail="is_inf")

    def is_zero(self) -> Bit:
        return self._test("classify", detail="is_zero")

    def is_subnormal(self) -> Bit:
        return self._test("classify", detail="is_subnormal")

    def is_negative(self) -> Bit:
        """The sign bit."""
        return self._test("classify", detail="is_negative")

    def convert(self, target: Type, mode: int = NEAREST_EVEN) -> Float:
        return Float("convert", self._shaped(target), self, detail=mode)

    def converts_exactly(self, target: Type) -> Bit:
        return self._test("converts_exactly", detail=element_type(target))

    def to_integer(self, target: Type, *, signed: bool) -> Bits:
        """Toward zero; some value unless `fits_integer`."""
        return _bits_for(self._shaped(target), "to_integer", self, detail=signed)

    def fits_integer(self, target: Type, *, signed: bool) -> Bit:
        return self._test("fits_integer", detail=(getattr(element_type(target), "width", 0), signed))


def _class_of(term: Term) -> type[Term]:
    return Float if isinstance(term, Float) else Bit if isinstance(term, Bit) else Bits


def _bits_for(type_: Type, operator: str, *args: Term, detail: Any = None) -> Bits:
    return (Bit if element_type(type_) is i1 else Bits)(operator, type_, *args, detail=detail)


def term_for(type_: Type, operator: str, *args: Term, detail: Any = None) -> Term:
    """A term of the class that suits `type_`."""
    if isinstance(element_type(type_), FloatType):
        return Float(operator, type_, *args, detail=detail)
    return _bits_for(type_, operator, *args, detail=detail)


def constant_bits(term: Term) -> int:
    """The bit pattern of a "constant" term."""
    if isinstance(term.scalar_type, FloatType):
        return from_host(term.scalar_type.format, float(term.detail))
    return int(term.detail) & ((1 << term.width) - 1)
