"""The ops that define a dialect, and its ops, types and attributes."""

import re
from collections import Counter

import refold.extend as ir
from refold.dialects.irdl.base import dialect
from refold.dialects.irdl.members import Member, NamedList, Parameters


class _Body:
    """One block, which text leaves out if it is empty."""

    @staticmethod
    def parse(p: ir.Parser) -> ir.Region:
        region = p.region() if p.at("{") else ir.Region()
        return ir.Region(ir.Block()) if region.is_empty else region

    @staticmethod
    def print(p: ir.Printer, body: ir.Region) -> None:
        if body.entry.first is not None:
            p.region(body)


class _Definition(
    ir.Symbol, traits=[ir.NoTerminator], syntax="$sym_name attr-dict-with-keyword custom<_Body>($body)", custom=[_Body]
):
    sym_name: ir.SymbolName
    body: ir.Region

    def verify(self) -> None:
        if not self.body.has_one_block:
            raise self.error("region #0 ('body') failed to verify constraint: region with 1 blocks")
        if not re.fullmatch(r"[a-z_][a-z0-9_$.]*", self.sym_name):
            raise self.error(
                "name must have only lowercase letters, digits and '_', '$' or '.', and start with a letter"
            )


class DialectOp(_Definition, name=dialect / "dialect", traits=[ir.IsolatedFromAbove, ir.SymbolTable]):
    """Defines a dialect."""


class _InDialect(_Definition, traits=[ir.HasParent("irdl.dialect"), ir.NoRegionArguments]):
    def verify(self) -> None:
        members = [op for op in self.body.walk() if isinstance(op, Member)]
        for name, count in Counter(op.name for op in members).items():
            if count > 1:
                raise self.error(f"failed to verify AtMostOneChildOf trait: the operation contains {count} '{name}'")
        lists = [set(op.names) for op in members if isinstance(op, NamedList) and not isinstance(op, Parameters)]
        for name, count in Counter(name for names in lists for name in sorted(names)).items():
            if count > 1:
                raise self.error(
                    f"contains a value named '{name}' among more than one of its operands, results and regions"
                )


class OperationOp(_InDialect, name=dialect / "operation"):
    """Defines an op."""


class TypeOp(_InDialect, name=dialect / "type"):
    """Defines a type."""


class AttributeOp(_InDialect, name=dialect / "attribute"):
    """Defines an attribute."""
