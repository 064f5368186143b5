"""Constants, and the ops that compute each element of the result from the same element of the operands."""

import re
from collections.abc import Sequence
from typing import ClassVar, TypeVar

import refold.extend as ir
from refold.dialects.stablehlo.attributes import ComparisonDirection, ComparisonType, ResultAccuracy
from refold.dialects.stablehlo.base import (
    Computed,
    Tensor,
    Typed,
    common_element,
    common_shape,
    dialect,
    kind_of,
    part_type,
    require,
    require_kind,
    tensor_of,
    width_of,
)
from refold.dialects.stablehlo.ops.syntax import TYPES, parse_signature, shared_syntax, shared_type

Declared = TypeVar("Declared", bound=ir.Op)


class Literal(ir.Expr, traits=[ir.Pure, ir.ConstantLike, ir.TypesMatch("value", "result")], syntax="attr-dict $value"):
    """An op that gives its `value`."""

    value: ir.ElementsAttr
    result: ir.Result[Tensor] = ir.inferred()


class Constant(Literal, name=dialect / "constant"):
    """A tensor with the given elements."""

    def result_names(self) -> Sequence[str]:
        return ("c" if kind_of(self.type) in "biu" else "cst",)


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    return Constant(value) if isinstance(value, ir.ElementsAttr) and value.type is type_ else None


class Pointwise(ir.Expr):
    """An op that works on each element by itself. An operand of rank 0 goes with every element of the others."""


class Uniform(Pointwise, Computed):
    """Its operands have one type, whose elements are of the `kinds`."""

    kinds: ClassVar[str] = "biufc"

    def result_element(self, element: ir.Type) -> ir.Type:
        return element

    def expected_types(self) -> Sequence[ir.Type]:
        types = [type_ for type_ in self.operand_types if isinstance(type_, ir.RankedTensorType)]
        require_kind("the operands", types[0], self.kinds)
        element = self.result_element(common_element("the operands", *types))
        return [types[0].replace(shape=common_shape("the operands", [t.shape for t in types]), element_type=element)]


class Unary(Uniform, syntax="$input" + shared_syntax("input"), custom=[shared_type(1)]):
    """A function of one element."""

    input: ir.Operand[Tensor]


class Approximate(Unary):
    """A function that no target computes exactly."""

    result_accuracy: ResultAccuracy | None = None


class ToReal(Unary):
    """A function that gives a real number for a complex one."""

    def result_element(self, element: ir.Type) -> ir.Type:
        return part_type(element)


class Binary(Uniform, syntax="$lhs `,` $rhs" + shared_syntax("lhs", "rhs"), custom=[shared_type(2)]):
    """A function of two elements."""

    lhs: ir.Operand[Tensor]
    rhs: ir.Operand[Tensor]


def _op(base: type[Declared], name: str, kinds: str, summary: str, *traits: ir.Trait) -> type[Declared]:
    return ir.declare(base, dialect / name, {}, {"kinds": kinds, "__doc__": summary}, traits=traits)


