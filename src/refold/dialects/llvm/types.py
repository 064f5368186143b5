"""LLVM's types. Integers, floats and vectors are the builtin ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Self

import refold.extend as ir
from refold.dialects.llvm.base import dialect

_FLOATS = frozenset(("bf16", "f16", "f32", "f64", "f80", "f128"))


class LLVMType(ir.Type):
    """A type of this dialect. Inside another one, it is written without `!llvm.`."""

    @cached_property
    def is_compatible(self) -> bool:
        """Whether all that it is made of has a counterpart in LLVM IR."""
        return True


def parse_nested(p: ir.AttributeParser) -> ir.Type:
    if p.at_type():
        return p.type()
    cls = dialect.types.get(p.token)
    if cls is None:
        raise p.error(f"unknown LLVM type: {p.token}") if p.at_keyword() else p.expected("a type")
    start = p.start
    p.advance()
    p.descend()
    parsed: ir.Type = p.checked(start, lambda: cls.parse(p))
    p.ascend()
    return parsed


def print_nested(p: ir.AttributePrinter, *types: ir.Type) -> None:
    for index, type_ in enumerate(types):
        p.write(", " if index else "")
        if isinstance(type_, LLVMType) and type_.is_compatible:
            assert type_.qualified_name is not None
            p.write(type_.qualified_name.mnemonic)
            type_.print(p)
        else:
            p.type(type_)


class VoidType(LLVMType, name=dialect / "void"):
    """The result of a function that returns nothing."""


class TokenType(LLVMType, name=dialect / "token"):
    """A value that ties ops together and cannot be inspected."""


class LabelType(LLVMType, name=dialect / "label"):
    """A block."""


class MetadataType(LLVMType, name=dialect / "metadata"):
    """Metadata as an operand."""


class AMXType(LLVMType, name=dialect / "x86_amx"):
    """A tile register of x86."""


class DoubleDoubleType(LLVMType, name=dialect / "ppc_fp128"):
    """PowerPC's float of two doubles."""

    fits_vector: ClassVar[bool] = True


class PointerType(LLVMType, name=dialect / "ptr", syntax="(`<` $address_space^ `>`)?"):
    """An address, with no type for what is there."""

    fits_vector: ClassVar[bool] = True

    address_space: int = 0

    def verify(self) -> None:
        if not 0 <= self.address_space < 1 << 32:
            raise ValueError("an address space must fit in 32 bits")


class ArrayType(LLVMType, name=dialect / "array"):
    """`size` elements of one type."""

    size: int
    element_type: ir.Type

    def verify(self) -> None:
        if not 0 <= self.size < 1 << 64:
            raise ValueError("the size of an array must fit in 64 bits")
        if isinstance(self.element_type, _NOT_DATA):
            raise ValueError(f"invalid array element type: '{self.element_type}'")

    @cached_property
    def is_compatible(self) -> bool:
        return is_compatible(self.element_type)

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        start, sizes = p.start, p.dimensions()
        if len(sizes) != 1 or sizes[0] < 0:
            raise p.error("expected the size of the array, as in `4 x i8`", start)
        element = parse_nested(p)
        p.expect(">")
        return cls(sizes[0], element)

    def print(self, p: ir.AttributePrinter) -> None:
        p.write(f"<{self.size} x ")
        print_nested(p, self.element_type)
        p.write(">")


class FunctionType(LLVMType, name=dialect / "func"):
    """A signature with one result, which may be void."""

    result: ir.Type
    inputs: tuple[ir.Type, ...] = ()
    is_variadic: bool = False

    def verify(self) -> None:
        if isinstance(self.result, FunctionType | MetadataType | LabelType):
            raise ValueError(f"invalid function result type: '{self.result}'")
        for type_ in self.inputs:
            if isinstance(type_, VoidType | FunctionType):
                raise ValueError(f"invalid function argument type: '{type_}'")

    @property
    def results(self) -> tuple[ir.Type, ...]:
        return () if self.result is void else (self.result,)

    @cached_property
    def as_builtin(self) -> ir.FunctionType:
        return ir.FunctionType(self.inputs, self.results)

    @cached_property
    def is_compatible(self) -> bool:
        return all(map(is_compatible, (self.result, *self.inputs)))

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        result, start = parse_nested(p), p.start
        items = p.delimited("(", lambda: None if p.accept("...") else parse_nested(p))
        if None in items[:-1]:
            raise p.error("'...' must come last", start)
        p.expect(">")
        return cls(result, tuple(item for item in items if item is not None), None in items)

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        print_nested(p, self.result)
        p.write(" (")
        print_nested(p, *self.inputs)
        p.write((", ...)>" if self.inputs else "...)>") if self.is_variadic else ")>")


