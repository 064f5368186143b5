"""What must be proved of a conversion's pattern: that it lowers each valid op with semantics to ops that refine it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from refold.checking.prove.claims import Claim, result_terms
from refold.checking.prove.obligations import all_members, enum_of
from refold.ir.core.base import Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.dialect import loaded_dialects
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import OpDefinition, unregistered_definition
from refold.ir.definitions.fields import SINGLE, PropertyField
from refold.ir.definitions.signatures import verify_signature
from refold.ir.queries.verifier import is_valid, verify
from refold.rewriting.conversion.driver import ConversionRules, apply_conversion
from refold.rewriting.conversion.types import TypeConverter
from refold.rewriting.rules.pattern import Pattern
from refold.semantics.terms import Term, term_for


class Lowering(NamedTuple):
    """As an `Obligation`. `holder` has the ops that the pattern made, and then one that uses their results."""

    setting: str
    gap: str
    inputs: dict[str, Term]
    before: Operation
    holder: Operation

    def claim(self) -> Claim:
        verify(self.holder)
        block = self.holder.regions[0].entry
        known: dict[Value, Term] = dict(zip(block.arguments, self.inputs.values(), strict=True))
        for op in block.ops[:-1]:
            known.update(zip(op.results, result_terms(op, [known[value] for value in op.operands]), strict=True))
        before = result_terms(self.before, list(self.inputs.values()))
        after = [known[value] for value in block.terminator.operands]
        return Claim(before, after + list(known.values()), len(before))


def roots_with_semantics(pattern: Pattern) -> list[OpDefinition]:
    return [
        definition
        for dialect in loaded_dialects()
        for definition in dialect.ops.values()
        if definition.semantics_hook is not None and any(m.is_rooted_at(definition) for m in pattern.matchers())
    ]


def lowerings(pattern: Pattern, converter: TypeConverter, types: Sequence[Type]) -> Iterator[Lowering]:
    """The operands are unknown values, so what a pattern does only to constants or to certain producers goes unseen."""
    for definition in roots_with_semantics(pattern):
        fields = [*definition.operand_fields, *definition.result_fields]
        choices = [_values(field) for field in definition.property_fields]
        untried = [f.name for f, values in zip(definition.property_fields, choices, strict=True) if len(values) < 2]
        untried += [field.name for field in fields if field.arity != SINGLE]
        gap = f"not all values of '{untried[0]}' can be tried" if untried else ""
        for chosen in itertools.product(types, repeat=len(fields)):
            for values in itertools.product(*choices):
                block = Block(chosen[: len(definition.operand_fields)])
                op, before = (_made(definition, block, chosen, values) for _ in range(2))
                try:
                    verify_signature(op)
                except DiagnosticError:
                    break
                holder = _lowered(op, block, pattern, converter)
                if holder is not None:
                    words = [f"{field.name}: {type_}" for field, type_ in zip(fields, chosen, strict=True)]
                    for field, value in zip(definition.property_fields, values, strict=True):
                        words.append(f"{field.name}={getattr(value, '_name_', None) or value}")
                    inputs = {
                        field.name: term_for(chosen[number], "input", detail=number)
                        for number, field in enumerate(definition.operand_fields)
                    }
                    yield Lowering(f"{definition.name} with {', '.join(words)}", gap, inputs, before, holder)


def _values(field: PropertyField) -> list[Any]:
    cls = enum_of(field)
    if cls is not None:
        return [*[None] * (field.default is None), *all_members(cls)]
    return [False, True] if isinstance(field.default, bool) else [field.value_of(None)]


def _made(definition: OpDefinition, block: Block, types: Sequence[Type], values: Sequence[Any]) -> Operation:
    op = definition.create(block.arguments, types[len(block.arguments) :])
    for field, value in zip(definition.property_fields, values, strict=True):
        field.write(op, value)
    return op


def _lowered(op: Operation, block: Block, pattern: Pattern, converter: TypeConverter) -> Operation | None:
    """An op that holds `block` after `pattern` has lowered `op` in it; None if `op` is invalid or it declines."""
    block.append(op)
    block.append(unregistered_definition("proof.results").create(op.results))
    holder = unregistered_definition("proof.holder").create(regions=[Region(block)])
    if not is_valid(holder):
        return None
    rules = ConversionRules(fold=False)
    rules.types, rules.patterns, rules.target.unknown = converter, [pattern], True
    rules.target.mark(op.name, lambda other, _: other is not op)
    try:
        apply_conversion(holder, rules)
    except DiagnosticError:
        return None
    return holder
