"""How global tensors become global buffers."""

import refold.extend as ir
from refold.dialects import memref, ml_program
from refold.dialects.ml_program.ops import Access
from refold.extend import BufferBuilder, Bufferizable, TensorFacts


@ir.implements(Bufferizable, ml_program.Global, when=lambda op: isinstance(op.type, ir.TensorType))
class _Global(Bufferizable):
    op: ml_program.Global

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        assert isinstance(op.type, ir.TensorType)
        type_ = buffers.plain_type(op.type)
        if not isinstance(type_, ir.MemRefType) or not type_.has_static_shape:
            raise op.error("needs a static shape to become a buffer")
        value = None if isinstance(op.value, ml_program.ExternAttr) else op.value or ir.unit
        buffers.rewriter.insert(memref.Global(op.sym_name, type_, value, op.sym_visibility, not op.is_mutable))
        buffers.replace(op, [])


def _buffer_of(op: Access, type_: ir.ShapedType, buffers: BufferBuilder) -> ir.Value:
    if op.global_name.nested:
        raise op.error("cannot be bufferized: it names a global of another module")
    return buffers.rewriter.value(memref.GetGlobal(op.global_name.root, buffers.plain_type(type_)))


@ir.implements(Bufferizable, ml_program.GlobalLoad, ml_program.GlobalLoadConst)
class _Load(Bufferizable):
    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        return False

    def may_be_overwritten(self) -> bool:
        """Whether a store may come while the tensor is in use. One that leaves the block may."""
        op, waiting = self.op, set(self.op.result.users)
        if isinstance(op, ml_program.GlobalLoadConst):
            return False
        while waiting and (op := op.next) is not None:
            if op in waiting and any(map(ir.is_tensor, op.results)):
                waiting.update(user for result in op.results if ir.is_tensor(result) for user in result.users)
            if op in waiting and (op.definition.is_terminator or isinstance(op, ir.Call)):
                return True
            waiting.discard(op)
            if waiting and any(isinstance(inner, ir.Call | ml_program.GlobalStore) for inner in op.walk()):
                return True
        return bool(waiting)

    def bufferize(self, buffers: BufferBuilder) -> None:
        buffer = _buffer_of(self.op, self.op.type, buffers)
        buffers.replace(self.op, [buffers.copy_of(buffer) if self.may_be_overwritten() else buffer])


@ir.implements(Bufferizable, ml_program.GlobalStore)
class _Store(Bufferizable):
    def bufferize(self, buffers: BufferBuilder) -> None:
        source = buffers.buffer(self.op.value)
        buffers.rewriter.insert(memref.Copy(source, _buffer_of(self.op, source.type, buffers)))
        buffers.replace(self.op, [])
