"""Patterns: named rewrites, each rooted at one kind of op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, final

from mypy_extensions import i64

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.declare.annotations import resolve_annotation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.listeners import Origin, definition_site
from refold.ir.editing.rewriter import Rewriter


class Matcher:
    """One way in which a pattern applies. Those of higher `benefit` are tried first.

    It can apply only to an op whose `shape_of` has all the bits of `needs`.
    """

    def __init__(self, pattern: Pattern, benefit: int) -> None:
        self.pattern = pattern
        self.benefit = benefit
        self.needs: i64 = 0

    def is_rooted_at(self, definition: OpDefinition) -> bool:
        raise NotImplementedError

    def apply(self, op: Operation, rewriter: Rewriter) -> None:
        raise NotImplementedError


class Pattern(Origin):
    """A function that rewrites IR. Traces and errors cite its `name` and `location`."""

    def __init__(self, function: Any, benefit: int | None) -> None:
        super().__init__(function.__name__, definition_site(function))
        self.function = function
        self.benefit = benefit
        self._matchers: list[Matcher] | None = None

    @final
    def parameters(self) -> list[Any]:
        """The annotation of each of the function's parameters."""
        code, annotations = self.function.__code__, self.function.__annotations__
        names = code.co_varnames[: code.co_argcount]
        for name in names:
            if name not in annotations:
                raise TypeError(f"{self!r}: the parameter '{name}' needs an annotation")
        return [resolve_annotation(annotations[name], self.function) for name in names]

    @final
    def matchers(self) -> list[Matcher]:
        if self._matchers is None:
            self._matchers = self.compile()
        return self._matchers

    def compile(self) -> list[Matcher]:
        return [_FunctionMatcher(self)]


@final
class _FunctionMatcher(Matcher):
    def __init__(self, pattern: Pattern) -> None:
        super().__init__(pattern, 1 if pattern.benefit is None else pattern.benefit)
        self.function: Callable[[Any, Rewriter], object] = pattern.function
        self.root = pattern.parameters()[0]

    def is_rooted_at(self, definition: OpDefinition) -> bool:
        return issubclass(definition.cls, self.root)

    def apply(self, op: Operation, rewriter: Rewriter) -> None:
        before = rewriter.changes
        returned = self.function(op, rewriter)
        if returned is not None and rewriter.changes == before and _is_replacement(returned):
            raise DiagnosticError(
                self.pattern.location,
                f"the pattern {self.pattern.name} returns a replacement for '{op.name}', which changes nothing; "
                "call rewriter.replace(op, replacement) instead",
            ).note(op.location, "it was applied to this op")


def _is_replacement(returned: object) -> bool:
    first = returned[0] if isinstance(returned, (list, tuple)) and returned else returned
    return isinstance(first, (Operation, Value))


def matchers_for(definition: OpDefinition, patterns: list[Pattern]) -> list[Matcher]:
    """In the order in which they are tried."""
    rooted = [matcher for pattern in patterns for matcher in pattern.matchers() if matcher.is_rooted_at(definition)]
    return sorted(rooted, key=lambda matcher: -matcher.benefit)
