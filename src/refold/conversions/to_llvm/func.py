"""Lowering the func dialect, in MLIR's calling convention.

A memref is passed as the fields of its descriptor, and several results are returned as one struct. With bare
pointers, a memref of static shape and layout is passed and returned as its aligned pointer alone.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from itertools import chain

import refold.extend as ir
from refold.conversions.structural import unreached_blocks
from refold.conversions.to_llvm.cf import lower_arguments
from refold.conversions.to_llvm.descriptors import (
    ALIGNED,
    ALLOCATED,
    OFFSET,
    SIZES,
    STRIDES,
    Unranked,
    field_positions,
    pack_unranked,
)
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.dialects import func, llvm, memref
from refold.dialects.llvm.types import member_type

conversion = Lowerings(of=func.dialect)

C_INTERFACE = "llvm.emit_c_interface"
C_PREFIX = "_mlir_ciface_"

_VARIADIC = "func.varargs"
_Dictionaries = tuple[ir.DictionaryAttr, ...] | None
_NO_ATTRIBUTES = ir.DictionaryAttr()

uses_bare_pointers = ContextVar("bare pointers", default=False)


def _is_bare(type_: ir.Type) -> bool:
    return uses_bare_pointers.get() and isinstance(type_, ir.BaseMemRefType)


def _require_static(op: ir.Operation, types: Sequence[ir.Type]) -> None:
    for type_ in filter(_is_bare, types):
        layout = type_.strides_and_offset() if isinstance(type_, ir.MemRefType) else None
        if (
            not isinstance(type_, ir.MemRefType)
            or layout is None
            or ir.DYNAMIC in (*type_.shape, *layout[0], layout[1])
        ):
            raise op.error(f"cannot pass '{type_}' as a bare pointer: that needs a static shape and layout")


def _from_bare(emit: Emitter, value: ir.Value, type_: ir.Type) -> ir.Value:
    if not _is_bare(type_) or not isinstance(type_, ir.MemRefType):
        return value
    strides, offset = type_.strides_and_offset() or ((), 0)
    numbers: list[tuple[tuple[int, ...], int]] = [((OFFSET,), offset)]
    for dim, (size, stride) in enumerate(zip(type_.shape, strides, strict=True)):
        numbers += ((SIZES, dim), size), ((STRIDES, dim), stride)
    constants = ((position, emit.index(number)) for position, number in numbers)
    return emit.aggregate(emit.type(type_), chain([((ALLOCATED,), value), ((ALIGNED,), value)], constants))


def _returned_bare(emit: Emitter, value: ir.Value) -> ir.Value:
    """The allocated pointer, which the caller may free, unless the data may start elsewhere."""
    source = ir.viewed_buffer(value).defining_op
    is_plain = (
        isinstance(source, memref.Alloc) and not source.alignment and ir.is_numeric(source.memref.type.element_type)
    )
    return emit.member(emit[value], ALLOCATED if is_plain else ALIGNED)


def _positions(emit: Emitter, type_: ir.Type) -> list[tuple[int, ...]]:
    """A type of a user's that becomes a memref is passed as one."""
    if _is_bare(type_):
        return [(ALIGNED,)]
    converted = emit.new.type(type_)
    return field_positions(converted if isinstance(converted, ir.BaseMemRefType) else type_)


def _field_types(emit: Emitter, type_: ir.Type) -> list[ir.Type]:
    lowered = emit.type(type_)
    return [member_type(lowered, position) if position else lowered for position in _positions(emit, type_)]


def _fields(emit: Emitter, value: ir.Value, type_: ir.Type) -> list[ir.Value]:
    return [emit.member(value, *position) for position in _positions(emit, type_)]


def _result_type(emit: Emitter, results: Sequence[ir.Type]) -> ir.Type | None:
    lowered = tuple(_field_types(emit, type_)[0] if _is_bare(type_) else emit.type(type_) for type_ in results)
    return llvm.StructType(lowered) if len(lowered) > 1 else lowered[0] if lowered else None


def _unless_empty(dictionaries: Sequence[ir.DictionaryAttr]) -> _Dictionaries:
    return tuple(dictionaries) if any(dictionary.entries for dictionary in dictionaries) else None


