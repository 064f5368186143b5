"""Many elements of one type, in a NumPy array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from math import prod
from operator import is_
from typing import Any, Final, final

import numpy as np
from numpy.typing import ArrayLike

from refold.execution.runtime_values import (
    POISON,
    Aggregate,
    Array,
    RuntimeValue,
    element_count,
    poison_of,
    symbolic_buffers,
)
from refold.ir.builtin.dense import element_size
from refold.ir.builtin.types import ComplexType, IntegerType
from refold.ir.core.base import Type
from refold.semantics.array_bits import Values as Values
from refold.semantics.array_bits import as_signed, bits_dtype, number_dtype

MAX_BULK_ELEMENTS: Final = 1 << 29


def bulk_dtype(element: Type) -> np.dtype[Any]:
    """That of `Bulk.values`. An odd integer takes the next wider one, and what NumPy lacks stays runtime values."""
    return number_dtype(element) if symbolic_buffers.get() is None else np.dtype(object)


@final
class Bulk:
    """Elements of `type` as NumPy's `values`, which nobody may change. Where `poison` is true they mean nothing.

    `frame.bulk(value)` gives one for an operand, and a handler returns `bulk.array()` for a result.
    """

    def __init__(self, values: ArrayLike, type_: Type, poison: ArrayLike | None = None) -> None:
        self.values: Values = np.asarray(values, bulk_dtype(type_))
        self.type = type_
        self.shape: tuple[int, ...] = self.values.shape
        self.poison: Values | None = None if poison is None else np.broadcast_to(poison, self.shape)

    @staticmethod
    def of(value: RuntimeValue, element: Type) -> Bulk:
        """The elements of an `Array`, or one element without dimensions."""
        if not isinstance(value, Array):
            return Bulk.of_elements([value], (), element)
        if value.bulk is None or value.bulk.type is not element:
            return Bulk.of_elements(value.elements, value.shape, element)
        return value.bulk

    @staticmethod
    def of_elements(elements: Sequence[RuntimeValue], shape: Sequence[int], element: Type) -> Bulk:
        dtype = bulk_dtype(element)
        if isinstance(element, ComplexType) and not dtype.hasobject:
            pairs = [(POISON, POISON) if number is POISON else number.members for number in elements]
            parts = Bulk.of_elements([part for pair in pairs for part in pair], (*shape, 2), element.element_type)
            return Bulk(
                parts.values.view(dtype)[..., 0], element, None if parts.poison is None else parts.poison.any(-1)
            )
        poison = None
        if any(map(is_, elements, repeat(POISON))):
            poison = np.array([each is POISON for each in elements]).reshape(shape)
            elements = [0 if each is POISON else each for each in elements]
        stored = np.fromiter(elements, object if dtype.hasobject else f"u{dtype.itemsize}", len(elements))
        return Bulk.of_bits(stored.reshape(shape), element, poison)

    @staticmethod
    def of_bits(bits: Values, element: Type, poison: Values | None = None) -> Bulk:
        """From unsigned bit patterns, as `bits` gives them."""
        dtype = bulk_dtype(element)
        if dtype.hasobject:
            return Bulk(bits.astype(object, copy=False), element, poison)
        is_signed = dtype.kind == "i" and isinstance(element, IntegerType)
        return Bulk(as_signed(bits, getattr(element, "width", 0)) if is_signed else bits.view(dtype), element, poison)

    @staticmethod
    def of_bytes(data: bytes, shape: Sequence[int], element: Type) -> Bulk | None:
        """A view of the bytes of a constant, if they are laid out as NumPy would have them."""
        dtype, size = bulk_dtype(element), element_size(element)
        if dtype.hasobject or size != dtype.itemsize:
            return None
        width = getattr(element, "width", 8 * size)
        flat = np.frombuffer(data, dtype)
        if width < 8 * size:
            flat = Bulk.of_bits(flat.view(f"u{size}") & (1 << width) - 1, element).values
        return (
            Bulk(flat.reshape(()), element).broadcast(shape) if flat.size == 1 else Bulk(flat.reshape(shape), element)
        )

    @staticmethod
    def poisoned(shape: Sequence[int], element: Type, vscale: int = 1) -> Bulk:
        """Elements that were never written."""
        return Bulk.of_elements([poison_of(element, vscale)], (), element).broadcast(shape)

    @staticmethod
    def combined(arrange: Callable[..., ArrayLike], *parts: Bulk) -> Bulk:
        """What `arrange` makes of the parts' values. It may only move and copy elements, as it moves poison alike."""
        values = arrange(*[part.values for part in parts])
        if all(part.poison is None for part in parts):
            return Bulk(values, parts[0].type)
        masks = [np.broadcast_to(False, part.shape) if part.poison is None else part.poison for part in parts]
        poison = np.asarray(arrange(*masks))
        return Bulk(values, parts[0].type, poison if poison.any() else None)

    def moved(self, arrange: Callable[[Values], ArrayLike]) -> Bulk:
        """`combined`, of this alone."""
        return Bulk.combined(arrange, self)

    def broadcast(self, shape: Sequence[int]) -> Bulk:
        if tuple(shape) == self.shape:
            return self
        element_count(shape, MAX_BULK_ELEMENTS)
        return Bulk(np.broadcast_to(self.values, tuple(shape)), self.type, self.poison)

    def reshaped(self, shape: Sequence[int]) -> Bulk:
        return self.moved(lambda values: values.reshape(shape))

    def __getitem__(self, place: Any) -> Bulk:
        """As NumPy indexes."""
        place = place if isinstance(place, tuple) else (place,)
        whole = place if any(each is ... for each in place) else (*place, ...)  # so that one element is an array too
        return self.moved(lambda values: values[whole])

    def updated(self, place: Any, part: Bulk) -> Bulk:
        """A copy that has `part` at `place`."""

        def update(whole: Values, new: Values) -> Values:
            whole = whole.copy()
            whole[place] = new[()]
            return whole

        return Bulk.combined(update, self, part)

    def bits(self) -> Values:
        """The unsigned bit patterns of integers or floats."""
        values, width = self.values, getattr(self.type, "width", 0)
        if values.dtype.hasobject:
            return values.astype(bits_dtype(width), copy=False)
        bits = values.view(f"u{values.itemsize}")
        return np.asarray(bits & (1 << width) - 1) if width < 8 * values.itemsize else bits

    def elements(self) -> list[RuntimeValue]:
        """The runtime values, in row-major order."""
        element_count(self.shape)
        if isinstance(self.type, ComplexType) and not self.values.dtype.hasobject:
            parts = (Bulk(part, self.type.element_type).elements() for part in (self.values.real, self.values.imag))
            listed = [Aggregate(pair) for pair in zip(*parts, strict=True)]
        else:
            listed = (self.values if self.values.dtype.hasobject else self.bits()).ravel().tolist()
        if self.poison is None:
            return listed
        return [POISON if bad else each for each, bad in zip(listed, self.poison.ravel().tolist(), strict=True)]

    def item(self) -> RuntimeValue:
        """The only element."""
        [element] = self.elements()
        return element

    def array(self) -> Array:
        """As the value of a tensor or a vector."""
        return Array.of_bulk(self)

    @property
    def size(self) -> int:
        return prod(self.shape)
