"""Taking a file apart: its header and sections, and the tables of strings, dialects and op names."""

from __future__ import annotations

import re
from typing import final

from refold.bytecode import wire
from refold.bytecode.encodings import CURRENT_RELEASE
from refold.bytecode.wire import Input, in_range, to_string


@final
class Container:
    """`release` is that of the MLIR that wrote the file. `op_names` also says whether that knew each op."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(wire.MAGIC):
            raise ValueError("the file does not start with the magic number")
        source = Input(data, len(wire.MAGIC), len(data))
        self.version = source.number()
        if self.version > wire.LATEST_VERSION:
            raise ValueError(f"version {self.version} is newer than the latest known, {wire.LATEST_VERSION}")
        self.producer = to_string(source.terminated())
        release = re.match(r"MLIR([0-9]{1,3})\.", self.producer)
        self.release = int(release[1]) if release else CURRENT_RELEASE
        self.sections: dict[int, Input] = {}
        while source.remaining():
            kind, section = source.section()
            if kind in self.sections:
                raise ValueError(f"there are two {wire.SECTION_NAMES[kind]} sections")
            self.sections[kind] = section
        self.strings = _strings(self.section(wire.STRING_SECTION))
        self.dialects: list[str] = []
        self.dialect_versions: dict[str, bytes] = {}
        self.op_names: list[tuple[str, str, bool]] = []
        self._read_dialects(self.section(wire.DIALECT_SECTION))

    def section(self, kind: int) -> Input:
        if kind not in self.sections:
            raise ValueError(f"the {wire.SECTION_NAMES[kind]} section is missing, so the file may be truncated")
        return self.sections[kind]

    def string(self, index: int) -> str:
        return self.strings[in_range(index, len(self.strings), "string")]

    def dialect(self, index: int) -> str:
        return self.dialects[in_range(index, len(self.dialects), "dialect")]

    def _flagged_string(self, source: Input, flagged_since: int) -> tuple[str, bool]:
        index, flag = source.flagged() if self.version >= flagged_since else (source.number(), False)
        return self.string(index), flag

    def _read_dialects(self, source: Input) -> None:
        for _ in range(source.count()):
            name, has_version = self._flagged_string(source, wire.DIALECT_VERSIONS)
            self.dialects.append(name)
            if has_version:
                section = source.section_of(wire.DIALECT_VERSION_SECTION)
                self.dialect_versions[name] = section.take(section.remaining())
        if self.version >= wire.OP_NAME_COUNT:
            source.number()
        while source.remaining():
            dialect = self.dialect(source.number())
            for _ in range(source.count()):
                mnemonic, was_registered = self._flagged_string(source, wire.PROPERTIES)
                self.op_names.append((dialect, mnemonic, was_registered))


def _strings(source: Input) -> list[str]:
    sizes = [source.number() for _ in range(source.count())]  # last first, and each counts a closing NUL
    strings = [to_string(source.take(size)[:-1]) for size in reversed(sizes)]
    source.finish("the strings")
    return strings
