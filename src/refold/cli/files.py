"""The files that commands name; `-` is standard input or output."""

import codecs
import os
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence

from refold.cli.reporting import UsageError
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import FileLineColLoc
from refold.ir.core.operation import Operation
from refold.text.io import parse_source
from refold.text.write.output import write_file, write_pieces


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def read_bytes(path: str) -> bytes:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        raise OSError(error.errno, error.strerror, display_name(path)) from None


def is_bytecode(data: bytes) -> bool:
    return data.startswith(b"ML\xefR")


def without_mark(data: bytes, file: str) -> bytes:
    """UTF-8 text without its byte order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise DiagnosticError(FileLineColLoc(file, 1, 1), "the file is in UTF-16; save it as UTF-8")
    return data.removeprefix(codecs.BOM_UTF8)


def decoded(data: bytes, file: str) -> str:
    return without_mark(data, file).decode("utf-8", "surrogateescape")


def read_module(path: str, allow_unregistered: bool = False) -> Operation:
    """The verified module in a file of text or bytecode; `-` is standard input."""
    data, file = read_bytes(path), display_name(path)
    if is_bytecode(data):
        from refold.bytecode.reader import read_source

        return read_source(data, file, allow_unregistered=allow_unregistered).op
    return parse_source(without_mark(data, file), file, allow_unregistered=allow_unregistered).op


def _identity(path: str) -> object:
    """The same for all names of one file, and None for a device or a pipe. `-` is standard input."""
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_overwriting(outputs: Mapping[str, str], inputs: Iterable[str]) -> None:
    """`outputs` are paths, by their flags. Each must differ from the inputs and from the others."""
    files = {flag: path for flag, path in outputs.items() if path != "-"}
    taken = {_identity(path): "the input" for path in inputs} if files else {}
    for flag, path in files.items():
        identity = _identity(path)
        if identity is not None and identity in taken:
            raise UsageError(f"{flag} would overwrite {taken[identity]}, {path}; name another file")
        taken[identity] = f"the output of {flag}"


def write_text(path: str, pieces: Iterable[str | bytes]) -> None:
    if path == "-":
        write_pieces(sys.stdout.buffer, pieces)
    else:
        write_file(path, pieces)


def load_dialect_files(
    tables: Iterable[str], include_dirs: Sequence[str], tblgen: str | None, irdl: str | None
) -> None:
    """Before any plugin, which may extend these dialects."""
    for path in tables:
        from refold.importers.loading import load_dialect

        load_dialect(path, include_dirs, tblgen=tblgen)
    if irdl:
        from refold.importers.irdl import load_irdl

        load_irdl(read_module(irdl))
