"""Functions, graphs, globals, and the tokens that order accesses in a graph."""

from collections.abc import Sequence
from typing import ClassVar, Self

import refold.extend as ir
from refold.dialects.common.functions import PlainFunction

dialect = ir.Dialect("ml_program", models="refold.dialects.ml_program")


class TokenType(ir.Type, name=dialect / "token"):
    """Orders ops with effects where a region does not."""


class ExternAttr(ir.Attribute, name=dialect / "extern"):
    """The value of a global that is supplied from outside the program."""

    type_follows = True

    type: ir.Type

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        if not p.accept("<"):
            return cls(ir.NoneType())
        type_ = p.type()
        p.expect(">")
        return cls(type_)

    def print(self, p: ir.AttributePrinter) -> None:
        """It has nothing but its type."""

    def alias_name(self) -> str:
        return "extern"


class Func(PlainFunction, name=dialect / "func", traits=[ir.IsolatedFromAbove]):
    """A function whose ops run in order."""


class Subgraph(
    PlainFunction, name=dialect / "subgraph", traits=[ir.IsolatedFromAbove, ir.GraphRegions, ir.SingleBlock]
):
    """A function whose ops are ordered only by their operands."""


class _Exit(ir.Op, traits=[ir.Pure, ir.ReturnLike], syntax="attr-dict ($values^ `:` type($values))?"):
    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        function = self.parent_op
        if isinstance(function, Func | Subgraph) and tuple(self.operand_types) != function.function_type.results:
            given, wanted = (", ".join(map(str, types)) for types in (self.operand_types, function.signature.results))
            raise self.error(f"gives ({given}), but enclosing function (@{function.sym_name}) returns ({wanted})")


class Return(_Exit, name=dialect / "return", traits=[ir.HasParent("ml_program.func")]):
    """Ends a function with its results."""


class Output(_Exit, name=dialect / "output", traits=[ir.HasParent("ml_program.subgraph")]):
    """Names the results of a graph."""


class Token(ir.Expr, name=dialect / "token", traits=[ir.Pure], syntax="attr-dict"):
    """A token that waits for nothing."""

    result: ir.Result[TokenType] = ir.inferred()


class Visibility:
    """`public`, `private` or `nested`."""

    @staticmethod
    def parse(p: ir.Parser) -> str:
        if p.token not in ("public", "private", "nested"):
            raise p.error("expected 'public', 'private', or 'nested'")
        return p.advance()

    @staticmethod
    def print(p: ir.Printer, visibility: str | None) -> None:
        p.write(visibility or "public")


class TypedInitialValue:
    """`(value) : type`, or `: type` alone."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[ir.Type, ir.Attribute | None]:
        value = None
        if p.accept("("):
            value = p.attribute()
            p.expect(")")
        p.expect(":")
        return p.type(), value

    @staticmethod
    def print(p: ir.Printer, type_: ir.Type, value: ir.Attribute | None) -> None:
        if value is not None:
            p.emit("(", value, ")")
        p.emit(" : ", type_)


class Global(
    ir.Symbol,
    name=dialect / "global",
    syntax="custom<Visibility>($sym_visibility) (`mutable` $is_mutable^)? $sym_name `` "
    "custom<TypedInitialValue>($type, $value) attr-dict",
    custom=[Visibility, TypedInitialValue],
):
    """A named value that outlives calls. Only a mutable one may lack an initial value."""

    sym_name: ir.SymbolName
    type: ir.Type
    value: ir.Attribute | None = None
    is_mutable: bool = False
    sym_visibility: str | None = None

    def verify_signature(self) -> None:
        if not self.is_mutable and self.value is None:
            raise self.error("immutable global must have an initial value")


class Access(ir.Op):
    """An op that names a global of its own symbol table, or of one around that."""

    needs_mutable: ClassVar[bool | None] = None

    global_name: ir.SymbolRefAttr = ir.field(name="global")

    def find_global(self, symbols: ir.SymbolTables) -> Global | None:
        scope = self.parent_op
        while scope is not None:
            if isinstance(found := symbols.lookup(scope, self.global_name), Global):
                return found
            scope = scope.parent_op
        return None

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        found = self.find_global(symbols)
        if found is None:
            raise self.error(f"undefined global: {self.global_name}")
        if self.needs_mutable not in (None, found.is_mutable):
            fault = "store to an immutable" if self.needs_mutable else "load as const from mutable"
            raise self.error(f"cannot {fault} global {self.global_name}")
        type_ = (self.operands if self.needs_mutable else self.results)[0].type
        if type_ is not found.type:
            raise self.error(f"cannot access the global typed '{found.type}' as '{type_}'")


class _Load(Access, ir.Expr, syntax="$global_name `:` type($result) attr-dict"):
    result: ir.Result

    def result_names(self) -> Sequence[str]:
        return ((self.global_name.root, *self.global_name.nested)[-1],)


class GlobalLoad(_Load, name=dialect / "global_load", traits=[ir.Reads()]):
    """The value that a global has now."""


class GlobalLoadConst(_Load, name=dialect / "global_load_const", traits=[ir.Pure]):
    """The value of an immutable global."""

    needs_mutable = False


class GlobalStore(
    Access,
    name=dialect / "global_store",
    traits=[ir.Writes()],
    syntax="$global_name `=` $value `:` type($value) attr-dict",
):
    """Gives a mutable global a new value."""

    needs_mutable = True

    value: ir.Operand


class TokenOrdering:
    """`ordering(%a, %b -> !ml_program.token)`, with `()` for no tokens."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Reference], ir.Type]:
        p.expect("ordering")
        p.expect("(")
        if p.accept("("):
            p.expect(")")
            tokens = []
        else:
            tokens = p.operands()
        p.expect("->")
        type_ = p.type()
        p.expect(")")
        return tokens, type_

    @staticmethod
    def print(p: ir.Printer, tokens: Sequence[ir.Value], type_: ir.Type) -> None:
        p.emit(" ordering(", tokens or "()", " -> ", type_, ")")


_ORDERING = "`` custom<TokenOrdering>($consume_tokens, type($produce_token))"


class GlobalLoadGraph(
    Access,
    name=dialect / "global_load_graph",
    traits=[ir.Reads()],
    syntax=f"$global_name {_ORDERING} `:` type($result) attr-dict",
    custom=[TokenOrdering],
):
    """A load that happens after the ops that gave its tokens."""

    consume_tokens: ir.Operands[TokenType]
    result: ir.Result
    produce_token: ir.Result[TokenType]

    def result_names(self) -> Sequence[str]:
        return ("result", "produceToken")


class GlobalStoreGraph(
    Access,
    name=dialect / "global_store_graph",
    traits=[ir.Writes()],
    syntax=f"$global_name `=` $value {_ORDERING} `:` type($value) attr-dict",
    custom=[TokenOrdering],
):
    """A store that happens after the ops that gave its tokens."""

    needs_mutable = True

    value: ir.Operand
    consume_tokens: ir.Operands[TokenType]
    produce_token: ir.Result[TokenType]
