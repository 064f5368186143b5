"""Chains of casts."""

from collections.abc import Iterator

import refold as ir
from refold import Lit, Rewrite, Type, Value, rewrite
from refold.dialects.arith import (
    Bitcast,
    ExtF,
    ExtSI,
    ExtUI,
    FastMath,
    IndexCast,
    IndexCastUI,
    Overflow,
    RoundingMode,
    ShRSI,
    ShRUI,
    SIToFP,
    TruncF,
    TruncI,
    UIToFP,
)
from refold.dialects.arith.rules.common import EXTENSIONS, fold, rule
from refold.ir.floats import FloatFormat
from refold.semantics.meaning import bit_width


@fold
def extend_twice(x: Value, middle: Type, result: Type) -> Iterator[Rewrite]:
    for extend in EXTENSIONS:
        yield rewrite(extend(extend(x, middle), result), to=extend(x, result))


@fold
def truncate_extension(x: Value, wide: Type, result: Type, flags: Overflow) -> Iterator[Rewrite]:
    for extend in EXTENSIONS:
        source = TruncI(extend(x, wide), result, flags)
        yield rewrite(source, to=x, when=x.type is result)
        yield rewrite(source, to=TruncI(x, result, flags), when=bit_width(x.type) > bit_width(result))


@fold
def truncate_twice(x: Value, middle: Type, result: Type, inner: Overflow, outer: Overflow) -> Rewrite:
    return rewrite(TruncI(TruncI(x, middle, inner), result, outer), to=TruncI(x, result, inner & outer))


@rule
def extend_less(x: Value, wide: Type, result: Type) -> Iterator[Rewrite]:
    for extend in EXTENSIONS:
        yield rewrite(TruncI(extend(x, wide), result), to=extend(x, result), when=bit_width(x.type) < bit_width(result))


@rule
def sign_extend_non_negative(x: Value, middle: Type, result: Type) -> Rewrite:
    return rewrite(ExtSI(ExtUI(x, middle), result), to=ExtUI(x, result))


@rule
def truncate_away_sign_copies(x: Value, amount: Lit, exact: bool, result: Type, flags: Overflow) -> Rewrite:
    """Without the copies of the sign, a negative result would break `nsw`."""
    source = TruncI(ShRSI(x, amount, exact), result, flags)
    target = TruncI(ShRUI(x, amount, exact), result, flags & Overflow.nuw)
    return rewrite(source, to=target, when=amount == amount.width - bit_width(result))


@rule
def index_cast_and_back(x: Value, middle: Type, result: Type) -> Iterator[Rewrite]:
    loses_nothing = x.type is result and bit_width(middle) >= bit_width(result)
    for cast in IndexCast, IndexCastUI:
        yield rewrite(cast(cast(x, middle), result), to=x, when=loses_nothing)


@rule
def index_cast_extension(x: Value, wide: Type, result: Type) -> Iterator[Rewrite]:
    for cast, extend in (IndexCast, ExtSI), (IndexCastUI, ExtUI):
        yield rewrite(cast(extend(x, wide), result), to=cast(x, result))


@fold
def bitcast_to_same(x: Value, result: Type) -> Rewrite:
    return rewrite(Bitcast(x, result), to=x, when=x.type is result)


@rule
def bitcast_twice(x: Value, middle: Type, result: Type) -> Rewrite:
    return rewrite(Bitcast(Bitcast(x, middle), result), to=Bitcast(x, result))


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
