"""Interfaces: the one way to attach behaviour to ops, types, attributes and dialects, from inside or from outside."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, ClassVar, Self, TypeVar

from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Operation
from refold.ir.declare.declaration import graft
from refold.ir.support import registry
from refold.ir.support.loading import load, load_if_present
from refold.ir.support.misuse import warn_of_misuse

Model = TypeVar("Model", bound=Callable[..., Any])
Condition = Callable[[Any], object]
_Entry = tuple[Any, Condition | None]  # a class of models, or None for a subject that is its own

_resolved: dict[tuple[type, object], list[_Entry]] = {}
_resolved_at = 0


class _Itself:
    """A model keeps its subject in its `__dict__`, which goes before this."""

    def __get__(self, model: object, owner: object = None) -> Any:
        return model


class Interface:
    """A contract: subclass this, and mark with `abc.abstractmethod` the methods that every implementation must have.

    An op, a type or an attribute implements it by inheritance, or from outside through `implements`. Methods reach
    what they describe as `self.op`, in both cases. Callers get the implementation from `model_of`.

    `models_topic` names the submodule of a dialect's `models` package that is imported on first use. `models_home`
    is a package of the interface's own, which is imported then too, with its submodule of the dialect's name.
    """

    models_topic: ClassVar[str] = ""
    models_home: ClassVar[str] = ""
    op: Any = _Itself()

    @classmethod
    def model_of(cls, subject: object) -> Self | None:
        """The implementation for an op, a type, an attribute or a dialect; None if it has none."""
        for model_class, when in _entries(cls, subject):
            if model_class is None:
                return subject  # type: ignore[return-value]
            if when is None or when(subject):
                model: Self = model_class.__new__(model_class)
                model.op = subject
                return model
        return None

    @classmethod
    def models_among(cls, ops: Sequence[Operation]) -> list[Self]:
        """The implementations for those of `ops` that have one. This is far quicker than `model_of` on each."""
        kinds = {op.definition: op for op in ops}
        possible = {kind for kind, op in kinds.items() if _entries(cls, op)}
        return [model for op in ops if op.definition in possible and (model := cls.model_of(op)) is not None]

    @classmethod
    def is_inherited_by(cls, subject_class: type) -> bool:
        """Whether the class is its own implementation."""
        return issubclass(subject_class, cls)

    @classmethod
    def require_methods(cls) -> None:
        """Check an op, a type or an attribute that inherits interfaces. An abstract op is still of use in part."""
        for name in missing_methods(cls):
            interface = next(base for base in cls.__mro__ if name in vars(base))
            message = f"{cls.__name__} implements {interface.__name__}, but lacks {name}"
            if not issubclass(interface, Operation):
                raise TypeError(message)
            warn_of_misuse(message)


def implements(
    interface: type[Any], *subjects: type | Dialect | str, when: Condition | None = None
) -> Callable[[Model], Model]:
    """Decorates the model of an interface for these classes and their subclasses, dialects, or ops named in full.

    A model is a class with the interface's methods. For an interface that requires one method, it may be a function
    that takes the op in the place of `self`. With `when`, it is the model only of the ops for which that holds.
    """
    if not (isinstance(interface, type) and issubclass(interface, Interface)) or not subjects:
        raise TypeError(f"write implements(AnInterface, AnOpClass); {interface!r} and {list(subjects)} are not those")

    def register(model: Model) -> Model:
        model_class = _as_class(interface, model)
        if missing := missing_methods(model_class):
            raise TypeError(f"{model.__name__} implements {interface.__name__}, but lacks {', '.join(missing)}")
        for subject in subjects:
            if not isinstance(subject, type | Dialect | str):
                raise TypeError(f"{model.__name__} must be the model of a class, a dialect or a name, not {subject!r}")
            if issubclass(interface, Operation):
                _graft(model_class, subject, when)
                continue
            label = f"of {interface.__name__} for {getattr(subject, '__name__', subject)}"
            for base in _interfaces_in(interface):
                registry.models.declare((base, subject), (model_class, when), label, partial(_load, base, subject))
        return model

    return register


def missing_methods(cls: type) -> list[str]:
    """The abstract methods of its interfaces that a class has not defined."""
    interfaces: list[Any] = _interfaces_in(cls)
    names = {name: None for base in interfaces for name in _abstract_methods(base)}
    return [name for name in names if _is_abstract(getattr(cls, name))]


@lru_cache(maxsize=256)
def _abstract_methods(interface: Any) -> list[str]:
    return [name for name, member in vars(interface).items() if _is_abstract(member)]


def _is_abstract(member: object) -> bool:
    return getattr(member, "__isabstractmethod__", False) is True


def _interfaces_in(cls: type) -> list[type[Interface]]:
    return [base for base in cls.__mro__ if issubclass(base, Interface) and base is not Interface]


def _as_class(interface: type[Interface], model: Any) -> type:
    if isinstance(model, type):
        return model if issubclass(model, interface) else type(model.__name__, (model, interface), {})
    methods = missing_methods(interface) or [name for name in vars(interface) if not name.startswith(("_", "models_"))]
    if len(methods) != 1:
        raise TypeError(f"{model.__name__} must be a class: {interface.__name__} needs {', '.join(methods)}")
    is_property = isinstance(getattr(interface, methods[0]), property)
    member = property(lambda self: model(self.op) if is_property else partial(model, self.op))
    return type(model.__name__, (interface,), {methods[0]: member})


def _graft(model_class: Any, subject: Any, when: Condition | None) -> None:
    """Passes know an abstract op, such as a loop, by its class. So its model becomes a base of the op's class."""
    if when is not None or not (isinstance(subject, type) and issubclass(subject, Operation)):
        raise TypeError(f"{model_class.__name__} describes the structure of an op, so it takes only whole op classes")
    graft(model_class, subject)


