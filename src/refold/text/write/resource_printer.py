"""Writing the `{-# ... #-}` section that ends a file."""

from collections.abc import Iterator, Mapping

from refold.ir.builtin.dense import Resource
from refold.text.formats.literals import keyword_or_quoted, quoted
from refold.text.write.options import ExternalResources

Piece = str | bytes  # bytes are still to be spelled in hex

_BYTES_AT_ONCE = 1 << 15  # their text stays in the processor's cache, and reuses its memory


def _listed(entries: list[list[Piece]]) -> list[Piece]:
    return [piece for number, entry in enumerate(filter(None, entries)) for piece in [",\n" * bool(number), *entry]]


def _block(name: str, entries: list[list[Piece]], indent: int) -> list[Piece]:
    margin, body = " " * indent, _listed(entries)
    return [f"{margin}{name}: {{\n", *body, f"\n{margin}}}"] if body else []


def _length(pieces: list[Piece]) -> int:
    return sum(len(piece) if isinstance(piece, str) else 2 * len(piece) for piece in pieces)


def _spelled(pieces: list[Piece]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        else:
            for start in range(0, len(piece), _BYTES_AT_ONCE):
                yield piece[start : start + _BYTES_AT_ONCE].hex().upper()


def resource_pieces(used: Mapping[Resource, str], external: ExternalResources, elide_above: int) -> Iterator[str]:
    """`used` has the key under which each resource was printed. Empty if there is nothing to write."""

    def group(name: str, entries: Mapping[str, list[Piece]]) -> list[Piece]:
        kept = [[f"      {key}: ", *text] for key, text in entries.items() if not 0 <= elide_above < _length(text)]
        return _block(keyword_or_quoted(name), kept, 4)

    blobs: dict[str, list[Piece]] = {
        key: ['"0x', resource.alignment.to_bytes(4, "little"), resource.data, '"']
        for resource, key in used.items()
        if resource.data is not None
    }
    tools = [
        group(tool, {keyword_or_quoted(key): [_value_text(value)] for key, value in entries.items()})
        for tool, entries in external.items()
    ]
    body = _listed([_block("dialect_resources", [group("builtin", blobs)], 2), _block("external_resources", tools, 2)])
    return _spelled(["\n{-#\n", *body, "\n#-}\n"] if body else [])


def _value_text(value: str | bool) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()
