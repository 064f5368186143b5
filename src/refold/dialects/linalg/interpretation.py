"""Running the linalg dialect.

The loops that give each output element a lane of its own run at once, on NumPy arrays. The others run in their order,
so every float is rounded as it is in a nest of loops.
"""

import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

import refold.extend as ir
from refold.dialects.common.execution import deliver, iterations
from refold.dialects.common.expansions import expansion_of
from refold.dialects.linalg.base import IteratorType
from refold.dialects.linalg.decomposition import COMPOSITES, decompose
from refold.dialects.linalg.packing import Pack, UnPack
from refold.dialects.linalg.structured import Index, Structured
from refold.extend import Array, Bulk, Frame, Lanes, MemRef, RuntimeValue, UndefinedBehaviorError, interprets

_FEWEST_LANES = 8
_ARITHMETIC: dict[ir.AffineKind, Callable[[Any, Any], Any]] = {
    ir.ADD: operator.add,
    ir.MUL: operator.mul,
    ir.MOD: operator.mod,
    ir.FLOORDIV: operator.floordiv,
    ir.CEILDIV: lambda a, b: -(-a // b),
}


def _evaluate(expr: ir.AffineExpr, point: Sequence[Any]) -> Any:
    """For integers, or for arrays of them."""
    if isinstance(expr, ir.AffineDim):
        return point[expr.position]
    if isinstance(expr, ir.AffineConstant):
        return expr.value
    assert isinstance(expr, ir.AffineBinary)
    lhs, rhs = _evaluate(expr.lhs, point), _evaluate(expr.rhs, point)
    if expr.kind not in (ir.ADD, ir.MUL) and np.min(rhs) <= 0:
        raise UndefinedBehaviorError("an indexing map divides by a number that is not positive")
    return _ARITHMETIC[expr.kind](lhs, rhs)


class _Nest:
    """One run of a structured op."""

    def __init__(self, op: Structured, frame: Frame) -> None:
        self.op, self.frame, self.maps = op, frame, op.indexing_maps
        self.first_output = len(op.inputs)
        self.parallel = [loop for loop, kind in enumerate(op.iterator_types) if kind is IteratorType.parallel]
        self.containers = [self._container(operand) for operand in op.operands]
        shapes = [() if each is None else each.shape for each in self.containers]
        self.sizes = [shapes[number][dim] for number, dim in op.loop_sources]
        for number, (map_, shape) in enumerate(zip(self.maps, shapes, strict=True)):
            for dim, (loop, size) in enumerate(zip(map_.dim_positions, shape, strict=True)):
                if loop is not None and size != self.sizes[loop] and all(self.sizes):
                    fault = f"has size {size}, but its loop has size {self.sizes[loop]}"
                    raise UndefinedBehaviorError(f"dimension #{dim} of operand #{number} {fault}")

    def _container(self, operand: ir.Value) -> Array | MemRef | None:
        if isinstance(operand.type, ir.BaseMemRefType):
            return self.frame.memref(operand)
        return self.frame.array(operand) if isinstance(operand.type, ir.TensorType) else None

    def wide_loops(self) -> list[int] | None:
        """The loops that can run at once; None if the op must run point by point."""
        outputs = self.maps[self.first_output :]
        wide = [loop for loop in range(len(self.sizes)) if all(loop in map_.dim_positions for map_ in outputs)]
        serial = set(range(len(self.sizes))).difference(wide)
        if prod(self.sizes[loop] for loop in wide) < _FEWEST_LANES or self._sees_own_writes(serial):
            return None
        if any(not serial <= set(map_.unused_dims()) for map_ in outputs):
            return None
        return (
            wide if Lanes(self.frame).is_in_bulk(self.op.regions[0], [op.result for op in self.op.index_ops]) else None
        )

    def _sees_own_writes(self, serial: set[int]) -> bool:
        """Whether one point may touch memory that another writes."""
        views = [(number, view) for number, view in enumerate(self.containers) if isinstance(view, MemRef)]
        if any(type(view.buffer) is not ir.Buffer for _, view in views):
            return True
        for number, output in views:
            if number < self.first_output:
                continue
            place = output.offset, output.strides, self.maps[number]
            for other, view in views:
                is_in_place = (view.offset, view.strides, self.maps[other]) == place and not serial
                if other != number and view.buffer is output.buffer and not is_in_place:
                    return True
            if 0 in output.strides or any(self.sizes[loop] > 1 for loop in serial.intersection(self.parallel)):
                return True
        return False

    def run_by_point(self) -> list[Array]:
        frame, op, first = self.frame, self.op, self.first_output
        containers = self.containers[:first] + [
            each.copy() if isinstance(each, Array) else each for each in self.containers[first:]
        ]
        index_ops, is_read = op.index_ops, [op.reads(use) for use in op.uses]
        points = iterations(list(map(range, self.sizes)))
        for point in ir.in_parallel(points, lambda point: [point[loop] for loop in self.parallel]):
            places = [[_evaluate(expr, point) for expr in map_.results] for map_ in self.maps]
            elements: list[RuntimeValue] = [
                frame[operand] if container is None else container[place] if reads else ir.POISON
                for operand, container, place, reads in zip(op.operands, containers, places, is_read, strict=True)
            ]
            frame.values.update({index.result: point[index.dim] for index in index_ops})
            yielded = frame.run(op.regions[0], elements)
            for container, place, element in zip(containers[first:], places[first:], yielded, strict=True):
                assert container is not None
                container[place] = element
        return [each for each in containers[first:] if isinstance(each, Array)]

    def _places(self, number: int, grid: Sequence[Any]) -> tuple[Any, ...]:
        """The indices of an operand at each point, as arrays with a dimension for each loop."""
        container, origin = self.containers[number], np.zeros([1] * len(grid), int)
        places = tuple(_evaluate(expr, grid) + origin for expr in self.maps[number].results)
        for dim, (indices, size) in enumerate(zip(places, () if container is None else container.shape, strict=True)):
            if indices.min() < 0 or indices.max() >= size:
                raise UndefinedBehaviorError(
                    f"dimension #{dim} of operand #{number} is indexed outside its size {size}"
                )
        return places

    def run_in_bulk(self, wide: list[int]) -> list[Array]:
        frame, op, first, lanes = self.frame, self.op, self.first_output, Lanes(self.frame)
        frame.interpreter.spend_on_lanes(prod(self.sizes))  # first, so that an endless nest allocates nothing
        grid = np.indices(self.sizes, sparse=True)
        places = [self._places(number, grid) for number in range(len(self.maps))]
        wholes = [frame.bulk(operand) for operand in op.operands]
        spread = [
            whole[place] if place and op.reads(use) else (Bulk.poisoned((), whole.type) if place else whole)
            for whole, place, use in zip(wholes, places, op.uses, strict=True)
        ]
        indices = {index.result: Bulk(grid[index.dim], ir.index) for index in op.index_ops}
        totals, shape = spread[first:], [size if loop in wide else 1 for loop, size in enumerate(self.sizes)]
        for point in iterations([range(1 if loop in wide else size) for loop, size in enumerate(self.sizes)]):
            window = [slice(None) if loop in wide else slice(at, at + 1) for loop, at in enumerate(point)]
            given: dict[ir.Value, Bulk] = {value: _within(bulk, window) for value, bulk in indices.items()}
            totals = lanes.run(op.regions[0], [_within(each, window) for each in spread[:first]] + totals, given)
        updates = zip(wholes[first:], places[first:], totals, strict=True)
        return deliver(op.outputs, [whole.updated(at, total.broadcast(shape)) for whole, at, total in updates], frame)


def _within(bulk: Bulk, window: Sequence[slice]) -> Bulk:
    """A dimension of size one stands for any size."""
    return bulk[tuple(part if size > 1 else slice(None) for part, size in zip(window, bulk.shape, strict=False))]


@interprets(Structured)
def structured(op: Structured, frame: Frame) -> list[Array]:
    nest = _Nest(op, frame)
    wide = nest.wide_loops() if all(nest.sizes) else None
    return nest.run_by_point() if wide is None else nest.run_in_bulk(wide)


@interprets(Index)
def index(op: Index, frame: Frame) -> RuntimeValue:
    """The op around it has put it there."""
    if op.result not in frame.values:
        raise ir.UnsupportedError("an index, apart from its loops")
    return frame[op.result]


def _check_tiles(op: Pack | UnPack, frame: Frame) -> None:
    tiles, packed = frame.integers(op.mixed_tiles), frame.defined(op.dest if isinstance(op, Pack) else op.source)
    if min(tiles, default=1) <= 0 or tiles != list(packed.shape[len(packed.shape) - len(tiles) :]):
        raise UndefinedBehaviorError(f"the sizes {list(packed.shape)} are not those of tiles of {tiles}")


@interprets(*COMPOSITES)
def composite(op: ir.Operation, frame: Frame) -> list[RuntimeValue]:
    if isinstance(op, Pack | UnPack):
        _check_tiles(op, frame)
    return frame.run(expansion_of(op, frame, decompose), frame.all(op.operands))
