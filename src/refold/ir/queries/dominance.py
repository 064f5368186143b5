"""Dominator trees of regions, and dominance between ops and values."""

from __future__ import annotations

from typing import final

from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value


def reverse_post_order(region: Region) -> list[Block]:
    """The blocks that can be reached from the entry."""
    if region.first is None:
        return []
    order: list[Block] = []
    seen = {region.first}
    path, edges_taken = [region.first], [0]
    while path:
        successors, taken = path[-1].successors, edges_taken[-1]
        if taken == len(successors):
            order.append(path.pop())
            edges_taken.pop()
            continue
        edges_taken[-1] = taken + 1
        successor = successors[taken]
        if successor not in seen:
            seen.add(successor)
            path.append(successor)
            edges_taken.append(0)
    order.reverse()
    return order


def has_ssa_dominance(region: Region) -> bool:
    """False for a graph region, in which the order of ops does not matter."""
    return region.first is not region.last or region.parent is None or not region.parent.definition.has_graph_regions


@final
class DominatorTree:
    """Over the reachable blocks of one region, by the iterative method of Cooper, Harvey and Kennedy."""

    def __init__(self, region: Region) -> None:
        self.blocks = reverse_post_order(region)
        self._numbers = {block: number for number, block in enumerate(self.blocks)}
        self._successors = [block.successors for block in self.blocks]
        self._parents = self._find_parents()
        self._children: list[list[Block]] = [[] for _ in self.blocks]
        self._sizes = [1] * len(self.blocks)
        self._starts = [0] * len(self.blocks)
        for number in range(len(self.blocks) - 1, 0, -1):
            self._sizes[self._parents[number]] += self._sizes[number]
        next_start = [1] * len(self.blocks)
        for number in range(1, len(self.blocks)):
            parent = self._parents[number]
            self._children[parent].append(self.blocks[number])
            self._starts[number] = self._starts[parent] + next_start[parent]
            next_start[parent] += self._sizes[number]

    def _find_parents(self) -> list[int]:
        sources: list[list[int]] = [[] for _ in self.blocks]
        # Deepest first, so that a chain of blocks that all branch to one exit is climbed once.
        for number in range(len(self.blocks) - 1, -1, -1):
            for successor in self._successors[number]:
                sources[self._numbers[successor]].append(number)
        parents = [0] + [-1] * (len(self.blocks) - 1)
        changed = True
        while changed:
            changed = False
            for number in range(1, len(self.blocks)):
                common = -1
                for source in sources[number]:
                    if parents[source] < 0:
                        continue
                    while common >= 0 and common != source:
                        if common > source:
                            common = parents[common]
                        else:
                            source = parents[source]
                    common = source
                changed = changed or parents[number] != common
                parents[number] = common
        return parents

    def describes(self, region: Region) -> bool:
        """Whether the region's control flow is as it was when this was made."""
        for number, block in enumerate(self.blocks):
            if block.successors is not self._successors[number]:
                return False
        return bool(self.blocks) and self.blocks[0] is region.first

    def is_reachable(self, block: Block) -> bool:
        return block in self._numbers

    def immediate_dominator(self, block: Block) -> Block | None:
        number = self._numbers.get(block, 0)
        return self.blocks[self._parents[number]] if number else None

    def children(self, block: Block) -> list[Block]:
        return self._children[self._numbers[block]]

    def dominates(self, first: Block, second: Block) -> bool:
        """Every block dominates itself, and all that are unreachable."""
        a, b = self._numbers.get(first, -1), self._numbers.get(second, -1)
        return b < 0 or (a >= 0 and 0 <= self._starts[b] - self._starts[a] < self._sizes[a])


def dominator_tree(region: Region) -> DominatorTree:
    """Passes and the verifier share one for as long as the branches stay. Checking that takes a step for each block."""
    tree = region.known_dominators
    if not isinstance(tree, DominatorTree) or not tree.describes(region):
        tree = region.known_dominators = DominatorTree(region)
    return tree


@final
class Dominance:
    """Dominance across nested regions. It caches trees, so make a new one after changing control flow."""

    def __init__(self) -> None:
        self._trees: dict[Region, DominatorTree] = {}

    def tree(self, region: Region) -> DominatorTree:
        tree = self._trees.get(region)
        if tree is None:
            tree = self._trees[region] = dominator_tree(region)
        return tree

    def is_reachable(self, block: Block) -> bool:
        return block.parent is None or block.is_entry or self.tree(block.parent).is_reachable(block)

    def is_available(self, value: Value, user: Operation) -> bool:
        """Whether `user` may have `value` as an operand."""
        region = value.region
        ancestor: Operation | None = user
        while ancestor is not None and ancestor.parent_region is not region:
            ancestor = ancestor.parent_op
        return ancestor is not None and self.precedes(value, ancestor)

    def precedes(self, value: Value, op: Operation) -> bool:
        """`is_available` for an op in the value's own region."""
        block, definer = value.block, value.defining_op
        if block is None or op.parent is None:
            return False
        if block is not op.parent:
            return block.parent is not None and self.tree(block.parent).dominates(block, op.parent)
        return definer is None or definer.is_before(op) or not (block.parent is None or has_ssa_dominance(block.parent))

    def properly_dominates(self, first: Operation, second: Operation) -> bool:
        """Whether `first` comes before `second` on every path, or holds it."""
        block = first.parent
        ancestor: Operation | None = second
        while ancestor is not None and ancestor.parent_region is not first.parent_region:
            ancestor = ancestor.parent_op
        if block is None or block.parent is None or ancestor is None or ancestor.parent is None:
            return first is not second and first.contains(second)
        if ancestor.parent is not block:
            return self.tree(block.parent).dominates(block, ancestor.parent)
        return not has_ssa_dominance(block.parent) or first.is_before(ancestor) or (first is ancestor is not second)
