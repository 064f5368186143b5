"""Dialects, and the registry that finds them by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from refold.ir.loading import load

if TYPE_CHECKING:
    from refold.ir.base import Attribute, Type
    from refold.ir.core import Operation
    from refold.ir.definition import OpDefinition

    Materializer = Callable[[Attribute, Type], Operation | None]

_dialects: Final[dict[str, Dialect]] = {}
_modules: Final[dict[str, str]] = {}


class Dialect:
    """A namespace of ops, types and attributes. Creating one registers it.

    These name modules, each imported when it is first needed: `rules` has folds and canonicalizations, `memory_slots`
    tells --mem2reg and --sroa about the ops, `interpretation` tells the interpreter, and `bytecode` has an `ENCODING`
    for what bytecode needs beyond the declarations.
    With `allows_unknown`, undeclared ops and attributes of the dialect pass through as unregistered ones do.
    """

    def __init__(
        self,
        name: str,
        *,
        rules: str | None = None,
        memory_slots: str | None = None,
        interpretation: str | None = None,
        bytecode: str | None = None,
        allows_unknown: bool = False,
    ) -> None:
        self.name = name
        self.rules = rules
        self.memory_slots = memory_slots
        self.bytecode = bytecode
        self.interpretation = interpretation
        self.allows_unknown = allows_unknown
        self.ops: dict[str, OpDefinition] = {}
        self.types: dict[str, type[Type]] = {}
        self.attributes: dict[str, type[Attribute]] = {}
        self.materialize: Materializer | None = None
        _dialects[name] = self

    def __truediv__(self, mnemonic: str) -> QualifiedName:
        return QualifiedName(self, mnemonic)

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"

    def materializer(self, function: Materializer) -> Materializer:
        """Decorates the function that makes a constant op, of any dialect, for a value and a type.

        A dialect that has none uses its own `ConstantLike` op.
        """
        self.materialize = function
        return function


class QualifiedName:
    """What `dialect / "mnemonic"` gives."""

    def __init__(self, dialect: Dialect, mnemonic: str) -> None:
        self.dialect = dialect
        self.mnemonic = mnemonic

    def __str__(self) -> str:
        return f"{self.dialect.name}.{self.mnemonic}"


def register_dialect(name: str, module: str) -> None:
    """Promise that importing `module` defines the dialect `name`."""
    _modules[name] = module


def find_dialect(name: str) -> Dialect | None:
    if name in _modules:  # even if it is known: another thread may be halfway through it
        load(_modules[name])
    return _dialects.get(name)


def loaded_dialects() -> list[Dialect]:
    return list(_dialects.values())


def dialect_names() -> list[str]:
    return sorted({*_dialects, *_modules})
