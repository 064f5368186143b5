"""What the function ops of several dialects share."""

from typing import Self

import refold.extend as ir


class PlainFunction(ir.Function):
    """A function with the fields and the syntax of `func.func`."""

    sym_name: ir.SymbolName
    function_type: ir.FunctionType
    body: ir.Region = ir.field(default_factory=ir.Region)
    sym_visibility: str | None = None
    arg_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    res_attrs: tuple[ir.DictionaryAttr, ...] | None = None

    @property
    def signature(self) -> ir.FunctionType:
        return self.function_type

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return ir.parse_function(p, cls)

    def print(self, p: ir.Printer) -> None:
        ir.print_function(p, self)
