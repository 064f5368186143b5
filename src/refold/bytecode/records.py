"""Reading and writing the attributes that a dialect stores as records."""

from __future__ import annotations

from typing import Any, final

from refold.bytecode.encodings import DialectEncoding
from refold.bytecode.entries import EntryInput, EntryOutput


@final
class _Layout:
    """`stored` has the number of the parameter that each part is for."""

    def __init__(self, kind: int, cls: Any, parts: Any) -> None:
        self.kind = kind
        self.cls = cls
        self.stored: list[int] = [cls.parameter_names.index(name) for name in parts]
        self.omitted = [index for index in range(len(cls.parameter_names)) if index not in self.stored]
        self.defaults: list[Any] = [cls.parameter_defaults.get(name) for name in cls.parameter_names]
        self.readers: list[Any] = [part.read for part in parts.values()]
        self.writers: list[Any] = [part.write for part in parts.values()]


@final
class Records:
    def __init__(self, encoding: DialectEncoding) -> None:
        self.encoding = encoding
        self._by_kind = {kind: _Layout(kind, record.cls, record.parts) for kind, record in encoding.records.items()}
        self._by_class = {layout.cls: layout for layout in self._by_kind.values()}

    def read(self, source: EntryInput) -> object:
        """None for an unknown kind."""
        layout = self._by_kind.get(source.number())
        if layout is None:
            return None
        values = layout.defaults.copy()
        for number, index in enumerate(layout.stored):
            values[index] = layout.readers[number](source)
        return layout.cls(*values)

    def write(self, out: EntryOutput, item: Any) -> bool:
        """False if the item has to be stored as text."""
        layout = self._by_class.get(type(item))
        values: tuple[Any, ...] = item.parameters
        if layout is None or any(values[index] != layout.defaults[index] for index in layout.omitted):
            return False
        out.number(layout.kind)
        for number, index in enumerate(layout.stored):
            layout.writers[number](out, values[index])
        return True
