"""Reading and writing memory."""

from operator import attrgetter
from typing import Annotated, Self

import refold as ir
from refold.dialects.arith import AtomicRMWKind
from refold.dialects.memref.base import Alignment, dialect
from refold.dialects.memref.casts import Cast, fold_casts, precise_source
from refold.ir.properties import IntegerCodec
from refold.ir.shaped import compatible_shapes
from refold.ir.types import is_signless_integer

_element_type = attrgetter("element_type")


def _is_number(type_: ir.Type) -> bool:
    return is_signless_integer(type_) or isinstance(type_, ir.FloatType)


_MemRefOfNumbers = Annotated[
    ir.MemRefType,
    ir.Constraint("memref of signless integer or floating-point values", lambda t: _is_number(t.element_type)),
]
_Locality = Annotated[int, IntegerCodec(ir.i32, "32-bit signless integer from 0 to 3", lambda hint: 0 <= hint <= 3)]


def _verify_index_count(op: "Load | Store | Prefetch | AtomicRMW | GenericAtomicRMW") -> None:
    expected, given = op.memref.type.rank, len(op.indices)
    if given != expected:
        mnemonic = op.name.partition(".")[2]
        raise op.error(f"incorrect number of indices for {mnemonic}, expected {expected} but got {given}")


_Indexed = ir.Trait("Indexed", verify_signature=_verify_index_count)


class Load(
    ir.Expr,
    name=dialect / "load",
    traits=[ir.Reads("memref"), ir.TypeFrom("result", "memref", _element_type), _Indexed],
    syntax="$memref `[` $indices `]` attr-dict `:` type($memref)",
):
    """Reads one element."""

    memref: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index] = ir.field(default=())
    result: ir.Result = ir.inferred()
    nontemporal: ir.BoolProperty = ir.field(default=False, stored=False)
    alignment: Alignment | None = None

    def fold(self) -> ir.Folded:
        return fold_casts(self) if type(self.memref.defining_op) is Cast else None


class Store(
    ir.Op,
    name=dialect / "store",
    traits=[ir.Writes("memref"), ir.TypeFrom("value", "memref", _element_type), _Indexed],
    syntax="$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)",
):
    """Writes one element."""

    value: ir.Operand
    memref: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index] = ir.field(default=())
    nontemporal: ir.BoolProperty = ir.field(default=False, stored=False)
    alignment: Alignment | None = None

    def fold(self) -> ir.Folded:
        return fold_casts(self, keep=self.value) if type(self.memref.defining_op) is Cast else None


class Copy(
    ir.Op,
    name=dialect / "copy",
    traits=[ir.Reads("source"), ir.Writes("target"), ir.SameElementType, ir.SameShape],
    syntax="$source `,` $target attr-dict `:` type($source) `to` type($target)",
):
    """Copies every element."""

    source: ir.Operand[ir.BaseMemRefType]
    target: ir.Operand[ir.BaseMemRefType]

    def fold(self) -> ir.Folded:
        for use, other in zip(self.uses, reversed(self.operand_types), strict=True):
            source = precise_source(use.value)
            if source is not None and compatible_shapes(source.type, other):
                use.set(source)
                return self
        return None


class Prefetch(ir.Op, name=dialect / "prefetch", traits=[ir.Writes("memref"), _Indexed]):
    """Hints that an element will soon be used."""

    memref: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index]
    is_write: ir.BoolProperty = ir.field(name="isWrite")
    locality_hint: _Locality = ir.field(name="localityHint")
    is_data_cache: ir.BoolProperty = ir.field(name="isDataCache")

    def fold(self) -> ir.Folded:
        return fold_casts(self)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        memref, indices = p.operand(), p.operands("[")
        is_write = _parse_choice(p, "rw specifier", "read", "write") == "write"
        for token in (",", "locality", "<"):
            p.expect(token)
        locality = p.attribute_of(ir.IntegerAttr, ir.i32).value
        p.expect(">")
        is_data = _parse_choice(p, "cache type", "data", "instr") == "data"
        attributes = p.attr_dict()
        op = cls(p.resolve(memref, p.colon_type()), p.resolve_all(indices, ir.index), is_write, locality, is_data)
        return op.set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.memref, "[", self.indices, "], ", "write" if self.is_write else "read")
        p.emit(", locality<", self.locality_hint, ">, ", "data" if self.is_data_cache else "instr")
        p.attr_dict(self, ("is_write", "locality_hint", "is_data_cache"))
        p.emit(" : ", self.memref.type)