def _spread(emit: Emitter, dictionaries: _Dictionaries, types: Sequence[ir.Type]) -> _Dictionaries:
    """The attributes of a memref fit none of its fields, and are dropped."""
    spread: list[ir.DictionaryAttr] = []
    for dictionary, type_ in zip(dictionaries or (), types, strict=False):
        count = len(_positions(emit, type_))
        spread += [dictionary] if count == 1 else [_NO_ATTRIBUTES] * count
    return _unless_empty(spread)


def _is_variadic(function: ir.Operation | None) -> bool:
    if isinstance(function, llvm.Func):
        return function.function_type.is_variadic
    return function is not None and function.attribute(_VARIADIC) is ir.IntegerAttr(1, ir.i1)


def _receive(emit: Emitter, entry: ir.Block) -> None:
    """Replace each argument with its fields, and put them together again."""
    old = list(entry.arguments)
    emit.rewriter.position_at_start(entry)
    for argument in old:
        fields = [entry.add_argument(type_, argument.location) for type_ in _field_types(emit, argument.type)]
        if argument.has_uses():
            members = zip(_positions(emit, argument.type), fields, strict=True)
            is_bare = _is_bare(argument.type)
            whole = (
                _from_bare(emit, fields[0], argument.type)
                if is_bare
                else emit.aggregate(emit.type(argument.type), members)
            )
            emit.rewriter.replace_uses(argument, emit.new.cast(whole, argument.type))
    entry.erase_arguments(range(len(old)))


@conversion.lower()
def lower_function(op: func.Func, emit: Emitter) -> list[ir.Value] | None:
    old, rewriter = op.function_type, emit.rewriter
    unreached = unreached_blocks(op)[1:]
    if emit.declines_types([*old.inputs, *old.results, *(t for block in unreached for t in block.argument_types)]):
        return None
    _require_static(op, [*old.inputs, *old.results])
    attributes = dict(op.attributes)
    if C_INTERFACE in attributes and _is_variadic(op):
        raise op.error("cannot have a C interface, as it is variadic")
    if C_INTERFACE in attributes and C_PREFIX + op.sym_name in emit.symbols:
        raise op.error(f"cannot have a C interface, as the name '@{C_PREFIX}{op.sym_name}' is taken")
    linkage = attributes.pop("llvm.linkage", None)
    attributes.pop(_VARIADIC, None)
    inputs = tuple(field for type_ in old.inputs for field in _field_types(emit, type_))
    signature = llvm.FunctionType(_result_type(emit, old.results) or llvm.void, inputs, _is_variadic(op))
    with rewriter.keep_position():
        for block in unreached:
            lower_arguments(emit, block)
        if not op.body.is_empty:
            _receive(emit, op.body.entry)
    function = llvm.Func(
        op.sym_name,
        signature,
        op.body.take_blocks(),
        op.sym_visibility,
        _spread(emit, op.arg_attrs, old.inputs),
        op.res_attrs if len(old.results) == 1 else None,
        no_inline=op.no_inline,
    )
    rewriter.insert(function.set_attributes(attributes | ({} if linkage is None else {"linkage": linkage})))
    if C_INTERFACE in attributes and not uses_bare_pointers.get():
        with rewriter.keep_position():
            _add_c_interface(emit, op, function)
    return []


