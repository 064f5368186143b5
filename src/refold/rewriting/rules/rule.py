"""Declarative rules, and the matchers compiled from them.

A rule's function is first called on placeholders, which gives the shape to look for. For each new combination of
types and properties that has that shape, it is called again with those, so its body is ordinary Python.
"""

from __future__ import annotations

import enum
from itertools import islice
from typing import Any, Final, final, get_args, get_origin

from mypy_extensions import i64

from refold.ir.builtin.placeholders import UNTYPED, PlaceholderType
from refold.ir.builtin.shaped import element_type
from refold.ir.builtin.types import FloatType
from refold.ir.core.base import Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import fuse
from refold.ir.core.operation import Operation
from refold.ir.core.values import LiteralValue, Value
from refold.ir.declare.annotations import constraint_for, is_kind_of, split_metadata
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.signatures import signature_of
from refold.ir.editing.rewriter import Rewriter
from refold.ir.support.misuse import users_traceback
from refold.rewriting.rules.instance import FixedBits, Match, RuleInstance, term_of
from refold.rewriting.rules.operand_shapes import (
    ALL_ONES,
    FIRST_TWO_SAME,
    NUMBER,
    ONE,
    OPERAND_BITS,
    OPERANDS,
    ZERO,
    constant_of,
    kind_bit,
)
from refold.rewriting.rules.pattern import Matcher, Pattern
from refold.rewriting.rules.syntax import FloatLit, Lit, Rewrite
from refold.semantics.meaning import MAX_FOLDED_WIDTH, bit_width
from refold.semantics.terms import Bits, Term, constant_bits

VALUE: Final = 0
LITERAL: Final = 1
TYPE: Final = 2
PROPERTY: Final = 3
_OP: Final = 4
_MAX_INSTANCES: Final = 256


@final
class Parameter:
    """`choices` has the values that a property can be given to find out where it goes."""

    def __init__(self, annotation: Any, number: int) -> None:
        self.annotation = annotation
        self.number = number
        self.constraint: Any = None
        self.choices: list[Any] = []
        self.kind = LITERAL if annotation is Lit or annotation is FloatLit else PROPERTY
        if (get_origin(annotation) or annotation) is Value:
            self.kind = VALUE
            self.constraint = constraint_for(get_args(annotation)[0]) if get_args(annotation) else None
        elif is_kind_of(split_metadata(annotation)[0], Type):
            self.kind = TYPE
            self.constraint = constraint_for(annotation)
        elif is_kind_of(annotation, enum.Enum):
            self.choices = list(annotation.__members__.values())
        elif annotation is bool or annotation is int:
            self.choices = [annotation(0), annotation(1)]
        elif self.kind != LITERAL:
            raise TypeError(
                f"a rule's parameter is a Value, a Lit, a Type, an enum, a bool or an int, not {annotation!r}"
            )

    def placeholder(self) -> Any:
        if self.kind == TYPE:
            return PlaceholderType(64, number=self.number + 1)
        return self.choices[0] if self.kind == PROPERTY else self.stand_in(UNTYPED)

    def stand_in(self, type_: Type) -> Any:
        """What the function gets for a value or a constant of `type_`."""
        return Value(type_) if self.kind == VALUE else self.annotation("input", type_, detail=self.number)

    def admits(self, type_: Type) -> bool:
        if self.kind == LITERAL:
            is_float = isinstance(element_type(type_), FloatType)
            return is_float == (self.annotation is FloatLit) and 0 <= bit_width(type_) <= MAX_FOLDED_WIDTH
        return self.constraint is None or bool(self.constraint.holds(type_))


