"""How loops and conditionals carry buffers in the place of tensors."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import scf
from refold.dialects.bufferization.models import Exit, Structure
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts, is_tensor

ir.implements(Bufferizable, scf.If, scf.IndexSwitch, scf.ExecuteRegion)(Structure)
ir.implements(Bufferizable, scf.Yield, scf.Condition)(Exit)


def _tensor_uses(uses: Sequence[ir.Use]) -> list[tuple[int, ir.Use]]:
    return [(index, use) for index, use in enumerate(uses) if is_tensor(use.value)]


def _foreign_yields(yielded: Sequence[ir.Use], own: Sequence[ir.Value], facts: TensorFacts) -> list[ir.Use]:
    """What a body passes on that is neither in the buffer of its own argument, nor in a new one of its own.

    The next iteration updates it in place, which nothing else may see.
    """
    foreign, kept = [], list[ir.Value]()
    for index, use in _tensor_uses(yielded):
        body = use.owner.parent_region
        assert body is not None
        others = [alias for alias in facts.aliases_of(use.value) if alias not in own[index : index + 1]]
        is_shared = any(not body.contains(alias.region) or alias in body.arguments for alias in others)
        if is_shared or not facts.is_writable(use.value) or any(facts.may_alias(use.value, each) for each in kept):
            foreign.append(use)
        else:
            kept.append(use.value)
    return foreign


def _moved_yields(yielded: Sequence[ir.Use], own: Sequence[ir.Value], facts: TensorFacts) -> list[ir.Use]:
    return [use for i, use in _tensor_uses(yielded) if i >= len(own) or not facts.are_equivalent(use.value, own[i])]


class _Loop(Structure):
    """A loop takes over the buffers of its operands, so its body is analyzed as if they were its own."""

    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return True


@ir.implements(Bufferizable, scf.For)
class _For(_Loop):
    op: scf.For

    def carried_index(self, use: ir.Use) -> int:
        return use.index - (len(self.op.uses) - len(self.op.results))

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return not self.op.trip_count() or facts.is_read(self.op.iter_args[self.carried_index(use)])

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        index = self.carried_index(use)
        is_same = facts.are_equivalent(self.op.iter_args[index], self.op.body.terminator.operand(index))
        return [BufferAlias(self.op.results[index], is_same, is_same)]

    def operands_to_copy(self, facts: TensorFacts) -> Sequence[ir.Use]:
        return _foreign_yields(self.op.body.terminator.uses, self.op.iter_args, facts)

    def reallocated_operands(self, facts: TensorFacts) -> Sequence[ir.Use]:
        return _moved_yields(self.op.body.terminator.uses, self.op.iter_args, facts)


@ir.implements(Bufferizable, scf.While)
class _While(_Loop):
    op: scf.While

    def moved(self, facts: TensorFacts) -> tuple[list[ir.Use], list[ir.Use]]:
        """Among the operands of the condition, and among those of the yield."""
        op = self.op
        return (
            _moved_yields(op.condition_op.uses[1:], op.before.arguments, facts),
            _moved_yields(op.yield_op.uses, op.after.arguments, facts),
        )

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        op, index = self.op, use.index
        if index >= len(op.results) or op.results[index].type is not use.value.type:
            return ()
        before, after = self.moved(facts)
        is_same = op.condition_op.uses[index + 1] not in before and op.yield_op.uses[index] not in after
        return [BufferAlias(op.results[index], is_same, is_same)]

    def operands_to_copy(self, facts: TensorFacts) -> Sequence[ir.Use]:
        op = self.op
        return [*self.moved(facts)[0], *_foreign_yields(op.yield_op.uses, op.after.arguments, facts)]

    def reallocated_operands(self, facts: TensorFacts) -> Sequence[ir.Use]:
        return [use for uses in self.moved(facts) for use in uses]


@ir.implements(Bufferizable, scf.Forall)
class _Forall(_Loop):
    op: scf.Forall

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(self.op.results[use.index - len(self.op.uses)])]

    def repeats(self, region: ir.Region) -> bool:
        bounds = [list(map(ir.constant_index, dimension)) for dimension in self.op.dimensions]
        return any(low is None or high is None or step is None or low + step < high for low, high, step in bounds)

    def is_parallel(self, region: ir.Region) -> bool:
        return self.repeats(region)

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return buffers.buffer_type(self.op.shared_outs[tensor.index - (0 if tensor.defining_op else self.op.rank)])

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw = self.op, buffers.rewriter
        shared = [buffers.buffer(value) for value in op.shared_outs]
        for argument, buffer in zip(op.output_args, shared, strict=True):
            buffers.retype(argument, buffer.type)
            rw.replace_uses(argument, buffer)
        op.body.erase_arguments([argument.index for argument in op.output_args])
        loop = scf.Forall.build(op.dimensions, region=op.region.take_blocks(), location=op.location)
        loop.mapping = op.mapping
        rw.insert(loop.set_attributes(op.attributes))
        buffers.replace(op, shared)
