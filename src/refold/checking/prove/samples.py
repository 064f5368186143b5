"""Scalars as bits: the ones worth trying, and how to compare and show them."""

import random

from refold.ir.builtin.floats import from_host
from refold.ir.builtin.types import FloatType, IntegerType, index
from refold.ir.core.base import Type
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed
from refold.text.formats.float_literals import float_text


def edge_bits(type_: Type, chance: random.Random) -> list[int]:
    """The values at which arithmetic tends to go wrong, and a few ordinary ones."""
    width = bit_width(type_)
    top = 1 << width >> 1
    if isinstance(type_, FloatType):
        numbers = [1.0, 0.0, -0.0, -1.0, 0.5, 3.0, -2.5, 0.1, float("inf"), float("-inf")]
        numbers += [float("nan")] * type_.format.has_nan
        return [from_host(type_.format, x) for x in (*numbers, chance.uniform(-100, 100))] + [1]
    values = [1, 0, -1, 2, 3, 7, -2, top, top - 1, top + 1, width, chance.randrange(100), chance.getrandbits(width)]
    return list(dict.fromkeys(value & (1 << width) - 1 for value in values))


def is_same_scalar(type_: Type, first: int, second: int) -> bool:
    """All NaNs are alike."""
    if first == second:
        return True
    return isinstance(type_, FloatType) and type_.format.is_nan(first) and type_.format.is_nan(second)


def scalar_text(type_: Type, bits: int | None, width: int = 0) -> str:
    """None is poison. `width` is for an index that is narrower than usual."""
    if bits is None:
        return "poison"
    if isinstance(type_, FloatType):
        if type_.format.is_nan(bits) or type_.format.is_inf(bits):
            return "nan" if type_.format.is_nan(bits) else "-inf" if type_.format.is_negative(bits) else "inf"
        return float_text(type_.format, bits)
    is_signed = type_ is index or (isinstance(type_, IntegerType) and not type_.is_unsigned and type_.width > 1)
    width = width or bit_width(type_)
    return str(signed(bits & (1 << width) - 1, width) if is_signed else bits)
