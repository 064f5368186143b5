from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.extend import InlinableFunction

dialect = ir.Dialect("func", models="refold.dialects.func")


class Func(
    InlinableFunction,
    name=dialect / "func",
    traits=[ir.IsolatedFromAbove, ir.AllocationScope, ir.AffineScope, ir.DefaultDialect("func")],
):
    """A named function. Without a body it is a declaration."""

    sym_name: ir.SymbolName
    function_type: ir.FunctionType
    body: ir.Region = ir.field(default_factory=ir.Region)
    sym_visibility: str | None = None
    arg_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    res_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    no_inline: bool = False

    @property
    def signature(self) -> ir.FunctionType:
        return self.function_type

    def can_inline_at(self, call: ir.Call) -> bool:
        return not self.no_inline and not (isinstance(call, Call) and call.no_inline)

    def branch(self, target: ir.Block, values: Sequence[ir.Value]) -> ir.Operation:
        from refold.dialects import cf  # most programs never need it

        return cf.Br(target, values)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return ir.parse_function(p, cls)

    def print(self, p: ir.Printer) -> None:
        ir.print_function(p, self)


class Return(
    ir.Op,
    name=dialect / "return",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("func.func")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Ends a function with its results."""

    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, Func)
        expected, name = function.function_type.results, function.sym_name
        if self.operand_types == expected:
            return
        if len(self.values) != len(expected):
            raise self.error(
                f"has {len(self.values)} operands, but enclosing function (@{name}) returns {len(expected)}"
            )
        for index, (actual, wanted) in enumerate(zip(self.operand_types, expected, strict=True)):
            if actual is not wanted:
                raise self.error(
                    f"type of return operand {index} ('{actual}') doesn't match function result type ('{wanted}')"
                    f" in function @{name}"
                )


class Call(
    ir.Call,
    name=dialect / "call",
    syntax="$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)",
):
    """Calls a function of the nearest symbol table."""

    callee: ir.FlatSymbolRef
    arguments: ir.Operands
    outputs: ir.Results
    arg_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    res_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    no_inline: bool = False

    @property
    def call_target(self) -> ir.SymbolRefAttr:
        return ir.SymbolRefAttr(self.callee)

    @property
    def call_arguments(self) -> Sequence[ir.Value]:
        return self.arguments

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        function = symbols.lookup(self, self.callee)
        if not isinstance(function, Func):
            raise self.error(f"'{self.callee}' does not reference a valid function")
        signature = function.function_type
        self._match("operand", self.operand_types, signature.inputs)
        self._match("result", self.result_types, signature.results)

    def _match(self, noun: str, actual: Sequence[ir.Type], expected: Sequence[ir.Type]) -> None:
        if actual == expected:
            return
        if len(actual) != len(expected):
            raise self.error(f"incorrect number of {noun}s for callee")
        for index, (given, wanted) in enumerate(zip(actual, expected, strict=True)):
            if given is not wanted:
                raise self.error(
                    f"{noun} type mismatch: expected {noun} type '{wanted}', "
                    f"but provided '{given}' for {noun} number {index}"
                )


class CallIndirect(
    ir.Call,
    name=dialect / "call_indirect",
    traits=[
        ir.TypeFrom("arguments", "callee", lambda signature: list(signature.inputs)),
        ir.TypeFrom("outputs", "callee", lambda signature: list(signature.results)),
    ],
    syntax="$callee `(` $arguments `)` attr-dict `:` type($callee)",
):
    """Calls a value of function type."""

    callee: ir.Operand[ir.FunctionType]
    arguments: ir.Operands
    outputs: ir.Results = ir.inferred()
    arg_attrs: tuple[ir.DictionaryAttr, ...] | None = None
    res_attrs: tuple[ir.DictionaryAttr, ...] | None = None

    @property
    def call_target(self) -> ir.Value:
        return self.callee

    @property
    def call_arguments(self) -> Sequence[ir.Value]:
        return self.arguments


class Constant(
    ir.Expr, name=dialect / "constant", traits=[ir.Pure, ir.ConstantLike], syntax="attr-dict $value `:` type($result)"
):
    """A function as a value."""

    value: ir.FlatSymbolRef
    result: ir.Result

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        function = symbols.lookup(self, self.value)
        if not isinstance(function, Func):
            raise self.error(f"reference to undefined function '{self.value}'")
        if function.function_type is not self.type:
            raise self.error("reference to function with mismatched type")

    def result_names(self) -> Sequence[str]:
        return ("f",)
