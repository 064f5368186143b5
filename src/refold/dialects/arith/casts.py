"""Conversions between integer, index and float types."""

from typing import Annotated

import refold as ir
from refold import Bits, Float
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.flags import FastMath, Overflow, RoundingMode
from refold.ir.constraints import is_signless_integer_or_index
from refold.ir.floats import NEAREST_EVEN, TOWARD_ZERO
from refold.ir.types import is_signless_integer
from refold.semantics.meaning import bit_width
from refold.semantics.terms import Term

SCALE_TYPE = ir.FloatType("f8E8M0FNU")


def _holds_elements(type_: ir.Type) -> bool:
    return not isinstance(type_, ir.UnrankedMemRefType)


def _is_indexable(type_: ir.Type) -> bool:
    return _holds_elements(type_) and is_signless_integer_or_index(ir.element_type(type_))


def _is_bits(type_: ir.Type) -> bool:
    element = ir.element_type(type_)
    return _holds_elements(type_) and (is_signless_integer(element) or isinstance(element, ir.FloatType))


Indexable = Annotated[ir.Type, ir.Constraint("signless-integer-like or memref of signless-integer", _is_indexable)]
Bitcastable = Annotated[
    ir.Type, ir.Constraint("signless-integer-or-float-like or memref of signless-integer or float", _is_bits)
]


class Cast(
    ir.Expr,
    traits=[ir.Pure, ir.Elementwise, ir.SameShape, ir.FoldsPoison],
    syntax="$input attr-dict `:` type($input) `to` type($out)",
):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        """Whether the op converts between these element types, given that each meets its own constraint."""
        return True

    def verify_signature(self) -> None:
        source = self.operand(0).type
        if isinstance(source, ir.TensorType) and source.shape != getattr(self.type, "shape", None):
            raise self.error("failed to verify that input and output have the same tensor dimensions")
        if not self.accepts(ir.element_type(source), ir.element_type(self.type)):
            raise self.error(f"operand type '{source}' and result type '{self.type}' are cast incompatible")


class Widening(Cast):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) < bit_width(target)


class Narrowing(Cast):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) > bit_width(target)


class IntegerExtension(Widening):
    input: ir.Operand[ir.FixedIntegerLike]
    out: ir.Result[ir.FixedIntegerLike]


class ExtUI(IntegerExtension, name=dialect / "extui"):
    """Widens an integer with zeros."""

    def semantics(self, x: Bits) -> Bits:
        return x.zext(self.type)


class ExtSI(IntegerExtension, name=dialect / "extsi"):
    """Widens an integer with copies of its sign bit."""

    def semantics(self, x: Bits) -> Bits:
        return x.sext(self.type)


class TruncI(
    Narrowing,
    name=dialect / "trunci",
    syntax="$input (`overflow` `` $overflow^)? attr-dict `:` type($input) `to` type($out)",
):
    """Keeps the low bits of an integer."""

    input: ir.Operand[ir.FixedIntegerLike]
    out: ir.Result[ir.FixedIntegerLike]
    overflow: Overflow = ir.field(default=Overflow.none, name="overflowFlags")

    def semantics(self, x: Bits) -> Bits:
        result = x.trunc(self.type)
        for extend in self.overflow.extensions():
            result = result.poison_if(extend(result, x.width) != x)
        return result


def _converted(x: Float, target: ir.Type, mode: RoundingMode | None, flags: FastMath | None) -> Float:
    """Only a conversion that loses nothing is folded."""
    if mode is None and ir.element_type(target) is SCALE_TYPE:
        result = abs(x).convert(target, TOWARD_ZERO)  # by default a scale takes the exponent alone
    else:
        result = x.convert(target, mode.value if mode else NEAREST_EVEN)
    return (flags or FastMath.none).applied(result, x).unfolded_if(~x.converts_exactly(target))


class ExtF(
    Widening,
    name=dialect / "extf",
    syntax="$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($out)",
):
    """Converts a float to a wider format."""

    input: ir.Operand[ir.FloatLike]
    out: ir.Result[ir.FloatLike]
    fastmath: FastMath | None = None

    def semantics(self, x: Float) -> Float:
        return _converted(x, self.type, None, self.fastmath)


class TruncF(
    Narrowing,
    name=dialect / "truncf",
    syntax="$input ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($out)",
):
    """Rounds a float to a narrower format."""

    input: ir.Operand[ir.FloatLike]
    out: ir.Result[ir.FloatLike]
    roundingmode: RoundingMode | None = None
    fastmath: FastMath | None = None

    def semantics(self, x: Float) -> Float:
        return _converted(x, self.type, self.roundingmode, self.fastmath)


