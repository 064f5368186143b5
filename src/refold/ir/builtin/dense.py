"""Attributes that hold many elements: dense and sparse constants, resources and flat arrays."""

import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Self

from refold.ir.builtin.attributes import ArrayAttr, FloatAttr, IntegerAttr, StringAttr
from refold.ir.builtin.shaped import ShapedType
from refold.ir.builtin.types import ComplexType, FloatType, IndexType, IntegerType, i1
from refold.ir.core.base import Attribute, Type
from refold.ir.support.misuse import warn_of_misuse

ScalarType = IntegerType | IndexType | FloatType

# A digit can stand for a very wide integer, so a constant of such has a limit on its size.
WIDEST_ORDINARY: Final = 128
MAX_WIDE_BITS: Final = 1 << 28

_STRUCT_CODES: Final = {1: "B", 2: "H", 4: "I", 8: "Q"}


class ElementsAttr(Attribute):
    """A constant of a shaped type. Elements are counted in row-major order."""

    if TYPE_CHECKING:  # subclasses have this as a parameter

        @property
        def type(self) -> ShapedType: ...


class DenseElementsAttr(ElementsAttr):
    """Integers, floats or complex numbers in one little-endian buffer.

    Each scalar takes whole bytes, and at least one; a complex number is its real part and then its imaginary part.
    If all elements are equal, `data` holds just one.
    """

    type: ShapedType
    data: bytes

    @classmethod
    def splat(cls, type_: ShapedType, element: Attribute) -> Self:
        return cls.of(type_, [element])

    @classmethod
    def of(cls, type_: ShapedType, elements: Sequence[Attribute]) -> Self:
        """From all elements, or from one for a splat."""
        scalar = scalar_type(type_.element_type)
        if isinstance(type_.element_type, ComplexType):
            elements = [part for element in elements for part in _complex_parts(element)]
        return cls.from_bits(type_, [_bits_of(element, scalar) for element in elements])

    @classmethod
    def from_bits(cls, type_: ShapedType, bits: Sequence[int]) -> Self:
        """From the bit patterns of all elements, or of one for a splat. A complex element takes two entries."""
        return cls(type_, packed(bits, scalar_type(type_.element_type)))

    @classmethod
    def normalize(cls, type_: ShapedType, data: bytes) -> tuple[Any, ...]:
        _require_static_shape(type_)
        data = data if type(data) is bytes else memoryview(data).tobytes()  # its owner could change a buffer
        size, count = element_size(type_.element_type), type_.element_count
        if len(data) not in (size, size * count):
            raise ValueError(f"{len(data)} bytes are neither one element nor all elements of '{type_}'")
        # The buffer equals itself shifted by one element only if all are equal; the first difference ends the test.
        if len(data) > size and data.startswith(memoryview(data)[size:]):
            data = data[:size]
        return type_, data

    @cached_property
    def is_splat(self) -> bool:
        return len(self.data) == element_size(self.type.element_type)

    @property
    def splat_value(self) -> Attribute | None:
        return self._stored_element(0) if self.is_splat else None

    def stored_bits(self) -> list[int]:
        """The bit patterns that `from_bits` takes: those of one element for a splat."""
        return _unpacked(self.data, scalar_type(self.type.element_type))

    def element(self, position: int) -> Attribute:
        """An `IntegerAttr` or `FloatAttr`, or an `ArrayAttr` of two for a complex number."""
        _require_position(self.type, position)
        return self._stored_element(0 if self.is_splat else position)

    def elements(self) -> list[Attribute]:
        if self.is_splat:
            return [self._stored_element(0)] * self.type.element_count
        return _attributes(self.stored_bits(), self.type.element_type)

    def integers(self) -> list[int]:
        """All elements, as `IntegerAttr.value` has them: signed, except for unsigned types and `i1`."""
        element = self.type.element_type
        if not isinstance(element, IntegerType | IndexType):
            raise ValueError(f"the elements of '{self.type}' are not integers")
        values = integer_values(self.stored_bits(), element)
        return values * self.type.element_count if self.is_splat else values

    def reshape(self, type_: ShapedType) -> Self:
        """The same elements in another shape. A splat can take a shape of any size."""
        if type_.element_type is not self.type.element_type:
            raise ValueError(f"cannot reshape '{self.type}' to '{type_}'")
        if not self.is_splat and type_.element_count != self.type.element_count:
            raise ValueError(f"'{self.type}' and '{type_}' differ in their number of elements")
        return self.replace(type=type_)

    def _stored_element(self, position: int) -> Attribute:
        element = self.type.element_type
        size = element_size(element)
        bits = _unpacked(self.data[position * size : (position + 1) * size], scalar_type(element))
        return _attributes(bits, element)[0]


