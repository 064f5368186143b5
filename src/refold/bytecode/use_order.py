"""The order of each value's uses, on which the order of some rewrites depends.

Uses are ranked from the last in the file to the first. Unless a list is in that order, the file gives the place
in the list of each rank.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

from refold.bytecode.wire import Input, Output, in_range
from refold.ir.core.operation import Operation
from refold.ir.core.values import Use, Value


@final
class UseRanking:
    def __init__(self, ops: list[Operation]) -> None:
        """`ops` are in the order of the file."""
        self._positions = {op: position for position, op in enumerate(ops)}

    def _key(self, use: Use) -> int:
        return -(self._positions[use.owner] << 32 | use.index)

    def places(self, values: Sequence[Value]) -> dict[int, list[int]]:
        """What the file has to say, by position among `values`."""
        orders: dict[int, list[int]] = {}
        for position, value in enumerate(values):
            if value.first_use is not None and not self._is_ranked(value.first_use):
                keys = [self._key(use) for use in value.uses if use.owner in self._positions]
                if keys != sorted(keys):
                    orders[position] = sorted(range(len(keys)), key=keys.__getitem__)
        return orders

    def _is_ranked(self, use: Use) -> bool:
        """Whether the list from `use` on is plainly in order, as most are."""
        while use.next is not None:
            later, earlier = use.owner, use.next.owner
            if later is earlier:
                if use.index < use.next.index:
                    return False
            elif later.parent is earlier.parent and later.parent is not None:
                if later.is_before(earlier):
                    return False
            elif self._positions.get(later, -1) < self._positions.get(earlier, len(self._positions)):
                return False
            use = use.next
        return True

    def arrange(self, value: Value, order: StoredOrder | None) -> None:
        if order is None and (value.first_use is None or value.first_use.next is None):
            return
        ranked = sorted(value.uses, key=self._key)
        arranged = list(ranked)
        if order is not None:
            for rank, place in enumerate(order.places(len(ranked))):
                arranged[place] = ranked[rank]
        for use in reversed(arranged):
            use.unlink()
            use.link()


@final
class StoredOrder:
    """All places, or else pairs of a place and a rank for just the uses that move."""

    def __init__(self, source: Input) -> None:
        count, self._has_pairs = source.flagged()
        self._numbers = [source.number() for _ in range(min(count, source.remaining() + 1))]

    def places(self, count: int) -> list[int]:
        places = numbers = self._numbers
        if self._has_pairs:
            places = list(range(count))
            for start in range(0, len(numbers) - 1, 2):
                places[in_range(numbers[start + 1], count, "use")] = numbers[start]
        if sorted(places) != list(range(count)):
            raise ValueError(f"a use-list order is not a permutation of the value's {count} uses")
        return places


def read_orders(source: Input, values: Sequence[Value], orders: dict[Value, StoredOrder | None]) -> None:
    """Add those of an op's results or a block's arguments to `orders`."""
    has_choice = len(values) > 1
    for _ in range(source.count() if has_choice else 1):
        position = in_range(source.number() if has_choice else 0, len(values), "value with a use-list order")
        orders[values[position]] = StoredOrder(source)


def write_orders(out: Output, value_count: int, orders: dict[int, list[int]]) -> None:
    if value_count > 1:
        out.number(len(orders))
    for position, places in orders.items():
        if value_count > 1:
            out.number(position)
        out.flagged(len(places), False)
        for place in places:
            out.number(place)
