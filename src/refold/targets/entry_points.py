"""One way to call every function, whatever the platform's calling convention does with its types.

An entry point takes two buffers. The first has each scalar of the arguments, and the second gets each scalar of the
result, as an integer of whole bytes.
"""

import struct
import sys
from collections.abc import Iterator, Sequence

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.types import member_count, member_type

_POINTER_BITS = 64
_WORD_MASK = (1 << 64) - 1
_MAX_SCALARS = 1 << 16


def _members(type_: ir.Type) -> list[ir.Type] | None:
    """None for a scalar."""
    if isinstance(type_, ir.IntegerType | ir.FloatType | llvm.PointerType):
        return None
    if isinstance(type_, ir.VectorType) and not type_.is_scalable and type_.shape[0] <= _MAX_SCALARS:
        return [type_.element_type] * type_.shape[0]
    if isinstance(type_, llvm.StructType | llvm.ArrayType) and member_count(type_) <= _MAX_SCALARS:
        return [member_type(type_, [index]) for index in range(member_count(type_))]
    raise ValueError(f"Python has no value of type '{type_}'")


def _width(scalar: ir.Type) -> int:
    return scalar.width if isinstance(scalar, ir.IntegerType | ir.FloatType) else _POINTER_BITS


class Buffer:
    """The layout of the scalars of `types`. Raises ValueError if they cannot be passed."""

    def __init__(self, types: Sequence[ir.Type]) -> None:
        self.widths: list[int] = []
        self.offsets = [0]
        pending = list(reversed(types))
        while pending:
            type_ = pending.pop()
            if (members := _members(type_)) is not None:
                pending += reversed(members)
            elif len(self.widths) == _MAX_SCALARS:
                raise ValueError(f"it passes more than {_MAX_SCALARS} scalars by value")
            else:
                self.widths.append(_width(type_))
                self.offsets.append(self.offsets[-1] + -(-_width(type_) // 8))
        self._words = struct.Struct(f"={len(self.widths)}Q") if set(self.widths) == {64} else None

    @property
    def size(self) -> int:
        return self.offsets[-1]

    def pack(self, scalars: Sequence[int]) -> bytes:
        if self._words:
            return self._words.pack(*[scalar & _WORD_MASK for scalar in scalars])
        pairs = zip(scalars, self.widths, strict=True)
        return b"".join([(scalar % (1 << width)).to_bytes(-(-width // 8), sys.byteorder) for scalar, width in pairs])

    def unpack(self, data: bytes) -> Iterator[int]:
        if self._words:
            return iter(self._words.unpack(data))
        places = zip(self.offsets, self.offsets[1:], self.widths, strict=False)
        return (int.from_bytes(data[start:end], sys.byteorder) % (1 << width) for start, end, width in places)


class _Cursor:
    """Builds the accesses to one buffer, scalar after scalar."""

    def __init__(self, builder: ir.Builder, base: ir.Value, buffer: Buffer) -> None:
        self.builder = builder
        self.addresses = (llvm.GEP.of(base, ir.i8, [offset]) for offset in buffer.offsets)

    def read(self, type_: ir.Type) -> ir.Value:
        members = _members(type_)
        if members is None:
            return self.builder.value(llvm.Load(next(self.addresses), type_, alignment=1))
        whole = self.builder.value(llvm.Poison(type_))
        for index, member in enumerate(map(self.read, members)):
            if isinstance(type_, ir.VectorType):
                whole = self.builder.value(llvm.InsertElement(whole, member, llvm.Constant.of(index, ir.i32)))
            else:
                whole = self.builder.value(llvm.InsertValue(whole, member, (index,)))
        return whole

    def write(self, value: ir.Value) -> None:
        members = _members(value.type)
        if members is None:
            self.builder.insert(llvm.Store(value, next(self.addresses), alignment=1))
        for index in range(len(members or ())):
            if isinstance(value.type, ir.VectorType):
                self.write(self.builder.value(llvm.ExtractElement(value, llvm.Constant.of(index, ir.i32))))
            else:
                self.write(self.builder.value(llvm.ExtractValue(value, (index,))))


def add_entry_point(module: ir.Operation, function: llvm.Func, name: str) -> tuple[Buffer, Buffer]:
    """Define `name` in the module, and give the layouts of its buffers."""
    signature = function.function_type
    if signature.is_variadic:
        raise ValueError("it is variadic")
    buffers = Buffer(signature.inputs), Buffer(signature.results)
    builder = ir.Builder(module, location=function.location)
    entry = builder.insert(llvm.Func(name, llvm.FunctionType(llvm.void, (llvm.ptr, llvm.ptr))))
    block = builder.create_block(entry.body, entry.function_type.inputs)
    arguments, results = (_Cursor(builder, *pair) for pair in zip(block.arguments, buffers, strict=True))
    call = llvm.Call(
        function.sym_name,
        [arguments.read(type_) for type_ in signature.inputs],
        signature.result if signature.results else None,
        cconv=function.cconv,
        arg_attrs=function.arg_attrs,
        no_inline=True,  # or every function would be compiled twice
    )
    for result in builder.insert(call).results:
        results.write(result)
    builder.insert(llvm.Return())
    return buffers
