"""Transfers between memrefs that run in the background."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple, Self

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.base import dialect
from refold.dialects.affine.interfaces import NeedsScope
from refold.dialects.affine.memory import skip_casts, verify_dims
from refold.dialects.affine.syntax import parse_inline_map, print_subscripted


class Place(NamedTuple):
    """An element of a memref."""

    memref: ir.Value
    subscripts: AppliedMap


class _Dma(NeedsScope):
    """The operands are a memref and the inputs of its map for each of `map_names`, and then the sizes."""

    map_names: ClassVar[tuple[str, ...]]
    size_counts: ClassVar[tuple[int, ...]]

    arguments: ir.Operands

    def _maps(self) -> list[ir.AffineMap]:
        return [map_ for name in self.map_names if isinstance(map_ := self.attribute(name), ir.AffineMap)]

    @property
    def places(self) -> list[Place]:
        operands = iter(self.operands)
        return [
            Place(next(operands), AppliedMap(map_, [next(operands) for _ in range(map_.num_inputs)]))
            for map_ in self._maps()
        ]

    @property
    def sizes(self) -> Sequence[ir.Value]:
        """The number of elements, then any stride and number of elements per stride."""
        return self.operands[sum(1 + map_.num_inputs for map_ in self._maps()) :]

    def verify(self) -> None:
        if len(self._maps()) != len(self.map_names):
            raise self.error(f"requires an affine map for each of {', '.join(self.map_names)}")
        if len(self.sizes) not in self.size_counts:
            raise self.error("incorrect number of operands")
        for memref, subscripts in self.places:
            if not isinstance(memref.type, ir.MemRefType):
                raise self.error(f"expected a memref to transfer or to tag with, but got '{memref.type}'")
            verify_dims(self, subscripts.operands)

    def fold(self) -> ir.Folded:
        return self if skip_casts(self) else None

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        written = []
        for _ in cls.map_names:
            written.append((p.operand(), parse_inline_map(p)))
            p.expect(",")
        sizes = [p.resolve(p.operand(), ir.index)]
        if p.accept(","):
            sizes += p.resolve_all(p.operands(), ir.index)
        p.expect(":")
        memrefs = p.resolve_all([memref for memref, _ in written], p.types())
        subscripts = [applied for _, applied in written]
        operands = [value for m, applied in zip(memrefs, subscripts, strict=True) for value in (m, *applied.operands)]
        maps = {name: applied.map for name, applied in zip(cls.map_names, subscripts, strict=True)}
        return cls(operands + sizes).set_attributes(maps)

    def print(self, p: ir.Printer) -> None:
        p.write(" ")
        for memref, (map_, operands) in self.places:
            print_subscripted(p, memref, map_, operands)
            p.write(", ")
        p.emit(self.sizes, " : ", [place.memref.type for place in self.places])


class DmaStart(_Dma, name=dialect / "dma_start"):
    """Starts to copy elements from a source to a destination. A third place, the tag, names the transfer."""

    map_names = ("src_map", "dst_map", "tag_map")
    size_counts = (1, 3)

    def effects(self) -> Iterable[ir.Effect]:
        kinds = ("read", "write", "read")
        return [ir.Effect(kind, place.memref) for kind, place in zip(kinds, self.places, strict=True)]


class DmaWait(_Dma, name=dialect / "dma_wait"):
    """Waits for the end of the transfer that has this tag."""

    map_names = ("tag_map",)
    size_counts = (1,)
