"""Writing types, attributes and locations: the part of the printer that they use for their own syntax."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from refold.ir.builtin.attributes import LocationAttr, unit
from refold.ir.builtin.dense import Resource
from refold.ir.builtin.types import FunctionType, NoneType
from refold.ir.core.base import Attribute, Parametric, Type, type_of
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import UNKNOWN_LOCATION, FileLineColLoc, Location
from refold.text.formats.literals import integer_text, keyword_or_quoted, quoted, symbol_text
from refold.text.read.alias_limits import MAX_EXPANDED_PARTS
from refold.text.write.aliases import Alias, Aliases
from refold.text.write.builtin_printer import print_builtin, print_location, print_untyped
from refold.text.write.options import PrintOptions

_CACHED_LEVELS: Final = 4
_NO_ALIASES: Final[list[Alias]] = []


@final
class _Rendered:
    """The text of a type or an attribute, the aliases in it, and how deep they lie (0 for none)."""

    def __init__(self, text: str, aliases: list[Alias], depth: int) -> None:
        self.text = text
        self.aliases = aliases
        self.depth = depth


class AttributePrinter:
    """What the `print` of a type or an attribute writes with."""

    def __init__(self, options: PrintOptions) -> None:
        self.options = options
        self.out: list[str] = []
        self.aliases = Aliases(options.pretty_locations)
        self.resources: dict[Resource, str] = {}
        self.resource_keys: set[str] = set()
        self.defines_aliases = True  # off where text may use an alias but does not call for one
        self._has_aliases = not options.local_scope
        self._writes_plain_places = self._has_aliases and not options.pretty_locations
        self._rendered: dict[object, _Rendered] = {}
        self._strings: dict[str, str] = {}
        self._keywords: dict[str, str] = {}
        self._inner_aliases: list[Alias] | None = None  # not None inside a type or an attribute
        self._inner_depth = 0
        self._nesting = 0

    @final
    def write(self, text: str) -> None:
        self.out.append(text)

    def emit(self, *items: Any) -> None:
        """Write each item as its kind is written: text as it is, and a list or tuple with commas."""
        for item in items:
            self.emit_one(item)

    def emit_one(self, item: Any) -> None:
        if isinstance(item, str):
            self.out.append(item)
        elif isinstance(item, Type):
            self.type(item)
        elif isinstance(item, Attribute):
            self.attribute(item)
        elif isinstance(item, int):
            self.write(str(item).lower() if isinstance(item, bool) else integer_text(item))
        elif isinstance(item, (list, tuple)):
            for index, element in enumerate(item):
                if index:
                    self.write(", ")
                self.emit_one(element)
        else:
            raise TypeError(f"cannot print {item!r}")

    @final
    def string(self, value: str) -> None:
        text = self._strings.get(value)
        if text is None:
            text = self._strings[value] = quoted(value)
        self.out.append(text)

    @final
    def keyword_or_string(self, value: str) -> None:
        text = self._keywords.get(value)
        if text is None:
            text = self._keywords[value] = keyword_or_quoted(value)
        self.out.append(text)

    @final
    def symbol_name(self, name: str) -> None:
        self.write(symbol_text(name))

    # Types

    @final
    def type(self, type_: Type) -> None:
        self._reference(type_, False)

    @final
    def types(self, types: Sequence[Type]) -> None:
        for index, type_ in enumerate(types):
            if index:
                self.write(", ")
            self.type(type_)

    @final
    def result_types(self, types: Sequence[Type]) -> None:
        """What follows an arrow: one type, or any number in parentheses."""
        if len(types) == 1 and not isinstance(types[0], FunctionType):
            self.type(types[0])
        else:
            self.write("(")
            self.types(types)
            self.write(")")

    @final
    def arrow_types(self, types: Sequence[Type]) -> None:
        """` -> types`, or nothing for none."""
        if types:
            self.write(" -> ")
            self.result_types(types)

    @final
    def function_type(self, inputs: Sequence[Type], results: Sequence[Type]) -> None:
        self.write("(")
        self.types(inputs)
        self.write(") -> ")
        self.result_types(results)

    # Attributes

    @final
    def attribute(self, attribute: Attribute) -> None:
        self._reference(attribute, False)

    @final
    def attribute_without_type(self, attribute: Attribute) -> None:
        if not print_untyped(self, attribute):
            self.attribute(attribute)

    @final
    def dictionary(self, entries: Mapping[str, Attribute]) -> None:
        self.write("{")
        for index, name in enumerate(sorted(entries)):
            if index:
                self.write(", ")
            self.keyword_or_string(name)
            value = entries[name]
            if value is not unit:
                self.write(" = ")
                self.attribute(value)
        self.write("}")

    @final
    def stripped(self, item: Parametric) -> None:
        """A dialect's type or attribute without its dialect and mnemonic, unless it has an alias or nothing else."""
        if self._has_aliases and item.alias_name() is not None:
            self._reference(item, False)
            return
        mark, outer_depth = len(self.out), self._inner_depth
        self._inner_depth = 0
        item.print(self)
        self._inner_depth = max(outer_depth, self._inner_depth + 1 if self._inner_depth else 0)
        if not any(self.out[mark:]):
            self._reference(item, False)

    @final
    def location(self, location: Location, deferred: bool = False) -> None:
        """What stands inside `loc(...)`. A `deferred` location's alias may be defined after the IR."""
        self._reference(location, deferred)

    @final
    def reserve_aliases(self, item: Parametric | Location, deferred: bool = False) -> None:
        """Count `item` as used here for the numbering of aliases, and write nothing."""
        self.reserved(item, deferred)

    @final
    def reserved(self, item: Parametric | Location, deferred: bool) -> str:
        """`reserve_aliases`, which returns the text for the item; empty where there are no aliases."""
        if not self._has_aliases:
            return ""
        rendered = self._render(item)
        for alias in rendered.aliases:
            self.aliases.use(alias, deferred)
        return rendered.text

    # Rendering

    @final
    def _reference(self, item: Any, deferred: bool) -> None:
        rendered = self._rendered.get(item)
        if rendered is None:
            if self._inner_aliases is not None and self._is_written_inline(item):
                self._write_inline(item)  # caching every level of a deep type would take quadratic space
                return
            rendered = self._render(item)
        self.out.append(rendered.text)
        if rendered.depth == 0:
            return
        if self._inner_aliases is not None:
            self._inner_aliases.extend(rendered.aliases)
            self._inner_depth = max(self._inner_depth, rendered.depth)
        elif self.defines_aliases:
            for alias in rendered.aliases:
                self.aliases.use(alias, deferred)

    @final
    def _is_written_inline(self, item: Any) -> bool:
        if self._has_aliases and self._nesting < _CACHED_LEVELS:
            return False
        return self._alias_stem(item) is None

    @final
    def _write_inline(self, item: Any) -> None:
        if not self._has_aliases and len(self.out) > MAX_EXPANDED_PARTS:
            raise DiagnosticError(UNKNOWN_LOCATION, "an attribute or a location is too large to print without aliases")
        outer_depth = self._inner_depth
        self._inner_depth = 0
        self._write_body(item)
        self._inner_depth = max(outer_depth, self._inner_depth + 1 if self._inner_depth else 0)

    @final
    def _alias_stem(self, item: Any) -> str | None:
        if not self._has_aliases:
            return None
        if isinstance(item, Location) or isinstance(item, LocationAttr):  # noqa: SIM101 (the first is a native test)
            return "#loc"
        name = item.alias_name()
        return None if name is None else ("!" if isinstance(item, Type) else "#") + name

    @final
    def _render(self, item: Any) -> _Rendered:
        rendered = self._rendered.get(item)
        if rendered is not None:
            return rendered
        if self._writes_plain_places and isinstance(item, FileLineColLoc) and item.end_column < 0:  # most items are
            self.string(item.file)
            place = self.aliases.add("#loc", f"{self.out.pop()}:{item.line}:{item.column}", _NO_ALIASES, 1)
            rendered = _Rendered(place.marker, [place], 1)
        elif self._has_aliases and not isinstance(item, Location) and isinstance(item, LocationAttr):
            inner = self._render(item.location)
            rendered = _Rendered(inner.aliases[0].attribute_marker, inner.aliases, inner.depth)
        else:
            rendered = self._render_body(item)
            stem = self._alias_stem(item)
            if stem is not None:
                alias = self.aliases.add(stem, rendered.text, rendered.aliases, max(rendered.depth, 1))
                rendered.text = alias.marker
                rendered.aliases = [alias]
                rendered.depth = alias.depth
        self._rendered[item] = rendered
        return rendered

    @final
    def _render_body(self, item: Any) -> _Rendered:
        out, outer_aliases, outer_depth = self.out, self._inner_aliases, self._inner_depth
        aliases: list[Alias] = []
        self.out = []
        self._inner_aliases = aliases
        self._inner_depth = 0
        self._nesting += 1
        self._write_inline(item)
        self._nesting -= 1
        rendered = _Rendered("".join(self.out), aliases, self._inner_depth)
        self.out = out
        self._inner_aliases = outer_aliases
        self._inner_depth = outer_depth
        return rendered

    @final
    def _write_body(self, item: Any) -> None:
        if isinstance(item, Location):
            print_location(self, item)
        elif item.qualified_name is None:
            print_builtin(self, item)
        else:
            mark = len(self.out)
            self.write("")
            item.print(self)
            place, last = mark, self.out[-1]
            while place + 1 < len(self.out) and not self.out[place]:
                place += 1
            first = self.out[place]
            dialect, mnemonic = item.qualified_name.dialect, item.qualified_name.mnemonic
            sigil = "!" if isinstance(item, Type) else "#"
            if not first or (first[0] == "<" and (last or "".join(self.out[mark:]))[-1] == ">"):
                self.out[mark] = f"{sigil}{dialect.name}.{mnemonic}"
            else:
                self.out[mark] = f"{sigil}{dialect.name}<{mnemonic}{'' if first[0] in ' <([{' else ' '}"
                self.write(">")
            if isinstance(item, Attribute) and item.type_follows and not isinstance(type_of(item), NoneType):
                self.emit(" : ", type_of(item))
