"""Compiling the `syntax` of a dialect's type or attribute, and reading and writing its parameters by that."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, final

from refold.ir.declare.annotations import resolve_annotation
from refold.ir.support.parameter_numbers import converted, exact_key, number_class
from refold.text.formats.format_syntax import GROUP, LITERAL, VARIABLE, Node, Spacing, read_format
from refold.text.formats.parameters import parameter_syntax

if TYPE_CHECKING:
    from refold.text.read.attribute_parser import AttributeParser
    from refold.text.write.attribute_printer import AttributePrinter

_REQUIRED: Final = object()
_UNREAD: Final = object()


class _Part:
    def is_next(self, p: AttributeParser) -> bool:
        return False

    def is_present(self, item: Any) -> bool:
        return False

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        raise NotImplementedError

    def print(self, p: AttributePrinter, item: Any) -> None:
        raise NotImplementedError


@final
class _Literal(_Part):
    def __init__(self, token: str, printed: str) -> None:
        self.token = token.strip()
        self.printed = printed

    def is_next(self, p: AttributeParser) -> bool:
        return p.token == self.token

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        if self.token == "x" and p.token.startswith("x"):  # as in `4xf32`, which is not a token by itself
            p.resume(p.start + 1)
        elif self.token:
            p.expect(self.token)

    def print(self, p: AttributePrinter, item: Any) -> None:
        p.write(self.printed)


@final
class _Parameter(_Part):
    def __init__(self, cls: Any, name: str, is_qualified: bool) -> None:
        owner = next((base for base in cls.__mro__ if name in getattr(base, "__annotations__", ())), None)
        if owner is None or name not in cls.parameter_names:
            raise ValueError(f"${name} is not a parameter")
        self.name = name
        self.index: int = cls.parameter_names.index(name)
        self.key: str = cls.parameter_key(name)
        self.assignment = f"{self.key} = "
        self.default = cls.parameter_defaults.get(name, _REQUIRED)
        annotation = resolve_annotation(owner.__annotations__[name], owner)
        default = converted(self.default, float) if number_class(annotation) is float else self.default
        self.default_key = exact_key(default, False)  # -0.0 is not 0.0
        self.syntax = parameter_syntax(annotation, is_qualified)
        self.space = ""
        self.is_optional = False

    def is_next(self, p: AttributeParser) -> bool:
        return self.syntax.is_next(p)

    def is_present(self, item: Any) -> bool:
        return self.is_stated(item.parameters[self.index])

    def is_stated(self, value: Any) -> bool:
        if value is self.default:
            return False
        return self.default is None or self.default is _REQUIRED or bool(exact_key(value, False) != self.default_key)

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        if not self.is_optional or self.is_next(p):
            values[self.index] = self.syntax.parse(p)

    def print(self, p: AttributePrinter, item: Any) -> None:
        if not self.is_optional or self.is_present(item):
            p.write(self.space)
            self.syntax.print(p, item.parameters[self.index])


@final
class _List(_Part):
    """`params`, or with `has_keys` a `struct`: `key = value` in any order. Defaults are left out."""

    def __init__(self, parameters: list[_Parameter], has_keys: bool, space: str) -> None:
        self.parameters = parameters
        self.by_key = {parameter.key: parameter for parameter in parameters}
        self.has_keys = has_keys
        self.space = space

    def is_next(self, p: AttributeParser) -> bool:
        return p.token in self.by_key if self.has_keys else self.parameters[0].is_next(p)

    def is_present(self, item: Any) -> bool:
        return any(parameter.is_present(item) for parameter in self.parameters)

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        if not self.has_keys:
            for index, parameter in enumerate(self.parameters):
                if p.accept(",") if index else parameter.is_next(p):
                    parameter.parse(p, values)
            return
        while p.at_keyword():
            named = self.by_key.get(p.token)
            if named is None or values[named.index] is not _UNREAD:
                raise p.error(f"duplicate or unknown struct parameter name: {p.token}")
            p.advance()
            p.expect("=")
            named.parse(p, values)
            if not p.accept(","):
                return

    def print(self, p: AttributePrinter, item: Any) -> None:
        separator = self.space
        values: tuple[Any, ...] = item.parameters
        for parameter in self.parameters:
            if parameter.is_stated(values[parameter.index]):
                p.write(separator)
                if self.has_keys:
                    p.write(parameter.assignment)
                parameter.syntax.print(p, values[parameter.index])
                separator = ", "


@final
class _Custom(_Part):
    """As `custom<Name>(...)` in an op's syntax."""

    def __init__(self, directive: Any, names: list[str], references: list[str], cls: Any, space: str) -> None:
        self.directive = directive
        self.names = names
        self.references = references
        self.outputs = [name for name in names if name not in references]
        self.defaults = cls.parameter_defaults
        self.indices: dict[str, int] = {name: cls.parameter_names.index(name) for name in names}
        self.space = space

    def is_next(self, p: AttributeParser) -> bool:
        return bool(self.directive.is_next(p))

    def is_present(self, item: Any) -> bool:
        return any(getattr(item, name) != self.defaults.get(name, _REQUIRED) for name in self.outputs)

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        read = {name: values[index] for name, index in self.indices.items() if values[index] is not _UNREAD}
        result = self.directive.parse(p, *[read.get(name, self.defaults.get(name)) for name in self.references])
        for name, value in zip(self.outputs, [result] if len(self.outputs) == 1 else result or (), strict=True):
            values[self.indices[name]] = value

    def print(self, p: AttributePrinter, item: Any) -> None:
        p.write(self.space)
        self.directive.print(p, *[getattr(item, name) for name in self.names])


