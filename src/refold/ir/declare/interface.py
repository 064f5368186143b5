"""Interfaces: the one way to attach behaviour to ops, types, attributes and dialects, from inside or from outside."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, ClassVar, Self, TypeVar

from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Operation
from refold.ir.declare.declaration import graft
from refold.ir.declare.models import Condition, load_models, model_of, models_among
from refold.ir.support import registry
from refold.ir.support.misuse import warn_of_misuse

Model = TypeVar("Model", bound=Callable[..., Any])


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
        model: Self | None = model_of(cls, subject)
        return model

    @classmethod
    def models_among(cls, ops: Sequence[Operation]) -> list[Self]:
        """The implementations for those of `ops` that have one. This is far quicker than `model_of` on each."""
        return models_among(cls, ops)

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
                registry.models.declare(
                    (base, subject), (model_class, when), label, partial(load_models, base, subject)
                )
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
