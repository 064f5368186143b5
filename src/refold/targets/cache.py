"""Keeping machine code on disk."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class DiskCache:
    """A folder with a file for each key. A file starts with a digest of its key and the rest, to tell damage by."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    def get(self, key: str, make: Callable[[], bytes]) -> bytes:
        """What `make` gave for this key, now or earlier."""
        name = hashlib.sha256(key.encode(errors="surrogatepass")).digest()
        path = self.folder / f"{name.hex()}.code"
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[: len(name)] == hashlib.sha256(name + stored[len(name) :]).digest():
                return stored[len(name) :]
        code = make()
        # The code serves without a copy on disk. Renaming shows other processes the whole file or none.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            Path(scratch, path.name).write_bytes(hashlib.sha256(name + code).digest() + code)
            Path(scratch, path.name).replace(path)
        return code