Abs = _op(ToReal, "abs", "ifc", "The magnitude.")
Real = _op(ToReal, "real", "fc", "The real part.")
Imag = _op(ToReal, "imag", "fc", "The imaginary part.")
Negate = _op(Unary, "negate", "iufc", "The negative.", ir.Involution)
Not = _op(Unary, "not", "biu", "The complement of each bit.", ir.Involution)
Sign = _op(Unary, "sign", "ifc", "The operand over its magnitude. Zeros and NaNs stay.")
Ceil = _op(Unary, "ceil", "f", "Rounds up.", ir.Idempotent)
Floor = _op(Unary, "floor", "f", "Rounds down.", ir.Idempotent)
RoundNearestAfz = _op(Unary, "round_nearest_afz", "f", "Rounds to the nearest integer, ties away from zero.")
RoundNearestEven = _op(Unary, "round_nearest_even", "f", "Rounds to the nearest integer, ties to even.")
Popcnt = _op(Unary, "popcnt", "iu", "The number of bits that are set.")
CountLeadingZeros = _op(Unary, "count_leading_zeros", "iu", "The number of zeros above the highest set bit.")
Cbrt = _op(Approximate, "cbrt", "fc", "The cube root.")
Cosine = _op(Approximate, "cosine", "fc", "The cosine.")
Exponential = _op(Approximate, "exponential", "fc", "`e` to the power of the operand.")
ExponentialMinusOne = _op(Approximate, "exponential_minus_one", "fc", "`exp(x) - 1`, accurate near zero.")
Log = _op(Approximate, "log", "fc", "The natural logarithm.")
LogPlusOne = _op(Approximate, "log_plus_one", "fc", "`log(1 + x)`, accurate near zero.")
Logistic = _op(Approximate, "logistic", "fc", "`1 / (1 + exp(-x))`.")
Rsqrt = _op(Approximate, "rsqrt", "fc", "The reciprocal of the square root.")
Sine = _op(Approximate, "sine", "fc", "The sine.")
Sqrt = _op(Approximate, "sqrt", "fc", "The square root.")
Tan = _op(Approximate, "tan", "fc", "The tangent.")
Tanh = _op(Approximate, "tanh", "fc", "The hyperbolic tangent.")
Add = _op(Binary, "add", "biufc", "The sum; for booleans, or.", ir.Commutative)
Subtract = _op(Binary, "subtract", "iufc", "The difference.")
Multiply = _op(Binary, "multiply", "biufc", "The product; for booleans, and.", ir.Commutative)
Divide = _op(Binary, "divide", "iufc", "The quotient. An integer over zero has all bits set.")
Remainder = _op(Binary, "remainder", "iufc", "The remainder, with the sign of `lhs`. Over an integer zero, `lhs`.")
Power = _op(Binary, "power", "iufc", "`lhs` to the power of `rhs`.")
Atan2 = _op(Binary, "atan2", "fc", "The angle of the point (`rhs`, `lhs`).")
Maximum = _op(Binary, "maximum", "biufc", "The greater, or NaN if either is.", ir.Commutative)
Minimum = _op(Binary, "minimum", "biufc", "The lesser, or NaN if either is.", ir.Commutative)
And = _op(Binary, "and", "biu", "The bits that are set in both.", ir.Commutative)
Or = _op(Binary, "or", "biu", "The bits that are set in either.", ir.Commutative)
Xor = _op(Binary, "xor", "biu", "The bits that differ.", ir.Commutative)
ShiftLeft = _op(Binary, "shift_left", "iu", "Shifts left. From the width on, the result is zero.")
ShiftRightLogical = _op(Binary, "shift_right_logical", "iu", "Shifts right, and fills with zeros.")
ShiftRightArithmetic = _op(Binary, "shift_right_arithmetic", "iu", "Shifts right, and fills with the top bit.")


class IsFinite(Unary, name=dialect / "is_finite", syntax="$input" + TYPES):
    """Whether the operand is neither infinite nor NaN."""

    kinds = "f"

    def result_element(self, element: ir.Type) -> ir.Type:
        return ir.i1


class ComplexTypes:
    """The result's type alone, if the operands' follow from it."""

    @staticmethod
    def parse(p: ir.Parser) -> Sequence[ir.Type]:
        if p.at("("):
            return parse_signature(p, 2)
        result = p.type_of(ir.RankedTensorType)
        parts = result.with_element_type(part_type(result.element_type))
        return parts, parts, result

    @staticmethod
    def print(p: ir.Printer, lhs: ir.Type, rhs: ir.Type, result: ir.RankedTensorType) -> None:
        if lhs is rhs is result.with_element_type(part_type(result.element_type)):
            p.type(result)
        else:
            p.function_type((lhs, rhs), (result,))


class Complex(
    Binary,
    name=dialect / "complex",
    syntax="$lhs `,` $rhs attr-dict `:` custom<ComplexTypes>(type($lhs), type($rhs), type($result))",
    custom=[ComplexTypes],
):
    """The complex number with these real and imaginary parts."""

    kinds = "f"

    def result_element(self, element: ir.Type) -> ir.Type:
        require(element in (ir.f32, ir.f64), f"the parts must be f32 or f64, not '{element}'")
        return ir.ComplexType(element)


_ORDERS = {"b": "UNSIGNED", "u": "UNSIGNED", "i": "SIGNED", "f": "FLOAT TOTALORDER", "c": "FLOAT"}


class Compare(
    Binary, name=dialect / "compare", syntax="$comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)?" + TYPES
):
    """Whether a relation holds. Complex numbers are ordered by their real parts first."""

    comparison_direction: ComparisonDirection
    compare_type: ComparisonType | None = None

    def result_element(self, element: ir.Type) -> ir.Type:
        order = (self.compare_type or ComparisonType.NOTYPE).name
        fitting = _ORDERS.get(kind_of(element), order).split()
        require(order in ("NOTYPE", *fitting), f"'{element}' is compared as {' or '.join(fitting)}, not {order}")
        return ir.i1


