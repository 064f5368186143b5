"""Aliases can spell what is far larger or deeper than their file. This refuses those that could not be printed."""

from __future__ import annotations

from typing import Final, final

from refold.ir.core.base import Parametric
from refold.ir.core.interned import Interned
from refold.ir.core.locations import FileLineColLoc, Location
from refold.ir.support.stack import MAX_NESTING

MAX_EXPANDED_PARTS: Final = 10_000_000  # beyond those that the file spells out
BYTES_IN_A_PART: Final = 16


@final
class AliasLimits:
    def __init__(self) -> None:
        self._known: dict[int, tuple[int, int]] = {}  # by identity: the aliases keep their values alive
        self._spelled = 0

    def fault(self, value: object) -> str:
        """What is wrong with defining an alias for `value`; empty if nothing is."""
        if isinstance(value, FileLineColLoc):
            self._known[id(value)] = (1, 1)
            return ""
        parts, depth = self._measure(value)
        if depth > MAX_NESTING:
            return f"nesting is limited to {MAX_NESTING} levels, through aliases too"
        if parts > MAX_EXPANDED_PARTS + self._spelled:
            return f"the alias expands to more than {MAX_EXPANDED_PARTS} parts"
        keeps_alias = isinstance(value, Location) or (isinstance(value, Parametric) and value.alias_name() is not None)
        self._known[id(value)] = (1 if keeps_alias else parts, depth)
        return ""

    def _measure(self, value: object) -> tuple[int, int]:
        if isinstance(value, (str, bytes, int)) or value is None:
            return self._spell(_size_in_parts(value)), 0
        known = self._known.get(id(value))
        if known is not None:
            return known
        children: tuple[object, ...]
        if isinstance(value, tuple):
            children = value
        elif isinstance(value, Location):
            children = value.key() + value.children()
        elif isinstance(value, Interned):
            children = value.parameters
        else:
            return 0, 0
        own = self._spell(0 if isinstance(value, tuple) else 1)
        parts = depth = 0
        for child in children:
            child_parts, child_depth = self._measure(child)
            parts += child_parts
            depth = max(depth, child_depth)
        return parts + own, depth + own

    def _spell(self, parts: int) -> int:
        self._spelled += parts
        return parts


def _size_in_parts(leaf: object) -> int:
    if isinstance(leaf, (str, bytes)):
        return len(leaf) // BYTES_IN_A_PART
    return 1 + leaf.bit_length() // (8 * BYTES_IN_A_PART) if isinstance(leaf, int) else 0
