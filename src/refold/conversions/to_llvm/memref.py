"""Lowering the memref ops that allocate, read and write memory."""

import refold.extend as ir
from refold.conversions.to_llvm import memref_views, types
from refold.conversions.to_llvm.cf import declines_blocks
from refold.conversions.to_llvm.descriptors import Ranked, in_space, pack, pointers_of
from refold.conversions.to_llvm.emitter import Emitter, Index, Lowerings, width_of
from refold.dialects import arith, llvm, memref
from refold.dialects.llvm.enums import AtomicBinOp
from refold.dialects.memref.layouts import strides_and_offset
from refold.interfaces.index_lists import merge_indices
from refold.ir.builtin.shaped import row_major_strides

conversion = Lowerings(memref_views.conversion, of=memref.dialect)

_NEVER_FREED = 0xDEADBEEF  # the allocated pointer of a global, by which runtimes know not to free it

_ATOMICS = {
    arith.AtomicRMWKind.addf: AtomicBinOp.fadd,
    arith.AtomicRMWKind.addi: AtomicBinOp.add,
    arith.AtomicRMWKind.andi: AtomicBinOp.and_,
    arith.AtomicRMWKind.assign: AtomicBinOp.xchg,
    arith.AtomicRMWKind.maximumf: AtomicBinOp.fmaximum,
    arith.AtomicRMWKind.maxnumf: AtomicBinOp.fmax,
    arith.AtomicRMWKind.maxs: AtomicBinOp.max,
    arith.AtomicRMWKind.maxu: AtomicBinOp.umax,
    arith.AtomicRMWKind.minimumf: AtomicBinOp.fminimum,
    arith.AtomicRMWKind.minnumf: AtomicBinOp.fmin,
    arith.AtomicRMWKind.mins: AtomicBinOp.min,
    arith.AtomicRMWKind.minu: AtomicBinOp.umin,
    arith.AtomicRMWKind.ori: AtomicBinOp.or_,
    arith.AtomicRMWKind.xori: AtomicBinOp.xor,
}


