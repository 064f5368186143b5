"""The tables that keep one instance of each type and attribute."""

from __future__ import annotations

from _thread import RLock
from _weakref import _remove_dead_weakref, ref  # type: ignore[attr-defined]
from collections.abc import Callable
from typing import Any, Final, final

_creating: Final = RLock()
_allocate: Final[Callable[[Any], Any]] = object.__new__


@final
class _Forget:
    """Called when an instance dies."""

    def __init__(self, references: dict[object, ref[Any]], key: object) -> None:
        self.references = references
        self.key = key

    def __call__(self, _: object) -> None:
        _remove_dead_weakref(self.references, self.key)  # another thread may have made a new instance by now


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

    def _find(self, parameters: tuple[Any, ...]) -> Any:
        reference: Any = self.references.get(parameters)
        return None if reference is None else reference()

    def _create(self, parameters: tuple[Any, ...]) -> Any:
        with _creating:
            instance = self._find(parameters)
            if instance is None:
                instance = _allocate(self.cls)
                fields: dict[str, Any] = instance.__dict__
                for index, name in enumerate(self.names):
                    fields[name] = parameters[index]
                fields["parameters"] = parameters
                if self.verify is not None:
                    self.verify(instance)
                self.references[parameters] = ref(instance, _Forget(self.references, parameters))
            return instance


def instance_of(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What calling an interned class does."""
    table: Table = cls._table
    return table.get(table.bind(args, kwargs) if kwargs or len(args) != len(table.names) else args)


def _frozen(items: Any) -> tuple[Any, ...]:
    return tuple([_frozen(item) if type(item) in (list, tuple) else item for item in items])
