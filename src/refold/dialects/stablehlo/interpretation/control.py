"""Running control flow, calls and tuples."""

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.calls import assertion_message, callee_of, is_annotation
from refold.dialects.stablehlo.interpretation.shapes import integers
from refold.extend import Frame, RuntimeValue, interprets


@interprets(hlo.If)
def if_(op: hlo.If, frame: Frame) -> list[RuntimeValue]:
    return frame.run(op.true_branch if integers(frame, op.pred)[0] else op.false_branch)


@interprets(hlo.Case)
def case(op: hlo.Case, frame: Frame) -> list[RuntimeValue]:
    [index] = integers(frame, op.index)
    return frame.run(op.branches[index if 0 <= index < len(op.branches) else -1])


@interprets(hlo.While)
def while_(op: hlo.While, frame: Frame) -> list[RuntimeValue]:
    carried, [condition] = frame.all(op.inits), op.cond.entry.terminator.operands
    while frame.run(op.cond, carried) and integers(frame, condition)[0]:
        carried = frame.run(op.body, carried)
    return carried


@interprets(hlo.OptimizationBarrier)
def barrier(op: hlo.OptimizationBarrier, frame: Frame) -> list[RuntimeValue]:
    return frame.all(op.inputs)


@interprets(hlo.Tuple)
def tuple_(op: hlo.Tuple, frame: Frame) -> RuntimeValue:
    return ir.Aggregate(frame.all(op.members))


@interprets(hlo.GetTupleElement)
def member(op: hlo.GetTupleElement, frame: Frame) -> RuntimeValue:
    return frame.defined(op.input).members[op.index]


@interprets(hlo.CustomCall, hlo.Composite)
def call(op: hlo.CustomCall | hlo.Composite, frame: Frame) -> list[RuntimeValue]:
    if isinstance(op, hlo.CustomCall) and is_annotation(op):
        return frame.all(op.inputs)
    if isinstance(op, hlo.CustomCall) and (message := assertion_message(op)) is not None:
        holds, *sizes = (integers(frame, value) for value in op.inputs)
        if holds[0]:
            return []
        for number, size in enumerate(sizes):
            message = message.replace(f"{{{number}}}", ", ".join(map(str, size)))
        raise ir.AbortError(message)
    return frame.interpreter.invoke(callee_of(op, frame.interpreter.symbols), frame.all(op.inputs), op)
