"""Chains of conversions to and between floats."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects.arith import (
    ExtF,
    FastMath,
    RoundingMode,
    SIToFP,
    TruncF,
    UIToFP,
)
from refold.dialects.arith.rules.common import fold, rule
from refold.extend import FloatFormat, Rewrite, Type, Value, bit_width, rewrite


def _format(type_: Type) -> FloatFormat:
    element = ir.element_type(type_)
    return (element if isinstance(element, ir.FloatType) else ir.f64).format  # a placeholder has none


def _holds_all_of(wide: FloatFormat, narrow: FloatFormat) -> bool:
    features = ("has_sign", "has_zero", "has_negative_zero", "has_inf", "has_nan")
    return (
        wide.precision >= narrow.precision
        and wide.max_exponent >= narrow.max_exponent
        and wide.min_exponent - wide.precision <= narrow.min_exponent - narrow.precision
        and all(getattr(wide, feature) >= getattr(narrow, feature) for feature in features)
    )


@fold
def round_extension(x: Value, wide: Type, result: Type, mode: RoundingMode, flags: FastMath) -> Iterator[Rewrite]:
    source = TruncF(ExtF(x, wide), result, mode, flags)
    is_exact = _holds_all_of(_format(wide), _format(x.type))
    yield rewrite(source, to=x, when=is_exact and x.type is result)
    yield rewrite(source, to=TruncF(x, result, mode, flags), when=is_exact and bit_width(x.type) > bit_width(result))


@fold
def skip_contracted_rounding(x: Value, narrow: Type, result: Type, inner: FastMath, outer: FastMath) -> Rewrite:
    may_contract = all(flags and FastMath.contract in flags for flags in (inner, outer))
    source = ExtF(TruncF(x, narrow, fastmath=inner), result, outer)
    return rewrite(source, to=x, when=may_contract and x.type is result)


@rule
def convert_straight_to_narrow(x: Value, wide: Type, result: Type, mode: RoundingMode) -> Iterator[Rewrite]:
    """Two roundings are not one, so the first must be exact for each integer that the result can hold."""
    first, second = _format(wide), _format(result)
    for convert, magnitude_bits in (SIToFP, bit_width(x.type) - 1), (UIToFP, bit_width(x.type)):
        exact_bits = min(first.precision, first.max_exponent)
        rounds_once = min(magnitude_bits, second.max_exponent + 1) <= exact_bits and first.has_inf
        yield rewrite(TruncF(convert(x, wide), result, mode), to=convert(x, result), when=rounds_once and not mode)