@final
class Rule(Pattern):
    """With `commute`, the operands of a `Commutative` op match either way round."""

    def __init__(self, function: Any, benefit: int | None, commute: bool) -> None:
        super().__init__(function, benefit)
        self.commute = commute
        self._unlocated: tuple[list[Parameter], list[Any], list[RuleMatcher]] | None = None

    def rewrites(self, arguments: list[Any]) -> list[Rewrite]:
        stated = self.function(*arguments)
        if stated is None or isinstance(stated, (Operation, Value)):
            raise TypeError("it must end in `return rewrite(source, to=target)`, but returns no rewrite")
        return [stated] if isinstance(stated, Rewrite) else list(stated)

    def rewrite(self, arguments: list[Any], number: int) -> Rewrite:
        """One of `rewrites`, without building those after it."""
        stated = self.function(*arguments)
        return stated if isinstance(stated, Rewrite) else next(islice(stated, number, None))

    def compile(self) -> list[Matcher]:
        try:
            parameters = [Parameter(annotation, number) for number, annotation in enumerate(self.parameters())]
            arguments = [parameter.placeholder() for parameter in parameters]
            matchers = [
                RuleMatcher(self, number, parameters, arguments, stated.source)
                for number, stated in enumerate(self.rewrites(arguments))
            ]
            self._unlocated = parameters, arguments, matchers
            if not str(self.function.__module__).startswith("refold."):  # a user's mistakes show at once
                self.locate_properties()
        except (TypeError, ValueError) as error:
            cause = None if users_traceback(error) is error.__traceback__ else error  # if the rule itself raised it
            raise DiagnosticError(self.location, f"in rule {self.name}: {error}") from cause
        return list(matchers)

    def locate_properties(self) -> None:
        """Find where each property goes by varying it. Most rules never match, so this waits until one does."""
        if self._unlocated is not None:
            parameters, arguments, matchers = self._unlocated
            for parameter in parameters:
                if parameter.kind == PROPERTY:
                    varied = list(arguments)
                    varied[parameter.number] = parameter.choices[1]
                    for matcher, stated in zip(matchers, self.rewrites(varied), strict=True):
                        matcher.locate_property(parameter, stated.source)
            self._unlocated = None


@final
class _Node:
    """Part of a source: a value or a constant that goes in `slot`, or result `result` of op number `slot`."""

    def __init__(self, kind: int, slot: int, definition: OpDefinition | None = None, result: int = 0) -> None:
        self.kind = kind
        self.slot = slot
        self.definition = definition
        self.result = result
        self.operands: list[_Node] = []
        self.literal_shape: i64 = NUMBER

    def with_operands(self, operands: list[_Node]) -> _Node:
        node = _Node(_OP, self.slot, self.definition, self.result)
        node.operands = operands
        return node

    def needs(self) -> i64:
        """The bits that `shape_of` gives for any op that fits."""
        needs: i64 = 0
        for index, operand in enumerate(self.operands[:OPERANDS]):
            if operand.definition is not None:
                needs |= kind_bit(operand.definition) << index * OPERAND_BITS
            elif operand.kind == LITERAL:
                needs |= operand.literal_shape << index * OPERAND_BITS
        if len(self.operands) >= 2:
            first, second = self.operands[0], self.operands[1]
            if first.kind == second.kind == VALUE and first.slot == second.slot:
                needs |= FIRST_TWO_SAME
        return needs

    def variants(self) -> list[_Node]:
        """This, with the operands of commutative ops in each order."""
        if self.definition is None:
            return [self]
        orders: list[list[_Node]] = [[]]
        for operand in self.operands:
            orders = [[*order, variant] for order in orders for variant in operand.variants()]
        if self.definition.is_commutative and len(self.operands) == 2:
            orders += [order[::-1] for order in orders]
        return [self.with_operands(order) for order in orders]


def _fits(node: _Node, op: Operation) -> bool:
    """Whether the operands of `op` have the shape of those of `node`."""
    if len(op.uses) != len(node.operands):
        return False
    for index, operand in enumerate(node.operands):
        if operand.kind == VALUE:
            continue
        value = op.uses[index].value
        definer = value.defining_op
        if definer is None:
            return False
        if operand.kind == LITERAL:
            if not definer.definition.is_constant or operand.literal_shape & ~constant_of(definer).shape:
                return False
        elif (
            definer.definition is not operand.definition or value.index != operand.result or not _fits(operand, definer)
        ):
            return False
    return True


def _bind(node: _Node, op: Operation, values: list[Any], ops: list[Any]) -> bool:
    """Fill the slots. False if a parameter or an op that the source repeats would be two different things."""
    if ops[node.slot] is not None:
        return ops[node.slot] is op
    ops[node.slot] = op
    for index, operand in enumerate(node.operands):
        value = op.uses[index].value
        if operand.kind == _OP:
            if value.defining_op is None or not _bind(operand, value.defining_op, values, ops):
                return False
        elif values[operand.slot] is None:
            values[operand.slot] = value
        elif values[operand.slot] is not value:
            return False
    return True