class TargetType(LLVMType, name=dialect / "target"):
    """A type that only one target knows."""

    name: str
    types: tuple[ir.Type, ...] = ()
    integers: tuple[int, ...] = ()

    @property
    def fits_memory(self) -> bool:
        return self.name.startswith("spirv.") or self.name == "aarch64.svcount"

    @property
    def has_zero(self) -> bool:
        return self.name.startswith("spirv.")

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        name, types, integers = p.string(), [], list[int]()
        while p.accept(","):
            if integers or p.at_integer():
                integers.append(p.integer() % (1 << 32))
            else:
                types.append(parse_nested(p))
        p.expect(">")
        return cls(name, tuple(types), tuple(integers))

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        p.string(self.name)
        for parameter in (*self.types, *self.integers):
            p.emit(", ", parameter)
        p.write(">")


class StructReference(LLVMType):
    """Stands in the body of an identified struct for the struct of this name around it."""

    name: str

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        p.string(self.name)
        p.write(">")


StructReference.qualified_name = dialect / "struct"  # written as a struct, but read by `StructType.parse`


class StructType(LLVMType, name=dialect / "struct"):
    """Fields of any types. An identified struct has a `name`, and an opaque one has no `body`.

    Read `fields`, not `body`, which may hold a `StructReference`.
    """

    body: tuple[ir.Type, ...] | None
    name: str | None = None
    is_packed: bool = False

    def verify(self) -> None:
        if self.body is None and self.name is None:
            raise ValueError("only identified structs can be opaque")
        for type_ in self.body or ():
            if isinstance(type_, _NOT_DATA):
                raise ValueError(f"invalid LLVM structure element type: '{type_}'")

    @property
    def is_opaque(self) -> bool:
        return self.body is None

    @cached_property
    def fields(self) -> tuple[ir.Type, ...]:
        if self.name is None or self.name not in self.references:
            return self.body or ()
        return tuple(_rerooted(field, {self.name: self}, ()) for field in self.body or ())

    @cached_property
    def references(self) -> frozenset[str]:
        """The names in the references anywhere in the body."""
        return frozenset().union(*map(_references, self.body or ()))

    @cached_property
    def is_compatible(self) -> bool:
        return all(map(is_compatible, self.body or ()))

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        reader = p.scratch.get(_StructReader) or p.scratch.setdefault(_StructReader, _StructReader())
        parsed: Self = reader.read(p)
        return parsed

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        if self.name is not None:
            p.string(self.name)
            p.write(", ")
        if self.body is None:
            p.write("opaque>")
            return
        p.write("packed (" if self.is_packed else "(")
        print_nested(p, *self.body)
        p.write(")>")


class _StructReader:
    """Keeps, for one file, each name to one body."""

    def __init__(self) -> None:
        self.open_names: list[str] = []
        self.outlines: dict[str, object] = {}
        self.spellings: dict[str, tuple[str, StructType]] = {}

    def read(self, p: ir.AttributeParser) -> ir.Type:
        p.expect("<")
        if not p.at_string():
            return self._rest(p, None)
        start, name = p.start, p.string()
        if p.at(">"):
            if name not in self.open_names:
                raise p.error("struct without a body only allowed in a recursive struct", start)
            p.advance()
            return StructReference(name)
        if name in self.open_names:
            raise p.error("identifier already used for an enclosing struct", start)
        spelling, known = self.spellings.get(name, ("", None))
        if known is not None and p.text.startswith(spelling, start):  # importers repeat the body at every use
            p.resume(start + len(spelling))
            return known
        p.expect(",")
        self.open_names.append(name)
        struct = self._rest(p, name)
        self.open_names.pop()
        outline = struct.is_packed, struct.is_opaque, [_outline(field) for field in struct.body or ()]
        if self.outlines.setdefault(name, outline) != outline:
            raise p.error("identified type already used with a different body", start)
        if not struct.references:
            self.spellings[name] = p.text[start : p.previous_end], struct
        return struct

    def _rest(self, p: ir.AttributeParser, name: str | None) -> StructType:
        is_opaque = p.accept("opaque")
        is_packed = not is_opaque and p.accept("packed")
        body = None if is_opaque else tuple(p.delimited("(", lambda: parse_nested(p)))
        p.expect(">")
        return StructType(body, name, is_packed)