def _add_c_interface(emit: Emitter, op: func.Func, function: llvm.Func) -> None:
    """Add the function that C sees, which takes descriptors, and a struct for the results, by address."""
    name, old, rewriter = C_PREFIX + op.sym_name, op.function_type, emit.rewriter
    result = _result_type(emit, old.results)
    result_in_memory = result if isinstance(result, llvm.StructType) else None
    returned = None if result_in_memory else result
    by_address = [len(_positions(emit, type_)) > 1 for type_ in old.inputs]
    inputs = [llvm.ptr if indirect else emit.type(t) for t, indirect in zip(old.inputs, by_address, strict=True)]
    arg_attrs = list(op.arg_attrs or [_NO_ATTRIBUTES] * len(inputs))
    if result_in_memory:
        inputs, arg_attrs = [llvm.ptr, *inputs], [_NO_ATTRIBUTES, *arg_attrs]
    interface = llvm.Func(
        name,
        llvm.FunctionType(returned or llvm.void, tuple(inputs)),
        sym_visibility=op.sym_visibility,
        arg_attrs=_unless_empty(arg_attrs),
        res_attrs=function.res_attrs if returned else None,
    )
    emit.symbols[name] = rewriter.insert(interface.set_attributes(function.attributes))

    is_defined_in_c = function.body.is_empty
    caller = function if is_defined_in_c else interface
    caller.body.append(ir.Block(caller.function_type.inputs, op.location))
    rewriter.position_at_end(caller.body.entry)
    received = iter(caller.body.arguments)
    passed: list[ir.Value] = []
    if is_defined_in_c:
        function.linkage = llvm.Linkage.private
        if result_in_memory:
            passed.append(emit(llvm.Alloca(emit.index(1), result_in_memory)))
        for type_, indirect in zip(old.inputs, by_address, strict=True):
            whole = emit.aggregate(emit.type(type_), zip(_positions(emit, type_), received, strict=False))
            passed.append(emit.on_stack(whole) if indirect else whole)
        call = rewriter.insert(llvm.Call(name, passed, returned))
        rewriter.insert(llvm.Return(llvm.Load(passed[0], result_in_memory) if result_in_memory else call.result))
        return
    slot = next(received) if result_in_memory else None
    for type_, indirect, argument in zip(old.inputs, by_address, received, strict=True):
        passed += _fields(emit, emit(llvm.Load(argument, emit.type(type_))) if indirect else argument, type_)
    call = rewriter.insert(llvm.Call(op.sym_name, passed, result, cconv=function.cconv))
    if slot is not None:
        rewriter.insert(llvm.Store(call.results[0], slot))
    rewriter.insert(llvm.Return(call.result if returned else None))


def _relocated(emit: Emitter, value: ir.Value, type_: ir.Type, *, to_heap: bool) -> ir.Value:
    """An unranked memref points into a stack frame, so it is returned by way of the heap."""
    if not isinstance(type_, ir.UnrankedMemRefType):
        return value
    unranked = Unranked(emit, value, type_)
    size = unranked.byte_count()
    copy = emit.call("malloc", [size], llvm.ptr).results[0] if to_heap else emit(llvm.Alloca(size, ir.i8, alignment=8))
    emit.copy_bytes(copy, unranked.contents, size)
    if not to_heap:
        emit.call("free", [unranked.contents])
    return pack_unranked(emit, unranked.rank, copy)


@conversion.lower()
def lower_return(op: func.Return, emit: Emitter) -> ir.Operation | None:
    if isinstance(op.parent_op, func.Func):
        return emit.decline("its function is not lowered")
    values = [
        _returned_bare(emit, value) if _is_bare(value.type) else _relocated(emit, emit[value], value.type, to_heap=True)
        for value in op.values
    ]
    if len(values) > 1:
        type_ = llvm.StructType(tuple(value.type for value in values))
        values = [emit.aggregate(type_, [((number,), value) for number, value in enumerate(values)])]
    return llvm.Return(*values).set_attributes(op.attributes)


@conversion.lower()
def lower_call(op: func.Call | func.CallIndirect, emit: Emitter) -> list[ir.Value]:
    _require_static(op, [*op.operand_types, *op.result_types])
    passed = [field for argument in op.arguments for field in _fields(emit, emit[argument], argument.type)]
    result = _result_type(emit, op.result_types)
    if isinstance(op, func.Call):
        call = llvm.Call(op.callee, passed, result, no_inline=op.no_inline)
        if _is_variadic(emit.symbols.get(op.callee)):
            call.var_callee_type = llvm.FunctionType(result or llvm.void, tuple(call.operand_types), True)
    else:
        call = llvm.Call(None, [emit[op.callee], *passed], result)
    emit.rewriter.insert(call.set_attributes(op.attributes))
    count = len(op.results)
    values = [emit.member(call.results[0], number) for number in range(count)] if count > 1 else call.results
    returned = zip(values, op.result_types, strict=True)
    return [_relocated(emit, _from_bare(emit, value, type_), type_, to_heap=False) for value, type_ in returned]


@conversion.lower()
def lower_function_reference(op: func.Constant, emit: Emitter) -> ir.Operation:
    return llvm.AddressOf(op.value)