class Scaling(ir.Expr, traits=[ir.Pure, ir.Elementwise]):
    """A conversion with a scale, of which only the exponent counts."""

    input: ir.Operand[ir.FloatLike]
    scale: ir.Operand[ir.FloatLike]
    out: ir.Result[ir.FloatLike]

    def verify_widths(self, narrow: ir.Type, wide: ir.Type) -> None:
        source = self.input.type
        if isinstance(source, ir.TensorType) and source.shape != getattr(self.type, "shape", None):
            raise self.error("failed to verify that input and output have the same tensor dimensions")
        if bit_width(narrow) >= bit_width(wide) or isinstance(source, ir.ShapedType) != isinstance(
            self.type, ir.ShapedType
        ):
            raise self.error(f"operand type '{source}' and result type '{self.type}' are cast incompatible")


def _power_of_two(scale: Float, type_: ir.Type) -> Float:
    return _converted(scale, SCALE_TYPE, None, None).convert(type_)


class ScalingExtF(
    Scaling,
    name=dialect / "scaling_extf",
    syntax="$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `,` type($scale) `to` type($out)",
):
    """Widens a float and multiplies it by a scale."""

    fastmath: FastMath | None = None

    def verify_signature(self) -> None:
        self.verify_widths(self.input.type, self.type)

    def semantics(self, x: Float, scale: Float) -> Float:
        result = x.convert(self.type) * _power_of_two(scale, self.type)
        return (self.fastmath or FastMath.none).applied(result, x, scale).unfolded_if(True)


class ScalingTruncF(
    Scaling,
    name=dialect / "scaling_truncf",
    syntax="""$input `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict
              `:` type($input) `,` type($scale) `to` type($out)""",
):
    """Divides a float by a scale and rounds it to a narrower format."""

    roundingmode: RoundingMode | None = None
    fastmath: FastMath | None = None

    def verify_signature(self) -> None:
        self.verify_widths(self.type, self.input.type)

    def semantics(self, x: Float, scale: Float) -> Float:
        return _converted(x / _power_of_two(scale, x.type), self.type, self.roundingmode, self.fastmath).unfolded_if(
            True
        )


class IntegerToFloat(Cast):
    input: ir.Operand[ir.FixedIntegerLike]
    out: ir.Result[ir.FloatLike]


class UIToFP(IntegerToFloat, name=dialect / "uitofp"):
    """The float nearest to an unsigned integer."""

    def semantics(self, x: Bits) -> Float:
        return x.to_float(self.type, signed=False)


class SIToFP(IntegerToFloat, name=dialect / "sitofp"):
    """The float nearest to a signed integer."""

    def semantics(self, x: Bits) -> Float:
        return x.to_float(self.type, signed=True)


class FloatToInteger(Cast):
    input: ir.Operand[ir.FloatLike]
    out: ir.Result[ir.FixedIntegerLike]

    def truncated(self, x: Float, *, signed: bool) -> Bits:
        """A float out of the integer's range gives poison, and is not folded."""
        is_outside = ~x.fits_integer(self.type, signed=signed)
        return x.to_integer(self.type, signed=signed).poison_if(is_outside).unfolded_if(is_outside)


class FPToUI(FloatToInteger, name=dialect / "fptoui"):
    """Rounds a float toward zero, to an unsigned integer."""

    def semantics(self, x: Float) -> Bits:
        return self.truncated(x, signed=False)


class FPToSI(FloatToInteger, name=dialect / "fptosi"):
    """Rounds a float toward zero, to a signed integer."""

    def semantics(self, x: Float) -> Bits:
        return self.truncated(x, signed=True)


class IndexConversion(Cast):
    input: ir.Operand[Indexable]
    out: ir.Result[Indexable]

    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return (source is ir.index) != (target is ir.index)


class IndexCast(IndexConversion, name=dialect / "index_cast"):
    """Converts to or from `index`, by sign extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return x.sext(self.type)


class IndexCastUI(IndexConversion, name=dialect / "index_castui"):
    """Converts to or from `index`, by zero extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return x.zext(self.type)


class Bitcast(Cast, name=dialect / "bitcast"):
    """The same bits in another type of the same width."""

    input: ir.Operand[Bitcastable]
    out: ir.Result[Bitcastable]

    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) == bit_width(target)

    def semantics(self, x: Term) -> Term:
        return x.bitcast(self.type)
