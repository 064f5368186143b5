"""The math dialect's libm functions.

mlir-opt folds f32 and f64 by calling the C library, whose `tanhf` is often a bit away from its rounded `tanh`,
so those two formats call it as well where it can be loaded. The rest is computed in a host double and rounded
to the format, which leaves f80 and f128 with only a double's range and precision.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Final

from refold.ir.builtin.floats import F32, F64, FloatFormat, from_host, to_host
from refold.semantics.ieee import invalid, quiet

# Python raises at poles and on overflow, where C returns an infinity. These wrappers return it too.


def _exponential(function: Callable[[float], float], *, is_odd: bool = False) -> Callable[[float], float]:
    def total(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.copysign(math.inf, x) if is_odd else math.inf

    return total


def _logarithm(function: Callable[[float], float], pole: float = 0.0) -> Callable[[float], float]:
    return lambda x: -math.inf if x == pole else function(x)


def _atanh(x: float) -> float:
    return math.copysign(math.inf, x) if abs(x) == 1 else math.atanh(x)


def _rsqrt(x: float) -> float:
    return math.copysign(math.inf, x) if x == 0 else 1 / math.sqrt(x)


def _pow(base: float, exponent: float) -> float:
    if base != 0 or not exponent < 0:
        try:
            return math.pow(base, exponent)
        except OverflowError:
            pass
    return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


FUNCTIONS: Final[dict[str, Callable[..., float]]] = {
    "exp": _exponential(math.exp),
    "exp2": _exponential(math.exp2),
    "expm1": _exponential(math.expm1),
    "log": _logarithm(math.log),
    "log2": _logarithm(math.log2),
    "log10": _logarithm(math.log10),
    "log1p": _logarithm(math.log1p, pole=-1.0),
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "sinh": _exponential(math.sinh, is_odd=True),
    "cosh": _exponential(math.cosh),
    "tanh": math.tanh,
    "asinh": math.asinh,
    "acosh": math.acosh,
    "atanh": _atanh,
    "erf": math.erf,
    "erfc": math.erfc,
    "cbrt": math.cbrt,
    "rsqrt": _rsqrt,
    "atan2": math.atan2,
    "pow": _pow,
}


def apply(name: str, format: FloatFormat, *bits: int) -> int:
    """One of `FUNCTIONS`, with an infinity at a pole or on overflow, and NaN outside its domain."""
    portable = FUNCTIONS[name]
    operands = [to_host(format, operand) for operand in bits]
    native = c_function(name, format, len(bits))
    if native is not None:
        return from_host(format, native(*operands))
    try:
        result = portable(*operands)
    except ValueError:  # outside the function's domain
        return invalid(format)
    if math.isnan(result) or (result < 0 and not format.has_sign):
        for operand in bits:
            if format.is_nan(operand):
                return quiet(format, operand)
        return invalid(format)
    return from_host(format, result)


@cache
def c_function(name: str, format: FloatFormat, arity: int) -> Callable[..., float] | None:
    """The C library's function for floats of this format, if it has one."""
    if format is not F32 and format is not F64:
        return None
    try:
        import ctypes  # here, because most runs never need it

        function = ctypes.CDLL(None)[name + "f" if format is F32 else name]
    except (ImportError, OSError, TypeError, AttributeError):  # no ctypes, no global symbols, or no such function
        return None
    scalar = ctypes.c_float if format is F32 else ctypes.c_double
    function.restype = scalar
    function.argtypes = [scalar] * arity
    return function
