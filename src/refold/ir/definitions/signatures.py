"""An op's signature, which is its kind, properties and types, and checking that against its declaration."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count as counter
from typing import Any, Final, final

from mypy_extensions import i64

from refold.ir.builtin.attributes import StringAttr
from refold.ir.builtin.dense import ElementsAttr
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import Location
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.definitions.assembly import property_type
from refold.ir.definitions.fields import GROUPED, OPTIONAL, SINGLE, Field, PropertyField, sizes_in

_slots: Final = counter()
_PENDING: Final = object()
_MAX_SHARED: Final = 1 << 14
_LONGEST_SHARED: Final = 256
_MAX_APPROVED: Final = 64


@final
class Signature:
    """Few of these serve many ops, so what follows from one alone is worked out once and kept in it."""

    def __init__(self, op: Operation) -> None:
        self.definition = op.definition
        self.properties = op.properties
        self.operand_types = op.operand_types
        self.result_types = op.result_types
        self.is_verified = False
        self.derived: list[object] = []  # only `PerSignature` looks at this

    def describes(self, op: Operation) -> bool:
        uses, results, operand_types, result_types = op.uses, op.results, self.operand_types, self.result_types
        if op.properties is not self.properties or len(uses) != len(operand_types) or len(results) != len(result_types):
            return False
        for index, use in enumerate(uses):
            if use.value.type is not operand_types[index]:
                return False
        for index, result in enumerate(results):
            if result.type is not result_types[index]:
                return False
        return op.definition is self.definition

    def new_op(self, location: Location) -> Operation:
        """An op with these properties and results, which still lacks its operands."""
        op = self.definition.allocate(location)
        op.properties = self.properties
        op.known_signature = self
        types = self.result_types
        if len(types) == 1:
            op.results = (Value(types[0], op, 0),)
        elif types:
            op.results = tuple([Value(type_, op, index) for index, type_ in enumerate(types)])
        return op


_shared: Final[dict[object, Signature]] = {}


def signature_of(op: Operation) -> Signature:
    signature = op.known_signature
    if signature is not None and signature.describes(op):
        return signature
    parts: list[object] = [op.definition, len(op.uses)]
    for stored in op.properties:
        parts.append(stored)
    for use in op.uses:
        parts.append(use.value.type)
    for result in op.results:
        parts.append(result.type)
    key = tuple(parts)
    signature = _shared.get(key)
    if signature is None:
        signature = Signature(op)
        _share(key, signature)
    op.properties = signature.properties
    op.known_signature = signature
    return signature


@final
class PerSignature:
    """Something that follows from an op's signature alone, and is computed once for all ops that share it."""

    def __init__(self, compute: Callable[[Operation], object]) -> None:
        self.compute = compute
        self.slot: i64 = next(_slots)

    def of(self, op: Operation) -> object:
        return self.given(signature_of(op), op)

    def given(self, signature: Signature, op: Operation) -> object:
        """`of`, for a caller that knows the signature."""
        derived = signature.derived
        while len(derived) <= self.slot:
            derived.append(_PENDING)
        found = derived[self.slot]
        if found is _PENDING:
            found = derived[self.slot] = self.compute(op)
        return found


def _may_be_huge(item: object) -> bool:
    return isinstance(item, ElementsAttr) or (isinstance(item, StringAttr) and len(item.value) > _LONGEST_SHARED)


def _approve(field: Field, item: object) -> None:
    if len(field.approved) >= _MAX_APPROVED:
        field.approved.clear()
    if not _may_be_huge(item):
        field.approved.add(item)


def _share(key: object, signature: Signature) -> None:
    """Not with a symbol, which is one of a kind, nor with data that may be huge and so must not outlive its ops."""
    if signature.definition.is_symbol:
        return
    for stored in signature.properties:
        if stored is not None and _may_be_huge(stored):
            return
    if len(_shared) >= _MAX_SHARED:
        _shared.clear()
    _shared[key] = signature


def verify_signature(op: Operation) -> None:
    """All checks that depend only on the op's signature."""
    signature = signature_of(op)
    if not signature.is_verified:
        _verify(op)
        signature.is_verified = True


