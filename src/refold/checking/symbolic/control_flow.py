"""The order in which to run the blocks of a region, so that ways meet before they go on."""

from collections import Counter
from collections.abc import Callable

from refold.ir.core.operation import Block, Region
from refold.ir.core.values import Value


def _post_order(entry: Block, successors: Callable[[Block], list[Block]]) -> list[Block]:
    order, seen, pending = [], {entry}, [(entry, iter(successors(entry)))]
    while pending:
        following = next((block for block in pending[-1][1] if block not in seen), None)
        if following is None:
            order.append(pending.pop()[0])
        else:
            seen.add(following)
            pending.append((following, iter(successors(following))))
    return order


def _loops(order: list[Block]) -> dict[Block, set[Block]]:
    """The blocks of each loop, by its header."""
    places = {block: place for place, block in enumerate(order)}
    loops: dict[Block, set[Block]] = {}
    for header in order:
        pending = [block for block in header.predecessors if places.get(block, -1) >= places[header]]
        while pending:
            body = loops.setdefault(header, {header})
            if (block := pending.pop()) not in body and places.get(block, -1) > places[header]:
                body.add(block)
                pending += block.predecessors
    return loops


class BlockOrder:
    """A loop's next iteration comes after all of this one, and before what follows the loop."""

    def __init__(self, region: Region) -> None:
        loops = _loops(_post_order(region.entry, lambda block: list(block.successors))[::-1])
        depths = Counter(block for body in loops.values() for block in body)

        def exits_first(block: Block) -> list[Block]:
            return sorted(block.successors, key=lambda successor: -depths[successor])[::-1]

        order = _post_order(region.entry, exits_first)[::-1]
        self._places = {block: place for place, block in enumerate(order)}
        self._ends = {header: max(map(self._places.__getitem__, body)) for header, body in loops.items()}
        self.shared: list[Value] = [
            value
            for block in order
            for value in (*block.arguments, *(result for op in block.ops for result in op.results))
            if any(block.ancestor_of(user) is None for user in value.users)
        ]
        """The values that are used outside their blocks."""

    def goes_back(self, source: Block, target: Block) -> bool:
        return self._places[target] <= self._places[source]

    def turn(self, source: Block, target: Block) -> tuple[int, int, int]:
        """When to follow an edge; the lowest goes first."""
        place = self._places[target]
        return (self._ends.get(target, place), 1, -place) if self.goes_back(source, target) else (place, 0, 0)