@final
class _Group(_Part):
    def __init__(self, first: list[_Part], second: list[_Part], anchors: list[_Part]) -> None:
        self.first = first
        self.second = second
        self.anchors = anchors

    def is_next(self, p: AttributeParser) -> bool:
        return _starts(self.first, p)

    def parse(self, p: AttributeParser, values: list[Any]) -> None:
        for part in self.first if self.is_next(p) else self.second:
            part.parse(p, values)

    def print(self, p: AttributePrinter, item: Any) -> None:
        is_present = any(anchor.is_present(item) for anchor in self.anchors)
        for part in self.first if is_present == (self.anchors[0] in self.first) else self.second:
            part.print(p, item)


def _starts(parts: list[_Part], p: AttributeParser) -> bool:
    for part in parts:
        if not isinstance(part, _Literal) or part.token:
            return part.is_next(p)
    return False


@final
class ParameterFormat:
    """A class with parameters and no `syntax` has them all between `<` and `>`."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        self._defaults: list[Any] = [cls.parameter_defaults.get(name, _REQUIRED) for name in cls.parameter_names]
        self._spacing = Spacing(False)
        self._spacing.after_punctuation = True
        self._in_group = False
        syntax = cls.assembly_format or ("`<` params `>`" if cls.parameter_names else "")
        try:
            self._parts = [self._part(node) for node in read_format(syntax)]
        except ValueError as error:
            raise TypeError(f"in the syntax of {cls.__name__}: {error}") from None

    def is_next(self, p: AttributeParser) -> bool:
        return _starts(self._parts, p)

    def parse(self, p: AttributeParser) -> Any:
        start = p.start
        values: list[Any] = [_UNREAD] * len(self._defaults)
        for part in self._parts:
            part.parse(p, values)
        for index, default in enumerate(self._defaults):
            if values[index] is _UNREAD:
                if default is _REQUIRED:
                    key = self.cls.parameter_key(self.cls.parameter_names[index])
                    raise p.error(f"missing required parameter: {key}", start)
                values[index] = default
        return self.cls(*values)

    def print(self, p: AttributePrinter, item: Any) -> None:
        for part in self._parts:
            part.print(p, item)

    def _part(self, node: Node) -> _Part:
        if node.kind == LITERAL:
            return _Literal(node.text, self._spacing.literal(node.text))
        if node.kind == GROUP:
            return self._group(node)
        space = self._spacing.element()
        if node.kind in ("params", "struct"):
            listed = node.arguments or [node]
            return _List([part for item in listed for part in self._parameters(item)], node.kind == "struct", space)
        if node.kind == "custom":
            return self._custom(node, space)
        parameter = self._parameters(node)[0]
        parameter.space = space
        parameter.is_optional = parameter.default is not _REQUIRED and not self._in_group
        return parameter

    def _group(self, node: Node) -> _Part:
        outer = self._in_group
        self._in_group = True
        parts = [self._part(inner) for inner in node.arguments]
        self._in_group = outer
        anchors = [part for part, inner in zip(parts, node.arguments, strict=True) if inner.has_anchor()]
        return _Group(parts[: len(node.lists[0])], parts[len(node.lists[0]) :], anchors)

    def _parameters(self, node: Node) -> list[_Parameter]:
        is_qualified = node.kind == "qualified"
        node = node.arguments[0] if is_qualified else node
        if node.kind not in ("params", VARIABLE):
            raise ValueError(f"'{node.kind}' cannot stand here")
        names = self.cls.parameter_names if node.kind == "params" else [node.text]
        return [_Parameter(self.cls, name, is_qualified) for name in names]

    def _custom(self, node: Node, space: str) -> _Part:
        directive = next((known for known in self.cls.custom_directives if known.__name__ == node.text), None)
        if directive is None:
            raise ValueError(f"custom<{node.text}> is not among the class's custom=[...]")
        names = [inner.arguments[0].text if inner.kind == "ref" else inner.text for inner in node.arguments]
        references = [inner.arguments[0].text for inner in node.arguments if inner.kind == "ref"]
        return _Custom(directive, names, references, self.cls, space)


_formats: Final[dict[object, ParameterFormat]] = {}


def format_of(cls: Any) -> ParameterFormat:
    found = _formats.get(cls)
    if found is None:
        found = _formats[cls] = ParameterFormat(cls)
    return found


def parse_parameters(cls: Any, p: AttributeParser) -> Any:
    return format_of(cls).parse(p)


def print_parameters(item: Any, p: AttributePrinter) -> None:
    format_of(type(item)).print(p, item)
