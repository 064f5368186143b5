"""Reads `dense<...>`, `sparse<...>` and `array<...>`, each from just after its keyword."""

from __future__ import annotations

from binascii import unhexlify
from typing import TYPE_CHECKING, Final, final

from refold.ir.builtin.dense import (
    MAX_WIDE_BITS,
    WIDEST_ORDINARY,
    DenseArrayAttr,
    DenseElementsAttr,
    DenseStringElementsAttr,
    SparseElementsAttr,
    element_size,
    is_bit_packed,
    is_numeric,
    packed,
    scalar_type,
)
from refold.ir.builtin.floats import FloatFormat
from refold.ir.builtin.shaped import RankedTensorType, ShapedType
from refold.ir.builtin.types import ComplexType, FloatType, IndexType, IntegerType, i64
from refold.ir.core.base import Attribute, Type
from refold.text.formats.float_literals import parse_float
from refold.text.formats.literals import parse_integer
from refold.text.read.lexer import FLOAT, INTEGER, PUNCTUATION, STRING, Lexer

if TYPE_CHECKING:
    from refold.text.read.attribute_parser import AttributeParser

_UNEVEN: Final = "tensor literal is invalid; ranks are not consistent between elements"
_BATCH: Final = 4096  # numbers that are packed at once
_DIGIT_VALUES: Final = bytes.maketrans(b"01", b"\0\1")


def parse_dense(p: AttributeParser, type_: Type | None) -> Attribute:
    start = p.start
    literal = _Literal(p, "<")
    p.expect(">")
    shaped = _elements_type(p, type_)
    end = p.previous_end
    try:
        attribute = literal.attribute(p, shaped)
    except ValueError as problem:
        raise p.error(str(problem), start) from None
    p.resume(end)
    return attribute


def parse_sparse(p: AttributeParser, type_: Type | None) -> Attribute:
    start = p.start
    indices = _Literal(p, "<")
    values = indices if indices.is_absent else _Literal(p, ",")
    if values.is_absent and not indices.is_absent:
        raise p.expected("element literal of primitive type")
    p.expect(">")
    shaped = _elements_type(p, type_)
    end = p.previous_end
    # A lone index stands for one row of equal coordinates, and a lone value serves every row.
    index_shape = indices.shape or (0 if indices.is_absent else 1, shaped.rank)
    try:
        index_type = RankedTensorType(index_shape, i64)
        value_type = RankedTensorType(values.shape or index_shape[:1], shaped.element_type)
        attribute = SparseElementsAttr(shaped, indices.numbers(p, index_type), values.attribute(p, value_type))
    except ValueError as problem:
        raise p.error(str(problem), start) from None
    p.resume(end)
    return attribute


def parse_dense_array(p: AttributeParser) -> Attribute:
    p.expect("<")
    start = p.start
    element = p.type()
    try:
        array = DenseArrayAttr(element, ())
    except ValueError as problem:
        raise p.error(str(problem), start) from None
    if p.accept(":"):
        reader = _ScalarReader(element)
        values = [reader.array_entry(p)]
        while p.accept(","):
            values.append(reader.array_entry(p))
        array = DenseArrayAttr(element, tuple(values))
    p.expect(">")
    return array


def _elements_type(p: AttributeParser, given: Type | None) -> ShapedType:
    if given is None:
        p.expect(":")
    start = p.start
    type_ = p.type() if given is None else given
    if not isinstance(type_, ShapedType):
        raise p.error("elements literal must be a shaped type", start)
    if not type_.has_static_shape:
        raise p.error("elements literal type must have static shape", start)
    return type_


