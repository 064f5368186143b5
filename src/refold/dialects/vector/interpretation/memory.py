"""Ops that move vectors to and from memrefs and tensors."""

from collections.abc import Iterator
from math import prod

import refold.extend as ir
from refold.dialects import vector
from refold.dialects.common.execution import note_alignment, read_block, shifted, write_block
from refold.dialects.vector.interpretation.elements import as_array
from refold.dialects.vector.interpretation.masks import is_on, masks_of
from refold.dialects.vector.memory import IndexedAccess, LoadUnderMask, StoreUnderMask
from refold.extend import (
    POISON,
    Array,
    Buffer,
    Frame,
    MemRef,
    RuntimeValue,
    UndefinedBehaviorError,
    bit_width,
    interprets,
    positions,
    signed,
)


@interprets(vector.Load)
def load(op: vector.Load, frame: Frame) -> RuntimeValue:
    note_alignment(op.base, op.indices, op.alignment, frame)
    base, start = frame.memref(op.base), frame.integers(op.indices)
    return base[start] if op.base.type.element_type is op.type else read_block(base, start, frame.shape(op.result.type))


@interprets(vector.Store)
def store(op: vector.Store, frame: Frame) -> None:
    note_alignment(op.base, op.indices, op.alignment, frame)
    base, start, value = frame.memref(op.base), frame.integers(op.indices), frame.array(op.value_to_store)
    if op.base.type.element_type is op.value_to_store.type:
        base[start] = value
    else:
        write_block(base, start, value)


def _masked_places(op: LoadUnderMask | StoreUnderMask, frame: Frame) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """Each lane that is on, with its indices in memory."""
    masks, start = masks_of(op, frame), frame.integers(op.indices)
    is_packed = isinstance(op, vector.ExpandLoad | vector.CompressStore)
    lanes = [lane for lane in positions(masks[0].shape) if is_on(masks, lane)]
    return ((lane, shifted(start, [count] if is_packed else lane)) for count, lane in enumerate(lanes))


@interprets(LoadUnderMask)
def load_under_mask(op: LoadUnderMask, frame: Frame) -> Array:
    note_alignment(op.base, op.indices, op.alignment, frame)
    base, result = frame.memref(op.base), frame.array(op.pass_thru).copy()
    for lane, place in _masked_places(op, frame):
        result[lane] = base[place]
    return result


@interprets(StoreUnderMask)
def store_under_mask(op: StoreUnderMask, frame: Frame) -> None:
    note_alignment(op.base, op.indices, op.alignment, frame)
    base, value = frame.memref(op.base), frame.array(op.value_to_store)
    for lane, place in _masked_places(op, frame):
        base[place] = value[lane]


def _indexed_places(op: IndexedAccess, frame: Frame) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """An index that leaves its row goes on into the next."""
    masks, indices, start = masks_of(op, frame), frame.array(op.indices), frame.integers(op.offsets)
    shape = frame.defined(op.base).shape
    for lane in positions(indices.shape):
        if is_on(masks, lane):
            if indices[lane] is POISON:
                raise UndefinedBehaviorError("it depends on a poison index")
            place = shifted(start, [signed(indices[lane], bit_width(op.indices.type))])
            for dim in range(len(place) - 1, 0, -1):
                carry, place[dim] = divmod(place[dim], shape[dim] or 1)
                place[dim - 1] += carry
            yield lane, place


def _writable(base: ir.Value, frame: Frame) -> Array | MemRef:
    return frame.array(base).copy() if isinstance(base.type, ir.TensorType) else frame.memref(base)


@interprets(vector.Gather)
def gather(op: vector.Gather, frame: Frame) -> Array:
    result = frame.array(op.pass_thru).copy()
    for lane, place in _indexed_places(op, frame):
        result[lane] = frame[op.base][place]
    return result


@interprets(vector.Scatter)
def scatter(op: vector.Scatter, frame: Frame) -> list[RuntimeValue]:
    base, value = _writable(op.base, frame), frame.array(op.value_to_store)
    for lane, place in _indexed_places(op, frame):
        base[place] = value[lane]
    return [base] * len(op.results)


