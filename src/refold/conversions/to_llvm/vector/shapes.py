"""Lowering the vector ops that make vectors and move their elements."""

from collections.abc import Sequence
from functools import reduce
from itertools import product

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import lane
from refold.conversions.to_llvm.emitter import Emitter, Index, Lowerings
from refold.conversions.to_llvm.vector.rows import (
    Position,
    Rows,
    declines_unrolling,
    from_elements,
    from_rows,
    lane_numbers,
    positions,
    rearranged,
    splat,
)
from refold.dialects import llvm, vector
from refold.dialects.vector.elements import part_type

conversion = Lowerings()


@conversion.lower()
def lower_broadcast(op: vector.Broadcast, emit: Emitter) -> ir.Value:
    source, type_ = Rows.of(emit, op.source), op.result.type
    row_type = emit.row_type(type_)
    stretched: dict[Position, ir.Value] = {}

    def row(at: Position) -> ir.Value:
        trailing = at[len(type_.shape) - len(source.shape) :]
        origin = tuple(index % size for index, size in zip(trailing, source.shape, strict=False))
        if origin not in stretched:
            found = source.row(origin)
            stretched[origin] = found if found.type is row_type else splat(emit, source.element((*origin, 0)), row_type)
        return stretched[origin]

    return from_rows(emit, type_, row)


def _candidates(
    emit: Emitter, position: Sequence[Index], shape: Sequence[int]
) -> list[tuple[Position, ir.Value | None]]:
    """Arrays take only constant indices: each that `position` can be, with the condition under which it is."""
    found = []
    for at in product(*([x] if isinstance(x, int) else range(size) for x, size in zip(position, shape, strict=False))):
        tests = [
            emit.compare("eq", x, emit.index(n)) for x, n in zip(position, at, strict=True) if not isinstance(x, int)
        ]
        found.append((at, reduce(lambda a, b: emit(llvm.And(a, b)), tests) if tests else None))
    return found


def _split_position(
    op: vector.Extract | vector.Insert, emit: Emitter, whole: ir.VectorType
) -> tuple[list[Index], Index | None]:
    """The indices into arrays, and the lane if one is meant."""
    position = [index if isinstance(index, int) else emit[index] for index in op.position]
    if len(position) < whole.rank:
        return position, None
    return position[:-1], position[-1] if position else 0


@conversion.lower()
def lower_extract(op: vector.Extract, emit: Emitter) -> ir.Value:
    if vector.POISON_INDEX in op.static_position:
        return emit(llvm.Poison(emit.type(op.type)))
    source, whole = emit[op.source], op.source.type
    outer, inner = _split_position(op, emit, whole)
    (first, _), *others = _candidates(emit, outer, whole.shape)
    part = emit.member(source, *first)
    for at, is_meant in others:
        assert is_meant is not None
        part = emit(llvm.Select(is_meant, emit.member(source, *at), part))
    part = part if inner is None else lane(emit, part, inner)
    if part.type is emit.type(op.type):
        return part
    single = Rows(emit, part, part_type(whole, len(op.static_position)))
    return from_elements(emit, op.type, lambda _: single.element((0,) * len(single.shape)))


@conversion.lower()
def lower_insert(op: vector.Insert, emit: Emitter) -> ir.Value:
    if vector.POISON_INDEX in op.static_position:
        return emit(llvm.Poison(emit.type(op.type)))
    whole, stored = emit[op.dest], emit[op.value_to_store]
    outer, inner = _split_position(op, emit, op.dest.type)
    for at, is_meant in _candidates(emit, outer, op.dest.type.shape):
        part = stored if inner is None else emit(llvm.InsertElement(emit.member(whole, *at), stored, emit.index(inner)))
        if is_meant is not None:
            part = emit(llvm.Select(is_meant, part, emit.member(whole, *at)))
        whole = emit(llvm.InsertValue(whole, part, at)) if at else part
    return whole


@conversion.lower()
def lower_from_elements(op: vector.FromElements, emit: Emitter) -> ir.Value:
    elements = dict(zip(positions(op.dest.type.shape), emit.all(op.elements), strict=True))
    return from_elements(emit, op.type, elements.__getitem__)


@conversion.lower()
def lower_to_elements(op: vector.ToElements, emit: Emitter) -> list[ir.Value] | None:
    source = Rows.of(emit, op.source)
    return None if declines_unrolling(emit, op) else [source.element(at) for at in positions(source.shape)]


@conversion.lower()
def lower_shuffle(op: vector.Shuffle, emit: Emitter) -> ir.Value | None:
    first, second, length = Rows.of(emit, op.v1), Rows.of(emit, op.v2), op.lengths[0]

    def source(at: Position) -> tuple[Rows, Position] | None:
        pick = op.mask[at[0]]
        if pick == vector.POISON_INDEX:
            return None
        return (first, (pick, *at[1:])) if pick < length else (second, (pick - length, *at[1:]))

    return None if declines_unrolling(emit, op) else rearranged(emit, op.result.type, source)


@conversion.lower()
def lower_shape_cast(op: vector.ShapeCast, emit: Emitter) -> ir.Value | None:
    source, type_ = Rows.of(emit, op.source), op.result.type
    if emit.row_type(type_) is emit.row_type(source.type):
        rows = dict(zip(positions(type_.shape[:-1]), positions(source.shape[:-1]), strict=True))
        return from_rows(emit, type_, lambda at: source.row(rows[at]))
    if declines_unrolling(emit, op):
        return None
    origins = dict(zip(positions(type_.shape), positions(source.shape), strict=True))
    return rearranged(emit, type_, lambda at: (source, origins[at]))