def _parse_choice(p: ir.Parser, noun: str, first: str, second: str) -> str:
    p.expect(",")
    if p.token not in (first, second):
        raise p.error(f"{noun} has to be '{first}' or '{second}'")
    return p.advance()


_UPDATES_ELEMENT = [ir.Reads("memref"), ir.Writes("memref"), ir.TypeFrom("result", "memref", _element_type), _Indexed]


class AtomicRMW(
    ir.Expr,
    name=dialect / "atomic_rmw",
    traits=[*_UPDATES_ELEMENT, ir.TypesMatch("value", "result")],
    syntax="$kind $value `,` $memref `[` $indices `]` attr-dict `:` "
    "`(` type($value) `,` type($memref) `)` `->` type($result)",
):
    """Combines a value with an element in one step, and gives the old element."""

    kind: AtomicRMWKind
    value: ir.Operand
    memref: ir.Operand[_MemRefOfNumbers]
    indices: ir.Operands[ir.Index]
    result: ir.Result = ir.inferred()

    def verify_signature(self) -> None:
        takes_floats = self.kind.name.endswith("f")
        if self.kind is not AtomicRMWKind.assign and takes_floats != isinstance(self.type, ir.FloatType):
            expected = "a floating-point" if takes_floats else "an integer"
            raise self.error(f"with kind '{self.kind.name}' expects {expected} type")

    def fold(self) -> ir.Folded:
        return fold_casts(self)


class AtomicYield(
    ir.Op,
    name=dialect / "atomic_yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("memref.generic_atomic_rmw")],
    syntax="$result attr-dict `:` type($result)",
):
    """Ends a `generic_atomic_rmw` with the value to write."""

    result: ir.Operand

    def verify(self) -> None:
        assert isinstance(self.parent_op, GenericAtomicRMW)
        if self.result.type is not (expected := self.parent_op.type):
            raise self.error(f"types mismatch between yield op: '{self.result.type}' and its parent: '{expected}'")


class GenericAtomicRMW(ir.Expr, name=dialect / "generic_atomic_rmw", traits=[*_UPDATES_ELEMENT, ir.SingleBlock]):
    """Replaces an element in one step with what its body makes of it."""

    memref: ir.Operand[_MemRefOfNumbers]
    indices: ir.Operands[ir.Index]
    atomic_body: ir.Region
    result: ir.Result = ir.inferred()

    def verify(self) -> None:
        body = self.atomic_body
        if len(body.arguments) != 1:
            raise self.error("expected single number of entry block arguments")
        if body.arguments[0].type is not self.type:
            raise self.error("expected block argument of the same type result type")
        if not isinstance(body.entry.last, AtomicYield):
            raise self.error("expects regions to end with 'memref.atomic_yield'")
        for inner in body.walk_post_order():
            if not ir.is_effect_free(inner):
                message = "body of 'memref.generic_atomic_rmw' should contain only operations with no side effects"
                raise ir.DiagnosticError(inner.location, message)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        memref, indices = p.operand(), p.operands("[")
        p.expect(":")
        op = cls(p.resolve(memref, p.type_of(ir.MemRefType)), p.resolve_all(indices, ir.index), p.region())
        return op.set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.memref, "[", self.indices, "] : ", self.memref.type, " ", self.atomic_body)
        p.attr_dict(self)
