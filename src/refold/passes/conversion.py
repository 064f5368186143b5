"""Declaring a conversion: a pass that rewrites illegal ops, and types, into legal ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from types import new_class
from typing import Any, ClassVar, TypeVar, get_args

from refold.ir.core.operation import Operation
from refold.ir.editing.rewriter import Replacement, Rewriter
from refold.passes.base import Pass
from refold.rewriting.conversion.casts import Materialization
from refold.rewriting.conversion.driver import ConversionPattern, ConversionRules, apply_conversion
from refold.rewriting.conversion.target import Selector
from refold.rewriting.conversion.types import TypeRule
from refold.rewriting.conversion.values import Converted
from refold.rewriting.rules.pattern import Pattern

Context = Callable[[Operation], AbstractContextManager[object]]
Predicate = TypeVar("Predicate", bound=Callable[..., bool])
AnyTypeRule = TypeVar("AnyTypeRule", bound=TypeRule)
AnyMaterialization = TypeVar("AnyMaterialization", bound=Materialization)


class Conversion(Pass):
    """A pass that rewrites ops until they are legal. With a `name`, pipelines and the command line can run it.

    `unknown` says whether ops that no list covers are legal. Left at None, they are converted where a pattern applies,
    and are an error only if `full` is set. `backward` works each block from its end, for patterns that split blocks.
    """

    __signature__: ClassVar[Any] = None  # that of `__init__`

    def __init__(
        self,
        name: str = "",
        *,
        legal: Iterable[Selector] = (),
        illegal: Iterable[Selector] = (),
        recursively_legal: Iterable[Selector] = (),
        unknown: bool | Callable[[Operation], bool] | None = None,
        full: bool = False,
        backward: bool = False,
        fold: bool = True,
        summary: str = "Convert illegal ops to legal ones.",
    ) -> None:
        self.rules = ConversionRules(full, backward, fold)
        self.types = self.rules.types
        self.contexts: list[Context] = []
        target = self.rules.target
        target.unknown = (lambda op, _: unknown(op)) if callable(unknown) else unknown
        for selectors, legality in ((legal, True), (illegal, False)):
            for selector in selectors:
                target.mark(selector, legality)
        for selector in recursively_legal:
            target.mark_recursively_legal(selector)
        vars(self)["pass_name"] = name or "conversion"
        if name:
            members = {"__doc__": summary, "__annotations__": {}, "run": staticmethod(self.run)}
            new_class("NamedConversion", (Pass,), {"name": name}, lambda namespace: namespace.update(members))

    def run(self, op: Operation) -> None:
        with ExitStack() as stack:
            for context in self.contexts:
                stack.enter_context(context(op))
            apply_conversion(op, self._rules_for_one_run() if self.contexts else self.rules)

    def _rules_for_one_run(self) -> ConversionRules:
        """What a type became in one context says nothing of the next."""
        own = self.rules
        rules = ConversionRules(own.full, own.backward, own.fold)
        rules.target, rules.patterns, rules.materializations = own.target, own.patterns, own.materializations
        rules.types.rules = own.types.rules
        return rules

    def include(self, *others: Conversion | Pattern) -> None:
        """Add patterns, rules, and what other conversions have by now. This one's own legality and types win."""
        for other in others:
            if isinstance(other, Pattern):
                self.rules.patterns.append(other)
                continue
            self.rules.target.include(other.rules.target)
            self.rules.patterns += [pattern for pattern in other.rules.patterns if pattern not in self.rules.patterns]
            self.contexts += [context for context in other.contexts if context not in self.contexts]
            self.rules.materializations[:0] = other.rules.materializations
            own, self.types.rules = self.types.rules, []
            for accepted, rule in [entry for entry in other.types.rules if entry not in own] + own:
                self.types.add(accepted, rule)

    def op(self, function: Callable[[Any, Converted], Replacement | None]) -> Pattern:
        """Decorates `(op, new)`, which returns what replaces `op` in the new types. Its annotation is the root."""
        self.include(pattern := ConversionPattern(function))
        return pattern

    def pattern(self, function: Callable[[Any, Rewriter], None]) -> Pattern:
        """Decorates an imperative pattern `(op, rewriter)` that changes no types."""
        self.include(pattern := Pattern(function, None))
        return pattern

    def legal_when(self, predicate: Predicate) -> Predicate:
        """Decorates `(op)` or `(op, types)`, which says whether an op of the annotated classes is legal."""
        roots, *rest = Pattern(predicate, None).parameters()
        for root in get_args(roots) or [roots]:
            self.rules.target.mark(root, predicate if rest else lambda op, _: predicate(op))
        return predicate

    def context(self, manager: Context) -> Context:
        """Decorates `(op)`, a context manager that is held during a run on `op`. Type rules may read what it sets."""
        self.contexts.append(manager)
        return manager

    def materialization(self, function: AnyMaterialization) -> AnyMaterialization:
        """Decorates `(values, types)`, which returns real ops for a cast that is left at the end, or None."""
        self.rules.materializations.append(function)
        return function

    def type(self, rule: AnyTypeRule) -> AnyTypeRule:
        """Decorates a function from a type of the annotated class to a type, a sequence of types, or None to pass."""
        self.types.add(Pattern(rule, None).parameters()[0], rule)
        return rule
