"""Conversions between f32 and the small float formats, in integer ops."""

import refold.extend as ir
from refold.dialects.arith import (
    AddI,
    AndI,
    Bitcast,
    CmpF,
    CmpFPredicate,
    CmpI,
    CmpIPredicate,
    Constant,
    ExtF,
    ExtUI,
    MulI,
    OrI,
    Select,
    ShLI,
    ShRUI,
    TruncF,
    TruncI,
)
from refold.dialects.arith.float_casts import SCALE_TYPE
from refold.extend import F32, Type, Value, ValueLike, bit_width

F4E2M1 = ir.FloatType("f4E2M1FN")
_I4 = ir.IntegerType(4)
_F4E2M1_MIDPOINTS = (0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0)
_HALF_BITS = (F32.bias - 1) << F32.fraction_width


def can_hold_constants(type_: Type) -> bool:
    return not isinstance(type_, ir.ShapedType) or type_.has_static_shape


class _Expansion:
    """Builds ops in the shape of the conversion `op`."""

    def __init__(self, op: ExtF | TruncF, rw: ir.Rewriter) -> None:
        self.op, self.rw = op, rw

    def shaped(self, element: Type) -> Type:
        return ir.with_element_type(self.op.type, element)

    def constant(self, value: float, element: Type = ir.i32) -> Value:
        return self.rw.value(Constant.of(value, self.shaped(element)))

    def bitcast(self, x: ValueLike, element: Type) -> Value:
        return self.rw.value(Bitcast(x, self.shaped(element)))

    def converted(self, x: Value, element: Type) -> Value:
        if ir.element_type(x.type) is element:
            return x
        convert = ExtF if bit_width(x.type) < bit_width(element) else TruncF
        return self.rw.value(convert(x, self.shaped(element), fastmath=self.op.fastmath))

    # Each of these gives the bits of an f32.

    def from_bf16(self, x: Value) -> ValueLike:
        return ShLI(self.rw.value(ExtUI(self.bitcast(x, ir.i16), self.shaped(ir.i32))), self.constant(16))

    def from_scale(self, x: Value) -> ValueLike:
        exponent = self.bitcast(x, ir.i8)
        normal = ShLI(ExtUI(exponent, self.shaped(ir.i32)), self.constant(F32.fraction_width))
        is_smallest = CmpI(CmpIPredicate.eq, exponent, self.constant(0, ir.i8))
        finite = Select(is_smallest, self.constant(F32.leading_bit >> 1), normal)  # 2**-127 is subnormal
        return Select(CmpI(CmpIPredicate.eq, exponent, self.constant(-1, ir.i8)), self.constant(-1), finite)

    def from_f4e2m1(self, x: Value) -> ValueLike:
        bits = ExtUI(self.bitcast(x, _I4), self.shaped(ir.i32))
        code, half = AndI(bits, self.constant(7)), self.constant(_HALF_BITS)
        normal = AddI(ShLI(code, self.constant(F32.fraction_width - 1)), half)
        magnitude = Select(CmpI(CmpIPredicate.ult, code, self.constant(2)), MulI(code, half), normal)
        return OrI(magnitude, ShLI(AndI(bits, self.constant(8)), self.constant(28)))

    # Each of these gives the bits of the small float.

    def to_bf16(self, x: Value) -> ValueLike:
        """Adding just under half of the last place kept, and that place's bit, rounds ties to even."""
        is_nan = self.rw.value(CmpF(CmpFPredicate.une, x, x))
        under_half, nan = self.constant(0x7FFF), self.constant(ir.bf16.format.nan(), ir.i16)
        dropped, one, bits = self.constant(16), self.constant(1), self.bitcast(x, ir.i32)
        rounded = AddI(bits, AddI(AndI(ShRUI(bits, dropped), one), under_half))
        return Select(is_nan, nan, TruncI(ShRUI(rounded, dropped), self.shaped(ir.i16)))

    def to_scale(self, x: Value) -> ValueLike:
        bits = self.bitcast(self.converted(x, ir.f32), ir.i32)
        return TruncI(ShRUI(bits, self.constant(F32.fraction_width)), self.shaped(ir.i8))

    def to_f4e2m1(self, x: Value) -> ValueLike:
        """The code of a magnitude is the number of midpoints below it. A tie goes to the even code."""
        x = self.converted(x, ir.f32) if bit_width(x.type) < 32 else x
        real, width = ir.element_type(x.type), bit_width(x.type)
        integer = ir.IntegerType(width)
        bits = self.bitcast(x, integer)
        magnitude = self.bitcast(AndI(bits, self.constant((1 << width - 1) - 1, integer)), real)
        code: ValueLike = AndI(
            TruncI(ShRUI(bits, self.constant(width - 4, integer)), self.shaped(_I4)), self.constant(8, _I4)
        )
        for below, midpoint in enumerate(_F4E2M1_MIDPOINTS):
            predicate = CmpFPredicate.oge if below % 2 else CmpFPredicate.ogt
            code = AddI(code, ExtUI(CmpF(predicate, magnitude, self.constant(midpoint, real)), self.shaped(_I4)))
        return code


@ir.pattern
def expand_extension(op: ExtF, rw: ir.Rewriter) -> None:
    if can_hold_constants(op.type):
        expansion, source = _Expansion(op, rw), ir.element_type(op.input.type)
        ways = {ir.bf16: expansion.from_bf16, SCALE_TYPE: expansion.from_scale, F4E2M1: expansion.from_f4e2m1}
        assert isinstance(source, ir.FloatType)
        single = expansion.bitcast(ways[source](op.input), ir.f32)
        rw.replace(op, expansion.converted(single, ir.element_type(op.type)))


@ir.pattern
def expand_rounding(op: TruncF, rw: ir.Rewriter) -> None:
    if op.roundingmode is not None:
        rw.decline("only the default rounding mode is expanded")
    elif can_hold_constants(op.type):
        expansion, target = _Expansion(op, rw), ir.element_type(op.type)
        ways = {ir.bf16: expansion.to_bf16, SCALE_TYPE: expansion.to_scale, F4E2M1: expansion.to_f4e2m1}
        assert isinstance(target, ir.FloatType)
        rw.replace(op, expansion.bitcast(ways[target](op.input), target))