@final
class _Literal:
    """The outline of the elements that follow `opener`.

    Their type comes after them, so they are read twice: here for their shape, and later for their values.
    Nothing is kept for each element in between. Reading values moves the lexer, which the caller must put back.
    """

    def __init__(self, p: Lexer, opener: str) -> None:
        self.start: int = p.end
        self.shape: tuple[int, ...] = ()  # empty unless the literal is a list
        self.count = 0
        self.pair_count = 0
        self.is_absent = False
        self.is_string = False
        self.hex_data: bytes | None = None
        if p.at(opener) and self._skip_hex_string(p):
            return
        p.expect(opener)
        self.start = p.start
        if p.at(">"):
            self.is_absent = True
        elif p.at("["):
            self._skip_lists(p)
        else:
            self.is_string = p.kind == STRING
            self.hex_data = _hex_string_data(p, p.start)
            self._skip_element(p)

    def _skip_hex_string(self, p: Lexer) -> bool:
        """Pass over a hex string at `start` without making a token of it, as it may be megabytes long."""
        data = _hex_string_data(p, self.start)
        if data is None:
            return False
        self.hex_data = data
        self.is_string = True
        self.count = 1
        p.resume(self.start + len('"0x"') + 2 * len(data))
        return True

    def _skip_lists(self, p: Lexer) -> None:
        sizes: list[int] = []  # for each level, once the first innermost list has shown the rank
        lengths: list[int] = []  # of the lists that are open
        while True:
            opens_list = p.at("[")
            while p.accept("["):
                lengths.append(0)
            if not sizes:
                sizes = [-1] * len(lengths)
            if len(lengths) != len(sizes):
                raise p.error(_UNEVEN)
            if not (opens_list and p.at("]")):
                self._skip_element(p)
                lengths[-1] += 1
            while not p.accept(","):
                length = lengths.pop()
                if p.at("]") and sizes[len(lengths)] >= 0 and sizes[len(lengths)] != length:
                    raise p.error(_UNEVEN)
                p.expect("]")
                sizes[len(lengths)] = length
                if not lengths:
                    self.shape = tuple(sizes)
                    return
                lengths[-1] += 1

    def _skip_element(self, p: Lexer) -> None:
        self.count += 1
        if p.accept("("):
            self.pair_count += 1
            _skip_scalar(p)
            p.expect(",")
            _skip_scalar(p)
            p.expect(")")
        else:
            _skip_scalar(p)

    def attribute(self, p: Lexer, type_: ShapedType) -> DenseElementsAttr | DenseStringElementsAttr:
        if not is_numeric(type_.element_type):
            return self.strings(p, type_)
        if not self.is_string:
            return self.numbers(p, type_)
        if self.hex_data is None:
            raise p.error("expected string containing hex digits starting with `0x`", self.start)
        return DenseElementsAttr(type_, _buffer_from_hex(self.hex_data, type_))

    def numbers(self, p: Lexer, type_: ShapedType) -> DenseElementsAttr:
        self._check_against(type_)
        scalar = scalar_type(type_.element_type)
        reader = _ScalarReader(scalar)
        data = bytearray()
        bits: list[int] = []
        p.resume(self.start)
        for _ in range(self.count + self.pair_count):
            _skip_separators(p)
            bits.append(reader.element(p))
            if len(bits) == _BATCH:
                data += packed(bits, scalar)
                bits.clear()
        return DenseElementsAttr(type_, bytes(data + packed(bits, scalar)))

    def strings(self, p: Lexer, type_: ShapedType) -> DenseStringElementsAttr:
        self._check_against(type_)
        values = []
        p.resume(self.start)
        for _ in range(self.count):
            _skip_separators(p)
            values.append(p.string())
        return DenseStringElementsAttr(type_, tuple(values))

    def _check_against(self, type_: ShapedType) -> None:
        if self.shape and self.shape != type_.shape:
            raise ValueError(
                f"inferred shape of elements literal ({list(self.shape)}) does not match type ({list(type_.shape)})"
            )
        if self.is_absent and type_.element_count:
            raise ValueError(f"parsed zero elements, but type ('{type_}') expected at least 1")
        if isinstance(type_.element_type, ComplexType):
            if self.pair_count != self.count:
                raise ValueError(f"each element of '{type_}' must be a pair, (real, imaginary)")
        elif self.pair_count:
            raise ValueError(f"the elements of '{type_}' are not complex, so they cannot be pairs")


def _skip_scalar(p: Lexer) -> None:
    negative = p.accept("-")
    if p.kind != INTEGER and p.kind != FLOAT:
        if negative:
            raise p.expected("integer or floating point literal")
        if p.kind != STRING and not p.at("true") and not p.at("false"):
            raise p.expected("element literal of primitive type")
    p.advance()


