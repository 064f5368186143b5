"""Aliases such as `#map` and `#loc`.

Their names depend on all that a file holds, so the printer writes a marker for each use, and `resolve` replaces
the markers at the end. A marker is a number, perhaps after a kind, between NULs, which no printed text has.
"""

from __future__ import annotations

from typing import final


@final
class Alias:
    """Something that may be printed under an alias. `body` is its own text, and `children` the aliases in that."""

    def __init__(self, number: int, stem: str, body: str, children: list[Alias], depth: int) -> None:
        self.key = str(number)
        self.marker = "\0" + self.key + "\0"
        self.stem = stem
        self.body = body
        self.children = children
        self.depth = depth
        self.is_used = False
        self.is_deferred = True  # only ops' own locations use it, so it can follow the IR

    @property
    def attribute_marker(self) -> str:
        """For a location where an attribute stands, which needs `loc(...)`."""
        return f"\0l{self.key}\0"


@final
class Aliases:
    def __init__(self, pretty_locations: bool = False) -> None:
        self._pretty_locations = pretty_locations
        self._all: list[Alias] = []
        self._used: list[Alias] = []
        self._names: dict[str, str] = {}  # by marker
        self._distinct: dict[object, str] = {}
        self._distinct_numbers: dict[str, str] = {}

    def add(self, stem: str, body: str, children: list[Alias], depth: int) -> Alias:
        self._all.append(Alias(len(self._all), stem, body, children, depth))
        return self._all[-1]

    def distinct_marker(self, attribute: object) -> str:
        """Distinct attributes are numbered in the order of the final text."""
        return self._distinct.setdefault(attribute, f"\0d{len(self._distinct)}\0")

    def use(self, alias: Alias, deferred: bool) -> None:
        """Give `alias` and those inside it a definition. The order of first uses decides their numbers."""
        if alias.is_used and (deferred or not alias.is_deferred):
            return
        pending = [alias]
        while pending:
            alias = pending.pop()
            if not alias.is_used or (alias.is_deferred and not deferred):
                if not alias.is_used:
                    self._used.append(alias)
                alias.is_used = True
                alias.is_deferred = deferred
                for child in reversed(alias.children):
                    pending.append(child)

    def definitions(self) -> tuple[str, str]:
        """Name the aliases in use, and return the lines that go before the IR and after it."""
        counts: dict[str, int] = {}
        before: list[str] = []
        after: list[str] = []
        groups: dict[tuple[int, str], list[Alias]] = {}
        for alias in self._used:
            groups.setdefault((alias.depth, alias.stem), []).append(alias)
        for depth, stem in sorted(groups):
            count, prefix = counts.get(stem, 0), stem + "_" * stem[-1].isdigit()
            for alias in groups[depth, stem]:
                name = self._names[alias.key] = prefix + str(count) if count else stem
                (after if alias.is_deferred else before).append(f"{name} = {self._definition(alias)}\n")
                count += 1
            counts[stem] = count
        return "".join(before), "".join(after)

    def _definition(self, alias: Alias) -> str:
        return f"loc({alias.body})" if alias.stem == "#loc" and not self._pretty_locations else alias.body

    def resolve(self, text: str) -> str:
        if not self._all and not self._distinct:
            return text
        pieces = text.split("\0")
        for index in range(1, len(pieces), 2):
            pieces[index] = self._names.get(pieces[index]) or self._replacement(pieces[index])
        return "".join(pieces)

    def _replacement(self, marker: str) -> str:
        if marker[0] == "d":
            return self._distinct_numbers.setdefault(marker, str(len(self._distinct_numbers)))
        alias = self._all[int(marker.removeprefix("l"))]
        return self._names.get(alias.key) or self.resolve(self._definition(alias) if marker[0] == "l" else alias.body)
