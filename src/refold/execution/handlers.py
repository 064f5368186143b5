"""How a dialect tells the interpreter what its ops do, where `semantics` cannot."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from refold.ir.core.operation import Operation
from refold.ir.declare.interface import Interface, implements
from refold.ir.support import registry
from refold.ir.support.loading import load

Handler = Callable[..., Any]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


class Interpreted(Interface):
    """An op that the interpreter can run. This goes before its `semantics`.

    Constants, calls, and terminators that just return their operands need no model. An op that has a method
    `interpret` implements this without saying so.
    """

    models_topic = "interpretation"

    @abstractmethod
    def interpret(self, frame: Any) -> Any:
        """Given a `Frame`: the one result, a list of the results, or None if there are none.

        A terminator with successors gives the number of the successor to take.
        """

    @classmethod
    def is_inherited_by(cls, subject_class: type) -> bool:
        return hasattr(subject_class, "interpret")


def interprets(
    *ops: type[Operation] | str, when: Callable[[Any], bool] | None = None
) -> Callable[[AnyHandler], AnyHandler]:
    """Short for `implements(Interpreted, *ops)`, on a function `(op, frame)`."""
    return implements(Interpreted, *ops, when=when)


class InterpretedInBulk(Interface):
    """An op on scalars, without `semantics`, that can run for many lanes at once, as in a `linalg.generic`."""

    models_topic = "interpretation"

    @abstractmethod
    def interpret_in_bulk(self, lanes: Any) -> Any:
        """Given `Lanes`: the `Bulk` of the one result, a list of those of the results, or None if there are none."""


def handler_of(op: Operation) -> Handler | None:
    """The function `(op, frame)` that runs this op."""
    model = Interpreted.model_of(op)
    if model is None:
        return None
    interpret = model.interpret
    return lambda _, frame: interpret(frame)


def library_function(*names: str) -> Callable[[AnyHandler], AnyHandler]:
    """Decorates what stands in for external functions. It takes the declaration, the interpreter and the arguments."""

    def register(function: AnyHandler) -> AnyHandler:
        for name in names:
            registry.models.declare((Interpreted, ("@", name)), function, f"of @{name}")
        return function

    return register


def find_library_function(declaration: Operation, name: str) -> Handler | None:
    Interpreted.model_of(declaration)  # its dialect may have some
    load("refold.execution.library")
    return registry.models.get((Interpreted, ("@", name)))
