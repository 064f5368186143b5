"""The structured op that states its maps, its loops and its body."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.linalg.base import IteratorType, Ranked, dialect
from refold.dialects.linalg.structured import (
    Body,
    SeesThroughCasts,
    elementwise_maps,
    iterators_for,
    new_body,
    tensor_types,
)
from refold.dialects.linalg.syntax import parse_operands, print_operands

_TRAITS = "doc", "indexing_maps", "iterator_types", "library_call"


class Generic(SeesThroughCasts, name=dialect / "generic"):
    """Any structured computation: `region` runs for each point of the loops, on the elements that the maps select."""

    inputs: ir.Operands
    outputs: ir.Operands[ir.ShapedType]
    result_tensors: ir.Results[Ranked]
    indexing_maps: tuple[ir.AffineMap, ...]
    iterator_types: tuple[IteratorType, ...]
    region: ir.Region
    doc: str | None = None
    library_call: str | None = None

    @classmethod
    def build(
        cls,
        inputs: Sequence[ir.ValueLike],
        outputs: Sequence[ir.ValueLike],
        body: Body | ir.Region | None,
        indexing_maps: Sequence[ir.AffineMap] | None = None,
        iterator_types: Sequence[IteratorType] | None = None,
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        """`Generic.build([x], [out], lambda b, x, old: arith.AddF(x, old))`. Without `body`, its block is empty.

        By default the op is elementwise. The loops that an output does not depend on are reductions by default.
        """
        operands = [*inputs, *outputs]
        if indexing_maps is None:
            indexing_maps = elementwise_maps([ir.as_value(operand).type for operand in operands])
        maps = tuple(indexing_maps)
        iterators = iterators_for(maps[len(inputs) :]) if iterator_types is None else tuple(iterator_types)
        region = body if isinstance(body, ir.Region) else new_body(operands, body, location)
        return cls(inputs, outputs, tensor_types(outputs), maps, iterators, region).at(location)

    def argument_names(self, region: ir.Region) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["out"] * len(self.outputs)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        start, traits = p.start, dict(p.attribute_of(ir.DictionaryAttr).mapping)
        iterators = traits.pop("iterator_types", None)
        if not isinstance(iterators, ir.ArrayAttr) or "indexing_maps" not in traits:
            raise p.error("expected indexing_maps and iterator_types array attributes", start)
        names = [item.value if isinstance(item, ir.StringAttr) else str(item) for item in iterators.elements]
        for name in names:
            if name not in IteratorType.__members__:
                raise p.error(f"unexpected iterator_type ({name})", start)
        attributes, inputs, outputs = parse_operands(p)
        if p.accept("attrs"):
            p.expect("=")
            attributes |= p.attr_dict()
        region = p.region()
        op = cls(inputs, outputs, p.arrow_types(), (), tuple(IteratorType[name] for name in names), region)
        return op.set_attributes(traits | attributes)

    def print(self, p: ir.Printer) -> None:
        traits = {name: stored for name in _TRAITS if (stored := self.attribute(name)) is not None}
        traits["iterator_types"] = ir.ArrayAttr(tuple(ir.StringAttr(kind.name) for kind in self.iterator_types))
        p.emit(" ", ir.DictionaryAttr.of(traits))
        print_operands(p, self)
        if self.has_attributes():
            p.write(" attrs = ")
            p.attr_dict(self, _TRAITS)
        p.write(" ")
        p.region(self.region)
        p.arrow_types(self.result_types)
