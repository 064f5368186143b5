"""What compiled code finds when it calls a function that its module only declares."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import refold as ir
from refold.ir.floats import to_host


@cache
def process() -> ctypes.CDLL:
    """The symbols of this process, with the helpers that LLVM calls for wide integers and narrow floats."""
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
    flush()  # a failed assertion has just printed its message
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


# LLVM calls these to round to bf16, and only recent versions of libgcc have them. A double is first rounded to odd,
# so that rounding twice is exact.
_BFLOAT_HELPERS = """
define weak bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %half = trunc i32 %chosen to i16
  %result = bitcast i16 %half to bfloat
  ret bfloat %result
}

define weak bfloat @__truncdfbf2(double %x) {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %size = call double @llvm.fabs(double %x)
  %near_size = call double @llvm.fabs(double %back)
  %grew = fcmp ogt double %near_size, %size
  %step = zext i1 %grew to i32
  %bits = bitcast float %near to i32
  %cut = sub i32 %bits, %step
  %is_inexact = fcmp one double %back, %x
  %sticky = zext i1 %is_inexact to i32
  %odd = or i32 %cut, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
"""


def with_helpers(text: str) -> str:
    """LLVM IR, with the definitions that its machine code may need and the process may lack."""
    is_needed = "bfloat" in text and "@__truncsfbf2(" not in text and "@__truncdfbf2(" not in text
    return text + _BFLOAT_HELPERS * is_needed


def address_of(name: str) -> int | None:
    try:
        return ctypes.cast(_CALLBACKS[name] if name in _CALLBACKS else process()[name], ctypes.c_void_p).value
    except (AttributeError, UnicodeError):
        return None
