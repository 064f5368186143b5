"""How the dialect's own ops on tensors become ops on buffers."""

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.bufferization import AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor
from refold.dialects.bufferization.copies import cast_or_copy, dynamic_sizes
from refold.dialects.bufferization.one_shot.buffer_types import memref_like
from refold.extend import BufferBuilder, Bufferizable, TensorFacts


@ir.implements(Bufferizable, AllocTensor)
class _AllocTensor(Bufferizable):
    op: AllocTensor

    def has_contents(self, result: ir.Value) -> bool:
        return self.op.copy is not None

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        if self.op.memory_space is not None:
            return memref_like(tensor.type, self.op.memory_space)
        return buffers.plain_type(tensor.type, self.op.copy)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw = self.op, buffers.rewriter
        if not op.has_uses():
            return rw.erase(op)
        source = None if op.copy is None else buffers.buffer(op.copy)
        sizes = op.dynamic_sizes if source is None else dynamic_sizes(rw, source)
        buffer = buffers.allocate(self.buffer_type(op.result, buffers), sizes)
        if source is not None:
            rw.insert(memref.Copy(source, buffer))
        return buffers.replace(op, [buffer])


@ir.implements(Bufferizable, DeallocTensor)
class _DeallocTensor(Bufferizable):
    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return False

    def bufferize(self, buffers: BufferBuilder) -> None:
        buffers.rewriter.insert(memref.Dealloc(buffers.buffer(self.op.tensor)))
        buffers.replace(self.op, [])


@ir.implements(Bufferizable, MaterializeInDestination)
class _MaterializeInDestination(Bufferizable):
    op: MaterializeInDestination

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return use.index == 0

    def must_be_in_place(self, use: ir.Use) -> bool:
        return use.index == 1

    def is_elementwise_on(self, first: ir.Use, second: ir.Use) -> bool:
        return True

    def inserted_part(self) -> tuple[ir.Use, ir.Use]:
        return self.op.uses[0], self.op.uses[1]

    def is_inserted_part(self, tensor: ir.Value) -> bool:
        return tensor is self.op.dest and tensor.defining_op is not None

    def bufferize(self, buffers: BufferBuilder) -> None:
        source, dest = map(buffers.buffer, self.op.operands)
        buffers.rewriter.insert(memref.Copy(source, dest))
        buffers.replace(self.op, [dest] * len(self.op.results))


@ir.implements(Bufferizable, ToTensor)
class _ToTensor(Bufferizable):
    op: ToTensor

    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        return self.op.writable

    def bufferize(self, buffers: BufferBuilder) -> None:
        """Asking for the buffer has the op erased once nothing needs the tensor."""
        buffers.buffer(self.op.result)


@ir.implements(Bufferizable, ToBuffer)
class _ToBuffer(Bufferizable):
    op: ToBuffer

    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return not self.op.read_only

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        if not ir.is_tensor(op.tensor) or isinstance(op.tensor.defining_op, ToTensor):
            buffers.replace(op, [cast_or_copy(buffers.rewriter, buffers.buffer(op.tensor), op.type, buffers.alignment)])
