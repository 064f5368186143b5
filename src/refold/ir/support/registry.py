"""The one registry of dialects, passes, patterns and models. What it answers does not depend on the order of imports.

A user's name shadows a built-in one, and a user's later declaration an earlier one.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from refold.ir.support.loading import load

Key = TypeVar("Key")
Item = TypeVar("Item")

_undo: list[list[Callable[[], object]]] = []  # for each open scope
changes = 0
"""How often anything has been declared or withdrawn. A cache of answers holds while this stays the same."""
has_users_declarations = False


class Site:
    """Where something was declared."""

    def __init__(self, module: str, file: str, line: int) -> None:
        self.module, self.file, self.line = module, file, line
        self.is_built_in = module.startswith("refold.")

    @classmethod
    def of_caller(cls) -> Site:
        """The nearest line of a user's code, or of the body of a built-in module."""
        frame = sys._getframe(1)
        while True:
            module = str(frame.f_globals.get("__name__"))
            is_machinery = module.startswith("refold.") or module == "types"
            if not is_machinery or frame.f_code.co_name == "<module>" or frame.f_back is None:
                return cls(module, frame.f_code.co_filename, frame.f_lineno)
            frame = frame.f_back

    def is_rerun_of(self, earlier: Site) -> bool:
        """Whether the same code has run again. A notebook gives each version of a cell a file name of its own."""
        return self.module == earlier.module and (self.line == earlier.line or self.file != earlier.file)


def record_change(undo: Callable[[], object] | None = None) -> None:
    """Count a change. `undo` withdraws a user's when its scope ends."""
    global changes, has_users_declarations
    changes += 1
    has_users_declarations = has_users_declarations or undo is not None
    if undo is not None and _undo:
        _undo[-1].append(undo)


@contextmanager
def registry_scope() -> Iterator[None]:
    """Withdraw, when the block ends, the dialects, ops, passes, patterns and models that a user declares within it."""
    _undo.append([])
    try:
        yield
    finally:
        for undo in reversed(_undo.pop()):
            undo()
            record_change()


class Table(dict[Key, Item]):
    """What has been declared so far, by name. `promised` has the module of each built-in that is imported on demand."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.promised: dict[Key, str] = {}
        self.sites: dict[Key, Site] = {}

    def find(self, key: Key) -> Item | None:
        if key in self.promised:  # even if it is known: another thread may be halfway through it
            load(self.promised[key])
        return self.get(key)

    def declare(
        self, key: Key, item: Item, label: str = "", load_built_ins: Callable[[], object] | None = None
    ) -> None:
        """A built-in that a user's name would shadow is loaded first, so that both orders of import end alike."""
        site = Site.of_caller()
        if not site.is_built_in:
            self.find(key)
            if load_built_ins is not None:
                load_built_ins()
        earlier = self.sites.get(key)
        if site.is_built_in and earlier is not None and not earlier.is_built_in:
            return
        if not site.is_built_in and earlier is not None and not site.is_rerun_of(earlier):
            whose = "the built-in one" if earlier.is_built_in else "the one"
            message = (
                f"the {self.noun} {label or repr(key)} declared at {site.file}:{site.line} "
                f"shadows {whose} declared at {earlier.file}:{earlier.line}"
            )
            warnings.warn_explicit(message, UserWarning, site.file, site.line, site.module)
        shadowed = self.get(key)
        record_change(None if site.is_built_in else lambda: self._restore(key, shadowed, earlier))
        self[key], self.sites[key] = item, site

    def _restore(self, key: Key, item: Any, site: Site | None) -> None:
        if site is None:
            del self[key], self.sites[key]
        else:
            self[key], self.sites[key] = item, site

    def names(self: Table[str, Any]) -> list[str]:
        return sorted({*self, *self.promised})


class Listing(Generic[Item]):
    """What is made of functions and has no name to be found by: users' in their order, then built-ins by module."""

    def __init__(self) -> None:
        self._entries: list[tuple[Site, Any, Item]] = []
        self._ordered: tuple[int, list[Item]] = 0, []  # as of that many changes
        self.changes = 0

    def add(self, item: Item, function: Any) -> None:
        code = function.__code__
        site = Site(str(function.__module__), code.co_filename, code.co_firstlineno)
        entry = site, code, item
        if site.is_built_in:
            self._change([entry], [])
            return
        # One code object makes many items in a loop or a factory; an equal one is a cell that has run again.
        stale = [
            (earlier, old, made)
            for earlier, old, made in self._entries
            if old is not code and old.co_qualname == code.co_qualname and site.is_rerun_of(earlier)
        ]
        self._change([entry], stale)
        record_change(lambda: self._change(stale, [entry]))

    def _change(self, added: list[tuple[Site, Any, Item]], removed: list[tuple[Site, Any, Item]]) -> None:
        for entry in removed:
            self._entries.remove(entry)
        self._entries += added
        self.changes += 1

    def ordered(self) -> list[Item]:
        changes, (known_at, items) = self.changes, self._ordered
        if known_at != changes:  # counted before sorting, as another thread may add more meanwhile
            entries = sorted(self._entries, key=lambda entry: entry[0].module if entry[0].is_built_in else "")
            items = [item for _, _, item in entries]
            self._ordered = changes, items
        return items


dialects: Table[str, Any] = Table("dialect")
passes: Table[str, Any] = Table("pass")
models: Table[tuple[type, object], Any] = Table("model")
fold_rules: Listing[Any] = Listing()
fold_functions: Listing[Any] = Listing()
canonical_patterns: Listing[Any] = Listing()
with_old_names: list[str] = []  # the dialects that an op of an old name may be in today
in_first_release: list[str] = []  # the built-in dialects that every release has had
