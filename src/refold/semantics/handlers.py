"""How a dialect tells the interpreter what its ops do, where `semantics` cannot.

A handler takes the op and a `Frame`. It returns the one result, a list of the results, or None if there are none.
That of a terminator with successors returns the number of the successor to take. An op's own method
`interpret(self, frame)` is a handler too. Constants, calls, and terminators that just return their operands need none.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from refold.ir.core import Operation
from refold.ir.definition import OpDefinition
from refold.ir.loading import load

Handler = Callable[..., Any]
AnyHandler = TypeVar("AnyHandler", bound=Handler)
Condition = Callable[[Any], bool]

_registered: dict[object, tuple[Handler, Condition | None]] = {}
_resolved: dict[OpDefinition, tuple[Handler | None, Condition | None]] = {}
_library: dict[str, Handler] = {}


def interprets(*ops: type[Operation] | str, when: Condition | None = None) -> Callable[[AnyHandler], AnyHandler]:
    """Decorates the handler of these op classes and their subclasses, or of the ops with these full names.

    It goes before their `semantics`, for those ops of which `when` holds.
    """

    def register(handler: AnyHandler) -> AnyHandler:
        _registered.update(dict.fromkeys(ops, (handler, when)))
        _resolved.clear()
        return handler

    return register


def handler_of(op: Operation) -> Handler | None:
    definition = op.definition
    entry: tuple[Handler | None, Condition | None] | None
    if not definition.is_registered:  # there is no end to these, so they are not remembered
        entry = _registered.get(definition.name)
    elif (entry := _resolved.get(definition)) is None:
        if definition.dialect is not None and definition.dialect.interpretation is not None:
            load(definition.dialect.interpretation)
        method = getattr(definition.cls, "interpret", None)
        found = (_registered[key] for key in (definition.name, *definition.cls.__mro__) if key in _registered)
        entry = _resolved[definition] = next(found, (None, None)) if method is None else (method, None)
    return entry[0] if entry is not None and (entry[1] is None or entry[1](op)) else None


def library_function(*names: str) -> Callable[[AnyHandler], AnyHandler]:
    """Decorates what stands in for external functions. It takes the declaration, the interpreter and the arguments."""

    def register(function: AnyHandler) -> AnyHandler:
        _library.update(dict.fromkeys(names, function))
        return function

    return register


def find_library_function(declaration: Operation, name: str) -> Handler | None:
    handler_of(declaration)  # its dialect may have some
    load("refold.semantics.library")
    return _library.get(name)
