"""The dialect, its types and its attributes."""

import enum
from typing import Self

import refold.extend as ir

dialect = ir.Dialect("irdl")


class AttributeType(ir.Type, name=dialect / "attribute"):
    """A variable that stands for one attribute or type."""


class RegionType(ir.Type, name=dialect / "region"):
    """A constraint on a region."""


@ir.enumeration(dialect / "variadicity", syntax="` ` `` $value")
class Variadicity(enum.Enum):
    """How many values an operand or a result stands for."""

    single = 0
    optional = 1
    variadic = 2


class VariadicityArray(ir.Attribute, name=dialect / "variadicity_array"):
    """That of each operand, or of each result."""

    value: tuple[Variadicity, ...]

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        return cls(tuple(p.delimited("[", lambda: ir.enum_syntax(Variadicity).parse(p))))

    def print(self, p: ir.AttributePrinter) -> None:
        p.write(f"[{', '.join(f' {member.name}' for member in self.value)}]")
