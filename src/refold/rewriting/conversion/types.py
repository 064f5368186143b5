"""What types become in a conversion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, final

from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Type

TypeRule: TypeAlias = Callable[[Any], Type | Sequence[Type] | None]


@final
class TypeConverter:
    """Maps a type to any number of types. One that no rule takes stays, except for the types in a function type."""

    def __init__(self) -> None:
        self.rules: list[tuple[Any, TypeRule]] = []
        self._known: dict[Type, tuple[Type, ...]] = {}

    def add(self, accepted: Any, rule: TypeRule) -> None:
        """`rule` takes instances of `accepted`, a class or a union. It may return None to pass to earlier rules."""
        self.rules.append((accepted, rule))
        self._known.clear()

    def convert(self, type_: Type) -> tuple[Type, ...]:
        converted = self._known.get(type_)
        if converted is None:
            converted = self._apply_rules(type_)
            self._known[type_] = converted
        return converted

    def convert_all(self, types: Iterable[Type]) -> tuple[Type, ...]:
        return tuple([part for type_ in types for part in self.convert(type_)])

    def convert_signature(self, signature: FunctionType) -> FunctionType:
        return FunctionType(self.convert_all(signature.inputs), self.convert_all(signature.results))

    def are_legal(self, types: Iterable[Type]) -> bool:
        """Whether each of them stays as it is."""
        return all(self.convert(type_) == (type_,) for type_ in types)

    def _apply_rules(self, type_: Type) -> tuple[Type, ...]:
        for accepted, rule in self.rules[::-1]:
            result: Any = rule(type_) if isinstance(type_, accepted) else None
            if result is None:
                continue
            items: Any = result if isinstance(result, Sequence) else [result]
            parts: tuple[Any, ...] = tuple(items)
            if not all(isinstance(part, Type) for part in parts):
                raise TypeError(f"the type rule {rule.__name__} gave {result!r} for '{type_}', not types")
            return parts
        return (self.convert_signature(type_) if isinstance(type_, FunctionType) else type_,)
