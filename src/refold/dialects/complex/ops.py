"""Making complex numbers, taking them apart, and computing with them."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith import FastMath

dialect = ir.Dialect("complex", models="refold.dialects.complex")

OfFloats = Annotated[
    ir.ComplexType,
    ir.Constraint("complex type with floating-point elements", lambda t: isinstance(t.element_type, ir.FloatType)),
]

_FLAGS = "(`fastmath` `` $fastmath^)? attr-dict"


def _part_type(type_: ir.ComplexType) -> ir.Type:
    return type_.element_type


class NumberAttr(ir.Attribute, name=dialect / "number"):
    """A complex number, written as `#complex.number<:f32 1.0, 2.0>`."""

    type_follows = True

    real: ir.FloatAttr
    imag: ir.FloatAttr
    type: ir.Type

    def verify(self) -> None:
        if any(ir.ComplexType(part.type) is not self.type for part in (self.real, self.imag)):
            raise ValueError(f"the parts do not have the element type of '{self.type}'")

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        def part() -> ir.FloatAttr:
            start, value = p.start, p.attribute(type_)
            if not isinstance(value, ir.FloatAttr):
                raise p.error("expected a floating-point literal", start)
            return value

        p.expect("<")
        p.expect(":")
        type_ = p.type()
        real = part()
        p.expect(",")
        number = cls(real, part(), ir.ComplexType(type_))
        p.expect(">")
        return number

    def print(self, p: ir.AttributePrinter) -> None:
        p.emit("<:", self.real.type, " ")
        p.attribute_without_type(self.real)
        p.write(", ")
        p.attribute_without_type(self.imag)
        p.write(">")


class Constant(
    ir.Expr, name=dialect / "constant", traits=[ir.Pure, ir.ConstantLike], syntax="$value attr-dict `:` type($result)"
):
    """A number given by its real and its imaginary part."""

    value: ir.ArrayAttr
    result: ir.Result[ir.ComplexType]

    @classmethod
    def of(cls, value: complex, type_: ir.ComplexType) -> "Constant":
        """A Python number, rounded to `type_`."""
        parts = (arith.Constant.of(part, type_.element_type).value for part in (value.real, value.imag))
        return cls(ir.ArrayAttr(tuple(parts)), type_)

    def verify_signature(self) -> None:
        if fault := _fault_of_constant(self.value, self.result.type):
            raise self.error(fault)

    def result_names(self) -> Sequence[str]:
        return ("cst",)


def _fault_of_constant(value: ir.ArrayAttr, type_: ir.ComplexType) -> str | None:
    if len(value.elements) != 2:
        return "requires 'value' to be a complex constant, represented as array of two values"
    if not all(isinstance(part, ir.FloatAttr | ir.IntegerAttr) for part in value.elements):
        return "requires attribute's elements to be float or integer attributes"
    if any(ir.type_of(part) is not type_.element_type for part in value.elements):
        return f"requires both parts to have the element type '{type_.element_type}'"
    return None


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    """A constant of this dialect for a pair of parts, and one of arith's for a number."""
    if isinstance(value, ir.ArrayAttr) and isinstance(type_, ir.ComplexType):
        return None if _fault_of_constant(value, type_) else Constant(value, type_)
    return arith.materialize(value, type_)


class Create(
    ir.Expr,
    name=dialect / "create",
    traits=[ir.Pure, ir.TypeFrom("real", "result", _part_type), ir.TypeFrom("imaginary", "result", _part_type)],
    syntax="$real `,` $imaginary attr-dict `:` type($result)",
):
    """The number with these two parts."""

    real: ir.Operand[ir.FloatType]
    imaginary: ir.Operand[ir.FloatType]
    result: ir.Result[OfFloats] = ir.inferred()

    def infer_types(self) -> Sequence[ir.Type]:
        return [ir.ComplexType(self.real.type)]


class Bitcast(
    ir.Expr,
    name=dialect / "bitcast",
    traits=[ir.Pure],
    syntax="$input attr-dict `:` type($input) `to` type($result)",
):
    """The bits of a complex number as an integer or a float, or the reverse. The real part has the low bits."""

    input: ir.Operand
    result: ir.Result

    def verify_signature(self) -> None:
        types = self.input.type, self.type
        if types[0] is types[1]:
            return
        if not all(isinstance(type_, ir.IntegerType | ir.FloatType | ir.ComplexType) for type_ in types):
            raise self.error("operand and result must be int/float/complex")
        counts = [1 + isinstance(type_, ir.ComplexType) for type_ in types]
        if counts[0] == counts[1]:
            raise self.error("requires that either input or output has a complex type")
        widths = [
            n * ir.bit_width(getattr(type_, "element_type", type_)) for n, type_ in zip(counts, types, strict=True)
        ]
        if widths[0] != widths[1]:
            raise self.error("casting bitwidths do not match")


