"""Reading the builtin attributes and locations."""

from __future__ import annotations

from sys import intern
from typing import TYPE_CHECKING, Final

from refold.ir.builtin.attributes import (
    ArrayAttr,
    DictionaryAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    LocationAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    false,
    true,
    unit,
)
from refold.ir.builtin.dense import DenseResourceAttr, Resource
from refold.ir.builtin.shaped import DYNAMIC, ShapedType, StridedLayoutAttr
from refold.ir.builtin.types import FloatType, IndexType, IntegerType, f64, i64, none
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import UNKNOWN_LOCATION, CallSiteLoc, FileLineColLoc, Location, NameLoc, fuse
from refold.text.formats.float_literals import parse_float
from refold.text.formats.literals import parse_integer
from refold.text.read.dense_parser import parse_dense, parse_dense_array, parse_sparse
from refold.text.read.lexer import FLOAT, HASH_NAME, INTEGER, STRING, SYMBOL_NAME

if TYPE_CHECKING:
    from refold.text.read.attribute_parser import AttributeParser

ATTRIBUTE_KEYWORDS: Final = frozenset(
    "true false unit dense sparse array loc affine_map affine_set strided distinct dense_resource".split()  # noqa: SIM905
)


def parse_builtin_attribute(p: AttributeParser, type_: Type | None) -> Attribute:
    if p.kind == INTEGER or p.kind == FLOAT or p.token == "-":
        return _number(p, type_)
    if p.kind == STRING:
        value = p.string()
        type_ = p.type() if type_ is None and p.accept(":") else type_
        return StringAttr(value, None if type_ is none else type_)
    if p.kind == SYMBOL_NAME:
        return _symbol_reference(p)
    if p.token == "[":
        return ArrayAttr(tuple(p.delimited("[", p.attribute)))
    if p.token == "{":
        return DictionaryAttr.of(p.attr_dict())
    if p.token in ATTRIBUTE_KEYWORDS:
        return _after_keyword(p, p.advance(), type_)
    if not p.at_type():
        raise p.expected("attribute value")
    return TypeAttr(p.type())


def _after_keyword(p: AttributeParser, keyword: str, type_: Type | None) -> Attribute:
    if keyword in ("true", "false", "unit"):
        return true if keyword == "true" else false if keyword == "false" else unit
    if keyword == "dense":
        return parse_dense(p, type_)
    if keyword == "sparse":
        return parse_sparse(p, type_)
    if keyword == "array":
        return parse_dense_array(p)
    if keyword == "loc":
        return LocationAttr(parse_parenthesized_location(p))
    if keyword == "distinct":
        return _distinct(p)
    if keyword == "dense_resource":
        return _dense_resource(p, type_)
    p.expect("<")
    attribute = _strided(p) if keyword == "strided" else _affine(p, keyword)
    p.expect(">")
    return attribute


def _affine(p: AttributeParser, keyword: str) -> Attribute:
    from refold.text.formats.affine import parse_affine_map, parse_integer_set  # many inputs have neither

    return parse_affine_map(p) if keyword == "affine_map" else parse_integer_set(p)


def _number(p: AttributeParser, type_: Type | None) -> Attribute:
    start = p.start
    negative = p.accept("-")
    is_float = p.kind == FLOAT
    if not is_float and p.kind != INTEGER:
        raise p.expected("constant integer or floating point value")
    literal = p.advance()
    if type_ is None:
        type_ = p.type() if p.accept(":") else f64 if is_float else i64
    key = ("-" + literal if negative else literal, type_)
    number = p.numbers.get(key)
    if number is None:
        try:
            number = _float(literal, negative, type_) if is_float else _integer(literal, negative, type_)
        except ValueError as error:
            raise p.error(str(error), start) from None
        p.numbers[key] = number
    return number


def _float(literal: str, negative: bool, type_: Type) -> Attribute:
    if not isinstance(type_, FloatType):
        raise ValueError("floating point value not valid for specified type")
    return FloatAttr(parse_float(type_.format, literal, negative), type_)


