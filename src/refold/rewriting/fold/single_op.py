"""Folding one op: by its fold rules, its `fold`, its `semantics` and its traits, in that order."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64

from refold.ir.core.base import Attribute
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.builder import materialize
from refold.ir.editing.listeners import Attempt, Origin, definition_site
from refold.ir.queries.constants import constant_attribute
from refold.ir.support import registry
from refold.rewriting.rules.decorators import load_rules
from refold.rewriting.rules.instance import Match
from refold.rewriting.rules.operand_shapes import (
    ANY_POISON,
    ANY_VARIABLE,
    CONSTANT_BEFORE_VARIABLE,
    constant_of,
    shape_of,
)
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import RuleMatcher, defines_any
from refold.semantics.meaning import evaluate_constants, evaluate_numbers

IN_PLACE: Final[list[Any]] = []


@final
class Folding:
    """How ops of one kind fold. `rule_count` says when the rules were gathered, as more may come later."""

    def __init__(self, definition: OpDefinition) -> None:
        load_rules(definition.dialect, definition)
        self.rule_count = _rule_count()
        self.matchers = [
            matcher
            for rule in registry.fold_rules.ordered()
            for matcher in rule.matchers()
            if isinstance(matcher, RuleMatcher) and matcher.root is definition
        ]
        hook, semantics = definition.fold_hook, definition.semantics_hook
        self.functions: list[Pattern] = [] if hook is None else [Pattern(hook, None)]
        for function in self.functions:
            function.name = f"the fold of {definition.name}"
        self.functions += [f for f in registry.fold_functions.ordered() if f.matchers()[0].is_rooted_at(definition)]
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
        return self.fold_shaped(op, shape_of(op), attempt)

    def fold_shaped(self, op: Operation, shape: i64, attempt: Attempt | None) -> list[Any] | None:
        """`fold`, given the `shape_of` the op."""
        folded = self._by_rules(op, shape, attempt)
        for function in self.functions:
            if folded is None:
                folded = _by_hook(op, function.function(op))
                if attempt is not None and folded is not None:
                    attempt.origin = function
        if folded is None and (shape & ANY_POISON or not shape & ANY_VARIABLE):
            folded = _by_constants(op, shape)
            if attempt is not None and folded is not None:
                attempt.origin = self._by_semantics
        if folded is None or folded is IN_PLACE:
            by_traits = _by_traits(op, shape if folded is None else shape_of(op))
            if attempt is not None and folded is None and by_traits is not None:
                attempt.origin = self._by_traits
            folded = folded if by_traits is None else by_traits
        return None if folded is None or defines_any(op, folded) else folded

    def _by_rules(self, op: Operation, shape: i64, attempt: Attempt | None) -> list[Any] | None:
        for matcher in self.matchers:
            found = None if matcher.needs & ~shape else matcher.match(op)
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
    return registry.fold_rules.changes + registry.fold_functions.changes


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


def values_of(op: Operation, folded: list[Any]) -> list[Value] | None:
    """What replaces the results of `op`, with a new op for each constant; None if one cannot be made."""
    values: list[Value] = []
    for index, item in enumerate(folded):
        if isinstance(item, Value):
            values.append(item)
        elif (constant := materialize(op.definition.dialect, item, op.results[index].type)) is not None:
            values.append(constant.results[0])
        else:
            return None
    return values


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
    items = list(folded) if isinstance(folded, (list, tuple)) else [folded]
    if len(items) != len(op.results) or not all(isinstance(item, (Value, Attribute)) for item in items):
        raise op.error("has a fold that does not give a value or an attribute for each result")
    for index, item in enumerate(items):
        if isinstance(item, Value) and item.type is not op.results[index].type:
            raise op.error(f"folds to a value of type '{item.type}', not '{op.results[index].type}'")
    return items


def _by_constants(op: Operation, shape: i64) -> list[Any] | None:
    definers = [use.value.defining_op for use in op.uses]
    constants = [constant_of(definer) for definer in definers if definer is not None and definer.definition.is_constant]
    if shape & ANY_POISON and op.definition.folds_poison:
        for constant in constants:
            if constant.is_poison:
                return [constant.value] * len(op.results)
    if shape & ANY_VARIABLE or op.definition.semantics_hook is None:
        return None
    inputs: list[int] = []
    for constant in constants:
        if constant.bits is None:
            values: list[Any] = [constant.value for constant in constants]
            return evaluate_constants(op, values)
        inputs.append(constant.bits)
    return evaluate_numbers(op, inputs)


def _by_traits(op: Operation, shape: i64) -> list[Any] | None:
    definition = op.definition
    if definition.is_commutative and shape & CONSTANT_BEFORE_VARIABLE:
        constants = [value for value in op.operands if constant_attribute(value) is not None]
        op.set_operands([value for value in op.operands if constant_attribute(value) is None] + constants)
        return IN_PLACE
    if definition.is_idempotent and len(op.uses) == 2:
        return [op.operand(0)] if op.operand(0) is op.operand(1) else None
    if definition.is_idempotent or definition.is_involution:
        inner = op.operand(0).defining_op
        if inner is not None and inner.definition is definition:
            return [op.operand(0) if definition.is_idempotent else inner.operand(0)]
    return None