def _allocate(emit: Emitter, type_: ir.MemRefType, count: Index, alignment: int | None) -> tuple[ir.Value, ir.Value]:
    """The pointer to free and the pointer to use. `malloc` aligns for scalars, but not for long vectors."""
    element, pointer = emit.type(type_.element_type), types.pointer_type(type_)
    if alignment is None and isinstance(type_.element_type, ir.VectorType):
        row = type_.element_type.shape[-1:] or (1,)
        alignment = 1 << (row[0] * -(-width_of(emit.row_type(type_.element_type)) // 8) - 1).bit_length()
    size = emit.index(emit.sum_of_products([emit.size_of(element, count)], [alignment or 0]))
    allocated = in_space(emit, emit.call("malloc", [size], llvm.ptr).results[0], pointer)
    if alignment is None:
        return allocated, allocated
    negated = llvm.Sub(emit.index(0), llvm.PtrToInt(allocated, emit.index_type))
    padding = emit(llvm.And(negated, emit.index(alignment - 1)))
    return allocated, emit(llvm.GEP(allocated, [padding], (llvm.DYNAMIC_INDEX,), ir.i8, pointer))


@conversion.lower()
def lower_allocation(op: memref.Alloc | memref.Alloca, emit: Emitter) -> ir.Value | None:
    type_ = op.memref.type
    strides, offset = strides_and_offset(type_)
    if type_.layout is not None and not all(number >= 0 for number in (offset, *strides)):
        return emit.decline("its layout is not made of static strides and a static offset, none of them negative")
    sizes = merge_indices(type_.shape, emit.all(op.dynamic_sizes))
    if type_.layout is None:
        count = emit.sum_of_products(sizes)
    else:
        count = emit.sum_of_products([offset + 1], *zip(sizes, strides, strict=True))
    if isinstance(op, memref.Alloc):
        pointers = _allocate(emit, type_, count, op.alignment)
    else:
        element = emit.type(type_.element_type)
        slot = emit(llvm.Alloca(emit.index(count), element, types.pointer_type(type_), op.alignment))
        pointers = slot, slot
    return pack(emit, pointers, offset, sizes, None if type_.layout is None else strides)


def _free(emit: Emitter, buffer: ir.Value) -> None:
    emit.call("free", [in_space(emit, pointers_of(emit, buffer)[0], llvm.ptr)])


@conversion.lower()
def lower_deallocation(op: memref.Dealloc, emit: Emitter) -> list[ir.Value]:
    _free(emit, op.memref)
    return []


@conversion.lower()
def lower_reallocation(op: memref.Realloc, emit: Emitter) -> ir.Value:
    source, type_ = Ranked(emit, op.source), op.result.type
    size = emit.index(type_.shape[0]) if op.dynamic_result_size is None else emit[op.dynamic_result_size]
    pointers = _allocate(emit, type_, size, op.alignment)
    kept = emit.value("intr.umin", [emit.index(source.size(0)), size])
    emit.copy_bytes(pointers[1], source.start(), emit.size_of(source.element, kept))
    _free(emit, op.source)
    return pack(emit, pointers, 0, [size])


@conversion.lower()
def lower_stack_scope(op: memref.AllocaScope, emit: Emitter) -> list[ir.Value] | None:
    if op.body_region.is_empty or not op.body_region.has_one_block:
        return emit.decline("its body is not one block")
    end = op.body_region.entry.terminator
    saved = emit.value("intr.stacksave", [], llvm.ptr)
    emit.rewriter.inline_block(op.body_region.entry, op)
    values = end.operands
    emit.rewriter.erase(end)
    emit.create("intr.stackrestore", [saved])
    return values


def _storage_type(emit: Emitter, type_: ir.MemRefType) -> ir.Type:
    return types.nested_array(type_.shape, emit.type(type_.element_type))


@conversion.lower()
def lower_global(op: memref.Global, emit: Emitter) -> ir.Operation | None:
    if emit.declines_types([op.type]):
        return None
    storage, value = _storage_type(emit, op.type), op.initial_value
    is_private = op.sym_visibility not in (None, "public") and value is not None
    initializer = ir.Region()
    if isinstance(value, ir.UnitAttr):
        value = None
        with emit.rewriter.keep_position():
            emit.rewriter.position_at_end(emit.rewriter.create_block(initializer))
            emit.rewriter.insert(llvm.Return(llvm.Undef(storage)))
    elif isinstance(value, ir.DenseElementsAttr) and op.type.rank == 0:
        value = value.element(0)
    return llvm.Global(
        op.sym_name,
        global_type=storage,
        value=None if value is None else types.with_lowered_indices(value),
        constant=op.constant,
        addr_space=types.pointer_type(op.type).address_space,
        alignment=op.alignment,
        linkage=llvm.Linkage.private if is_private else llvm.Linkage.external,
        initializer=initializer,
    )


@conversion.lower()
def lower_global_reference(op: memref.GetGlobal, emit: Emitter) -> ir.Value:
    type_ = op.result.type
    pointer = types.pointer_type(type_)
    aligned = emit(llvm.AddressOf(op.global_name, pointer))
    strides, offset = strides_and_offset(type_)
    if ir.DYNAMIC in (offset, *strides):
        strides, offset = row_major_strides(type_.shape), 0
    return pack(emit, (emit(llvm.IntToPtr(emit.index(_NEVER_FREED), pointer)), aligned), offset, type_.shape, strides)


@conversion.lower()
def lower_load(op: memref.Load, emit: Emitter) -> ir.Operation:
    address = Ranked(emit, op.memref).address(op.indices, in_bounds=True)
    return llvm.Load(address, emit.type(op.type), alignment=op.alignment, nontemporal=op.nontemporal)


@conversion.lower()
def lower_store(op: memref.Store, emit: Emitter) -> ir.Operation:
    address = Ranked(emit, op.memref).address(op.indices, in_bounds=True)
    return llvm.Store(emit[op.value], address, alignment=op.alignment, nontemporal=op.nontemporal)


@conversion.lower()
def lower_prefetch(op: memref.Prefetch, emit: Emitter) -> ir.Operation:
    address = Ranked(emit, op.memref).address(op.indices)
    return emit.create(
        "intr.prefetch", [address], rw=int(op.is_write), hint=op.locality_hint, cache=int(op.is_data_cache)
    )


@conversion.lower()
def lower_atomic(op: memref.AtomicRMW | memref.GenericAtomicRMW, emit: Emitter) -> ir.Value | None:
    """What LLVM has no instruction for is a loop that tries until no other thread has written in between."""
    is_native = isinstance(op, memref.AtomicRMW) and op.kind in _ATOMICS
    type_, rewriter = emit.type(op.type), emit.rewriter
    if width_of(type_) not in (8, 16, 32, 64, 128):
        return emit.decline(f"LLVM has no atomic access to '{op.type}'")
    if not is_native and declines_blocks(emit):
        return None
    address = Ranked(emit, op.memref).address(op.indices, in_bounds=True)
    if isinstance(op, memref.AtomicRMW) and is_native:
        return emit(llvm.AtomicRMW(_ATOMICS[op.kind], address, emit[op.value], llvm.Ordering.acq_rel))
    bits, before = ir.IntegerType(width_of(type_)), op.parent
    assert before is not None
    first_guess = emit(llvm.Load(address, bits))
    loop = rewriter.split_block(before, op)
    rewriter.split_block(loop, op)
    guess, after = loop.add_argument(bits, op.location), op.parent
    assert after is not None
    rewriter.position_at_end(before)
    rewriter.insert(llvm.Br(loop, [first_guess]))
    rewriter.position_at_end(loop)
    current = guess if bits is type_ else emit(llvm.Bitcast(guess, type_))
    if isinstance(op, memref.AtomicRMW):
        updated = emit.value("mul" if bits is type_ else "fmul", [current, emit[op.value]])
    else:
        end = op.atomic_body.entry.terminator
        rewriter.inline_block(op.atomic_body.entry, loop, [current])
        updated = end.operand(0)
        rewriter.erase(end)
    updated = updated if bits is type_ else emit(llvm.Bitcast(updated, bits))
    outcome = emit(llvm.AtomicCmpXchg(address, guess, updated, llvm.Ordering.acq_rel, llvm.Ordering.monotonic))
    rewriter.insert(llvm.CondBr(emit.member(outcome, 1), after, (), loop, [emit.member(outcome, 0)]))
    return current
