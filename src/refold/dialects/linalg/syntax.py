"""The `ins(...) outs(...)` that structured ops share in text."""

from typing import NamedTuple

import refold.extend as ir
from refold.dialects.linalg.structured import Structured


class Operands(NamedTuple):
    attributes: dict[str, ir.Attribute]
    inputs: list[ir.Value]
    outputs: list[ir.Value]


def parse_operands(p: ir.Parser) -> Operands:
    attributes: dict[str, ir.Attribute] = {}
    if p.accept("<"):
        attributes |= p.attribute_of(ir.DictionaryAttr).mapping
        p.expect(">")
    attributes |= p.attr_dict()
    attributes.pop("operandSegmentSizes", None)
    return Operands(attributes, _parse_group(p, "ins"), _parse_group(p, "outs"))


def _parse_group(p: ir.Parser, keyword: str) -> list[ir.Value]:
    if not p.accept(keyword):
        return []
    p.expect("(")
    references = p.operands()
    p.expect(":")
    values = p.resolve_all(references, p.types())
    p.expect(")")
    return values


def print_operands(p: ir.Printer, op: Structured) -> None:
    for opener, values in (" ins(", op.inputs), (" outs(", op.outputs):
        if values:
            p.emit(opener, values, " : ", [value.type for value in values], ")")
