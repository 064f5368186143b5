"""The decorators that make rules and patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar, overload

from refold.ir.core.dialect import Dialect
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.rewriter import Rewriter
from refold.ir.support.loading import load
from refold.ir.support.registry import Listing, canonical_patterns, fold_functions, fold_rules
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import Rule
from refold.rewriting.rules.syntax import Rewrite

Function = TypeVar("Function")


def load_rules(dialect: Dialect | None, definition: OpDefinition | None = None) -> None:
    """Import the rules of the dialect, and those that it has deferred for this op."""
    for module in () if dialect is None else dialect.rule_modules(definition):
        load(module)


class Decorator(Generic[Function]):
    """Used bare, or called with options; that gives a decorator with those as its defaults."""

    def __init__(
        self, is_rule: bool, listing: Listing[Pattern] | None = None, benefit: int | None = None, commute: bool = True
    ) -> None:
        self.is_rule, self.listing, self.benefit, self.commute = is_rule, listing, benefit, commute

    @overload
    def __call__(self, function: Function, /) -> Pattern: ...
    @overload
    def __call__(self, /, *, benefit: int | None = None, commute: bool | None = None) -> Decorator[Function]: ...
    def __call__(self, function: Any = None, /, *, benefit: int | None = None, commute: bool | None = None) -> Any:
        if function is None:
            benefit, commute = (
                self.benefit if benefit is None else benefit,
                self.commute if commute is None else commute,
            )
            return Decorator(self.is_rule, self.listing, benefit, commute)
        made = Rule(function, self.benefit, self.commute) if self.is_rule else Pattern(function, self.benefit)
        if self.listing is not None:
            self.listing.add(made, function)
        return made


_RuleDecorator = Decorator[Callable[..., Rewrite | Iterable[Rewrite]]]
_PatternDecorator = Decorator[Callable[[Any, Rewriter], None]]

rule = _RuleDecorator(True)
"""A declarative rule: a function that returns one `rewrite(...)` or several. Its benefit is its source's size."""
canonical_rule = _RuleDecorator(True, canonical_patterns)
"""A `rule` that --canonicalize applies."""
fold_rule = _RuleDecorator(True, fold_rules)
"""A `rule` that is part of folding. Its target is existing values, constants, or the root op with other operands."""
fold_function = Decorator[Callable[[Any], object]](False, fold_functions)
"""A function `(op)` that does what `Op.fold` does, for a module of rules. The annotation of `op` is the root."""
pattern = _PatternDecorator(False)
"""An imperative pattern `(op, rewriter)`. The annotation of `op` is the root: a class or a union of classes."""
canonical_pattern = _PatternDecorator(False, canonical_patterns)
"""A `pattern` that --canonicalize applies."""
