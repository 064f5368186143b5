"""Folding one op: by its fold rules, its `fold`, its `semantics` and its traits, in that order."""

from __future__ import annotations

from typing import Any, Final, final

from refold.ir.base import Attribute
from refold.ir.constants import constant_attribute
from refold.ir.core import Operation
from refold.ir.definition import OpDefinition
from refold.ir.diagnostics import DiagnosticError
from refold.ir.values import Value
from refold.rewriting import registry
from refold.rewriting.listeners import Attempt, Origin, definition_site
from refold.rewriting.pattern import Pattern
from refold.rewriting.rule import RuleMatcher
from refold.rewriting.rule_instance import Match
from refold.semantics.meaning import evaluate_constants

IN_PLACE: Final[list[Any]] = []


@final
class Folding:
    """How ops of one kind fold. `rule_count` says when the rules were gathered, as more may come later."""

    def __init__(self, definition: OpDefinition) -> None:
        registry.load_rules(definition)
        self.rule_count = _rule_count()
        self.matchers = [
            matcher
            for rule in registry.fold_rules
            for matcher in rule.matchers()
            if isinstance(matcher, RuleMatcher) and matcher.root is definition
        ]
        hook, semantics = definition.fold_hook, definition.semantics_hook
        self.functions: list[Pattern] = [] if hook is None else [Pattern(hook, None)]
        for function in self.functions:
            function.name = f"the fold of {definition.name}"
        self.functions += [f for f in registry.fold_functions if f.matchers()[0].is_rooted_at(definition)]
        by_traits = definition.is_commutative or definition.is_idempotent or definition.is_involution
        by_constants = semantics is not None or definition.folds_poison
        self.is_possible = bool(self.matchers or self.functions) or by_traits or by_constants
        self.origin = Origin(f"the fold of {definition.name}", definition.declared_at)
        self._by_semantics = Origin(
            f"the semantics of {definition.name}", definition_site(semantics) if semantics else definition.declared_at
        )
        self._by_traits = Origin(f"the traits of {definition.name}", definition.declared_at)

    def fold(self, op: Operation, attempt: Attempt | None = None) -> list[Any] | None:
        """A value or an attribute for each result, `IN_PLACE` if the op itself changed, or None."""
        folded = self._by_rules(op, attempt)
        for function in self.functions:
            if folded is None:
                folded = _by_hook(op, function.function(op))
                if attempt is not None and folded is not None:
                    attempt.origin = function
        if folded is None:
            folded = _by_constants(op)
            if attempt is not None and folded is not None:
                attempt.origin = self._by_semantics
        if folded is None or folded is IN_PLACE:
            by_traits = _by_traits(op)
            if attempt is not None and folded is None and by_traits is not None:
                attempt.origin = self._by_traits
            folded = folded if by_traits is None else by_traits
        if folded is not None:
            for item in folded:
                if isinstance(item, Value) and item.defining_op is op:
                    return None  # an op in a graph region that uses itself: no progress
        return folded

    def _by_rules(self, op: Operation, attempt: Attempt | None) -> list[Any] | None:
        for matcher in self.matchers:
            found = matcher.match(op)
            if found is None:
                continue
            if attempt is not None:
                attempt.origin = matcher.rule
            if not found.instance.new_ops:
                return [found.existing(value) or found.constants[value] for value in found.instance.targets]
            if _update_in_place(op, found, matcher):
                return IN_PLACE
        return None


def _rule_count() -> int:
    return len(registry.fold_rules) + len(registry.fold_functions)


def folding_of(definition: OpDefinition) -> Folding:
    folding = definition.folding
    if not isinstance(folding, Folding) or folding.rule_count != _rule_count():
        folding = Folding(definition)
        definition.folding = folding
    return folding


def fold(op: Operation) -> list[Value | Attribute] | None:
    """A value or a constant for each result; an empty list if the op itself changed; None if it does not fold."""
    folded = folding_of(op.definition).fold(op)
    return None if folded is None else list(folded)


def _update_in_place(op: Operation, found: Match, matcher: RuleMatcher) -> bool:
    template = found.instance.new_ops[0]
    if len(found.instance.new_ops) > 1 or found.constants or template.definition is not op.definition:
        rule = matcher.rule
        raise DiagnosticError(rule.location, f"the fold rule {rule.name} creates ops; make it a canonical_rule")
    operands = [found.existing(value) or value for value in template.operands]
    if operands == op.operands and template.properties == op.properties:
        return False
    op.set_operands(operands)
    op.properties = template.properties
    return True


def _by_hook(op: Operation, folded: Any) -> list[Any] | None:
    if folded is None:
        return None
    if folded is op:
        return IN_PLACE
    items = list(folded) if isinstance(folded, list | tuple) else [folded]
    if len(items) != len(op.results) or not all(isinstance(item, Value | Attribute) for item in items):
        raise op.error("has a fold that does not give a value or an attribute for each result")
    for index, item in enumerate(items):
        if isinstance(item, Value) and item.type is not op.results[index].type:
            raise op.error(f"folds to a value of type '{item.type}', not '{op.results[index].type}'")
    return items


def _by_constants(op: Operation) -> list[Any] | None:
    definition = op.definition
    count = 0
    for use in op.uses:
        constant = constant_attribute(use.value)
        if constant is not None:
            if definition.folds_poison and constant.is_poison:
                return [constant] * len(op.results)
            count += 1
    if definition.semantics_hook is None or count < len(op.uses):
        return None
    constants: list[Any] = [constant_attribute(use.value) for use in op.uses]
    return evaluate_constants(op, constants)


def _by_traits(op: Operation) -> list[Any] | None:
    definition = op.definition
    if definition.is_commutative and _move_constants_last(op):
        return IN_PLACE
    if definition.is_idempotent and len(op.uses) == 2:
        return [op.operand(0)] if op.operand(0) is op.operand(1) else None
    if definition.is_idempotent or definition.is_involution:
        inner = op.operand(0).defining_op
        if inner is not None and inner.definition is definition:
            return [op.operand(0) if definition.is_idempotent else inner.operand(0)]
    return None


def _move_constants_last(op: Operation) -> bool:
    follows_constant = False
    for use in op.uses:
        if constant_attribute(use.value) is not None:
            follows_constant = True
        elif follows_constant:
            constants = [value for value in op.operands if constant_attribute(value) is not None]
            op.set_operands([value for value in op.operands if constant_attribute(value) is None] + constants)
            return True
    return False
