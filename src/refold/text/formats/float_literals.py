"""The spelling of floats."""

from typing import Final

from refold.ir.builtin.floats import F64, FloatFormat, from_host, round_ratio
from refold.text.formats.literals import parse_integer

_SHORT_DIGITS: Final = 6
_SHORT_PADDING: Final[list[str]] = ["0" * (_SHORT_DIGITS + 1 - count) for count in range(_SHORT_DIGITS + 1)]
_MOST_PADDING_ZEROS: Final = 3

# Every format overflows or underflows beyond this power of ten.
_DECIMAL_RANGE: Final = 5000
# No tie between two f128 values has this many digits, so later ones matter only by being there.
_DECISIVE_DIGITS: Final = 12000

_POWERS_OF_TEN: Final[list[int]] = [10**power for power in range(40)]
_POWERS_OF_FIVE: Final[list[int]] = [5**power for power in range(128)]


def parse_float(format: FloatFormat, literal: str, negative: bool) -> int:
    """The bits of an unsigned decimal literal such as `1.5e3`, negated on request.

    Formats up to f64 are read through a double, as by mlir-opt. Wider ones are rounded once, to keep their
    range and precision.
    """
    if negative and not format.has_sign:
        raise ValueError(f"{format.name} has no negative values")
    if format.precision <= F64.precision:
        value = float(literal)
        return from_host(format, -value if negative else value)
    digits, power = _split_literal(literal)
    return _round_decimal(format, negative, digits, power)


def float_text(format: FloatFormat, bits: int) -> str:
    """Six digits if they identify the value, else all that the format needs, else the bits in hexadecimal."""
    bits = format.canonical(bits)
    if not format.is_finite(bits):
        return _hex_text(bits)
    negative, significand, exponent = format.decode(bits)
    sign = "-" if negative else ""
    if significand == 0:
        return sign + "0.000000e+00"

    full_count = 2 + _digits_in(format.precision)
    size, unit = _expansion_size(significand, exponent)
    finest = unit + _surplus_digits(size, max(full_count, _SHORT_DIGITS))
    expansion = _divide_by_power_of_ten(significand, exponent, finest)

    short, power = _leading_digits(expansion, finest, unit + _surplus_digits(size, _SHORT_DIGITS), _SHORT_DIGITS)
    # Reading back is slow, so do it only when the error is close to half a step between neighbouring floats.
    error = abs(short * _POWERS_OF_TEN[power - finest] - expansion)
    half_step = expansion // significand // 2
    half_step_down = half_step // 2 if significand == format.leading_bit else half_step
    if error < half_step_down or (error <= half_step + 1 and _round_decimal(format, negative, short, power) == bits):
        return sign + _short_text(short, power)

    full, power = _leading_digits(expansion, finest, unit + _surplus_digits(size, full_count), full_count)
    digits = str(full)
    if 0 <= power <= _MOST_PADDING_ZEROS and len(digits) + power <= full_count:
        return _hex_text(bits)  # Written out, it would have no point, and read back as an integer.
    return sign + _full_text(digits, power)


def _split_literal(literal: str) -> tuple[int, int]:
    """(digits, power), of bounded size, such that `digits * 10**power` rounds as the literal does."""
    mantissa, _, exponent = literal.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    significant = (whole + fraction).lstrip("0")
    digits = significant.rstrip("0")
    if not digits:
        return 0, 0
    # Twenty digits of exponent already outweigh any mantissa that fits in memory.
    scale = int(exponent.lstrip("+-0")[:20] or "0")
    point = (-scale if exponent.startswith("-") else scale) + len(significant) - len(fraction)
    point = max(-_DECIMAL_RANGE, min(point, _DECIMAL_RANGE))
    if len(digits) > _DECISIVE_DIGITS:
        digits = digits[:_DECISIVE_DIGITS] + "1"
    return parse_integer(digits), point - len(digits)


def _round_decimal(format: FloatFormat, negative: bool, digits: int, power: int) -> int:
    if power >= 0:
        return round_ratio(format, negative, digits * _power_of_five(power), 1, power)[0]
    return round_ratio(format, negative, digits, _power_of_five(-power), power)[0]


def _power_of_five(power: int) -> int:
    if power < len(_POWERS_OF_FIVE):
        return _POWERS_OF_FIVE[power]
    result: int = 5**power
    return result


def _digits_in(bit_count: int) -> int:
    """LLVM's slight underestimate of `bit_count * log10(2)`."""
    return bit_count * 59 // 196


def _surplus_digits(size: int, count: int) -> int:
    """How many digits LLVM cuts from an integer of `size` bits before it rounds to `count` digits.

    The cut sometimes takes the digit that would have rounded up, so its text is not always the nearest.
    """
    needed = (count * 196 + 58) // 59
    return _digits_in(size - needed) if size > needed else 0


def _expansion_size(significand: int, exponent: int) -> tuple[int, int]:
    """The bit length of all the value's digits as one integer, and the power of ten of the last digit."""
    while exponent < 0 and significand & 1 == 0:
        significand >>= 1
        exponent += 1
    if exponent >= 0:
        return significand.bit_length() + exponent, 0
    return (significand * _power_of_five(-exponent)).bit_length(), exponent


def _divide_by_power_of_ten(significand: int, exponent: int, power: int) -> int:
    """The integer part of `significand * 2**exponent / 10**power`."""
    if power < 0:
        significand *= _power_of_five(-power)
    scaled = significand << (exponent - power) if exponent >= power else significand >> (power - exponent)
    return scaled // _power_of_five(power) if power > 0 else scaled


def _leading_digits(digits: int, power: int, cut_power: int, count: int) -> tuple[int, int]:
    """Cut `digits * 10**power` off at `cut_power`, round half up to `count` digits, and drop trailing zeros."""
    digits //= _POWERS_OF_TEN[cut_power - power]
    last_dropped = 0
    while digits >= _POWERS_OF_TEN[count]:
        last_dropped = digits % 10
        digits //= 10
        cut_power += 1
    if last_dropped >= 5:
        digits += 1
    while digits % 10 == 0:
        digits //= 10
        cut_power += 1
    return digits, cut_power


def _short_text(value: int, power: int) -> str:
    digits = str(value)
    top = power + len(digits) - 1
    marker = ("e-0" if top > -10 else "e-") if top < 0 else ("e+0" if top < 10 else "e+")
    return f"{digits[0]}.{digits[1:]}{_SHORT_PADDING[len(digits)]}{marker}{abs(top)}"


def _full_text(digits: str, power: int) -> str:
    top = power + len(digits) - 1
    if power >= 0 or top < -_MOST_PADDING_ZEROS:
        marker = "E" if top < 0 else "E+"
        return f"{digits[0]}.{digits[1:] or '0'}{marker}{top}"
    if top >= 0:
        return f"{digits[:power]}.{digits[power:]}"
    return f"0.{'0' * (-top - 1)}{digits}"


def _hex_text(bits: int) -> str:
    return f"0x{bits:X}"
