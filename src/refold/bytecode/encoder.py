"""The tables of a file that is being written. Each numbers its items in the order of their first use."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, final

from refold.bytecode import wire
from refold.bytecode.builtin_writer import write_builtin_attribute, write_builtin_type, write_location
from refold.bytecode.encodings import encoding_of
from refold.bytecode.entries import EntryOutput, Table, TablesWritten
from refold.bytecode.records import Records
from refold.bytecode.wire import Output, to_bytes
from refold.ir.builtin.attributes import OpaqueAttr
from refold.ir.builtin.dense import DenseResourceAttr, Resource
from refold.ir.builtin.types import OpaqueType
from refold.ir.core.base import Type
from refold.ir.core.dialect import Dialect
from refold.ir.core.locations import Location
from refold.ir.definitions.definition import OpDefinition
from refold.text.read.lexer import Lexer
from refold.text.write.attribute_printer import AttributePrinter
from refold.text.write.options import PrintOptions


@final
class Encoder(TablesWritten):
    def __init__(self, version: int) -> None:
        super().__init__()
        self.version = version
        self.dialects = Table()
        self.definitions = Table()
        self.properties = Table()
        self.resources = Table()
        self._records: dict[Dialect, Records] = {}
        # One printer for all text, so that distinct attributes and resources have one name throughout.
        self._printer = AttributePrinter(PrintOptions(local_scope=True))

    def resource_index(self, attribute: DenseResourceAttr) -> int:
        self._text(attribute)
        return self.resources.index(attribute.resource)

    def named_resources(self) -> list[tuple[str, object]]:
        """All that entries refer to, by number or in their text."""
        keys = self._printer.resources
        for used in keys:
            self.resources.index(used)
        resources: list[Resource] = self.resources.items
        return [(Lexer(keys[resource], "-", 1).keyword_or_string(), resource) for resource in resources]

    def _text(self, item: Any) -> bytes:
        printer = self._printer
        printer.out = []
        printer.emit(item)
        return to_bytes(printer.aliases.resolve("".join(printer.out)))

    def entry_sections(self) -> tuple[Output, Output]:
        """The sizes of attributes and types, and their bytes. Encoding one may add others to the tables."""
        attributes: list[tuple[int, int]] = []
        types: list[tuple[int, int]] = []
        values, type_values = EntryOutput(self), EntryOutput(self)
        while len(attributes) < len(self.attributes.items) or len(types) < len(self.types.items):
            if len(attributes) < len(self.attributes.items):
                attributes.append(self._entry(values, self.attributes.items[len(attributes)]))
            else:
                types.append(self._entry(type_values, self.types.items[len(types)]))
        values.data.extend(type_values.data)
        sizes = Output()
        sizes.number(len(attributes))
        sizes.number(len(types))
        _write_by_dialect(sizes, attributes)
        _write_by_dialect(sizes, types)
        return sizes, values

    def _entry(self, out: EntryOutput, item: Any) -> tuple[int, int]:
        """Write one. Returns its dialect, and its size with a flag for a binary encoding."""
        start, dialect, is_binary = out.size(), "builtin", True
        if isinstance(item, Location):
            write_location(out, item)
        elif isinstance(item, (OpaqueAttr, OpaqueType)):
            dialect, is_binary = item.dialect, False
        elif item.qualified_name is not None:
            owner: Dialect = item.qualified_name.dialect
            if owner not in self._records:
                self._records[owner] = Records(encoding_of(owner))
            dialect, is_binary = owner.name, self._records[owner].write(out, item)
        else:
            is_binary = write_builtin_type(out, item) if isinstance(item, Type) else write_builtin_attribute(out, item)
        if not is_binary:
            out.raw(self._text(item) + b"\0")
        return self.dialects.index(dialect), (out.size() - start) << 1 | int(is_binary)

    def dialect_section(self, versions: Mapping[str, bytes]) -> Output:
        names = []
        for item in self.definitions.items:
            definition: OpDefinition = item
            mnemonic = definition.name[len(definition.prefix) + 1 :]
            name = self.strings.index(mnemonic)
            if self.version >= wire.PROPERTIES:
                name = name << 1 | int(definition.is_registered)
            names.append((self.dialects.index(definition.prefix if mnemonic else definition.name), name))
        out = Output()
        out.number(len(self.dialects.items))
        for dialect in self.dialects.items:
            if self.version < wire.DIALECT_VERSIONS:
                out.number(self.strings.index(dialect))
                continue
            out.flagged(self.strings.index(dialect), dialect in versions)
            if dialect in versions:
                section = Output()
                section.raw(versions[dialect])
                out.section(wire.DIALECT_VERSION_SECTION, section)
        if self.version >= wire.OP_NAME_COUNT:
            out.number(len(names))
        _write_by_dialect(out, names)
        return out

    def property_section(self) -> Output:
        out = Output()
        out.number(len(self.properties.items))
        for properties in self.properties.items:
            out.blob(properties)
        return out

    def string_section(self) -> Output:
        strings = [to_bytes(string) + b"\0" for string in self.strings.items]
        out = Output()
        out.number(len(strings))
        for string in reversed(strings):
            out.number(len(string))
        out.raw(b"".join(strings))
        return out


def _write_by_dialect(out: Output, entries: list[tuple[int, int]]) -> None:
    """Each run of numbers that belong to one dialect follows that dialect and its length."""
    start = 0
    while start < len(entries):
        dialect, end = entries[start][0], start + 1
        while end < len(entries) and entries[end][0] == dialect:
            end += 1
        out.number(dialect)
        out.number(end - start)
        for _, number in entries[start:end]:
            out.number(number)
        start = end
