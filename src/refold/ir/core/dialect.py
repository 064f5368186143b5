"""Dialects, and finding them by name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from refold.ir.support import registry
from refold.ir.support.loading import load, load_if_present

_TOPIC_KEYWORDS = "rules", "memory_slots", "interpretation", "bytecode"

Materializer = TypeVar("Materializer", bound=Callable[[Any, Any], object])


class Dialect:
    """A namespace of ops, types and attributes. Creating one registers it.

    `models` names the module with its rules and its models of interfaces, which is imported on first use. If that is a
    package, each submodule waits for its own first use: `rules`, `bytecode`, or an interface's `models_topic`.
    `rules`, `memory_slots`, `interpretation` and `bytecode` each name the module of one such topic.
    With `allows_unknown`, undeclared ops and attributes of the dialect pass through as unregistered ones do.
    """

    def __init__(
        self,
        name: str,
        *,
        models: str | None = None,
        allows_unknown: bool = False,
        rules: str | None = None,
        memory_slots: str | None = None,
        interpretation: str | None = None,
        bytecode: str | None = None,
    ) -> None:
        self.name = name
        self.allows_unknown = allows_unknown
        self.declared_ops: registry.Table[str, Any] = registry.Table("op")  # so far
        self.types: registry.Table[str, Any] = registry.Table("type")
        self.attributes: registry.Table[str, Any] = registry.Table("attribute")
        self.materialize: Callable[[Any, Any], Any] | None = None
        self.is_built_in = registry.Site.of_caller().is_built_in
        self._models = [] if models is None else [models]
        self.rules, self.memory_slots = rules, memory_slots
        self.interpretation, self.bytecode = interpretation, bytecode
        self._loaded: dict[str, list[ModuleType]] = {}
        self._deferred: list[str] = []
        self._deferred_rules: list[str] = []
        registry.dialects.declare(name, self)

    def __truediv__(self, mnemonic: str) -> QualifiedName:
        """The `name` of one of its ops, types or attributes."""
        return QualifiedName(self, mnemonic)

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"

    @property
    def ops(self) -> dict[str, Any]:
        """The definition of each op, by its full name."""
        self.load_deferred()
        return self.declared_ops

    def load_deferred(self) -> None:
        """Complete `declared_ops`, `types` and `attributes`."""
        for module in self._deferred:
            import_module(module)

    def find_op(self, name: str) -> Any:
        """The definition of the op with this full name, or None."""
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

    def add_models(self, module: str) -> None:
        """Name one more module like `models`, as a plugin does for the ops of a dialect that is not its own."""
        self._models.append(module)
        self._loaded.clear()

        def withdraw() -> None:
            self._models.remove(module)
            self._loaded.clear()

        registry.record_change(withdraw)

    def load_models(self, topic: str) -> list[ModuleType]:
        """Import, and give, the modules that may say something on a topic."""
        if topic not in self._loaded:
            named = vars(self)[topic] if topic in _TOPIC_KEYWORDS else None
            found = [load_if_present(package, topic) or load(package) for package in self._models]
            self._loaded[topic] = found if named is None else [load(named), *found]
        return self._loaded[topic]

    def rule_modules(self, definition: Any = None) -> list[str]:
        """The modules with rules for one of its ops; given none, for those that are not deferred."""
        is_deferred = definition is not None and definition.cls.__module__ in self._deferred
        return [module.__name__ for module in self.load_models("rules")] + (self._deferred_rules if is_deferred else [])

    def materializer(self, function: Materializer) -> Materializer:
        """Decorates the function `(attribute, type)` that makes a constant op, of any dialect, or gives None.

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

    def declare(self, table: registry.Table[str, Any], key: str, item: object) -> None:
        """Enter an op, a type or an attribute of this name in one of the dialect's tables."""
        table.declare(key, item, f"'{self}'", self.dialect.load_deferred if self.dialect.is_built_in else None)


def require_qualified(name: object, cls: type) -> None:
    if name is not None and not isinstance(name, QualifiedName):
        prefix, _, mnemonic = str(name).rpartition(".")
        raise TypeError(
            f"the name of {cls.__name__} is {name!r}, but must come from its dialect: "
            f'write dialect = Dialect("{prefix or "..."}"), and name=dialect / "{mnemonic}"'
        )


def find_dialect(name: str) -> Dialect | None:
    """The dialect that text means by this name, imported if need be."""
    return registry.dialects.find(name)


def loaded_dialects() -> list[Dialect]:
    return list(registry.dialects.values())


def dialect_names() -> list[str]:
    return registry.dialects.names()
