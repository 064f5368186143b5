"""Immutable objects of which one instance exists for each value, so that `is` and `==` agree."""

from _thread import RLock
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn, Self, dataclass_transform
from weakref import WeakValueDictionary

_creating = RLock()


@dataclass_transform(eq_default=False, frozen_default=True)
class Interned:
    """A subclass lists its parameters as annotated fields, as a frozen dataclass does.

    An instance lives as long as something refers to it. A list given for a parameter is kept as a tuple.
    """

    parameter_names: ClassVar[tuple[str, ...]] = ()
    parameter_defaults: ClassVar[dict[str, Any]] = {}
    _instances: ClassVar["WeakValueDictionary[tuple[Any, ...], Any]"]
    parameters: tuple[Any, ...]

    def __init_subclass__(cls) -> None:
        own = [name for name, annotation in cls.__annotations__.items() if "ClassVar" not in str(annotation)]
        cls.parameter_names = tuple(dict.fromkeys([*cls.parameter_names, *own]))
        cls.parameter_defaults = cls.parameter_defaults | {name: vars(cls)[name] for name in own if name in vars(cls)}
        cls._instances = WeakValueDictionary()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if kwargs or len(args) != len(cls.parameter_names):
            args = cls._bind(args, kwargs)
        try:
            found: Self | None = cls._instances.get(args)
        except TypeError:  # a list among the arguments
            args, found = _frozen(args), None
        return cls._create(cls.normalize(*args)) if found is None else found

    @classmethod
    def _bind(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        rest = cls.parameter_names[len(args) :]
        given = cls.parameter_defaults | kwargs
        if len(args) > len(cls.parameter_names) or kwargs.keys() - rest or any(name not in given for name in rest):
            raise TypeError(f"{cls.__name__} takes ({', '.join(cls.parameter_names)})")
        return (*args, *[given[name] for name in rest])

    @classmethod
    def _create(cls, parameters: tuple[Any, ...]) -> Self:
        with _creating:
            instance: Self | None = cls._instances.get(parameters)
            if instance is None:
                instance = object.__new__(cls)
                vars(instance).update(zip(cls.parameter_names, parameters, strict=True), parameters=parameters)
                instance.verify()
                cls._instances[parameters] = instance
            return instance

    @classmethod
    def normalize(cls, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The parameters in their one canonical form. An override takes them by position."""
        return args

    def verify(self) -> None:
        """Raise ValueError if the parameters do not make sense together."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed."""
        return type(self)(**dict(zip(self.parameter_names, self.parameters, strict=True)) | changes)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable; use replace({name}=...)")

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return type(self), self.parameters

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.parameters))})"


def _frozen(items: Any) -> tuple[Any, ...]:
    return tuple(_frozen(item) if type(item) in (list, tuple) else item for item in items)
