"""Source locations. They are not interned: compare them with `==`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, final

from refold.ir.support import services

if TYPE_CHECKING:
    from refold.ir.core.base import Attribute


class Location:
    """Where something came from. Compare locations with `==`."""

    def children(self) -> tuple[Location, ...]:
        return ()

    def key(self) -> tuple[object, ...]:
        """What tells this location from others of its class that have the same children."""
        return ()

    def file_position(self) -> FileLineColLoc | None:
        """The first place in a file that this location names."""
        pending: list[Location] = [self]
        seen: set[int] = set()
        while pending:
            location = pending.pop()
            if isinstance(location, FileLineColLoc):
                return location
            if id(location) not in seen:
                seen.add(id(location))
                pending.extend(reversed(location.children()))
        return None

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Location) and _equal(self, other))

    def __hash__(self) -> int:
        return 0

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_constant

        return reduce_constant(self)

    def __deepcopy__(self, memo: object) -> Location:
        return self

    def __repr__(self) -> str:
        return services.to_text(self)


@final
class UnknownLoc(Location):
    """`loc(unknown)`."""


UNKNOWN_LOCATION: Final[Location] = UnknownLoc()
"""The one `UnknownLoc`."""


@final
class FileLineColLoc(Location):
    """A point or a range in a file. An end of -1 is absent."""

    def __init__(self, file: str, line: int, column: int, end_line: int = -1, end_column: int = -1) -> None:
        self.file: Final = file
        self.line: Final = line
        self.column: Final = column
        self.end_line: Final = end_line
        self.end_column: Final = end_column

    def key(self) -> tuple[object, ...]:
        return self.file, self.line, self.column, self.end_line, self.end_column

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FileLineColLoc) or self.line != other.line or self.column != other.column:
            return False
        return self.end_line == other.end_line and self.end_column == other.end_column and self.file == other.file

    def __hash__(self) -> int:
        return (self.line * 8191 + self.column) & 0xFFFFFFFFFFF


class _Composite(Location):
    """Caches its hash, which would otherwise cost as much as the tree is large."""

    cached_hash: int = -1

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, _Composite) and hash(self) == hash(other) and _equal(self, other))

    def __hash__(self) -> int:
        if self.cached_hash >= 0:
            return self.cached_hash
        pending: list[_Composite] = [self]
        while self.cached_hash < 0:
            top, count = pending[-1], len(pending)
            for child in top.members() if isinstance(top, FusedLoc) else top.children():  # flattening would hash them
                if isinstance(child, _Composite) and child.cached_hash < 0:
                    pending.append(child)
            if len(pending) == count:
                pending.pop().cached_hash = (hash(top.key()) >> 20) + (hash(top.children()) >> 20) & 0xFFFFFFFFFFF
        return self.cached_hash


@final
class NameLoc(_Composite):
    """A name, with the place that it stands for."""

    def __init__(self, name: str, child: Location = UNKNOWN_LOCATION) -> None:
        self.name: Final = name
        self.child: Final = child

    def children(self) -> tuple[Location, ...]:
        return (self.child,)

    def key(self) -> tuple[object, ...]:
        return (self.name,)


@final
class CallSiteLoc(_Composite):
    """The place of an op that was inlined, and that of the call."""

    def __init__(self, callee: Location, caller: Location) -> None:
        self.callee: Final = callee
        self.caller: Final = caller

    def children(self) -> tuple[Location, ...]:
        return self.callee, self.caller


@final
class FusedLoc(_Composite):
    """Several locations as one; make one with `fuse`.

    Fusions with the same metadata are flattened when `locations` is first read, so fusing costs O(1) a part.
    """

    def __init__(self, parts: Sequence[Location], metadata: Attribute | None = None) -> None:
        self._parts = tuple(parts)
        self._is_flat = len(self._parts) == 1 and not isinstance(self._parts[0], FusedLoc)
        self.metadata: Final = metadata

    @property
    def locations(self) -> tuple[Location, ...]:
        if not self._is_flat:
            self._parts, self._is_flat = tuple(dict.fromkeys(self.members())), True
        return self._parts

    def members(self) -> tuple[Location, ...]:
        """`locations`, perhaps with repeats."""
        if self._is_flat:
            return self._parts
        flat: list[Location] = []
        opened: set[int] = set()
        pending = list(reversed(self._parts))
        while pending:
            part = pending.pop()
            if not isinstance(part, FusedLoc) or part.metadata is not self.metadata:
                flat.append(part)
            elif id(part) not in opened:
                opened.add(id(part))
                pending.extend(reversed(part._parts))
        return tuple(flat)

    def children(self) -> tuple[Location, ...]:
        return self.locations

    def key(self) -> tuple[object, ...]:
        return (self.metadata,)


def fuse(locations: Sequence[Location], metadata: Attribute | None = None) -> Location:
    """One location for all of `locations`: flat, without repeats, and without unknown ones."""
    known = [location for location in locations if not isinstance(location, UnknownLoc)]
    if metadata is not None:
        return FusedLoc(known or [UNKNOWN_LOCATION], metadata)
    for location in known:
        if not adds_nothing(known[0], location):
            return FusedLoc(known)
    return known[0] if known else UNKNOWN_LOCATION


def adds_nothing(first: Location, second: Location) -> bool:
    """Whether the two are equal, as far as that shows without flattening a fusion."""
    if isinstance(first, FusedLoc) or isinstance(second, FusedLoc):
        return first is second
    return first == second


def _equal(first: Location, second: Location) -> bool:
    pending = [(first, second)]
    compared: set[tuple[int, int]] = set()
    while pending:
        a, b = pending.pop()
        if a is b or (id(a), id(b)) in compared:
            continue
        if type(a) is not type(b) or a.key() != b.key() or len(a.children()) != len(b.children()):
            return False
        compared.add((id(a), id(b)))
        pending.extend(zip(a.children(), b.children(), strict=True))
    return True
