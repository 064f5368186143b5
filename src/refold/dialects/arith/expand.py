"""--arith-expand: rewrites the ops that targets lack in terms of those that they have."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.arith import (
    AddI,
    AndI,
    Bitcast,
    CeilDivSI,
    CeilDivUI,
    CmpF,
    CmpFPredicate,
    CmpI,
    CmpIPredicate,
    Constant,
    DivF,
    DivSI,
    DivUI,
    ExtF,
    FastMath,
    FloorDivSI,
    MaximumF,
    MaxNumF,
    MaxSI,
    MaxUI,
    MinimumF,
    MinNumF,
    MinSI,
    MinUI,
    MulF,
    MulI,
    OrI,
    ScalingExtF,
    ScalingTruncF,
    Select,
    SubI,
    TruncF,
)
from refold.dialects.arith.float_casts import SCALE_TYPE
from refold.dialects.arith.small_floats import F4E2M1, can_hold_constants, expand_extension, expand_rounding
from refold.extend import ConversionRules, Rewrite, Type, Value, apply_conversion, bit_width, lit, rewrite

rule = ir.rule(commute=False)


@rule
def expand_unsigned_ceiling(x: Value, y: Value) -> Rewrite:
    zero, one = lit(0, x.type).as_value(), lit(1, x.type).as_value()
    return rewrite(CeilDivUI(x, y), to=Select(CmpI(CmpIPredicate.eq, x, zero), zero, AddI(DivUI(SubI(x, one), y), one)))


def _rounded_quotient(x: Value, y: Value, zero: ir.ValueLike, signs: CmpIPredicate, step: ir.ValueLike) -> Select:
    """The quotient, moved by `step` if there is a remainder and the operands' signs compare as `signs`."""
    quotient = DivSI(x, y)
    is_inexact = CmpI(CmpIPredicate.ne, x, MulI(quotient, y))
    was_rounded_back = CmpI(signs, CmpI(CmpIPredicate.slt, x, zero), CmpI(CmpIPredicate.slt, y, zero))
    return Select(AndI(is_inexact, was_rounded_back), AddI(quotient, step), quotient)


@rule
def expand_signed_floor(x: Value, y: Value) -> Rewrite:
    target = _rounded_quotient(x, y, lit(0, x.type).as_value(), CmpIPredicate.ne, lit(-1, x.type))
    return rewrite(FloorDivSI(x, y), to=target)


@ir.pattern
def expand_signed_ceiling(op: CeilDivSI, rw: ir.Rewriter) -> None:
    """Not a rule, as mlir-opt puts both constants first."""
    if can_hold_constants(op.type):
        zero, one = rw.value(Constant.of(0, op.type)), rw.value(Constant.of(1, op.type))
        rw.replace(op, _rounded_quotient(op.lhs, op.rhs, zero, CmpIPredicate.eq, one))


@rule
def expand_integer_extremum(x: Value, y: Value) -> Iterator[Rewrite]:
    for extremum, beats in (MaxSI, "sgt"), (MaxUI, "ugt"), (MinSI, "slt"), (MinUI, "ult"):
        yield rewrite(extremum(x, y), to=Select(CmpI(CmpIPredicate[beats], x, y), x, y))


def _is_nan(x: Value) -> CmpF:
    return CmpF(CmpFPredicate.uno, x, x)


@ir.pattern
def expand_float_extremum(op: MaximumF | MinimumF | MaxNumF | MinNumF, rw: ir.Rewriter) -> None:
    x, y, is_greater = op.lhs, op.rhs, isinstance(op, MaximumF | MaxNumF)
    winner = rw.value(Select(CmpF(CmpFPredicate.ugt if is_greater else CmpFPredicate.ult, x, y), x, y))
    if isinstance(op, MaxNumF | MinNumF):
        rw.replace(op, Select(_is_nan(x), y, winner))
        return
    if FastMath.nsz not in op.fastmath:
        # The two zeros compare equal, but have an order here. Equal floats differ at most in the sign bit.
        bits = ir.with_element_type(op.type, ir.IntegerType(bit_width(op.type)))
        tied = Bitcast((AndI if is_greater else OrI)(Bitcast(x, bits), Bitcast(y, bits)), op.type)
        winner = rw.value(Select(CmpF(CmpFPredicate.oeq, x, y), tied, winner))
    rw.replace(op, Select(_is_nan(y), y, winner))


@ir.pattern
def expand_scaling(op: ScalingExtF | ScalingTruncF, rw: ir.Rewriter) -> None:
    scale, flags = op.scale, op.fastmath
    wide: Type = op.type if isinstance(op, ScalingExtF) else op.input.type
    is_shaped_alike = isinstance(scale.type, ir.ShapedType) == isinstance(wide, ir.ShapedType)
    needs_rounding = ir.element_type(scale.type) is not SCALE_TYPE
    if not is_shaped_alike or bit_width(wide) <= 8 or (needs_rounding and bit_width(scale.type) <= 8):
        rw.decline("the scale cannot be converted to the type that it multiplies")
        return
    if needs_rounding:
        scale = rw.value(TruncF(scale, ir.with_element_type(scale.type, SCALE_TYPE), fastmath=flags))
    factor, assumed = rw.value(ExtF(scale, wide, flags)), flags or FastMath.none
    if isinstance(op, ScalingExtF):
        rw.replace(op, MulF(ExtF(op.input, wide, flags), factor, fastmath=assumed))
    else:
        rw.replace(op, TruncF(DivF(op.input, factor, fastmath=assumed), op.type, op.roundingmode, flags))


class ArithExpand(ir.Pass, name="arith-expand"):
    """Expand rounded divisions, minima, maxima and scaled conversions into simpler ops.

    Each option also expands the conversions to and from one small float format into integer ops.
    """

    include_bf16: bool = False
    include_f4e2m1: bool = False
    include_f8e8m0: bool = False

    def run(self, op: ir.Operation) -> None:
        rules = ConversionRules()
        rules.target.mark("arith", True)
        rules.patterns += [expand_unsigned_ceiling, expand_signed_ceiling, expand_signed_floor, expand_scaling]
        rules.patterns += [expand_integer_extremum, expand_float_extremum, expand_extension, expand_rounding]
        for kind in CeilDivUI, CeilDivSI, FloorDivSI, ScalingExtF, ScalingTruncF:
            rules.target.mark(kind, False)
        for extremum in MaxSI, MaxUI, MinSI, MinUI, MaximumF, MinimumF, MaxNumF, MinNumF:
            rules.target.mark(extremum, False)
        rules.target.mark(ExtF, lambda cast, _: not self.expands(cast.input.type, cast.type))
        rules.target.mark(TruncF, lambda cast, _: not self.expands(cast.type, cast.input.type))
        apply_conversion(op, rules)

    def expands(self, narrow: Type, wide: Type) -> bool:
        narrow, wide = ir.element_type(narrow), ir.element_type(wide)
        return (
            (self.include_bf16 and narrow is ir.bf16 and wide is ir.f32)
            or (self.include_f4e2m1 and narrow is F4E2M1)
            or (self.include_f8e8m0 and narrow is SCALE_TYPE)
        )
