"""Chains of casts."""

from collections.abc import Iterator

from refold.dialects.arith import (
    Bitcast,
    ExtSI,
    ExtUI,
    IndexCast,
    IndexCastUI,
    Overflow,
    ShRSI,
    ShRUI,
    TruncI,
)
from refold.dialects.arith.rules.common import EXTENSIONS, fold, rule
from refold.extend import Lit, Rewrite, Type, Value, bit_width, rewrite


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
