"""Decoding the builtin attributes, locations and types."""

from __future__ import annotations

from typing import Any, Final

from refold.bytecode import kinds
from refold.bytecode.elements import array_from, elements_from
from refold.bytecode.entries import EntryInput
from refold.bytecode.wire import in_range, of_class
from refold.ir.builtin.attributes import (
    ArrayAttr,
    DictionaryAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    unit,
)
from refold.ir.builtin.dense import DenseElementsAttr, DenseResourceAttr, DenseStringElementsAttr, SparseElementsAttr
from refold.ir.builtin.shaped import (
    MemRefLayout,
    MemRefType,
    RankedTensorType,
    ShapedType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
)
from refold.ir.builtin.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    Signedness,
    TupleType,
    index,
    none,
)
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import UNKNOWN_LOCATION, CallSiteLoc, FileLineColLoc, Location, NameLoc, fuse

_WORD: Final = (1 << 64) - 1
_MAX_REPEATED_INDICES: Final = 1 << 16


def read_builtin_attribute(source: EntryInput) -> object:
    """An attribute or a location."""
    kind = source.number()
    if kinds.CALL_SITE <= kind <= kinds.UNKNOWN or kind == kinds.FILE_RANGE:
        return _location(source, kind)
    if kind == kinds.STRING or kind == kinds.TYPED_STRING:
        value, type_ = source.string(), source.type() if kind == kinds.TYPED_STRING else none
        return StringAttr(value, None if type_ is none else type_)
    if kind == kinds.INTEGER or kind == kinds.FLOAT:
        return _number(source, kind == kinds.FLOAT)
    if kind == kinds.ARRAY:
        return ArrayAttr(tuple([source.attribute() for _ in range(source.count())]))
    if kind == kinds.DICTIONARY:
        return _dictionary(source)
    if kind == kinds.FLAT_SYMBOL:
        return SymbolRefAttr(source.name(), ())
    if kind == kinds.SYMBOL:
        root = source.name()
        nested = [of_class(source.attribute(), SymbolRefAttr).root for _ in range(source.count())]
        return SymbolRefAttr(root, tuple(nested))
    if kind == kinds.TYPE:
        return TypeAttr(source.type())
    if kind == kinds.UNIT:
        return unit
    if kind == kinds.DISTINCT:
        return DistinctAttr.fresh(source.attribute())
    if kind == kinds.DENSE_ARRAY:
        return array_from(source.type(), source.number(), source.blob())
    if kinds.DENSE_RESOURCE <= kind <= kinds.SPARSE:
        return _elements(source, kind, of_class(source.type(), ShapedType))
    raise ValueError(f"there is no builtin attribute of kind {kind}")


def _number(source: EntryInput, is_float: bool) -> Attribute:
    type_: Any = source.type()
    if not isinstance(type_, FloatType if is_float else (IntegerType, IndexType)):
        raise ValueError(f"{'a float' if is_float else 'an integer'} cannot have the type '{type_}'")
    number_type: Any = type_
    width: int = number_type.width
    if width <= 8:
        bits = source.byte()
    elif width <= 64:
        bits = source.signed()
    else:
        words = [(source.signed() & _WORD).to_bytes(8, "little") for _ in range(source.count())]
        bits = int.from_bytes(b"".join(words), "little")
    return FloatAttr(bits & ((1 << width) - 1), number_type) if is_float else IntegerAttr.wrapping(bits, number_type)


def _dictionary(source: EntryInput) -> Attribute:
    entries: dict[str, Attribute] = {}
    for _ in range(source.count()):
        name = source.name()
        if not name or name in entries:
            raise ValueError(f"a dictionary has the key '{name}' twice" if name else "a dictionary has an empty key")
        entries[name] = source.attribute()
    return DictionaryAttr.of(entries)


def _elements(source: EntryInput, kind: int, type_: ShapedType) -> Attribute:
    if kind == kinds.DENSE_RESOURCE:
        resources = source.decoder.resources
        return DenseResourceAttr(type_, resources[in_range(source.number(), len(resources), "resource")])
    if not type_.has_static_shape:
        raise ValueError(f"elements need a type with a static shape, not '{type_}'")
    if kind == kinds.DENSE_NUMBERS:
        return elements_from(type_, source.blob())
    if kind == kinds.DENSE_STRINGS:
        count = 1 if source.number() else min(type_.element_count, source.remaining() + 1)
        return DenseStringElementsAttr(type_, tuple([source.string() for _ in range(count)]))
    indices: DenseElementsAttr = of_class(source.attribute(), DenseElementsAttr)
    found = source.attribute()
    values: Any = found if isinstance(found, DenseStringElementsAttr) else of_class(found, DenseElementsAttr)
    if max(indices.type.element_count, values.type.element_count) > max(len(indices.data), _MAX_REPEATED_INDICES):
        raise ValueError("a sparse constant repeats one index too often")
    return SparseElementsAttr(type_, indices, values)


