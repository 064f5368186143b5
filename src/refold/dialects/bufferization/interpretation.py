"""Running the bufferization dialect."""

import refold.extend as ir
from refold.dialects import bufferization
from refold.dialects.common import execution
from refold.extend import Array, Frame, MemRef, RuntimeValue, UndefinedBehaviorError, interprets


@interprets(bufferization.AllocTensor)
def alloc_tensor(op: bufferization.AllocTensor, frame: Frame) -> RuntimeValue:
    if op.copy is not None:
        return frame[op.copy]
    element = ir.poison_of(op.result.type.element_type, frame.interpreter.vscale)
    return Array.splat(execution.sizes_of(op.result.type, op.dynamic_sizes, frame), element)


@interprets(bufferization.DeallocTensor)
def dealloc_tensor(op: bufferization.DeallocTensor, frame: Frame) -> None:
    """A tensor is a value here, and holds no memory."""


@interprets(bufferization.MaterializeInDestination)
def materialize_in_destination(op: bufferization.MaterializeInDestination, frame: Frame) -> list[RuntimeValue]:
    source = frame.array(op.source)
    if not op.results:
        frame.memref(op.dest).fill(source)
        return []
    if source.shape != frame.array(op.dest).shape:
        raise UndefinedBehaviorError("the source and the destination differ in their sizes")
    return [source]


@interprets(bufferization.ToTensor)
def to_tensor(op: bufferization.ToTensor, frame: Frame) -> Array:
    return frame.memref(op.buffer).contents()


@interprets(bufferization.ToBuffer)
def to_buffer(op: bufferization.ToBuffer, frame: Frame) -> MemRef:
    """The buffer belongs to the tensor, so it is not the program's to free."""
    return MemRef.holding(op.buffer.type, frame.array(op.tensor), ir.CONSTANT if op.read_only else ir.GLOBAL)


@interprets(bufferization.Clone)
def clone(op: bufferization.Clone, frame: Frame) -> MemRef:
    return ir.allocated_by(op, MemRef.holding(op.output.type, frame.memref(op.input).contents()), frame.interpreter)


@interprets(bufferization.Dealloc)
def dealloc(op: bufferization.Dealloc, frame: Frame) -> list[RuntimeValue]:
    owned = dict.fromkeys(frame.memref(view).buffer for view, condition in op.candidates if frame.defined(condition))
    retained = [frame.memref(view).buffer for view in op.retained]
    for buffer in owned:
        if buffer not in retained:
            buffer.free()
    return [int(buffer in owned) for buffer in retained]
