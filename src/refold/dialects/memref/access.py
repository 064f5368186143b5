"""Reading and writing memory."""

from operator import attrgetter
from typing import Annotated, Any, Self

import refold.extend as ir
from refold.dialects.memref.base import Alignment, dialect
from refold.dialects.memref.casts import Cast, fold_casts, precise_source
from refold.extend import IntegerCodec, compatible_shapes

element_of = attrgetter("element_type")


_Locality = Annotated[int, IntegerCodec(ir.i32, "32-bit signless integer from 0 to 3", lambda hint: 0 <= hint <= 3)]


def _verify_index_count(op: Any) -> None:
    expected, given = op.memref.type.rank, len(op.indices)
    if given != expected:
        mnemonic = op.name.partition(".")[2]
        raise op.error(f"incorrect number of indices for {mnemonic}, expected {expected} but got {given}")


Indexed = ir.Trait("Indexed", verify_signature=_verify_index_count)


class Load(
    ir.Expr,
    name=dialect / "load",
    traits=[ir.Reads("memref"), ir.TypeFrom("result", "memref", element_of), Indexed],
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
    traits=[ir.Writes("memref"), ir.TypeFrom("value", "memref", element_of), Indexed],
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


class Prefetch(ir.Op, name=dialect / "prefetch", traits=[ir.Writes("memref"), Indexed]):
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
