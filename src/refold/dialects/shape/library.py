"""Shape functions, and libraries that say which one describes each op."""

import refold.extend as ir
from refold.dialects.common.functions import PlainFunction
from refold.dialects.shape.types import dialect

_SCOPE = (ir.IsolatedFromAbove, ir.AffineScope, ir.DefaultDialect("shape"))


class Func(PlainFunction, name=dialect / "func", traits=[*_SCOPE, ir.AllocationScope]):
    """A function that computes shapes."""


class Return(
    ir.Op,
    name=dialect / "return",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("shape.func")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Ends a shape function with its results."""

    values: ir.Operands = ir.field(default=())


class FunctionLibrary(
    ir.Symbol,
    name=dialect / "function_library",
    traits=[*_SCOPE, ir.SymbolTable, ir.SingleBlock, ir.NoTerminator, ir.NoRegionArguments],
    syntax="$sym_name attr-dict-with-keyword $body `mapping` $mapping",
):
    """Shape functions, with a mapping from the names of ops to them."""

    sym_name: ir.SymbolName
    mapping: ir.DictionaryAttr
    body: ir.Region
    sym_visibility: str | None = None

    def verify(self) -> None:
        if self.body.is_empty:
            raise self.error("needs a region of one block")
