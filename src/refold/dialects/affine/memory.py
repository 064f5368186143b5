"""Ops that access a memref at affine subscripts."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.affine.applied_map import MapUser
from refold.dialects.affine.base import dialect
from refold.dialects.affine.scopes import may_be_valid, verify_dims_and_symbols
from refold.dialects.affine.syntax import parse_inline_map, parse_transfer, print_subscripted, print_transfer
from refold.extend import IntegerCodec

_Vector = Annotated[
    ir.VectorType,
    ir.Constraint("vector of any type values", lambda type_: isinstance(type_, ir.VectorType) and type_.rank > 0),
]
_Locality = Annotated[int, IntegerCodec(ir.i32, "32-bit integer from 0 to 3", lambda hint: 0 <= hint <= 3)]


def skip_casts(op: ir.Operation, start: int = 0) -> bool:
    """Make the operands from `start` on use the ranked sources of `memref.cast` ops, and say whether any does."""
    changed = False
    for use in op.uses[start:]:
        cast = use.value.defining_op
        if cast is not None and cast.name == "memref.cast" and isinstance(cast.operand(0).type, ir.MemRefType):
            changed |= cast.operand(0) is not use.value
            use.set(cast.operand(0))
    return changed


def verify_dims(op: ir.Operation, indices: Sequence[ir.Value]) -> None:
    if not all(may_be_valid(index, op, as_dim=True) for index in indices):
        raise op.error("index must be a valid dimension or symbol identifier")


class _OnMemRef(ir.Op):
    memref: ir.Operand[ir.MemRefType]


class Access(MapUser, _OnMemRef):
    """An op on the element of a memref that a map picks."""

    def verify_signature(self) -> None:
        if len(self.map.results) != self.memref.type.rank:
            raise self.error("affine map num results must equal memref rank")


class _Transfer(Access, traits=[ir.PlainSyntax]):
    """A load or a store. In text, the type of a vector follows that of the memref."""

    @property
    def transferred(self) -> ir.Value:
        raise NotImplementedError

    @classmethod
    def is_vector(cls) -> bool:
        return issubclass(cls, _OfVector)

    def verify_signature(self) -> None:
        type_ = self.transferred.type
        if (ir.element_type(type_) if self.is_vector() else type_) is not self.memref.type.element_type:
            raise self.error(f"cannot transfer '{type_}': its element type must be that of '{self.memref.type}'")

    def verify(self) -> None:
        verify_dims_and_symbols(self, self.map_operands, self.map.num_dims)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return parse_transfer(p, cls, issubclass(cls, Write), issubclass(cls, _OfVector))

    def print(self, p: ir.Printer) -> None:
        print_transfer(p, self, self.map, isinstance(self, _OfVector))


class _OfVector(ir.Op):
    pass


class Read(_Transfer, ir.Expr, traits=[ir.Reads("memref")]):
    """Either of the loads."""

    result: ir.Result

    @property
    def transferred(self) -> ir.Value:
        return self.result


class _OfValue(ir.Op):
    value: ir.Operand


class Write(_Transfer, _OfValue, traits=[ir.Writes("memref")]):
    """Either of the stores."""

    @property
    def transferred(self) -> ir.Value:
        return self.value


class Load(Read, name=dialect / "load"):
    """Reads an element."""

    def fold(self) -> ir.Folded:
        if skip_casts(self):
            return self
        elements = _constant_contents(self.memref)
        if elements is None or elements.is_splat:
            return elements and elements.splat_value
        subscripts, shape = self.map.constant_results, elements.type.shape
        if subscripts is None or len(subscripts) != len(shape):
            return None
        position = 0
        for subscript, size in zip(subscripts, shape, strict=True):
            if not 0 <= subscript < size:
                return None
            position = position * size + subscript
        return elements.element(position)


def _constant_contents(memref: ir.Value) -> ir.DenseElementsAttr | None:
    """The elements of the constant global that `memref` is."""
    source = memref.defining_op
    name = source.attribute("name") if source is not None and source.name == "memref.get_global" else None
    if source is None or not isinstance(name, ir.SymbolRefAttr):
        return None
    symbol = ir.SymbolTables().lookup(source, name.root)
    elements = symbol.attribute("initial_value") if symbol and symbol.attribute("constant") is not None else None
    return elements if isinstance(elements, ir.DenseElementsAttr) else None


class Store(Write, name=dialect / "store"):
    """Writes an element."""

    def fold(self) -> ir.Folded:
        return self if skip_casts(self, start=1) else None


class VectorLoad(Read, _OfVector, name=dialect / "vector_load"):
    """Reads a vector that starts at an element."""

    result: ir.Result[_Vector]


class VectorStore(Write, _OfVector, name=dialect / "vector_store"):
    """Writes a vector that starts at an element."""

    value: ir.Operand[_Vector]


class Prefetch(Access, name=dialect / "prefetch"):
    """Hints that an element will soon be needed. A locality of 3 asks to keep it in the cache longest."""

    is_write: ir.BoolProperty = ir.field(name="isWrite")
    locality_hint: _Locality = ir.field(name="localityHint")
    is_data_cache: ir.BoolProperty = ir.field(name="isDataCache")

    def verify(self) -> None:
        verify_dims(self, self.map_operands)

    def fold(self) -> ir.Folded:
        return self if skip_casts(self) else None

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        memref, subscripts = p.operand(), parse_inline_map(p)
        is_write = _parse_choice(p, "read", "write")
        for token in (",", "locality", "<"):
            p.expect(token)
        locality = p.attribute_of(ir.IntegerAttr, ir.i32).value
        p.expect(">")
        is_data_cache, attributes = _parse_choice(p, "instr", "data"), p.attr_dict()
        p.expect(":")
        op = cls(p.resolve(memref, p.type_of(ir.MemRefType)), *subscripts, is_write, locality, is_data_cache)
        return op.set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.write(" ")
        print_subscripted(p, self.memref, self.map, self.map_operands)
        purpose, cache = "write" if self.is_write else "read", "data" if self.is_data_cache else "instr"
        p.write(f", {purpose}, locality<{self.locality_hint}>, {cache}")
        p.attr_dict(self, ("map", "is_write", "locality_hint", "is_data_cache"))
        p.emit(" : ", self.memref.type)


def _parse_choice(p: ir.Parser, false: str, true: str) -> bool:
    p.expect(",")
    if p.token not in (false, true):
        raise p.expected(f"'{false}' or '{true}'")
    return p.advance() == true
