"""What a dialect says of its bytecode beyond its declarations, as `ENCODING` in its models on the topic `bytecode`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from refold.bytecode.entries import EntryInput, EntryOutput
from refold.ir.core.base import Attribute
from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Operation

CURRENT_RELEASE: Final = 22


class Part(NamedTuple):
    """How one value is stored. `read` raises ValueError for bad data."""

    read: Callable[[EntryInput], Any]
    write: Callable[[EntryOutput, Any], None]


class Record(NamedTuple):
    """An attribute that is stored as its kind and then these parameters. The others must have their defaults."""

    cls: type[Attribute]
    parts: Mapping[str, Part]


class Change(NamedTuple):
    """A release of MLIR changed the properties of `ops`. Names are as in text, with spaces between them.

    A property that is gone is read as a discardable attribute; a `!` ends its name if it was not optional.
    `upgrade` then completes each such op of an earlier release.
    """

    release: int
    ops: str
    added: str = ""
    removed: str = ""
    upgrade: Callable[[Any], object] | None = None


class DialectEncoding:
    """`records` are the attributes that are not stored as text, by kind.

    `native_properties` are those that upstream does not keep as attributes, by mnemonic and name. A part there
    handles the value that the op's field has. `history` lets the files of earlier releases be read, and so does
    `upgrade_text`, which is given the text of an attribute and the release that wrote it.
    """

    def __init__(
        self,
        *,
        records: Mapping[int, Record] | None = None,
        native_properties: Mapping[str, Mapping[str, Part]] | None = None,
        history: Sequence[Change] = (),
        upgrade_text: Callable[[str, int], str] | None = None,
    ) -> None:
        self.records = records or {}
        self.kinds = {record.cls: kind for kind, record in self.records.items()}
        self.native_properties = native_properties or {}
        self.history = history
        self.upgrade_text = upgrade_text


Upgrade = Callable[[Operation], object]

NUMBER: Final = Part(EntryInput.number, EntryOutput.number)
"""An unsigned number of variable length."""
BOOL: Final = Part(lambda source: source.byte() != 0, lambda out, value: out.byte(int(value)))
"""A truth value, in one byte."""
STRING: Final = Part(EntryInput.string, EntryOutput.string)
"""A string of the file's table."""

_PLAIN: Final = DialectEncoding()


def encoding_of(dialect: Dialect | None) -> DialectEncoding:
    modules = [] if dialect is None else dialect.load_models("bytecode")
    return next((vars(module)["ENCODING"] for module in modules if "ENCODING" in vars(module)), _PLAIN)
