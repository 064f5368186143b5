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

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from enum import Enum
from functools import cached_property
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, Final, TypeAlias, final

from refold.execution.faults import LimitReachedError, UndefinedBehaviorError, UnsupportedError
from refold.ir.builtin.attributes import ArrayAttr, FloatAttr, IntegerAttr
from refold.ir.builtin.dense import DenseElementsAttr, DenseResourceAttr, ElementsAttr, SparseElementsAttr
from refold.ir.builtin.shaped import BaseMemRefType, ShapedType, VectorType
from refold.ir.builtin.types import ComplexType
from refold.ir.core.base import Attribute, Type

if TYPE_CHECKING:
    from refold.execution.bulk.values import Bulk

RuntimeValue: TypeAlias = Any  # the IR's verifier, not Python's type checker, knows which kind it is
"""The unsigned bits of a scalar, `POISON`, an `Array`, an `Aggregate` or a `MemRef`."""

MAX_ELEMENTS: Final = 1 << 24
BULK_ELEMENTS: Final = 256
"""From so many elements on, NumPy is worth importing."""
_MOST_LISTED_FOR_ONE: Final = 1 << 12
INDEX_MASK: Final = (1 << 64) - 1
"""The bits of an `index` in the interpreter."""


class Poison(Enum):
    POISON = "poison"

    def __repr__(self) -> str:
        return "poison"

    __str__ = __repr__


POISON: Final = Poison.POISON
"""The runtime value of poison."""


class Unknown:
    """A scalar of a symbolic run. It does what an `int` does, and these besides."""

    def run(self, program: Any, operands: list[RuntimeValue]) -> list[RuntimeValue]:
        """The results of an op's `semantics` on operands among which this is."""
        raise NotImplementedError

    def reinterpret(self, elements: Sequence[RuntimeValue], width: int, new_width: int) -> list[RuntimeValue]:
        """What the function of this name gives for elements among which this is."""
        raise NotImplementedError

    @property
    def span(self) -> range:
        """The values that it may have."""
        raise NotImplementedError

    def pick(self, cells: list[RuntimeValue]) -> RuntimeValue:
        """The cell at this place, which is among them."""
        raise NotImplementedError

    def put(self, cells: list[RuntimeValue], value: RuntimeValue) -> None:
        raise NotImplementedError


symbolic_buffers: ContextVar[Callable[[Any], None] | None] = ContextVar("symbolic buffers", default=None)
"""Set during a symbolic run, to what must hear of each new buffer."""


def element_count(shape: Sequence[int], most: int = MAX_ELEMENTS) -> int:
    """The number of elements in something that is about to be made."""
    if any(size < 0 for size in shape):
        raise UndefinedBehaviorError(f"the sizes {list(shape)} include a negative one")
    if prod(size for size in shape if size) > most:
        raise LimitReachedError(f"the sizes {list(shape)} make more than {most} elements")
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
    """A vector or a tensor, with its elements in row-major order. Only its maker may change it.

    One that was made from a `bulk` lists its `elements` only when they are asked for.
    """

    bulk: Bulk | None = None

    def __init__(self, shape: Sequence[int], elements: list[RuntimeValue]) -> None:
        self.shape = tuple(shape)
        self.elements = elements

    @staticmethod
    def of_bulk(bulk: Bulk) -> Array:
        array = Array.__new__(Array)
        array.shape, array.bulk = bulk.shape, bulk
        return array

    @cached_property
    def elements(self) -> list[RuntimeValue]:
        assert self.bulk is not None
        return self.bulk.elements()

    def reshaped(self, shape: Sequence[int]) -> Array:
        return Array(shape, self.elements) if self.bulk is None else self.bulk.reshaped(shape).array()

    @staticmethod
    def splat(shape: Sequence[int], element: RuntimeValue) -> Array:
        return Array(shape, [element] * element_count(shape))

    def copy(self) -> Array:
        return Array(self.shape, self.elements.copy())

    def _place(self, indices: Sequence[int]) -> int | Unknown:
        place = 0
        for index, size in zip(indices, self.shape, strict=True):
            if not 0 <= index < size:
                raise out_of_bounds(indices, self.shape)
            place = place * size + index
        return place

    def __getitem__(self, indices: Sequence[int]) -> RuntimeValue:
        place = self._place(indices)
        if isinstance(place, Unknown):
            return place.pick(self.elements)
        if self.bulk is None or self.bulk.size <= _MOST_LISTED_FOR_ONE:
            return self.elements[place]
        return self.bulk[tuple(indices)].item()

    def __setitem__(self, indices: Sequence[int], element: RuntimeValue) -> None:
        place = self._place(indices)
        if isinstance(place, Unknown):
            place.put(self.elements, element)
        else:
            self.elements[place] = element
        self.bulk = None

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


def in_bulk(value: RuntimeValue, element: Type) -> Bulk:
    """`Bulk.of`, for modules that must not import NumPy before they need it."""
    from refold.execution.bulk.values import Bulk

    return Bulk.of(value, element)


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


def _contents(attribute: DenseResourceAttr) -> DenseElementsAttr:
    try:
        return attribute.as_dense()
    except ValueError as error:
        raise UnsupportedError(str(error)) from None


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
    if isinstance(attribute, DenseResourceAttr):
        attribute = _contents(attribute)
    if isinstance(attribute, DenseElementsAttr):
        shape = static_shape(attribute.type, vscale)
        if prod(shape) >= BULK_ELEMENTS:
            from refold.execution.bulk.values import Bulk

            if (bulk := Bulk.of_bytes(attribute.data, shape, attribute.type.element_type)) is not None:
                return bulk.array()
        elements: list[RuntimeValue] = attribute.stored_bits()
        if isinstance(attribute.type.element_type, ComplexType):
            elements = [Aggregate(elements[start : start + 2]) for start in range(0, len(elements), 2)]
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
    for element in elements:
        if isinstance(element, Unknown):
            return element.reinterpret(elements, width, new_width)
    bits = poisoned = 0
    for element in reversed(elements):
        bits = bits << width | (0 if element is POISON else element)
        poisoned = poisoned << width | ((1 << width) - 1 if element is POISON else 0)
    mask = (1 << new_width) - 1
    starts = range(0, len(elements) * width, new_width)
    return [POISON if poisoned >> start & mask else bits >> start & mask for start in starts]
