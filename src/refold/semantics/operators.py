"""What each operator of a term computes, on unsigned bit patterns. The result is then cut to the term's width."""

from collections.abc import Callable
from typing import Any, TypeVar

from refold.semantics import ieee

Integer = TypeVar("Integer")


def signed(bits: Integer, width: int) -> Integer:
    """The number that `width` bits stand for in two's complement."""
    number: Any = bits
    number = _signed(number, width) if isinstance(number, int) else number.signed(width)  # of a symbolic run
    result: Integer = number
    return result


def _signed(bits: int, width: int) -> int:
    return bits - (1 << width) if width and bits >> (width - 1) else bits


def _signed_quotient(term: Any, a: int, b: int) -> int:
    a, b = _signed(a, term.width), _signed(b, term.width)
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _float_function(term: Any, *operands: int) -> int:
    from refold.semantics import transcendental  # most programs never need it

    if term.detail in transcendental.FUNCTIONS:
        return transcendental.apply(term.detail, term.format, *operands)
    result: int = getattr(ieee, term.detail)(term.format, *operands)
    return result


OPERATORS: dict[str, Callable[..., int]] = {
    "add": lambda t, a, b: a + b,
    "sub": lambda t, a, b: a - b,
    "mul": lambda t, a, b: a * b,
    "and": lambda t, a, b: a & b,
    "or": lambda t, a, b: a | b,
    "xor": lambda t, a, b: a ^ b,
    "shl": lambda t, a, b: a << min(b, t.width),
    "lshr": lambda t, a, b: a >> min(b, t.width),
    "ashr": lambda t, a, b: _signed(a, t.width) >> min(b, t.width),
    "udiv": lambda t, a, b: a // b if b else 0,
    "urem": lambda t, a, b: a % b if b else a,
    "sdiv": _signed_quotient,
    "srem": lambda t, a, b: a - _signed_quotient(t, a, b) * b,
    "power": lambda t, a, b: pow(a, b, 1 << t.width),
    "eq": lambda t, a, b: int(a == b),
    "ult": lambda t, a, b: int(a < b),
    "slt": lambda t, a, b: int(_signed(a, t.args[0].width) < _signed(b, t.args[0].width)),
    "zext": lambda t, a: a,
    "sext": lambda t, a: _signed(a, t.args[0].width),
    "bitcast": lambda t, a: a,
    "leading_zeros": lambda t, a: t.width - a.bit_length(),
    "trailing_zeros": lambda t, a: (a & -a).bit_length() - 1 if a else t.width,
    "count_ones": lambda t, a: a.bit_count(),
    "signed_to_float": lambda t, a: ieee.from_integer(t.format, _signed(a, t.args[0].width)),
    "unsigned_to_float": lambda t, a: ieee.from_integer(t.format, a),
    "float": _float_function,
    "either_zero": lambda t, a: a,
    "either": lambda t, a, b: a,
    "approximate": lambda t, a: a,
    "round": lambda t, a: ieee.round_to_integral(t.format, a, t.detail),
    "float_lt": lambda t, a, b: int(ieee.compare(t.args[0].format, a, b) == ieee.LESS),
    "float_eq": lambda t, a, b: int(ieee.compare(t.args[0].format, a, b) == ieee.EQUAL),
    "classify": lambda t, a: int(getattr(t.args[0].format, t.detail)(a)),
    "convert": lambda t, a: ieee.convert(t.args[0].format, t.format, a, t.detail)[0],
    "converts_exactly": lambda t, a: int(ieee.convert(t.args[0].format, t.detail.format, a)[1]),
    "to_integer": lambda t, a: ieee.to_integer(t.args[0].format, a, t.width, t.detail) or 0,
    "fits_integer": lambda t, a: int(ieee.to_integer(t.args[0].format, a, *t.detail) is not None),
}
