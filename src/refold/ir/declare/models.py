"""Finding the implementation of an interface for an op, a type, an attribute or a dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final

from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Operation
from refold.ir.support import registry
from refold.ir.support.loading import load, load_if_present

Condition = Callable[[Any], object]
_Entry = tuple[Any, Condition | None]  # a class of models, or None for a subject that is its own

_resolved: Final[dict[tuple[Any, object], list[_Entry]]] = {}
_resolved_at = 0


def model_of(interface: Any, subject: object) -> Any:
    for model_class, when in _entries(interface, subject):
        if model_class is None:
            return subject
        if when is None or when(subject):
            model = model_class.__new__(model_class)
            model.op = subject
            return model
    return None


def models_among(interface: Any, ops: Sequence[Operation]) -> list[Any]:
    is_possible: dict[object, bool] = {}
    models = []
    for op in ops:
        if op.definition not in is_possible:
            is_possible[op.definition] = bool(_entries(interface, op))
        if is_possible[op.definition] and (model := model_of(interface, op)) is not None:
            models.append(model)
    return models


def has_one_model(interface: Any, op: Operation) -> bool:
    """Whether all ops of this kind have the same class of model."""
    entries = _entries(interface, op)
    return bool(entries) and entries[0][1] is None


def _dialects_of(subject: object) -> list[Dialect]:
    """A class has the models of its bases, which may be in other dialects."""
    if not isinstance(subject, type):
        return [subject] if isinstance(subject, Dialect) else []
    names = [vars(base).get("op_definition") or vars(base).get("qualified_name") for base in subject.__mro__]
    return [name.dialect for name in names if name is not None]


def load_models(interface: Any, subject: object) -> None:
    if interface.models_home:
        load(interface.models_home)
    for dialect in _dialects_of(subject):
        dialect.load_models(interface.models_topic)
        if interface.models_home and dialect.is_built_in:
            load_if_present(interface.models_home, dialect.name)


def _entries(interface: Any, subject: Any) -> list[_Entry]:
    """The implementations that may hold for the subject, most specific first."""
    global _resolved_at
    kind: Any = subject if isinstance(subject, Dialect) else type(subject)
    if kind is Operation:  # there is no end to unregistered ops, so they are not remembered
        return [entry] if (entry := registry.models.get((interface, subject.name))) else []
    entries = _resolved.get((interface, kind)) if _resolved_at == registry.changes else None
    if entries is None:
        load_models(interface, kind)
        entries = _resolve(interface, kind, subject.name if isinstance(subject, Operation) else None)
        if _resolved_at != registry.changes:
            _resolved.clear()
            _resolved_at = registry.changes
        _resolved[interface, kind] = entries
    return entries


def _resolve(interface: Any, kind: Any, name: str | None) -> list[_Entry]:
    inherits = isinstance(kind, type) and interface.is_inherited_by(kind)
    root = next(base for base in reversed(interface.__mro__) if "models_topic" in vars(base))
    methods = {method for method in dir(interface) if not hasattr(root, method)}
    entries: list[_Entry] = []
    for key in (name, *kind.__mro__) if isinstance(kind, type) else (kind,):
        if entry := registry.models.get((interface, key)):
            entries.append(entry)
        if inherits and isinstance(key, type) and (key is interface or not methods.isdisjoint(vars(key))):
            return [*entries, (None, None)]
    return entries
