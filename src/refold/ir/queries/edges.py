"""The ways in which control enters and leaves the regions of an op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

from refold.ir.core.operation import Operation, Region
from refold.ir.core.values import Value


@final
class Edge:
    """A way for control to go: the operands of the source from `start` on become `inputs`.

    `target` is a region, whose arguments they are, or None for the op's results.
    """

    def __init__(self, target: Region | None, inputs: Sequence[Value], start: int = 0) -> None:
        self.target = target
        self.inputs = inputs
        self.start = start


def edge_sources(op: Operation) -> list[Operation]:
    """The op, and the terminators that leave its regions."""
    sources = [op]
    for region in op.regions:
        block = region.first
        while block is not None:
            end = block.last
            if end is not None and end.definition.is_terminator and not end.successors:
                sources.append(end)
            block = block.next
    return sources
