"""Reading the builtin types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from refold.ir.builtin.floats import FORMATS
from refold.ir.builtin.shaped import (
    DYNAMIC,
    MemRefLayout,
    MemRefType,
    RankedTensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
)
from refold.ir.builtin.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IntegerType,
    Signedness,
    TupleType,
    index,
    none,
)
from refold.ir.core.base import Attribute, Type
from refold.text.formats.literals import parse_integer
from refold.text.read.lexer import INTEGER, WORD, old_spellings

if TYPE_CHECKING:
    from refold.text.read.attribute_parser import AttributeParser

_KEYWORDS: Final = frozenset({"index", "none", "complex", "tuple", "vector", "tensor", "memref", *FORMATS})


def _integer_prefix(word: str) -> str:
    prefix = word.rstrip("0123456789")
    return prefix if prefix in ("i", "si", "ui") and prefix != word else ""


def starts_builtin_type(word: str) -> bool:
    return word in _KEYWORDS or bool(_integer_prefix(word))


def parse_builtin_type(p: AttributeParser) -> Type:
    if p.at("("):
        inputs = p.result_types()
        p.expect("->")
        return FunctionType(tuple(inputs), tuple(p.result_types()))
    if p.kind != WORD or not starts_builtin_type(p.token):
        raise p.expected("a type")
    word = p.advance()
    if prefix := _integer_prefix(word):
        return IntegerType(parse_integer(word[len(prefix) :]), Signedness(prefix))
    if word in FORMATS:
        return FloatType(word)
    if word in ("index", "none"):
        return index if word == "index" else none
    if word == "tuple":
        return TupleType(tuple(p.delimited("<", p.type)))
    p.expect("<")
    parsed: Type
    if word == "complex":
        parsed = ComplexType(p.type())
    elif word == "vector":
        parsed = _vector(p)
    elif word == "tensor":
        parsed = _tensor(p)
    else:
        parsed = _memref(p)
    p.expect(">")
    return parsed


def _size(p: AttributeParser) -> int:
    if p.token.startswith("0x"):  # the lexer took `0xf32` for one number
        p.resume(p.start + 1)
        return 0
    if p.kind != INTEGER or len(p.token) > 30 or int(p.token) >= 1 << 63:
        raise p.error("invalid dimension")
    return int(p.advance())


def _expect_x(p: AttributeParser) -> None:
    if p.kind != WORD or p.token[0] != "x":
        raise p.expected("'x' in dimension list")
    p.resume(p.start + 1)


def parse_dimensions(p: AttributeParser) -> list[int]:
    sizes = []
    while p.kind == INTEGER or p.at("?"):
        sizes.append(DYNAMIC if p.accept("?") else _size(p))
        _expect_x(p)
    return sizes


def _shape_if_ranked(p: AttributeParser) -> tuple[int, ...] | None:
    if not p.accept("*"):
        return tuple(parse_dimensions(p))
    _expect_x(p)
    return None


def _vector(p: AttributeParser) -> Type:
    sizes, scalable = [], []
    while p.kind == INTEGER or p.at("["):
        scalable.append(p.accept("["))
        sizes.append(_size(p))
        if scalable[-1]:
            p.expect("]")
        _expect_x(p)
    return VectorType(tuple(sizes), p.type(), tuple(scalable))


def _tensor(p: AttributeParser) -> Type:
    shape, element = _shape_if_ranked(p), p.type()
    if shape is None:
        if p.at(","):
            raise p.error("cannot apply encoding to unranked tensor")
        return UnrankedTensorType(element)
    return RankedTensorType(shape, element, p.attribute() if p.accept(",") else None)


def _memref(p: AttributeParser) -> Type:
    shape, element = _shape_if_ranked(p), p.type()
    layout: MemRefLayout | None = None
    space: Attribute | None = None
    while p.accept(","):
        start = p.start
        attribute: Attribute = old_spellings().read_strides(p) if p.at("offset") else p.attribute()
        if space is not None:
            raise p.error("expected memory space to be last in memref type", start)
        if not isinstance(attribute, MemRefLayout):
            space = attribute
        elif shape is None:
            raise p.error("cannot have affine map for unranked memref type", start)
        else:
            layout = attribute
    return UnrankedMemRefType(element, space) if shape is None else MemRefType(shape, element, layout, space)
