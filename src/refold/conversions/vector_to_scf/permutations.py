"""Moving the transposes and broadcasts in a transfer's map into ops of their own."""

from collections.abc import Sequence
from itertools import takewhile
from typing import TypeVar

import refold.extend as ir
from refold.conversions.vector_to_scf.rows import is_masked_outside
from refold.dialects import vector
from refold.dialects.vector.base import UNIT_DIM, dims_of, vector_of

T = TypeVar("T")


def _moved(items: Sequence[T], places: Sequence[int]) -> list[T]:
    """Each item at its place."""
    return [items[places.index(place)] for place in range(len(places))]


def _is_identity(places: Sequence[int]) -> bool:
    return list(places) == sorted(places)


def _read(op: vector.TransferRead, kept: Sequence[int]) -> vector.TransferRead:
    """The read of these dimensions of the vector, in this order."""
    dims = dims_of(op.type)
    type_ = vector_of([*(dims[dim] for dim in kept), *dims[op.transfer_rank :]], op.vector_type.element_type)
    map_ = op.permutation_map.with_results([op.permutation_map.results[dim] for dim in kept])
    return op.of(op.base, op.indices, op.padding, type_, map_, [op.in_bounds[dim] for dim in kept], op.mask)


def _with_element_dims(places: Sequence[int], type_: ir.VectorType) -> list[int]:
    return [*places, *range(len(places), type_.rank)]


def _places_in_memory_order(map_: ir.AffineMap) -> list[int]:
    """Where to move each result so that the dimensions ascend, behind the broadcasts."""
    keys = [(-1 if position is None else position, dim) for dim, position in enumerate(map_.dim_positions)]
    return [sorted(keys).index(key) for key in keys]


@ir.pattern
def transpose_after_read(op: vector.TransferRead, rw: ir.Rewriter) -> None:
    map_ = op.permutation_map
    places: Sequence[int] | None = map_.permutation_of_minor_identity()
    if places is None and op.mask is not None and not _is_identity([p for p in map_.dim_positions if p is not None]):
        places = _places_in_memory_order(map_)  # a mask is in that order, and is split along with the vector
    if places is not None and not _is_identity(places) and not is_masked_outside(op):
        read = _read(op, _moved(range(len(places)), places))
        rw.replace(op, vector.Transpose.of(read.vector, _with_element_dims(places, op.vector_type)))


@ir.pattern
def transpose_before_write(op: vector.TransferWrite, rw: ir.Rewriter) -> None:
    places = op.permutation_map.permutation_of_minor_identity()
    if places is not None and not _is_identity(places) and not is_masked_outside(op):
        order = _with_element_dims(_moved(range(len(places)), places), op.vector_type)
        value = vector.Transpose.of(op.value_to_store, order).result
        rw.replace(op, op.of(value, op.base, op.indices, None, _moved(op.in_bounds, places), op.mask))


@ir.pattern
def broadcast_after_read(op: vector.TransferRead, rw: ir.Rewriter) -> None:
    leading = len(list(takewhile(lambda position: position is None, op.permutation_map.dim_positions)))
    if not leading or is_masked_outside(op) or (op.mask is not None and leading == op.transfer_rank):
        return
    read = _read(op, range(leading, op.transfer_rank))
    if read.permutation_map.is_minor_identity_with_broadcasts:
        rw.replace(op, vector.Broadcast(read, op.type))


def _with_leading_units(value: ir.Value, count: int) -> ir.Value:
    type_ = vector_of([UNIT_DIM] * count + list(dims_of(value.type)), ir.element_type(value.type))
    return vector.Broadcast(value, type_).result


@ir.pattern
def fill_gaps_of_write(op: vector.TransferWrite, rw: ir.Rewriter) -> None:
    """Inner dimensions of the destination that the vector skips become dimensions of size 1."""
    map_ = op.permutation_map
    if map_.permutation_of_minor_identity() is not None or is_masked_outside(op):
        return
    present = [position for position in map_.dim_positions if position is not None]
    missing = [position for position in range(min(present), map_.num_dims) if position not in present]
    value, mask = rw.value(_with_leading_units(op.value_to_store, len(missing))), op.mask
    if mask is not None:
        positions = missing + sorted(present)
        order = [positions.index(position) for position in sorted(positions)]
        mask = vector.Transpose.of(_with_leading_units(mask, len(missing)), order).result
    filled = ir.AffineMap.projection(map_.num_dims, missing + present)
    rw.replace(op, op.of(value, op.base, op.indices, filled, [True] * len(missing) + list(op.in_bounds), mask))


PATTERNS = [transpose_after_read, transpose_before_write, broadcast_after_read, fill_gaps_of_write]
