"""Those who hear from a rewriter: listeners of single changes, and observers of whole rewrites."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from refold.ir.core.locations import UNKNOWN_LOCATION, FileLineColLoc, Location
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value


@mypyc_attr(allow_interpreted_subclasses=True)
class Listener:
    """Hears of each change that a `Rewriter` makes. Override the methods that you need."""

    def inserted(self, op: Operation) -> None:
        """After `op` was put in a block or moved."""

    def modified(self, op: Operation) -> None:
        """After `op` changed in place."""

    def replacing(self, op: Operation, values: list[Value | None]) -> None:
        """Before the uses of `op` go to `values`."""

    def erasing(self, op: Operation) -> None:
        """Before `op` goes, and after the ops inside it went."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Origin:
    """What a rewrite is blamed on: a rule, a pattern, a fold, or a driver's own housekeeping, which has no place."""

    def __init__(self, name: str, location: Location = UNKNOWN_LOCATION) -> None:
        self.name = name
        self.location = location

    def __repr__(self) -> str:
        place = self.location.file_position()
        return self.name if place is None else f"{self.name} ({place.file}:{place.line})"


DEAD_OP: Final = Origin("erasing an unused op")


def definition_site(function: Any) -> Location:
    return FileLineColLoc(function.__code__.co_filename, function.__code__.co_firstlineno, 1)


@final
class Attempt:
    """One try at rewriting `op`. A fold's `origin` is exact only afterwards; `reason` is why a pattern declined."""

    def __init__(self, origin: Origin, op: Operation) -> None:
        self.origin = origin
        self.op = op
        self.applied = False
        self.reason = ""


@mypyc_attr(allow_interpreted_subclasses=True)
class Observer(Listener):
    """Hears every rewriter that is made inside `observing`."""

    def allows(self, attempt: Attempt) -> bool:
        """False skips the attempt."""
        return True

    def before(self, attempt: Attempt) -> None:
        pass

    def after(self, attempt: Attempt) -> None:
        pass


current_observers: Final[ContextVar[tuple[Observer, ...]]] = ContextVar("observers", default=())


@contextmanager
def observing(*observers: Observer) -> Iterator[None]:
    token = current_observers.set((*current_observers.get(), *observers))
    try:
        yield
    finally:
        current_observers.reset(token)
