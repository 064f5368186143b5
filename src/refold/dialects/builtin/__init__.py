"""The builtin dialect's ops."""

import refold.extend as ir

dialect = ir.Dialect("builtin", models="refold.dialects.builtin")


class Module(
    ir.Symbol,
    name=dialect / "module",
    traits=[
        *(ir.IsolatedFromAbove, ir.SymbolTable, ir.AffineScope, ir.DefaultDialect("builtin")),
        *(ir.SingleBlock, ir.NoTerminator, ir.NoRegionArguments, ir.GraphRegions),
    ],
    syntax="($sym_name^)? attr-dict-with-keyword $body",
):
    """A container of symbols and other ops, in one block."""

    sym_name: ir.SymbolName | None = None
    sym_visibility: str | None = None
    body: ir.Region = ir.field(default_factory=lambda: ir.Region(ir.Block()))

    def verify(self) -> None:
        if self.body.is_empty:
            raise self.error("region #0 ('body') failed to verify constraint: region with 1 blocks")
        for name in self.attributes:
            if "." not in name:
                raise self.error(f"can only contain attributes with dialect-prefixed names, found: '{name}'")


class UnrealizedConversionCast(
    ir.Op,
    name=dialect / "unrealized_conversion_cast",
    traits=[ir.Pure],
    syntax="($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
):
    """Stands between two type systems during a conversion, with no meaning of its own."""

    inputs: ir.Operands
    outputs: ir.Results

    def verify_signature(self) -> None:
        if not self.outputs:
            raise self.error("expected at least one result for cast operation")

    def fold(self) -> ir.Folded:
        if self.operand_types == self.result_types:
            return self.inputs
        inner = self.inputs[0].defining_op if self.inputs else None
        is_inverse = isinstance(inner, UnrealizedConversionCast) and inner.operand_types == self.result_types
        return inner.operands if inner and is_inverse and list(inner.results) == self.operands else None


__all__ = ["Module", "UnrealizedConversionCast", "dialect"]