def _transposed_square(emit: Emitter, rows: list[ir.Value]) -> list[ir.Value]:
    """Each round exchanges one bit of an element's row with that bit of its column, by two shuffles for two rows."""
    side = len(rows)
    for bit in (1 << power for power in range(side.bit_length() - 1)):
        low = tuple(side + lane - bit if lane & bit else lane for lane in range(side))
        high = tuple(lane + bit for lane in low)
        rows = [emit(llvm.ShuffleVector(rows[n & ~bit], rows[n | bit], high if n & bit else low)) for n in range(side)]
    return rows


@conversion.lower()
def lower_transpose(op: vector.Transpose, emit: Emitter) -> ir.Value | None:
    if declines_unrolling(emit, op):
        return None
    source = Rows.of(emit, op.vector)
    if op.permutation == (1, 0) and (side := source.shape[0]) == source.shape[1] and side.bit_count() == 1:
        rows = _transposed_square(emit, [source.row((number,)) for number in range(side)])
        return source.like(lambda at: rows[at[0]])
    inverse = sorted(range(len(op.permutation)), key=op.permutation.__getitem__)
    return rearranged(emit, op.result.type, lambda at: (source, tuple(at[dim] for dim in inverse)))


@conversion.lower()
def lower_slice_extraction(op: vector.ExtractStridedSlice, emit: Emitter) -> ir.Value | None:
    if declines_unrolling(emit, op):
        return None
    source = Rows.of(emit, op.source)
    starts = [*op.offsets, *[0] * len(source.shape)]
    return rearranged(emit, op.result.type, lambda at: (source, tuple(map(sum, zip(at, starts, strict=False)))))


@conversion.lower()
def lower_slice_insertion(op: vector.InsertStridedSlice, emit: Emitter) -> ir.Value | None:
    if declines_unrolling(emit, op):
        return None
    stored, dest, starts = Rows.of(emit, op.value_to_store), Rows.of(emit, op.dest), op.offsets
    leading = len(dest.shape) - len(stored.shape)
    sizes = (1,) * leading + stored.shape

    def source(at: Position) -> tuple[Rows, Position]:
        inner = tuple(index - start for index, start in zip(at, starts, strict=True))
        is_stored = all(0 <= index < size for index, size in zip(inner, sizes, strict=True))
        return (stored, inner[leading:]) if is_stored else (dest, at)

    return rearranged(emit, op.result.type, source)


@conversion.lower()
def lower_interleave(op: vector.Interleave, emit: Emitter) -> list[ir.Value]:
    type_ = emit.row_type(op.type)
    assert isinstance(type_, ir.VectorType)
    if type_.is_scalable:
        return emit.by_row(lambda *row: emit.value("intr.vector.interleave2", row, type_))
    mask = tuple(number // 2 + number % 2 * type_.shape[0] // 2 for number in range(type_.shape[0]))
    return emit.by_row(lambda lhs, rhs: emit(llvm.ShuffleVector(lhs, rhs, mask)))


@conversion.lower()
def lower_deinterleave(op: vector.Deinterleave, emit: Emitter) -> list[ir.Value]:
    half = emit.row_type(op.res1.type)
    assert isinstance(half, ir.VectorType)

    def halves(row: ir.Value) -> list[ir.Value]:
        if half.is_scalable:
            both = emit.value("intr.vector.deinterleave2", [row], llvm.StructType((half, half)))
            return [emit.member(both, 0), emit.member(both, 1)]
        return [emit(llvm.ShuffleVector(row, row, tuple(range(first, 2 * half.shape[0], 2)))) for first in (0, 1)]

    return emit.by_row(halves)


@conversion.lower()
def lower_bit_cast(op: vector.BitCast, emit: Emitter) -> list[ir.Value]:
    type_ = emit.row_type(op.type)
    return emit.by_row(lambda row: row if row.type is type_ else emit(llvm.Bitcast(row, type_)))


@conversion.lower()
def lower_scalable_part(op: vector.ScalableExtract | vector.ScalableInsert, emit: Emitter) -> ir.Value:
    name = "intr.vector.extract" if isinstance(op, vector.ScalableExtract) else "intr.vector.insert"
    return emit.value(name, emit.all(op.operands[::-1]), emit.type(op.type), pos=op.pos)


@conversion.lower()
def lower_step(op: vector.Step, emit: Emitter) -> ir.Value:
    return lane_numbers(emit, emit.type(op.type))


@conversion.lower()
def lower_vscale(op: vector.VScale, emit: Emitter) -> ir.Value:
    return emit.value("intr.vscale", [], emit.index_type)


@conversion.lower()
def lower_mask_creation(op: vector.CreateMask | vector.ConstantMask, emit: Emitter) -> ir.Value:
    type_ = op.result.type
    row_type = emit.row_type(type_)
    if isinstance(op, vector.CreateMask):
        *outer, last = emit.all(op.bounds)
    else:
        *outer, last = map(emit.index, op.mask_dim_sizes)
    if isinstance(op, vector.ConstantMask) and type_.is_scalable:
        full = emit.constant(op.mask_dim_sizes[-1] > 0, row_type)
    else:
        full = emit.compare("slt", lane_numbers(emit, row_type), splat(emit, last, row_type))

    def row(at: Position) -> ir.Value:
        result = full
        for index, bound in zip(at, outer, strict=True):
            result = emit(
                llvm.Select(emit.compare("slt", emit.index(index), bound), result, emit.constant(0, row_type))
            )
        return result

    return from_rows(emit, type_, row)
