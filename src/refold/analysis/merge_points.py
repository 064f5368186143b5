"""Where the values of a variable meet in a control-flow graph.

Once a region is analyzed, the work for a variable depends on its own reads and writes, not on the region's size.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from typing import final

from refold.ir.core.operation import Block, Region
from refold.ir.queries.dominance import dominator_tree


@final
class ControlFlow:
    """The dominators and dominance frontiers of a region. `numbers` has the reachable blocks, dominators first."""

    def __init__(self, region: Region) -> None:
        self.tree = dominator_tree(region)
        self.numbers: dict[Block, int] = {}
        pending = [region.entry]
        while pending:
            block = pending.pop()
            self.numbers[block] = len(self.numbers)
            pending.extend(self.tree.children(block))
        self._blocks = list(self.numbers)
        self.ends: dict[Block, int] = {}  # the first number after those of the blocks that one dominates
        self.frontiers: dict[Block, set[Block]] = {block: set() for block in self.numbers}
        for block, number in reversed(self.numbers.items()):
            children = self.tree.children(block)
            self.ends[block] = self.ends[children[0]] if children else number + 1  # the first is numbered last
            self._add_to_frontiers(block)

    def _add_to_frontiers(self, block: Block) -> None:
        dominator = self.tree.immediate_dominator(block)
        for predecessor in self.predecessors(block):
            runner: Block | None = predecessor
            while runner is not None and runner is not dominator and block not in self.frontiers[runner]:
                self.frontiers[runner].add(block)
                runner = self.tree.immediate_dominator(runner)

    def predecessors(self, block: Block) -> list[Block]:
        """The reachable ones."""
        return [predecessor for predecessor in block.predecessors if predecessor in self.numbers]

    def in_order(self, blocks: Iterable[Block]) -> list[Block]:
        """Dominators first, and without repeats."""
        numbers: list[int] = list({self.numbers[block] for block in blocks})
        numbers.sort()
        return [self._blocks[number] for number in numbers]

    def merge_points(self, home: Block, writers: Collection[Block], readers: Iterable[Block]) -> set[Block]:
        """The blocks that need an argument for a variable which starts its life in `home`.

        `readers` are the blocks that read the value which they are entered with. All must be reachable.
        """
        candidates: set[Block] = set()
        pending = list(writers)
        while pending:
            for block in self.frontiers[pending.pop()]:
                if block not in candidates and block is not home and self.tree.dominates(home, block):
                    candidates.add(block)
                    pending.append(block)
        if not candidates:
            return candidates
        definitions = Definitions(self, [home, *writers, *candidates])
        live = {block for block in readers if block is not home}
        pending = list(live)
        while pending:
            block = pending.pop()
            sources = (
                [definitions.at_exit(source) for source in self.predecessors(block)]
                if block in candidates
                else [definitions.above(block)]
            )
            for source in sources:
                if source is not home and source not in writers and source not in live:
                    live.add(source)
                    pending.append(source)
        return candidates & live


@final
class Definitions:
    """Finds the nearest dominator of a block among `blocks`, one of which must dominate all that are asked about."""

    def __init__(self, flow: ControlFlow, blocks: Iterable[Block]) -> None:
        self._flow = flow
        # The blocks with numbers from `_starts[i]` up to the next start have `_owners[i]` as their nearest.
        self._starts: list[int] = []
        self._owners: list[Block] = []
        around: list[Block] = []
        for block in flow.in_order(blocks):
            self._leave(around, flow.numbers[block])
            around.append(block)
            self._starts.append(flow.numbers[block])
            self._owners.append(block)
        self._leave(around, len(flow.numbers))

    def _leave(self, around: list[Block], number: int) -> None:
        while len(around) > 1 and self._flow.ends[around[-1]] <= number:
            self._starts.append(self._flow.ends[around.pop()])
            self._owners.append(around[-1])

    def at_exit(self, block: Block) -> Block:
        """The nearest dominator, which may be the block itself."""
        return self._owners[bisect_right(self._starts, self._flow.numbers[block]) - 1]

    def above(self, block: Block) -> Block:
        """The nearest dominator other than the block itself."""
        return self.at_exit(self._flow.tree.immediate_dominator(block) or block)
