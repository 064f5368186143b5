"""What the operators of terms compute, on arrays of unsigned bit patterns.

`semantics.operators` has the last word: it computes whatever NumPy cannot, or would compute otherwise, as NaNs are.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from refold.ir.builtin.floats import DOWNWARD, NEAREST_EVEN, TOWARD_ZERO, UPWARD
from refold.ir.builtin.types import f16, f32, f64
from refold.semantics import transcendental
from refold.semantics.array_bits import Values, as_signed, bits_dtype, number_dtype
from refold.semantics.operators import OPERATORS
from refold.semantics.terms import Term


def _signed(term: Any, bits: Values) -> Values:
    return as_signed(bits, term.args[0].width)


def _shifted(term: Term, shift: Callable[..., Values], bits: Values, amount: Values) -> Values:
    return np.where(amount < term.width, shift(bits, amount), 0)


def _quotient(term: Term, a: Values, b: Values) -> Values:
    dividend, divisor = _signed(term, a), _signed(term, b)
    quotient: Values = (dividend - np.fmod(dividend, divisor)) // divisor
    return quotient


_ON_BITS: Final[dict[str, Callable[..., Any]]] = {
    "add": lambda t, a, b: a + b,
    "sub": lambda t, a, b: a - b,
    "mul": lambda t, a, b: a * b,
    "and": lambda t, a, b: a & b,
    "or": lambda t, a, b: a | b,
    "xor": lambda t, a, b: a ^ b,
    "shl": lambda t, a, b: _shifted(t, np.left_shift, a, b),
    "lshr": lambda t, a, b: _shifted(t, np.right_shift, a, b),
    "ashr": lambda t, a, b: _signed(t, a) >> np.minimum(b, t.width - 1).astype(np.int8),
    "udiv": lambda t, a, b: a // b,
    "urem": lambda t, a, b: np.where(b == 0, a, a % b),
    "sdiv": _quotient,
    "srem": lambda t, a, b: a - np.asarray(_quotient(t, a, b)).view(a.dtype) * b,
    "eq": lambda t, a, b: a == b,
    "ult": lambda t, a, b: a < b,
    "slt": lambda t, a, b: _signed(t, a) < _signed(t, b),
    "sext": _signed,
    **dict.fromkeys(("zext", "bitcast", "either_zero", "either", "approximate"), lambda t, a, *_: a),
}


def _is_usual(type_: Any) -> bool:
    """Whether NumPy has the float type, and rounds to it as `ieee` does."""
    return not number_dtype(type_).hasobject and type_.format.has_nan and type_.format.has_negative_zero


def _floats(term: Term, bits: Values) -> Values:
    """Single precision has over twice the digits of the narrow formats, so rounding from it does no harm."""
    return bits.view(number_dtype(term.scalar_type)).astype(np.float64 if term.width > 32 else np.float32, copy=False)


def _extreme(choose: Callable[..., Values], of_zeros: Callable[..., Values]) -> Callable[..., Values]:
    def extreme(a: Values, b: Values) -> Values:
        return np.where(a == b, np.where(of_zeros(np.signbit(a), np.signbit(b)), -abs(a), abs(a)), choose(a, b))

    return extreme


_FUNCTIONS: Final[dict[str, Callable[..., Any]]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "rem": np.fmod,
    "sqrt": np.sqrt,
    "neg": np.negative,
    "abs": np.abs,
    "copysign": np.copysign,
    "maximum": _extreme(np.maximum, np.logical_and),
    "minimum": _extreme(np.minimum, np.logical_or),
    "maxnum": _extreme(np.fmax, np.logical_and),
    "minnum": _extreme(np.fmin, np.logical_or),
}
_ROUNDINGS: Final = {NEAREST_EVEN: np.rint, DOWNWARD: np.floor, UPWARD: np.ceil, TOWARD_ZERO: np.trunc}
_CLASSES: Final = {"is_nan": np.isnan, "is_inf": np.isinf, "is_zero": np.logical_not, "is_negative": np.signbit}


def _function(term: Any, *operands: Values) -> Values | None:
    """NumPy's own `exp` and the like are a bit away from the C library's, which compiled code calls."""
    if term.detail in _FUNCTIONS:
        return np.asarray(_FUNCTIONS[term.detail](*operands))
    if term.detail == "rsqrt" and term.scalar_type in (f32, f64):
        return np.asarray(1 / np.sqrt(operands[0].astype(np.float64)))
    native = transcendental.c_function(term.detail, term.format, len(operands))
    return None if native is None else np.asarray(np.frompyfunc(native, len(operands), 1)(*operands), np.float64)


def _rounds_once(term: Any, significant_bits: int) -> bool:
    """ml_dtypes converts by way of single precision."""
    return significant_bits <= 24 or term.scalar_type in (f16, f32, f64)


def _fits(number: Values, width: int, is_signed: bool) -> Any:
    whole = np.trunc(number.astype(np.float64))
    return (whole >= (-(2.0 ** (width - 1)) if is_signed else 0)) & (whole < 2.0 ** (width - is_signed))


def _to_integer(term: Term, number: Values) -> Values:
    return np.where(_fits(number, term.width, term.detail), number, 0).astype(np.int64 if term.detail else np.uint64)


def _converts_exactly(term: Any, number: Values) -> Values | None:
    """Whether a NaN does depends on its payload."""
    if not _is_usual(term.detail) or np.isnan(number).any():
        return None
    return np.asarray(number.astype(number_dtype(term.detail)).astype(np.float64) == number)


# These take the floats among their operands as numbers, and may decline with None.
_ON_NUMBERS: Final[dict[str, Callable[..., Any]]] = {
    "float": _function,
    "round": lambda t, a: _ROUNDINGS[t.detail](a) if t.detail in _ROUNDINGS else None,
    "convert": lambda t, a: a if t.detail == NEAREST_EVEN and _rounds_once(t, t.args[0].format.precision) else None,
    "converts_exactly": _converts_exactly,
    "signed_to_float": lambda t, a: _signed(t, a) if _rounds_once(t, t.args[0].width) else None,
    "unsigned_to_float": lambda t, a: a if _rounds_once(t, t.args[0].width) else None,
    "float_lt": lambda t, a, b: a < b,
    "float_eq": lambda t, a, b: a == b,
    "classify": lambda t, a: _CLASSES[t.detail](a) if t.detail in _CLASSES else None,
    "to_integer": _to_integer,
    "fits_integer": lambda t, a: _fits(a, *t.detail) if 0 < t.detail[0] <= 64 else None,
}


def _one_by_one(term: Term, operands: list[Values]) -> Values:
    function, mask = OPERATORS[term.operator], (1 << term.width) - 1
    each = np.frompyfunc(lambda *bits: function(term, *bits) & mask, len(operands), 1)
    if len(operands) > 1:
        return np.asarray(each(*operands), bits_dtype(term.width))
    distinct, places = np.unique(operands[0], return_inverse=True)
    return np.asarray(each(distinct), bits_dtype(term.width))[places.ravel()].reshape(operands[0].shape)


def _wrapped(result: Any, width: int) -> Values:
    bits = np.asarray(result).astype(bits_dtype(width), copy=False)
    return np.asarray(bits & (1 << width) - 1) if width < 8 * bits.itemsize else bits


def _on_numbers(term: Term, operands: list[Values]) -> Values | None:
    if not all(_is_usual(each.scalar_type) for each in (term, *term.args) if hasattr(each, "format")):
        return None
    pairs = zip(term.args, operands, strict=True)
    result = _ON_NUMBERS[term.operator](
        term, *[_floats(t, bits) if hasattr(t, "format") else bits for t, bits in pairs]
    )
    if result is None or not hasattr(term, "format"):
        return None if result is None else _wrapped(result, term.width)
    rounded = np.asarray(result).astype(number_dtype(term.scalar_type), copy=False)
    bits, is_nan = rounded.view(bits_dtype(term.width)), np.isnan(rounded)
    if is_nan.any():
        bits = bits.copy()
        bits[is_nan] = _one_by_one(term, [np.broadcast_to(operand, bits.shape)[is_nan] for operand in operands])
    return bits


def apply_operator(term: Term, operands: list[Values]) -> Values:
    """The operands broadcast. The caller silences NumPy's warnings."""
    result = None
    if 0 < term.width <= 64 and not any(operand.dtype.hasobject for operand in operands):
        if term.operator in _ON_BITS:
            result = _wrapped(_ON_BITS[term.operator](term, *operands), term.width)
        elif term.operator in _ON_NUMBERS:
            result = _on_numbers(term, operands)
    return _one_by_one(term, operands) if result is None else result
