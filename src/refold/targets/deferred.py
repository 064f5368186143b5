"""Weights whose bytes are made only while they are needed, so that compiling holds about one copy of a model's."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import refold.extend as ir

_OPENING = re.compile(r"\n\{-#\s*dialect_resources:\s*\{\s*builtin:\s*\{")
_ENTRY = re.compile(r'\s*([A-Za-z_][\w$.]*): "0x(?:0[1248]|[1248]0)000000([0-9A-Fa-f]*+)"(,|\s*\}\s*\}\s*#-\}\s*\Z)')
_PIECE = 1 << 22  # digits that are decoded at once


class Deferred(ir.Resource):
    """Its bytes are made whenever they are asked for."""

    def __init__(self, name: str, make: Callable[[], bytes]) -> None:
        self.name, self.alignment, self._make = name, 1, make

    @property
    def data(self) -> bytes:  # type: ignore[override]
        return self._make()


def _spans(text: str, position: int) -> dict[str, tuple[int, int]]:
    """Where each blob has its digits, if the blobs from here on are well formed and end the text."""
    spans = {}
    while (entry := _ENTRY.match(text, position)) and (entry.end(2) - entry.start(2)) % 2 == 0:
        spans[entry[1]], position = entry.span(2), entry.end()
        if entry[3] != ",":
            return spans
    return {}


@contextmanager
def parsed_in_place(text: str) -> Iterator[ir.Operation]:
    """The module, whose resources stay in the text. Afterwards they cannot be read, and the text is let go."""
    opening = _OPENING.search(text)
    if opening is None or not (spans := _spans(text, opening.end())):
        yield ir.parse(text)
        return
    held = [text]

    @lru_cache(1)
    def decoded(start: int, end: int) -> bytes:
        data = io.BytesIO()
        for at in range(start, end, _PIECE):
            data.write(bytes.fromhex(held[0][at : min(at + _PIECE, end)]))
        return data.getvalue()

    module, uses = ir.parse(text[: opening.start()]), 0
    resources = {name: Deferred(name, partial(decoded, *span)) for name, span in spans.items()}
    for op in module.walk():
        if isinstance(value := op.attribute("value"), ir.DenseResourceAttr) and value.resource.name in resources:
            op.set_attribute("value", ir.DenseResourceAttr(value.type, resources[value.resource.name]))
            uses += 1
    try:
        yield module if uses == text.count("dense_resource", 0, opening.start()) else ir.parse(text)
    finally:
        held.clear()
        decoded.cache_clear()
