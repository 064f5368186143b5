"""Float arithmetic. Each rule holds for both zeros, the infinities and NaN, unless flags waive them."""

from collections.abc import Iterator

from refold.dialects.arith import AddF, DivF, FastMath, MaximumF, MaxNumF, MinimumF, MinNumF, MulF, NegF, SubF
from refold.dialects.arith.rules.common import fold, rule
from refold.extend import FloatLit, Rewrite, Value, rewrite


@fold
def negate_twice(x: Value) -> Rewrite:
    return rewrite(NegF(NegF(x)), to=x)


@fold
def neutral_float(x: Value, c: FloatLit) -> Iterator[Rewrite]:
    yield rewrite(AddF(x, c), to=x, when=c.is_zero() & c.is_negative())
    yield rewrite(SubF(x, c), to=x, when=c.is_zero() & ~c.is_negative())
    yield rewrite(MulF(x, c), to=x, when=c.eq(1))
    yield rewrite(DivF(x, c), to=x, when=c.eq(1))
    yield rewrite(MaximumF(x, c), to=x, when=c.is_inf() & c.is_negative())
    yield rewrite(MinimumF(x, c), to=x, when=c.is_inf() & ~c.is_negative())
    yield rewrite(MaxNumF(x, c), to=x, when=c.is_nan())
    yield rewrite(MinNumF(x, c), to=x, when=c.is_nan())


@fold
def float_times_zero(x: Value, c: FloatLit, flags: FastMath) -> Rewrite:
    return rewrite(MulF(x, c, fastmath=flags), to=c, when=FastMath.nnan | FastMath.nsz in flags and c.is_zero())


@fold
def float_extremum_of_itself(x: Value) -> Iterator[Rewrite]:
    for extremum in MaximumF, MinimumF, MaxNumF, MinNumF:
        yield rewrite(extremum(x, x), to=x)


@rule
def cancel_signs(x: Value, y: Value, flags: FastMath) -> Iterator[Rewrite]:
    for op in MulF, DivF:
        yield rewrite(op(NegF(x), NegF(y), fastmath=flags), to=op(x, y, fastmath=flags))
