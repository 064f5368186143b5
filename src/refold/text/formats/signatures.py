"""The signatures of functions and calls, in which arguments and results may have attributes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Region
from refold.text.read.lexer import VALUE_NAME
from refold.text.read.parser import Argument, Parser
from refold.text.write.printer import Printer


def read_signature(p: Parser, allow_variadic: bool) -> Any:
    """The fields of a `ParsedSignature`. That of a call ends its line, and many calls have the same."""
    start, end = p.start, p.line_end(p.start)
    text = p.text[start:end] if end >= 0 and p.char(start + 1) != 37 else ""
    known = p.signatures.get(text)
    if known is not None:
        p.skip_to(end)
        if p.token != "->" and p.token != "<":
            return known
        p.resume(start)
    fields = _read(p, allow_variadic)
    if text and p.previous_end == end and "%" not in text and "..." not in text:
        p.signatures[text] = fields
    return fields


def _read(p: Parser, allow_variadic: bool) -> object:
    arguments: list[Argument] = []
    inputs: list[Type] = []
    input_attributes: list[dict[str, Attribute]] = []
    is_variadic = False
    p.expect("(")
    has_more = p.token != ")"
    while has_more:
        if is_variadic:
            raise p.error("variadic arguments must be in the end of the argument list")
        if allow_variadic and p.accept("..."):
            is_variadic = True
        elif arguments or (p.kind == VALUE_NAME and not inputs):
            arguments.append(p.argument(None, True))
            inputs.append(arguments[-1].type)
            input_attributes.append(arguments[-1].attributes)
        else:
            inputs.append(p.type())
            input_attributes.append(p.attr_dict())
            if p.token == "loc":
                p.trailing_location()
        has_more = p.accept(",")
    p.expect(")")
    results: list[Type] = []
    result_attributes: list[dict[str, Attribute]] = []
    if p.accept("->"):
        _read_results(p, results, result_attributes)
    type_ = FunctionType(tuple(inputs), tuple(results))
    return type_, _dictionaries(input_attributes), _dictionaries(result_attributes), is_variadic, arguments or ()


def _read_results(p: Parser, types: list[Type], attributes: list[dict[str, Attribute]]) -> None:
    if not p.accept("("):
        types.append(p.type())
        return
    has_more = p.token != ")"
    while has_more:
        types.append(p.type())
        attributes.append(p.attr_dict())
        has_more = p.accept(",")
    p.expect(")")


def _dictionaries(each: list[dict[str, Attribute]]) -> tuple[DictionaryAttr, ...] | None:
    return tuple([DictionaryAttr(tuple(entries.items())) for entries in each]) if any(each) else None


def write_signature(
    p: Printer,
    inputs: Sequence[Type],
    results: Sequence[Type],
    arg_attrs: Sequence[DictionaryAttr] | None,
    res_attrs: Sequence[DictionaryAttr] | None,
    is_variadic: object,
    body: Region | None,
) -> None:
    p.write("(")
    if body is None or body.is_empty:
        _write_entries(p, inputs, arg_attrs)
    else:
        for index in range(len(inputs)):
            p.write(", " if index else "")
            p.argument(body.arguments[index], arg_attrs[index].mapping if arg_attrs else None)
    p.write((", ...)" if inputs else "...)") if is_variadic else ")")
    if res_attrs and any(dictionary.entries for dictionary in res_attrs):
        p.write(" -> (")
        _write_entries(p, results, res_attrs)
        p.write(")")
    else:
        p.arrow_types(results)


def _write_entries(p: Printer, types: Sequence[Type], dictionaries: Sequence[DictionaryAttr] | None) -> None:
    for index, type_ in enumerate(types):
        if index:
            p.write(", ")
        p.type(type_)
        if dictionaries and dictionaries[index].entries:
            p.write(" ")
            p.attribute(dictionaries[index])
