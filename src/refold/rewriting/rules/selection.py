"""Choosing the patterns for a pass that also tidies some kinds of ops."""

from collections.abc import Callable, Sequence

from refold.ir.definitions.definition import OpDefinition
from refold.ir.support import registry
from refold.rewriting.rules.decorators import load_rules
from refold.rewriting.rules.pattern import Pattern


def with_canonical_patterns(patterns: Sequence[Pattern], *kinds: type) -> Callable[[OpDefinition], list[Pattern]]:
    """For `apply_greedily`: `patterns`, and then the canonical patterns that ops of `kinds` have in their dialect."""

    def patterns_for(definition: OpDefinition) -> list[Pattern]:
        if definition.dialect is None or not issubclass(definition.cls, kinds):
            return list(patterns)
        load_rules(definition.dialect, definition)
        homes = tuple(definition.dialect.rule_modules(definition))
        canonical = registry.canonical_patterns.ordered()
        return [*patterns, *(pattern for pattern in canonical if pattern.function.__module__.startswith(homes))]

    return patterns_for
