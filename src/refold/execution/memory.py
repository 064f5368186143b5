"""Buffers of elements, and the memrefs that look into them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar, final

from refold.execution.faults import UndefinedBehaviorError
from refold.execution.runtime_values import (
    POISON,
    Array,
    RuntimeValue,
    Unknown,
    element_count,
    out_of_bounds,
    symbolic_buffers,
)
from refold.ir.builtin.shaped import DYNAMIC, BaseMemRefType, MemRefType

HEAP = "heap"
"""The kind of a buffer that must be freed."""
STACK = "stack"
"""The kind of a buffer that ends with its scope."""
GLOBAL = "global"
"""The kind of a buffer that lasts for the whole run."""
CONSTANT = "constant"
"""The kind of a buffer that may not be written."""


Point = TypeVar("Point")


class Watcher(Protocol):
    """Hears of each access to the buffers that were made while it was the `current_watcher`."""

    def access(self, buffer: Buffer, start: int, count: int, writes: bool) -> None: ...
    def in_parallel(self, points: Iterable[Point], key: Callable[[Point], object] | None) -> Iterable[Point]: ...


current_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def in_parallel(points: Iterable[Point], key: Callable[[Point], object] | None = None) -> Iterable[Point]:
    """The iterations of a loop that may take them in any order. They run in this one, but a check can see a race.

    Points with the same `key` belong to one iteration.
    """
    watcher = current_watcher.get()
    return points if watcher is None else watcher.in_parallel(points, key)


class Buffer:
    """One allocation, in the `storage` named above. A cell that was never written holds poison."""

    def __init__(self, cells: list[RuntimeValue], storage: str = HEAP) -> None:
        self.cells = cells
        self.storage = storage
        self.is_live = True
        self.ledger: dict[Buffer, Any] | None = None  # it is listed there for as long as it lives
        self.watcher = current_watcher.get()
        if (watch := symbolic_buffers.get()) is not None:
            watch(self)

    def check(self, start: int, count: int, *, writes: bool = False) -> None:
        """Raise unless those cells may be accessed."""
        if not self.is_live:
            ended = "was freed" if self.storage == HEAP else "is out of scope"
            raise UndefinedBehaviorError(f"access to memory that {ended}")
        if self.watcher is not None:
            self.watcher.access(self, start, count, writes)
        if start < 0 or start + count > len(self.cells):
            place = f"offset {start}" if count == 1 else f"offsets {start} to {start + count - 1}"
            raise UndefinedBehaviorError(f"access to {place} of an allocation of size {len(self.cells)}")
        if writes and self.storage == CONSTANT:
            raise UndefinedBehaviorError("write to a constant")

    def read(self, place: int) -> RuntimeValue:
        self.check(place, 1)
        return place.pick(self.cells) if isinstance(place, Unknown) else self.cells[place]

    def write(self, place: int, value: RuntimeValue) -> None:
        self.check(place, 1, writes=True)
        if isinstance(place, Unknown):
            place.put(self.cells, value)
        else:
            self.cells[place] = value

    def _is_one_run(self, places: Sequence[int]) -> bool:
        """A subclass keeps its cells elsewhere, and so has none."""
        return isinstance(places, range) and 0 <= places.start < places.stop <= len(self.cells)

    def read_all(self, places: Sequence[int]) -> list[RuntimeValue]:
        if not self._is_one_run(places):
            return list(map(self.read, places))
        self.check(places[0], len(places))
        return self.cells[places[0] : places[-1] + 1]

    def write_all(self, places: Sequence[int], values: Sequence[RuntimeValue]) -> None:
        if self._is_one_run(places):
            self.check(places[0], len(places), writes=True)
            self.cells[places[0] : places[-1] + 1] = values
            return
        for place, value in zip(places, values, strict=True):
            self.write(place, value)

    def free(self) -> None:
        if self.storage != HEAP:
            raise UndefinedBehaviorError(f"freeing {self.storage} memory")
        if not self.is_live:
            raise UndefinedBehaviorError("freeing memory twice")
        self.check(0, 0, writes=True)
        self.release()

    def release(self) -> None:
        self.is_live = False
        if self.ledger is not None:
            self.ledger.pop(self, None)
        self.cells = []


def contiguous_strides(shape: Sequence[int]) -> list[int]:
    """The row-major strides for sizes that are all known."""
    strides = [1] * len(shape)
    for dim in range(len(shape) - 1, 0, -1):
        strides[dim - 1] = strides[dim] * shape[dim]
    return strides


@final
class MemRef:
    """A view of a buffer. Its numbers are signed, and count elements."""

    def __init__(
        self, buffer: Buffer, shape: Sequence[int], strides: Sequence[int] | None = None, offset: int = 0
    ) -> None:
        self.buffer = buffer
        self.shape = tuple(shape)
        self.strides = tuple(contiguous_strides(shape) if strides is None else strides)
        self.offset = offset

    @staticmethod
    def allocate(type_: BaseMemRefType, shape: Sequence[int], storage: str = HEAP) -> MemRef:
        """A new buffer, with the strides and the offset that `type_` states. The others are chosen not to overlap."""
        element_count(shape)
        layout = type_.strides_and_offset() if isinstance(type_, MemRefType) and type_.layout is not None else None
        if layout is None:
            return MemRef(Buffer([POISON] * element_count(shape), storage), shape)
        strides, offset = list(layout[0]), layout[1]
        reaches = [
            (size - 1) * stride for size, stride in zip(shape, strides, strict=True) if size and stride != DYNAMIC
        ]
        below, span = -sum(reach for reach in reaches if reach < 0), 1 + sum(map(abs, reaches))
        for dim in reversed(range(len(shape))):
            if strides[dim] == DYNAMIC:
                strides[dim], span = span, span * max(shape[dim], 1)
        offset = below if offset == DYNAMIC else offset
        return MemRef(
            Buffer([POISON] * element_count([max(offset - below + span, 0)]), storage), shape, strides, offset
        )

    @staticmethod
    def holding(type_: BaseMemRefType, contents: Array, storage: str = HEAP) -> MemRef:
        """A new buffer with a copy of `contents`."""
        memref = MemRef.allocate(type_, contents.shape)
        memref.fill(contents)
        memref.buffer.storage = storage
        return memref

    def place(self, indices: Sequence[int]) -> int:
        """Where an element is in the buffer."""
        place = self.offset
        for index, size, stride in zip(indices, self.shape, self.strides, strict=True):
            if not 0 <= index < size:
                raise out_of_bounds(indices, self.shape)
            place += index * stride
        return place

    def __getitem__(self, indices: Sequence[int]) -> RuntimeValue:
        return self.buffer.read(self.place(indices))

    def __setitem__(self, indices: Sequence[int], element: RuntimeValue) -> None:
        self.buffer.write(self.place(indices), element)

    def contents(self) -> Array:
        """A copy of the elements as they are now."""
        return Array(self.shape, self.buffer.read_all(self.places()))

    def places(self) -> Sequence[int]:
        """Where all elements are in the buffer, in row-major order."""
        count = element_count(self.shape)
        if not count or list(self.strides) == contiguous_strides(self.shape):
            return range(self.offset, self.offset + count)
        places = [self.offset]
        for size, stride in zip(self.shape, self.strides, strict=True):
            steps = [index * stride for index in range(size)]
            places = [place + step for place in places for step in steps]
        return places

    def fill(self, contents: Array) -> None:
        if contents.shape != self.shape:
            raise UndefinedBehaviorError(f"the sizes {list(contents.shape)} and {list(self.shape)} differ")
        self.buffer.write_all(self.places(), contents.elements)

    def __repr__(self) -> str:
        return f"MemRef(shape={self.shape}, strides={self.strides}, offset={self.offset})"
