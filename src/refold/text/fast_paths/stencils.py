"""The text of an op with gaps for its operands and successors, which serves all ops that have the same signature."""

from __future__ import annotations

from typing import final


@final
class Stencil:
    """Name number `places[i]` stands between `pieces[i]` and `pieces[i + 1]`. The successors follow the operands."""

    def __init__(self, pieces: list[str], places: list[int]) -> None:
        self.pieces = pieces
        self.places = places


def cut_stencil(written: list[str], names: list[str]) -> Stencil | None:
    """From what was written for an op with these `names` in it; None if that does not show where each goes."""
    numbers = {name: number for number, name in enumerate(names)}
    pieces: list[str] = []
    places: list[int] = []
    start = 0
    for index, text in enumerate(written):
        if "\n" in text:  # the indentation that follows is not the same for all
            return None
        if text in numbers:
            pieces.append("".join(written[start:index]))
            places.append(numbers[text])
            start = index + 1
    pieces.append("".join(written[start:]))
    return Stencil(pieces, places) if sorted(places) == list(range(len(names))) else None