def _verify(op: Operation) -> None:
    definition = op.definition
    _verify_properties(op)
    verify_count(op, definition.operand_fields, len(op.uses), "operand")
    verify_count(op, definition.result_fields, len(op.results), "result")
    for field in definition.operand_fields:
        if field.arity == GROUPED and sum(sizes_in(op, field.group_sizes_property)) != len(field.values(op)):
            raise op.error(f"the group sizes of '{field.name}' do not add up to its number of operands")
    _verify_constraints(op, definition.operand_fields, "operand")
    _verify_constraints(op, definition.result_fields, "result")
    try:
        _verify_relations(op)
        for check in definition.signature_checks:
            if check(op) is False:
                raise returned_false(op, check)
    except ValueError as error:
        raise op.error(str(error)) from None


def returned_false(op: Operation, check: Any) -> DiagnosticError:
    name = getattr(check, "__qualname__", check)
    return op.error(f'is refused by {name}, which returned False; make it raise self.error("the reason") instead')


def _verify_properties(op: Operation) -> None:
    for field in op.definition.property_fields:
        stored = op.properties[field.position]
        if stored is None and field.arity == SINGLE:
            raise op.error(f"requires attribute '{field.text_name}'")
        if stored is not None and stored is not field.default_attribute and stored not in field.approved:
            if not field.codec.accepts(stored):
                raise op.error(f"attribute '{field.text_name}' failed to satisfy constraint: {field.codec.description}")
            _approve(field, stored)


def verify_count(op: Operation, fields: Sequence[Field], total: int, noun: str) -> None:
    singles, variadics = (fields[0].singles, fields[0].variadics) if fields else (0, 0)
    if variadics == 0:
        if total != singles:
            raise op.error(f"expected {singles} {noun}s, but found {total}")
        return
    if fields[0].sizes_property >= 0:
        sizes = sizes_in(op, fields[0].sizes_property)
        if len(sizes) != len(fields):
            raise op.error(f"'{noun}SegmentSizes' must have {len(fields)} elements, but got {len(sizes)}")
        if sum(sizes) != total:
            raise op.error(f"{noun} count ({total}) does not match the total size ({sum(sizes)}) of its segments")
    elif total < singles or (total - singles) % variadics:
        raise op.error(f"expected {singles} or more {noun}s, but found {total}")
    for field in fields:
        start, count = field.span(op, total)
        if (field.arity == SINGLE and count != 1) or (field.arity == OPTIONAL and count > 1):
            wanted = "1" if field.arity == SINGLE else "0 or 1"
            raise op.error(f"{noun} group starting at #{start} requires {wanted} element, but found {count}")


def _verify_constraints(op: Operation, fields: Sequence[Field], noun: str) -> None:
    number = 0
    for field in fields:
        constraint = field.constraint
        for value in field.values(op):
            if constraint is not None and value.type not in field.approved:
                if not constraint.holds(value.type):
                    wanted = ("variadic of " if field.arity > OPTIONAL else "") + constraint.description
                    raise op.error(f"{noun} #{number} must be {wanted}, but got '{value.type}'")
                _approve(field, value.type)
            number += 1


def _types_in(op: Operation, field: Field) -> list[Any]:
    if isinstance(field, PropertyField):
        stored = op.properties[field.position]
        return [] if stored is None else [property_type(stored)]
    return [value.type for value in field.values(op)]


def _verify_relations(op: Operation) -> None:
    definition = op.definition
    for group in definition.same_types:
        fields = [definition.fields[number] for number in group]
        if len({type_ for field in fields for type_ in _types_in(op, field)}) > 1:
            if len(fields) == len(definition.operand_fields) + len(definition.result_fields):
                raise op.error("requires the same type for all operands and results")
            raise op.error(f"failed to verify that all of {{{', '.join([f.name for f in fields])}}} have same type")
    for target_number, source_number, derive in definition.derived_types:
        target, source = definition.fields[target_number], definition.fields[source_number]
        given, actual = _types_in(op, source), _types_in(op, target)
        if target.arity == OPTIONAL and not actual:
            continue
        expected = derive(given[0] if source.arity == SINGLE else given)
        if actual != (expected if isinstance(expected, list) else [expected] * len(actual)):
            raise op.error(f"failed to verify that the type of '{target.name}' matches that of '{source.name}'")
