"""Writing the `{-# ... #-}` section that ends a file."""

from collections.abc import Mapping

from refold.ir.builtin.dense import Resource
from refold.text.formats.literals import keyword_or_quoted, quoted
from refold.text.write.options import ExternalResources

Pieces = list[str]  # blobs are far too large to be joined


def _listed(entries: list[Pieces]) -> Pieces:
    return [piece for number, entry in enumerate(filter(None, entries)) for piece in [",\n" * bool(number), *entry]]


def _block(name: str, entries: list[Pieces], indent: int) -> Pieces:
    margin, body = " " * indent, _listed(entries)
    return [f"{margin}{name}: {{\n", *body, f"\n{margin}}}"] if body else []


def resource_section(used: Mapping[Resource, str], external: ExternalResources, elide_above: int) -> Pieces:
    """`used` has the key under which each resource was printed. Empty if there is nothing to write."""

    def group(name: str, entries: Mapping[str, Pieces]) -> Pieces:
        kept = [
            [f"      {key}: ", *text] for key, text in entries.items() if not 0 <= elide_above < sum(map(len, text))
        ]
        return _block(keyword_or_quoted(name), kept, 4)

    blobs = {
        key: ['"0x', resource.alignment.to_bytes(4, "little").hex().upper(), resource.data.hex().upper(), '"']
        for resource, key in used.items()
        if resource.data is not None
    }
    tools = [
        group(tool, {keyword_or_quoted(key): [_value_text(value)] for key, value in entries.items()})
        for tool, entries in external.items()
    ]
    body = _listed([_block("dialect_resources", [group("builtin", blobs)], 2), _block("external_resources", tools, 2)])
    return ["\n{-#\n", *body, "\n#-}\n"] if body else []


def _value_text(value: str | bool) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()
