"""Reading the input, and writing the output so that a failure leaves an existing file whole."""

import os
import stat
import sys
from collections.abc import Iterable
from typing import BinaryIO


def read_text(path: str) -> str:
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        return file.read().decode("utf-8-sig", "surrogateescape")


def _write(file: BinaryIO, pieces: Iterable[str]) -> None:
    file.writelines(piece.encode("utf-8", "surrogateescape") for piece in pieces)
    file.flush()


def write_text(path: str, pieces: Iterable[str]) -> None:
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
    finally:
        if os.path.exists(partial):
            os.remove(partial)
