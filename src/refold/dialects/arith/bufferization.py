"""How constants and selections of tensors become buffers."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.bufferization.copies import cast_to, dynamic_sizes
from refold.dialects.bufferization.one_shot.buffer_types import joined_type
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts


@ir.implements(Bufferizable, arith.Constant)
class _Constant(Bufferizable):
    op: arith.Constant

    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        return False

    def bufferize(self, buffers: BufferBuilder) -> None:
        type_ = self.buffer_type(self.op.result, buffers)
        assert isinstance(type_, ir.MemRefType)
        buffers.replace(self.op, [buffers.constant(self.op, self.op.value, type_)])


@ir.implements(Bufferizable, arith.Select, when=lambda op: op.condition.type is ir.i1)
class _Select(Bufferizable):
    op: arith.Select

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return False

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(self.op.result, is_certain=False)]

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return joined_type(self.op, buffers.buffer_type(self.op.true_value), buffers.buffer_type(self.op.false_value))

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw, type_ = self.op, buffers.rewriter, self.buffer_type(self.op.result, buffers)
        if_true, if_false = (cast_to(rw, buffers.buffer(value), type_) for value in op.operands[1:])
        buffers.replace(op, [rw.value(arith.Select(op.condition, if_true, if_false))])


@ir.implements(Bufferizable, arith.IndexCast, when=lambda op: isinstance(op.type, ir.RankedTensorType))
class _IndexCast(Bufferizable):
    def bufferize(self, buffers: BufferBuilder) -> None:
        from refold.dialects import linalg  # constants and selections do without it

        op, rw, source = self.op, buffers.rewriter, buffers.buffer(self.op.operand(0))
        buffer = buffers.allocate(buffers.plain_type(op.type), dynamic_sizes(rw, source, op.type))
        element = op.type.element_type
        rw.insert(linalg.Map.build([source], buffer, lambda _, x, old: arith.IndexCast(x, element), rw.location))
        buffers.replace(op, [buffer])