def _skip_separators(p: Lexer) -> None:
    while p.kind == PUNCTUATION and not p.at("-"):
        p.advance()


def _hex_string_data(p: Lexer, start: int) -> bytes | None:
    """The bytes that the string at `start` spells, if there is a well-formed hex string."""
    if p.text[start : start + 3] != '"0x':
        return None
    end = p.text.find('"', start + 3)
    try:
        return None if end < 0 else unhexlify(memoryview(p.data)[start + 3 : end])
    except ValueError:
        return None


def _buffer_from_hex(data: bytes, type_: ShapedType) -> bytes:
    """Undo the two ways in which hex strings differ from buffers: `i0` takes no room, and `i1` takes one bit."""
    element, count = type_.element_type, type_.element_count
    size = element_size(element)
    if scalar_type(element).width == 0:
        if not data:
            return bytes(size)
    elif not is_bit_packed(element):
        if len(data) == size or len(data) == size * count:
            return data
    elif len(data) == 1 and (count == 1 or data[0] == 0 or data[0] == 0xFF):
        return b"\1" if data[0] else b"\0"
    elif len(data) == (count + 7) // 8:
        digits = format(int.from_bytes(data, "little"), "b").zfill(count)
        return digits[::-1][:count].encode().translate(_DIGIT_VALUES)
    raise ValueError(f"elements hex data size is invalid for provided type: '{type_}'")


@final
class _ScalarReader:
    """Reads numbers of one type as unsigned bit patterns."""

    def __init__(self, type_: Type) -> None:
        scalar = scalar_type(type_)
        self.width: int = scalar.width
        self.format: FloatFormat | None = scalar.format if isinstance(scalar, FloatType) else None
        self.is_unsigned = isinstance(scalar, IntegerType) and scalar.is_unsigned
        self.is_signed = isinstance(scalar, IndexType) or (isinstance(scalar, IntegerType) and scalar.is_signed)
        self.wide_bits = 0

    def element(self, p: Lexer) -> int:
        if self.is_unsigned and p.at("-"):
            p.advance()
            raise p.error("expected unsigned integer elements, but parsed negative value")
        return self._scalar(p)

    def array_entry(self, p: Lexer) -> int:
        if self.width == 1 and not p.at("true") and not p.at("false"):
            raise p.error("expected 'true' or 'false' values for i1 type")
        return self._scalar(p)

    def _scalar(self, p: Lexer) -> int:
        if self.width > WIDEST_ORDINARY:
            self.wide_bits += self.width
            if self.wide_bits > MAX_WIDE_BITS:
                raise p.error(f"a constant of integers this wide is limited to {MAX_WIDE_BITS} bits")
        negative = p.accept("-")
        bits = self._integer(p, negative) if self.format is None else self._float(p, self.format, negative)
        p.advance()
        return bits

    def _integer(self, p: Lexer, negative: bool) -> int:
        if p.kind == FLOAT:
            raise p.error("expected integer elements, but parsed floating-point")
        if p.at("true") or p.at("false"):
            if self.width != 1:
                raise p.error("expected i1 type for 'true' or 'false' values")
            return 1 if p.at("true") else 0
        if p.kind != INTEGER:
            raise p.expected("integer literal")
        magnitude = parse_integer(p.token)
        if negative:
            if magnitude and (magnitude - 1).bit_length() < self.width:  # mlir-opt refuses -0 too
                return (1 << self.width) - magnitude
        elif magnitude == 0 or magnitude.bit_length() <= (self.width - 1 if self.is_signed else self.width):
            return magnitude
        raise p.error("integer constant out of range for type")

    def _float(self, p: Lexer, format_: FloatFormat, negative: bool) -> int:
        if p.kind == FLOAT:
            try:
                return parse_float(format_, p.token, negative)
            except ValueError as problem:
                raise p.error(str(problem)) from None
        if p.kind != INTEGER:
            raise p.expected("floating point literal")
        if not p.token.startswith("0x"):
            raise p.error("unexpected decimal integer literal for a floating point value; add a trailing dot")
        if negative:
            raise p.error("hexadecimal float literal should not have a leading minus")
        bits = parse_integer(p.token)
        if bits.bit_length() > self.width:
            raise p.error("hexadecimal float constant out of range for type")
        return bits
