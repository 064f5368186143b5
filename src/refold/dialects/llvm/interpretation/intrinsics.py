"""The intrinsics that have no `semantics`."""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any

import refold.extend as ir
from refold.dialects import arith, llvm, math
from refold.dialects.arith.atomic_kinds import AtomicRMWKind
from refold.dialects.arith.interpretation import combine
from refold.dialects.common.execution import tabulated
from refold.dialects.llvm.arithmetic import WithFastMath
from refold.dialects.llvm.interpretation.address_space import UNWRITTEN, AddressSpace
from refold.dialects.llvm.interpretation.values import each_lane
from refold.extend import (
    POISON,
    AbortError,
    Aggregate,
    Array,
    Frame,
    RuntimeValue,
    UndefinedBehaviorError,
    bit_width,
    element_count,
    evaluate_semantics,
    interprets,
    is_ruled_out,
    names_of,
    signed,
)

_REDUCTIONS = {
    "add": "addi",
    "mul": "muli",
    "and": "andi",
    "or": "ori",
    "xor": "xori",
    "fadd": "addf",
    "fmul": "mulf",
    "smax": "maxs",
    "smin": "mins",
    "umax": "maxu",
    "umin": "minu",
    "fmax": "maxnumf",
    "fmin": "minnumf",
    "fmaximum": "maximumf",
    "fminimum": "minimumf",
}


def _named(names: str, prefix: str = "") -> list[str]:
    return [f"llvm.intr.{prefix}{name}" for name in names.split()]


# Hints and traps


@interprets(llvm.Fence, llvm.DbgDeclare, llvm.DbgLabel, llvm.DbgValue, llvm.NoAliasScopeDecl, llvm.InvariantEnd)
@interprets(llvm.BlockTag, *_named("prefetch var.annotation"))
def hint(op: ir.Operation, frame: Frame) -> None:
    """It changes nothing that a program of one thread can see."""


@interprets(llvm.LaunderInvariantGroup, llvm.StripInvariantGroup, llvm.InvariantStart)
@interprets(*_named("ssa.copy annotation ptr.annotation threadlocal.address"))
def first_operand(op: ir.Operation, frame: Frame) -> RuntimeValue:
    return frame[op.operand(0)]


@interprets(llvm.Assume)
def assume(op: llvm.Assume, frame: Frame) -> None:
    if not frame.defined(op.cond):
        raise UndefinedBehaviorError("what it assumes is false")


@interprets(*_named("trap debugtrap ubsantrap"))
def trap(op: ir.Operation, frame: Frame) -> None:
    raise AbortError("it was reached")


# Memory


@interprets(llvm.LifetimeStart, llvm.LifetimeEnd)
def lifetime(op: llvm.LifetimeStart | llvm.LifetimeEnd, frame: Frame) -> None:
    """Either end of a lifetime loses what the memory held."""
    space = AddressSpace.of(op, frame.interpreter)
    if frame[op.ptr] is not POISON and (allocation := space.containing(frame[op.ptr])) is not None:
        space.write(allocation.address, [UNWRITTEN] * allocation.size)


@interprets(*_named("stacksave"))
def save_stack(op: ir.Operation, frame: Frame) -> int:
    return len(frame.stack)


@interprets(*_named("stackrestore"))
def restore_stack(op: ir.Operation, frame: Frame) -> None:
    frame.release_stack(frame.defined(op.operand(0)))


def _length(length: ir.Value | ir.IntegerAttr, frame: Frame) -> int:
    return element_count([length.unsigned if isinstance(length, ir.IntegerAttr) else int(frame.defined(length))])


@interprets(llvm.Memcpy, llvm.MemcpyInline, llvm.Memmove)
def copy_bytes(op: llvm.Memcpy | llvm.MemcpyInline | llvm.Memmove, frame: Frame) -> None:
    if length := _length(op.len, frame):
        space, source, target = AddressSpace.of(op, frame.interpreter), frame.defined(op.src), frame.defined(op.dst)
        if not isinstance(op, llvm.Memmove) and 0 < abs(source - target) < length:
            raise UndefinedBehaviorError("the source and the destination overlap")
        space.write(target, space.read(source, length))


