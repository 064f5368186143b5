"""A rule for one choice of types and properties, at which its guard and its constants are concrete terms."""

from __future__ import annotations

from typing import Any, final

from refold.ir.builtin.placeholders import PlaceholderType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import Location
from refold.ir.core.operation import Operation
from refold.ir.core.values import LiteralValue, Value
from refold.ir.definitions.definition import attach_operands
from refold.ir.definitions.fields import as_value
from refold.ir.definitions.signatures import signature_of
from refold.ir.editing.builder import materialize
from refold.semantics.meaning import attribute_from_bits
from refold.semantics.program import Program
from refold.semantics.terms import Term, term_for


def term_of(value: LiteralValue, implied: Type) -> Term:
    """The term behind a rule's literal, in the type `implied` if it has none of its own."""
    term = value.source
    assert isinstance(term, Term)
    if term.operator == "constant" and isinstance(term.type, PlaceholderType):
        return term_for(implied, "constant", detail=term.detail)
    return term


@final
class FixedBits:
    """The constant in `slot` must be this number."""

    def __init__(self, slot: int, bits: int, width: int) -> None:
        self.slot = slot
        self.bits = bits
        self.mask = (1 << width) - 1


@final
class RuleInstance:
    """`leaves` gives the slot in a match of each parameter's value; `reused` the op and result number of the source's.

    `conditions` must all be 1 and are over the matched constants, by slot. `targets` replace the root's results.
    """

    def __init__(
        self,
        root: Operation,
        target: Any,
        leaves: dict[Value, int],
        reused: dict[Value, tuple[int, int]],
        fixed: list[FixedBits],
        conditions: list[Term],
    ) -> None:
        self.leaves = leaves
        self.reused = reused
        self.fixed = fixed
        self.conditions = conditions
        self.targets: list[Value] = (
            list(target.results)
            if isinstance(target, Operation)
            else [as_value(item) for item in (target if isinstance(target, (list, tuple)) else [target])]
        )
        if len(self.targets) != len(root.results):
            raise TypeError(f"the source has {len(root.results)} results, but the target has {len(self.targets)}")
        self.new_ops: list[Operation] = []
        self.literals: dict[Value, int] = {}  # where the program leaves each constant's bits
        self._terms = list(conditions)
        for index, value in enumerate(self.targets):
            self._collect(value, root.results[index].type)
            if value.type is not root.results[index].type:
                raise TypeError(f"the source has type {root.results[index].type}, but the target has {value.type}")
        self.program = Program(self._terms) if self._terms else None

    def _collect(self, value: Value, implied: Type) -> None:
        if value in self.leaves or value in self.reused or value in self.literals:
            return
        if isinstance(value, LiteralValue):
            term = term_of(value, implied if isinstance(value.type, PlaceholderType) else value.type)
            value.type = term.type
            if term.operator == "input":
                self.leaves[value] = term.detail
            else:
                self.literals[value] = len(self._terms)
                self._terms.append(term)
        elif value.defining_op is None:
            raise TypeError("the target uses a parameter that the source does not bind")
        elif value.defining_op not in self.new_ops:
            for operand in value.defining_op.operands:
                self._collect(operand, value.type)
            self.new_ops.append(value.defining_op)

    def constants(self, inputs: list[int]) -> dict[Value, Attribute] | None:
        """The target's constants for the matched ones; None if the rule does not apply to those."""
        for wanted in self.fixed:
            if inputs[wanted.slot] & wanted.mask != wanted.bits:
                return None
        constants: dict[Value, Attribute] = {}
        if self.program is None:
            return constants
        outcome = self.program.run(inputs)
        for index in range(len(self.conditions)):
            if not outcome.bits[index]:
                return None
        for value, index in self.literals.items():
            attribute = attribute_from_bits(value.type, [outcome.bits[index]])
            if attribute is None:
                return None
            constants[value] = attribute
        return constants


@final
class Match:
    """Where a rule applies: the values in its slots, the matched ops with the root first, and the new constants."""

    def __init__(
        self, instance: RuleInstance, values: list[Any], ops: list[Operation], constants: dict[Value, Attribute]
    ) -> None:
        self.instance = instance
        self.values = values
        self.ops = ops
        self.constants = constants

    def existing(self, stated: Value) -> Value | None:
        """The value in the IR that a value of the rule's source stands for."""
        slot = self.instance.leaves.get(stated)
        if slot is not None:
            value: Value = self.values[slot]
            return value
        place = self.instance.reused.get(stated)
        return None if place is None else self.ops[place[0]].results[place[1]]

    def build(self, location: Location) -> list[Value] | None:
        """The values that replace the root, from new inert ops; None if a constant cannot be made."""
        made: dict[Value, Value] = {}
        for value, attribute in self.constants.items():
            constant = materialize(self.ops[0].definition.dialect, attribute, value.type)
            if constant is None:
                return None
            made[value] = constant.at(location).results[0]
        for template in self.instance.new_ops:
            op = signature_of(template).new_op(location)
            op.copy_attributes(template)
            attach_operands(op, [self.existing(use.value) or made[use.value] for use in template.uses])
            for index, result in enumerate(template.results):
                made[result] = op.results[index]
        return [self.existing(value) or made[value] for value in self.instance.targets]
