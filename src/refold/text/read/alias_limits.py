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
        self._known: dict[object, tuple[int, int]] = {}  # locations by identity: the aliases keep them alive
        self._spelled = 0

    def fault(self, value: object) -> str:
        """What is wrong with defining an alias for `value`; empty if nothing is."""
        if isinstance(value, FileLineColLoc):
            return ""
        parts, depth = self._measure(value)
        if depth > MAX_NESTING:
            return f"nesting is limited to {MAX_NESTING} levels, through aliases too"
        if parts > MAX_EXPANDED_PARTS + self._spelled:
            return f"the alias expands to more than {MAX_EXPANDED_PARTS} parts"
        if isinstance(value, Location):
            self._known[id(value)] = (1, depth)
        else:
            self._known[value] = (
                parts if not isinstance(value, Parametric) or value.alias_name() is None else 1,
                depth,
            )
        return ""

    def _measure(self, value: object) -> tuple[int, int]:
        """How many parts the value has when it is written out, and how deep they lie."""
        if isinstance(value, tuple):
            return self._measure_all(value, 0)
        if isinstance(value, FileLineColLoc):
            return self._spell(1), 1
        if isinstance(value, Location):
            known = self._known.get(id(value))
            return self._measure_all(value.key() + value.children(), 1) if known is None else known
        if isinstance(value, Interned):
            known = self._known.get(value)
            return self._measure_all(value.parameters, 1) if known is None else known
        return self._spell(_size_in_parts(value)), 0

    def _measure_all(self, children: tuple[object, ...], own: int) -> tuple[int, int]:
        parts = depth = 0
        for child in children:
            if child is not None:
                child_parts, child_depth = self._measure(child)
                parts += child_parts
                depth = max(depth, child_depth)
        return parts + self._spell(own), depth + own

    def _spell(self, parts: int) -> int:
        self._spelled += parts
        return parts


def _size_in_parts(leaf: object) -> int:
    if isinstance(leaf, (str, bytes)):
        return len(leaf) // BYTES_IN_A_PART
    return 1 + leaf.bit_length() // (8 * BYTES_IN_A_PART) if isinstance(leaf, int) else 0