@interprets(llvm.Memset, llvm.MemsetInline)
def fill_bytes(op: llvm.Memset | llvm.MemsetInline, frame: Frame) -> None:
    if length := _length(op.len, frame):
        AddressSpace.of(op, frame.interpreter).write(frame.defined(op.dst), [frame[op.val]] * length)


def _lane_addresses(op: Any, pointers: ir.Value, element: ir.Type, frame: Frame) -> Iterator[tuple[int, int]]:
    """Each lane that the mask leaves on, with its address."""
    mask, base = frame.array(op.mask).elements, frame[pointers]
    size, is_packed = AddressSpace.of(op, frame.interpreter).size(element), "expand" in op.name or "compress" in op.name
    for count, lane in enumerate(lane for lane, bit in enumerate(mask) if bit != 0):
        address = base.elements[lane] if isinstance(base, Array) else base
        if POISON in (mask[lane], address):
            raise UndefinedBehaviorError("it depends on a poison pointer or bit of a mask")
        yield lane, address if isinstance(base, Array) else address + size * (count if is_packed else lane)


@interprets(*_named("load gather expandload", "masked."))
def masked_load(op: ir.Operation, frame: Frame) -> Array:
    pointers, mask, *pass_thru = op.operands
    space, element = AddressSpace.of(op, frame.interpreter), ir.element_type(op.result_types[0])
    result = frame.array(pass_thru[0]).copy() if pass_thru else Array.splat(frame.array(mask).shape, POISON)
    for lane, address in _lane_addresses(op, pointers, element, frame):
        result[[lane]] = space.load(address, element)
    return result


@interprets(*_named("store scatter compressstore", "masked."))
def masked_store(op: ir.Operation, frame: Frame) -> None:
    value, pointers, _ = op.operands
    space, element = AddressSpace.of(op, frame.interpreter), ir.element_type(value.type)
    for lane, address in _lane_addresses(op, pointers, element, frame):
        space.store(address, element, frame.array(value)[[lane]])


# Numbers and vectors


@interprets(*(f"llvm.intr.{name}.with.overflow" for name in ["sadd", "ssub", "smul", "uadd", "usub", "umul"]))
def with_overflow(op: ir.Operation, frame: Frame) -> Aggregate:
    name, width = op.name.split(".")[2], bit_width(op.operand_types[0])

    def number(bits: int) -> int:
        return signed(bits, width) if name[0] == "s" else bits

    exact = each_lane(lambda a, b: getattr(operator, name[1:])(number(a), number(b)), *frame.all(op.operands))
    wrapped = each_lane(lambda whole: whole & ((1 << width) - 1), exact)
    return Aggregate([wrapped, each_lane(lambda whole, bits: int(whole != number(bits)), exact, wrapped)])


@interprets(*_named("powi"))
def power(op: Any, frame: Frame) -> RuntimeValue:
    base, exponent = (ir.Value(ir.element_type(type_)) for type_ in op.operand_types)
    flags = arith.FastMath(sum(arith.FastMath[name].value for name in names_of(op.fastmath)))
    return evaluate_semantics(math.FPowI(base, exponent, fastmath=flags), *frame.all(op.operands))


@interprets(*_named(" ".join(_REDUCTIONS), "vector.reduce."))
def reduce_vector(op: ir.Operation, frame: Frame) -> RuntimeValue:
    kind, type_ = AtomicRMWKind[_REDUCTIONS[op.name.rpartition(".")[2]]], op.result_types[0]
    *start, vector = frame.all(op.operands)
    result = reduce(lambda total, part: combine(kind, type_, total, part), start + vector.elements)
    if isinstance(op, WithFastMath) and is_ruled_out(op.fastmath, type_, [result, *start, *vector.elements]):
        return POISON
    return result


@interprets(*_named("vscale"))
def vscale(op: ir.Operation, frame: Frame) -> int:
    return frame.interpreter.vscale


@interprets(*_named("stepvector"))
def step_vector(op: Any, frame: Frame) -> Array:
    return tabulated(frame.shape(op.res.type), lambda lane: lane[0] & ((1 << bit_width(op.res.type)) - 1))
