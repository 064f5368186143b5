"""What `help` and `inspect.signature` show as the constructor of a class that is declared by its annotations."""

from collections.abc import Callable, Iterable
from keyword import iskeyword
from typing import Any, NamedTuple

NO_DEFAULT = object()


class Parameter(NamedTuple):
    name: str
    default: object = NO_DEFAULT
    keyword_only: bool = False


class ShownSignature:
    """A `__signature__` that is worked out only when asked for, as `inspect` is slow to import."""

    def __init__(self, parameters: Callable[[Any], Iterable[Parameter]]) -> None:
        self.parameters = parameters

    def __get__(self, instance: object, owner: type) -> Any:
        import inspect

        if instance is not None:
            return None
        annotations: dict[str, Any] = {}
        for base in reversed(owner.__mro__):
            annotations |= inspect.get_annotations(base)
        shown = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY if keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=inspect.Parameter.empty if default is NO_DEFAULT else default,
                annotation=annotations.get(name, inspect.Parameter.empty),
            )
            for name, default, keyword_only in self.parameters(owner)
            if name.isidentifier() and not iskeyword(name)
        ]
        # A required field may follow one with a default, which no function can have.
        return inspect.Signature(sorted(shown, key=lambda p: p.kind), __validate_parameters__=False)
