"""Enumerations for properties and parameters. A member's name is its spelling, less a trailing underscore."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from refold.ir.builtin.types import IntegerType, i64
from refold.ir.core.base import Attribute
from refold.ir.core.dialect import QualifiedName

E = TypeVar("E", bound=type[enum.Enum])


class EnumSyntax:
    """How the members of one `enum.Enum` or `enum.Flag` class are spelled and stored."""

    def __init__(self, cls: type[enum.Enum], spellings: Mapping[str, str] | None = None) -> None:
        self.cls = cls
        self.members = {(spellings or {}).get(name, name.removesuffix("_")): m for name, m in cls.__members__.items()}
        self.spellings = {member: spelling for spelling, member in reversed(self.members.items())}
        self._names: dict[object, list[str]] = {}
        self.separator = ", "
        self.storage = i64
        self.attribute: type[Attribute] | None = None

    def is_next(self, p: Any) -> bool:
        return p.token.strip('"') in self.members

    def parse(self, p: Any) -> Any:
        member: Any = self._parse_member(p)
        while isinstance(member, enum.Flag) and p.accept(self.separator.strip()):
            member |= self._parse_member(p)
        return member

    def _parse_member(self, p: Any) -> Any:
        if not self.is_next(p):
            raise p.error(f"expected one of: {', '.join(self.members)}")
        return self.members[p.advance().strip('"')]

    def print(self, p: Any, member: Any) -> None:
        names = self._names.get(member._value_)  # a member is slow to hash
        if names is None:
            names = self._names[member._value_] = self._names_of(member)
        for index, name in enumerate(names):
            p.write(self.separator if index else "")
            p.keyword_or_string(name)

    def _names_of(self, member: Any) -> list[str]:
        if member in self.spellings:
            return [self.spellings[member]]
        names, left = [], member
        for group in sorted(self.spellings, key=lambda flag: (flag.value.bit_count() == 1, flag.value)):  # groups first
            if group.value and group in left:
                names.append(self.spellings[group])
                left ^= group
        return names


_syntaxes: dict[type[enum.Enum], EnumSyntax] = {}


def enum_syntax(cls: type[enum.Enum]) -> EnumSyntax:
    """How the members of an enumeration are written and stored."""
    if cls not in _syntaxes:
        _syntaxes[cls] = EnumSyntax(cls)
    return _syntaxes[cls]


def enumeration(
    name: QualifiedName | None = None,
    *,
    syntax: str = "`<` $value `>`",
    storage: IntegerType = i64,
    separator: str = ", ",
    spellings: Mapping[str, str] | None = None,
) -> Callable[[E], E]:
    """Decorates an enum that is not simply stored as an `i64`.

    With a `name`, it is stored in a dialect attribute of that name and `syntax`, whose field is `value`;
    otherwise in an integer of type `storage`. `separator` stands between flags. `spellings` renames members.
    """

    def declare(cls: E) -> E:
        described = _syntaxes[cls] = EnumSyntax(cls, spellings)
        described.storage, described.separator = storage, separator
        if name is not None:
            body: dict[str, Any] = {"__annotations__": {"value": cls}, "__module__": cls.__module__}
            body["__doc__"] = cls.__doc__
            body["normalize"] = staticmethod(lambda value: (cls(value),))  # raises for what is no member
            described.attribute = type(f"{cls.__name__}Attr", (Attribute,), body, name=name, syntax=syntax)
        return cls

    return declare
