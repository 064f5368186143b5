"""Exactly rounded arithmetic on the bit patterns of any float format, with LLVM's choices where IEEE 754 has several.

The first NaN operand is passed on, made quiet, and an invalid operation gives the positive default NaN.
A format without infinity gives NaN in its place. One with neither gives its largest value for infinity,
and zero for NaN. One without a sign gives NaN for a negative result.
"""

import math
from typing import Final

from refold.ir.builtin.floats import (
    DOWNWARD,
    EXACT,
    F64,
    NEAREST_EVEN,
    TOWARD_ZERO,
    FloatFormat,
    convert_nan,
    from_host,
    round_exact,
    round_ratio,
    shift_rounding,
    to_host,
)

# Results of `compare`.
LESS: Final = -1
EQUAL: Final = 0
GREATER: Final = 1
UNORDERED: Final = 2


def neg(format: FloatFormat, bits: int) -> int:
    if not format.has_sign:
        return invalid(format)
    if not format.has_negative_zero and bits & format.magnitude_mask == 0:
        return bits  # Flipping the sign would swap zero and NaN.
    return bits ^ format.sign_bit


def abs(format: FloatFormat, bits: int) -> int:
    return neg(format, bits) if format.is_negative(bits) else bits


def copysign(format: FloatFormat, magnitude: int, sign: int) -> int:
    return magnitude if format.is_negative(magnitude) == format.is_negative(sign) else neg(format, magnitude)


def add(format: FloatFormat, lhs: int, rhs: int, mode: int = NEAREST_EVEN) -> int:
    if _host_computes(format, mode):
        result = to_host(format, lhs) + to_host(format, rhs)
        if not math.isnan(result):
            return from_host(format, result)
    return _add_signed(format, lhs, rhs, format.is_negative(rhs), mode)


def sub(format: FloatFormat, lhs: int, rhs: int, mode: int = NEAREST_EVEN) -> int:
    if _host_computes(format, mode):
        result = to_host(format, lhs) - to_host(format, rhs)
        if not math.isnan(result):
            return from_host(format, result)
    return _add_signed(format, lhs, rhs, not format.is_negative(rhs), mode)


def mul(format: FloatFormat, lhs: int, rhs: int, mode: int = NEAREST_EVEN) -> int:
    if _host_computes(format, mode):
        result = to_host(format, lhs) * to_host(format, rhs)
        if not math.isnan(result):
            return from_host(format, result)
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    negative = format.is_negative(lhs ^ rhs)
    if format.is_inf(lhs) or format.is_inf(rhs):
        return invalid(format) if format.is_zero(lhs) or format.is_zero(rhs) else format.inf(negative)
    _, left, left_exponent = format.decode(lhs)
    _, right, right_exponent = format.decode(rhs)
    return round_exact(format, negative, left * right, left_exponent + right_exponent, mode)[0]


def div(format: FloatFormat, lhs: int, rhs: int, mode: int = NEAREST_EVEN) -> int:
    if _host_computes(format, mode) and not format.is_zero(rhs):
        result = to_host(format, lhs) / to_host(format, rhs)
        if not math.isnan(result):
            return from_host(format, result)
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    negative = format.is_negative(lhs ^ rhs)
    if format.is_inf(rhs):
        return invalid(format) if format.is_inf(lhs) else format.zero(negative)
    if format.is_zero(rhs) or format.is_inf(lhs):
        return invalid(format) if format.is_zero(lhs) else format.inf(negative)
    _, left, left_exponent = format.decode(lhs)
    _, right, right_exponent = format.decode(rhs)
    return round_ratio(format, negative, left, right, left_exponent - right_exponent, mode)[0]


def rem(format: FloatFormat, lhs: int, rhs: int) -> int:
    """C's `fmod`: the remainder of a truncating division, with the sign of `lhs`."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    if format.is_inf(lhs) or format.is_zero(rhs):
        return invalid(format)
    if format.is_inf(rhs):
        return lhs
    negative, left, left_exponent = format.decode(lhs)
    _, right, right_exponent = format.decode(rhs)
    exponent = min(left_exponent, right_exponent)
    remainder = (left << (left_exponent - exponent)) % (right << (right_exponent - exponent))
    return round_exact(format, negative, remainder, exponent)[0]


def fma(format: FloatFormat, lhs: int, rhs: int, addend: int, mode: int = NEAREST_EVEN) -> int:
    """`lhs * rhs + addend`, rounded once."""
    if not (format.is_finite(lhs) and format.is_finite(rhs)):
        return add(format, mul(format, lhs, rhs), addend)
    if not format.is_finite(addend):
        return quiet(format, addend)
    _, left, left_exponent = format.decode(lhs)
    _, right, right_exponent = format.decode(rhs)
    product = format.is_negative(lhs ^ rhs), left * right, left_exponent + right_exponent
    return _round_sum(format, product, format.decode(addend), mode)


def sqrt(format: FloatFormat, bits: int, mode: int = NEAREST_EVEN) -> int:
    if format.is_nan(bits) or format.is_zero(bits):
        return quiet(format, bits)
    if format.is_negative(bits):
        return invalid(format)
    if format.is_inf(bits):
        return bits
    _, significand, exponent = format.decode(bits)
    # Make the exponent even and the root longer than the precision. One more bit stands for the remainder.
    shift = 2 * format.precision + 2 + (exponent & 1)
    square = significand << shift
    root = math.isqrt(square)
    return round_exact(format, False, root << 1 | int(root * root != square), (exponent - shift) // 2 - 1, mode)[0]


def compare(format: FloatFormat, lhs: int, rhs: int) -> int:
    """LESS, EQUAL, GREATER or UNORDERED. The two zeros are equal."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return UNORDERED
    left, right = _rank(format, lhs), _rank(format, rhs)
    if left == right or (format.is_zero(lhs) and format.is_zero(rhs)):
        return EQUAL
    return LESS if left < right else GREATER


