"""The records of a TableGen file, as `llvm-tblgen --dump-json` gives them."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import refold.extend as ir

_PROGRAMS = ["llvm-tblgen-22", "llvm-tblgen", *(f"llvm-tblgen-{version}" for version in (24, 23, 21, 20, 19, 18))]


def file_error(path: str, message: str) -> ir.DiagnosticError:
    return ir.DiagnosticError(ir.FileLineColLoc(path, 1, 1), message)


class Record:
    """One `def`. Indexing gives a field, with records in the place of references to them, or None."""

    def __init__(self, records: Records, fields: dict[str, Any]) -> None:
        self._records = records
        self._fields = fields
        self._resolved: dict[str, Any] = {}
        self.name: str = fields["!name"]
        self.is_anonymous: bool = fields["!anonymous"]
        self.classes: list[str] = fields["!superclasses"]

    def __getitem__(self, field: str) -> Any:
        if field not in self._resolved:
            self._resolved[field] = self._records.resolve(self._fields.get(field))
        return self._resolved[field]

    def is_a(self, *classes: str) -> bool:
        return any(name in self.classes for name in classes)

    def text(self, field: str) -> str:
        """A field of text on one line."""
        return " ".join(str(self[field] or "").split())

    @property
    def location(self) -> ir.FileLineColLoc:
        file, _, line = (self._fields.get("!locs") or [":1"])[-1].rpartition(":")
        return ir.FileLineColLoc(self._records.path_of(file), int(line), 1)

    def error(self, message: str) -> ir.DiagnosticError:
        return ir.DiagnosticError(self.location, f"in '{self.name}': {message}")


class Records:
    """All that a `.td` file defines and includes. A file whose name ends in `.json` is such a dump already."""

    def __init__(self, path: str, include_dirs: Sequence[str] = (), tblgen: str | None = None) -> None:
        self.path = path
        self._folders = [os.path.dirname(path) or ".", *include_dirs]
        try:
            data = Path(path).read_bytes()
        except OSError as error:
            raise file_error(path, f"cannot read the file: {error.strerror}") from None
        try:
            self._all = json.loads(data if path.endswith(".json") else self._dump(data, tblgen))
        except ValueError as error:
            raise file_error(path, f"not the JSON of llvm-tblgen --dump-json: {error}") from None
        if not isinstance(self._all, dict) or "!instanceof" not in self._all:
            raise file_error(path, "not the JSON of llvm-tblgen --dump-json: it has no '!instanceof'")
        self._made: dict[str, Record] = {}

    def _dump(self, data: bytes, tblgen: str | None) -> bytes:
        program = next(filter(None, map(shutil.which, [tblgen] if tblgen else _PROGRAMS)), None)
        if program is None:
            raise file_error(
                self.path,
                f"reading TableGen needs {tblgen or 'llvm-tblgen'}, which was not found: install LLVM, name the "
                "program with --tblgen, or give the .json that llvm-tblgen --dump-json writes",
            )
        # Through standard input, as llvm-tblgen refuses a byte order mark.
        command = [program, "--dump-json", *(f"-I={folder}" for folder in self._folders), "-"]
        done = subprocess.run(command, input=data.removeprefix(BOM_UTF8), capture_output=True, check=False)
        if done.returncode:
            raise self._failure(done.stderr.decode(errors="replace"))
        return done.stdout

    def _failure(self, log: str) -> ir.DiagnosticError:
        found = re.search(r"^(.*):(\d+):(\d+): error: (.*)$", log, re.MULTILINE)
        if found is None:
            return file_error(self.path, f"llvm-tblgen failed: {log.strip()}")
        hint = "; name its directory with -I" if "include file" in found[4] else ""
        file = self.path if found[1] == "<stdin>" else found[1]
        return ir.DiagnosticError(ir.FileLineColLoc(file, int(found[2]), int(found[3])), found[4].strip() + hint)

    def path_of(self, name: str) -> str:
        """A dump keeps only the last part of each file's path."""
        if name in ("<stdin>", ""):
            return self.path
        return next(filter(os.path.isfile, (os.path.join(folder, name) for folder in self._folders)), name)

    def named(self, name: str) -> Record:
        if name not in self._made:
            self._made[name] = Record(self, self._all[name])
        return self._made[name]

    def of_class(self, name: str) -> list[Record]:
        """In the order of their lines."""
        found = map(self.named, self._all["!instanceof"].get(name, ()))
        return sorted(found, key=lambda record: (record.location.file, record.location.line))

    def resolve(self, value: Any) -> Any:
        """A dag becomes a list of pairs: an argument and its name."""
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value["kind"] == "dag":
            return [(self.resolve(argument), name) for argument, name in value["args"]]
        return self.named(value["def"]) if value["kind"] == "def" else None


def flat_traits(traits: Sequence[Record]) -> Iterator[Record]:
    for trait in traits:
        if trait.is_a("TraitList"):
            yield from flat_traits(trait["traits"])
        else:
            yield from flat_traits(trait["baseInterfaces"] or ())
            yield trait
