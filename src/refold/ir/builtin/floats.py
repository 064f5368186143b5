"""Floating-point formats: what a bit pattern means, and how an exact value is rounded to one."""

import math
import struct
from typing import Final, final

# Rounding modes, numbered as in `arith`'s rounding mode attribute.
NEAREST_EVEN: Final = 0
"""Rounding to nearest, ties to even."""
DOWNWARD: Final = 1
"""Rounding toward negative infinity."""
UPWARD: Final = 2
"""Rounding toward positive infinity."""
TOWARD_ZERO: Final = 3
"""Rounding that drops what does not fit."""
NEAREST_AWAY: Final = 4
"""Rounding to nearest, ties away from zero."""

# The status of a rounding: a set of flags. An overflow is also inexact.
EXACT: Final = 0
INEXACT: Final = 1
OVERFLOW: Final = 2

# Which patterns a format spends on values that are not finite.
INF_AND_NAN: Final = 0
NAN_IS_ALL_ONES: Final = 1
NAN_IS_NEGATIVE_ZERO: Final = 2
FINITE_ONLY: Final = 3


@final
class FloatFormat:
    """A binary float layout. `precision` counts the leading bit; the exponents bound the normal numbers."""

    def __init__(
        self,
        name: str,
        exponent_width: int,
        precision: int,
        specials: int = INF_AND_NAN,
        *,
        bias: int | None = None,
        has_sign: bool = True,
        has_zero: bool = True,
        stores_leading_bit: bool = False,
    ) -> None:
        self.name = name
        self.precision = precision
        self.specials = specials
        self.has_sign = has_sign
        self.has_zero = has_zero
        self.has_inf = specials == INF_AND_NAN
        self.has_nan = specials != FINITE_ONLY
        self.has_negative_zero = has_sign and specials != NAN_IS_NEGATIVE_ZERO
        self.stores_leading_bit = stores_leading_bit
        self.fraction_width = precision if stores_leading_bit else precision - 1
        self.width = int(has_sign) + exponent_width + self.fraction_width
        self.bias = (1 << (exponent_width - 1)) - 1 if bias is None else bias

        self.leading_bit = 1 << (precision - 1)
        self.fraction_mask = (1 << self.fraction_width) - 1
        self.magnitude_mask = (1 << (exponent_width + self.fraction_width)) - 1
        self.sign_bit = self.magnitude_mask + 1 if has_sign else 0
        self.exponent_mask = self.magnitude_mask ^ self.fraction_mask
        self.quiet_bit = self.leading_bit >> 1 if self.has_inf else 0
        self.inf_bits = self.exponent_mask | (self.leading_bit & self.fraction_mask)

        if self.has_inf:
            self.largest_bits = self.exponent_mask - 1
        elif specials == NAN_IS_ALL_ONES:
            self.largest_bits = self.magnitude_mask - 1
        else:
            self.largest_bits = self.magnitude_mask
        self.min_exponent = int(has_zero) - self.bias
        self.max_exponent = (self.largest_bits >> self.fraction_width) - self.bias

    def __repr__(self) -> str:
        return f"FloatFormat({self.name})"

    def is_nan(self, bits: int) -> bool:
        magnitude = bits & self.magnitude_mask
        if self.stores_leading_bit and magnitude > self.fraction_mask and not bits & self.leading_bit:
            return True  # x87 treats a nonzero exponent without a leading bit as invalid.
        if self.has_inf:
            return magnitude > self.inf_bits
        if self.specials == NAN_IS_NEGATIVE_ZERO:
            return bits == self.sign_bit
        return magnitude > self.largest_bits

    def is_signaling(self, bits: int) -> bool:
        return self.has_inf and not bits & self.quiet_bit and self.is_nan(bits)

    def is_inf(self, bits: int) -> bool:
        return self.has_inf and bits & self.magnitude_mask == self.inf_bits

    def is_finite(self, bits: int) -> bool:
        return not self.is_nan(bits) and not self.is_inf(bits)

    def is_zero(self, bits: int) -> bool:
        return self.has_zero and (bits == 0 or (self.has_negative_zero and bits == self.sign_bit))

    def is_subnormal(self, bits: int) -> bool:
        return self.has_zero and 0 < bits & self.magnitude_mask < self.leading_bit

    def is_negative(self, bits: int) -> bool:
        """Whether the sign bit is set, which it can be in a zero or a NaN."""
        return bits & self.sign_bit != 0

    def zero(self, negative: bool = False) -> int:
        """Zero, or the smallest value of a format without one."""
        return self.sign_bit if negative and self.has_negative_zero else 0

    def one(self, negative: bool = False) -> int:
        return round_exact(self, negative, 1, 0)[0]

    def largest(self, negative: bool = False) -> int:
        return self.largest_bits | self.sign_bit if negative else self.largest_bits

    def inf(self, negative: bool = False) -> int:
        """Infinity, or what an overflow gives instead: NaN if there is one, else the largest value."""
        if self.has_inf:
            return self.inf_bits | self.sign_bit if negative else self.inf_bits
        return self.nan(negative) if self.has_nan else self.largest(negative)

    def nan(self, negative: bool = False) -> int:
        """The default quiet NaN. Raises ValueError if the format has none."""
        if not self.has_nan:
            raise ValueError(f"{self.name} has no NaN")
        if self.specials == NAN_IS_NEGATIVE_ZERO:
            return self.sign_bit
        magnitude = self.inf_bits | self.quiet_bit if self.has_inf else self.magnitude_mask
        return magnitude | self.sign_bit if negative else magnitude

    def canonical(self, bits: int) -> int:
        """The usual pattern for the same value. Only f80 has others, whose leading bit contradicts their exponent."""
        if not self.stores_leading_bit:
            return bits
        if bits & self.exponent_mask == 0:
            return bits | (bits & self.leading_bit) << 1
        return bits if bits & self.leading_bit else bits | self.exponent_mask

    def decode(self, bits: int) -> tuple[bool, int, int]:
        """Split a finite pattern into (negative, significand, exponent), worth `significand * 2**exponent`."""
        biased = (bits & self.magnitude_mask) >> self.fraction_width
        significand = bits & self.fraction_mask
        if biased == 0 and self.has_zero:
            biased = 1
        else:
            significand |= self.leading_bit
        return self.is_negative(bits), significand, biased - self.bias - self.precision + 1


