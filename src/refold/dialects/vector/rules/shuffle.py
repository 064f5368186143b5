"""Folds and canonicalizations of `vector.shuffle`."""

import refold.extend as ir
from refold.dialects.vector.elements import POISON_INDEX
from refold.dialects.vector.rules.matching import dense_of, poison_of, splatted_scalar
from refold.dialects.vector.shapes import Broadcast, Interleave, Shuffle


@ir.fold_function
def fold_shuffle(op: Shuffle) -> ir.Folded:
    if not op.v1.type.rank:
        return None
    first, second = op.lengths
    for operand, indices in ((op.v1, range(first)), (op.v2, range(first, first + second))):
        if len(op.mask) == len(indices) and op.mask == tuple(indices):
            return operand
    if poison_of(op.v2) and (poison := poison_of(op.v1)):
        return poison
    return _shuffled_constants(op) if op.v1.type.rank == 1 else None


def _shuffled_constants(op: Shuffle) -> ir.Attribute | None:
    """A lane that is poison may hold anything: it gets the first element that there is."""
    first, second, length = dense_of(op.v1), dense_of(op.v2), op.lengths[0]
    filler = first or second
    if filler is None or not (first or poison_of(op.v1)) or not (second or poison_of(op.v2)):
        return None

    def element(index: int) -> ir.Attribute:
        source, position = (first, index) if index < length else (second, index - length)
        return filler.element(0) if source is None or index == POISON_INDEX else source.element(position)

    return ir.DenseElementsAttr.of(op.result.type, list(map(element, op.mask)))


@ir.canonical_pattern
def shuffle_of_splats(op: Shuffle, rw: ir.Rewriter) -> None:
    if scalar := splatted_scalar(op.v1, op.v2):
        rw.replace(op, Broadcast(scalar, op.type))


@ir.canonical_pattern
def shuffle_that_interleaves(op: Shuffle, rw: ir.Rewriter) -> None:
    length = op.lengths[0]
    alternates = all(index == lane // 2 + lane % 2 * length for lane, index in enumerate(op.mask))
    if alternates and op.result.type.shape == (2 * length,) and op.v1.type is op.v2.type:
        rw.replace(op, Interleave(op.v1, op.v2))


@ir.canonical_pattern
def shuffle_of_one_scalar(op: Shuffle, rw: ir.Rewriter) -> None:
    if not op.v1.type.rank and len(op.mask) == 1:
        rw.replace(op, Broadcast(op.v1 if op.mask[0] == 0 else op.v2, op.type))
