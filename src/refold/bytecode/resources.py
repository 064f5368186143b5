"""The two resource sections: the blobs of `dense_resource` attributes, and what a file holds for tools."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Final

from refold.bytecode import wire
from refold.bytecode.container import Container
from refold.bytecode.encoder import Encoder
from refold.bytecode.wire import Input, Output
from refold.ir.builtin.dense import Resource
from refold.text.write.options import DIALECT_VERSIONS, ExternalResources

_BLOB: Final = 0
_BOOL: Final = 1
_STRING: Final = 2
_MAX_WRITTEN_ALIGNMENT: Final = 1 << 24  # it takes as much padding


def read_resources(file: Container) -> tuple[list[Resource], ExternalResources]:
    """The builtin dialect's resources, in the order in which attributes number them, and those of tools."""
    blobs: list[Resource] = []
    external: dict[str, dict[str, str | bool]] = {}
    if file.dialect_versions:
        external[DIALECT_VERSIONS] = {name: version.hex() for name, version in file.dialect_versions.items()}
    if wire.RESOURCE_SECTION not in file.sections and wire.RESOURCE_SIZE_SECTION not in file.sections:
        return blobs, external
    table, values = file.section(wire.RESOURCE_SIZE_SECTION), file.section(wire.RESOURCE_SECTION)
    for _ in range(table.count()):
        group = external.setdefault(file.string(table.number()), {})
        for key, kind, source in _entries(file, table, values):
            group[key] = _external_value(file, key, kind, source)
    while table.remaining():
        dialect = file.dialect(table.number())
        for key, kind, source in _entries(file, table, values):
            if dialect != "builtin" or kind != _BLOB:
                raise ValueError(f"the resource '{key}' is in the private encoding of dialect '{dialect}'")
            blobs.append(_read_blob(key, source) if source.remaining() else Resource(key))
    return blobs, external


def _entries(file: Container, table: Input, values: Input) -> list[tuple[str, int, Input]]:
    entries = []
    for _ in range(table.count()):
        key, source = file.string(table.number()), values.part(table.number())
        entries.append((key, table.byte(), source))
    return entries


def _read_blob(key: str, source: Input) -> Resource:
    alignment, size = source.number(), source.number()
    source.align(alignment)
    resource = Resource(key, source.take(size), alignment)
    source.finish(f"the resource '{key}'")
    return resource


def _external_value(file: Container, key: str, kind: int, source: Input) -> str | bool:
    if kind == _BOOL:
        return source.byte() != 0
    if kind == _STRING:
        return file.string(source.number())
    if kind != _BLOB:
        raise ValueError(f"the resource '{key}' is of unknown kind {kind}")
    blob = _read_blob(key, source)
    return "0x" + (blob.alignment.to_bytes(4, "little") + (blob.data or b"")).hex().upper()


def write_resources(file: Output, encoder: Encoder, external: ExternalResources, elide_data: bool = False) -> None:
    external = {tool: entries for tool, entries in external.items() if tool != DIALECT_VERSIONS}
    table, values = Output(), Output()
    table.number(len(external))
    for tool, entries in external.items():
        table.number(encoder.strings.index(tool))
        _write_group(table, values, encoder, _with_blobs(entries))
    if blobs := encoder.named_resources():
        table.number(encoder.dialects.index("builtin"))
        _write_group(table, values, encoder, [(key, Resource(key)) for key, _ in blobs] if elide_data else blobs)
    file.section(wire.RESOURCE_SIZE_SECTION, table)
    file.section(wire.RESOURCE_SECTION, values)


def _with_blobs(entries: Mapping[str, str | bool]) -> list[tuple[str, object]]:
    """Text spells a blob as a string: its alignment and then its bytes, in hexadecimal."""
    converted: list[tuple[str, object]] = []
    for key, value in entries.items():
        data = b""
        if isinstance(value, str) and len(value) % 2 == 0 and re.fullmatch("0x[0-9A-Fa-f]{8,}", value):
            data = bytes.fromhex(value[2:])
        alignment = int.from_bytes(data[:4], "little")
        converted.append((key, Resource(key, data[4:], alignment) if alignment.bit_count() == 1 else value))
    return converted


def _write_group(table: Output, values: Output, encoder: Encoder, entries: Sequence[tuple[str, object]]) -> None:
    table.number(len(entries))
    for key, value in entries:
        start = len(values.data)
        if isinstance(value, Resource):
            _write_blob(values, value)
        elif isinstance(value, str):
            values.number(encoder.strings.index(value))
        else:
            values.byte(1 if value else 0)
        table.number(encoder.strings.index(key))
        table.number(len(values.data) - start)
        table.byte(_BLOB if isinstance(value, Resource) else _STRING if isinstance(value, str) else _BOOL)


def _write_blob(out: Output, resource: Resource) -> None:
    if resource.data is None:
        return
    if resource.alignment > _MAX_WRITTEN_ALIGNMENT:
        raise ValueError(f"the resource '{resource.name}' is aligned to more than {_MAX_WRITTEN_ALIGNMENT} bytes")
    out.number(resource.alignment or 1)
    out.number(len(resource.data))
    out.align(resource.alignment or 1)
    out.raw(resource.data)
