"""What must be proved of a rule: each of its rewrites, for each choice of types and properties that is valid IR."""

import enum
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from refold.ir.base import Type
from refold.ir.core import Operation
from refold.ir.diagnostics import DiagnosticError
from refold.ir.fields import PropertyField
from refold.ir.placeholders import PlaceholderType
from refold.ir.signatures import verify_signature
from refold.ir.values import LiteralValue, Value
from refold.rewriting.rule import LITERAL, PROPERTY, TYPE, VALUE, Parameter, Rule, RuleMatcher, source_ops
from refold.rewriting.rule_instance import RuleInstance, term_of
from refold.rewriting.rule_syntax import Rewrite
from refold.semantics.terms import Term, term_for


class Obligation(NamedTuple):
    """`inputs` has the name and term of each parameter that is a value or a constant; `setting` words the rest."""

    setting: str
    inputs: dict[str, Term]
    constants: set[str]
    leaves: dict[Value, Term]
    guard: Term | None
    source: list[Operation]
    instance: RuleInstance


def obligations(rule: Rule, types: Sequence[Type]) -> Iterator[Obligation]:
    """Each is good only until the next is asked for."""
    names = rule.function.__code__.co_varnames
    for matcher in rule.matchers():
        assert isinstance(matcher, RuleMatcher)
        bound = matcher.bound_parameters()
        for chosen in itertools.product(*(_choices(parameter, types) for parameter in bound)):
            arguments = [parameter.placeholder() for parameter in matcher.parameters]
            for parameter, choice in zip(bound, chosen, strict=True):
                is_operand = parameter.kind in (VALUE, LITERAL)
                arguments[parameter.number] = parameter.stand_in(choice) if is_operand else choice
            stated = _valid_rewrite(rule, matcher.number, arguments)
            if stated is not None:
                setting = ", ".join(
                    f"{names[p.number]}{'=' if p.kind in (TYPE, PROPERTY) else ': '}{getattr(choice, '_name_', choice)}"
                    for p, choice in zip(bound, chosen, strict=True)
                )
                yield from _for_each_unstated(
                    _obligation(stated, setting, {names[p.number]: p for p in bound}, arguments)
                )


def _choices(parameter: Parameter, types: Sequence[Type]) -> list[Any]:
    if parameter.kind != PROPERTY:
        return [type_ for type_ in types if parameter.admits(type_)]
    if issubclass(parameter.annotation, enum.Flag):
        every = parameter.annotation(sum(member.value for member in parameter.annotation))
        return list(dict.fromkeys([*parameter.choices, every]))
    return parameter.choices


def _valid_rewrite(rule: Rule, number: int, arguments: list[Any]) -> Rewrite | None:
    try:
        stated = rule.rewrites(arguments)[number]
        for op in source_ops(stated.source):
            verify_signature(op)
    except (DiagnosticError, ValueError, TypeError, AttributeError):  # types that the source's ops do not take
        return None
    return stated if isinstance(stated.guard, Term) or stated.guard else None


def _obligation(stated: Rewrite, setting: str, parameters: dict[str, Parameter], arguments: list[Any]) -> Obligation:
    inputs, leaves, slots = {}, {}, {}
    for name, parameter in parameters.items():
        argument = arguments[parameter.number]
        if parameter.kind == LITERAL:
            inputs[name] = argument
        elif parameter.kind == VALUE:
            inputs[name] = leaves[argument] = term_for(argument.type, "input", detail=parameter.number)
            slots[argument] = parameter.number
    source = _in_order(stated.source)
    reused = {result: (0, 0) for op in source for result in op.results}
    instance = RuleInstance(stated.source, stated.target, slots, reused, [])
    for value in [*instance.targets, *(value for op in source + instance.new_ops for value in op.operands)]:
        if isinstance(value, LiteralValue) and not isinstance(value.type, PlaceholderType):
            leaves[value] = term_of(value, value.type)
    constants = {name for name, parameter in parameters.items() if parameter.kind == LITERAL}
    guard = stated.guard if isinstance(stated.guard, Term) else None
    return Obligation(setting, inputs, constants, leaves, guard, source, instance)


def _in_order(root: Operation) -> list[Operation]:
    earlier = [op for value in root.operands if value.defining_op for op in _in_order(value.defining_op)]
    return list(dict.fromkeys([*earlier, root]))


def _for_each_unstated(obligation: Obligation) -> Iterator[Obligation]:
    """A property that the source leaves at its default matches anything, so try its other values, one at a time."""
    yield obligation
    for op in obligation.source:
        for field in op.definition.property_fields:
            if not field.is_stated(op) and not isinstance(field.default, enum.Flag | bool):  # flags only add poison
                for value in _other_values(field):
                    field.write(op, value)
                    yield obligation._replace(setting=f"{obligation.setting}, {field.name}={value.name}")
                    field.write(op, field.default)


def _other_values(field: PropertyField) -> list[enum.Enum]:
    syntax = getattr(field.codec, "syntax", None)
    cls = syntax.cls if syntax else type(field.default)
    return [member for member in cls if member is not field.default] if issubclass(cls, enum.Enum) else []
