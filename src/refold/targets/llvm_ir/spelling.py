"""How LLVM IR spells strings, names, types and keywords. What has no spelling raises ValueError."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, Flag

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm import types

_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127 or chr(byte) in '"\\'}
_BARE_NAME = re.compile(r"[A-Za-z_$.][\w$.]*", re.ASCII)
_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f80": "x86_fp80", "f128": "fp128"}
_KEYWORD_TYPES = (
    *(types.VoidType, types.TokenType, types.LabelType),
    *(types.MetadataType, types.AMXType, types.DoubleDoubleType),
)
_MAX_INTEGER_WIDTH = 1 << 23
_CONVENTIONS = {
    "ccc": "",
    "cc_10": "ghccc",
    "cc_11": "cc 11",
    "spir_funccc": "spir_func",
    "spir_kernelcc": "spir_kernel",
    "ptx_kernelcc": "ptx_kernel",
    "ptx_devicecc": "ptx_device",
    "avr_builtincc": "cc 86",
    "msp430_builtincc": "cc 94",
    "aarch64_vectorcallcc": "aarch64_vector_pcs",
    "aarch64_sve_vectorcallcc": "aarch64_sve_vector_pcs",
    "wasm_emscripten_invokecc": "cc 99",
    "m68k_intrcc": "cc 101",
}


def blame(op: ir.Operation, error: ValueError) -> ir.DiagnosticError:
    return op.error(f"cannot be exported to LLVM IR: {error}")


@contextmanager
def blaming(op: ir.Operation) -> Iterator[None]:
    """Turn a ValueError into an error at `op`."""
    try:
        yield
    except ValueError as error:
        raise blame(op, error) from None


def quoted(text: str | bytes) -> str:
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    return f'"{data.decode("latin-1").translate(_ESCAPES)}"'


def named(sigil: str, name: str) -> str:
    if not name or "\0" in name:
        raise ValueError("a name cannot be empty or hold a null byte")
    return sigil + (name if _BARE_NAME.fullmatch(name) else quoted(name))


def words(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def listed(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def keyword(member: Enum | None) -> str:
    """Nothing for the members that LLVM implies."""
    if isinstance(member, Flag):
        return "fast" if member is llvm.FastMath.fast else words(*(flag.name for flag in member))
    if member is None or member.name in ("none", "default", "not_atomic"):
        return ""
    if member.name.startswith("amdgpu_"):
        return member.name.removesuffix("cc")
    return _CONVENTIONS.get(member.name, member.name.removesuffix("_"))


def aligned(alignment: int | None) -> str:
    if alignment and (alignment.bit_count() != 1 or not 0 < alignment <= 1 << 32):
        raise ValueError(f"the alignment {alignment} is not a power of 2 up to 2^32")
    return f"align {alignment}" if alignment else ""


def address_space(number: int) -> str:
    if number >> 24:
        raise ValueError(f"the address space {number} does not fit in 24 bits")
    return f"addrspace({number})" if number else ""


def braced(members: Iterable[str], is_packed: bool) -> str:
    inside = ", ".join(members)
    text = f"{{ {inside} }}" if inside else "{}"
    return f"<{text}>" if is_packed else text


class Types:
    """Spells types, and collects the definitions of the named structs among them."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self._spellings: dict[ir.Type, str] = {}

    def __call__(self, type_: ir.Type) -> str:
        if type_ not in self._spellings:
            self._spellings[type_] = self._spell(type_)
        return self._spellings[type_]

    def _spell(self, type_: ir.Type) -> str:
        match type_:
            case ir.IntegerType() if type_.is_signless and 0 < type_.width <= _MAX_INTEGER_WIDTH:
                return f"i{type_.width}"
            case ir.FloatType() if type_.name in _FLOATS:
                return _FLOATS[type_.name]
            case llvm.PointerType():
                return words("ptr", address_space(type_.address_space))
            case ir.VectorType() if len(type_.shape) == 1:
                return f"<{'vscale x ' * type_.is_scalable}{type_.shape[0]} x {self(type_.element_type)}>"
            case llvm.ArrayType():
                return f"[{type_.size} x {self(type_.element_type)}]"
            case llvm.StructType():
                return self._struct(type_)
            case llvm.FunctionType():
                return f"{self(type_.result)} ({listed(*map(self, type_.inputs), '...' * type_.is_variadic)})"
            case llvm.TargetType():
                return f"target({listed(quoted(type_.name), *map(self, type_.types), *map(str, type_.integers))})"
        if isinstance(type_, _KEYWORD_TYPES):
            return str(type_).removeprefix("!llvm.")
        raise ValueError(f"LLVM has no type '{type_}'")

    def _struct(self, struct: llvm.StructType) -> str:
        if struct.references:
            raise ValueError(f"the struct '{struct}' contains itself")
        body = "opaque" if struct.is_opaque else braced(map(self, struct.fields), struct.is_packed)
        if struct.name is None:
            return body
        name = named("%", struct.name)
        if self.definitions.setdefault(name, body) != body:
            raise ValueError(f"the struct '{struct.name}' has two different bodies")
        return name
