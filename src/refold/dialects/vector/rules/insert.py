"""Folds and canonicalizations of `vector.insert`."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.vector.base import volume
from refold.dialects.vector.elements import FromElements, Insert, ToElements
from refold.dialects.vector.rules.layout import MAX_COPIED_ELEMENTS, MAX_EXPANDED_ELEMENTS, ranges_at, span_at, updated
from refold.dialects.vector.rules.matching import chain, dense_of, producer, splatted_scalar
from refold.dialects.vector.rules.positions import absorb_constant_indices, known_position, poison_from_index
from refold.dialects.vector.shapes import Broadcast
from refold.dialects.vector.slices import InsertStridedSlice


@ir.fold_function
def fold_insert(op: Insert) -> ir.Folded:
    if op.value_to_store.type is op.type:
        return op.value_to_store
    folded = poison_from_index(op)
    absorbed = absorb_constant_indices(op, op.dest.type.shape)
    overwritten = producer(op.dest, Insert)
    if overwritten and overwritten.position == op.position:
        op.dest = overwritten.dest
        return op
    if known_position(op) is not None:
        folded = constant_after_insert(op, ranges_at(op.static_position, op.dest.type.shape), op.result.has_one_use())
    return folded or (op if absorbed else None)


def constant_after_insert(
    op: Insert | InsertStridedSlice, ranges: Sequence[range], may_be_large: bool
) -> ir.Attribute | None:
    whole = op.dest.type
    if whole.is_scalable or (whole.element_count > MAX_COPIED_ELEMENTS and not may_be_large):
        return None
    constant, part = dense_of(op.dest), dense_of(op.value_to_store)
    return updated(constant, ranges, part) if constant and part else None


@ir.canonical_pattern
def insert_of_everything(op: Insert, rw: ir.Rewriter) -> None:
    stored = op.value_to_store
    if isinstance(stored.type, ir.VectorType) and volume(stored.type) == volume(op.dest.type):
        rw.replace(op, Broadcast(stored, op.type))


@ir.canonical_pattern
def insert_splat_into_splat(op: Insert, rw: ir.Rewriter) -> None:
    if scalar := splatted_scalar(op.value_to_store, op.dest):
        rw.replace(op, Broadcast(scalar, op.type))


@ir.canonical_pattern
def inserts_that_fill_a_vector(op: Insert, rw: ir.Rewriter) -> None:
    """The last of a chain of inserts that write every element becomes a `vector.from_elements`."""
    whole = op.dest.type
    if whole.is_scalable or whole.element_count > MAX_EXPANDED_ELEMENTS:
        return
    if any(isinstance(user, Insert) and user.dest is op.result for user in op.result.users):
        return
    inserts = list(chain(op.result, Insert, lambda insert: insert.dest))
    if any(insert.dynamic_position or not (insert is op or insert.result.has_one_use()) for insert in inserts):
        return
    needed: list[tuple[range, ir.Value]] = []
    written: set[int] = set()
    for insert in inserts:
        if len(written) < whole.element_count and (position := known_position(insert)) is not None:
            needed.append((span_at(position, whole.shape), insert.value_to_store))
            written.update(needed[-1][0])
        else:
            break
    if len(written) < whole.element_count:
        return
    elements: dict[int, ir.Value] = {}
    for span, value in reversed(needed):
        scalars = rw.insert(ToElements(value)).elements if isinstance(value.type, ir.VectorType) else [value]
        elements.update(zip(span, scalars, strict=True))
    rw.replace(op, FromElements([elements[number] for number in range(len(elements))], whole))
