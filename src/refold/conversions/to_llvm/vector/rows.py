"""Reading and making lowered vectors, by row and by element."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Self

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import from_lanes, lane
from refold.conversions.to_llvm.emitter import Emitter, row_positions
from refold.dialects import llvm

Position = tuple[int, ...]

MOST_ELEMENTS = 1 << 14  # that an op is unrolled into


class Rows:
    """A lowered value of a vector type, or a scalar. No part of it is extracted twice."""

    def __init__(self, emit: Emitter, value: ir.Value, type_: ir.Type) -> None:
        self.emit = emit
        self.value = value
        self.type = type_
        self.shape = type_.shape if isinstance(type_, ir.VectorType) else ()
        self._rows: dict[Position, ir.Value] = {}
        self._elements: dict[Position, ir.Value] = {}

    @classmethod
    def of(cls, emit: Emitter, value: ir.Value) -> Self:
        return cls(emit, emit[value], value.type)

    def row(self, position: Position) -> ir.Value:
        if position not in self._rows:
            self._rows[position] = self.emit.member(self.value, *position)
        return self._rows[position]

    def element(self, position: Position) -> ir.Value:
        if not isinstance(self.type, ir.VectorType):
            return self.value
        if position not in self._elements:
            self._elements[position] = lane(self.emit, self.row(position[:-1]), _lane_of(position))
        return self._elements[position]

    def like(self, row: Callable[[Position], ir.Value]) -> ir.Value:
        return from_rows(self.emit, self.type, row)


def _lane_of(position: Position) -> int:
    return position[-1] if position else 0


def positions(shape: Sequence[int]) -> list[Position]:
    return list(product(*map(range, shape)))


def _row_elements(type_: ir.VectorType, row: Position) -> list[Position]:
    return [(*row, number) for number in range(type_.shape[-1])] if type_.shape else [()]


def declines_unrolling(emit: Emitter, op: ir.Operation) -> bool:
    """Whether `op` cannot be spelled out by element. If so, that is noted as the reason to decline."""
    for type_ in op.operand_types + op.result_types:
        if isinstance(type_, ir.VectorType) and (type_.is_scalable or type_.element_count > MOST_ELEMENTS):
            emit.decline(f"'{type_}' cannot be unrolled")
            return True
    return False


def from_rows(emit: Emitter, type_: ir.Type, row: Callable[[Position], ir.Value]) -> ir.Value:
    return emit.aggregate(emit.type(type_), ((position, row(position)) for position in row_positions(type_)))


def from_elements(emit: Emitter, type_: ir.Type, element: Callable[[Position], ir.Value]) -> ir.Value:
    if not isinstance(type_, ir.VectorType):
        return element(())
    return from_rows(
        emit, type_, lambda at: from_lanes(emit, emit.row_type(type_), map(element, _row_elements(type_, at)))
    )


def row_like(row: ir.Type, element: ir.Type) -> ir.VectorType:
    assert isinstance(row, ir.VectorType)
    return row.with_element_type(element)


def splat(emit: Emitter, scalar: ir.Value, row: ir.Type) -> ir.Value:
    """A vector as long as `row` with `scalar` in every lane."""
    type_ = row_like(row, scalar.type)
    first = from_lanes(emit, type_, [scalar])
    return emit(llvm.ShuffleVector(first, llvm.Poison(type_), (0,) * type_.shape[0]))


def lane_numbers(emit: Emitter, row: ir.Type) -> ir.Value:
    """0, 1, 2 and so on, as long as `row`."""
    type_ = row_like(row, emit.index_type)
    if type_.is_scalable:
        return emit.value("intr.stepvector", [], type_)
    return emit(llvm.Constant(ir.DenseElementsAttr.from_bits(type_, list(range(type_.shape[0]))), type_))


def rearranged(
    emit: Emitter, type_: ir.VectorType, source: Callable[[Position], tuple[Rows, Position] | None]
) -> ir.Value:
    """A vector whose every element `source` finds in another, or leaves poison."""
    row_type = emit.row_type(type_)

    def make_row(at: Position) -> ir.Value:
        picks = [source(position) for position in _row_elements(type_, at)]
        lanes = [None if pick is None else (pick[0].row(pick[1][:-1]), _lane_of(pick[1])) for pick in picks]
        rows = list(dict.fromkeys(picked[0] for picked in lanes if picked is not None))
        if not rows:
            return emit(llvm.Poison(row_type))
        first, last = rows[0], rows[-1]
        if len(rows) > 2 or first.type is not last.type:
            poison = llvm.Poison(ir.element_type(row_type)).res
            return from_lanes(emit, row_type, (poison if pick is None else pick[0].element(pick[1]) for pick in picks))
        assert isinstance(first.type, ir.VectorType)
        length = first.type.shape[0]
        mask = tuple(-1 if picked is None else picked[1] + length * (picked[0] is not first) for picked in lanes)
        return first if mask == tuple(range(length)) else emit(llvm.ShuffleVector(first, last, mask))

    return from_rows(emit, type_, make_row)
