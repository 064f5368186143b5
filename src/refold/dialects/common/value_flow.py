"""How control flow passes values on, and an order of ops in which definitions come before their uses."""

from collections.abc import Iterator

import refold.extend as ir


def flows_from(source: ir.Operation, parent: ir.Operation | None) -> Iterator[tuple[ir.Use, ir.Value]]:
    """Each operand that `source` passes on, with what it becomes. `source` is `parent`, or a terminator in it."""
    if isinstance(source, ir.Branch):
        unclaimed = list(reversed(source.uses))
        for index in reversed(range(len(source.successors))):
            pairs = list(zip(source.successor_operands(index), source.successors[index].arguments, strict=True))
            for value, argument in reversed(pairs):
                unclaimed.remove(use := next(use for use in unclaimed if use.value is value))
                yield use, argument
    elif isinstance(parent, ir.RegionBranch):
        for edge in parent.edges(source):
            yield from zip(source.uses[edge.start :], edge.inputs, strict=False)


def flows_in(op: ir.Operation) -> Iterator[tuple[ir.Use, ir.Value]]:
    """All that flows into the results and the block arguments of `op`."""
    yield from flows_from(op, op)
    for region in op.regions:
        for block in region.blocks:
            if block.last is not None and block.last.definition.is_terminator:
                yield from flows_from(block.last, op)


def blocks_in_order(region: ir.Region) -> list[ir.Block]:
    """Each after those that dominate it, and the unreachable ones last."""
    if region.is_empty or region.has_one_block:
        return region.blocks
    return list(dict.fromkeys([*ir.reverse_post_order(region), *region.blocks]))


def ops_in_order(block: ir.Block) -> list[ir.Operation]:
    """The ops of the block, each before those inside it."""
    found, pending = [], block.ops[::-1]
    while pending:
        found.append(op := pending.pop())
        for region in reversed(op.regions):
            pending += [inner for each in blocks_in_order(region) for inner in each.ops][::-1]
    return found
