"""Deep copies of ops and regions."""

from __future__ import annotations

from typing import TypeVar, cast

from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import attach_operands, attach_results

AnyOp = TypeVar("AnyOp", bound=Operation)


def clone(op: AnyOp, mapping: dict[Value, Value] | None = None) -> AnyOp:
    """An inert copy, to insert. `mapping` takes old values to new ones.

    Operands that are in it are replaced, and the others stay. It gains the copy of each value that `op` defines, so
    cloning the ops of a block in order with one mapping connects the copies.
    """
    if op.is_erased:
        raise ValueError(f"{op!r} has been erased")
    mapping = {} if mapping is None else mapping
    copy = _shell(op, mapping)
    _fill([(op, copy, None)], list(zip(op.regions, copy.regions, strict=True)), mapping)
    return cast("AnyOp", copy)


def clone_region(region: Region, mapping: dict[Value, Value] | None = None) -> Region:
    """A copy that belongs to no op. A block argument that `mapping` already has is left out of it."""
    copy = Region()
    _fill([], [(region, copy)], {} if mapping is None else mapping)
    return copy


def _shell(op: Operation, mapping: dict[Value, Value]) -> Operation:
    copy = op.definition.allocate(op.location).set_attributes(op.attributes)
    copy.properties = op.properties
    attach_results(copy, list(op.result_types))
    copy.set_regions([Region() for _ in op.regions])
    for index, result in enumerate(op.results):
        mapping[result] = copy.results[index]
    return copy


def _fill(
    copies: list[tuple[Operation, Operation, Block | None]],
    regions: list[tuple[Region, Region]],
    mapping: dict[Value, Value],
) -> None:
    """Copy all blocks and ops first and their operands afterwards, as a use may come before its definition."""
    blocks: dict[Block, Block] = {}
    given = {argument for source, _ in regions for argument in source.arguments if argument in mapping and not copies}
    while regions:
        source, target = regions.pop()
        for block in source.blocks:
            block_copy = blocks[block] = Block()
            target.append(block_copy)
            for argument in block.arguments:
                if argument not in given:
                    mapping[argument] = block_copy.add_argument(argument.type, argument.location)
            for op in block.ops:
                copy = _shell(op, mapping)
                copies.append((op, copy, block_copy))
                regions.extend(zip(op.regions, copy.regions, strict=True))
    for op, copy, parent in copies:
        attach_operands(copy, [mapping.get(use.value, use.value) for use in op.uses])
        copy.set_successors([blocks.get(block, block) for block in op.successors])
        if parent is not None:
            parent.append(copy)
