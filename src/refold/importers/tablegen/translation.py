"""Translating the dialect of a TableGen file as a whole."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from refold.importers.tablegen.ops import Ops
from refold.importers.tablegen.parametrics import Parametrics
from refold.importers.tablegen.records import Record, Records, file_error
from refold.importers.tablegen.source import Source, literal
from refold.importers.tablegen.traits import op_name


class Translation(NamedTuple):
    """The Python `source` of a dialect. `readable` has those of its `ops` whose syntax needs no C++."""

    name: str
    source: str
    ops: list[str]
    readable: list[str]
    unchecked: dict[str, list[str]]

    def summary(self) -> str:
        lines = [f"{self.name}: {len(self.ops)} ops, of which {len(self.readable)} are read in their custom form"]
        lines += ["Only in C++, and so not checked or run:"] * bool(self.unchecked)
        for subject, notes in sorted(self.unchecked.items()):
            lines += [f"  {subject}", *(f"    {note}" for note in notes)]
        return "\n".join(lines) + "\n"


def translate(path: str, include_dirs: Sequence[str] = (), tblgen: str | None = None) -> Translation:
    records = Records(path, include_dirs, tblgen)
    try:
        return _translate(records)
    except (KeyError, TypeError, AttributeError) as error:
        raise file_error(path, f"a record lacks what MLIR's classes give it: {error!r}") from error


def _translate(records: Records) -> Translation:
    dialect, source = _dialect_of(records), Source()
    classes = Parametrics(records, dialect, source)
    ops = [record for record in records.of_class("Op") if record["opDialect"] is dialect]
    definitions = [record for record in classes.definitions if record["dialect"] is dialect and record["mnemonic"]]
    _require_distinct(ops, "opName")
    for kind in "TypeDef", "AttrDef":
        _require_distinct([record for record in definitions if record.is_a(kind)], "mnemonic")
    is_partial = any(r["dialect"] is dialect and not r.is_a("TypeDef") for r in records.of_class("DialectType"))
    if is_partial:
        source.note(dialect["name"], "its types that have no TypeDef, which need --allow-unregistered-dialect")
    source.blocks.append(f"dialect = ir.Dialect({literal(dialect['name'])}{', allows_unknown=True' * is_partial})")
    for record in definitions:
        classes.class_of(record)
    writer = Ops(ops, classes)
    for record in ops:
        writer.class_of(record)
    text = source.text(f"The {dialect['name']} dialect, from {os.path.basename(records.path)}.")
    return Translation(dialect["name"], text, list(map(op_name, ops)), writer.readable, source.unchecked)


def _dialect_of(records: Records) -> Record:
    """That of the file's own ops; or else of the ops, types or attributes that it includes."""
    ops = [(record, record["opDialect"]) for record in records.of_class("Op")]
    others = [(record, record["dialect"]) for record in records.of_class("AttrOrTypeDef")]
    others += [(record, record) for record in records.of_class("Dialect")]
    file = os.path.basename(records.path).rpartition(".")[0]
    for members in ops, others:
        own = [pair for pair in members if os.path.basename(pair[0].location.file).rpartition(".")[0] == file]
        dialects = {dialect["name"]: dialect for _, dialect in own or members if dialect["name"] != "builtin"}
        if len(dialects) > 1:
            raise file_error(records.path, f"it defines several dialects, {', '.join(dialects)}; give a file for each")
        for dialect in dialects.values():
            found: Record = dialect
            if not found["name"].isidentifier():
                raise found.error(f"'{found['name']}' cannot be the name of a dialect")
            return found
    raise file_error(records.path, "it defines no dialect")


def _require_distinct(records: list[Record], field: str) -> None:
    first: dict[str, Record] = {}
    for record in records:
        if (earlier := first.setdefault(record[field], record)) is not record:
            raise record.error(f"the name '{record[field]}' is taken by '{earlier.name}'")
