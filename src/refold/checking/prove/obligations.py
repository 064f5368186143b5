"""What must be proved of a rule: each of its rewrites, for each choice of types and properties that is valid IR."""

import enum
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from refold.checking.prove.claims import NARROW_INDEX, Claim, leaves_index_width_open, result_terms
from refold.checking.prove.prover import Answer
from refold.checking.symbolic.expressions import Definition, Refinement
from refold.ir.builtin.placeholders import PlaceholderType
from refold.ir.builtin.types import index
from refold.ir.core.base import Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.core.values import LiteralValue, Value
from refold.ir.definitions.fields import PropertyField
from refold.ir.definitions.signatures import verify_signature
from refold.rewriting.rules.instance import RuleInstance, term_of
from refold.rewriting.rules.rule import LITERAL, PROPERTY, TYPE, VALUE, Parameter, Rule, RuleMatcher, source_ops
from refold.rewriting.rules.syntax import Rewrite
from refold.semantics.terms import Bits, Term, index_width, term_for

_MOST_COMBINATIONS = 1024
_INVALID = (DiagnosticError, ValueError, TypeError, AttributeError)  # from types and properties that ops do not take


class Obligation(NamedTuple):
    """`inputs` has the term of each parameter that is a value or a constant, by name; `setting` words the rest.

    `gap` says which other settings go untried, if any.
    """

    setting: str
    gap: str
    inputs: dict[str, Term]
    leaves: dict[Value, Term]
    guards: list[Term]
    source: list[Operation]
    instance: RuleInstance
    index_bits: int = index.width

    def claim(self) -> Claim:
        """Raises a `DiagnosticError` if the target is invalid."""
        known, new_ops = dict(self.leaves), self.instance.new_ops
        for op in new_ops:
            verify_signature(op)
        with index_width(self.index_bits):
            for op in self.source + new_ops:
                known.update(zip(op.results, result_terms(op, [known[value] for value in op.operands]), strict=True))
        before = [known[result] for op in reversed(self.source) for result in op.results]
        after = [known[value] for value in self.instance.targets]
        constants = {term.detail for term in self.inputs.values()} - {
            self.instance.leaves[value] for value in self.instance.leaves if not isinstance(value, LiteralValue)
        }
        return Claim(before, after, len(after), self.guards, frozenset(constants))

    def settle_by_running(self, steps: int) -> Answer:
        """For ops that have handlers in place of `semantics`, as those on whole vectors do."""
        for op in self.instance.new_ops:
            verify_signature(op)
        names = {term.detail: name for name, term in self.inputs.items()}

        def definer(value: Value) -> Definition:
            if isinstance(value, LiteralValue):
                return self.leaves[value]
            return None if value.defining_op is None else (value.defining_op, value.defining_op.results)

        pairs = list(zip(self.source[-1].results, self.instance.targets, strict=True))
        refinement = Refinement(pairs, definer, definer, self.guards)
        return refinement.settle(steps, lambda key: names[self.instance.leaves.get(key, key)])

    def narrowed(self) -> "Obligation":
        """For a target with a narrow index. The rule still computes with 64 bits, of which the target sees the low."""
        with index_width(NARROW_INDEX):
            leaves = {
                value: term.trunc(term.type) if isinstance(term, Bits) and term.scalar_type is index else term
                for value, term in self.leaves.items()
            }
        setting = f"{self.setting}{', ' * bool(self.setting)}an index of {NARROW_INDEX} bits"
        return self._replace(setting=setting, leaves=leaves, index_bits=NARROW_INDEX)


def obligations(rule: Rule, types: Sequence[Type]) -> Iterator[Obligation]:
    """Each is good only until the next is asked for."""
    groups: dict[tuple[int, ...], list[RuleMatcher]] = {}  # one call of the rule serves all that bind alike
    for matcher in rule.matchers():
        assert isinstance(matcher, RuleMatcher)
        groups.setdefault(tuple(parameter.number for parameter in matcher.bound_parameters()), []).append(matcher)
    for matchers in groups.values():
        bound = matchers[0].bound_parameters()
        typed, properties = [p for p in bound if p.kind != PROPERTY], [p for p in bound if p.kind == PROPERTY]
        combinations, gap = _property_combinations(properties)
        unstated = {matcher.number: _unstated_fields(matcher) for matcher in matchers}
        for chosen in itertools.product(*([t for t in types if parameter.admits(t)] for parameter in typed)):
            settings = (dict(zip(typed + properties, chosen + values, strict=True)) for values in combinations)
            first = next(settings)
            last = dict(zip(typed + properties, chosen + combinations[-1], strict=True))
            if any(_valid_rewrites(rule, matchers, setting)[1] for setting in (first, last)):  # most types are not
                for setting in first, *settings:
                    for number, obligation in _obligations_in(rule, matchers, setting, gap):
                        yield from _with_other_values(obligation, unstated[number])


def _property_combinations(properties: list[Parameter]) -> tuple[list[tuple[Any, ...]], str]:
    choices = [_all_values(parameter) for parameter in properties]
    gap = "an int parameter is tried only at 0 and 1" if any(p.annotation is int for p in properties) else ""
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        choices = [[*p.choices, values[-1]] for p, values in zip(properties, choices, strict=True)]
        gap = "there are too many combinations of flags to try"
    return list(itertools.product(*choices)), gap