class Computation(ir.Expr, traits=[ir.Pure, ir.Elementwise]):
    """An op that `expansion` spells out in ops on the parts, which is also what it means."""


class _Unary(ir.Expr, traits=[ir.Pure, ir.Elementwise], syntax=f"$input {_FLAGS} `:` type($input)"):
    input: ir.Operand[OfFloats]
    fastmath: FastMath = ir.field(default=FastMath.none, kw_only=True)


class _ToReal(_Unary, traits=[ir.TypeFrom("result", "input", _part_type)]):
    result: ir.Result[ir.FloatType] = ir.inferred()


class _Function(_Unary, Computation, traits=[ir.SameType]):
    result: ir.Result[OfFloats] = ir.inferred()


class _Binary(Computation, traits=[ir.SameType], syntax=f"$lhs `,` $rhs {_FLAGS} `:` type($result)"):
    lhs: ir.Operand[OfFloats]
    rhs: ir.Operand[OfFloats]
    result: ir.Result[OfFloats] = ir.inferred()
    fastmath: FastMath = ir.field(default=FastMath.none, kw_only=True)


class _Comparison(Computation, traits=[ir.TypesMatch("lhs", "rhs")], syntax="$lhs `,` $rhs attr-dict `:` type($lhs)"):
    lhs: ir.Operand[OfFloats]
    rhs: ir.Operand[OfFloats]
    result: ir.Result[ir.I1] = ir.inferred()


class PowI(
    Computation,
    name=dialect / "powi",
    traits=[ir.TypesMatch("lhs", "result")],
    syntax=f"$lhs `,` $rhs {_FLAGS} `:` type($result) `,` type($rhs)",
):
    """`lhs` to the power of a signed integer."""

    lhs: ir.Operand[OfFloats]
    rhs: ir.Operand[ir.SignlessInteger]
    result: ir.Result[OfFloats] = ir.inferred()
    fastmath: FastMath | None = ir.field(default=None, kw_only=True)


class Re(_ToReal, name=dialect / "re"):
    """The real part."""


class Im(_ToReal, name=dialect / "im"):
    """The imaginary part."""


class Abs(_ToReal, Computation, name=dialect / "abs"):
    """The distance from zero."""


class Angle(_ToReal, Computation, name=dialect / "angle"):
    """The angle to the positive real axis, from -pi to pi."""


class Add(_Binary, name=dialect / "add"):
    """The sum."""


class Sub(_Binary, name=dialect / "sub"):
    """The difference."""


class Mul(_Binary, name=dialect / "mul"):
    """The product."""


class Div(_Binary, name=dialect / "div"):
    """The quotient."""


class Pow(_Binary, name=dialect / "pow"):
    """The principal value of `lhs` to the power of `rhs`."""


class Atan2(_Binary, name=dialect / "atan2"):
    """`-i * log((rhs + i * lhs) / sqrt(lhs**2 + rhs**2))`, which extends the function of real numbers."""


class Equal(_Comparison, name=dialect / "eq"):
    """Whether both parts are equal. A NaN equals nothing."""


class NotEqual(_Comparison, name=dialect / "neq"):
    """Whether a part differs, or is NaN."""


class Neg(_Function, name=dialect / "neg"):
    """Flips the signs of both parts."""


class Conj(_Function, name=dialect / "conj"):
    """Flips the sign of the imaginary part."""


class Sign(_Function, name=dialect / "sign"):
    """The number divided by its distance from zero. Zero stays."""


class Exp(_Function, name=dialect / "exp"):
    """e to the power of the operand."""


class Expm1(_Function, name=dialect / "expm1"):
    """`exp(z) - 1`, accurate near zero."""


class Log(_Function, name=dialect / "log"):
    """The principal natural logarithm."""


class Log1p(_Function, name=dialect / "log1p"):
    """`log(1 + z)`, accurate near zero."""


class Sqrt(_Function, name=dialect / "sqrt"):
    """The square root whose real part is not negative."""


class Rsqrt(_Function, name=dialect / "rsqrt"):
    """One over the square root."""


class Sin(_Function, name=dialect / "sin"):
    """The sine."""


class Cos(_Function, name=dialect / "cos"):
    """The cosine."""


class Tan(_Function, name=dialect / "tan"):
    """The tangent."""


class Tanh(_Function, name=dialect / "tanh"):
    """The hyperbolic tangent."""