def _integer(literal: str, negative: bool, type_: Type) -> Attribute:
    magnitude = parse_integer(literal)
    if isinstance(type_, FloatType):
        if not literal.startswith("0x"):
            raise ValueError("unexpected decimal integer literal for a floating point value; add a trailing dot")
        if negative:
            raise ValueError("hexadecimal float literal should not have a leading minus")
        if magnitude >> type_.width:
            raise ValueError("hexadecimal float constant out of range for type")
        return FloatAttr(magnitude, type_)
    if not isinstance(type_, (IntegerType, IndexType)):
        raise ValueError("integer literal not valid for specified type")
    if negative and isinstance(type_, IntegerType) and type_.is_unsigned:
        raise ValueError("negative integer literal not valid for unsigned integer type")
    has_sign_bit = negative or isinstance(type_, IndexType) or type_.is_signed
    needed = (magnitude - 1 if negative else magnitude).bit_length() + (1 if has_sign_bit and magnitude else 0)
    if needed > type_.width or (negative and not magnitude):
        raise ValueError("integer constant out of range for attribute")
    return IntegerAttr(-magnitude if negative else magnitude, type_)


def _symbol_reference(p: AttributeParser) -> Attribute:
    root, nested = p.symbol_name(), []
    while p.at(":") and p.char(p.end) == 58:
        p.resume(p.end + 1)
        nested.append(p.symbol_name())
    return SymbolRefAttr(root, tuple(nested))


def _strided(p: AttributeParser) -> Attribute:
    def entry() -> int:
        return DYNAMIC if p.accept("?") else p.int64()

    strides, offset = p.delimited("[", entry), 0
    if p.accept(","):
        p.expect("offset")
        p.expect(":")
        offset = entry()
    return StridedLayoutAttr(tuple(strides), offset)


def _distinct(p: AttributeParser) -> Attribute:
    p.expect("[")
    if p.kind != INTEGER:
        raise p.expected("distinct ID")
    start, number = p.start, p.integer()
    p.expect("]")
    p.expect("<")
    referenced = unit if p.at(">") else p.attribute()
    p.expect(">")
    attribute = p.distinct_attributes.get(number)
    if attribute is None:
        attribute = p.distinct_attributes[number] = DistinctAttr.fresh(referenced)
    if attribute.parameters[0] is not referenced:
        raise p.error(f"referenced attribute does not match previous definition: {attribute.parameters[0]}", start)
    return attribute


def _dense_resource(p: AttributeParser, type_: Type | None) -> Attribute:
    p.expect("<")
    name = p.keyword_or_string()
    p.expect(">")
    type_ = p.colon_type() if type_ is None else type_
    if not isinstance(type_, ShapedType):
        raise ValueError("`dense_resource` expected a shaped type")
    return DenseResourceAttr(type_, p.resources.setdefault(name, Resource(name)))


def parse_parenthesized_location(p: AttributeParser) -> Location:
    p.expect("(")
    location = parse_location(p)
    p.expect(")")
    return location


def parse_location(p: AttributeParser) -> Location:
    """What stands inside `loc(...)`."""
    if p.kind == HASH_NAME:
        aliased = p.location_aliases.get(p.token)
        if aliased is None:
            return p.attribute_of(LocationAttr).location
        p.advance()
        return aliased
    if p.accept("unknown"):
        return UNKNOWN_LOCATION
    p.descend()
    if p.kind == STRING:
        location = _file_or_name(p, intern(p.string()))
    elif p.accept("callsite"):
        p.expect("(")
        callee = parse_location(p)
        p.expect("at")
        location = CallSiteLoc(callee, parse_location(p))
        p.expect(")")
    elif p.accept("fused"):
        metadata = None
        if p.accept("<"):
            metadata = p.attribute()
            p.expect(">")
        location = fuse(_locations(p), metadata)
    else:
        raise p.expected("location instance")
    p.ascend()
    return location


def _locations(p: AttributeParser) -> list[Location]:
    p.expect("[")
    locations = [] if p.token == "]" else [parse_location(p)]
    while locations and p.accept(","):
        locations.append(parse_location(p))
    p.expect("]")
    return locations


def _position(p: AttributeParser) -> int:
    number = p.short_number()
    if number < 0 and p.kind == INTEGER and len(p.token) <= 10:
        number = parse_integer(p.token)
    if number >> 32:
        raise p.error("expected a line or column number")
    p.advance()
    return number


def _file_or_name(p: AttributeParser, name: str) -> Location:
    if not p.accept(":"):
        return NameLoc(name, parse_parenthesized_location(p) if p.at("(") else UNKNOWN_LOCATION)
    line = _position(p)
    if not p.accept(":"):
        return FileLineColLoc(name, line, 0)
    column = _position(p)
    if not p.accept("to"):
        return FileLineColLoc(name, line, column)
    end_line = line if p.at(":") else _position(p)
    p.expect(":")
    end_column = _position(p)
    if end_line == line and end_column == column:
        return FileLineColLoc(name, line, column)
    return FileLineColLoc(name, line, column, end_line, end_column)
