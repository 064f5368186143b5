"""Lowering the vector ops that read and write memrefs."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.conversions.to_llvm.descriptors import Ranked, advance, pack
from refold.conversions.to_llvm.emitter import Emitter, Index, Lowerings, row_positions, width_of
from refold.conversions.to_llvm.vector.rows import (
    Position,
    Rows,
    declines_unrolling,
    from_rows,
    lane_numbers,
    rearranged,
    row_like,
    splat,
)
from refold.dialects import llvm, vector
from refold.dialects.vector.transfers import Transfer

conversion = Lowerings()


def _alignment(op: ir.Operation, row: ir.Type) -> int:
    """Unless the op says more, an address is aligned only for one element."""
    size = max(width_of(row) // 8, 1)
    return getattr(op, "alignment", None) or min(size & -size, 8)


def _in_memory(emit: Emitter, address: ir.Value, row: ir.Type) -> ir.Type:
    """LLVM packs the bits of a vector, while a memref pads each element."""
    element, base = ir.element_type(row), getattr(emit.op, "base", None)
    if isinstance(address.type, ir.VectorType) or not isinstance(element, ir.IntegerType) or row is element:
        return row
    if base is None or isinstance(base.type.element_type, ir.VectorType):
        return row
    padded = max(8, 1 << (element.width - 1).bit_length()) if element.width <= 128 else -(-element.width // 128) * 128
    return row_like(row, ir.IntegerType(padded))


def _read(emit: Emitter, address: ir.Value, type_: ir.Type, alignment: int, *mask_and_others: ir.Value) -> ir.Value:
    """`address` is that of the first lane, or a vector with one for each."""
    if (stored := _in_memory(emit, address, type_)) is not type_:
        others = [emit.resize(row, stored, signed=False) for row in mask_and_others[1:]]
        return emit.resize(_read(emit, address, stored, alignment, *mask_and_others[:1], *others), type_, signed=False)
    if not mask_and_others:
        return emit(llvm.Load(address, type_, alignment=alignment, nontemporal=getattr(emit.op, "nontemporal", False)))
    name = "gather" if isinstance(address.type, ir.VectorType) else "load"
    return emit.value(f"intr.masked.{name}", [address, *mask_and_others], type_, alignment=alignment)


def _write(emit: Emitter, row: ir.Value, address: ir.Value, alignment: int, mask: ir.Value | None) -> None:
    if (stored := _in_memory(emit, address, row.type)) is not row.type:
        row = emit.resize(row, stored, signed=False)
    if mask is None:
        nontemporal = getattr(emit.op, "nontemporal", False)
        emit.rewriter.insert(llvm.Store(row, address, alignment=alignment, nontemporal=nontemporal))
    else:
        name = "scatter" if isinstance(address.type, ir.VectorType) else "store"
        emit.create(f"intr.masked.{name}", [row, address, mask], alignment=alignment)


def _lane_addresses(emit: Emitter, first: ir.Value, element: ir.Type, distances: ir.Value) -> ir.Value:
    return emit(llvm.GEP(first, [distances], (llvm.DYNAMIC_INDEX,), element, row_like(distances.type, first.type)))


def _row_addresses(
    emit: Emitter, memref: ir.Value, indices: Sequence[ir.Value], type_: ir.VectorType
) -> Callable[[Position], ir.Value] | None:
    """Where each row starts if the vector lies along the last dimensions of the memref, or is one of its elements."""
    base = Ranked(emit, memref)
    is_element = isinstance(base.type.element_type, ir.VectorType)
    if not is_element and type_.rank > max(base.type.rank, 1):
        return emit.decline("the vector has more dimensions than the memref")
    if not is_element and base.static_strides[-1:] not in ((), (1,)) and type_.shape[-1:] not in ((), (1,)):
        return emit.decline("the elements of a row are not adjacent in memory")
    first = base.address(indices)
    if is_element:
        return lambda at: emit(llvm.GEP(first, [], (0, *at), base.element, first.type)) if at else first
    strides = base.strides()[-type_.rank : -1] if type_.rank > 1 else []
    return lambda at: (
        advance(emit, first, base.element, emit.sum_of_products(*zip(at, strides, strict=True))) if at else first
    )


@conversion.lower()
def lower_load(op: vector.Load | vector.MaskedLoad | vector.ExpandLoad, emit: Emitter) -> ir.Value | None:
    type_ = op.result.type
    if isinstance(op, vector.ExpandLoad) and type_.rank > 1:
        return emit.decline("it has more than one dimension")
    address = _row_addresses(emit, op.base, op.indices, type_)
    if address is None:
        return None
    if isinstance(op, vector.ExpandLoad):
        return emit.value("intr.masked.expandload", [address(()), emit[op.mask], emit[op.pass_thru]])
    row = emit.row_type(type_)
    extras = [] if isinstance(op, vector.Load) else [Rows.of(emit, op.mask), Rows.of(emit, op.pass_thru)]
    return from_rows(
        emit, type_, lambda at: _read(emit, address(at), row, _row_alignment(op, row, at), *(x.row(at) for x in extras))
    )


def _row_alignment(op: ir.Operation, row: ir.Type, at: Position) -> int:
    """What an op says of its address holds only for the first row."""
    return 1 if any(at) and getattr(op, "alignment", None) else _alignment(op, row)


@conversion.lower()
def lower_store(op: vector.Store | vector.MaskedStore | vector.CompressStore, emit: Emitter) -> list[ir.Value] | None:
    type_, stored = op.value_to_store.type, Rows.of(emit, op.value_to_store)
    if isinstance(op, vector.CompressStore) and type_.rank > 1:
        return emit.decline("it has more than one dimension")
    address = _row_addresses(emit, op.base, op.indices, type_)
    if address is None:
        return None
    if isinstance(op, vector.CompressStore):
        emit.create("intr.masked.compressstore", [stored.value, address(()), emit[op.mask]])
        return []
    mask = None if isinstance(op, vector.Store) else Rows.of(emit, op.mask)
    for at in row_positions(type_):
        row = stored.row(at)
        _write(emit, row, address(at), _row_alignment(op, row.type, at), mask.row(at) if mask else None)
    return []


def _indexed_addresses(emit: Emitter, op: vector.Gather | vector.Scatter) -> Callable[[Position], ir.Value]:
    """The indices step along the last dimension."""
    base, indices = Ranked(emit, op.base), Rows.of(emit, op.indices)
    first, (step,) = base.address(op.offsets), base.strides()[-1:] or [1]

    def addresses(at: Position) -> ir.Value:
        distances = indices.row(at)
        if step != 1:
            wide = emit.resize(distances, row_like(distances.type, emit.index_type), signed=True)
            distances = emit(llvm.Mul(wide, splat(emit, emit.index(step), wide.type)))
        return _lane_addresses(emit, first, base.element, distances)

    return addresses


def lower_gather(op: vector.Gather, emit: Emitter, outer_mask: ir.Value | None) -> list[ir.Value]:
    addresses, others, row = _indexed_addresses(emit, op), Rows.of(emit, op.pass_thru), emit.row_type(op.type)
    masks = [Rows.of(emit, mask) for mask in (op.mask, outer_mask) if mask is not None]

    def read(at: Position) -> ir.Value:
        mask = _all_of(emit, [mask.row(at) for mask in masks])
        return _read(emit, addresses(at), row, _alignment(op, row), mask, others.row(at))

    return [others.like(read)]


@conversion.lower()
def lower_scatter(op: vector.Scatter, emit: Emitter) -> list[ir.Value]:
    addresses, stored, mask = _indexed_addresses(emit, op), Rows.of(emit, op.value_to_store), Rows.of(emit, op.mask)
    for at in row_positions(stored.type):
        _write(emit, stored.row(at), addresses(at), _alignment(op, stored.type), mask.row(at))
    return []


def _all_of(emit: Emitter, masks: Sequence[ir.Value]) -> ir.Value:
    return masks[0] if len(masks) == 1 else emit(llvm.And(masks[0], _all_of(emit, masks[1:])))


def _in_vector_order(emit: Emitter, op: Transfer, mask: ir.Value) -> Rows:
    """The mask of a transfer has its dimensions in the order of memory, and lacks those that are broadcast."""
    given, wanted = Rows.of(emit, mask), op.vector_type.with_element_type(ir.i1)
    order = [
        dim for _, dim in sorted((x, dim) for dim, x in enumerate(op.permutation_map.dim_positions) if x is not None)
    ]
    if order == list(range(wanted.rank)):
        return given
    return Rows(emit, rearranged(emit, wanted, lambda at: (given, tuple(at[dim] for dim in order))), wanted)


def lower_transfer(
    op: Transfer, emit: Emitter, outer_mask: ir.Value | None, passthru: ir.Value | None = None
) -> list[ir.Value] | None:
    """Each row is a load or store if its elements are adjacent, and otherwise a gather or scatter."""
    type_, base, dims = op.vector_type, Ranked(emit, op.base), op.permutation_map.dim_positions
    given_masks = [mask for mask in (op.mask, outer_mask) if mask is not None]
    if base.type.element_type is not type_.element_type:
        return emit.decline("the elements of the memref are vectors")
    if given_masks and not op.permutation_map.is_minor_identity and declines_unrolling(emit, op):
        return None
    row_type, first, strides = emit.row_type(type_), base.address(op.indices), base.strides()
    steps: list[Index] = [0 if dim is None else strides[dim] for dim in dims] or [1]
    room = {
        number: emit(llvm.Sub(emit.index(base.size(dim)), emit[op.indices[dim]]))
        for number, dim in enumerate(dims)
        if dim is not None and not op.in_bounds[number]
    }
    masks = [_in_vector_order(emit, op, mask) for mask in given_masks]
    in_every_row = []
    if (lanes_left := room.pop(type_.rank - 1, None)) is not None:
        in_every_row.append(emit.compare("slt", lane_numbers(emit, row_type), splat(emit, lanes_left, row_type)))
    distances = None
    if steps[-1] != 1:
        distances = emit(llvm.Mul(lane_numbers(emit, row_type), splat(emit, emit.index(steps[-1]), row_type)))
        in_every_row = in_every_row or [emit.constant(1, row_like(row_type, ir.i1))]

    def access(at: Position) -> tuple[ir.Value, ir.Value | None]:
        address = (
            advance(emit, first, base.element, emit.sum_of_products(*zip(at, steps, strict=False))) if at else first
        )
        if distances is not None:
            address = _lane_addresses(emit, address, base.element, distances)
        fits = [splat(emit, emit.compare("slt", emit.index(at[dim]), left), row_type) for dim, left in room.items()]
        conditions = [*in_every_row, *fits, *(mask.row(at) for mask in masks)]
        return address, _all_of(emit, conditions) if conditions else None

    alignment = _alignment(op, row_type)
    if isinstance(op, vector.TransferWrite):
        stored = Rows.of(emit, op.value_to_store)
        for at in row_positions(type_):
            address, mask = access(at)
            _write(emit, stored.row(at), address, alignment, mask)
        return []
    assert isinstance(op, vector.TransferRead)
    padding = [splat(emit, emit[op.padding], row_type)] if in_every_row or room or masks else []
    others = None if passthru is None else Rows.of(emit, passthru)

    def read(at: Position) -> ir.Value:
        address, mask = access(at)
        row = _read(emit, address, row_type, alignment, *([] if mask is None else [mask, *padding]))
        return row if others is None else emit(llvm.Select(masks[-1].row(at), row, others.row(at)))

    return [from_rows(emit, type_, read)]


@conversion.lower()
def lower_type_cast(op: vector.TypeCast, emit: Emitter) -> ir.Value:
    source = Ranked(emit, op.memref)
    return pack(emit, (source.pointers()[0], source.start()), 0, op.result.type.shape)
