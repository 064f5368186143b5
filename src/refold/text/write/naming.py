"""The names of values and blocks in text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, cast, final

from refold.ir.core.locations import Location, NameLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import Hook
from refold.ir.definitions.signatures import PerSignature

_NAME_CHARACTERS: Final = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789$._-")


def _sanitized(hint: str) -> str:
    text = "".join(
        [
            chr(c) if c in _NAME_CHARACTERS else "_" if c == 32 else f"{c:X}"
            for c in hint.encode("utf-8", "surrogateescape")
        ]
    )
    return "%_" + text if text[0].isdigit() else "%" + text


def _name_in(location: Location) -> str:
    return location.name if isinstance(location, NameLoc) else ""


def _hints_of(op: Any) -> object:
    return op.result_names()


_constant_hints: Final = PerSignature(_hints_of)


@final
class _Counters:
    """Where numbering stands, and how many names are in scope, when a region is entered."""

    def __init__(self, values: int, arguments: int, conflicts: int, names: int) -> None:
        self.values = values
        self.arguments = arguments
        self.conflicts = conflicts
        self.names = names


@final
class Names:
    """Names everything in `root`. Sibling regions reuse numbers, except in the generic form or if `unique`.

    With `number_ops`, each op without results takes a number too. If it works `lazily`, what is inside an isolated op
    may have to wait for `enter`: a function is then still in the processor's cache when it is printed.
    """

    def __init__(
        self,
        root: Operation,
        generic: bool,
        from_locations: bool,
        unique: bool = False,
        number_ops: bool = False,
        lazily: bool = False,
    ) -> None:
        self.values: dict[Value, str] = {}
        self.blocks: dict[Block, int] = {}
        self.ops: dict[Operation, str] = {}
        self._generic = generic
        self._reuses_numbers = not generic and not unique
        self._numbers_ops = number_ops
        self._from_locations = from_locations
        self._next = _Counters(0, 0, 0, 0)
        self._taken: set[str] = set()
        self._taken_in_order: list[str] = []
        self._numbered: list[str] = []
        self._hints: dict[str, str] = {}
        self._is_lazy = lazily and self._reuses_numbers
        self._waiting: dict[Operation, _Counters] = {}
        start = self._snapshot()
        self._name_results(root)
        self._name_inside(root, self._snapshot() if root.results else start)

    def enter(self, op: Operation) -> None:
        if op.definition.is_isolated and op in self._waiting:
            self._name_inside(op, self._waiting.pop(op))

    def _name_inside(self, op: Operation, start: _Counters) -> None:
        pending = [(region, start) for region in op.regions]
        while pending:
            region, counters = pending.pop()
            self._restore(counters)
            nested = self._name_region(region)
            counters = self._snapshot()
            for inner in nested:
                owner = inner.parent
                if self._is_lazy and not counters.names and owner is not None and owner.definition.is_isolated:
                    self._waiting[owner] = counters
                else:
                    pending.append((inner, counters))

    def _snapshot(self) -> _Counters:
        return _Counters(self._next.values, self._next.arguments, self._next.conflicts, len(self._taken_in_order))

    def _restore(self, counters: _Counters) -> None:
        if self._reuses_numbers:
            self._next = _Counters(counters.values, counters.arguments, counters.conflicts, 0)
        while len(self._taken_in_order) > counters.names:
            self._taken.remove(self._taken_in_order.pop())

    def _name_region(self, region: Region) -> list[Region]:
        """Name what the region itself defines, and return the regions of its ops."""
        hook = None if self._generic or region.parent is None else region.parent.definition.argument_names_hook
        if hook is not None:
            for argument, hint in zip(region.arguments, hook(region.parent, region), strict=False):
                if hint:
                    self.values[argument] = self._unique(hint)
        nested: list[Region] = []
        for number, block in enumerate(region.blocks):
            self.blocks[block] = number
            for argument in block.arguments:
                hint = _name_in(argument.location) if self._from_locations else ""
                if number:
                    self.values[argument] = self._unique(hint) if hint else self._number()
                elif argument not in self.values:
                    self.values[argument] = self._unique(hint or f"arg{self._next.arguments}")
                    self._next.arguments += 1
            op = block.first
            while op is not None:
                self._name_results(op)
                if op.regions:
                    nested.extend(op.regions)
                op = op.next
        return nested

    def _number(self) -> str:
        number = self._next.values
        self._next.values += 1
        if number == len(self._numbered):
            self._numbered.append(f"%{number}")
        return self._numbered[number]

    def _unique(self, hint: str) -> str:
        stem = self._hints.get(hint)
        if stem is None:
            stem = self._hints[hint] = _sanitized(hint)
        name = stem
        while name in self._taken:
            name = f"{stem}_{self._next.conflicts}"
            self._next.conflicts += 1
        self._taken.add(name)
        self._taken_in_order.append(name)
        return name

    def _result_hints(self, op: Operation, hook: Hook) -> Sequence[str]:
        """Those of a constant depend only on its value and type, and constants repeat."""
        hints: Any = _constant_hints.of(op) if op.definition.is_constant else hook(op)
        return cast("Sequence[str]", hints)

    def _name_results(self, op: Operation) -> None:
        results = op.results
        if not results:
            if self._numbers_ops:
                self.ops[op] = self._number()
            return
        hook = None if self._generic else op.definition.result_names_hook
        if hook is None and len(results) == 1 and not self._from_locations:
            self.values[results[0]] = self._number()
            return
        hints: Sequence[str] = () if hook is None else self._result_hints(op, hook)
        if self._from_locations and (name := _name_in(op.location)):
            hints = [name if hint else "" for hint in hints] if any(hints) else [name]
        if len(results) == 1:
            self.values[results[0]] = self._unique(hints[0]) if hints and hints[0] else self._number()
            return
        names = {index: self._unique(hint) for index, hint in enumerate(hints) if hint and index < len(results)}
        if 0 not in names:
            names[0] = self._number()
        starts = [*sorted(names), len(results)]
        for group in range(len(names)):
            start, end = starts[group], starts[group + 1]
            for index in range(start, end):
                self.values[results[index]] = names[start] if end - start == 1 else f"{names[start]}#{index - start}"
