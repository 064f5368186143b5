"""Constants, aggregates, vectors, and the arithmetic on pointers that `semantics` cannot state."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import cycle, repeat
from math import prod

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.common.execution import chosen
from refold.dialects.llvm.interpretation.address_space import AddressSpace, member_types
from refold.dialects.llvm.types import is_aggregate, is_pointer, member_count, member_type
from refold.extend import (
    POISON,
    Aggregate,
    Array,
    Frame,
    RuntimeValue,
    UnsupportedError,
    bit_width,
    element_count,
    evaluate_semantics,
    from_attribute,
    interprets,
    program_of,
    signed,
)


def assembled(type_: ir.Type, scalars: Iterator[RuntimeValue], frame: Frame) -> RuntimeValue:
    """A value of `type_`, whose scalars are the next ones."""
    if is_aggregate(type_):
        frame.interpreter.spend_on_elements(member_count(type_))
        return Aggregate([assembled(member, scalars, frame) for member in member_types(type_)])
    if isinstance(type_, ir.VectorType):
        return Array(frame.shape(type_), [next(scalars) for _ in range(element_count(frame.shape(type_)))])
    return next(scalars)


def constant_value(attribute: ir.Attribute, type_: ir.Type, frame: Frame) -> RuntimeValue:
    if isinstance(attribute, llvm.ZeroAttr | llvm.UndefAttr | llvm.PoisonAttr):
        frame.interpreter.made_arbitrary_choice |= isinstance(attribute, llvm.UndefAttr)
        return assembled(type_, repeat(POISON if isinstance(attribute, llvm.PoisonAttr) else 0), frame)
    if isinstance(attribute, ir.StringAttr):
        return Aggregate(attribute.data)
    if isinstance(attribute, ir.ArrayAttr) and is_aggregate(type_):
        pairs = zip(attribute.elements, member_types(type_), strict=False)
        return Aggregate([constant_value(element, member, frame) for element, member in pairs])
    scalar = type_
    while isinstance(scalar, llvm.ArrayType | ir.VectorType):
        scalar = scalar.element_type
    value = from_attribute(attribute, scalar)
    parts = value.elements if isinstance(value, Array) else [value]
    given = ir.element_type(getattr(attribute, "type", scalar))
    if isinstance(value, Array) and isinstance(scalar, ir.IntegerType) and bit_width(given) != scalar.width:
        parts = [signed(part, bit_width(given)) & ((1 << scalar.width) - 1) for part in parts]
    return assembled(type_, cycle(parts or [0]), frame)


@interprets(llvm.Constant, when=lambda op: not isinstance(op.type, ir.IntegerType | ir.FloatType))
def constant(op: llvm.Constant, frame: Frame) -> RuntimeValue:
    return constant_value(op.value, op.type, frame)


@interprets(llvm.Zero, llvm.Undef, llvm.Poison, llvm.NoneToken)
def placeholder(op: ir.Expr, frame: Frame) -> RuntimeValue:
    """An undefined value is taken to be zero."""
    if isinstance(op, llvm.Poison):
        return constant_value(llvm.PoisonAttr(), op.type, frame)
    return constant_value(llvm.UndefAttr() if isinstance(op, llvm.Undef) else llvm.ZeroAttr(), op.type, frame)


def _frozen(value: RuntimeValue, type_: ir.Type, frame: Frame) -> RuntimeValue:
    if value == POISON:  # not `is`, so that an unknown value can say that it may be
        return constant_value(llvm.UndefAttr(), type_, frame)
    if isinstance(value, Aggregate):
        return Aggregate([_frozen(*pair, frame) for pair in zip(value.members, member_types(type_), strict=True)])
    if isinstance(value, Array):
        return Array(value.shape, [_frozen(element, ir.element_type(type_), frame) for element in value.elements])
    return value


@interprets(llvm.Freeze)
def freeze(op: llvm.Freeze, frame: Frame) -> RuntimeValue:
    return _frozen(frame[op.val], op.type, frame)


@interprets(llvm.Select, when=lambda op: bit_width(op.type) < 0)
def select(op: llvm.Select, frame: Frame) -> RuntimeValue:
    return chosen(*frame.all(op.operands))


# Aggregates and vectors


@interprets(llvm.ExtractValue)
def extract_value(op: llvm.ExtractValue, frame: Frame) -> RuntimeValue:
    value = frame[op.container]
    for index in op.position:
        value = POISON if value is POISON else value.members[index]
    return value


def _with_member(whole: RuntimeValue, type_: ir.Type, position: Sequence[int], member: RuntimeValue) -> RuntimeValue:
    if not position:
        return member
    members = [POISON] * element_count([member_count(type_)]) if whole is POISON else list(whole.members)
    members[position[0]] = _with_member(members[position[0]], member_type(type_, position[:1]), position[1:], member)
    return Aggregate(members)


@interprets(llvm.InsertValue)
def insert_value(op: llvm.InsertValue, frame: Frame) -> RuntimeValue:
    return _with_member(frame[op.container], op.type, op.position, frame[op.value])


@interprets(llvm.ExtractElement)
def extract_element(op: llvm.ExtractElement, frame: Frame) -> RuntimeValue:
    elements, position = frame.array(op.vector).elements, frame[op.position]
    return POISON if position is POISON or position >= len(elements) else elements[position]


@interprets(llvm.InsertElement)
def insert_element(op: llvm.InsertElement, frame: Frame) -> RuntimeValue:
    result, position = frame.array(op.vector).copy(), frame[op.position]
    if position is POISON or position >= len(result.elements):
        return POISON
    result.elements[position] = frame[op.value]
    return result


@interprets(llvm.ShuffleVector)
def shuffle_vector(op: llvm.ShuffleVector, frame: Frame) -> Array:
    both, shape = frame.array(op.v1).elements + frame.array(op.v2).elements, frame.shape(op.res.type)
    picked = [both[index] if 0 <= index < len(both) else POISON for index in op.mask]
    return Array(shape, picked * (shape[0] // len(picked)))


@interprets(llvm.Bitcast, when=lambda op: program_of(op) is None)
def bitcast(op: llvm.Bitcast, frame: Frame) -> RuntimeValue:
    space, value = AddressSpace.of(op, frame.interpreter), frame[op.arg]
    parts = value.elements if isinstance(value, Array) else [value]
    count = prod(frame.shape(op.type)) if isinstance(op.type, ir.VectorType) else 1
    width, new_width = space.width(op.arg.type), space.width(op.type)
    if len(parts) * width != count * new_width:
        raise UnsupportedError("a cast between types of different sizes")
    return assembled(op.type, iter(space.regrouped(parts, width, new_width, count)), frame)


# Pointers


def each_lane(function: Callable[..., RuntimeValue], *operands: RuntimeValue) -> RuntimeValue:
    """`function` of scalars, on scalars or vectors. Poison in gives poison out."""
    shapes = [operand.shape for operand in operands if isinstance(operand, Array)]
    if not shapes:
        return POISON if POISON in operands else function(*operands)
    columns = [each.elements if isinstance(each, Array) else [each] * prod(shapes[0]) for each in operands]
    return Array(shapes[0], [each_lane(function, *row) for row in zip(*columns, strict=True)])


def _is_offset_from_null(pointer: ir.Value) -> bool:
    """That is how lowered code asks for the size of a type. Any other address depends on where allocations lie."""
    step = pointer.defining_op
    return isinstance(step, llvm.GEP) and isinstance(step.base.defining_op, llvm.Zero)


@interprets(llvm.PtrToInt, llvm.IntToPtr, llvm.AddrSpaceCast)
def convert_address(op: ir.Expr, frame: Frame) -> RuntimeValue:
    frame.interpreter.made_arbitrary_choice |= isinstance(op, llvm.PtrToInt) and not _is_offset_from_null(op.operand(0))
    mask = (1 << AddressSpace.of(op, frame.interpreter).width(op.type)) - 1
    return each_lane(lambda address: address & mask, frame[op.operand(0)])


@lru_cache(maxsize=1024)
def _integer_comparison(predicate: llvm.ICmpPredicate, width: int) -> llvm.ICmp:
    operand = ir.Value(ir.IntegerType(width))
    return llvm.ICmp(predicate, operand, operand)


@interprets(llvm.ICmp, when=lambda op: is_pointer(ir.element_type(op.lhs.type)))
def compare_addresses(op: llvm.ICmp, frame: Frame) -> RuntimeValue:
    width = AddressSpace.of(op, frame.interpreter).width(op.lhs.type)
    return evaluate_semantics(_integer_comparison(op.predicate, width), frame[op.lhs], frame[op.rhs])
