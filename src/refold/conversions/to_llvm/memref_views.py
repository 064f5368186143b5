"""Lowering the memref ops that only read or make descriptors."""

import refold.extend as ir
from refold.conversions.to_llvm import descriptors, types
from refold.conversions.to_llvm.descriptors import Ranked, Unranked, advance, in_space, pack, pack_unranked, pointers_of
from refold.conversions.to_llvm.emitter import Emitter, Index, Lowerings
from refold.conversions.to_llvm.routines import call_routine
from refold.dialects import llvm, memref
from refold.dialects.memref.metadata import Metadata, StridedView, view_metadata
from refold.interfaces.index_lists import merge_indices
from refold.ir.builtin.shaped import row_major_strides

conversion = Lowerings()


def _metadata(source: Ranked) -> Metadata:
    return Metadata(source.offset(), source.sizes(), source.strides())


@conversion.lower()
def lower_strided_view(op: StridedView, emit: Emitter) -> ir.Value:
    def unless_one(size: ir.Value, chosen: Index, otherwise: Index) -> Index:
        return emit(llvm.Select(emit.compare("eq", size, emit.index(1)), emit.index(otherwise), emit.index(chosen)))

    source = Ranked(emit, op.operand(0))
    pointers = source.pointers()
    metadata = view_metadata(op, _metadata(source), emit.sum_of_products, unless_one, emit.__getitem__)
    return pack(emit, pointers, *metadata)


@conversion.lower()
def lower_reinterpret_cast(op: memref.ReinterpretCast, emit: Emitter) -> ir.Value:
    (offset,), sizes, strides = ([x if isinstance(x, int) else emit[x] for x in entries] for entries in op.window)
    return pack(emit, pointers_of(emit, op.source), offset, sizes, strides)


@conversion.lower()
def lower_view(op: memref.View, emit: Emitter) -> ir.Value:
    allocated, aligned = pointers_of(emit, op.source)
    start = advance(emit, aligned, ir.i8, emit[op.byte_shift])
    return pack(emit, (allocated, start), 0, merge_indices(op.result.type.shape, emit.all(op.sizes)))


@conversion.lower()
def lower_reshape(op: memref.Reshape, emit: Emitter) -> ir.Value:
    pointers, shape, type_ = pointers_of(emit, op.source), Ranked(emit, op.shape), op.result.type
    start, (step,) = shape.start(), shape.strides()

    def size(dim: int) -> Index:
        if type_.shape[dim] != ir.DYNAMIC:
            return type_.shape[dim]
        address = advance(emit, start, shape.element, emit.sum_of_products([dim, step]))
        return emit.resize(emit(llvm.Load(address, shape.element)), emit.index_type, signed=False)

    if isinstance(type_, ir.MemRefType):
        return pack(emit, pointers, 0, [size(dim) for dim in range(type_.rank)])
    rank = emit.index(shape.size(0))
    result = _new_unranked(emit, rank, pointers, 0, type_)
    target = Unranked(emit, result, type_)
    arguments = [rank, start, emit.index(step), target.field(descriptors.SIZES), target.strides()]
    call_routine(emit, "row_major_layout", arguments, size=shape.element, pointer=start.type)
    return result


def _new_unranked(
    emit: Emitter, rank: ir.Value, pointers: tuple[ir.Value, ir.Value], offset: Index, type_: ir.BaseMemRefType
) -> ir.Value:
    """Its sizes and strides are left to be written."""
    byte_count = descriptors.unranked_byte_count(emit, rank, types.pointer_type(type_))
    contents = emit(llvm.Alloca(byte_count, ir.i8, alignment=8))
    emit.rewriter.insert(llvm.Store(pack(emit, pointers, offset), contents))
    return pack_unranked(emit, rank, contents)


@conversion.lower()
def lower_cast(op: memref.Cast, emit: Emitter) -> ir.Value:
    if isinstance(op.type, ir.UnrankedMemRefType):
        return descriptors.as_unranked(emit, op.source)
    if isinstance(op.source.type, ir.UnrankedMemRefType):
        return emit(llvm.Load(emit.member(emit[op.source], descriptors.CONTENTS), emit.type(op.type)))
    return emit[op.source]


