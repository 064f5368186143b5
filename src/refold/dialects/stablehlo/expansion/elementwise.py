"""The elementwise ops that no scalar op computes by itself."""

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import kind_of, unsigned, width_of
from refold.dialects.stablehlo.formulas import Formula, expands


def _is_complex(op: ir.Operation) -> bool:
    return kind_of(op.operand_types[0]) == "c"


@expands(hlo.Clamp)
def clamp(op: hlo.Clamp, low: Formula, x: Formula, high: Formula) -> Formula:
    return x.apply(hlo.Maximum, low).apply(hlo.Minimum, high)


@expands(hlo.Sign, when=lambda op: not _is_complex(op))
def sign(op: ir.Operation, x: Formula) -> Formula:
    return x.unless(x > 0, 1).unless(x < 0, -1)


@expands(hlo.Logistic)
def logistic(op: ir.Operation, x: Formula) -> Formula:
    return 1 / ((-x.widened()).exp() + 1)


@expands(hlo.Cbrt, when=_is_complex)
def complex_cube_root(op: ir.Operation, z: Formula) -> Formula:
    return z ** (1 / 3)


@expands(hlo.Maximum, hlo.Minimum, when=_is_complex)
def complex_extreme(op: ir.Operation, z: Formula, w: Formula) -> Formula:
    return w.unless(z.compare("GE" if isinstance(op, hlo.Maximum) else "LE", w) | z.is_nan(), z)


@expands(hlo.Compare, when=lambda op: _is_complex(op) or op.compare_type is hlo.ComparisonType.TOTALORDER)
def compare(op: hlo.Compare, lhs: Formula, rhs: Formula) -> Formula:
    direction = op.comparison_direction.name
    if lhs.kind == "c":
        by_real, by_imag = lhs.real().compare(direction, rhs.real()), lhs.imag().compare(direction, rhs.imag())
        return by_real.unless(lhs.real().equals(rhs.real()), by_imag)
    width = width_of(lhs.element)

    def rank(x: Formula) -> Formula:
        bits = x.bits_as(ir.IntegerType(width))
        return bits.unless(bits < 0, bits ^ ((1 << width - 1) - 1))

    return rank(lhs).compare(direction, rank(rhs))


@expands(hlo.ReducePrecision)
def reduce_precision(op: hlo.ReducePrecision, operand: Formula) -> Formula:
    x = operand.widened(ir.f16)  # narrower formats differ in their infinities
    assert isinstance(x.element, ir.FloatType)
    width, mantissa = x.element.width, x.element.format.precision - 1
    exponent = width - 1 - mantissa
    bits = x.bits_as(unsigned(width))
    if (dropped := mantissa - op.mantissa_bits) > 0:
        bits = (bits + ((bits >> dropped) & 1) + ((1 << dropped - 1) - 1)) & -(1 << dropped)
    if op.exponent_bits < exponent:
        bias, reach = (1 << exponent - 1) - 1, (1 << op.exponent_bits - 1) - 1
        infinity = ((1 << exponent) - 1) << mantissa
        scale, zero = bits & infinity, bits & (1 << width - 1)
        bits = bits.unless(scale > (bias + reach) << mantissa, zero | infinity)
        bits = bits.unless(scale <= (bias - reach) << mantissa, zero)
    return bits.bits_as(x.element).unless(x.is_nan(), x)


@expands(hlo.BitcastConvert, when=lambda op: op.input.type.rank != op.type.rank and not _is_complex(op))
def regroup_bits(op: hlo.BitcastConvert, x: Formula) -> Formula:
    target = op.result.type
    old, new = width_of(x.element), width_of(target.element_type)
    wide, shape = unsigned(max(old, new)), max(x.static_shape, target.shape, key=len)
    shifts = x.iota(shape, len(shape) - 1, wide) * min(old, new)
    bits = x.bits_as(unsigned(old)).to(wide)
    regrouped = (bits << shifts).sum(x.rank - 1) if old < new else bits.broadcast(shape, range(x.rank)) >> shifts
    return regrouped.to(unsigned(new)).bits_as(target.element_type)
