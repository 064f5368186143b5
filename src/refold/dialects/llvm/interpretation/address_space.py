"""Memory that is addressed by the byte, and how values lie in it."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.data_layout import DataLayout, align_to
from refold.dialects.llvm.types import is_aggregate, member_count, member_type
from refold.extend import (
    POISON,
    Aggregate,
    Array,
    Buffer,
    Interpreter,
    LimitReachedError,
    RuntimeValue,
    UndefinedBehaviorError,
    UnsupportedError,
    element_count,
    reinterpret,
    static_shape,
)

_DEFAULT_INTEGER_ALIGNMENTS = {8: 8, 16: 16, 32: 32, 64: 32}  # in bits

UNWRITTEN = None
"""A byte that holds nothing yet. Unlike poison, it does not spoil the bytes that are loaded with it."""


class Allocation(NamedTuple):
    address: int
    size: int
    buffer: Buffer


def member_types(aggregate: ir.Type) -> list[ir.Type]:
    return [member_type(aggregate, [index]) for index in range(element_count([member_count(aggregate)]))]


@lru_cache(maxsize=16)
def _as_compiled(stated: DataLayout) -> DataLayout:
    """LLVM keeps its own alignments for the integers that a layout omits, where MLIR takes those of wider ones."""
    layout = DataLayout()
    for width, alignment in _DEFAULT_INTEGER_ALIGNMENTS.items():
        layout.entries[ir.IntegerType(width)] = ir.DenseElementsAttr.from_bits(ir.VectorType((2,), ir.i64), [alignment])
    layout.entries.update(stated.entries)
    return layout


@lru_cache(maxsize=4096)
def _size(layout: DataLayout, type_: ir.Type) -> int:
    if not layout.is_sized(type_):
        raise UnsupportedError(f"the type '{type_}' in memory")
    return layout.stride(type_)


@lru_cache(maxsize=4096)
def _width(layout: DataLayout, type_: ir.Type) -> int:
    _size(layout, ir.element_type(type_))
    return layout.bit_size(ir.element_type(type_))


@lru_cache(maxsize=4096)
def _field_offsets(layout: DataLayout, type_: llvm.StructType) -> Sequence[int]:
    _size(layout, type_)
    return layout.field_offsets(type_)


class AddressSpace:
    """Addresses are never used again, and lie far apart, so that a stray pointer reaches no other allocation."""

    def __init__(self, interpreter: Interpreter, layout: DataLayout) -> None:
        self.interpreter = interpreter
        self.layout = layout
        self.pointer_width = layout.bit_size(llvm.ptr)
        self._order = -1 if layout.is_big_endian else 1
        self.allocations: list[Allocation] = []
        self.addresses: dict[ir.Operation, int] = {}
        self.functions: dict[int, ir.Operation] = {}

    @staticmethod
    def of(op: ir.Operation, interpreter: Interpreter) -> AddressSpace:
        """The one of this run."""
        if AddressSpace not in interpreter.state:
            interpreter.state[AddressSpace] = AddressSpace(interpreter, _as_compiled(DataLayout.of(op)))
        space: AddressSpace = interpreter.state[AddressSpace]
        return space

    def allocate(self, size: int, storage: str, alignment: int = 1) -> Allocation:
        size = operator.index(size)  # an unknown one is settled once
        self.interpreter.spend_on_elements(element_count([size]))
        gap = 1 << 32 if self.pointer_width >= 64 else 256
        end = self.allocations[-1].address + self.allocations[-1].size if self.allocations else 0
        address = align_to(end + gap, max(gap, alignment))
        if (address + size) >> self.pointer_width:
            raise LimitReachedError("there are no addresses left")
        self.allocations.append(Allocation(address, size, Buffer([UNWRITTEN] * size, storage)))
        return self.allocations[-1]

    def containing(self, address: int) -> Allocation | None:
        """The address just past its end counts too."""
        index = bisect_right(self.allocations, address, key=lambda allocation: allocation.address) - 1
        found = self.allocations[index] if index >= 0 else None
        return found if found is not None and address <= found.address + found.size else None

    def _checked(self, address: int, count: int, *, writes: bool) -> tuple[list[RuntimeValue], slice]:
        allocation = self.containing(address)
        if allocation is None:
            pointer = "a pointer that is outside every allocation" if address else "a null pointer"
            raise UndefinedBehaviorError(f"access through {pointer}")
        start = address - allocation.address
        allocation.buffer.check(start, count, writes=writes)
        self.interpreter.spend_on_elements(count // 8)
        start = operator.index(start)  # an unknown one is settled once, for both ends
        return allocation.buffer.cells, slice(start, start + count)

    def read(self, address: int, count: int) -> list[RuntimeValue]:
        if not count:
            return []
        cells, span = self._checked(address, count, writes=False)
        return cells[span]

    def write(self, address: int, data: list[RuntimeValue]) -> None:
        if data:
            cells, span = self._checked(address, len(data), writes=True)
            cells[span] = data

    def size(self, type_: ir.Type) -> int:
        """The distance between such values in an array."""
        if isinstance(type_, ir.VectorType) and type_.is_scalable:
            return self.size(type_.replace(scalable=())) * self.interpreter.vscale
        return _size(self.layout, type_)

    def width(self, type_: ir.Type) -> int:
        """That of a scalar, or of each element of a vector."""
        return _width(self.layout, type_)

    def offset(self, aggregate: ir.Type, index: int) -> int:
        if isinstance(aggregate, llvm.StructType):
            return _field_offsets(self.layout, aggregate)[index]
        return index * self.size(member_type(aggregate, [0]))

    def _shape(self, type_: ir.Type) -> tuple[int, ...]:
        return static_shape(type_, self.interpreter.vscale) if isinstance(type_, ir.VectorType) else ()

    def regrouped(self, parts: list[RuntimeValue], width: int, new_width: int, count: int) -> list[RuntimeValue]:
        """The same bits in `count` parts of another width, in the order of memory."""
        return reinterpret(parts[:: self._order], width, new_width)[:count][:: self._order]

    def load(self, address: int, type_: ir.Type) -> RuntimeValue:
        if is_aggregate(type_):
            self.size(type_)
            members = enumerate(member_types(type_))
            return Aggregate([self.load(address + self.offset(type_, n), each) for n, each in members])
        shape, width = self._shape(type_), self.width(type_)
        data = self.read(address, -(-prod(shape) * width // 8))
        if UNWRITTEN in data:
            is_partial = not isinstance(type_, ir.VectorType) and data.count(UNWRITTEN) < len(data)
            self.interpreter.made_arbitrary_choice |= is_partial
            data = [(0 if is_partial else POISON) if byte is UNWRITTEN else byte for byte in data]
        scalars = self.regrouped(data, 8, width, prod(shape))
        return Array(shape, scalars) if isinstance(type_, ir.VectorType) else scalars[0]

    def _is_packed(self, element: ir.Type) -> bool:
        """Whether it is a number of which an array has no padding."""
        return isinstance(element, ir.IntegerType | ir.FloatType) and element.width == 8 * self.size(element)

    def store(self, address: int, type_: ir.Type, value: RuntimeValue) -> None:
        if is_aggregate(type_):
            self.interpreter.spend(self.size(type_) and member_count(type_))
            parts = [POISON] * member_count(type_) if value is POISON else value.members
            if isinstance(type_, llvm.ArrayType) and self._is_packed(element := type_.element_type):
                width = self.width(element)
                self.write(address, [byte for part in parts for byte in self.regrouped([part], width, 8, width // 8)])
                return
            for index, member in enumerate(member_types(type_)):
                self.store(address + self.offset(type_, index), member, parts[index])
            return
        scalars = value.elements if isinstance(value, Array) else [value] * prod(self._shape(type_))
        width = self.width(type_)
        self.write(address, self.regrouped(scalars, width, 8, -(-len(scalars) * width // 8)))
