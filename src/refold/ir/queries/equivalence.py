"""Whether ops and regions do the same, locations aside."""

from __future__ import annotations

from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value


def same_shell(first: Operation, second: Operation) -> bool:
    """Whether two ops agree in all but their operands' identity, their successors and what their regions hold."""
    return (
        first.definition is second.definition
        and first.properties == second.properties
        and first.attributes == second.attributes
        and first.result_types == second.result_types
        and len(first.uses) == len(second.uses)
        and len(first.regions) == len(second.regions)
        and len(first.successors) == len(second.successors)
    )


def equivalent_regions(first: Region, second: Region) -> bool:
    """Whether they differ only in the names of what they define."""
    values: dict[Value, Value] = {}
    blocks: dict[Block, Block] = {}
    ops: list[tuple[Operation, Operation]] = []
    pending = [(first, second)]
    while pending:
        ours, theirs = pending.pop()
        if len(ours.blocks) != len(theirs.blocks):
            return False
        for block, other_block in zip(ours.blocks, theirs.blocks, strict=True):
            if block.argument_types != other_block.argument_types or len(block.ops) != len(other_block.ops):
                return False
            blocks[block] = other_block
            values.update(zip(block.arguments, other_block.arguments, strict=True))
            for op, other in zip(block.ops, other_block.ops, strict=True):
                if not same_shell(op, other):
                    return False
                values.update(zip(op.results, other.results, strict=True))
                pending.extend(zip(op.regions, other.regions, strict=True))
                ops.append((op, other))
    return all(_same_references(op, other, values, blocks) for op, other in ops)


def _same_references(op: Operation, other: Operation, values: dict[Value, Value], blocks: dict[Block, Block]) -> bool:
    operands = [values.get(value, value) for value in op.operands]
    if operands != other.operands and not (op.definition.is_commutative and operands[::-1] == other.operands):
        return False
    return tuple([blocks.get(block, block) for block in op.successors]) == other.successors
