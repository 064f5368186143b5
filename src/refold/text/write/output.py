"""Writing a file so that a failure, or a kill, leaves the old one whole."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO


def write_pieces(file: BinaryIO, pieces: Iterable[str | bytes]) -> None:
    file.writelines(piece.encode("utf-8", "surrogateescape") if isinstance(piece, str) else piece for piece in pieces)
    file.flush()


def write_file(path: str | os.PathLike[str], pieces: Iterable[str | bytes]) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
            with open(path, "wb") as file:
                write_pieces(file, pieces)
        else:
            _replace(os.path.realpath(path), pieces)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(target: str, pieces: Iterable[str | bytes]) -> None:
    exists = os.path.exists(target)
    if exists and not os.access(target, os.W_OK):  # renaming would not ask
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial = os.path.join(os.path.dirname(target), f".refold-{os.urandom(6).hex()}.tmp")
    try:
        with open(partial, "xb") as file:
            if exists:
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            write_pieces(file, pieces)
        os.replace(partial, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)
