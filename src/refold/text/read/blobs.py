"""Taking the resources' bytes out of a file before it is read, as they may be nearly all of it."""

import re
from binascii import unhexlify

Blobs = dict[str, bytes]

_WORTHWHILE_SIZE = 1 << 16
_OPENING = rb"\n\{-#\s*dialect_resources:\s*\{\s*builtin:\s*\{"
_ENTRY = rb'\s*(?:([A-Za-z_][\w$.]*)|"([^"\\\n]+)"): "0x[0-9A-Fa-f]{8}'
_CLOSING = rb'"\s*\}\s*\}\s*#-\}\s*'


def without_blobs(source: str | bytes) -> tuple[str | bytes, Blobs]:
    """The text with only the alignment left in each blob, and the rest of each by its key.

    Unless a well-formed section of blobs ends the file, all stays for the parser.
    """
    if len(source) < _WORTHWHILE_SIZE or "#-}" not in str(source[-64:]):
        return source, {}
    data = source if isinstance(source, bytes) else source.encode("utf-8", "surrogateescape")
    opening = re.compile(_OPENING).search(data)
    if opening is None:
        return source, {}
    view, entries, blobs = memoryview(data), re.compile(_ENTRY), Blobs()
    kept, position = bytearray(view[: opening.end()]), opening.end()
    while entry := entries.match(data, position):
        try:
            end = data.index(b'"', entry.end())
            blobs[(entry[1] or entry[2]).decode()] = unhexlify(view[entry.end() : end])
        except ValueError:
            break
        kept += entry[0]
        if re.compile(_CLOSING).fullmatch(data, end):
            return bytes(kept + view[end:]), blobs
        if not data.startswith(b'",', end):
            break
        kept += b'",'
        position = end + len(b'",')
    return source, {}
