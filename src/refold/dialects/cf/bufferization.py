"""How branches pass buffers in the place of tensors."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import cf
from refold.dialects.bufferization.models import pass_buffers
from refold.dialects.common.value_flow import flows_from
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts


@ir.implements(Bufferizable, cf.Br, cf.CondBr, cf.Switch)
class _Branch(Bufferizable):
    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return False

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(target, is_certain=False) for passed, target in flows_from(self.op, None) if passed is use]

    def bufferize(self, buffers: BufferBuilder) -> None:
        pass_buffers(self.op, None, buffers)