def _location(source: EntryInput, kind: int) -> Location:
    if kind == kinds.FILE_POINT:
        return FileLineColLoc(source.name(), _position(source), _position(source))
    if kind == kinds.FILE_RANGE:
        return _file_range(source.name(), [_position(source) for _ in range(source.count())])
    if kind == kinds.NAME:
        return NameLoc(source.name(), source.location())
    if kind == kinds.CALL_SITE:
        return CallSiteLoc(source.location(), source.location())
    if kind == kinds.UNKNOWN:
        return UNKNOWN_LOCATION
    parts = [source.location() for _ in range(source.count())]
    return fuse(parts, source.attribute() if kind == kinds.FUSED_WITH_METADATA else None)


def _position(source: EntryInput) -> int:
    return source.number() & 0xFFFFFFFF


def _file_range(file: str, numbers: list[int]) -> Location:
    """A line, a column, and then either an end column or an end line and an end column."""
    if len(numbers) > 4:
        raise ValueError(f"a range in a file cannot have {len(numbers)} numbers")
    line, column = numbers[0] if numbers else 0, numbers[1] if len(numbers) > 1 else 0
    end_line, end_column = numbers[2] if len(numbers) == 4 else line, numbers[-1] if len(numbers) > 2 else column
    if end_line == line and end_column == column:
        return FileLineColLoc(file, line, column)
    return FileLineColLoc(file, line, column, end_line, end_column)


def read_builtin_type(source: EntryInput) -> Type:
    kind = source.number()
    if kind == kinds.INTEGER_TYPE:
        both = source.number()
        signedness = kinds.SIGNEDNESS[in_range(both & 3, len(kinds.SIGNEDNESS), "signedness")]
        return IntegerType(both >> 2, Signedness(signedness))
    if kind in kinds.FLOAT_TYPES:
        return FloatType(kinds.FLOAT_TYPES[kind])
    if kind in kinds.NEWER_FLOAT_TYPES:
        return FloatType(kinds.NEWER_FLOAT_TYPES[kind])
    if kind == kinds.INDEX_TYPE:
        return index
    if kind == kinds.NONE_TYPE:
        return none
    if kind == kinds.FUNCTION_TYPE:
        return FunctionType(tuple(source.types()), tuple(source.types()))
    if kind == kinds.COMPLEX_TYPE:
        return ComplexType(source.type())
    if kind == kinds.TUPLE_TYPE:
        return TupleType(tuple(source.types()))
    return _shaped_type(source, kind)


def _shaped_type(source: EntryInput, kind: int) -> Type:
    if kind == kinds.VECTOR_TYPE or kind == kinds.SCALABLE_VECTOR_TYPE:
        scalable = [flag != 0 for flag in source.blob()] if kind == kinds.SCALABLE_VECTOR_TYPE else []
        return VectorType(_shape(source), source.type(), tuple(scalable))
    if kind == kinds.TENSOR_TYPE or kind == kinds.TENSOR_TYPE_WITH_ENCODING:
        encoding = source.attribute() if kind == kinds.TENSOR_TYPE_WITH_ENCODING else None
        return RankedTensorType(_shape(source), source.type(), encoding)
    if kind == kinds.UNRANKED_TENSOR_TYPE:
        return UnrankedTensorType(source.type())
    has_space = kind == kinds.MEMREF_TYPE_WITH_SPACE or kind == kinds.UNRANKED_MEMREF_TYPE_WITH_SPACE
    space = source.attribute() if has_space else None
    if kind == kinds.MEMREF_TYPE or kind == kinds.MEMREF_TYPE_WITH_SPACE:
        return MemRefType(_shape(source), source.type(), of_class(source.attribute(), MemRefLayout), space)
    if kind == kinds.UNRANKED_MEMREF_TYPE or kind == kinds.UNRANKED_MEMREF_TYPE_WITH_SPACE:
        return UnrankedMemRefType(source.type(), space)
    raise ValueError(f"there is no builtin type of kind {kind}")


def _shape(source: EntryInput) -> tuple[int, ...]:
    return tuple([source.signed() for _ in range(source.count())])
