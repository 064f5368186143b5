"""Writing the `{-# ... #-}` section that ends a file."""

from collections.abc import Mapping

from refold.ir.builtin.dense import Resource
from refold.text.formats.literals import keyword_or_quoted, quoted
from refold.text.write.options import ExternalResources


def _block(name: str, entries: list[str], indent: int) -> list[str]:
    margin = " " * indent
    return [f"{margin}{name}: {{\n" + ",\n".join(entries) + f"\n{margin}}}"] if entries else []


def resource_section(used: Mapping[Resource, str], external: ExternalResources, elide_above: int) -> str:
    """`used` has the key under which each resource was printed. Empty if there is nothing to write."""

    def group(name: str, entries: Mapping[str, str]) -> list[str]:
        kept = [f"      {key}: {text}" for key, text in entries.items() if not 0 <= elide_above < len(text)]
        return _block(keyword_or_quoted(name), kept, 4)

    blobs = {
        key: f'"0x{resource.alignment.to_bytes(4, "little").hex().upper()}{resource.data.hex().upper()}"'
        for resource, key in used.items()
        if resource.data is not None
    }
    tools = [
        text
        for tool, entries in external.items()
        for text in group(tool, {keyword_or_quoted(key): _value_text(value) for key, value in entries.items()})
    ]
    sections = _block("dialect_resources", group("builtin", blobs), 2) + _block("external_resources", tools, 2)
    return "\n{-#\n" + ",\n".join(sections) + "\n#-}\n" if sections else ""


def _value_text(value: str | bool) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()
