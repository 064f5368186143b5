"""Immutable objects of which one instance exists for each value, so that `is` and `==` agree."""

from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, dataclass_transform

from refold.ir.core.locations import Location
from refold.ir.support.constructors import NO_DEFAULT, Parameter, ShownSignature
from refold.ir.support.instance_tables import Table, instance_of
from refold.ir.support.stack import with_room_for


def _constructor_parameters(cls: Any) -> list[Parameter]:
    return [Parameter(name, cls.parameter_defaults.get(name, NO_DEFAULT)) for name in cls.parameter_names]


@dataclass_transform(eq_default=False, frozen_default=True)
class Interned:
    """A subclass lists its parameters as annotated fields, as a frozen dataclass does.

    An instance lives as long as something refers to it. A list given for a parameter is kept as a tuple.
    """

    parameter_names: ClassVar[tuple[str, ...]] = ()
    parameter_defaults: ClassVar[dict[str, Any]] = {}
    parameter_annotations: ClassVar[dict[str, Any]] = {}
    _table: ClassVar[Table]
    __signature__ = ShownSignature(_constructor_parameters)
    parameters: tuple[Any, ...]

    def __init_subclass__(cls) -> None:
        own = {name: written for name, written in cls.__annotations__.items() if not _is_class_variable(written)}
        cls.parameter_annotations = cls.parameter_annotations | own
        cls.parameter_names = tuple(cls.parameter_annotations)
        cls.parameter_defaults = cls.parameter_defaults | {name: vars(cls)[name] for name in own if name in vars(cls)}
        normalizes = any("normalize" in vars(base) for base in cls.__mro__ if base is not Interned)
        cls._table = Table(
            cls, cls.normalize if normalizes else None, None if cls.verify is Interned.verify else cls.verify
        )

    if TYPE_CHECKING:

        def __new__(cls, *args: Any, **kwargs: Any) -> Self: ...

    else:
        __new__ = staticmethod(instance_of)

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

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_constant

        return reduce_constant(self)

    def __repr__(self) -> str:
        return with_room_for(self, parts_of, lambda: f"{type(self).__name__}({', '.join(map(repr, self.parameters))})")


def parts_of(item: object) -> tuple[Any, ...]:
    """What a type, an attribute, an affine expression, a location or a tuple of them directly holds."""
    if isinstance(item, Location):
        return *item.key(), *item.children()
    return item.parameters if isinstance(item, Interned) else item if isinstance(item, tuple) else ()


def _is_class_variable(annotation: object) -> bool:
    if isinstance(annotation, str):
        return "ClassVar" in annotation
    return getattr(annotation, "__origin__", annotation) is ClassVar
