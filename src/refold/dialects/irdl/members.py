"""The ops that list the parameters of a type or an attribute, and the parts of an op."""

import re
from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.irdl.base import AttributeType, RegionType, Variadicity, VariadicityArray, dialect

_IN_OPERATION = ir.HasParent("irdl.operation")


def _parse_entries(p: ir.Parser, has_counts: bool) -> tuple[list[ir.Reference], tuple[str, ...], VariadicityArray]:
    def entry() -> tuple[str, Variadicity, ir.Reference]:
        name = p.keyword()
        p.expect(":")
        is_stated = has_counts and p.at_keyword()
        return name, ir.enum_syntax(Variadicity).parse(p) if is_stated else Variadicity.single, p.operand()

    entries = p.delimited("(", entry)
    return [e[2] for e in entries], tuple(e[0] for e in entries), VariadicityArray(tuple(e[1] for e in entries))


def _print_entries(p: ir.Printer, values: Sequence[ir.Value], labels: Sequence[str]) -> None:
    for index, (label, value) in enumerate(zip(labels, values, strict=True)):
        p.emit(", " if index else "", label, value)


class _Named:
    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Reference], tuple[str, ...]]:
        return _parse_entries(p, False)[:2]

    @staticmethod
    def print(p: ir.Printer, values: Sequence[ir.Value], names: Sequence[str]) -> None:
        _Counted.print(p, values, names, VariadicityArray((Variadicity.single,) * len(names)))


class _Counted:
    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Reference], tuple[str, ...], VariadicityArray]:
        return _parse_entries(p, True)

    @staticmethod
    def print(p: ir.Printer, values: Sequence[ir.Value], names: Sequence[str], counts: VariadicityArray) -> None:
        words = ["" if count is Variadicity.single else f"{count.name} " for count in counts.value]
        p.write("(")
        _print_entries(p, values, [f"{name}: {word}" for name, word in zip(names, words, strict=True)])
        p.write(")")


class _Keyed:
    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Reference], tuple[str, ...]]:
        def entry() -> tuple[str, ir.Reference]:
            name = p.string()
            p.expect("=")
            return name, p.operand()

        entries = p.delimited("{", entry) if p.at("{") else []
        return [value for _, value in entries], tuple(name for name, _ in entries)

    @staticmethod
    def print(p: ir.Printer, values: Sequence[ir.Value], names: Sequence[str]) -> None:
        if names:
            p.write("{")
            _print_entries(p, values, [f"{ir.StringAttr(name)} = " for name in names])
            p.write("}")


class Member(ir.Op):
    """A definition has at most one op of each of these kinds."""


class NamedList(Member, syntax="`` custom<_Named>($args, $names) attr-dict", custom=[_Named]):
    """Constraints, each with a name."""

    names: tuple[str, ...]

    def verify_signature(self) -> None:
        if len(self.names) != len(self.operand_types):
            raise self.error(f"has {len(self.operand_types)} constraints, but {len(self.names)} names")
        for index, name in enumerate(self.names):
            if not re.fullmatch(r"[a-z_][a-z0-9_$.]*", name):
                raise self.error(f"name #{index} must have only lowercase letters, digits and '_', '$' or '.'")
            if name in self.names[:index]:
                raise self.error(f"name #{index} is a duplicate of name #{self.names.index(name)}")


class Parameters(NamedList, name=dialect / "parameters", traits=[ir.HasParent("irdl.attribute", "irdl.type")]):
    """The parameters of a type or an attribute."""

    args: ir.Operands[AttributeType]


class Regions(NamedList, name=dialect / "regions", traits=[_IN_OPERATION]):
    """The regions of an op."""

    args: ir.Operands[RegionType]


class _Values(
    NamedList,
    traits=[_IN_OPERATION],
    syntax="`` custom<_Counted>($args, $names, $variadicity) attr-dict",
    custom=[_Counted],
):
    args: ir.Operands[AttributeType]
    variadicity: VariadicityArray

    def verify_signature(self) -> None:
        if len(self.variadicity.value) != len(self.operand_types):
            raise self.error(
                f"has {len(self.operand_types)} constraints, but {len(self.variadicity.value)} variadicities"
            )


class OperandsOp(_Values, name=dialect / "operands"):
    """The operands of an op."""


class ResultsOp(_Values, name=dialect / "results"):
    """The results of an op."""


class Attributes(
    Member,
    name=dialect / "attributes",
    traits=[_IN_OPERATION],
    syntax="custom<_Keyed>($args, $names) attr-dict",
    custom=[_Keyed],
):
    """The attributes that an op must have."""

    args: ir.Operands[AttributeType]
    names: tuple[str, ...] = ir.field(name="attributeValueNames")

    def verify_signature(self) -> None:
        if len(self.names) != len(self.operand_types):
            raise self.error(f"has {len(self.operand_types)} constraints, but {len(self.names)} attribute names")