def defines_any(op: Operation, values: list[Any]) -> bool:
    """True if `op` uses itself, in a graph region, and so would be replaced by itself."""
    for value in values:  # noqa: SIM110 (a hot loop)
        if isinstance(value, Value) and value.defining_op is op:
            return True
    return False


def source_ops(source: Operation) -> list[Operation]:
    """The ops of a rule's source, the root first."""
    ops, pending = [], [source]
    while pending:
        op = pending.pop()
        if op not in ops:
            ops.append(op)
            pending.extend([value.defining_op for value in op.operands[::-1] if value.defining_op is not None])
    return ops


@final
class RuleMatcher(Matcher):
    """For rewrite number `number` of a rule. Slots are the rule's parameters, then the source's fixed constants."""

    def __init__(self, rule: Rule, number: int, parameters: list[Parameter], arguments: list[Any], source: Any) -> None:
        super().__init__(rule, 0)
        self.rule = rule
        self.number = number
        self.parameters = parameters
        self.root: OpDefinition = source.definition
        self._placeholders = arguments
        self._ops = source_ops(source)
        self._slots = len(parameters)
        self._literal_slots: list[int] = []
        self._fixed: list[tuple[int, int, int]] = []  # the op, operand and slot of each fixed constant
        self._places: dict[int, tuple[int, int]] = {}  # the op, and its result or property, that give a parameter
        self._instances: dict[object, RuleInstance | None] = {}
        tree = self._node(source, 0)
        self._variants = tree.variants() if rule.commute else [tree]
        self._no_values: list[Any] = [None] * self._slots
        self._no_ops: list[Any] = [None] * len(self._ops)
        self.needs = self._variants[0].needs()
        for variant in self._variants:
            self.needs &= variant.needs()
        self.benefit = len(self._ops) + len(self._literal_slots) if rule.benefit is None else rule.benefit

    def _node(self, op: Operation, result: int) -> _Node:
        node = _Node(_OP, self._ops.index(op), op.definition, result)
        for index, value in enumerate(op.results):
            if isinstance(value.type, PlaceholderType) and value.type.number:
                self._places.setdefault(value.type.number - 1, (node.slot, index))
        for index, value in enumerate(op.operands):
            if value.defining_op is not None:
                node.operands.append(self._node(value.defining_op, value.index))
            elif isinstance(value, LiteralValue):
                node.operands.append(self._literal_node(value.source, node.slot, index))
            else:
                node.operands.append(_Node(VALUE, [a is value for a in self._placeholders].index(True)))
        return node

    def _literal_node(self, term: Any, op_number: int, operand: int) -> _Node:
        node = _Node(LITERAL, term.detail if term.operator == "input" else self._slots)
        if term.operator != "input":
            self._fixed.append((op_number, operand, self._slots))
            self._slots += 1
            is_fixed = all(parameter.kind != PROPERTY for parameter in self.parameters)
            if is_fixed and term.operator == "constant" and isinstance(term, Bits) and -1 <= term.detail <= 1:
                node.literal_shape |= (ZERO, ONE, ALL_ONES)[term.detail]
        self._literal_slots.append(node.slot)
        return node

    def locate_property(self, parameter: Parameter, varied_source: Operation) -> None:
        for number, varied in enumerate(source_ops(varied_source)):
            for position, stored in enumerate(varied.properties):
                if stored is not self._ops[number].properties[position]:
                    self._places.setdefault(parameter.number, (number, position))

    def bound_parameters(self) -> list[Parameter]:
        """Those that the source has."""
        self.rule.locate_properties()
        leaves = [value for op in self._ops for value in op.operands]
        known = {*self._places, *self._literal_slots}
        return [
            p for p in self.parameters if p.number in known or any(self._placeholders[p.number] is v for v in leaves)
        ]

    def is_rooted_at(self, definition: OpDefinition) -> bool:
        return definition is self.root

    def match(self, op: Operation) -> Match | None:
        for variant in self._variants:
            if _fits(variant, op):
                values, ops = self._no_values.copy(), self._no_ops.copy()
                found = self._check(values, ops) if _bind(variant, op, values, ops) else None
                if found is not None:
                    return found
        return None

    def apply(self, op: Operation, rewriter: Rewriter) -> None:
        found = self.match(op)
        if found is not None:
            values = found.build(fuse([matched.location for matched in found.ops]))
            if values is not None and not defines_any(op, values):
                rewriter.replace(op, values)

    def _check(self, values: list[Any], ops: list[Operation]) -> Match | None:
        key: object = signature_of(ops[0]) if len(ops) == 1 else tuple([signature_of(op) for op in ops])
        instance = self._instances.get(key)
        if instance is None and key not in self._instances:
            if len(self._instances) > _MAX_INSTANCES:
                self._instances.clear()
            try:
                instance = self._instances[key] = self._instantiate(values, ops)
            except (TypeError, ValueError) as error:
                raise DiagnosticError(self.rule.location, f"in rule {self.rule.name}: {error}") from error
        if instance is None:
            return None
        inputs = [0] * self._slots
        for slot in self._literal_slots:
            literal: Value = values[slot]
            if literal.defining_op is not None:
                inputs[slot] = constant_of(literal.defining_op).bits or 0
        constants = instance.constants(inputs)
        return None if constants is None else Match(instance, values, ops, constants)

    def _arguments(self, values: list[Any], ops: list[Operation]) -> list[Any] | None:
        self.rule.locate_properties()
        arguments = list(self._placeholders)
        for parameter in self.parameters:
            value, place = values[parameter.number], self._places.get(parameter.number)
            if parameter.kind == PROPERTY and place is not None:
                arguments[parameter.number] = ops[place[0]].definition.property_fields[place[1]].read(ops[place[0]])
            elif place is not None or value is not None:
                type_ = value.type if place is None else ops[place[0]].results[place[1]].type
                if not parameter.admits(type_):
                    return None
                arguments[parameter.number] = type_ if parameter.kind == TYPE else parameter.stand_in(type_)
        return arguments

    def _instantiate(self, values: list[Any], ops: list[Operation]) -> RuleInstance | None:
        arguments = self._arguments(values, ops)
        if arguments is None:
            return None
        rewrite = self.rule.rewrite(arguments, self.number)
        stated, guard = source_ops(rewrite.source), rewrite.guard
        if [op.definition for op in stated] != [op.definition for op in ops]:
            raise TypeError("the source must have the same ops for all types and properties")
        if not all(_agrees(stated[number], op) for number, op in enumerate(ops)):
            return None
        if not isinstance(guard, Term) and not guard:
            return None
        conditions: list[Term] = [guard] if isinstance(guard, Term) else []
        fixed: list[FixedBits] = []
        for number, operand, slot in self._fixed:
            literal, type_ = stated[number].operand(operand), values[slot].type
            assert isinstance(literal, LiteralValue)
            wanted = term_of(literal, type_)
            if not 0 <= bit_width(type_) <= MAX_FOLDED_WIDTH or wanted.scalar_type is not element_type(type_):
                return None
            if wanted.operator == "constant":
                fixed.append(FixedBits(slot, constant_bits(wanted), wanted.width))
            else:
                conditions.append(Bits("input", type_, detail=slot) == Bits("bitcast", type_, wanted))
        leaves: dict[Value, int] = {}
        for parameter in self.parameters:
            if parameter.kind == VALUE and values[parameter.number] is not None:
                leaves[arguments[parameter.number]] = parameter.number
        results = {result: (number, result.index) for number, op in enumerate(stated) for result in op.results}
        return RuleInstance(ops[0], rewrite.target, leaves, results, fixed, conditions)


def _agrees(stated: Operation, actual: Operation) -> bool:
    """A property that the source leaves at its default matches anything."""
    for field in stated.definition.property_fields:
        if field.is_stated(stated) and stated.properties[field.position] is not actual.properties[field.position]:
            return False
    types = zip(stated.result_types, actual.result_types, strict=True)
    return all(ours is theirs or isinstance(ours, PlaceholderType) for ours, theirs in types)
