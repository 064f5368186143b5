"""Branches and calls."""

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.common.execution import switch_successor
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.dialects.llvm.interpretation.memory import allocate_on_stack
from refold.extend import (
    POISON,
    Frame,
    RuntimeValue,
    UndefinedBehaviorError,
    UnsupportedError,
    interprets,
    is_ruled_out,
)


@interprets(llvm.Br)
def br(op: llvm.Br, frame: Frame) -> int:
    return 0


@interprets(llvm.CondBr)
def cond_br(op: llvm.CondBr, frame: Frame) -> int:
    return 0 if frame.defined(op.condition) else 1


@interprets(llvm.Switch)
def switch(op: llvm.Switch, frame: Frame) -> int:
    return switch_successor(frame.defined(op.value), op.case_values)


@interprets(llvm.Unreachable)
def unreachable(op: llvm.Unreachable, frame: Frame) -> None:
    raise UndefinedBehaviorError("it was reached")


@interprets(llvm.Resume)
def resume(op: llvm.Resume, frame: Frame) -> None:
    raise UnsupportedError("exceptions")


def _callee(op: llvm.Call | llvm.Invoke, frame: Frame) -> llvm.Func:
    target, functions = op.call_target, AddressSpace.of(op, frame.interpreter).functions
    callee = functions.get(frame.defined(target)) if isinstance(target, ir.Value) else frame.symbol(op, target)
    if callee is None:
        raise UndefinedBehaviorError("the pointer is not that of a function")
    if not isinstance(callee, llvm.Func):
        raise UnsupportedError(f"calling '{callee.name}'")
    signature, passed = callee.function_type, tuple(argument.type for argument in op.call_arguments)
    fixed = passed[: len(signature.inputs)] if signature.is_variadic else passed
    if (fixed, op.result_types) != (signature.inputs, signature.results):
        raise UndefinedBehaviorError(f"@{callee.sym_name} has the type '{signature}'")
    return callee


@interprets(llvm.Call)
def call(op: llvm.Call | llvm.Invoke, frame: Frame) -> list[RuntimeValue]:
    callee, arguments, depth = _callee(op, frame), frame.all(op.call_arguments), len(frame.stack)
    if not callee.is_declaration:
        del arguments[len(callee.function_type.inputs) :]
        for index, attributes in enumerate(callee.arg_attrs or ()):
            if isinstance(copied := attributes.get("llvm.byval"), ir.TypeAttr):
                space = AddressSpace.of(op, frame.interpreter)
                data = space.read(frame.defined(op.call_arguments[index]), space.size(copied.value))
                arguments[index] = allocate_on_stack(len(data), None, space, frame)
                space.write(arguments[index], data)
    results = frame.interpreter.invoke(callee, arguments, op)
    frame.release_stack(depth)
    if isinstance(op, llvm.Call) and op.fastmath and results:
        numbers = zip([*results, *arguments], [*op.results, *op.call_arguments], strict=False)
        if any(is_ruled_out(op.fastmath, value.type, [number]) for number, value in numbers):
            return [POISON]
    return results


@interprets(llvm.Invoke)
def invoke(op: llvm.Invoke, frame: Frame) -> int:
    """Nothing that the interpreter can run throws."""
    frame.values.update(zip(op.results, call(op, frame), strict=True))
    return 0