def _outline(type_: ir.Type) -> object:
    """The type with identified structs reduced to their names, which is the same wherever a cycle is entered."""
    if isinstance(type_, StructType | StructReference) and type_.name is not None:
        return type_.name
    if isinstance(type_, StructType):
        return type_.is_packed, tuple(map(_outline, type_.fields))
    return (type_.size, _outline(type_.element_type)) if isinstance(type_, ArrayType) else type_


def _references(type_: ir.Type) -> frozenset[str]:
    while isinstance(type_, ArrayType):
        type_ = type_.element_type
    if isinstance(type_, StructReference):
        return frozenset((type_.name,))
    return type_.references if isinstance(type_, StructType) else frozenset()


def _rerooted(type_: ir.Type, known: Mapping[str, StructType], around: tuple[str, ...]) -> ir.Type:
    """A part of a recursive struct as it is written by itself: its cycles end at the names `around` it."""
    if isinstance(type_, ArrayType):
        return ArrayType(type_.size, _rerooted(type_.element_type, known, around))
    if isinstance(type_, StructType | StructReference) and type_.name is not None:
        if type_.name in around:
            return StructReference(type_.name)
        struct = known.get(type_.name, type_)
        if isinstance(struct, StructType):
            known, around = {**known, type_.name: struct}, (*around, type_.name)
        type_ = struct
    if isinstance(type_, StructType) and type_.body:
        return type_.replace(body=tuple(_rerooted(field, known, around) for field in type_.body))
    return type_


_NOT_DATA = (VoidType, LabelType, MetadataType, FunctionType, TokenType)

void = VoidType()
token = TokenType()
ptr = PointerType()


def is_float(type_: ir.Type) -> bool:
    return type_.name in _FLOATS if isinstance(type_, ir.FloatType) else isinstance(type_, DoubleDoubleType)


def is_integer(type_: ir.Type) -> bool:
    return isinstance(type_, ir.IntegerType) and type_.is_signless


def is_pointer(type_: ir.Type) -> bool:
    return isinstance(type_, PointerType)


def is_vector(type_: ir.Type) -> bool:
    if not isinstance(type_, ir.VectorType) or len(type_.shape) != 1:
        return False
    return is_integer(type_.element_type) or is_float(type_.element_type) or is_pointer(type_.element_type)


def is_aggregate(type_: ir.Type) -> bool:
    return isinstance(type_, StructType | ArrayType)


def is_compatible(type_: ir.Type) -> bool:
    """Whether LLVM IR has this type."""
    if isinstance(type_, LLVMType):
        return type_.is_compatible
    return is_integer(type_) or is_float(type_) or is_vector(type_)


def is_outwardly_compatible(type_: ir.Type) -> bool:
    """Whether LLVM IR has this kind of type, whatever is inside. A conversion in progress may rely on that."""
    if isinstance(type_, ir.VectorType):
        return len(type_.shape) == 1
    return isinstance(type_, LLVMType | ir.OpaqueType) or is_integer(type_) or is_float(type_)


def is_loadable(type_: ir.Type) -> bool:
    if isinstance(type_, TargetType):
        return type_.fits_memory
    is_opaque = isinstance(type_, StructType) and type_.is_opaque
    return is_outwardly_compatible(type_) and (type_ is token or not isinstance(type_, _NOT_DATA)) and not is_opaque


def member_count(type_: ir.Type) -> int:
    """How many fields or elements an aggregate has; 0 for any other type."""
    return len(type_.fields) if isinstance(type_, StructType) else type_.size if isinstance(type_, ArrayType) else 0


def member_type(type_: ir.Type, position: Sequence[int]) -> ir.Type:
    """The type at `position` in nested aggregates. Raises ValueError if there is none."""
    for index in position:
        if not isinstance(type_, StructType | ArrayType):
            raise ValueError(f"expected LLVM IR structure/array type, got: '{type_}'")
        if not 0 <= index < member_count(type_):
            raise ValueError(f"position out of bounds: {index}")
        type_ = type_.fields[index] if isinstance(type_, StructType) else type_.element_type
    return type_
