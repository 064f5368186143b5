"""Which ops may be left after a conversion."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, final

from refold.ir.core.dialect import Dialect
from refold.ir.definitions.definition import OpDefinition
from refold.rewriting.conversion.types import TypeConverter

Selector: TypeAlias = "type[Any] | Dialect | str"
"""A class of ops, a dialect, or the name of an op or of a dialect."""
Legality: TypeAlias = "bool | Callable[[Any, TypeConverter], bool]"


@final
class ConversionTarget:
    """An entry for an op beats one for a base class, which beats one for its dialect. Of equals, the last one wins."""

    def __init__(self) -> None:
        self.entries: dict[Any, Legality] = {}
        self.recursively_legal: set[Any] = set()
        self.unknown: Legality | None = None

    def mark(self, selector: Selector, legality: Legality) -> None:
        self.entries[_key(selector)] = legality

    def mark_recursively_legal(self, selector: Selector) -> None:
        self.mark(selector, True)
        self.recursively_legal.add(_key(selector))

    def include(self, other: ConversionTarget) -> None:
        """Take over what `other` says of ops that this target has no entry for."""
        self.recursively_legal |= {key for key in other.recursively_legal if key not in self.entries}
        self.entries = other.entries | self.entries

    def legality(self, definition: OpDefinition) -> Legality | None:
        """None if the target says nothing about such ops."""
        key = self._closest(definition)
        return self.unknown if key is None else self.entries[key]

    def has_entry(self, definition: OpDefinition) -> bool:
        return self._closest(definition) is not None

    def is_recursively_legal(self, definition: OpDefinition) -> bool:
        return self._closest(definition) in self.recursively_legal

    def _closest(self, definition: OpDefinition) -> object:
        for key in [definition.name, *definition.cls.__mro__, definition.prefix]:
            if key in self.entries:
                return key
        return None


def _key(selector: object) -> object:
    if isinstance(selector, Dialect):
        return selector.name
    if isinstance(selector, (type, str)):
        return selector
    raise TypeError(f"expected a class of ops, a dialect or a name, not {selector!r}")