def _transfer_places(op: vector.Transfer, frame: Frame) -> Iterator[tuple[list[int], bool]]:
    """For each element of the base that the vector covers: its indices, and whether the masks leave it on."""
    start, masks, dims = frame.integers(op.indices), masks_of(op, frame), op.permutation_map.dim_positions
    in_memory_order = sorted((dim, axis) for axis, dim in enumerate(dims) if dim is not None)
    for lane in positions(frame.shape(op.vector_type)[: op.transfer_rank]):
        place = start.copy()
        for dim, axis in in_memory_order:
            place[dim] += lane[axis]
        yield place, is_on(masks, [lane[axis] for _, axis in in_memory_order] or [0])


def _is_past_end(op: vector.Transfer, place: list[int], shape: tuple[int, ...]) -> bool:
    """Only the dimensions that are not declared in bounds may overrun."""
    pairs = zip(op.permutation_map.dim_positions, op.in_bounds, strict=True)
    return any(dim is not None and not is_inside and place[dim] >= shape[dim] for dim, is_inside in pairs)


def _keeps_elements(op: vector.Transfer) -> bool:
    """Whether the vector is made of the elements of the base, and not of their bits in another shape."""
    element, whole = op.base.type.element_type, op.vector_type
    inner = element.shape if isinstance(element, ir.VectorType) else ()
    return ir.element_type(element) is whole.element_type and whole.shape[op.transfer_rank :] == inner


@interprets(vector.TransferRead, when=_keeps_elements)
def transfer_read(op: vector.TransferRead, frame: Frame) -> Array:
    base, padding, around = frame.defined(op.base), as_array(frame[op.padding]).elements, vector.masking_op(op)
    passthru = None if around is None or around.passthru is None else frame.array(around.passthru).elements
    elements: list[RuntimeValue] = []
    for place, is_wanted in _transfer_places(op, frame):
        if not is_wanted and passthru is not None:
            elements += passthru[len(elements) : len(elements) + len(padding)]
        elif not is_wanted or _is_past_end(op, place, base.shape):
            elements += padding
        else:
            elements += as_array(base[place]).elements
    return Array(frame.shape(op.vector_type), elements)


@interprets(vector.TransferWrite, when=_keeps_elements)
def transfer_write(op: vector.TransferWrite, frame: Frame) -> list[RuntimeValue]:
    base, value = _writable(op.base, frame), frame.array(op.value_to_store)
    inner, count = value.shape[op.transfer_rank :], prod(value.shape[op.transfer_rank :])
    holds_vectors = isinstance(op.base.type.element_type, ir.VectorType)
    for number, (place, is_wanted) in enumerate(_transfer_places(op, frame)):
        if is_wanted and not _is_past_end(op, place, base.shape):
            part = value.elements[number * count : (number + 1) * count]
            base[place] = Array(inner, part) if holds_vectors else part[0]
    return [base] * len(op.results)


class Regrouped(Buffer):
    """The scalars of `base`, which has them in groups of the shape `old`, in groups of the shape `new`.

    A shape of None stands for a scalar on its own.
    """

    def __init__(self, base: Buffer, old: tuple[int, ...] | None, new: tuple[int, ...] | None) -> None:
        super().__init__([], base.storage)
        self.base, self.old, self.new = base, old, new

    def _scalars(self, place: int) -> list[tuple[int, int]]:
        """The cell of `base` that has each scalar of this cell, and where in it."""
        count = prod(self.new or ())
        return [divmod(place * count + scalar, prod(self.old or ())) for scalar in range(count)]

    def read(self, place: int) -> RuntimeValue:
        scalars = [as_array(self.base.read(cell)).elements[within] for cell, within in self._scalars(place)]
        return scalars[0] if self.new is None else Array(self.new, scalars)

    def write(self, place: int, value: RuntimeValue) -> None:
        for (cell, within), scalar in zip(self._scalars(place), as_array(value).elements, strict=True):
            group = as_array(self.base.read(cell)).copy()
            group.elements[within] = scalar
            self.base.write(cell, scalar if self.old is None else group)

    def free(self) -> None:
        self.base.free()


@interprets(vector.TypeCast)
def type_cast(op: vector.TypeCast, frame: Frame) -> MemRef:
    elements = op.memref.type.element_type, op.result.type.element_type
    old, new = (frame.shape(element) if isinstance(element, ir.VectorType) else None for element in elements)
    return MemRef(Regrouped(frame.memref(op.memref).buffer, old, new), op.result.type.shape)
