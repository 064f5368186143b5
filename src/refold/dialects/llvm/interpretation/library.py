"""Some functions of the C library, for programs that declare them."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.extend import (
    HEAP,
    POISON,
    AbortError,
    Interpreter,
    RuntimeValue,
    UndefinedBehaviorError,
    UnsupportedError,
    library_function,
)

_Function = Callable[..., int | None]
_KINDS = {"p": llvm.PointerType, "i": ir.IntegerType}


def _c_function(name: str, inputs: str, result: str = "") -> Callable[[_Function], _Function]:
    """Each letter of `inputs` and `result` stands for a pointer or an integer. The first argument is the memory."""

    def register(function: _Function) -> _Function:
        @library_function(name)
        def stand_in(declaration: ir.Function, interpreter: Interpreter, arguments: list[RuntimeValue]) -> list[int]:
            signature = declaration.signature
            found = [[type(type_) for type_ in types] for types in (signature.inputs, signature.results)]
            expected = [[_KINDS[letter] for letter in letters] for letters in (inputs, result)]
            if found[0] != expected[0] or found[1] not in ([], expected[1]) or len(arguments) != len(inputs):
                raise UnsupportedError(f"@{name} with the type '{signature}'")
            if POISON in arguments:
                raise UndefinedBehaviorError(f"poison is passed to @{name}")
            return [function(AddressSpace.of(declaration, interpreter), *arguments) or 0][: len(signature.results)]

        return function

    return register


@_c_function("malloc", "i", "p")
def malloc(space: AddressSpace, size: int) -> int:
    return space.allocate(size, HEAP).address


@_c_function("aligned_alloc", "ii", "p")
def aligned_alloc(space: AddressSpace, alignment: int, size: int) -> int:
    return space.allocate(size, HEAP, alignment).address


@_c_function("calloc", "ii", "p")
def calloc(space: AddressSpace, count: int, size: int) -> int:
    address = space.allocate(count * size, HEAP).address
    space.write(address, [0] * (count * size))
    return address


@_c_function("free", "p")
def free(space: AddressSpace, address: int) -> None:
    allocation = space.containing(address)
    if allocation is not None and allocation.address == address:
        allocation.buffer.free()
    elif address:
        raise UndefinedBehaviorError("freeing what is not the start of an allocation")


@_c_function("abort", "")
def abort(space: AddressSpace) -> None:
    raise AbortError("@abort was called")


@_c_function("putchar", "i", "i")
def putchar(space: AddressSpace, character: int) -> int:
    space.interpreter.write(chr(character & 0xFF))
    return character


@_c_function("printString", "p")
def print_string(space: AddressSpace, address: int) -> None:
    data = bytearray()
    while (byte := space.load(address + len(data), ir.i8)) != 0:
        if byte is POISON:
            raise UndefinedBehaviorError("a byte of the string holds no value")
        data.append(byte)
    space.interpreter.write(data.decode(errors="replace"))


@_c_function("puts", "p", "i")
def puts(space: AddressSpace, address: int) -> None:
    print_string(space, address)
    space.interpreter.write("\n")
