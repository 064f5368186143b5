"""C's mathematical functions and the printing functions of mlir-runner, for programs that declare them."""

from collections.abc import Callable
from functools import partial

from refold.execution.faults import UnsupportedError
from refold.execution.handlers import library_function
from refold.execution.interpreter import Interpreter
from refold.execution.runtime_values import POISON, RuntimeValue
from refold.interfaces.symbols import Function
from refold.ir.builtin.floats import DOWNWARD, NEAREST_AWAY, NEAREST_EVEN, TOWARD_ZERO, UPWARD, to_host
from refold.ir.builtin.types import FloatType, FunctionType, IntegerType, f32, f64
from refold.ir.core.base import Type
from refold.ir.queries.symbols import symbol_name
from refold.semantics import ieee, transcendental
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed
from refold.text.formats.literals import integer_text

_PUNCTUATION = {"printOpen": "( ", "printClose": " )", "printComma": ", ", "printNewline": "\n"}

_ROUNDINGS = {"floor": DOWNWARD, "ceil": UPWARD, "trunc": TOWARD_ZERO, "round": NEAREST_AWAY, "roundeven": NEAREST_EVEN}
_OF_DOUBLES: dict[str, Callable[..., int]] = {
    **{name: partial(transcendental.apply, name) for name in transcendental.FUNCTIONS if name != "rsqrt"},
    **{name: partial(ieee.round_to_integral, mode=mode) for name, mode in _ROUNDINGS.items()},
    "fabs": ieee.abs,
    "sqrt": ieee.sqrt,
    "fma": ieee.fma,
}
_ARITIES = {"atan2": 2, "pow": 2, "fma": 3}
_MATHEMATICAL = {name + suffix: (name, type_) for name in _OF_DOUBLES for suffix, type_ in (("", f64), ("f", f32))}


def _is_mathematical(declaration: Function) -> bool:
    """Whether it has the name and the type of one of C's functions of floats."""
    name, type_ = _MATHEMATICAL.get(symbol_name(declaration) or "", ("", f64))
    return bool(name) and declaration.signature is FunctionType((type_,) * _ARITIES.get(name, 1), (type_,))


@library_function(*_MATHEMATICAL)
def mathematical(declaration: Function, _: Interpreter, arguments: list[RuntimeValue]) -> list[RuntimeValue]:
    if not _is_mathematical(declaration) or len(arguments) != len(declaration.signature.inputs):
        raise UnsupportedError(f"@{symbol_name(declaration)} with the type '{declaration.signature}'")
    name, type_ = _MATHEMATICAL[symbol_name(declaration) or ""]
    return [POISON if POISON in arguments else _OF_DOUBLES[name](type_.format, *arguments)]


def printed_number(scalar: RuntimeValue, type_: Type, *, unsigned: bool = False) -> str:
    """A number as that library writes it."""
    if scalar is POISON:
        return "poison"
    if not isinstance(scalar, int):
        raise UnsupportedError(f"printing a value of type '{type_}'")
    if isinstance(type_, FloatType):
        return f"{to_host(type_.format, scalar):g}"
    is_signed = type_.is_signed or (type_.is_signless and type_.width > 1) if isinstance(type_, IntegerType) else False
    return integer_text(signed(scalar, bit_width(type_)) if is_signed and not unsigned else scalar)


@library_function("printI64", "printU64", "printF16", "printBF16", "printF32", "printF64", *_PUNCTUATION)
def print_(declaration: Function, interpreter: Interpreter, arguments: list[RuntimeValue]) -> list[RuntimeValue]:
    name, signature = symbol_name(declaration) or "", declaration.signature
    if signature.results or len(arguments) != (name not in _PUNCTUATION):
        raise UnsupportedError(f"@{name} with the type '{signature}'")
    interpreter.write(
        _PUNCTUATION.get(name) or printed_number(arguments[0], signature.inputs[0], unsigned=name == "printU64")
    )
    return []
