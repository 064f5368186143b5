"""The files that commands name; `-` is standard input or output."""

import codecs
import sys
from collections.abc import Iterable

from refold.ir.core import Operation
from refold.ir.diagnostics import DiagnosticError
from refold.ir.locations import FileLineColLoc
from refold.text.io import parse_source
from refold.text.output import write_file, write_pieces


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def read_bytes(path: str) -> bytes:
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        return file.read()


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


def write_text(path: str, pieces: Iterable[str | bytes]) -> None:
    if path == "-":
        write_pieces(sys.stdout.buffer, pieces)
    else:
        write_file(path, pieces)
