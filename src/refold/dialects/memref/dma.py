"""Transfers that run in the background."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import refold.extend as ir
from refold.dialects.memref.base import dialect
from refold.dialects.memref.casts import fold_casts
from refold.extend import Reference


class Element(NamedTuple):
    memref: ir.Value
    indices: Sequence[ir.Value]


class Transfer(NamedTuple):
    """The operands of a `dma_start`. `striding` is empty, or the stride and the number of elements for each stride."""

    source: Element
    destination: Element
    element_count: ir.Value
    tag: Element
    striding: Sequence[ir.Value] = ()


class DmaStart(ir.Op, name=dialect / "dma_start"):
    """Starts to copy elements, and writes the tag when that is done."""

    arguments: ir.Operands

    @classmethod
    def of(cls, transfer: Transfer) -> Self:
        source, destination, tag = (
            [e.memref, *e.indices] for e in (transfer.source, transfer.destination, transfer.tag)
        )
        return cls([*source, *destination, transfer.element_count, *tag, *transfer.striding])

    @property
    def transfer(self) -> Transfer:
        """Raises ValueError if the operands do not have this structure."""
        rest = list(self.operands)

        def take(count: int, role: str, kind: type[ir.Type] = ir.IndexType) -> list[ir.Value]:
            if len(rest) < count:
                raise ValueError(f"has too few operands: expected {role} next")
            taken, rest[:count] = rest[:count], []
            if not all(isinstance(value.type, kind) for value in taken):
                raise ValueError(f"expected {role} to be of {'index' if kind is ir.IndexType else 'memref'} type")
            return taken

        def element(role: str) -> Element:
            [memref] = take(1, role, ir.MemRefType)
            assert isinstance(memref.type, ir.MemRefType)
            return Element(memref, take(memref.type.rank, f"{role} indices"))

        parts = element("source"), element("destination"), take(1, "num elements")[0], element("tag")
        if len(rest) not in (0, 2):
            raise ValueError("incorrect number of operands")
        return Transfer(*parts, take(len(rest), "stride and num elements per stride"))

    def verify_signature(self) -> None:
        _ = self.transfer

    def fold(self) -> ir.Folded:
        return fold_casts(self)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        def element() -> list[Reference]:
            return [p.operand(), *p.operands("[")]

        source = element()
        p.expect(",")
        destination = element()
        p.expect(",")
        destination.append(p.operand())
        p.expect(",")
        tag, start = element(), p.start
        if p.accept(","):
            striding = p.operands()
            if len(striding) != 2:
                raise p.error("expected two stride related operands", start)
            tag += striding
        attributes = p.attr_dict()
        p.expect(":")
        start, types = p.start, p.types()
        if len(types) != 3:
            raise p.error("expected the types of the source, the destination and the tag", start)
        operands: list[ir.Value] = []
        for (memref, *indices), type_ in zip((source, destination, tag), types, strict=True):
            operands += [p.resolve(memref, type_), *p.resolve_all(indices, ir.index)]
        return cls(operands).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        source, destination, count, tag, striding = self.transfer
        p.emit(" ", source.memref, "[", source.indices, "], ", destination.memref, "[", destination.indices, "], ")
        p.emit(count, ", ", tag.memref, "[", tag.indices, "]", ", " if striding else "", striding)
        p.attr_dict(self)
        p.emit(" : ", [element.memref.type for element in (source, destination, tag)])


class DmaWait(
    ir.Op,
    name=dialect / "dma_wait",
    syntax="$tag_memref `[` $tag_indices `]` `,` $num_elements attr-dict `:` type($tag_memref)",
):
    """Waits for the transfer that has this tag."""

    tag_memref: ir.Operand[ir.MemRefType]
    tag_indices: ir.Operands[ir.Index]
    num_elements: ir.Operand[ir.Index]

    def verify_signature(self) -> None:
        expected, given = self.tag_memref.type.rank, len(self.tag_indices)
        if given != expected:
            raise self.error(f"expected as many tag indices as the tag's rank, {expected}, but got {given}")

    def fold(self) -> ir.Folded:
        return fold_casts(self)