class DenseStringElementsAttr(ElementsAttr):
    """Strings, spelled as in `StringAttr`. If all are equal, `values` holds just one."""

    type: ShapedType
    values: tuple[str, ...]

    @classmethod
    def normalize(cls, type_: ShapedType, values: tuple[str, ...]) -> tuple[Any, ...]:
        _require_static_shape(type_)
        if len(values) not in (1, type_.element_count):
            raise ValueError(f"{len(values)} strings are neither one element nor all elements of '{type_}'")
        return type_, values[:1] if len(set(values)) == 1 else values

    @property
    def is_splat(self) -> bool:
        return len(self.values) == 1

    def element(self, position: int) -> StringAttr:
        _require_position(self.type, position)
        return StringAttr(self.values[0 if self.is_splat else position], self.type.element_type)


class SparseElementsAttr(ElementsAttr):
    """Zeros, except for `values` at `indices`, which has a row of coordinates for each value."""

    type: ShapedType
    indices: DenseElementsAttr
    values: DenseElementsAttr | DenseStringElementsAttr

    def verify(self) -> None:
        _require_static_shape(self.type)
        shape, rows, values = self.type.shape, self.indices.type.shape, self.values.type.shape
        if len(values) != 1:
            raise ValueError("expected 1-d tensor for sparse element values")
        if rows != (*values, len(shape)) and not (len(shape) == 1 and rows == values):
            raise ValueError(
                f"sparse indices of shape {list(rows)} and values of shape {list(values)} do not fit '{self.type}'"
            )
        for number, row in enumerate(self.coordinates()):
            if not all(0 <= coordinate < size for coordinate, size in zip(row, shape, strict=True)):
                raise ValueError(f"sparse index #{number}, {list(row)}, lies outside '{self.type}'")

    def coordinates(self) -> list[tuple[int, ...]]:
        """The place of each value."""
        rank, flat = self.type.rank, self.indices.integers()
        return [tuple(flat[row * rank : (row + 1) * rank]) for row in range(self.values.type.element_count)]

    def element(self, position: int) -> Attribute:
        _require_position(self.type, position)
        if position in self._value_numbers:
            return self.values.element(self._value_numbers[position])
        element = self.type.element_type
        if isinstance(self.values, DenseStringElementsAttr):
            return StringAttr("", element)
        return _attributes([0, 0], element)[0]

    @cached_property
    def _value_numbers(self) -> dict[int, int]:
        numbers: dict[int, int] = {}
        for number, row in enumerate(self.coordinates()):
            position = 0
            for coordinate, size in zip(row, self.type.shape, strict=True):
                position = position * size + coordinate
            numbers.setdefault(position, number)
        return numbers


class Resource:
    """A named blob that is kept outside the IR. Text gives its bytes at the end of the file, or not at all."""

    def __init__(self, name: str, data: bytes | None = None, alignment: int = 1) -> None:
        self.name = name
        self.data = data
        self.alignment = alignment

    def __repr__(self) -> str:
        return f"Resource({self.name!r})"


class DenseResourceAttr(ElementsAttr):
    """Elements whose bytes are a `Resource`, which stands at the end of the file."""

    type: ShapedType
    resource: Resource

    def as_dense(self) -> DenseElementsAttr:
        """The same elements, on the same bytes. Raises ValueError if those are missing, or too few or too many."""
        name, data = self.resource.name, self.resource.data
        if data is None:
            raise ValueError(f"the bytes of the resource '{name}' are not in the file")
        _require_static_shape(self.type)
        if len(data) != (size := element_size(self.type.element_type) * self.type.element_count):
            raise ValueError(f"the resource '{name}' has {len(data)} bytes, but '{self.type}' takes {size}")
        return DenseElementsAttr(self.type, data)


