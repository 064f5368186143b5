"""Encoding the builtin attributes, locations and types. False means that the item has to be stored as text."""

from __future__ import annotations

from typing import Final

from refold.bytecode import kinds
from refold.bytecode.elements import array_buffer, elements_buffer
from refold.bytecode.entries import EntryOutput
from refold.ir.builtin.attributes import (
    ArrayAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
)
from refold.ir.builtin.dense import (
    DenseArrayAttr,
    DenseElementsAttr,
    DenseResourceAttr,
    DenseStringElementsAttr,
    ElementsAttr,
    SparseElementsAttr,
)
from refold.ir.builtin.shaped import (
    MemRefType,
    RankedTensorType,
    ShapedType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
)
from refold.ir.builtin.types import ComplexType, FloatType, FunctionType, IndexType, IntegerType, NoneType, TupleType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import CallSiteLoc, FileLineColLoc, FusedLoc, Location, NameLoc

_FLOAT_KINDS: Final = {name: kind for kind, name in kinds.FLOAT_TYPES.items()}


def write_builtin_attribute(out: EntryOutput, attribute: Attribute) -> bool:
    """A distinct attribute is left to text, where its number ties it to its uses in other text."""
    if isinstance(attribute, StringAttr):
        out.number(kinds.STRING if attribute.type is None else kinds.TYPED_STRING)
        out.string(attribute.value)
        if attribute.type is not None:
            out.type(attribute.type)
    elif isinstance(attribute, IntegerAttr):
        _number(out, kinds.INTEGER, attribute.type, attribute.width, attribute.unsigned)
    elif isinstance(attribute, FloatAttr):
        _number(out, kinds.FLOAT, attribute.type, attribute.type.width, attribute.bits)
    elif isinstance(attribute, ArrayAttr):
        out.number(kinds.ARRAY)
        out.number(len(attribute.elements))
        for element in attribute.elements:
            out.attribute(element)
    elif isinstance(attribute, DictionaryAttr):
        out.number(kinds.DICTIONARY)
        out.number(len(attribute.entries))
        for name, value in attribute.entries:
            out.name(name)
            out.attribute(value)
    elif isinstance(attribute, SymbolRefAttr):
        _symbol(out, attribute)
    elif isinstance(attribute, TypeAttr):
        out.number(kinds.TYPE)
        out.type(attribute.value)
    elif isinstance(attribute, UnitAttr):
        out.number(kinds.UNIT)
    elif isinstance(attribute, DenseArrayAttr):
        out.number(kinds.DENSE_ARRAY)
        out.type(attribute.element_type)
        out.number(len(attribute.values))
        out.blob(array_buffer(attribute))
    else:
        return isinstance(attribute, ElementsAttr) and _elements(out, attribute)
    return True


