"""Broadcasting lists of extents: they are aligned at their ends, and an extent of 1 stretches."""

from collections.abc import Sequence
from itertools import zip_longest

from refold.extend import DYNAMIC


def _unstretched_columns(shapes: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each dimension, the extents that are not 1."""
    columns = zip_longest(*map(reversed, shapes), fillvalue=1)
    return [[extent for extent in column if extent != 1] for column in columns][::-1]


def broadcast(shapes: Sequence[Sequence[int]]) -> list[int] | None:
    """The shape that constant `shapes` broadcast to, if they are sure to."""
    if not surely_broadcast(shapes):
        return None
    return [column[0] if column else 1 for column in _unstretched_columns(shapes)]


def surely_broadcast(shapes: Sequence[Sequence[int]]) -> bool:
    """Whether they broadcast whatever their dynamic extents are."""
    return all(
        len(column) < 2 or (len(set(column)) == 1 and column[0] != DYNAMIC) for column in _unstretched_columns(shapes)
    )
