"""The printing functions of mlir-runner's support library, for programs that declare them."""

from refold.execution.faults import UnsupportedError
from refold.execution.handlers import library_function
from refold.execution.interpreter import Interpreter
from refold.execution.runtime_values import POISON, RuntimeValue
from refold.interfaces.symbols import Function
from refold.ir.builtin.floats import to_host
from refold.ir.builtin.types import FloatType, IntegerType
from refold.ir.core.base import Type
from refold.ir.queries.symbols import symbol_name
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed
from refold.text.formats.literals import integer_text

_PUNCTUATION = {"printOpen": "( ", "printClose": " )", "printComma": ", ", "printNewline": "\n"}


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