def _number(out: EntryOutput, kind: int, type_: Type, width: int, bits: int) -> None:
    out.number(kind)
    out.type(type_)
    if width <= 8:
        out.byte(bits)
        return
    words = max((bits.bit_length() + 63) // 64, 1)
    if width > 64:
        out.number(words)
    data = bits.to_bytes(8 * words, "little")
    for start in range(0, len(data), 8):
        out.signed(int.from_bytes(data[start : start + 8], "little", signed=True))


def _symbol(out: EntryOutput, symbol: SymbolRefAttr) -> None:
    out.number(kinds.SYMBOL if symbol.nested else kinds.FLAT_SYMBOL)
    out.name(symbol.root)
    if symbol.nested:
        out.number(len(symbol.nested))
        for name in symbol.nested:
            out.attribute(SymbolRefAttr(name, ()))


def _elements(out: EntryOutput, attribute: ElementsAttr) -> bool:
    if isinstance(attribute, DenseElementsAttr):
        out.number(kinds.DENSE_NUMBERS)
        out.type(attribute.type)
        out.blob(elements_buffer(attribute))
    elif isinstance(attribute, DenseStringElementsAttr):
        out.number(kinds.DENSE_STRINGS)
        out.type(attribute.type)
        out.number(int(attribute.is_splat))
        for value in attribute.values:
            out.string(value)
    elif isinstance(attribute, DenseResourceAttr):
        out.number(kinds.DENSE_RESOURCE)
        out.type(attribute.type)
        out.number(out.encoder.resource_index(attribute))
    elif isinstance(attribute, SparseElementsAttr):
        out.number(kinds.SPARSE)
        out.type(attribute.type)
        out.attribute(attribute.indices)
        out.attribute(attribute.values)
    else:
        return False
    return True


def write_location(out: EntryOutput, location: Location) -> None:
    if isinstance(location, FileLineColLoc):
        numbers = [location.line, location.column]
        is_range = location.end_column >= 0
        out.number(kinds.FILE_RANGE if is_range else kinds.FILE_POINT)
        out.name(location.file)
        if is_range:
            numbers += [location.end_line, location.end_column][int(location.end_line == location.line) :]
            out.number(len(numbers))
        for number in numbers:
            out.number(number)
    elif isinstance(location, NameLoc):
        out.number(kinds.NAME)
        out.name(location.name)
        out.location(location.child)
    elif isinstance(location, CallSiteLoc):
        out.number(kinds.CALL_SITE)
        out.location(location.callee)
        out.location(location.caller)
    elif isinstance(location, FusedLoc):
        out.number(kinds.FUSED if location.metadata is None else kinds.FUSED_WITH_METADATA)
        out.number(len(location.locations))
        for part in location.locations:
            out.location(part)
        if location.metadata is not None:
            out.attribute(location.metadata)
    else:
        out.number(kinds.UNKNOWN)


def write_builtin_type(out: EntryOutput, type_: Type) -> bool:
    if isinstance(type_, IntegerType):
        out.number(kinds.INTEGER_TYPE)
        out.number(type_.width << 2 | kinds.SIGNEDNESS.index(type_.signedness.value))
    elif isinstance(type_, FloatType) and type_.name in _FLOAT_KINDS:
        out.number(_FLOAT_KINDS[type_.name])
    elif isinstance(type_, IndexType):
        out.number(kinds.INDEX_TYPE)
    elif isinstance(type_, NoneType):
        out.number(kinds.NONE_TYPE)
    elif isinstance(type_, FunctionType):
        out.number(kinds.FUNCTION_TYPE)
        out.types(type_.inputs)
        out.types(type_.results)
    elif isinstance(type_, ComplexType):
        out.number(kinds.COMPLEX_TYPE)
        out.type(type_.element_type)
    elif isinstance(type_, TupleType):
        out.number(kinds.TUPLE_TYPE)
        out.types(type_.types)
    else:
        return isinstance(type_, ShapedType) and _shaped_type(out, type_)
    return True


def _shaped_type(out: EntryOutput, type_: ShapedType) -> bool:
    if isinstance(type_, VectorType):
        out.number(kinds.SCALABLE_VECTOR_TYPE if type_.is_scalable else kinds.VECTOR_TYPE)
        if type_.is_scalable:
            out.blob(bytes(type_.scalable))
    elif isinstance(type_, RankedTensorType):
        _kind_and_attribute(out, kinds.TENSOR_TYPE, kinds.TENSOR_TYPE_WITH_ENCODING, type_.encoding)
    elif isinstance(type_, UnrankedTensorType):
        out.number(kinds.UNRANKED_TENSOR_TYPE)
    elif isinstance(type_, MemRefType):
        _kind_and_attribute(out, kinds.MEMREF_TYPE, kinds.MEMREF_TYPE_WITH_SPACE, type_.memory_space)
    elif isinstance(type_, UnrankedMemRefType):
        _kind_and_attribute(out, kinds.UNRANKED_MEMREF_TYPE, kinds.UNRANKED_MEMREF_TYPE_WITH_SPACE, type_.memory_space)
    else:
        return False
    if type_.has_rank:
        out.number(type_.rank)
        for size in type_.shape:
            out.signed(size)
    out.type(type_.element_type)
    if isinstance(type_, MemRefType):
        from refold.ir.affine.maps import AffineMap  # many inputs have none

        out.attribute(AffineMap.identity(type_.rank) if type_.layout is None else type_.layout)
    return True


def _kind_and_attribute(out: EntryOutput, without: int, with_attribute: int, attribute: Attribute | None) -> None:
    out.number(without if attribute is None else with_attribute)
    if attribute is not None:
        out.attribute(attribute)