def minimum(format: FloatFormat, lhs: int, rhs: int) -> int:
    """NaN if either is NaN. -0 is less than +0."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    return rhs if _rank(format, rhs) < _rank(format, lhs) else lhs


def maximum(format: FloatFormat, lhs: int, rhs: int) -> int:
    """NaN if either is NaN. +0 is greater than -0."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    return rhs if _rank(format, rhs) > _rank(format, lhs) else lhs


def minnum(format: FloatFormat, lhs: int, rhs: int) -> int:
    """As `minimum`, but a NaN yields to the other operand."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _skip_nan(format, lhs, rhs)
    return minimum(format, lhs, rhs)


def maxnum(format: FloatFormat, lhs: int, rhs: int) -> int:
    """As `maximum`, but a NaN yields to the other operand."""
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _skip_nan(format, lhs, rhs)
    return maximum(format, lhs, rhs)


def convert(source: FloatFormat, target: FloatFormat, bits: int, mode: int = NEAREST_EVEN) -> tuple[int, bool]:
    """The value in another format, and whether nothing was lost: not the sign of a zero, nor a NaN's payload."""
    if source.is_nan(bits):
        if not target.has_nan:
            return invalid(target), False
        nan = convert_nan(source, target, bits)
        return nan, not source.has_inf or (target.has_inf and convert_nan(target, source, nan) == bits)
    negative = source.is_negative(bits)
    if source.is_inf(bits):
        return target.inf(negative), target.has_inf
    _, significand, exponent = source.decode(bits)
    if negative and significand != 0 and not target.has_sign:
        return invalid(target), False
    result, status = round_exact(target, negative, significand, exponent, mode)
    return result, status == EXACT and target.is_negative(result) == negative


def from_integer(format: FloatFormat, value: int, mode: int = NEAREST_EVEN) -> int:
    return _round_signed(format, value, 0, mode)


def to_integer(format: FloatFormat, bits: int, width: int, signed: bool) -> int | None:
    """The value rounded toward zero, negative if it is so. None if an integer of that type cannot hold it."""
    if not format.is_finite(bits):
        return None
    negative, significand, exponent = format.decode(bits)
    magnitude = significand << exponent if exponent >= 0 else significand >> -exponent
    if magnitude == 0:
        return 0
    if negative:
        return -magnitude if signed and (magnitude - 1).bit_length() < width else None
    return magnitude if magnitude.bit_length() + int(signed) <= width else None


def round_to_integral(format: FloatFormat, bits: int, mode: int) -> int:
    """Floor is DOWNWARD, ceil UPWARD, trunc TOWARD_ZERO, round NEAREST_AWAY and roundeven NEAREST_EVEN."""
    if not format.is_finite(bits):
        return quiet(format, bits)
    negative, significand, exponent = format.decode(bits)
    if exponent >= 0:
        return bits
    whole, _ = shift_rounding(negative, significand, -exponent, mode)
    return round_exact(format, negative, whole, 0, TOWARD_ZERO)[0]


def quiet(format: FloatFormat, bits: int) -> int:
    """A signaling NaN made quiet. Other values stay as they are."""
    return format.canonical(bits) | format.quiet_bit if format.is_nan(bits) else bits


def invalid(format: FloatFormat) -> int:
    """The result of an operation that has none, such as 0 / 0."""
    return format.nan() if format.has_nan else format.zero()


def _host_computes(format: FloatFormat, mode: int) -> bool:
    # Narrower formats fit machine integers, which when compiled beat the trip to a host float and back.
    return format is F64 and mode == NEAREST_EVEN


def _first_nan(format: FloatFormat, lhs: int, rhs: int) -> int:
    return quiet(format, lhs if format.is_nan(lhs) else rhs)


def _skip_nan(format: FloatFormat, lhs: int, rhs: int) -> int:
    return lhs if format.is_nan(rhs) else rhs


def _rank(format: FloatFormat, bits: int) -> int:
    """An integer that orders all values but NaN, with -0 just below +0."""
    magnitude = format.canonical(bits) & format.magnitude_mask
    return ~magnitude if format.is_negative(bits) else magnitude


def _add_signed(format: FloatFormat, lhs: int, rhs: int, rhs_negative: bool, mode: int) -> int:
    if format.is_nan(lhs) or format.is_nan(rhs):
        return _first_nan(format, lhs, rhs)
    if format.is_inf(rhs):
        cancels = format.is_inf(lhs) and format.is_negative(lhs) != rhs_negative
        return invalid(format) if cancels else format.inf(rhs_negative)
    if format.is_inf(lhs):
        return lhs
    _, significand, exponent = format.decode(rhs)
    return _round_sum(format, format.decode(lhs), (rhs_negative, significand, exponent), mode)


def _round_sum(format: FloatFormat, lhs: tuple[bool, int, int], rhs: tuple[bool, int, int], mode: int) -> int:
    left_negative, left, left_exponent = lhs
    right_negative, right, right_exponent = rhs
    exponent = min(left_exponent, right_exponent)
    left <<= left_exponent - exponent
    right <<= right_exponent - exponent
    total = (-left if left_negative else left) + (-right if right_negative else right)
    if total == 0:
        return format.zero(left_negative if left_negative == right_negative else mode == DOWNWARD)
    return _round_signed(format, total, exponent, mode)


def _round_signed(format: FloatFormat, value: int, exponent: int, mode: int) -> int:
    if value >= 0:
        return round_exact(format, False, value, exponent, mode)[0]
    return round_exact(format, True, -value, exponent, mode)[0] if format.has_sign else invalid(format)