def _all_values(parameter: Parameter) -> list[Any]:
    """None is for a property that is optional."""
    if not issubclass(parameter.annotation, enum.Enum):
        return parameter.choices
    first, *rest = all_members(parameter.annotation)
    return [first, None, *rest]


def all_members(cls: type[enum.Enum]) -> list[Any]:
    """Of flags, every combination, from none to all."""
    if not issubclass(cls, enum.Flag):
        return list(cls)
    subsets = [cls(0)]
    for member in cls:
        subsets += [subset | member for subset in subsets]
    return subsets


def _valid_rewrites(
    rule: Rule, matchers: list[RuleMatcher], setting: dict[Parameter, Any]
) -> tuple[list[Any], dict[int, Rewrite]]:
    """The rule's arguments, and the rewrites of `matchers` whose sources are valid for those."""
    arguments = [parameter.placeholder() for parameter in matchers[0].parameters]
    for parameter, choice in setting.items():
        arguments[parameter.number] = parameter.stand_in(choice) if parameter.kind in (VALUE, LITERAL) else choice
    try:
        stated = rule.rewrites(arguments)
    except _INVALID:
        return arguments, {}
    return arguments, {m.number: stated[m.number] for m in matchers if _is_valid(stated[m.number].source)}


def _is_valid(source: Operation) -> bool:
    try:
        for op in source_ops(source):
            verify_signature(op)
            if any(
                a is None and b is not None
                for a, b in zip(op.properties, op.definition.default_properties, strict=True)
            ):
                return False
    except _INVALID:
        return False
    return True


def _obligations_in(
    rule: Rule, matchers: list[RuleMatcher], setting: dict[Parameter, Any], gap: str
) -> Iterator[tuple[int, Obligation]]:
    arguments, rewrites = _valid_rewrites(rule, matchers, setting)
    names = rule.function.__code__.co_varnames
    words = ", ".join(
        f"{names[p.number]}{'=' if p.kind in (TYPE, PROPERTY) else ': '}{getattr(choice, '_name_', None) or choice}"
        for p, choice in setting.items()
    )
    inputs, leaves, slots = {}, {}, {}
    for parameter in setting:
        argument, name = arguments[parameter.number], names[parameter.number]
        if parameter.kind == LITERAL:
            inputs[name] = argument
        elif parameter.kind == VALUE:
            inputs[name] = leaves[argument] = term_for(argument.type, "input", detail=parameter.number)
            slots[argument] = parameter.number
    for number, rewrite in rewrites.items():
        root, target, guard = rewrite.source, rewrite.target, rewrite.guard
        if not isinstance(guard, Term) and not guard:
            continue
        source = _in_order(root)
        instance = RuleInstance(root, target, dict(slots), {r: (0, 0) for op in source for r in op.results}, [], [])
        for value in [*instance.targets, *(value for op in source + instance.new_ops for value in op.operands)]:
            if isinstance(value, LiteralValue) and not isinstance(value.type, PlaceholderType):
                leaves[value] = term_of(value, value.type)
        guards: list[Term] = [guard] if isinstance(guard, Term) else []
        obligation = Obligation(words, gap, inputs, leaves, guards, source, instance)
        yield number, obligation
        if leaves_index_width_open(source + instance.new_ops):
            yield number, obligation.narrowed()


def _in_order(root: Operation) -> list[Operation]:
    earlier = [op for value in root.operands if value.defining_op for op in _in_order(value.defining_op)]
    return list(dict.fromkeys([*earlier, root]))


def _unstated_fields(matcher: RuleMatcher) -> list[tuple[int, PropertyField]]:
    """The properties that the source leaves at their defaults whatever the parameters, with their ops' places."""
    sources = []
    for choice in 0, 1:
        arguments = [p.choices[choice] if p.kind == PROPERTY else p.placeholder() for p in matcher.parameters]
        sources.append(_in_order(matcher.rule.rewrites(arguments)[matcher.number].source))
    return [
        (place, field)
        for place, (first, second) in enumerate(zip(*sources, strict=True))
        for field in first.definition.property_fields
        if not field.is_stated(first) and not field.is_stated(second)
    ]


def _with_other_values(obligation: Obligation, unstated: list[tuple[int, PropertyField]]) -> Iterator[Obligation]:
    """An unstated property matches anything, so try its other values too, one property at a time."""
    yield obligation
    for place, field in unstated:
        for value in _other_values(field):
            field.write(obligation.source[place], value)
            yield obligation._replace(setting=f"{obligation.setting}, {field.name}={value.name}")
            field.write(obligation.source[place], field.default)


def _other_values(field: PropertyField) -> list[enum.Enum]:
    """Flags and bools are left out: they only allow more."""
    cls = enum_of(field)
    return [] if cls is None or issubclass(cls, enum.Flag) else [value for value in cls if value is not field.default]


def enum_of(field: PropertyField) -> type[enum.Enum] | None:
    syntax = getattr(field.codec, "syntax", None)
    cls: type = syntax.cls if syntax else type(field.default)
    return cls if issubclass(cls, enum.Enum) else None
