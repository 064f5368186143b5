"""Writes `dense<...>` and `sparse<...>`, without the type that follows them, and `array<...>`."""

from typing import Final

from refold.ir.builtin.dense import (
    DenseArrayAttr,
    DenseElementsAttr,
    DenseStringElementsAttr,
    SparseElementsAttr,
    integer_values,
    is_bit_packed,
    scalar_type,
)
from refold.ir.builtin.types import ComplexType, FloatType
from refold.ir.core.base import Type
from refold.text.formats.float_literals import float_text
from refold.text.formats.literals import integer_text, quoted

_BINARY_DIGITS: Final = b"01" * 128  # translates a byte to its lowest bit


def dense_text(attr: DenseElementsAttr | DenseStringElementsAttr, hex_above: int = 100) -> str:
    """More than `hex_above` numbers that are not a splat are written as a hex string; -1 means never."""
    return "".join(["dense<", *_literal(attr, hex_above), ">"])


def sparse_text(attr: SparseElementsAttr, hex_above: int = 100) -> str:
    if not attr.indices.type.element_count:
        return "sparse<>"
    return "".join(["sparse<", *_literal(attr.indices, -1), ", ", *_literal(attr.values, hex_above), ">"])


def dense_array_text(attr: DenseArrayAttr) -> str:
    if not attr.values:
        return f"array<{attr.element_type}>"
    return f"array<{attr.element_type}: {', '.join(_scalar_texts(list(attr.values), attr.element_type))}>"


def _literal(attr: DenseElementsAttr | DenseStringElementsAttr, hex_above: int) -> list[str]:
    """The text in pieces, so that a long hex string is copied only once more."""
    shape, count = attr.type.shape, attr.type.element_count
    if isinstance(attr, DenseStringElementsAttr):
        texts = [quoted(value) for value in attr.values]
        return texts if attr.is_splat else _nested(texts, shape)
    if scalar_type(attr.type.element_type).width == 0:  # mlir-opt stores nothing for i0, and so sees no splat
        return ['"0x"'] if 0 <= hex_above < count else _nested(_element_texts(attr) * count, shape)
    if attr.is_splat:
        return _element_texts(attr)
    if 0 <= hex_above < count:
        data = _packed_bits(attr.data) if is_bit_packed(attr.type.element_type) else attr.data
        return ['"0x', data.hex().upper(), '"']
    return _nested(_element_texts(attr), shape)


def _packed_bits(flags: bytes) -> bytes:
    return int(flags.translate(_BINARY_DIGITS)[::-1], 2).to_bytes((len(flags) + 7) // 8, "little")


def _nested(texts: list[str], shape: tuple[int, ...]) -> list[str]:
    """Bracket the rows, from the innermost dimension out. One text remains, or none if there were none."""
    if texts:
        for size in reversed(shape):
            texts = [f"[{', '.join(texts[start : start + size])}]" for start in range(0, len(texts), size)]
    return texts


def _element_texts(attr: DenseElementsAttr) -> list[str]:
    scalar = scalar_type(attr.type.element_type)
    bits = attr.stored_bits()
    texts = _scalar_texts(bits if isinstance(scalar, FloatType) else integer_values(bits, scalar), scalar)
    if isinstance(attr.type.element_type, ComplexType):
        return [f"({texts[real]},{texts[real + 1]})" for real in range(0, len(texts), 2)]
    return texts


def _scalar_texts(values: list[int], scalar: Type) -> list[str]:
    if isinstance(scalar, FloatType):
        format_ = scalar.format
        return [float_text(format_, bits) for bits in values]
    if is_bit_packed(scalar):
        return ["true" if value else "false" for value in values]
    return [integer_text(value) for value in values]
