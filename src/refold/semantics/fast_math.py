"""What fast-math flags mean. Each dialect has its own enumeration of them, with LLVM's names."""

import enum
from collections.abc import Iterable
from functools import cache

from refold.ir.builtin.types import FloatType
from refold.ir.core.base import Type
from refold.semantics.terms import AnyTerm, Float

_LICENCES = frozenset({"reassoc", "arcp", "contract", "afn"})
_SEE_SIGN_OF_ZERO = ("div", "copysign", "atan2", "pow", "rsqrt")  # in more than the sign of a zero result


@cache
def names_of(flags: enum.Flag) -> frozenset[str]:
    """The names of the fast-math flags that are set."""
    return frozenset(flag.name or "" for flag in flags)


def under_flags(flags: enum.Flag, result: AnyTerm, *operands: Float) -> AnyTerm:
    """`result`, but poison if it or an operand is a NaN or an infinity that the flags rule out.

    The other flags let a float result be a zero of the wrong sign, or inexact in the way that each names.
    """
    names = names_of(flags)
    if isinstance(result, Float) and names & _LICENCES:
        result = result.approximately(names & _LICENCES)
    if isinstance(result, Float) and "nsz" in names:
        result = result.with_either_zero()
    for number in (*operands, result):
        if isinstance(number, Float):
            result = result.poison_if("nnan" in names and number.is_nan())
            result = result.poison_if("ninf" in names and number.is_inf())
    return result


def is_ruled_out(flags: enum.Flag, type_: Type, values: Iterable[object]) -> bool:
    """For an op without semantics: whether the bits in `values` are of a NaN or an infinity against its flags."""
    if not isinstance(type_, FloatType):
        return False
    tests = [
        test for name, test in (("nnan", type_.format.is_nan), ("ninf", type_.format.is_inf)) if name in names_of(flags)
    ]
    return any(test(value) for test in tests for value in values if isinstance(value, int))


def apply_function(flags: enum.Flag, function: str, *operands: Float) -> Float:
    """`Float.apply`, but open where the sign of a zero operand need not count."""
    if "nsz" in names_of(flags) and function in _SEE_SIGN_OF_ZERO:
        operands = tuple(operand.with_either_zero() for operand in operands)
    result = operands[0].apply(function, *operands[1:])
    if function in ("minnum", "maxnum"):
        lhs, rhs = operands
        return (lhs.eq(rhs) & (lhs.is_negative() != rhs.is_negative())).select(result.with_either_zero(), result)
    return result
