"""Folds and canonicalizations of the vector ops. Those of one op are in one module, in the order they are tried."""

from refold.dialects.vector.rules import (
    elements,
    extract,
    insert,
    masks,
    memory,
    reductions,
    shapes,
    shuffle,
    slices,
    transfers,
    transpose,
)

__all__ = [
    "elements",
    "extract",
    "insert",
    "masks",
    "memory",
    "reductions",
    "shapes",
    "shuffle",
    "slices",
    "transfers",
    "transpose",
]
