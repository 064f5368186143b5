"""The tables that keep one instance of each type and attribute."""

from __future__ import annotations

from _thread import RLock
from _weakref import _remove_dead_weakref, ref  # type: ignore[attr-defined]
from collections.abc import Callable
from typing import Any, Final, final

from refold.ir.support.parameter_numbers import converted, exact_key, holds_float, number_class

_creating: Final = RLock()
_allocate: Final[Callable[[Any], Any]] = object.__new__


@final
class _Forget:
    """Called when an instance dies."""

    def __init__(self, references: dict[object, ref[Any]], key: object) -> None:
        self.references = references
        self.key = key
        self.remove_if_dead: Callable[[Any, object], None] = _remove_dead_weakref  # this outlives the module at exit

    def __call__(self, _: object) -> None:
        self.remove_if_dead(self.references, self.key)  # another thread may have made a new instance by now


@final
class Table:
    """The living instances of `cls`, by their parameters. A hook that the class does not override is None."""

    def __init__(
        self,
        cls: Any,
        normalize: Callable[..., tuple[Any, ...]] | None,
        verify: Callable[[Any], None] | None,
    ) -> None:
        self.cls = cls
        self.names: tuple[str, ...] = cls.parameter_names
        self.defaults: dict[str, Any] = cls.parameter_defaults
        self.normalize = normalize
        self.verify = verify
        self.references: dict[object, ref[Any]] = {}
        self.number_classes: list[Any] | None = None  # for each parameter, once there is an instance
        self.mixes_numbers = False
        self.has_exact_keys = False  # they cost time, so only from the first float on

    def get(self, args: tuple[Any, ...]) -> Any:
        """The instance for all the parameters in order."""
        try:
            found = self._find(args)
        except TypeError:  # a list among the arguments
            args, found = _frozen(args), None
        if found is not None:
            return found
        return self._create(args if self.normalize is None else self.normalize(*args))

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        bound, named = list(args), 0
        for name in self.names[len(args) :]:
            if name in kwargs:
                bound.append(kwargs[name])
                named += 1
            elif name in self.defaults:
                bound.append(self.defaults[name])
        if len(bound) != len(self.names) or named != len(kwargs):
            raise TypeError(f"{self.cls.__name__} takes ({', '.join(self.names)})")
        return tuple(bound)

    def _key(self, parameters: tuple[Any, ...]) -> object:
        return exact_key(parameters, self.mixes_numbers) if self.has_exact_keys else parameters

    def _find(self, parameters: tuple[Any, ...]) -> Any:
        reference: Any = self.references.get(self._key(parameters))
        return None if reference is None else reference()

    def _create(self, parameters: tuple[Any, ...]) -> Any:
        with _creating:
            parameters = self._with_declared_numbers(parameters)
            self.has_exact_keys = self.has_exact_keys or holds_float(parameters)
            instance = self._find(parameters)
            if instance is None:
                instance = _allocate(self.cls)
                fields: dict[str, Any] = instance.__dict__
                for index, name in enumerate(self.names):
                    fields[name] = parameters[index]
                fields["parameters"] = parameters
                if self.verify is not None:
                    self.verify(instance)
                key = self._key(parameters)
                self.references[key] = ref(instance, _Forget(self.references, key))
            return instance

    def _with_declared_numbers(self, parameters: tuple[Any, ...]) -> tuple[Any, ...]:
        """Or else whoever first gave 1 for a float, or True for an int, would decide what all others get."""
        classes = self.number_classes
        if classes is None:
            classes = self.number_classes = [number_class(self.cls.parameter_annotations[name]) for name in self.names]
            self.has_exact_keys = self.mixes_numbers = object in classes
        for index, cls in enumerate(classes):
            given = parameters[index]
            if cls is not None and cls is not object and given is not None and type(given) is not cls:
                parameters = (*parameters[:index], converted(given, cls), *parameters[index + 1 :])
        return parameters


def instance_of(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What calling an interned class does."""
    table: Table = cls._table
    return table.get(table.bind(args, kwargs) if kwargs or len(args) != len(table.names) else args)


def _frozen(items: Any) -> tuple[Any, ...]:
    return tuple([_frozen(item) if type(item) in (list, tuple) else item for item in items])
