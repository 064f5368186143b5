"""Conversions to, from and between floats."""

import refold.extend as ir
from refold.dialects.arith.casts import Cast, Narrowing, Widening
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.float_flags import FastMath, RoundingMode
from refold.extend import NEAREST_EVEN, TOWARD_ZERO, Bits, Float, bit_width

SCALE_TYPE = ir.FloatType("f8E8M0FNU")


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
