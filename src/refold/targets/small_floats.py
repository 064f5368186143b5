"""Computing on floats of up to eight bits, which LLVM can only store: in f32, with conversions made of integer ops."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith import CmpFPredicate, CmpIPredicate, Select
from refold.ir.builtin.floats import to_host

LEVEL = 5

_ONLY_MOVE_BITS = arith.Constant, Select, arith.Bitcast


def _is_small(type_: ir.Type) -> bool:
    element = ir.element_type(type_)
    return isinstance(element, ir.FloatType) and element.width <= 8


def computes_on_small_floats(op: ir.Operation) -> bool:
    if not op.name.startswith(("arith.", "math.")) or isinstance(op, _ONLY_MOVE_BITS):
        return False
    return any(map(_is_small, (*op.operand_types, *op.result_types)))


class _Conversion:
    """Between the formats `small` and `wide`, in the shape of `like`."""

    def __init__(self, builder: ir.Builder, like: ir.Type, small: ir.Type, wide: ir.Type) -> None:
        assert isinstance(small, ir.FloatType) and isinstance(wide, ir.FloatType)
        self.value, self.small, self.wide = builder.value, small.format, wide.format
        shaped = [ir.with_element_type(like, each) for each in (small, wide)]
        self.small_type, self.wide_type = shaped
        self.small_bits, self.wide_bits = (ir.with_element_type(like, ir.IntegerType(t.width)) for t in (small, wide))
        self.shift = self.wide.fraction_width - self.small.fraction_width

    def integer(self, number: int) -> ir.Expr:
        return arith.Constant.of(number, self.wide_bits)

    def number(self, number: float) -> ir.Expr:
        return arith.Constant.of(number, self.wide_type)

    def test(self, predicate: CmpIPredicate, bits: ir.Value, number: int) -> ir.Expr:
        return arith.CmpI(predicate, bits, self.integer(number))

    def widened(self, x: ir.Value) -> ir.Value:
        """With its fields moved into place, the number is right but for the bias, and so are subnormals."""
        small, value = self.small, self.value
        bits = value(arith.ExtUI(arith.Bitcast(x, self.small_bits), self.wide_bits))
        size = value(arith.AndI(bits, self.integer(small.magnitude_mask)))
        moved = arith.Bitcast(arith.ShLI(size, self.integer(self.shift)), self.wide_type)
        result: ir.ValueLike = arith.MulF(moved, self.number(2.0 ** (self.wide.bias - small.bias)))
        if not small.has_zero:
            result = Select(self.test(CmpIPredicate.eq, size, 0), self.number(to_host(small, 0)), result)
        result = Select(self.test(CmpIPredicate.ugt, size, small.largest_bits), self.number(float("nan")), result)
        if small.has_inf:
            result = Select(self.test(CmpIPredicate.eq, size, small.inf_bits), self.number(float("inf")), result)
        result = Select(self.test(CmpIPredicate.ugt, bits, small.magnitude_mask), arith.NegF(result), result)
        if small.has_nan:
            result = Select(self.test(CmpIPredicate.eq, bits, small.nan()), self.number(float("nan")), result)
        return value(result)

    def rounded(self, x: ir.Value) -> ir.Value:
        """Adding a power of two whose last digit is that of the result rounds to nearest, with ties to even."""
        small, wide, value = self.small, self.wide, self.value
        bits = value(arith.Bitcast(x, self.wide_bits))
        size = value(arith.AndI(bits, self.integer(wide.magnitude_mask)))
        least, most = (
            (each + wide.bias) << wide.fraction_width for each in (small.min_exponent, small.max_exponent + 1)
        )
        power = arith.MinUI(
            arith.MaxUI(arith.AndI(bits, self.integer(wide.exponent_mask)), self.integer(least)), self.integer(most)
        )
        large = value(arith.Bitcast(arith.AddI(power, self.integer(self.shift << wide.fraction_width)), self.wide_type))
        near = arith.SubF(arith.AddF(arith.Bitcast(size, self.wide_type), large), large)
        rebiased = arith.Bitcast(arith.MulF(near, self.number(2.0 ** (small.bias - wide.bias))), self.wide_bits)
        result = value(arith.ShRUI(rebiased, self.integer(self.shift)))
        result = value(
            Select(self.test(CmpIPredicate.ugt, result, small.largest_bits), self.integer(small.inf()), result)
        )
        is_negative = self.test(CmpIPredicate.slt, bits, 0)
        if not small.has_negative_zero:
            is_negative = arith.AndI(is_negative, self.test(CmpIPredicate.ne, result, 0))
        signed = Select(is_negative, arith.OrI(result, self.integer(small.sign_bit)), result)
        total = Select(arith.CmpF(CmpFPredicate.uno, x, x), self.integer(small.nan() if small.has_nan else 0), signed)
        return value(arith.Bitcast(arith.TruncI(total, self.small_bits), self.small_type))


def _converted(x: ir.Value, target: ir.Type, builder: ir.Builder) -> ir.Value:
    source, element = ir.element_type(x.type), ir.element_type(target)
    if source is element:
        return x
    if _is_small(source):
        return _converted(_Conversion(builder, x.type, source, ir.f32).widened(x), target, builder)
    if not _is_small(element):
        cast = arith.ExtF if ir.bit_width(source) < ir.bit_width(element) else arith.TruncF
        return builder.value(cast(x, ir.with_element_type(x.type, element)))
    wide = ir.f64 if ir.bit_width(source) > 32 else ir.f32
    return _Conversion(builder, x.type, element, wide).rounded(_converted(x, wide, builder))


def _can_round(op: ir.Operation) -> bool:
    has_signs = all(getattr(ir.element_type(type_), "name", "") != "f8E8M0FNU" for type_ in op.result_types)
    mode = op.attribute("roundingmode")
    return has_signs and not getattr(mode, "value", 0) and all(ir.bit_width(t) <= 64 for t in op.operand_types)


def emulate_small_floats(module: ir.Operation, _: Callable[[str], None]) -> None:
    """Ops that round in another mode, or to a format without a sign, stay."""
    rw = ir.Rewriter()
    for op in filter(_can_round, filter(computes_on_small_floats, module.walk())):
        rw.position_before(op)
        rw.location = op.location
        values = [_converted(each, ir.f32, rw) if _is_small(each.type) else each for each in op.operands]
        if not isinstance(op, arith.ExtF | arith.TruncF):
            wide = rw.insert(ir.clone(op, dict(zip(op.operands, values, strict=True))))
            for result in wide.results:
                result.type = ir.with_element_type(result.type, ir.f32) if _is_small(result.type) else result.type
            values = list(wide.results)
        rw.replace(op, [_converted(value, type_, rw) for value, type_ in zip(values, op.result_types, strict=True)])
