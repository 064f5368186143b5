"""The syntax that function-like ops share: `@name(%a: type {attrs}) -> (type {attrs}) attributes {...} { body }`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Operation, Region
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


def _lists(dictionaries: Sequence[Mapping[str, Attribute]]) -> AttributeLists:
    return tuple(map(DictionaryAttr.of, dictionaries)) if any(dictionaries) else None


def parse_signature(p: Parser, allow_variadic: bool = False) -> ParsedSignature:
    """Read `(%a: type {attrs}) -> (type {attrs})`, with or without the names."""
    arguments: list[Argument] = []
    inputs: list[tuple[Type, dict[str, Attribute]]] = []
    is_variadic = False

    def parse_input() -> None:
        nonlocal is_variadic
        if is_variadic:
            raise p.error("variadic arguments must be in the end of the argument list")
        if allow_variadic and p.accept("..."):
            is_variadic = True
        elif arguments or (p.at_operand() and not inputs):
            arguments.append(p.argument(attributes=True))
            inputs.append((arguments[-1].type, arguments[-1].attributes))
        else:
            inputs.append((p.type(), p.attr_dict()))
            if p.at("loc"):
                p.trailing_location()

    p.delimited("(", parse_input)
    results: list[tuple[Type, dict[str, Attribute]]] = []
    if p.accept("->"):
        results = p.delimited("(", lambda: (p.type(), p.attr_dict())) if p.at("(") else [(p.type(), {})]
    type_ = FunctionType(tuple(t for t, _ in inputs), tuple(t for t, _ in results))
    return ParsedSignature(
        type_, _lists([d for _, d in inputs]), _lists([d for _, d in results]), is_variadic, arguments
    )


def parse_body(p: Parser, signature: ParsedSignature) -> Region:
    """Empty for a declaration."""
    if not p.at("{"):
        return Region()
    start, body = p.start, p.region(signature.arguments)
    if body.is_empty:
        raise p.error("expected non-empty function body", start)
    return body


def _print_entry(p: Printer, index: int, type_: Type, dictionaries: AttributeLists) -> None:
    p.emit(", " if index else "", type_)
    if dictionaries and dictionaries[index].entries:
        p.write(" ")
        p.dictionary(dictionaries[index].mapping)


def print_signature(p: Printer, signature: ParsedSignature, body: Region | None = None) -> None:
    """The arguments have names if there is a `body`."""
    inputs, results = signature.type.inputs, signature.type.results
    p.write("(")
    for index, type_ in enumerate(inputs):
        if body is None or body.is_empty:
            _print_entry(p, index, type_, signature.arg_attrs)
        else:
            p.write(", " if index else "")
            p.argument(body.arguments[index], signature.arg_attrs[index].mapping if signature.arg_attrs else None)
    p.write((", ...)" if inputs else "...)") if signature.is_variadic else ")")
    if signature.res_attrs and any(dictionary.entries for dictionary in signature.res_attrs):
        p.write(" -> (")
        for index, type_ in enumerate(results):
            _print_entry(p, index, type_, signature.res_attrs)
        p.write(")")
    else:
        p.arrow_types(results)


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