F32: Final = FloatFormat("f32", 8, 24)
"""The format of `f32`."""
F64: Final = FloatFormat("f64", 11, 53)

FORMATS: Final[dict[str, FloatFormat]] = {
    format.name: format
    for format in (
        FloatFormat("f4E2M1FN", 2, 2, FINITE_ONLY),
        FloatFormat("f6E2M3FN", 2, 4, FINITE_ONLY),
        FloatFormat("f6E3M2FN", 3, 3, FINITE_ONLY),
        FloatFormat("f8E5M2", 5, 3),
        FloatFormat("f8E4M3", 4, 4),
        FloatFormat("f8E4M3FN", 4, 4, NAN_IS_ALL_ONES),
        FloatFormat("f8E5M2FNUZ", 5, 3, NAN_IS_NEGATIVE_ZERO, bias=16),
        FloatFormat("f8E4M3FNUZ", 4, 4, NAN_IS_NEGATIVE_ZERO, bias=8),
        FloatFormat("f8E4M3B11FNUZ", 4, 4, NAN_IS_NEGATIVE_ZERO, bias=11),
        FloatFormat("f8E3M4", 3, 5),
        FloatFormat("f8E8M0FNU", 8, 1, NAN_IS_ALL_ONES, has_sign=False, has_zero=False),
        FloatFormat("bf16", 8, 8),
        FloatFormat("f16", 5, 11),
        FloatFormat("tf32", 8, 11),
        F32,
        F64,
        FloatFormat("f80", 15, 64, stores_leading_bit=True),
        FloatFormat("f128", 15, 113),
    )
}


def shift_rounding(negative: bool, magnitude: int, shift: int, mode: int) -> tuple[int, bool]:
    """Round `magnitude / 2**shift`, for a positive shift, to an integer. Also tells whether that was inexact."""
    # Any longer shift leaves the same thing, a remainder under one half.
    shift = min(shift, magnitude.bit_length() + 1)
    kept = magnitude >> shift
    dropped = magnitude - (kept << shift)
    if dropped == 0:
        return kept, False
    half = 1 << (shift - 1)
    if mode == NEAREST_EVEN:
        away = dropped > half or (dropped == half and kept & 1 == 1)
    elif mode == NEAREST_AWAY:
        away = dropped >= half
    else:
        away = mode == (DOWNWARD if negative else UPWARD)
    return kept + 1 if away else kept, True


