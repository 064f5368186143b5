"""Aggressive region simplification: merging blocks that do the same, and dropping arguments that never vary."""

from __future__ import annotations

from refold.interfaces.control_flow import Branch
from refold.ir.core.base import Type
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.fields import OPTIONAL
from refold.ir.editing.rewriter import Rewriter
from refold.rewriting.regions import regions_in

_Shape = tuple[object, ...]


def merge_blocks(root: Region, rewriter: Rewriter) -> None:
    regions = [region for region in regions_in(root) if region.first is not region.last]
    for region in regions:
        while _merge_alike_blocks(region, rewriter):
            pass
    for region in regions:
        for block in region.blocks[1:]:
            _drop_unvarying_arguments(block, rewriter)


def _merge_alike_blocks(region: Region, rewriter: Rewriter) -> bool:
    by_successors: dict[tuple[Block, ...], list[Block]] = {}
    for block in region.blocks[1:]:
        by_successors.setdefault(block.successors, []).append(block)
    before = rewriter.changes
    for candidates in by_successors.values():
        if len(candidates) > 1:
            by_shape: dict[_Shape, list[Block]] = {}
            for block in candidates:
                if (shape := _shape_of(block)) is not None:
                    by_shape.setdefault(shape, []).append(block)
            for alike in by_shape.values():
                if len(alike) > 1:
                    _merge(alike, rewriter)
    return rewriter.changes != before


def _shape_of(block: Block) -> _Shape | None:
    """Equal for blocks that differ only in the values that they take from outside. None if it cannot be merged."""
    ops = block.ops
    defined: list[Value] = [*block.arguments, *[result for op in ops for result in op.results]]
    if any(not region.is_empty for op in ops for region in op.regions):
        return None
    if any(user.parent is not block for value in defined for user in value.users):
        return None
    numbers = {value: number for number, value in enumerate(defined)}
    shape: list[object] = [block.argument_types]
    for op in ops:
        operands = tuple([_operand_shape(value, numbers) for value in op.operands])
        attributes = frozenset(op.attributes.items())
        shape.append((op.definition, op.properties, attributes, op.result_types, len(op.regions), operands))
    return tuple(shape)


def _operand_shape(value: Value, numbers: dict[Value, int]) -> object:
    if value in numbers:
        return numbers[value]
    # A terminator cannot pass on its own result, so that has to be the same in all blocks.
    return value if value.defining_op is not None and value.defining_op.successors else value.type


def _merge(blocks: list[Block], rewriter: Rewriter) -> None:
    """Keep the first block. Where the blocks use different values, it takes a new argument."""
    kept = blocks[0]
    uses = [use for op in kept.ops for use in op.uses]
    operands = [[value for op in block.ops for value in op.operands] for block in blocks]
    choices = [tuple([values[position] for values in operands]) for position in range(len(uses))]
    varying = [
        position for position, use in enumerate(uses) if use.value.block is not kept and len(set(choices[position])) > 1
    ]
    types = {uses[position].value.type for position in varying}
    if not all(_can_pass(branch, type_) for type_ in types for block in blocks for branch in block.branches):
        return
    arguments: dict[tuple[Value, ...], Value] = {}
    for position in varying:
        use = uses[position]
        if choices[position] not in arguments:
            arguments[choices[position]] = kept.add_argument(use.value.type, use.value.location)
        rewriter.set_operand(use, arguments[choices[position]])
    for number, block in enumerate(blocks):
        for branch in block.branches:
            _redirect(branch, block, kept, [choice[number] for choice in arguments])
            rewriter.modified(branch)
    for block in blocks[1:]:
        rewriter.erase_block(block)


def _can_pass(branch: Operation, type_: Type) -> bool:
    lists = [field for field in branch.definition.operand_fields if field.arity > OPTIONAL]
    return isinstance(branch, Branch) and all(f.constraint is None or f.constraint.holds(type_) for f in lists)


def _redirect(branch: Operation, old: Block, new: Block, extra: list[Value]) -> None:
    if extra and isinstance(branch, Branch):
        for index, successor in enumerate(branch.successors):
            if successor is old:
                branch.set_successor_operands(index, [*branch.successor_operands(index), *extra])
    branch.set_successors([new if successor is old else successor for successor in branch.successors])


def _drop_unvarying_arguments(block: Block, rewriter: Rewriter) -> None:
    if not block.arguments:
        return
    edges: list[tuple[Branch, int]] = []
    for branch in block.branches:
        if not isinstance(branch, Branch):
            return
        edges.extend([(branch, index) for index, successor in enumerate(branch.successors) if successor is block])
    dropped = []
    for argument in block.arguments:
        passed = {branch.successor_operands(index)[argument.index] for branch, index in edges}
        if len(passed) == 1 and argument not in passed:
            rewriter.replace_uses(argument, passed.pop())
            dropped.append(argument.index)
    if dropped:
        for branch, index in edges:
            values = branch.successor_operands(index)
            branch.set_successor_operands(index, [v for position, v in enumerate(values) if position not in dropped])
            rewriter.modified(branch)
        block.erase_arguments(dropped)
