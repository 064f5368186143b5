"""Writing the builtin types, attributes and locations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from refold.ir.builtin.attributes import (
    ArrayAttr,
    DictionaryAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    LocationAttr,
    OpaqueAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
    unit,
)
from refold.ir.builtin.dense import (
    DenseArrayAttr,
    DenseElementsAttr,
    DenseResourceAttr,
    DenseStringElementsAttr,
    Resource,
    SparseElementsAttr,
)
from refold.ir.builtin.shaped import DYNAMIC, BaseMemRefType, MemRefType, ShapedType, StridedLayoutAttr, VectorType
from refold.ir.builtin.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    NoneType,
    OpaqueType,
    TupleType,
    f64,
    i1,
    i64,
)
from refold.ir.core.base import Attribute, Parametric, Type, type_of
from refold.ir.core.locations import CallSiteLoc, FileLineColLoc, FusedLoc, Location, NameLoc, UnknownLoc
from refold.text.formats.float_literals import float_text
from refold.text.formats.literals import integer_text, keyword_or_quoted, quoted, symbol_text
from refold.text.write.dense_printer import dense_array_text, dense_text, sparse_text

if TYPE_CHECKING:
    from refold.text.write.attribute_printer import AttributePrinter


def print_builtin(p: AttributePrinter, item: Parametric) -> None:
    if isinstance(item, Type):
        _type(p, item)
    elif isinstance(item, Attribute) and print_untyped(p, item):
        type_ = type_of(item)
        if type_ is not None and not (type_ is i1 and isinstance(item, IntegerAttr)):
            p.write(" : ")
            p.type(type_)
    else:
        _attribute(p, item)


def size_text(size: int) -> str:
    return "?" if size == DYNAMIC else str(size)


def _type(p: AttributePrinter, type_: Type) -> None:
    if isinstance(type_, IntegerType):
        p.write(f"{type_.signedness.value}{type_.width}")
    elif isinstance(type_, (IndexType, NoneType)):
        p.write("index" if isinstance(type_, IndexType) else "none")
    elif isinstance(type_, FloatType):
        p.write(type_.name)
    elif isinstance(type_, ShapedType):
        _shaped(p, type_)
    elif isinstance(type_, FunctionType):
        p.function_type(type_.inputs, type_.results)
    elif isinstance(type_, ComplexType):
        p.emit("complex<", type_.element_type, ">")
    elif isinstance(type_, TupleType):
        p.emit("tuple<", type_.types, ">")
    elif isinstance(type_, OpaqueType):
        p.write(_opaque_text("!", type_.dialect, type_.body))
    else:
        raise TypeError(f"{type(type_).__name__} has no name, so it cannot be printed")


def _shaped(p: AttributePrinter, type_: ShapedType) -> None:
    sizes = [size_text(size) for size in type_.shape] if type_.has_rank else ["*"]
    if isinstance(type_, VectorType):
        sizes = [f"[{size}]" if scalable else size for size, scalable in zip(sizes, type_.scalable, strict=True)]
    keyword = "vector" if isinstance(type_, VectorType) else "memref" if isinstance(type_, BaseMemRefType) else "tensor"
    p.write(f"{keyword}<{''.join([size + 'x' for size in sizes])}")
    p.type(type_.element_type)
    detail = type_.layout if isinstance(type_, MemRefType) else getattr(type_, "encoding", None)
    if detail is not None:
        p.write(", ")
        p.attribute(detail)
    if isinstance(type_, BaseMemRefType) and type_.memory_space is not None:
        p.write(", ")
        _without_default_type(p, [type_.memory_space])
    p.write(">")


def _opaque_text(sigil: str, dialect: str, body: str) -> str:
    mnemonic, bracket, _ = body.partition("<")
    is_name = mnemonic.isascii() and mnemonic[:1].isalpha() and mnemonic.replace(".", "_").isidentifier()
    is_pretty = is_name and (not bracket or body.endswith(">"))
    return f"{sigil}{dialect}.{body}" if is_pretty else f"{sigil}{dialect}<{body}>"


def print_untyped(p: AttributePrinter, attribute: Attribute) -> bool:
    """Write a builtin attribute that can have a type, without that. False for any other attribute."""
    if isinstance(attribute, IntegerAttr):
        p.write(("true" if attribute.value else "false") if attribute.type is i1 else integer_text(attribute.value))
    elif isinstance(attribute, FloatAttr):
        p.write(float_text(attribute.type.format, attribute.bits))
    elif isinstance(attribute, StringAttr):
        p.write(quoted(attribute.value))
    elif p.options.elide_above >= 0 and _is_elided(attribute, p.options.elide_above):
        p.write("dense_resource<__elided__>")
    elif isinstance(attribute, (DenseElementsAttr, DenseStringElementsAttr)):
        p.write(dense_text(attribute, p.options.hex_above))
    elif isinstance(attribute, SparseElementsAttr):
        p.write(sparse_text(attribute, p.options.hex_above))
    elif isinstance(attribute, DenseResourceAttr):
        p.write(f"dense_resource<{_resource_key(p, attribute.resource)}>")
    elif isinstance(attribute, OpaqueAttr):
        p.write(_opaque_text("#", attribute.dialect, attribute.body))
    else:
        return False
    return True


def _is_elided(attribute: Attribute, limit: int) -> bool:
    if isinstance(attribute, SparseElementsAttr):
        return _is_elided(attribute.indices, limit) or _is_elided(attribute.values, limit)
    is_dense = isinstance(attribute, (DenseElementsAttr, DenseStringElementsAttr))
    return is_dense and not getattr(attribute, "is_splat", True) and attribute.parameters[0].element_count > limit


def _resource_key(p: AttributePrinter, resource: Resource) -> str:
    """Resources from different files may share a name."""
    if resource not in p.resources:
        key, count = keyword_or_quoted(resource.name), 0
        while key in p.resource_keys:
            count += 1
            key = keyword_or_quoted(f"{resource.name}_{count}")
        p.resources[resource] = key
        p.resource_keys.add(key)
    return p.resources[resource]


def _without_default_type(p: AttributePrinter, attributes: Sequence[Attribute]) -> None:
    for index, attribute in enumerate(attributes):
        if index:
            p.write(", ")
        if isinstance(attribute, IntegerAttr) and attribute.type is i64:
            p.write(integer_text(attribute.value))
        elif isinstance(attribute, FloatAttr) and attribute.type is f64:
            text = float_text(f64.format, attribute.bits)
            p.write(f"{text} : f64" if text.startswith("0x") else text)
        else:
            p.attribute(attribute)


def _attribute(p: AttributePrinter, attribute: Parametric) -> None:
    if isinstance(attribute, ArrayAttr):
        p.write("[")
        _without_default_type(p, attribute.elements)
        p.write("]")
    elif isinstance(attribute, DictionaryAttr):
        p.dictionary(attribute.mapping)
    elif isinstance(attribute, TypeAttr):
        p.type(attribute.value)
    elif isinstance(attribute, SymbolRefAttr):
        p.write("::".join([symbol_text(name) for name in (attribute.root, *attribute.nested)]))
    elif isinstance(attribute, UnitAttr):
        p.write("unit")
    elif isinstance(attribute, DenseArrayAttr):
        p.write(dense_array_text(attribute))
    elif isinstance(attribute, StridedLayoutAttr):
        offset = f", offset: {size_text(attribute.offset)}" if attribute.offset else ""
        p.write(f"strided<[{', '.join([size_text(stride) for stride in attribute.strides])}]{offset}>")
    elif isinstance(attribute, DistinctAttr):
        referenced = () if attribute.referenced is unit else attribute.referenced
        p.emit(f"distinct[{p.aliases.distinct_marker(attribute)}]<", referenced, ">")
    elif isinstance(attribute, LocationAttr):
        p.write("" if p.options.pretty_locations else "loc(")
        p.location(attribute.location)
        p.write("" if p.options.pretty_locations else ")")
    else:
        _affine(p, attribute)


def _affine(p: AttributePrinter, attribute: Parametric) -> None:
    from refold.ir.affine.maps import AffineMap, IntegerSet  # many inputs have neither
    from refold.text.formats.affine import affine_map_text, integer_set_text

    if isinstance(attribute, AffineMap):
        p.write(f"affine_map<{affine_map_text(attribute)}>")
    elif isinstance(attribute, IntegerSet):
        p.write(f"affine_set<{integer_set_text(attribute)}>")
    else:
        raise TypeError(f"{type(attribute).__name__} has no name, so it cannot be printed")


def print_location(p: AttributePrinter, location: Location) -> None:
    is_pretty = p.options.pretty_locations
    if isinstance(location, FileLineColLoc):
        if is_pretty:
            p.write(location.file.replace("\0", "\\00"))  # NULs delimit aliases
        else:
            p.string(location.file)
        p.write(f":{location.line}:{location.column}")
        if location.end_column >= 0:
            p.write(f" to {'' if location.end_line == location.line else location.end_line}:{location.end_column}")
    elif isinstance(location, NameLoc):
        p.write(quoted(location.name))
        if not isinstance(location.child, UnknownLoc):
            p.write("(")
            p.location(location.child)
            p.write(")")
    elif isinstance(location, CallSiteLoc) and is_pretty:
        is_one_frame = isinstance(location.callee, NameLoc) and isinstance(location.caller, FileLineColLoc)
        p.location(location.callee)
        p.write(" at " if is_one_frame else "\n at ")
        p.location(location.caller)
    elif isinstance(location, CallSiteLoc):
        p.write("callsite(")
        p.location(location.callee)
        p.write(" at ")
        p.location(location.caller)
        p.write(")")
    elif isinstance(location, FusedLoc):
        p.write("" if is_pretty else "fused")
        if location.metadata is not None:
            p.write("<")
            p.attribute(location.metadata)
            p.write(">")
        for index, part in enumerate(location.locations):
            p.write(", " if index else "[")
            p.location(part)
        p.write("]")
    else:
        p.write("[unknown]" if is_pretty else "unknown")