@conversion.lower()
def lower_memory_space_cast(op: memref.MemorySpaceCast, emit: Emitter) -> ir.Value:
    type_ = op.dest.type
    allocated, aligned = (in_space(emit, old, types.pointer_type(type_)) for old in pointers_of(emit, op.source))
    if isinstance(type_, ir.MemRefType):
        return pack(emit, (allocated, aligned), *_metadata(Ranked(emit, op.source)))
    source = Unranked(emit, emit[op.source], op.source.type)
    result = _new_unranked(emit, source.rank, (allocated, aligned), source.load(descriptors.OFFSET), type_)
    lists = Unranked(emit, result, type_).field(descriptors.SIZES)
    emit.copy_bytes(
        lists, source.field(descriptors.SIZES), emit.size_of(llvm.ArrayType(2, emit.index_type), source.rank)
    )
    return result


@conversion.lower()
def lower_dim(op: memref.Dim, emit: Emitter) -> ir.Value:
    dim = emit[op.index]
    if not isinstance(op.source.type, ir.MemRefType):
        sizes = Unranked(emit, emit[op.source], op.source.type).field(descriptors.SIZES)
        return emit(llvm.Load(advance(emit, sizes, emit.index_type, dim), emit.index_type))
    source = Ranked(emit, op.source)
    known = emit.known(op.index)
    if known is not None and 0 <= known < source.type.rank:
        return emit.index(source.size(known))
    # Selecting needs no stack slot, which a loop would allocate again and again.
    size, *others = map(emit.index, source.sizes())
    for number, other in enumerate(others, 1):
        size = emit(llvm.Select(emit.compare("eq", dim, emit.index(number)), other, size))
    return size


@conversion.lower()
def lower_rank(op: memref.Rank, emit: Emitter) -> ir.Value:
    type_ = op.memref.type
    return emit.index(type_.rank) if type_.has_rank else emit.member(emit[op.memref], descriptors.RANK)


@conversion.lower()
def lower_pointer_extraction(op: memref.ExtractAlignedPointerAsIndex, emit: Emitter) -> ir.Operation:
    return llvm.PtrToInt(pointers_of(emit, op.source)[1], emit.index_type)


@conversion.lower()
def lower_metadata_extraction(op: memref.ExtractStridedMetadata, emit: Emitter) -> list[ir.Value]:
    source = Ranked(emit, op.source)
    return [pack(emit, source.pointers()), *map(emit.index, [source.offset(), *source.sizes(), *source.strides()])]


def _assume(emit: Emitter, tag: str, *operands: ir.Value) -> None:
    emit.rewriter.insert(llvm.Assume(emit.constant(1, ir.i1), [operands], op_bundle_tags=(tag,)))


@conversion.lower()
def lower_assumed_alignment(op: memref.AssumeAlignment, emit: Emitter) -> ir.Value:
    source = Ranked(emit, op.memref)
    _assume(emit, "align", source.start(), emit.index(op.alignment))
    return source.value


@conversion.lower()
def lower_distinct_objects(op: memref.DistinctObjects, emit: Emitter) -> list[ir.Value]:
    sources = [Ranked(emit, value) for value in op.memrefs]
    starts = [source.start() for source in sources]
    for number, start in enumerate(starts):
        for other in starts[number + 1 :]:
            _assume(emit, "separate_storage", start, other)
    return [source.value for source in sources]


def _is_contiguous(type_: ir.Type) -> bool:
    if not isinstance(type_, ir.MemRefType):
        return False
    layout = type_.strides_and_offset()
    is_dense = layout is not None and layout[0] == row_major_strides(type_.shape) and ir.DYNAMIC not in layout[0]
    return type_.layout is None or is_dense


@conversion.lower()
def lower_copy(op: memref.Copy, emit: Emitter) -> list[ir.Value]:
    element = emit.type(op.source.type.element_type)
    if _is_contiguous(op.source.type) and _is_contiguous(op.target.type):
        source = Ranked(emit, op.source)
        byte_count = emit.size_of(element, emit.sum_of_products(source.sizes()))
        emit.create("intr.memmove", [Ranked(emit, op.target).start(), source.start(), byte_count], is_volatile=False)
        return []
    stack = emit.value("intr.stacksave", [], llvm.ptr)
    sides = [Unranked(emit, descriptors.as_unranked(emit, side), side.type) for side in (op.source, op.target)]
    arguments = [sides[0].rank, sides[0].field(descriptors.SIZES)]
    for side in sides:
        start = advance(emit, side.load(descriptors.ALIGNED), element, side.load(descriptors.OFFSET))
        arguments += [in_space(emit, start, llvm.ptr), side.strides()]
    call_routine(emit, "strided_copy", arguments, element=element)
    emit.create("intr.stackrestore", [stack])
    return []
