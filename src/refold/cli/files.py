"""Reading the input, and writing the output so that a failure leaves an existing file whole."""

import codecs
import os
import stat
import sys
from collections.abc import Iterable
from typing import BinaryIO

from refold.ir.core import Operation
from refold.ir.diagnostics import DiagnosticError
from refold.ir.locations import FileLineColLoc
from refold.text.io import parse_source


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


def read_module(path: str, allow_unregistered: bool = False) -> Operation:
    """The verified module in a file of text or bytecode; `-` is standard input."""
    data, file = read_bytes(path), display_name(path)
    if is_bytecode(data):
        from refold.bytecode.reader import read_source

        return read_source(data, file, allow_unregistered=allow_unregistered).op
    return parse_source(without_mark(data, file), file, allow_unregistered=allow_unregistered).op


def _write(file: BinaryIO, pieces: Iterable[str | bytes]) -> None:
    file.writelines(piece.encode("utf-8", "surrogateescape") if isinstance(piece, str) else piece for piece in pieces)
    file.flush()


def write_text(path: str, pieces: Iterable[str | bytes]) -> None:
    if path == "-":
        _write(sys.stdout.buffer, pieces)
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
        with open(path, "wb") as file:
            _write(file, pieces)
        return
    target = os.path.realpath(path)
    partial = f"{target}.{os.getpid()}.tmp"
    try:
        with open(partial, "xb") as file:
            _write(file, pieces)
        if os.path.exists(target):
            os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        if os.path.exists(partial):
            os.remove(partial)
