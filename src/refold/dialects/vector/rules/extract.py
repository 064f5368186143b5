"""Finding what a `vector.extract` takes, further up."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import UNIT_DIM, Dim, dims_of, volume
from refold.dialects.vector.elements import POISON_INDEX, Extract, FromElements, Insert, part_type
from refold.dialects.vector.masks import CreateMask
from refold.dialects.vector.rules.layout import delinearize, linearize, ranges_at, sliced, span_at
from refold.dialects.vector.rules.matching import (
    broadcast_source,
    chain,
    dense_of,
    ends_with,
    poison_of,
    producer,
    uniform_mask,
)
from refold.dialects.vector.rules.positions import absorb_constant_indices, known_position, poison_from_index
from refold.dialects.vector.shapes import Broadcast, ShapeCast, Shuffle, Transpose, broadcast_fault
from refold.dialects.vector.slices import ExtractStridedSlice, InsertStridedSlice
from refold.extend import MixedIndex


@ir.fold_function
def fold_extract(op: Extract) -> ir.Folded:
    if not op.static_position and op.source.type is op.type:
        return op.source
    if poison := poison_of(op.source) or poison_from_index(op):
        return poison
    absorbed = absorb_constant_indices(op, op.source.type.shape)
    if constant := _from_constant(op):
        return constant
    folded = _from_broadcast(op)
    if folded is None and known_position(op) is not None and _has_exact_type(op):
        folded = next(filter(None, (fold(op) for fold in _STATIC_FOLDS)), None)
    return folded or (op if absorbed else None)


def _has_exact_type(op: Extract) -> bool:
    """False where a scalar and a vector of one element stand for each other."""
    return op.type is part_type(op.source.type, len(op.static_position))


def _redirect(op: Extract, source: ir.Value, position: Sequence[MixedIndex]) -> Extract:
    op.source = source
    op.set_position(position)
    return op


def _from_constant(op: Extract) -> ir.Attribute | None:
    constant, whole = dense_of(op.source), op.source.type
    if constant is None or (not constant.is_splat and (whole.is_scalable or known_position(op) is None)):
        return None
    position = () if constant.is_splat else op.static_position
    if isinstance(op.type, ir.VectorType):
        return sliced(constant, ranges_at(position, whole.shape), op.type)
    return constant.element(linearize(position, whole.shape))


def _from_broadcast(op: Extract) -> ir.Folded:
    source = broadcast_source(op.source)
    if source is None or source.type is op.type:
        return source
    dims, taken = dims_of(source.type), dims_of(op.type)
    if not ends_with(dims, taken) or not _has_exact_type(op):
        return None
    indices = op.position[op.source.type.rank - len(dims) :]
    return _redirect(op, source, [0 if dim == UNIT_DIM else index for index, dim in zip(indices, dims, strict=False)])


def _from_extracts(op: Extract) -> ir.Folded:
    source, position = op.source, op.static_position
    for inner in chain(op.source, Extract, lambda extract: extract.source):
        if inner.dynamic_position or inner is op or not _has_exact_type(inner):
            return None
        source, position = inner.source, inner.static_position + position
    return None if source is op.source else _redirect(op, source, position)


def _from_inserts_and_transposes(op: Extract) -> ir.Folded:
    """Follows the part that is taken up through transposes, and past the inserts that leave it alone."""
    # Each dimension that is taken whole has a negative mark of its own, which shows if they get reordered.
    marks = [-1 - dim for dim in range(len(dims_of(op.type)))]
    place = [*op.static_position, *marks]
    source: ir.Value = op.source
    seen: set[ir.Operation] = {op}
    while inner := producer(source, Insert) or producer(source, Transpose):
        if inner in seen:
            return None
        seen.add(inner)
        if isinstance(inner, Transpose):
            source, place = inner.vector, [index for _, index in sorted(zip(inner.permutation, place, strict=True))]
            continue
        pairs = list(zip(inner.static_position, place, strict=False))
        if all(written == read >= 0 for written, read in pairs):
            source, place = inner.value_to_store, place[len(pairs) :]
            if place == marks and pairs:
                return source
            break
        if not any(written != read and min(written, read) >= 0 for written, read in pairs):
            return None
        source = inner.dest
    if source is op.source or not ends_with(place, marks):
        return None
    if not isinstance(source.type, ir.VectorType):
        return source
    return _redirect(op, source, place[: len(place) - len(marks)])


def _from_shuffle(op: Extract) -> ir.Folded:
    shuffle = producer(op.source, Shuffle)
    if shuffle is None or not shuffle.result.type.rank == len(op.static_position) == 1:
        return None
    index, length = shuffle.mask[op.static_position[0]], shuffle.lengths[0]
    source, index = (shuffle.v1, index) if index < length else (shuffle.v2, index - length)
    if source.type.rank:
        return _redirect(op, source, [index])
    return None if index == POISON_INDEX else _redirect(op, source, [])


def _from_shape_cast(op: Extract) -> ir.Folded:
    cast, taken = producer(op.source, ShapeCast), dims_of(op.type)
    if cast is None or not ends_with(dims_of(cast.source.type), taken):
        return None
    before, after = dims_of(cast.source.type), dims_of(cast.type)
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    if any(map(_has_scalable_stride, (before, after))):
        return None
    number = linearize(op.static_position, [size for size, _ in after])
    reshaped = delinearize(number, [size for size, _ in before])
    return _redirect(op, cast.source, [*reshaped, *op.static_position[len(after) :]])


def _has_scalable_stride(dims: Sequence[Dim]) -> bool:
    return any(is_scalable for _, is_scalable in [dim for dim in dims if dim != UNIT_DIM][1:])


def _from_slice(op: Extract) -> ir.Folded:
    slice_ = producer(op.source, ExtractStridedSlice)
    if slice_ is None or not ends_with(dims_of(slice_.source.type), dims_of(op.type)):
        return None
    pairs = zip(op.static_position, slice_.ranges, strict=False)
    return _redirect(op, slice_.source, [indices[index] for index, indices in pairs])


def _from_inserted_slices(op: Extract) -> ir.Folded:
    taken = dims_of(op.type)
    for insert in chain(op.source, InsertStridedSlice, lambda insert: insert.dest):
        part = insert.value_to_store
        if len(taken) > part.type.rank:
            return None
        pairs = list(zip(op.static_position, insert.ranges, strict=False))
        if all(index in indices for index, indices in pairs):
            if not ends_with(dims_of(part.type), taken):
                return None
            inside = pairs[op.source.type.rank - part.type.rank :]
            return _redirect(op, part, [index - indices.start for index, indices in inside])
    return None


def _from_elements(op: Extract) -> ir.Folded:
    built = producer(op.source, FromElements)
    if built is None or isinstance(op.type, ir.VectorType):
        return None
    return built.operand(linearize(op.static_position, op.source.type.shape))


_STATIC_FOLDS = (
    _from_extracts,
    _from_inserts_and_transposes,
    _from_shuffle,
    _from_shape_cast,
    _from_slice,
    _from_inserted_slices,
    _from_elements,
)


@ir.canonical_pattern
def extract_of_broadcast(op: Extract, rw: ir.Rewriter) -> None:
    source = broadcast_source(op.source)
    if source is not None and isinstance(op.type, ir.VectorType) and not broadcast_fault(source.type, op.type):
        rw.replace(op, Broadcast(source, op.type))


@ir.canonical_pattern
def extract_of_create_mask(op: Extract, rw: ir.Rewriter) -> None:
    mask = producer(op.source, CreateMask)
    if mask is None or not isinstance(op.type, ir.VectorType) or not _has_exact_type(op):
        return
    lanes = list(map(_is_below, op.static_position, mask.bounds, dims_of(mask.type)))
    if False in lanes or uniform_mask(mask.result) is False:
        rw.replace(op, arith.Constant.of(False, op.type))
    elif all(lanes):
        rw.replace(op, CreateMask(mask.bounds[len(lanes) :], op.type))


def _is_below(index: int, bound: ir.Value, dim: Dim) -> bool | None:
    limit, (size, is_scalable) = ir.constant(bound), dim
    if limit is None:
        return None
    if index != ir.DYNAMIC:
        return index < limit
    return True if size <= limit and not is_scalable else None


@ir.canonical_pattern
def extract_of_whole_shape_cast(op: Extract, rw: ir.Rewriter) -> None:
    cast = producer(op.source, ShapeCast)
    if cast and isinstance(op.type, ir.VectorType) and volume(cast.source.type) == volume(op.type):
        rw.replace(op, ShapeCast(cast.source, op.type))


@ir.canonical_pattern
def extract_of_from_elements(op: Extract, rw: ir.Rewriter) -> None:
    built, position = producer(op.source, FromElements), known_position(op)
    if built and position is not None and isinstance(op.type, ir.VectorType):
        rw.replace(op, FromElements([built.operand(n) for n in span_at(position, op.source.type.shape)], op.type))
