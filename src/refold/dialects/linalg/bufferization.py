"""Structured ops take buffers as they take tensors."""

import refold.extend as ir
from refold.dialects import linalg
from refold.dialects.bufferization.models import SameOpOnBuffers
from refold.dialects.linalg.base import shape_of
from refold.extend import Bufferizable, TensorFacts


@ir.implements(Bufferizable, linalg.Structured)
class _Structured(SameOpOnBuffers):
    op: linalg.Structured

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        """An output that the loops do not cover, such as one with only its diagonal set, keeps some elements."""
        op = self.op
        if op.reads(use) or use.index < len(op.inputs):
            return op.reads(use)
        return not op.indexing_maps[use.index].is_projected_permutation(allow_zeros=_zeros_cover(op, use))

    def is_elementwise_on(self, first: ir.Use, second: ir.Use) -> bool:
        maps = self.op.indexing_maps
        return self.op.is_all_parallel and maps[first.index].is_identity and maps[second.index].is_identity


def _zeros_cover(op: linalg.Structured, use: ir.Use) -> bool:
    return all(shape_of(use.value.type)[dim] == 1 for dim in op.indexing_maps[use.index].broadcast_results)


@ir.implements(Bufferizable, linalg.Softmax)
class _Softmax(SameOpOnBuffers):
    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return use.index == 0
