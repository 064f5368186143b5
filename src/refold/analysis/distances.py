"""Sets of distances between two iterations, which say what order of accesses a transformation would change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import final


@final
class Distances:
    """A union of boxes. A box has limits `(axis, sign, least)`, each for `sign * (second - first) >= least`.

    `first` and `second` are the counters of two accesses at the depth `axis`. `&` and `|` combine sets.
    """

    def __init__(self, boxes: list[list[tuple[int, int, int]]]) -> None:
        self.boxes = boxes

    @staticmethod
    def between(axis: int, least: int | None = None, most: int | None = None) -> Distances:
        """Those that are from `least` to `most` along one axis."""
        limits = [] if least is None else [(axis, 1, least)]
        return Distances([limits if most is None else [*limits, (axis, -1, -most)]])

    @staticmethod
    def zero(axes: Iterable[int]) -> Distances:
        """Those that are 0 along `axes`; without any, all."""
        return Distances([[(axis, sign, 0) for axis in axes for sign in [1, -1]]])

    @staticmethod
    def forward(axes: Iterable[int], sign: int = 1) -> Distances:
        """Those at which loops nested as `axes` run the second iteration later, or with -1 earlier."""
        boxes: list[list[tuple[int, int, int]]] = []
        outer: list[tuple[int, int, int]] = []
        for axis in axes:
            boxes.append([*outer, (axis, sign, 1)])
            outer += [(axis, 1, 0), (axis, -1, 0)]
        return Distances(boxes)

    def __or__(self, other: Distances) -> Distances:
        return Distances(self.boxes + other.boxes)

    def __and__(self, other: Distances) -> Distances:
        return Distances([own + box for own in self.boxes for box in other.boxes if _overlap(own, box)])

    def condition(self) -> str:
        """In isl's notation, on `i0`, `i1`... and `j0`, `j1`..."""
        limits = [[f"{sign}*(j{axis} - i{axis}) >= {least}" for axis, sign, least in box] for box in self.boxes]
        return "(" + (" or ".join([f"({' and '.join(box) or 'true'})" for box in limits]) or "false") + ")"


def _overlap(first: list[tuple[int, int, int]], second: list[tuple[int, int, int]]) -> bool:
    return not any(a[0] == b[0] and a[1] != b[1] and a[2] + b[2] > 0 for a in first for b in second)
