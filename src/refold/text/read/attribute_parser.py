"""Reading types and attributes: the part of the parser that they use for their own syntax."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, TypeVar, final

from refold.ir.builtin.attributes import LocationAttr, OpaqueAttr, unit
from refold.ir.builtin.dense import Resource
from refold.ir.builtin.types import FunctionType, OpaqueType
from refold.ir.core.base import Attribute, Parametric, Type
from refold.ir.core.dialect import find_dialect
from refold.ir.core.locations import Location
from refold.text.formats.literals import from_source
from refold.text.formats.parameter_format import format_of
from refold.text.read.builtin_attributes import ATTRIBUTE_KEYWORDS, parse_builtin_attribute
from refold.text.read.builtin_types import parse_builtin_type, parse_dimensions, starts_builtin_type
from refold.text.read.lexer import BANG_NAME, FLOAT, HASH_NAME, INTEGER, STRING, SYMBOL_NAME, WORD, Lexer

T = TypeVar("T")
P = TypeVar("P", bound=Parametric)

_OPENERS: Final = "<([{"
_CLOSERS: Final = ">)]}"
_LONGEST_CACHED_TYPE: Final = 200
_LONGEST_CACHED_DICTIONARY: Final = 1000


class AttributeParser(Lexer):
    """`scratch` is for a dialect to keep state for the length of one parse."""

    def __init__(
        self, source: str | bytes, file: str = "-", first_line: int = 1, allow_unregistered: bool = False
    ) -> None:
        super().__init__(source, file, first_line)
        self.allow_unregistered = allow_unregistered
        self.type_aliases: dict[str, Type] = {}
        self.attribute_aliases: dict[str, Attribute] = {}
        self.location_aliases: dict[str, Location] = {}
        self.resources: dict[str, Resource] = {}
        self.external_resources: dict[str, dict[str, str | bool]] = {}
        self.distinct_attributes: dict[int, Attribute] = {}
        self.scratch: dict[object, Any] = {}
        self.types_by_spelling: dict[str, Type] = {}
        self.numbers: dict[tuple[str, Type], Attribute] = {}
        self._dictionaries: dict[str, dict[str, Attribute]] = {}
        self._symbol_classes: dict[str, Any] = {}
        self._symbol_depth = 0  # inside a dialect's type or attribute, text may mean something else

    @final
    def checked(self, position: int, build: Callable[[], T]) -> T:
        """The result of `build`. A ValueError from it, as from an invalid type, becomes an error at `position`."""
        try:
            return build()
        except ValueError as error:
            raise self.error(str(error), position) from None

    # Types

    @final
    def at_type(self) -> bool:
        return self.kind == BANG_NAME or self.token == "(" or (self.kind == WORD and starts_builtin_type(self.token))

    @final
    def type(self) -> Type:
        known = self.types_by_spelling.get(self.token)
        if known is not None:
            self.advance()
            return known
        start = self.start
        end = self._simple_type_end()
        spelling = self.text[start:end]
        known = self.types_by_spelling.get(spelling)
        if known is not None:
            self.resume(end)
            return known
        self.descend()
        try:
            parsed = self._dialect_type() if self.kind == BANG_NAME else parse_builtin_type(self)
        except ValueError as error:
            raise self.error(str(error), start) from None
        self.ascend()
        if self.previous_end == end and (spelling[0] != "!" or spelling[-1] == ">"):
            self.types_by_spelling[spelling] = parsed
        return parsed

    @final
    def _simple_type_end(self) -> int:
        """Where a type such as `memref<4xf32>` ends, if it is short and has no strings; else the token's end."""
        position, depth = self.end, 0
        limit = position + _LONGEST_CACHED_TYPE if self.char(position) == 60 else position
        while position < limit:
            c = self.char(position)
            position += 1
            if c == 60:
                depth += 1
            elif c == 62 and self.char(position - 2) != 45:
                depth -= 1
                if depth == 0:
                    return position
            elif c == 34 or c < 32:
                break
        return self.end

    @final
    def type_of(self, cls: Callable[..., P]) -> P:
        """A type that must be of class `cls`."""
        start = self.start
        parsed: P = self._of_class(self.type(), cls, start)
        return parsed

    @final
    def _of_class(self, parsed: Any, cls: Any, position: int) -> Any:
        if not isinstance(parsed, cls):
            raise self.error(f"expected {getattr(cls, '__name__', cls)}, but got '{parsed}'", position)
        return parsed

    @final
    def types(self) -> list[Type]:
        """One or more, with commas between them."""
        types = [self.type()]
        while self.accept(","):
            types.append(self.type())
        return types

    @final
    def colon_type(self) -> Type:
        self.expect(":")
        return self.type()

    @final
    def result_types(self) -> list[Type]:
        """What follows an arrow: one type, or any number in parentheses."""
        if not self.accept("("):
            return [self.type()]
        types = [] if self.token == ")" else self.types()
        self.expect(")")
        return types

    @final
    def arrow_types(self) -> list[Type]:
        """`-> types`, or nothing."""
        return self.result_types() if self.accept("->") else []

    @final
    def function_type(self) -> FunctionType:
        return self.type_of(FunctionType)

    @final
    def dimensions(self) -> list[int]:
        """`4x?x`: sizes that each end in an `x`."""
        return parse_dimensions(self)

    # Attributes

    @final
    def at_attribute(self) -> bool:
        kind, token = self.kind, self.token
        if kind in (HASH_NAME, INTEGER, FLOAT, STRING, SYMBOL_NAME) or token in ("[", "{", "-"):
            return True
        return token in ATTRIBUTE_KEYWORDS or self.at_type()

    @final
    def attribute(self, type_: Type | None = None) -> Attribute:
        """Any attribute. Given `type_`, a number or an elements attribute has that type, and does not spell it."""
        start = self.start
        self.descend()
        try:
            parsed = self._dialect_attribute(type_) if self.kind == HASH_NAME else parse_builtin_attribute(self, type_)
        except ValueError as error:
            raise self.error(str(error), start) from None
        self.ascend()
        return parsed

    @final
    def attribute_of(self, cls: Callable[..., P], type_: Type | None = None) -> P:
        """An attribute that must be of class `cls`."""
        start = self.start
        parsed: P = self._of_class(self.attribute(type_), cls, start)
        return parsed

    @final
    def attr_dict(self, keyword: bool = False) -> dict[str, Attribute]:
        """`{name = value, ...}`, or nothing. With `keyword`, the word `attributes` comes first."""
        entries: dict[str, Attribute] = {}
        if not (self.accept("attributes") if keyword else self.token == "{"):
            return entries
        opening = self.start
        end = self.text.find("}", opening, opening + _LONGEST_CACHED_DICTIONARY) + 1
        spelling = self.text[opening:end] if self._symbol_depth == 0 else ""
        known = self._dictionaries.get(spelling)
        if known is not None:
            self.skip_to(end)
            return known.copy()
        line = self.line
        self.expect("{")
        while self.token != "}":
            if entries and not self.accept(","):
                raise self.expected("',' or '}' in attribute dictionary")
            start = self.start
            if self.kind != WORD and self.kind != STRING:
                raise self.expected("attribute name")
            name = self.keyword_or_string()
            if not name:
                raise self.error("expected valid attribute name", start)
            if name in entries:
                raise self.error(f"duplicate key '{name}' in dictionary attribute", start)
            entries[name] = self.attribute() if self.accept("=") else unit
        if spelling and self.end == end and self.line == line:
            self._dictionaries[spelling] = entries.copy()
        self.advance()
        return entries

    # Types and attributes of dialects

    @final
    def stripped(self, cls: Any) -> Any:
        """An instance of a dialect's class of types or attributes, with or without its dialect and mnemonic."""
        start = self.start
        if self.kind == HASH_NAME and issubclass(cls, Attribute):
            return self._of_class(self.attribute(), cls, start)
        if self.kind == BANG_NAME and issubclass(cls, Type):
            return self._of_class(self.type(), cls, start)
        self.descend()
        parsed = self.checked(start, lambda: self._parameters(cls))
        self.ascend()
        return parsed

    @final
    def at_parameters(self, cls: Any) -> bool:
        """Whether the next token can start `stripped(cls)`."""
        return self.kind == HASH_NAME or format_of(cls).is_next(self)

    @final
    def _at_alias(self) -> bool:
        return "." not in self.token and self.char(self.end) != 60

    @final
    def _dialect_type(self) -> Type:
        if self._at_alias():
            if self.token not in self.type_aliases:
                raise self.error(f"undefined symbol alias id '{self.token[1:]}'")
            return self.type_aliases[self.advance()]
        parsed: Type | None = self._registered_symbol("type")
        return OpaqueType(*self._opaque_symbol()) if parsed is None else parsed

    @final
    def _dialect_attribute(self, type_: Type | None) -> Attribute:
        if self._at_alias():
            aliased = self.attribute_aliases.get(self.token)
            if aliased is not None:
                self.advance()
                return aliased
            if self.token not in self.location_aliases:
                raise self.error(f"undefined symbol alias id '{self.token[1:]}'")
            return LocationAttr(self.location_aliases[self.advance()])
        parsed: Attribute | None = self._registered_symbol("attribute")
        if parsed is not None:
            return parsed.replace(type=self.type()) if parsed.type_follows and self.accept(":") else parsed
        dialect, body = self._opaque_symbol()
        return OpaqueAttr(dialect, body, self.type() if self.accept(":") else type_)

    @final
    def _registered_symbol(self, noun: str) -> Any:
        """`!dialect.mnemonic...` or `!dialect<mnemonic...>`; None, with nothing consumed, if it is to stay opaque."""
        start, token = self.start, self.token
        cls = self._symbol_classes.get(token)
        if cls is not None:
            self.advance()
            return self._parameters(cls)
        name, dot, mnemonic = token[1:].partition(".")
        dialect = find_dialect(name)
        if dialect is None:
            if not self.allow_unregistered:
                raise self.error(
                    f"{noun} of unregistered dialect '{name}'; to keep it, use --allow-unregistered-dialect"
                )
            return None
        self.advance()
        if not dot:
            self.expect("<")
            mnemonic = self.advance()
        if mnemonic not in (dialect.types if noun == "type" else dialect.attributes):
            dialect.load_deferred()
        cls = dialect.types.get(mnemonic) if noun == "type" else dialect.attributes.get(mnemonic)
        if cls is None:
            if not (dialect.allows_unknown and self.allow_unregistered):
                raise self.error(f"unknown {noun} `{mnemonic}` in dialect `{name}`", start)
            self.resume(start)
            return None
        parsed = self._parameters(cls)
        if dot:
            self._symbol_classes[token] = cls
        else:
            self.expect(">")
        return parsed

    @final
    def _parameters(self, cls: Any) -> Any:
        self._symbol_depth += 1
        parsed = cls.parse(self)
        self._symbol_depth -= 1
        return parsed

    @final
    def _opaque_symbol(self) -> tuple[str, str]:
        name, dot, _ = self.token[1:].partition(".")
        if not (name[:1].isalpha() or name[:1] == "_") or "-" in name:
            raise self.error(f"invalid dialect namespace '{name}'")
        start = self.start + len(name) + 2
        end = self._balanced_end(self.end) if self.char(self.end) == 60 else self.end
        body = from_source(self.text[start : end if dot else end - 1])
        self.resume(end)
        return name, body

    @final
    def _balanced_end(self, position: int) -> int:
        """The position after the bracket that closes the one at `position`."""
        open_brackets: list[str] = []
        while True:
            if self.char(position) <= 0:
                raise self.error(f"unbalanced '{open_brackets[-1]}' character in pretty dialect name", position)
            c = self.text[position]
            position += 1
            if c == '"':
                position = self.string_end(position - 1)
            elif c == "-" and self.char(position) == 62:
                position += 1
            elif c in _OPENERS:
                open_brackets.append(c)
            elif c in _CLOSERS:
                if open_brackets[-1] != _OPENERS[_CLOSERS.index(c)]:
                    raise self.error(f"unbalanced '{open_brackets[-1]}' character in pretty dialect name", position - 1)
                open_brackets.pop()
                if not open_brackets:
                    return position
