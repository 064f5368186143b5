"""Choosing the patterns for a pass that also tidies some kinds of ops."""

from collections.abc import Callable, Sequence

from refold.ir.definitions.definition import OpDefinition
from refold.ir.support import registry
from refold.rewriting.rules.decorators import load_rules
from refold.rewriting.rules.pattern import Pattern


def with_canonical_patterns(patterns: Sequence[Pattern], *kinds: type) -> Callable[[OpDefinition], list[Pattern]]:
    """For `apply_greedily`: `patterns`, and after them those of --canonicalize for the ops of these classes."""

    def patterns_for(definition: OpDefinition) -> list[Pattern]:
        if not issubclass(definition.cls, kinds):
            return list(patterns)
        load_rules(definition.dialect, definition)
        return [*patterns, *registry.canonical_patterns.ordered()]

    return patterns_for
