"""Giving what a kernel reads another layout: when compiling if it is a constant, and else by a kernel that copies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import arith
from refold.targets.deferred import Deferred
from refold.targets.schedule.code import byte_size
from refold.targets.schedule.nests import Count, Nest, Read, Write
from refold.targets.schedule.reading import Operands, Reader
from refold.targets.schedule.sizes import Linear, Size, divides, estimate


def derived_constant(sizes: Sequence[int], element: ir.Type, make: Callable[[], NDArray[Any]]) -> arith.Constant:
    resource = Deferred("packed", lambda: make().tobytes())
    return arith.Constant(ir.DenseResourceAttr(ir.RankedTensorType(tuple(sizes), element), resource))


def _elements(attribute: ir.Attribute | None) -> ir.DenseElementsAttr | None:
    if isinstance(attribute, ir.DenseResourceAttr):
        try:
            attribute = attribute.as_dense()
        except ValueError:
            return None  # lowering reports it
    if not isinstance(attribute, ir.DenseElementsAttr) or attribute.is_splat or attribute.type.element_type is ir.i1:
        return None
    return attribute


def is_stored(value: ir.Value) -> bool:
    """Whether it is a constant tensor that has the bytes of each element."""
    return _elements(ir.constant_attribute(value)) is not None


@dataclass(frozen=True)
class Copy:
    """The elements of a buffer along some loops, as a new tensor with those for its dimensions."""

    operands: Operands
    buffer: int
    element: ir.Type
    sizes: Sequence[Size]
    at: Linear

    @classmethod
    def of(cls, read: Read, sizes: Sequence[Size], loops: Sequence[int], operands: Operands) -> "Copy":
        assert read.type is not None
        at = Linear(read.at.offset, tuple(read.at.strides[loop] for loop in loops))
        return cls(operands, read.buffer, read.type, [sizes[loop] for loop in loops], at)

    def array(self) -> Callable[[], NDArray[Any]] | None:
        """What gives a view of their bits, if they are constant."""
        value, size = self.operands.values[self.buffer], byte_size(self.element)
        given, attribute = [self.at.offset, *self.sizes, *self.at.strides], ir.constant_attribute(value)
        if not all(isinstance(number, int) for number in given) or not is_stored(value):
            return None
        offset, *numbers = (number for number in given if isinstance(number, int))
        shape, strides = numbers[: len(self.sizes)], [stride * size for stride in numbers[len(self.sizes) :]]

        def view() -> NDArray[Any]:
            elements = _elements(attribute)
            assert elements is not None
            return np.ndarray(shape, f"u{size}", elements.data, offset * size, strides)

        return view

    def constant(self) -> arith.Constant | None:
        array = self.array()
        return None if array is None else derived_constant([*map(estimate, self.sizes)], self.element, array)

    def nest(self) -> Nest:
        loops = range(len(self.sizes))
        read, write = Read(self.element, (), self.at, self.buffer), Write(0, Linear.dense(self.sizes, loops))
        return Nest(tuple(self.sizes), len(loops), (read,), (), (write,)).reordered(loops)


class Panels:
    """A copy whose dimension `axis` is cut into panels, padded with zeros. The place in a panel comes last."""

    def __init__(self, copy: Copy, axis: int, width: int) -> None:
        self.copy, self.axis, self.width, self.element = copy, axis, width, copy.element
        self.sizes = [*copy.sizes, width]
        self.sizes[axis] = copy.operands.quotient(copy.sizes[axis], width)

    def constant(self) -> arith.Constant | None:
        if (array := self.copy.array()) is None:
            return None
        shape = [estimate(size) for size in self.sizes]

        def make() -> NDArray[Any]:
            columns = np.moveaxis(array(), self.axis, -1)
            packed = np.zeros(shape, columns.dtype)
            for number, panel in enumerate(np.moveaxis(packed, self.axis, 0)):
                part = columns[..., number * self.width : (number + 1) * self.width]
                panel[..., : part.shape[-1]] = part
            return packed

        return derived_constant(shape, self.element, make)

    def nest(self) -> Nest:
        copy, count, columns = self.copy, len(self.sizes), self.copy.sizes[self.axis]
        reader, guards, stride = Reader(copy.operands, self.sizes), [], copy.at.strides[self.axis]
        if not divides(self.width, columns):
            steps: list[Size] = [self.width * (loop == self.axis) for loop in range(count - 1)]
            guards.append(reader.add(Count(ir.index, (), Linear(0, (*steps, 1)))))
            guards.append(reader.scalar(copy.operands.builder.value(arith.Constant.of(0, self.element))))
        strides = [*copy.at.strides, stride]
        strides[self.axis] = stride * self.width
        at = Linear(copy.at.offset, tuple(strides))
        read = reader.add(Read(self.element, tuple(guards), at, copy.buffer, (columns,) if guards else ()))
        write = Write(read, Linear.dense(self.sizes, range(count)))
        nest, depth = Nest(reader.sizes, count, tuple(reader.steps), (), (write,)), self.sizes[-2]
        # A few rows go through all panels at a time, so that both sides are read and written in long runs.
        rows = next((n for n in range(16, 3, -1) if isinstance(depth, int) and depth % n == 0), None)
        if stride != 1 or rows is None or self.axis != count - 3:
            return nest
        return nest.cut(count - 2, rows).reordered([*range(self.axis), count - 2, self.axis, count - 1, count])
