"""What compiled code finds when it calls a function that its module only declares."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import refold.extend as ir
from refold.ir.builtin.floats import to_host


@cache
def process() -> ctypes.CDLL:
    """The symbols of this process, with the helpers that LLVM calls for wide integers and floats."""
    for name in ("libm.so.6", "libgcc_s.so.1"):
        with suppress(OSError):  # other systems have them in their C library
            ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(None)
    library.free.argtypes, library.free.restype = [ctypes.c_void_p], None
    return library


def flush() -> None:
    """Python and C each have a buffer for standard output."""
    sys.stdout.flush()
    process().fflush(None)


def _abort() -> None:
    flush()
    os.abort()


def _printer(show: Callable[..., str], *inputs: Any) -> Any:
    def write(*arguments: object) -> None:
        process().fflush(None)
        print(show(*arguments), end="", flush=True)

    return ctypes.CFUNCTYPE(None, *inputs)(write)


# The printing functions of mlir-runner's support library. They live as long as the process.
_CALLBACKS = {
    "abort": ctypes.CFUNCTYPE(None)(_abort),
    "printI64": _printer(str, ctypes.c_int64),
    "printU64": _printer(str, ctypes.c_uint64),
    "printF16": _printer(lambda bits: f"{to_host(ir.f16.format, bits):g}", ctypes.c_uint16),
    "printBF16": _printer(lambda bits: f"{to_host(ir.bf16.format, bits):g}", ctypes.c_uint16),
    "printF32": _printer("{:g}".format, ctypes.c_float),
    "printF64": _printer("{:g}".format, ctypes.c_double),
    "printString": _printer(lambda data: data.decode(errors="replace"), ctypes.c_char_p),
    "printOpen": _printer(lambda: "( "),
    "printClose": _printer(lambda: " )"),
    "printComma": _printer(lambda: ", "),
    "printNewline": _printer(lambda: "\n"),
}


def address_of(name: str) -> int | None:
    try:
        return ctypes.cast(_CALLBACKS[name] if name in _CALLBACKS else process()[name], ctypes.c_void_p).value
    except (AttributeError, UnicodeError):
        return None