class FloatFormat:
    """`e5m10`: the bits of the exponent and of the mantissa."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[int, int]:
        if not (found := re.fullmatch(r"e(\d{1,9})m(\d{1,9})", p.token)):
            raise p.expected("a format such as 'e5m10'")
        p.advance()
        return int(found[1]), int(found[2])

    @staticmethod
    def print(p: ir.Printer, exponent_bits: int, mantissa_bits: int) -> None:
        p.write(f"e{exponent_bits}m{mantissa_bits}")


class ReducePrecision(
    Unary,
    name=dialect / "reduce_precision",
    syntax="$input `,` `format` `=` custom<FloatFormat>($exponent_bits, $mantissa_bits)" + shared_syntax("input"),
    custom=[FloatFormat],
):
    """Rounds to a narrower format, and keeps the type."""

    exponent_bits: ir.I32Property
    mantissa_bits: ir.I32Property

    kinds = "f"

    def verify_signature(self) -> None:
        if self.exponent_bits < 1 or self.mantissa_bits < 0:
            raise self.error("exponent_bits must be positive, and mantissa_bits not negative")


class SelectTypes:
    """The types of the predicate and the result, if the choices have the latter."""

    @staticmethod
    def parse(p: ir.Parser) -> Sequence[ir.Type]:
        if p.at("("):
            return parse_signature(p, 3)
        predicate = p.type()
        p.expect(",")
        return predicate, *[p.type()] * 3

    @staticmethod
    def print(p: ir.Printer, predicate: ir.Type, on_true: ir.Type, on_false: ir.Type, result: ir.Type) -> None:
        if on_true is on_false is result:
            p.types((predicate, result))
        else:
            p.function_type((predicate, on_true, on_false), (result,))


def _joined(full: Sequence[ir.RankedTensorType], maybe_scalar: Sequence[ir.RankedTensorType]) -> tuple[int, ...]:
    return common_shape("the operands", [t.shape for t in full] + [t.shape for t in maybe_scalar if t.shape])


class Select(
    Pointwise,
    Computed,
    name=dialect / "select",
    syntax="$pred `,` $on_true `,` $on_false attr-dict `:`"
    " custom<SelectTypes>(type($pred), type($on_true), type($on_false), type($result))",
    custom=[SelectTypes],
):
    """`on_true` where `pred` holds, and `on_false` elsewhere."""

    pred: ir.Operand[Tensor]
    on_true: ir.Operand[Tensor]
    on_false: ir.Operand[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        choices = self.on_true.type, self.on_false.type
        require_kind("the predicate", self.pred.type, "b")
        return [tensor_of(_joined(choices, [self.pred.type]), common_element("the choices", *choices))]


class Clamp(
    Pointwise,
    Computed,
    name=dialect / "clamp",
    syntax="$min `,` $input `,` $max" + shared_syntax("min", "input", "max"),
    custom=[shared_type(3)],
):
    """The operand, raised to `min` and then lowered to `max`."""

    min: ir.Operand[Tensor]
    input: ir.Operand[Tensor]
    max: ir.Operand[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        operand, bounds = self.input.type, (self.min.type, self.max.type)
        return [tensor_of(_joined([operand], bounds), common_element("the operands", operand, *bounds))]


class Retyping(Typed, syntax="$input" + shared_syntax("input"), custom=[shared_type(1)]):
    """An op that changes the type of the elements."""

    input: ir.Operand[Tensor]
    result: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        return [self.input.type.with_element_type(self.result.type.element_type)]


class Convert(Pointwise, Retyping, name=dialect / "convert"):
    """The same numbers in another type. Floats become integers by truncation, with saturation, and NaN becomes 0."""


class UniformQuantize(Retyping, name=dialect / "uniform_quantize"):
    """Converts to a quantized type."""


class UniformDequantize(Retyping, name=dialect / "uniform_dequantize"):
    """Converts from a quantized type."""


class BitcastConvert(Retyping, name=dialect / "bitcast_convert", syntax="$input" + TYPES):
    """The same bits in another type. The narrower one has a last dimension for the parts of the wider, lowest first."""

    def expected_types(self) -> Sequence[ir.Type]:
        source, element = self.input.type, self.result.type.element_type
        old, new = width_of(source.element_type), width_of(element)
        require((kind_of(source) == "c") == (kind_of(element) == "c"), "cannot cast between real and complex types")
        if not old or not new:
            return self.result_types
        require(max(old, new) % min(old, new) == 0, f"cannot cast between {old} and {new} bits")
        if old < new:
            require(source.shape[-1:] == (new // old,), f"the last dimension of the operand must be {new // old}")
        return [tensor_of(source.shape[:-1] if old < new else source.shape + (old // new,) * (old > new), element)]
