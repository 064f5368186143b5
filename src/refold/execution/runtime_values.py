"""What SSA values hold while a program runs.

| Type | Runtime value |
|---|---|
| integer, index, float | an `int`: the unsigned bit pattern |
| vector, tensor | an `Array` of such, in which each element may be `POISON` |
| complex, struct, array | an `Aggregate` |
| memref | a `memory.MemRef` |
| pointer | an `int`: the address |
| function | the function's op |

A value of any type but a vector or a tensor of static shape may be `POISON` as a whole.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import product
from math import prod
from typing import Any, Final, TypeAlias, final

from refold.execution.faults import LimitReachedError, UndefinedBehaviorError, UnsupportedError
from refold.ir.builtin.attributes import ArrayAttr, FloatAttr, IntegerAttr
from refold.ir.builtin.dense import DenseElementsAttr, ElementsAttr, SparseElementsAttr
from refold.ir.builtin.shaped import BaseMemRefType, ShapedType, VectorType
from refold.ir.builtin.types import ComplexType
from refold.ir.core.base import Attribute, Type

RuntimeValue: TypeAlias = Any  # the IR's verifier, not Python's type checker, knows which kind it is
"""The unsigned bits of a scalar, `POISON`, an `Array`, an `Aggregate` or a `MemRef`."""

MAX_ELEMENTS: Final = 1 << 24
INDEX_MASK: Final = (1 << 64) - 1
"""The bits of an `index` in the interpreter."""


class Poison(Enum):
    POISON = "poison"

    def __repr__(self) -> str:
        return "poison"

    __str__ = __repr__


POISON: Final = Poison.POISON
"""The runtime value of poison."""


def element_count(shape: Sequence[int]) -> int:
    """The number of elements in something that is about to be made."""
    if any(size < 0 for size in shape):
        raise UndefinedBehaviorError(f"the sizes {list(shape)} include a negative one")
    if prod(size for size in shape if size) > MAX_ELEMENTS:
        raise LimitReachedError(f"the sizes {list(shape)} make more than {MAX_ELEMENTS} elements")
    return prod(shape)


def positions(shape: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The indices of all elements, in row-major order."""
    return product(*map(range, shape)) if element_count(shape) else iter(())


def in_bounds(indices: Sequence[int], shape: Sequence[int]) -> bool:
    """Whether each index is from 0 to below its size."""
    return all(0 <= index < size for index, size in zip(indices, shape, strict=True))


def out_of_bounds(indices: Sequence[int], shape: Sequence[int]) -> UndefinedBehaviorError:
    return UndefinedBehaviorError(f"the index {list(indices)} is outside the sizes {list(shape)}")


@final
class Array:
    """A vector or a tensor, with its elements in row-major order. Only its maker may change it."""

    def __init__(self, shape: Sequence[int], elements: list[RuntimeValue]) -> None:
        self.shape = tuple(shape)
        self.elements = elements

    @staticmethod
    def splat(shape: Sequence[int], element: RuntimeValue) -> Array:
        return Array(shape, [element] * element_count(shape))

    def copy(self) -> Array:
        return Array(self.shape, self.elements.copy())

    def _place(self, indices: Sequence[int]) -> int:
        place = 0
        for index, size in zip(indices, self.shape, strict=True):
            if not 0 <= index < size:
                raise out_of_bounds(indices, self.shape)
            place = place * size + index
        return place

    def __getitem__(self, indices: Sequence[int]) -> RuntimeValue:
        return self.elements[self._place(indices)]

    def __setitem__(self, indices: Sequence[int], element: RuntimeValue) -> None:
        self.elements[self._place(indices)] = element

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and self.shape == other.shape and self.elements == other.elements

    def __hash__(self) -> int:
        return hash((self.shape, *self.elements))

    def __repr__(self) -> str:
        return f"Array({self.shape}, {self.elements})"


@final
class Aggregate:
    """Members that may differ in type."""

    def __init__(self, members: Sequence[RuntimeValue]) -> None:
        self.members = tuple(members)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Aggregate) and self.members == other.members

    def __hash__(self) -> int:
        return hash(self.members)

    def __repr__(self) -> str:
        return f"Aggregate({list(self.members)})"


def is_array_type(type_: Type) -> bool:
    return isinstance(type_, ShapedType) and not isinstance(type_, BaseMemRefType)


def static_shape(type_: ShapedType, vscale: int = 1) -> tuple[int, ...]:
    """The shape at run time, in which scalable dimensions are `vscale` times as long."""
    if isinstance(type_, VectorType) and type_.is_scalable:
        return tuple(
            [size * vscale if scales else size for size, scales in zip(type_.shape, type_.scalable, strict=True)]
        )
    return type_.shape


def poison_of(type_: Type, vscale: int = 1) -> RuntimeValue:
    """The runtime value of a type that is poison throughout."""
    if isinstance(type_, ShapedType) and is_array_type(type_) and type_.has_static_shape:
        return Array.splat(static_shape(type_, vscale), poison_of(type_.element_type, vscale))
    return POISON


def from_attribute(attribute: Attribute | None, type_: Type, vscale: int = 1) -> RuntimeValue:
    """The value of a constant of type `type_`."""
    if isinstance(attribute, ElementsAttr) and isinstance(attribute.type, BaseMemRefType):
        raise UnsupportedError(f"a constant of type '{attribute.type}', which has no memory")
    if isinstance(attribute, IntegerAttr):
        return attribute.value & ((1 << getattr(type_, "width", attribute.width)) - 1)
    if isinstance(attribute, FloatAttr):
        return attribute.bits
    if isinstance(attribute, ArrayAttr) and isinstance(type_, ComplexType):
        return Aggregate([from_attribute(part, type_.element_type) for part in attribute.elements])
    if isinstance(attribute, DenseElementsAttr):
        elements: list[RuntimeValue] = attribute.stored_bits()
        if isinstance(attribute.type.element_type, ComplexType):
            elements = [Aggregate(elements[start : start + 2]) for start in range(0, len(elements), 2)]
        shape = static_shape(attribute.type, vscale)
        return Array.splat(shape, elements[0]) if attribute.is_splat else Array(shape, elements)
    if isinstance(attribute, SparseElementsAttr):
        shape, element = attribute.type.shape, attribute.type.element_type
        return Array(shape, [from_attribute(attribute.element(n), element) for n in range(element_count(shape))])
    if attribute is not None and attribute.is_poison:
        return poison_of(type_, vscale)
    raise UnsupportedError(f"this kind of constant of type '{type_}'")


def reinterpret(elements: Sequence[RuntimeValue], width: int, new_width: int) -> list[RuntimeValue]:
    """The same bits, lowest first, in elements of another width. One that has a bit of poison is poison."""
    if width == new_width:
        return list(elements)
    bits = poisoned = 0
    for element in reversed(elements):
        bits = bits << width | (0 if element is POISON else element)
        poisoned = poisoned << width | ((1 << width) - 1 if element is POISON else 0)
    mask = (1 << new_width) - 1
    starts = range(0, len(elements) * width, new_width)
    return [POISON if poisoned >> start & mask else bits >> start & mask for start in starts]
