"""What the models of `Bufferizable` in several dialects share."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.common.value_flow import flows_from
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts, is_tensor


class View(Bufferizable):
    """An op whose result is all of its first operand, which it does not read."""

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return use.index > 0

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(self.op.results[0])] if use.index == 0 else ()


class SameOpOnBuffers(Bufferizable):
    """An op that takes memrefs as well as tensors, and then has no results for its destinations."""

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        operands = [buffers.buffer(value) for value in op.operands]
        if not any(map(is_tensor, op.results)):
            for use, buffer in zip(op.uses, operands, strict=True):
                buffers.rewriter.set_operand(use, buffer)
            return
        buffers.rewriter.insert(rebuilt(op, operands, []))
        buffers.replace(op, [operands[use.index] for use in self.updated_operands()])

    def updated_operands(self) -> Sequence[ir.Use]:
        """For each result, the operand whose buffer it is."""
        destinations: Sequence[ir.Use] = self.op.destinations
        return destinations


def rebuilt(op: ir.Operation, operands: Sequence[ir.Value], types: Sequence[ir.Type]) -> ir.Operation:
    """A new op with the properties and the attributes of `op`, which loses its regions to it."""
    regions = [region.take_blocks() for region in op.regions]
    new = op.definition.create(operands, types, regions, op.successors, op.location)
    new.properties = op.properties
    return new.set_attributes(op.attributes)


def pass_buffers(source: ir.Operation, parent: ir.Operation | None, buffers: BufferBuilder) -> None:
    """Convert the operands that `source` passes on, each to the type of what it becomes."""
    for use, target in list(flows_from(source, parent)):
        if isinstance(target.type, ir.TensorType | ir.BaseMemRefType):
            buffers.convert_operand(use, buffers.buffer_type(target))


class Structure(Bufferizable):
    """An op whose results and block arguments are just what control flow passes to them."""

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
        types = {value: buffers.buffer_type(value) for value in (*arguments, *op.results) if is_tensor(value)}
        for value, type_ in types.items():
            buffers.retype(value, type_)
        pass_buffers(op, op, buffers)
        buffers.rewriter.modified(op)

    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        """If what flows in is not, that is an alias, or gets copied."""
        return True


class Exit(Bufferizable):
    """The terminator of a `Structure`. What a loop passes on is the loop's to describe."""

    def bufferize(self, buffers: BufferBuilder) -> None:
        pass_buffers(self.op, self.op.parent_op, buffers)

    def must_be_in_place(self, use: ir.Use) -> bool:
        return True

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        parent = self.op.parent_op
        if isinstance(parent, ir.Loop):
            return ()
        is_only_exit = len(parent.regions) == 1 and parent.regions[0].has_one_block
        return [BufferAlias(parent.results[use.index], is_certain=is_only_exit)]
