"""Dialects, and the registry that finds them by name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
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
        self.declared_ops: dict[str, OpDefinition] = {}  # so far
        self._deferred: list[str] = []
        self._deferred_rules: list[str] = []
        self.types: dict[str, type[Type]] = {}
        self.attributes: dict[str, type[Attribute]] = {}
        self.materialize: Materializer | None = None
        _dialects[name] = self

    def __truediv__(self, mnemonic: str) -> QualifiedName:
        return QualifiedName(self, mnemonic)

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"

    @property
    def ops(self) -> dict[str, OpDefinition]:
        """All ops, by name."""
        self.load_deferred()
        return self.declared_ops

    def load_deferred(self) -> None:
        """Complete `declared_ops`, `types` and `attributes`."""
        for module in self._deferred:
            import_module(module)

    def find_op(self, name: str) -> OpDefinition | None:
        found = self.declared_ops.get(name)
        return found if found is not None and found.cls.__module__ not in self._deferred else self.ops.get(name)

    def defer(self, package: str, modules: Sequence[str], rules: Sequence[str] = ()) -> Callable[[str], object]:
        """Import these modules of `package` only once one of their ops or classes is asked for, to start faster.

        All patterns of the modules `rules` must be rooted at their ops. Returns a `__getattr__` for the package.
        """
        self._deferred = [f"{package}.{module}" for module in modules]
        self._deferred_rules = [f"{package}.{module}" for module in rules]

        def find_class(name: str) -> object:
            if name in sys.modules[package].__all__:
                for module in map(import_module, self._deferred):
                    if name in vars(module):
                        return vars(sys.modules[package]).setdefault(name, vars(module)[name])
            raise AttributeError(f"module '{package}' has no attribute '{name}'")

        return find_class

    def rule_modules(self, definition: OpDefinition | None = None) -> list[str]:
        """The modules with rules for one of its ops; given none, for those that are not deferred."""
        is_deferred = definition is not None and definition.cls.__module__ in self._deferred
        return ([] if self.rules is None else [self.rules]) + (self._deferred_rules if is_deferred else [])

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
