"""The rewrites of passes that have no patterns."""

from collections.abc import Callable

from refold.ir.editing.listeners import Origin, definition_site


class PassStep(Origin):
    """A kind of change that a pass brackets with `Rewriter.begin` and `end`, named after the function that makes it.

    The IR must be valid after each. With `relies_on_callers`, a private function may become right for its callers only.
    """

    def __init__(self, function: Callable[..., object], *, relies_on_callers: bool = False) -> None:
        super().__init__(function.__name__.lstrip("_"), definition_site(function))
        self.relies_on_callers = relies_on_callers


def relies_on_callers(origin: Origin) -> bool:
    """Whether a step says so, or a pattern whose function has that attribute."""
    return bool(getattr(getattr(origin, "function", origin), "relies_on_callers", False))
