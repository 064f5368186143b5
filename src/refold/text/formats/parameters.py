"""How each parameter of a dialect's type or attribute is read and written, chosen by its annotation."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_args, get_origin

from mypy_extensions import mypyc_attr

from refold.ir.core.base import Attribute, Type
from refold.ir.declare.annotations import is_kind_of, split_metadata, split_optional
from refold.ir.definitions.enums import enum_syntax

if TYPE_CHECKING:
    from refold.text.read.attribute_parser import AttributeParser
    from refold.text.write.attribute_printer import AttributePrinter


@mypyc_attr(allow_interpreted_subclasses=True)
class ParameterSyntax:
    """`Annotated[T, ParameterSyntax(...)]` gives a parameter a syntax of its own.

    `is_next` is needed only if the parameter can start an optional group.
    """

    def __init__(
        self,
        parse: Callable[[AttributeParser], Any],
        print: Callable[[AttributePrinter, Any], None],
        is_next: Callable[[AttributeParser], bool] = lambda p: True,
    ) -> None:
        self.parse = parse
        self.print = print
        self.is_next = is_next


def _emit(p: AttributePrinter, value: Any) -> None:
    p.emit(value)


def _parse_bool(p: AttributeParser) -> bool:
    if not (p.at("true") or p.at("false")):
        raise p.expected("'true' or 'false'")
    return p.advance() == "true"


_PLAIN = {
    int: ParameterSyntax(lambda p: p.integer(), _emit, lambda p: p.at_integer()),
    bool: ParameterSyntax(_parse_bool, _emit, lambda p: p.at("true") or p.at("false")),
    str: ParameterSyntax(lambda p: p.string(), lambda p, value: p.string(value), lambda p: p.at_string()),
}


def parameter_syntax(annotation: Any, is_qualified: bool) -> ParameterSyntax:
    annotation, stated = split_metadata(split_optional(annotation)[0])
    if isinstance(stated, ParameterSyntax):
        return stated
    if annotation in _PLAIN:
        return _PLAIN[annotation]
    if get_origin(annotation) is tuple:
        return _list_syntax(parameter_syntax(get_args(annotation)[0], is_qualified))
    if is_kind_of(annotation, enum.Enum):
        members = enum_syntax(annotation)
        return ParameterSyntax(members.parse, members.print, members.is_next)
    if getattr(annotation, "qualified_name", None) and not is_qualified:
        return ParameterSyntax(
            lambda p: p.stripped(annotation), lambda p, value: p.stripped(value), lambda p: p.at_parameters(annotation)
        )
    if is_kind_of(annotation, Type):
        return ParameterSyntax(lambda p: p.type_of(annotation), _emit, lambda p: p.at_type())
    if is_kind_of(annotation, Attribute):
        return ParameterSyntax(lambda p: p.attribute_of(annotation), _emit, lambda p: p.at_attribute())
    raise ValueError(f"{annotation!r} has no syntax; give it one with Annotated[..., ParameterSyntax(...)]")


def _list_syntax(item: ParameterSyntax) -> ParameterSyntax:
    def parse(p: AttributeParser) -> tuple[Any, ...]:
        values = [item.parse(p)] if item.is_next(p) else []
        while values and p.at(","):
            comma = p.start
            p.advance()
            if not item.is_next(p):  # the comma leads to the next parameter
                p.resume(comma)
                break
            values.append(item.parse(p))
        return tuple(values)

    def print_list(p: AttributePrinter, values: tuple[Any, ...]) -> None:
        for index, value in enumerate(values):
            p.write(", " if index else "")
            item.print(p, value)

    return ParameterSyntax(parse, print_list, item.is_next)
