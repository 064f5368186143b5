"""Sizes, alignments and offsets of types, from MLIR's defaults and the `dlti.dl_spec` of the ops around."""

from __future__ import annotations

import math
from functools import lru_cache
from weakref import WeakKeyDictionary

import refold.extend as ir
from refold.dialects import dlti
from refold.dialects.llvm.types import ArrayType, DoubleDoubleType, PointerType, StructType, ptr

_DEFAULT_POINTER = (64, 64, 64, 64)  # in bits: size, required and preferred alignment, size of an index


def align_to(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _next_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


def _bytes(bits: int) -> int:
    return -(-bits // 8)


class DataLayout:
    """Sizes, offsets and alignments are in bytes. Asking about a type that is not `is_sized` raises ValueError."""

    def __init__(self, *specs: dlti.DataLayoutSpec) -> None:
        """A later spec overrides an earlier one."""
        self.entries = {entry.key: entry.value for spec in specs for entry in spec.entries}
        self._pointers: dict[int, tuple[int, ...]] = {}
        # Weak, as a layout outlives the modules that use it.
        self._structs: WeakKeyDictionary[StructType, tuple[tuple[int, ...], int, int]] = WeakKeyDictionary()
        self._arrays: WeakKeyDictionary[ArrayType, tuple[int, int]] = WeakKeyDictionary()

    @staticmethod
    def of(op: ir.Operation) -> DataLayout:
        """The layout that holds at `op`."""
        specs: list[dlti.DataLayoutSpec] = []
        around: ir.Operation | None = op
        while around is not None:
            if around.regions and around.has_attributes():
                specs[:0] = [value for value in around.attributes.values() if type(value) is dlti.DataLayoutSpec][::-1]
            around = around.parent_op
        return _layout(tuple(specs))

    @property
    def is_big_endian(self) -> bool:
        return self.entries.get("dlti.endianness") is ir.StringAttr("big")

    def is_sized(self, type_: ir.Type) -> bool:
        """False for opaque and recursive structs, scalable vectors, and what is not data."""
        try:
            self.bit_size(type_)
        except ValueError:
            return False
        return True

    def bit_size(self, type_: ir.Type) -> int:
        if isinstance(type_, (ir.IntegerType, ir.FloatType)):
            return type_.width
        if isinstance(type_, PointerType):
            return self._pointer(type_)[0]
        if isinstance(type_, StructType):
            return 8 * self._struct(type_)[1]
        if isinstance(type_, ArrayType):
            return 8 * self._array(type_)[0]
        if isinstance(type_, ir.VectorType) and not type_.is_scalable:
            *outer, inner = type_.shape or (1,)
            return 8 * math.prod(outer) * _next_power_of_two(inner) * self.size(type_.element_type)
        if isinstance(type_, ir.IndexType):
            width = self.entries.get(ir.index)
            return width.value if isinstance(width, ir.IntegerAttr) else type_.width
        if isinstance(type_, DoubleDoubleType):
            return 128
        raise ValueError(f"'{type_}' has no size")

    def size(self, type_: ir.Type) -> int:
        return _bytes(self.bit_size(type_))

    def stride(self, type_: ir.Type) -> int:
        """The distance between the elements of an array."""
        return align_to(self.size(type_), self.alignment(type_))

    def alignment(self, type_: ir.Type) -> int:
        """The alignment that the ABI requires."""
        if isinstance(type_, StructType):
            return self._struct(type_)[2]
        if isinstance(type_, ArrayType):
            return self._array(type_)[1]
        if isinstance(type_, PointerType):
            return max(self._pointer(type_)[1] // 8, 1)
        if isinstance(type_, ir.IndexType):
            return self.alignment(ir.IntegerType(self.bit_size(type_)))
        stated = self._integer_entry(type_) if isinstance(type_, ir.IntegerType) else self._numbers(type_)
        if stated:
            return max(stated[0] // 8, 1)
        is_wide_integer = isinstance(type_, ir.IntegerType) and type_.width >= 64
        return 4 if is_wide_integer else _next_power_of_two(self.size(type_))

    def field_offsets(self, struct: StructType) -> tuple[int, ...]:
        return self._struct(struct)[0]

    def member_offset(self, aggregate: ir.Type, index: int) -> int:
        """The offset of a struct's field, or of an element of an array or a vector."""
        if isinstance(aggregate, StructType):
            return self.field_offsets(aggregate)[index]
        if isinstance(aggregate, ArrayType | ir.VectorType):
            return index * self.stride(aggregate.element_type)
        raise ValueError(f"'{aggregate}' has no members")

    def _numbers(self, key: ir.Type) -> list[int]:
        value = self.entries.get(key)
        return value.integers() if isinstance(value, ir.DenseElementsAttr) else []

    def _integer_entry(self, type_: ir.IntegerType) -> list[int]:
        """That of the narrowest listed integer which is wide enough, or else of the widest."""
        listed = sorted((key for key in self.entries if isinstance(key, ir.IntegerType)), key=lambda key: key.width)
        return self._numbers(next((key for key in listed if key.width >= type_.width), listed[-1])) if listed else []

    def _pointer(self, type_: PointerType) -> tuple[int, ...]:
        space = type_.address_space
        if space not in self._pointers:
            self._pointers[space] = tuple(self._numbers(type_) or self._numbers(ptr)) or _DEFAULT_POINTER
        return self._pointers[space]

    def _array(self, array: ArrayType) -> tuple[int, int]:
        """The size and the alignment."""
        if array not in self._arrays:
            self._arrays[array] = array.size * self.stride(array.element_type), self.alignment(array.element_type)
        return self._arrays[array]

    def _struct(self, struct: StructType) -> tuple[tuple[int, ...], int, int]:
        """The offsets of the fields, the size and the alignment."""
        if struct not in self._structs:
            if struct.is_opaque or struct.references:
                raise ValueError(f"'{struct}' has no size")
            offsets, end, widest = [], 0, 1
            for field in struct.fields:
                alignment = 1 if struct.is_packed else self.alignment(field)
                offsets.append(align_to(end, alignment))
                end, widest = offsets[-1] + self.stride(field), max(widest, alignment)
            stated = [] if struct.is_packed else self._numbers(StructType(()))
            self._structs[struct] = tuple(offsets), align_to(end, widest), max([widest, *(n // 8 for n in stated[:1])])
        return self._structs[struct]


@lru_cache(maxsize=16)
def _layout(specs: tuple[dlti.DataLayoutSpec, ...]) -> DataLayout:
    return DataLayout(*specs)
