"""Globals, the stack, addresses, loads and stores."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.arith.atomic_kinds import AtomicRMWKind
from refold.dialects.arith.interpretation import combine, stand_in
from refold.dialects.common.execution import defined_elsewhere
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.dialects.llvm.interpretation.values import constant_value, each_lane
from refold.extend import (
    CONSTANT,
    GLOBAL,
    POISON,
    STACK,
    Aggregate,
    Frame,
    MemRef,
    RuntimeValue,
    UndefinedBehaviorError,
    bit_width,
    evaluate_semantics,
    interprets,
    member_type,
    signed,
)

_ARITH_KINDS = {
    "xchg": "assign",
    "add": "addi",
    "and_": "andi",
    "or_": "ori",
    "xor": "xori",
    "fadd": "addf",
    "max": "maxs",
    "min": "mins",
    "umax": "maxu",
    "umin": "minu",
    "fmax": "maxnumf",
    "fmin": "minnumf",
    "fmaximum": "maximumf",
    "fminimum": "minimumf",
}
_INTEGER_UPDATES: dict[str, Callable[[int, int], int]] = {
    "nand": lambda old, new: ~(old & new),
    "uinc_wrap": lambda old, new: 0 if old >= new else old + 1,
    "udec_wrap": lambda old, new: new if old == 0 or old > new else old - 1,
    "usub_cond": lambda old, new: old - new if old >= new else old,
    "usub_sat": lambda old, new: max(old - new, 0),
}


@interprets(llvm.Global)
def set_up(symbol: llvm.Global, frame: Frame) -> None:
    space = AddressSpace.of(symbol, frame.interpreter)
    if symbol in space.addresses:
        return
    frame, type_ = Frame(space.interpreter), symbol.global_type
    is_declared = symbol.value is None and symbol.initializer.is_empty and symbol.linkage is llvm.Linkage.external
    made_up = defined_elsewhere(symbol, frame) if is_declared else None
    address, size, buffer = space.allocate(space.size(type_), GLOBAL, symbol.alignment or 1)
    space.addresses[symbol] = address  # first, as the initializer may take it
    space.interpreter.globals[symbol] = MemRef(buffer, [size])
    if made_up is not None:
        space.store(address, type_, made_up)
    elif symbol.value is not None:
        space.store(address, type_, constant_value(symbol.value, type_, frame))
    elif not symbol.initializer.is_empty:
        space.store(address, type_, frame.run(symbol.initializer)[0])
    buffer.storage = CONSTANT if symbol.constant else GLOBAL


@interprets(llvm.AddressOf, llvm.DSOLocalEquivalent)
def address_of(op: llvm.AddressOf | llvm.DSOLocalEquivalent, frame: Frame) -> RuntimeValue:
    space = AddressSpace.of(op, frame.interpreter)
    symbol = frame.symbol(op, op.global_name if isinstance(op, llvm.AddressOf) else op.function_name)
    if isinstance(symbol, llvm.Alias):
        return Frame(frame.interpreter).run(symbol.initializer)[0]
    if isinstance(symbol, llvm.Global):
        set_up(symbol, frame)
    elif symbol not in space.addresses:
        space.addresses[symbol] = space.allocate(0, CONSTANT).address
        space.functions[space.addresses[symbol]] = symbol
    return space.addresses[symbol]


def allocate_on_stack(size: int, alignment: int | None, space: AddressSpace, frame: Frame) -> int:
    allocation = space.allocate(size, STACK, alignment or 1)
    frame.stack.append(allocation.buffer)
    return allocation.address


@interprets(llvm.Alloca)
def alloca(op: llvm.Alloca, frame: Frame) -> int:
    space = AddressSpace.of(op, frame.interpreter)
    return allocate_on_stack(space.size(op.elem_type) * frame.defined(op.array_size), op.alignment, space, frame)


@interprets(llvm.GEP)
def get_element_pointer(op: llvm.GEP, frame: Frame) -> RuntimeValue:
    space, indices = AddressSpace.of(op, frame.interpreter), op.indices

    def address_from(base: int, *dynamic: int) -> RuntimeValue:
        rest, type_, offset = iter(dynamic), op.elem_type, 0
        for depth, index in enumerate(indices):
            number = index if isinstance(index, int) else signed(next(rest), bit_width(index.type))
            if depth and isinstance(type_, llvm.StructType):
                offset, type_ = offset + space.offset(type_, number), type_.fields[number]
            else:
                type_ = member_type(type_, 0) if depth else type_
                offset += number and number * space.size(type_)
        if offset and llvm.GEPFlags.inbounds_flag in op.no_wrap_flags:
            allocation = space.containing(base)
            if allocation is None or space.containing(base + offset) is not allocation:
                return POISON
        return (base + offset) & ((1 << space.width(op.type)) - 1)

    return each_lane(address_from, *frame.all(op.operands))


def _aligned(pointer: ir.Value, alignment: int | None, frame: Frame) -> int:
    """Only an alignment that is written down is checked, as the default depends on the target."""
    address: int = frame.defined(pointer)
    if alignment and address % alignment:
        raise UndefinedBehaviorError(f"the address is not a multiple of {alignment}")
    return address


@interprets(llvm.Load)
def load(op: llvm.Load, frame: Frame) -> RuntimeValue:
    return AddressSpace.of(op, frame.interpreter).load(_aligned(op.addr, op.alignment, frame), op.type)


@interprets(llvm.Store)
def store(op: llvm.Store, frame: Frame) -> None:
    AddressSpace.of(op, frame.interpreter).store(_aligned(op.addr, op.alignment, frame), op.value.type, frame[op.value])


def _updated(kind: str, type_: ir.Type, old: RuntimeValue, new: RuntimeValue) -> RuntimeValue:
    if kind in _ARITH_KINDS:
        return combine(AtomicRMWKind[_ARITH_KINDS[kind]], type_, old, new)
    if kind in _INTEGER_UPDATES:
        return each_lane(lambda *pair: _INTEGER_UPDATES[kind](*pair) & ((1 << bit_width(type_)) - 1), old, new)
    return evaluate_semantics(stand_in(llvm.FSub if kind == "fsub" else llvm.Sub, type_), old, new)


@interprets(llvm.AtomicRMW)
def atomic_rmw(op: llvm.AtomicRMW, frame: Frame) -> RuntimeValue:
    space, address = AddressSpace.of(op, frame.interpreter), _aligned(op.ptr, op.alignment, frame)
    old = space.load(address, op.type)
    space.store(address, op.type, _updated(op.bin_op.name, op.type, old, frame[op.val]))
    return old


@interprets(llvm.AtomicCmpXchg)
def compare_and_exchange(op: llvm.AtomicCmpXchg, frame: Frame) -> Aggregate:
    space, address = AddressSpace.of(op, frame.interpreter), _aligned(op.ptr, op.alignment, frame)
    old = space.load(address, op.val.type)
    if old is POISON:
        raise UndefinedBehaviorError("it compares with memory that holds no value")
    if is_equal := old == frame.defined(op.cmp):
        space.store(address, op.val.type, frame[op.val])
    return Aggregate([old, int(is_equal)])
