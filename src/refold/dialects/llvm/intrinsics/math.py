"""Intrinsics that compute with numbers, element by element."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects.llvm.arithmetic import WithFastMath, unfolded
from refold.dialects.llvm.constraints import AnyFloat, Compatible, FloatLike, IntegerLike
from refold.dialects.llvm.enums import FPExceptionBehavior, RoundingMode
from refold.dialects.llvm.intrinsics.family import CALL_SYNTAX, family, intrinsic
from refold.dialects.llvm.types import StructType
from refold.extend import Operand


class _Pure(ir.Expr, traits=[ir.Pure]):
    res: ir.Result[Compatible] = ir.field(kw_only=True)

    @property
    def function(self) -> str:
        return self.name.removeprefix("llvm.intr.")


class _Called(_Pure, syntax=CALL_SYNTAX):
    pass


class _Uniform(_Called, traits=[ir.SameType]):
    res: ir.Result[Compatible] = ir.inferred()


# Floats

_ROUNDINGS = {
    "ceil": ir.UPWARD,
    "floor": ir.DOWNWARD,
    "trunc": ir.TOWARD_ZERO,
    "round": ir.NEAREST_AWAY,
    **dict.fromkeys(("roundeven", "rint", "nearbyint"), ir.NEAREST_EVEN),
}


class _Rounding(_Uniform, WithFastMath):
    def semantics(self, a: ir.Float) -> ir.Float:
        return self.flagged(a.rounded(_ROUNDINGS[self.function]), a)


class _UnaryFloat(_Uniform, WithFastMath):
    def semantics(self, a: ir.Float) -> ir.Float:
        if self.function == "exp10":
            return self.applied("pow", a.constant(10), a)
        return self.applied("abs" if self.function == "fabs" else self.function, a)


class _BinaryFloat(_Uniform, WithFastMath):
    def semantics(self, a: ir.Float, b: ir.Float) -> ir.Float:
        return self.applied(self.function, a, b)


class _MultiplyAdd(_Uniform, WithFastMath):
    def semantics(self, a: ir.Float, b: ir.Float, c: ir.Float) -> ir.Float:
        fused = a.apply("fma", b, c)
        return self.flagged(fused.or_else(a * b + c) if self.function == "fmuladd" else fused, a, b, c)


class Sincos(_Called, WithFastMath, name=intrinsic("sincos")):
    """The sine and the cosine, in a struct."""

    val: ir.Operand[FloatLike]

    def verify_signature(self) -> None:
        if not isinstance(self.type, StructType) or self.type.fields != (self.val.type,) * 2:
            raise self.error("expected result type to be a struct with two elements matching the operand type")


_FLOAT, _INTEGER = Operand[FloatLike], Operand[IntegerLike]

family(" ".join(_ROUNDINGS), _Rounding, a=_FLOAT)
family("fabs sqrt exp exp2 exp10 log log2 log10 sin cos tan asin acos atan sinh cosh tanh", _UnaryFloat, a=_FLOAT)
family("atan2 copysign maxnum maximum minnum minimum pow", _BinaryFloat, a=_FLOAT, b=_FLOAT)
family("fma fmuladd", _MultiplyAdd, a=_FLOAT, b=_FLOAT, c=_FLOAT)
family("frexp", _Called, WithFastMath, val=_FLOAT)
family("ldexp powi", _Called, WithFastMath, val=_FLOAT, power=Operand[ir.SignlessInteger])
family("lrint llrint lround", _Called, val=_FLOAT)
family("llround", _Called, val=Operand[AnyFloat])
family("is.fpclass", _Pure, a=_FLOAT, bit=ir.I32Property)


class _Constrained(_Pure):
    """A conversion under a floating-point environment that is not the default."""

    arg: ir.Operand[Compatible]
    exception_behavior: FPExceptionBehavior = ir.field(name="fpExceptionBehavior")


_CONSTRAINED_SYNTAX = "$exception_behavior attr-dict `:` type($arg) `to` type($res)"

family("experimental.constrained.fpext", _Constrained, syntax=f"$arg {_CONSTRAINED_SYNTAX}")
family(
    "experimental.constrained.fptrunc experimental.constrained.sitofp experimental.constrained.uitofp",
    _Constrained,
    syntax=f"$arg $roundingmode {_CONSTRAINED_SYNTAX}",
    roundingmode=RoundingMode,
)

# Integers


def _signed_limit(a: ir.Bits) -> ir.Bits:
    return a.slt(0).select(a.signed_min(), a.signed_max())


def _shift_saturated(a: ir.Bits, b: ir.Bits, shifted_back: ir.Bits, limit: ir.Bits) -> ir.Bits:
    return (shifted_back == a).select(a << b, limit).poison_if(b.uge(a.width))


_BINARY: dict[str, Callable[[ir.Bits, ir.Bits], ir.Bits]] = {
    "smax": lambda a, b: a.sgt(b).select(a, b),
    "smin": lambda a, b: a.slt(b).select(a, b),
    "umax": lambda a, b: a.ugt(b).select(a, b),
    "umin": lambda a, b: a.ult(b).select(a, b),
    "uadd.sat": lambda a, b: (a + b).uge(a).select(a + b, -1),
    "usub.sat": lambda a, b: a.uge(b).select(a - b, 0),
    "sadd.sat": lambda a, b: ((a + b).slt(a) == b.slt(0)).select(a + b, _signed_limit(a)),
    "ssub.sat": lambda a, b: ((a - b).sgt(a) == b.slt(0)).select(a - b, _signed_limit(a)),
    "ushl.sat": lambda a, b: _shift_saturated(a, b, (a << b).lshr(b), a.ones()),
    "sshl.sat": lambda a, b: _shift_saturated(a, b, (a << b).ashr(b), _signed_limit(a)),
}


class _BinaryInteger(_Uniform):
    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        return unfolded(_BINARY[self.function](a, b))


class _UnaryInteger(_Uniform):
    def semantics(self, a: ir.Bits) -> ir.Bits | None:
        if self.function == "ctpop":
            return unfolded(a.count_ones())
        step = 8 if self.function == "bswap" else 1
        if a.width % step or a.width > 256:  # the term has a part for each piece
            return None
        result = a.zero()
        for low in range(0, a.width, step):
            result = result << step | a.lshr(low) & (1 << step) - 1
        return unfolded(result)


class _FunnelShift(_Uniform):
    def semantics(self, a: ir.Bits, b: ir.Bits, c: ir.Bits) -> ir.Bits:
        amount = c.urem(a.width)
        left = amount if self.function == "fshl" else a.width - amount
        return unfolded(a << left | b.lshr(a.width - left))


class _ThreeWay(_Called, traits=[ir.TypesMatch("a", "b")]):
    res: ir.Result[IntegerLike] = ir.field(kw_only=True)

    def semantics(self, a: ir.Bits, b: ir.Bits) -> ir.Bits:
        above, below = (a.sgt(b), a.slt(b)) if self.function == "scmp" else (a.ugt(b), a.ult(b))
        return unfolded(above.zext(self.type) - below.zext(self.type))


class _CountZeros(_Pure, traits=[ir.SameType]):
    a: ir.Operand[IntegerLike]
    is_zero_poison: ir.BoolProperty

    def semantics(self, a: ir.Bits) -> ir.Bits:
        count = a.leading_zeros() if self.function == "ctlz" else a.trailing_zeros()
        return unfolded(count.poison_if((a == 0) & self.is_zero_poison))


class Abs(_Pure, name=intrinsic("abs")):
    """The magnitude of a signed integer."""

    a: ir.Operand[IntegerLike]
    is_int_min_poison: ir.BoolProperty

    def semantics(self, a: ir.Bits) -> ir.Bits | None:
        magnitude = a.slt(0).select(-a, a).poison_if((a == a.signed_min()) & self.is_int_min_poison)
        return unfolded(magnitude) if self.type is a.type else None


family(" ".join(_BINARY), _BinaryInteger, a=_INTEGER, b=_INTEGER)
family("bitreverse bswap ctpop", _UnaryInteger, a=_INTEGER)
family("ctlz cttz", _CountZeros)
family("fshl fshr", _FunnelShift, a=_INTEGER, b=_INTEGER, c=_INTEGER)
family("scmp ucmp", _ThreeWay, a=_INTEGER, b=_INTEGER)
family(
    " ".join(f"{sign}{name}.with.overflow" for sign in "su" for name in ("add", "sub", "mul")),
    _Pure,
    traits=[ir.TypesMatch("a", "b")],
    a=_INTEGER,
    b=_INTEGER,
)
