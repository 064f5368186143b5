"""Declaring passes, and finding them by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar, dataclass_transform, get_args, get_origin

from refold.ir.core.operation import Operation
from refold.ir.declare.annotations import resolve_annotation
from refold.ir.support import registry
from refold.ir.support.constructors import NO_DEFAULT, Parameter, ShownSignature

if TYPE_CHECKING:
    import typing_extensions

    Anchor = typing_extensions.TypeVar("Anchor", bound=Operation, default=Operation)
else:
    Anchor = TypeVar("Anchor")


def _constructor_parameters(cls: Any) -> list[Parameter]:
    return [Parameter(option, getattr(cls, option, NO_DEFAULT), keyword_only=True) for option in cls.option_types]


@dataclass_transform(kw_only_default=True, eq_default=False)
class Pass(Generic[Anchor]):
    """A transformation of ops of the class `Anchor`, by default any. Its docstring's first line is its help.

    Annotated fields are its options: `max_rewrites: int = 5` is `name{max-rewrites=5}` in a pipeline.
    An option is a bool, an int, a str, a `Literal` of strings, or a `tuple[..., ...]` of one of those.

    In a pipeline, `run` is on a thread of its own, with the garbage collector off and a recursion limit of 192,000.
    """

    pass_name: ClassVar[str] = ""
    anchor: ClassVar[Any] = Operation
    # What a built-in pass can promise. A subclass inherits neither.
    _keeps_validity: ClassVar[bool] = False  # so a run of such passes is verified only at its end
    _is_self_contained: ClassVar[bool] = False  # it prints nothing, and neither changes nor reads other functions
    option_types: ClassVar[dict[str, Any]] = {}
    __signature__: ClassVar[Any] = ShownSignature(_constructor_parameters)

    def __init_subclass__(cls, name: str | None = None, aliases: Sequence[str] = ()) -> None:
        super().__init_subclass__()
        own = {option: resolve_annotation(annotation, cls) for option, annotation in cls.__annotations__.items()}
        cls.option_types = cls.option_types | {option: t for option, t in own.items() if get_origin(t) is not ClassVar}
        for promise in "_keeps_validity", "_is_self_contained":
            setattr(cls, promise, vars(cls).get(promise, False))
        for base in vars(cls).get("__orig_bases__", ()):
            if get_origin(base) is Pass:
                cls.anchor = get_args(base)[0]
        if name is not None:
            cls.pass_name = name
            for spelling in name, *aliases:
                registry.passes.declare(spelling, cls)

    def __init__(self, **options: Any) -> None:
        for option in options.keys() - self.option_types.keys():
            raise TypeError(f"{type(self).__name__} has no option '{option}'")
        vars(self).update(options)

    def run(self, op: Anchor) -> None:
        """Change `op` and what it holds. Raise a `DiagnosticError` to fail."""
        raise NotImplementedError

    def spelled_options(self) -> list[str]:
        """`key=value` for each option."""
        return [f"{name.replace('_', '-')}={_option_text(getattr(self, name))}" for name in sorted(self.option_types)]

    def __str__(self) -> str:
        """The pass as a pipeline spells it, with the options that are not at their defaults."""
        defaults = type(self)().spelled_options()
        options = [option for option in self.spelled_options() if option not in defaults]
        return f"{self.pass_name}{{{' '.join(options)}}}" if options else self.pass_name


def _option_text(value: object) -> str:
    if isinstance(value, tuple):
        return "{" + ",".join(map(_option_text, value)) + "}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def option_value(annotation: Any, text: str | None) -> Any:
    """The value that `text` spells; None stands for an option without `=`. Raises ValueError."""
    if annotation is bool:
        if text is not None and text.lower() not in ("true", "false", "1", "0", ""):
            raise ValueError(f"'{text}' is not true or false")
        return text is None or text.lower() in ("true", "1", "")
    if text is None:
        raise ValueError("a value is needed")
    if get_origin(annotation) is tuple:
        return tuple(option_value(get_args(annotation)[0], item.strip()) for item in text.split(",") if item.strip())
    if get_origin(annotation) is Literal and text not in get_args(annotation):
        raise ValueError(f"'{text}' is not one of {', '.join(get_args(annotation))}")
    if annotation is int and not text.removeprefix("-").isdecimal():
        raise ValueError(f"'{text}' is not an integer")
    return int(text) if annotation is int else text


def find_pass(name: str) -> type[Pass[Any]] | None:
    """The pass that a pipeline means by this name, imported if need be."""
    return registry.passes.find(name)


def pass_names() -> list[str]:
    return registry.passes.names()
