"""The syntax that function-like ops share: `@name(%a: type {attrs}) -> (type {attrs}) attributes {...} { body }`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.builtin.types import FunctionType
from refold.ir.core.operation import Operation, Region
from refold.text.formats.signatures import read_signature, write_signature
from refold.text.read.parser import Argument, Parser
from refold.text.write.printer import Printer

AnyFunction = TypeVar("AnyFunction", bound=Operation)
AttributeLists = tuple[DictionaryAttr, ...] | None


class ParsedSignature(NamedTuple):
    """`arguments` is empty if they have no names. A list of dictionaries is None if all are empty."""

    type: FunctionType
    arg_attrs: AttributeLists = None
    res_attrs: AttributeLists = None
    is_variadic: bool = False
    arguments: Sequence[Argument] = ()


def parse_signature(p: Parser, allow_variadic: bool = False) -> ParsedSignature:
    """Read `(%a: type {attrs}) -> (type {attrs})`, with or without the names."""
    return ParsedSignature(*read_signature(p, allow_variadic))


def parse_body(p: Parser, signature: ParsedSignature) -> Region:
    """Empty for a declaration."""
    if not p.at("{"):
        return Region()
    start, body = p.start, p.region(signature.arguments)
    if body.is_empty:
        raise p.error("expected non-empty function body", start)
    return body


def print_signature(p: Printer, signature: ParsedSignature, body: Region | None = None) -> None:
    """The arguments have names if there is a `body`."""
    type_ = signature.type
    write_signature(
        p, type_.inputs, type_.results, signature.arg_attrs, signature.res_attrs, signature.is_variadic, body
    )


def print_body(p: Printer, body: Region) -> None:
    """Write a function's region, unless it is empty."""
    if not body.is_empty:
        p.write(" ")
        p.region(body, arguments=False)


def parse_function(p: Parser, cls: Callable[..., AnyFunction]) -> AnyFunction:
    """An op with the syntax and the leading fields of `func.func`."""
    visibility = p.advance() if p.token in ("public", "private", "nested") else None
    name, signature = p.symbol_name(), parse_signature(p)
    start, attributes = p.start, p.attr_dict(keyword=True)
    for implied in attributes.keys() & {"sym_visibility", "sym_name", "function_type"}:
        raise p.error(f"'{implied}' is an inferred attribute and should not be in the attribute dictionary", start)
    op = cls(name, signature.type, parse_body(p, signature), visibility, signature.arg_attrs, signature.res_attrs)
    return op.set_attributes(attributes)


def print_function(p: Printer, op: Any) -> None:
    """Write all of a function that follows the op's name."""
    p.write(f" {op.sym_visibility} " if op.sym_visibility else " ")
    p.symbol_name(op.sym_name)
    print_signature(p, ParsedSignature(op.function_type, op.arg_attrs, op.res_attrs), op.body)
    p.attr_dict(op, ("sym_name", "function_type", "sym_visibility", "arg_attrs", "res_attrs"), keyword=True)
    print_body(p, op.body)
