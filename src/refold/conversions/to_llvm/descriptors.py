"""The structs that stand for memrefs at run time, laid out as MLIR's C interface has them."""

from collections.abc import Sequence

import refold.extend as ir
from refold.conversions.to_llvm import types
from refold.conversions.to_llvm.emitter import Emitter, Index
from refold.dialects import llvm
from refold.dialects.memref.layouts import strides_and_offset

ALLOCATED, ALIGNED, OFFSET, SIZES, STRIDES = range(5)
RANK, CONTENTS = range(2)


def field_positions(type_: ir.Type) -> list[tuple[int, ...]]:
    """Where the arguments that a function takes for a `type_` go in its lowered form."""
    if isinstance(type_, ir.MemRefType):
        lists = [(field, dim) for field in (SIZES, STRIDES) for dim in range(type_.rank)]
        return [(ALLOCATED,), (ALIGNED,), (OFFSET,), *lists]
    return [(RANK,), (CONTENTS,)] if isinstance(type_, ir.UnrankedMemRefType) else [()]


class Ranked:
    """Reads the descriptor of a ranked memref. What its type states is not read."""

    def __init__(self, emit: Emitter, memref: ir.Value) -> None:
        assert isinstance(memref.type, ir.MemRefType)
        self.emit = emit
        self.type = memref.type
        self.element = emit.type(memref.type.element_type)
        self.value = emit[memref]
        self.static_strides, self.static_offset = strides_and_offset(self.type)

    def _field(self, static: int, *position: int) -> Index:
        return self.emit.member(self.value, *position) if static == ir.DYNAMIC else static

    def pointers(self) -> tuple[ir.Value, ir.Value]:
        return self.emit.member(self.value, ALLOCATED), self.aligned()

    def aligned(self) -> ir.Value:
        return self.emit.member(self.value, ALIGNED)

    def offset(self) -> Index:
        return self._field(self.static_offset, OFFSET)

    def size(self, dim: int) -> Index:
        return self._field(self.type.shape[dim], SIZES, dim)

    def sizes(self) -> list[Index]:
        return [self.size(dim) for dim in range(self.type.rank)]

    def strides(self) -> list[Index]:
        return [self._field(stride, STRIDES, dim) for dim, stride in enumerate(self.static_strides)]

    def start(self) -> ir.Value:
        """The address of the first element."""
        aligned, offset = self.aligned(), self.offset()
        return aligned if self.static_offset == 0 else advance(self.emit, aligned, self.element, offset)

    def address(self, indices: Sequence[ir.Value], *, in_bounds: bool = False) -> ir.Value:
        """The address of an element. mlir-opt also marks it `nuw`, which a negative stride would break."""
        start = self.start()
        if not indices:
            return start
        terms = zip(self.emit.all(indices), self.strides(), strict=True)
        distance = self.emit.sum_of_products(*terms, flags=llvm.Overflow.nsw if in_bounds else llvm.Overflow.none)
        flags = llvm.GEPFlags.inbounds if in_bounds else llvm.GEPFlags.none
        return advance(self.emit, start, self.element, distance, flags)


class Unranked:
    """Reads an unranked memref: a rank, and the address of the descriptor for that rank."""

    def __init__(self, emit: Emitter, value: ir.Value, type_: ir.BaseMemRefType) -> None:
        self.emit = emit
        self.pointer = types.pointer_type(type_)
        self.rank = emit.member(value, RANK)
        self.contents = emit.member(value, CONTENTS)

    def field(self, field: int) -> ir.Value:
        """The address of any field but the strides."""
        return self.emit(llvm.GEP.of(self.contents, types.descriptor_type(self.pointer, 1), [0, field]))

    def strides(self) -> ir.Value:
        return advance(self.emit, self.field(SIZES), self.emit.index_type, self.rank)

    def load(self, field: int) -> ir.Value:
        return self.emit(llvm.Load(self.field(field), self.emit.index_type if field == OFFSET else self.pointer))

    def byte_count(self) -> ir.Value:
        return unranked_byte_count(self.emit, self.rank, self.pointer)


def unranked_byte_count(emit: Emitter, rank: ir.Value, pointer: ir.Type) -> ir.Value:
    header = emit.size_of(types.descriptor_type(pointer, 0))
    return emit.index(emit.sum_of_products([header], [emit.size_of(llvm.ArrayType(2, emit.index_type), rank)]))


def advance(
    emit: Emitter, pointer: ir.Value, element: ir.Type, count: Index, flags: llvm.GEPFlags = llvm.GEPFlags.none
) -> ir.Value:
    return emit(llvm.GEP(pointer, [emit.index(count)], (llvm.DYNAMIC_INDEX,), element, pointer.type, flags))


def pointers_of(emit: Emitter, memref: ir.Value) -> tuple[ir.Value, ir.Value]:
    """The allocated and the aligned pointer of a memref, with or without a rank."""
    if isinstance(memref.type, ir.UnrankedMemRefType):
        unranked = Unranked(emit, emit[memref], memref.type)
        return unranked.load(ALLOCATED), unranked.load(ALIGNED)
    return Ranked(emit, memref).pointers()


def row_major_strides(emit: Emitter, sizes: Sequence[Index]) -> list[Index]:
    strides: list[Index] = [1] if sizes else []
    for size in reversed(sizes[1:]):
        strides.insert(0, emit.sum_of_products([strides[0], size]))
    return strides


def pack(
    emit: Emitter,
    pointers: tuple[ir.Value, ir.Value],
    offset: Index = 0,
    sizes: Sequence[Index] = (),
    strides: Sequence[Index] | None = None,
) -> ir.Value:
    """A descriptor, by default with its elements in row-major order."""
    strides = row_major_strides(emit, sizes) if strides is None else strides
    fields: list[tuple[tuple[int, ...], Index]] = [((ALLOCATED,), pointers[0]), ((ALIGNED,), pointers[1])]
    fields.append(((OFFSET,), offset))
    fields += [((SIZES, dim), size) for dim, size in enumerate(sizes)]
    fields += [((STRIDES, dim), stride) for dim, stride in enumerate(strides)]
    type_ = types.descriptor_type(pointers[0].type, len(sizes))
    return emit.aggregate(type_, ((position, emit.index(field)) for position, field in fields))


def pack_unranked(emit: Emitter, rank: Index, contents: ir.Value) -> ir.Value:
    return emit.aggregate(types.unranked_descriptor_type(), [((RANK,), emit.index(rank)), ((CONTENTS,), contents)])


def as_unranked(emit: Emitter, memref: ir.Value) -> ir.Value:
    """The descriptor of a ranked memref goes to the stack."""
    if isinstance(memref.type, ir.MemRefType):
        return pack_unranked(emit, memref.type.rank, emit.on_stack(emit[memref]))
    return emit[memref]


def in_space(emit: Emitter, pointer: ir.Value, type_: ir.Type) -> ir.Value:
    return pointer if pointer.type is type_ else emit(llvm.AddrSpaceCast(pointer, type_))
