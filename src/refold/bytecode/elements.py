"""The buffers of dense attributes, where they differ from those of `ir.dense`."""

from __future__ import annotations

from typing import Final

from refold.ir.builtin.dense import DenseArrayAttr, DenseElementsAttr, element_size, is_bit_packed, scalar_type
from refold.ir.builtin.shaped import ShapedType
from refold.ir.core.base import Type

_FROM_DIGITS: Final = bytes.maketrans(b"01", b"\0\1")
_TO_DIGITS: Final = b"01" * 128
_ALL_FALSE: Final = b"\0"
_ALL_TRUE: Final = b"\xff"


def elements_from(type_: ShapedType, buffer: bytes) -> DenseElementsAttr:
    if scalar_type(type_.element_type).width == 0:
        return DenseElementsAttr(type_, bytes(element_size(type_.element_type)))
    if not is_bit_packed(type_.element_type):
        return DenseElementsAttr(type_, buffer)
    if buffer in (_ALL_FALSE, _ALL_TRUE):
        return DenseElementsAttr(type_, bytes([buffer[0] & 1]))
    count = type_.element_count
    if len(buffer) != (count + 7) // 8:
        raise ValueError(f"{len(buffer)} bytes are neither one element nor all elements of '{type_}'")
    digits = format(int.from_bytes(buffer, "little"), f"0{count}b")[::-1][:count]
    return DenseElementsAttr(type_, digits.encode().translate(_FROM_DIGITS))


def elements_buffer(attribute: DenseElementsAttr) -> bytes:
    element, data = attribute.type.element_type, attribute.data
    if not data or scalar_type(element).width == 0:
        return b""
    if not is_bit_packed(element):
        return data
    if attribute.is_splat:
        return _ALL_TRUE if data[0] & 1 else _ALL_FALSE
    return int(data.translate(_TO_DIGITS)[::-1], 2).to_bytes((len(data) + 7) // 8, "little")


def array_from(element: Type, count: int, buffer: bytes) -> DenseArrayAttr:
    size = element_size(element)
    if len(buffer) != count * size:
        raise ValueError(f"{len(buffer)} bytes are not {count} elements of '{element}'")
    values = [int.from_bytes(buffer[start : start + size], "little") for start in range(0, len(buffer), size)]
    return DenseArrayAttr(element, tuple(values))


def array_buffer(attribute: DenseArrayAttr) -> bytes:
    size = element_size(attribute.element_type)
    mask = (1 << 8 * size) - 1
    return b"".join([(value & mask).to_bytes(size, "little") for value in attribute.values])