def round_exact(
    format: FloatFormat, negative: bool, significand: int, exponent: int, mode: int = NEAREST_EVEN
) -> tuple[int, int]:
    """Round `significand * 2**exponent` to (bits, status). A format without a sign drops it, inexactly."""
    if significand == 0:
        return format.zero(negative), EXACT if format.has_zero else INEXACT
    status = INEXACT if negative and not format.has_sign else EXACT
    top = max(exponent + significand.bit_length() - 1, format.min_exponent)
    shift = top - format.precision + 1 - exponent
    if shift <= 0:
        significand <<= -shift
    else:
        significand, inexact = shift_rounding(negative, significand, shift, mode)
        if inexact:
            status = INEXACT
        if significand == 0:
            return format.zero(negative), status
        if significand >> format.precision:
            significand >>= 1
            top += 1
    biased = top + format.bias if significand >= format.leading_bit else 0
    magnitude = biased << format.fraction_width | significand & format.fraction_mask
    if magnitude > format.largest_bits:
        saturates = mode == TOWARD_ZERO or mode == (UPWARD if negative else DOWNWARD)
        return format.largest(negative) if saturates else format.inf(negative), INEXACT | OVERFLOW
    return magnitude | format.sign_bit if negative else magnitude, status


def round_ratio(
    format: FloatFormat, negative: bool, numerator: int, denominator: int, exponent: int, mode: int = NEAREST_EVEN
) -> tuple[int, int]:
    """Round `numerator / denominator * 2**exponent` to (bits, status)."""
    shift = max(0, format.precision + 2 + denominator.bit_length() - numerator.bit_length())
    quotient, remainder = divmod(numerator << shift, denominator)
    # One more bit, below the rounding position, stands for the whole remainder.
    return round_exact(format, negative, quotient << 1 | int(remainder != 0), exponent - shift - 1, mode)


def convert_nan(source: FloatFormat, target: FloatFormat, bits: int) -> int:
    """The quiet NaN of `target` with the sign of a NaN of `source` and the top of its payload."""
    nan = target.nan(source.has_negative_zero and source.is_negative(bits))
    if not target.has_inf:
        return nan
    payload = bits & (source.leading_bit - 1)
    return nan | (payload << target.precision) >> source.precision


_SINGLE: Final = struct.Struct("<f")
_DOUBLE: Final = struct.Struct("<d")
_WORD: Final = struct.Struct("<I")
_DOUBLE_WORD: Final = struct.Struct("<Q")
_LARGEST_SINGLE: Final = 3.4028234663852886e38


def from_host(format: FloatFormat, value: float) -> int:
    """The pattern nearest to a Python float. Raises ValueError for a NaN that the format cannot hold."""
    if format is F32 and abs(value) <= _LARGEST_SINGLE:
        single: int = _WORD.unpack(_SINGLE.pack(value))[0]
        return single
    bits: int = _DOUBLE_WORD.unpack(_DOUBLE.pack(value))[0]
    if format is F64:
        return bits
    if math.isnan(value):
        return convert_nan(F64, format, bits)
    if math.isinf(value):
        return format.inf(value < 0)
    negative, significand, exponent = F64.decode(bits)
    return round_exact(format, negative, significand, exponent)[0]


def to_host(format: FloatFormat, bits: int) -> float:
    """The Python float nearest to a pattern: exact for every format but f80 and f128."""
    value: float
    if format is F32:
        value = _SINGLE.unpack(_WORD.pack(bits))[0]
    elif format is F64:
        value = _DOUBLE.unpack(_DOUBLE_WORD.pack(bits))[0]
    elif format.is_nan(bits):
        value = to_host(F64, convert_nan(format, F64, bits))
    elif format.is_inf(bits):
        value = -math.inf if format.is_negative(bits) else math.inf
    else:
        negative, significand, exponent = format.decode(bits)
        value = to_host(F64, round_exact(F64, negative, significand, exponent)[0])
    return value