class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`. Integers are kept as `IntegerAttr.value` has them, and floats as bit patterns."""

    element_type: Type
    values: tuple[int, ...]

    @classmethod
    def normalize(cls, element_type: Type, values: tuple[int, ...]) -> tuple[Any, ...]:
        if not isinstance(element_type, IntegerType | FloatType):
            raise ValueError(f"expected integer or float type, got '{element_type}'")
        if element_type.width % 8 and element_type.width != 1:
            raise ValueError("element type bitwidth must be a multiple of 8")
        bits = _low_bits(values, element_type)
        return element_type, tuple(bits if isinstance(element_type, FloatType) else integer_values(bits, element_type))

    def elements(self) -> list[Attribute]:
        return _attributes(self.values, self.element_type)


def is_numeric(element: Type) -> bool:
    """Whether dense elements of this type are numbers. Those of all other types are strings."""
    return isinstance(element, IntegerType | IndexType | FloatType | ComplexType)


def is_bit_packed(element: Type) -> bool:
    """Whether elements of this type are booleans, which hex strings hold eight to a byte."""
    return isinstance(element, IntegerType) and element.width == 1


def scalar_type(element: Type) -> ScalarType:
    """The type of a complex number's parts, and any other numeric type itself."""
    scalar = element.element_type if isinstance(element, ComplexType) else element
    if not isinstance(scalar, IntegerType | IndexType | FloatType):
        raise ValueError(f"expected an integer, index, float or complex element type, not '{element}'")
    return scalar


def element_size(element: Type) -> int:
    """The number of bytes that one element takes in `DenseElementsAttr.data`."""
    size = (scalar_type(element).width + 7) // 8 or 1
    return 2 * size if isinstance(element, ComplexType) else size


def integer_values(bits: list[int], type_: IntegerType | IndexType) -> list[int]:
    """What bit patterns stand for: signed numbers, except for unsigned types and `i1`."""
    if type_ is i1 or type_.width == 0 or (isinstance(type_, IntegerType) and type_.is_unsigned):
        return bits
    sign = 1 << (type_.width - 1)
    return [(pattern ^ sign) - sign for pattern in bits]


def _low_bits(values: Sequence[int], scalar: ScalarType) -> list[int]:
    mask = (1 << scalar.width) - 1
    if values and (max(values) > mask or min(values) < ~(mask >> 1)):
        warn_of_misuse(f"a number wraps to fit '{scalar}'")
    return [value & mask for value in values]


def packed(bits: Sequence[int], scalar: ScalarType) -> bytes:
    size = element_size(scalar)
    if bits and (min(bits) < 0 or max(bits) >> scalar.width):
        bits = _low_bits(bits, scalar)
    if size in _STRUCT_CODES:
        return struct.pack(f"<{len(bits)}{_STRUCT_CODES[size]}", *bits)
    return b"".join([pattern.to_bytes(size, "little") for pattern in bits])


def _unpacked(data: bytes, scalar: ScalarType) -> list[int]:
    size = element_size(scalar)
    if size in _STRUCT_CODES:
        bits = list(struct.unpack(f"<{len(data) // size}{_STRUCT_CODES[size]}", data))
    else:
        bits = [int.from_bytes(data[start : start + size], "little") for start in range(0, len(data), size)]
    if scalar.width == 8 * size:
        return bits
    mask = (1 << scalar.width) - 1  # a buffer from a hex string may have its padding bits set
    return [pattern & mask for pattern in bits]


def _attributes(bits: Iterable[int], element: Type) -> list[Attribute]:
    if isinstance(element, ComplexType):
        parts = _attributes(bits, element.element_type)
        return [ArrayAttr(pair) for pair in zip(parts[::2], parts[1::2], strict=True)]
    if isinstance(element, FloatType):
        return [FloatAttr(pattern, element) for pattern in bits]
    return [IntegerAttr.wrapping(pattern, element) for pattern in bits]


def _bits_of(element: Attribute, scalar: ScalarType) -> int:
    if not isinstance(element, IntegerAttr | FloatAttr) or element.type is not scalar:
        raise ValueError(f"expected an element of type '{scalar}', not {element}")
    return element.unsigned if isinstance(element, IntegerAttr) else element.bits


def _complex_parts(element: Attribute) -> tuple[Attribute, ...]:
    if not isinstance(element, ArrayAttr) or len(element.elements) != 2:
        raise ValueError(f"expected a real and an imaginary part, not {element}")
    return element.elements


def _require_static_shape(type_: ShapedType) -> None:
    if not isinstance(type_, ShapedType) or not type_.has_static_shape:
        raise ValueError(f"elements need a type with a static shape, not '{type_}'")


def _require_position(type_: ShapedType, position: int) -> None:
    if not 0 <= position < type_.element_count:
        raise IndexError(f"'{type_}' has no element {position}")
