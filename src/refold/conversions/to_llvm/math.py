"""Lowering the math dialect to LLVM's intrinsics, and to the C library where there is none."""

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import by_lane, declines_floats, flags_of, one_to_one
from refold.conversions.to_llvm.emitter import Emitter, Lowerings, width_of
from refold.conversions.to_llvm.routines import call_routine
from refold.dialects import llvm, math

conversion = Lowerings(of=math.dialect)

_INTRINSICS: dict[type[ir.Operation], str] = {
    math.AbsF: "fabs",
    math.Acos: "acos",
    math.Asin: "asin",
    math.Atan: "atan",
    math.Atan2: "atan2",
    math.Ceil: "ceil",
    math.CopySign: "copysign",
    math.Cos: "cos",
    math.Cosh: "cosh",
    math.CtPop: "ctpop",
    math.Exp: "exp",
    math.Exp2: "exp2",
    math.Floor: "floor",
    math.Fma: "fma",
    math.Log: "log",
    math.Log10: "log10",
    math.Log2: "log2",
    math.PowF: "pow",
    math.Round: "round",
    math.RoundEven: "roundeven",
    math.Sin: "sin",
    math.Sinh: "sinh",
    math.Sqrt: "sqrt",
    math.Tan: "tan",
    math.Tanh: "tanh",
    math.Trunc: "trunc",
}
one_to_one(conversion, {kind: f"intr.{name}" for kind, name in _INTRINSICS.items()})
one_to_one(conversion, {math.AbsI: "intr.abs"}, is_int_min_poison=False)
one_to_one(
    conversion, {math.CountLeadingZeros: "intr.ctlz", math.CountTrailingZeros: "intr.cttz"}, is_zero_poison=False
)

# mlir-opt computes the last two as exp(x) - 1 and log(1 + x), which lose every digit near 0.
_IN_LIBRARY = (math.Acosh, math.Asinh, math.Atanh, math.Cbrt, math.Erf, math.Erfc, math.ExpM1, math.Log1p)

# Masks of `llvm.is.fpclass`
_NAN, _INFINITE, _NORMAL, _ZERO_OR_SUBNORMAL = 0x003, 0x204, 0x108, 0x0F0
_CLASSES: dict[type[ir.Operation], int] = {
    math.IsNaN: _NAN,
    math.IsInf: _INFINITE,
    math.IsNormal: _NORMAL,
    math.IsFinite: _NORMAL | _ZERO_OR_SUBNORMAL,
}


@conversion.lower(*_IN_LIBRARY)
def lower_to_library_call(op: ir.Expr, emit: Emitter) -> list[ir.Value] | None:
    if declines_floats(emit):
        return None
    if width_of(op.type) > 64:
        return emit.decline("the C library's long double differs between targets")
    name = op.name.removeprefix("math.")

    def call(x: ir.Value) -> ir.Value:
        if width_of(x.type) < 32:
            return emit(llvm.FPTrunc(call(emit(llvm.FPExt(x, ir.f32))), x.type))
        return emit.call(name + "f" * (x.type is ir.f32), [x], x.type).results[0]

    return emit.by_row(by_lane(emit, call))


@conversion.lower(*_CLASSES)
def lower_classification(op: ir.Expr, emit: Emitter) -> list[ir.Value] | None:
    if declines_floats(emit):
        return None
    return emit.by_row(lambda x: emit.value("intr.is.fpclass", [x], emit.row_type(op.type), bit=_CLASSES[type(op)]))


@conversion.lower()
def lower_composition(op: math.Rsqrt | math.Sincos | math.ClampF, emit: Emitter) -> list[ir.Value] | None:
    if declines_floats(emit):
        return None

    def apply(name: str, *operands: ir.Value) -> ir.Value:
        return emit.value(name, operands, None, **flags_of(op))

    if isinstance(op, math.Rsqrt):
        return emit.by_row(lambda x: apply("fdiv", emit.constant(1, x.type), apply("intr.sqrt", x)))
    if isinstance(op, math.Sincos):
        return emit.by_row(lambda x: (apply("intr.sin", x), apply("intr.cos", x)))
    return emit.by_row(lambda x, low, high: apply("intr.maximum", apply("intr.minimum", x, high), low))


@conversion.lower()
def lower_float_power(op: math.FPowI, emit: Emitter) -> list[ir.Value] | None:
    """`llvm.powi` takes one exponent for all lanes, and targets implement it only for a C int."""
    if declines_floats(emit):
        return None

    def power(base: ir.Value, exponent: ir.Value) -> ir.Value:
        if width_of(exponent.type) <= 32:
            operands = [base, emit.resize(exponent, ir.i32, signed=True)]
            return emit.value("intr.powi", operands, base.type, **flags_of(op))
        # The exponent may round to an even float, so the sign is settled apart.
        magnitude = emit.value("intr.pow", [base, emit(llvm.SIToFP(exponent, base.type))], None, **flags_of(op))
        sign = llvm.Select(llvm.Trunc(exponent, ir.i1), base, emit.constant(1, base.type))
        return emit.value("intr.copysign", [magnitude, emit(sign)])

    return emit.by_row(by_lane(emit, power))


@conversion.lower()
def lower_integer_power(op: math.IPowI, emit: Emitter) -> list[ir.Value]:
    width = width_of(emit.row_type(op.type))

    def power(*operands: ir.Value) -> ir.Value:
        types = {"type": ir.IntegerType(width), "wider": ir.IntegerType(width + 1)}
        return call_routine(emit, "integer_power", operands, **types).results[0]

    return emit.by_row(by_lane(emit, power))
