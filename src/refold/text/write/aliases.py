"""Aliases such as `#map` and `#loc`.

Their names depend on all that a file holds, so the printer writes a marker for each use, and `resolve` replaces
the markers at the end. A marker is a number, perhaps after a kind, between NULs, which no printed text has.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64


@final
class Alias:
    """Something that may be printed under an alias. `body` is its own text, and `children` the aliases in that."""

    def __init__(self, number: int, stem: str, body: str, children: list[Alias], depth: int) -> None:
        self.number = number
        self.marker = f"\0{number}\0"
        self.name = ""  # none if it is not used
        self.stem = stem
        self.body = body
        self.children = children
        self.depth = depth
        self.is_used = False
        self.is_deferred = True  # only ops' own locations use it, so it can follow the IR

    @property
    def attribute_marker(self) -> str:
        """For a location where an attribute stands, which needs `loc(...)`."""
        return "\0l" + self.marker[1:]


@final
class Aliases:
    def __init__(self, pretty_locations: bool = False) -> None:
        self._pretty_locations = pretty_locations
        self.all: list[Alias] = []
        self.used: list[Alias] = []
        self.by_text: dict[tuple[str, str], Alias] | None = None  # only to merge those of several printers
        self._distinct: dict[object, str] = {}
        self._distinct_numbers: dict[str, str] = {}

    def add(self, stem: str, body: str, children: list[Alias], depth: int) -> Alias:
        if self.by_text is not None and (stem, body) in self.by_text:
            return self.by_text[stem, body]
        alias = Alias(len(self.all), stem, body, children, depth)
        self.all.append(alias)
        if self.by_text is not None:
            self.by_text[stem, body] = alias
        return alias

    def has_distinct_attributes(self) -> bool:
        return bool(self._distinct)

    def distinct_marker(self, attribute: object) -> str:
        """Distinct attributes are numbered in the order of the final text."""
        return self._distinct.setdefault(attribute, f"\0d{len(self._distinct)}\0")

    def use(self, alias: Alias, deferred: bool) -> None:
        """Give `alias` and those inside it a definition. The order of first uses decides their numbers."""
        if alias.is_used and (deferred or not alias.is_deferred):
            return
        if not alias.is_used and not alias.children:
            self.used.append(alias)
            alias.is_used = True
            alias.is_deferred = deferred
            return
        pending = [alias]
        while pending:
            alias = pending.pop()
            if not alias.is_used or (alias.is_deferred and not deferred):
                if not alias.is_used:
                    self.used.append(alias)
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
        group: list[Alias] = []
        for alias in self.used:
            if not group or group[0].depth != alias.depth or group[0].stem != alias.stem:
                group = groups.setdefault((alias.depth, alias.stem), [])
            group.append(alias)
        for depth, stem in sorted(groups):
            count, prefix = counts.get(stem, 0), stem + "_" * stem[-1].isdigit()
            opening, closing = (" = loc(", ")\n") if self._is_wrapped(stem) else (" = ", "\n")
            for alias in groups[depth, stem]:
                alias.name = f"{prefix}{count}" if count else stem
                lines = after if alias.is_deferred else before
                lines.append(alias.name)
                lines.append(opening)
                lines.append(alias.body)
                lines.append(closing)
                count += 1
            counts[stem] = count
        return "".join(before), "".join(after)

    def _is_wrapped(self, stem: str) -> bool:
        return stem == "#loc" and not self._pretty_locations

    def resolve(self, text: str) -> str:
        if not self.all and not self._distinct:
            return text
        pieces = text.split("\0")
        for index in range(1, len(pieces), 2):
            pieces[index] = self._replacement(pieces[index])
        return "".join(pieces)

    def _replacement(self, marker: str) -> str:
        kind = ord(marker[0])
        if kind == ord("d"):
            return self._distinct_numbers.setdefault(marker, str(len(self._distinct_numbers)))
        number: i64 = 0
        for index in range(1 if kind == ord("l") else 0, len(marker)):
            number = number * 10 + ord(marker[index]) - 48
        alias = self.all[number]
        if alias.name:
            return alias.name
        return self.resolve(f"loc({alias.body})" if kind == ord("l") and self._is_wrapped(alias.stem) else alias.body)