def _dialects_of(subject: object) -> list[Dialect]:
    """A class has the models of its bases, which may be in other dialects."""
    if not isinstance(subject, type):
        return [subject] if isinstance(subject, Dialect) else []
    names = [vars(base).get("op_definition") or vars(base).get("qualified_name") for base in subject.__mro__]
    return [name.dialect for name in names if name is not None]


def _load(interface: type[Interface], subject: object) -> None:
    if interface.models_home:
        load(interface.models_home)
    for dialect in _dialects_of(subject):
        dialect.load_models(interface.models_topic)
        if interface.models_home and dialect.is_built_in:
            load_if_present(interface.models_home, dialect.name)


def _entries(interface: type[Interface], subject: Any) -> list[_Entry]:
    """The implementations that may hold for the subject, most specific first."""
    global _resolved_at
    kind = subject if isinstance(subject, Dialect) else type(subject)
    if kind is Operation:  # there is no end to unregistered ops, so they are not remembered
        return [entry] if (entry := registry.models.get((interface, subject.name))) else []
    entries = _resolved.get((interface, kind)) if _resolved_at == registry.changes else None
    if entries is None:
        _load(interface, kind)
        entries = _resolve(interface, kind, subject.name if isinstance(subject, Operation) else None)
        if _resolved_at != registry.changes:
            _resolved.clear()
            _resolved_at = registry.changes
        _resolved[interface, kind] = entries
    return entries


def _resolve(interface: type[Interface], kind: Any, name: str | None) -> list[_Entry]:
    inherits = isinstance(kind, type) and interface.is_inherited_by(kind)
    methods = {method for method in dir(interface) if not hasattr(Interface, method)}
    entries: list[_Entry] = []
    for key in (name, *kind.__mro__) if isinstance(kind, type) else (kind,):
        if entry := registry.models.get((interface, key)):
            entries.append(entry)
        if inherits and isinstance(key, type) and (key is interface or not methods.isdisjoint(vars(key))):
            return [*entries, (None, None)]
    return entries
