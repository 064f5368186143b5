"""The tables of attributes and types of a file that is being read. An entry is decoded when it is first used."""

from __future__ import annotations

from typing import Any, Final, final

from refold.bytecode import wire
from refold.bytecode.builtin_reader import read_builtin_attribute, read_builtin_type
from refold.bytecode.container import Container
from refold.bytecode.encodings import encoding_of
from refold.bytecode.entries import EntryInput, TablesRead
from refold.bytecode.records import Records
from refold.bytecode.wire import Input, in_range, to_string
from refold.ir.builtin.attributes import LocationAttr
from refold.ir.builtin.dense import Resource
from refold.ir.core.base import Attribute, Parametric, Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.dialect import find_dialect
from refold.ir.core.locations import Location
from refold.ir.support.stack import MAX_NESTING
from refold.text.read.alias_limits import BYTES_IN_A_PART, MAX_EXPANDED_PARTS
from refold.text.read.attribute_parser import AttributeParser
from refold.text.read.lexer import END

_TOO_DEEP: Final = f"nesting is limited to {MAX_NESTING} levels"
_LONGEST_QUOTE: Final = 80


@final
class _Entry:
    """`value` is a `Location` for a location, as most never become attributes.

    Shared entries can spell what is far too large to print, so `parts` and `depth` measure the value written out.
    """

    def __init__(self, dialect: str, start: int, end: int, is_text: bool) -> None:
        self.dialect = dialect
        self.start = start
        self.end = end
        self.is_text = is_text
        self.value: object = None
        self.is_open = False
        self.parts = 1 + (end - start) // BYTES_IN_A_PART
        self.depth = 1


@final
class Decoder(TablesRead):
    def __init__(self, file: Container, resources: list[Resource], allow_unregistered: bool) -> None:
        self.file = file
        self.resources = resources
        self.allow_unregistered = allow_unregistered
        self._resources_by_name = {resource.name: resource for resource in resources}
        self._distinct_attributes: dict[int, Attribute] = {}
        self._open: list[_Entry] = []
        self._dialects: dict[str, Records] = {}
        table, values = file.section(wire.ENTRY_SIZE_SECTION), file.section(wire.ENTRY_SECTION)
        self._data = values.data
        self._most_parts = MAX_EXPANDED_PARTS + len(self._data)  # `data` is the whole file
        attribute_count, type_count = table.count(), table.count()
        self._attributes = self._entries(table, values, attribute_count)
        self._types = self._entries(table, values, type_count)
        table.finish("the offsets of attributes and types")

    def _entries(self, table: Input, values: Input, count: int) -> list[_Entry]:
        entries: list[_Entry] = []
        while len(entries) < count:
            dialect = self.file.dialect(table.number())
            for _ in range(table.count()):
                size, is_binary = table.flagged()
                start = values.skip(size)
                entries.append(_Entry(dialect, start, start + size, not is_binary))
        return entries

    def over(self, source: Input) -> EntryInput:
        return EntryInput(self, source.data, source.position, source.end)

    def string(self, index: int) -> str:
        string = self.file.string(index)
        if self._open:
            self._open[-1].parts += len(string) // BYTES_IN_A_PART
        return string

    def attribute_or_location(self, index: int) -> object:
        return self._value(self._attributes[in_range(index, len(self._attributes), "attribute")], False)

    def attribute(self, index: int) -> Attribute:
        value: Any = self.attribute_or_location(index)
        attribute: Attribute = LocationAttr(value) if isinstance(value, Location) else value
        return attribute

    def type(self, index: int) -> Type:
        type_: Any = self._value(self._types[in_range(index, len(self._types), "type")], True)
        result: Type = type_
        return result

    def _value(self, entry: _Entry, is_type: bool) -> object:
        if entry.value is None:
            self._decode(entry, is_type)
        if self._open:
            user = self._open[-1]
            user.parts += entry.parts
            user.depth = max(user.depth, entry.depth + 1)
        return entry.value

    def _decode(self, entry: _Entry, is_type: bool) -> None:
        noun = "a type" if is_type else "an attribute"
        if entry.is_open:
            raise ValueError(f"{noun} contains itself")
        if len(self._open) >= MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        entry.is_open = True
        self._open.append(entry)
        source = EntryInput(self, self._data, entry.start, entry.end)
        value: object
        if entry.is_text:
            value = self._parse(to_string(source.terminated()), entry, is_type)
        elif entry.dialect == "builtin":
            value = read_builtin_type(source) if is_type else read_builtin_attribute(source)
        else:
            value = None if is_type else self._records(entry.dialect).read(source)
            if value is None:
                advice = "convert the file to generic text"
                raise ValueError(f"{noun} is in the private encoding of dialect '{entry.dialect}'; {advice}")
        source.finish(noun)
        self._open.pop()
        if entry.depth > MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        if entry.parts > self._most_parts:
            raise ValueError(f"{noun} expands to more than {MAX_EXPANDED_PARTS} parts")
        if isinstance(value, Location) or (isinstance(value, Parametric) and value.alias_name() is not None):
            entry.parts = 1
        entry.value = value

    def _records(self, dialect: str) -> Records:
        if dialect not in self._dialects:
            self._dialects[dialect] = Records(encoding_of(find_dialect(dialect)))
        return self._dialects[dialect]

    def _parse(self, text: str, entry: _Entry, is_type: bool) -> object:
        upgrade = self._records(entry.dialect).encoding.upgrade_text
        try:
            p = AttributeParser(upgrade(text, self.file.release) if upgrade else text, "-", 1, self.allow_unregistered)
            p.depth = len(self._open)
            p.resources = self._resources_by_name
            if self.file.producer == wire.PRODUCER:  # upstream numbers them afresh in each entry
                p.distinct_attributes = self._distinct_attributes
            value: object = p.type() if is_type else p.attribute()
            if p.kind != END:
                raise p.error("found trailing characters")
        except DiagnosticError as error:
            shown = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."
            raise ValueError(f"in {shown!r}: {error.diagnostics[0].message}") from None
        return value.location if isinstance(value, LocationAttr) else value
