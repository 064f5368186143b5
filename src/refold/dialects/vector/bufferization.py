"""How transfers, gathers and scatters on tensors come to work on buffers."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import vector
from refold.dialects.bufferization.models import Exit, SameOpOnBuffers, rebuilt
from refold.dialects.vector.masks import masking_op
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts, is_tensor

ir.implements(Bufferizable, vector.Yield)(Exit)


@ir.implements(Bufferizable, vector.TransferRead, vector.Gather)
class _Read(SameOpOnBuffers):
    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return False

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return ()


@ir.implements(Bufferizable, vector.TransferWrite)
class _TransferWrite(SameOpOnBuffers):
    op: vector.TransferWrite

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        """Unless it overwrites every element."""
        op, base = self.op, self.op.base.type
        if op.mask is not None or masking_op(op) or not base.has_static_shape:
            return True
        written = dict(zip(op.permutation_map.dim_positions, op.vector_type.shape, strict=False))
        is_short = any(size > written.get(dim, 1) for dim, size in enumerate(base.shape))
        return is_short or any(ir.constant(index) != 0 for index in op.indices)


@ir.implements(Bufferizable, vector.Scatter)
class _Scatter(SameOpOnBuffers):
    def updated_operands(self) -> Sequence[ir.Use]:
        return [self.op.uses[0]]

    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return True

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(result) for result in self.op.results]

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return buffers.buffer_type(self.op.base)


@ir.implements(Bufferizable, vector.Mask)
class _Mask(Bufferizable):
    op: vector.Mask

    def repeats(self, region: ir.Region) -> bool:
        return False

    def updated(self, result: ir.Value) -> ir.Value:
        """The tensor from outside whose buffer `result` is."""
        yielded, masked = self.op.body.entry.terminator.operand(result.index), self.op.masked_op
        is_update = isinstance(masked, vector.TransferWrite | vector.Scatter) and yielded.defining_op is masked
        return masked.base if is_update else yielded  # type: ignore[union-attr]

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return buffers.buffer_type(self.updated(tensor))

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw, end = self.op, buffers.rewriter, self.op.body.entry.terminator
        updated = {result: buffers.buffer(self.updated(result)) for result in op.results if is_tensor(result)}
        rw.update(end, values=[end.operand(result.index) for result in op.results if result not in updated])
        others = iter(rw.insert(rebuilt(op, op.operands, end.operand_types)).results)
        buffers.replace(op, [updated.get(result) or next(others) for result in op.results])
