"""Folds of the positions of `vector.extract` and `vector.insert`."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import ub
from refold.dialects.vector.elements import POISON_INDEX, Positioned
from refold.extend import MixedIndex, constant_index


def absorb_constant_indices(op: Positioned, shape: Sequence[int]) -> bool:
    """Make static the indices that are constants, unless out of bounds. Returns whether any was."""

    def absorbed(entry: MixedIndex, size: int) -> MixedIndex:
        known = constant_index(entry)
        return known if known is not None and POISON_INDEX <= known < size else entry

    position = [absorbed(entry, size) for entry, size in zip(op.position, shape, strict=False)]
    if position == op.position:
        return False
    op.set_position(position)
    return True


def poison_from_index(op: Positioned) -> ir.Attribute | None:
    return ub.PoisonAttr() if POISON_INDEX in op.static_position else None


def known_position(op: Positioned) -> tuple[int, ...] | None:
    """The position, unless an index is dynamic or poison."""
    return op.static_position if all(index >= 0 for index in op.static_position) else None
