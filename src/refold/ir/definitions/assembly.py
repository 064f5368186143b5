"""Putting an op together from its fields, and working out the types that were not given."""

from __future__ import annotations

from typing import Any

from refold.ir.builtin.attributes import TypeAttr
from refold.ir.builtin.placeholders import UNTYPED, PlaceholderType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import OpDefinition, attach_operands, attach_results
from refold.ir.definitions.fields import (
    GROUPED,
    OPTIONAL,
    REQUIRED,
    SINGLE,
    UNSET,
    VARIADIC,
    Field,
    as_value,
    sizes_attribute,
)


def property_type(stored: Attribute | None) -> Type | None:
    """The type that a property brings to a relation between types."""
    found: Type | None = getattr(stored, "type", None)
    return stored.value if found is None and isinstance(stored, TypeAttr) else found


def solve_types(definition: OpDefinition, types: list[Any]) -> None:
    """Fill the Nones in `types`, which has a type or a list of types for each field, as far as the op's traits can."""
    for field in definition.fixed_type_fields:
        if types[field.number] is None:
            types[field.number] = field.fixed_type
    _share_types(definition, types)
    if definition.derived_types:
        for target, source, derive in definition.derived_types:
            if types[target] is None and types[source] is not None:
                if isinstance(types[source], Type) and not isinstance(types[source], PlaceholderType):
                    definition.fields[source].require_type(types[source])
                types[target] = derive(types[source])
        _share_types(definition, types)


def _share_types(definition: OpDefinition, types: list[Any]) -> None:
    for group in definition.same_types:
        known: Any = None
        for number in group:
            known = types[number]
            if isinstance(known, list):
                known = known[0] if known else None
            if known is not None:
                break
        if known is not None:
            for number in group:
                if types[number] is None:
                    types[number] = known


def result_types(op: Operation, types: list[Any]) -> list[Type]:
    """The result types of a new op, from solved `types` or else from its `infer_types`. Records segment sizes."""
    definition = op.definition
    if len(definition.result_fields) == 1 and definition.result_fields[0].arity == SINGLE:
        only = types[definition.result_fields[0].number]
        if only is not None and not isinstance(only, list):
            return [only]
    flat: list[Type] = []
    for field in definition.result_fields:
        found = types[field.number]
        if found is None:
            return _inferred_types(op, field)
        if isinstance(found, list):
            flat.extend(found)
        else:
            flat.append(found)
    if definition.result_fields and definition.result_fields[0].sizes_property >= 0:
        groups = [types[field.number] for field in definition.result_fields]
        sizes = [len(group) if isinstance(group, list) else 1 for group in groups]
        op.set_property(definition.result_fields[0].sizes_property, sizes_attribute(sizes))
    return flat


def _inferred_types(op: Operation, unknown: Field) -> list[Type]:
    definition = op.definition
    if any(isinstance(type_, PlaceholderType) for type_ in op.operand_types):
        return [UNTYPED] * len(definition.result_fields)
    if definition.infer_hook is None:
        raise TypeError(f"cannot infer the type of '{unknown.name}' of {definition.name}")
    for field in definition.operand_fields:
        for value in field.values(op):
            field.require_type(value.type)
    return list(definition.infer_hook(op))


def construct(op: Operation, definition: OpDefinition, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Initialize `op` from the arguments of its class's constructor."""
    Operation.__init__(op, definition)
    given = _bind(definition, args, kwargs)
    types: list[Any] = definition.blank.copy()
    if definition.property_fields:
        _add_properties(op, given, types)
    is_untyped = bool(definition.operand_fields) and _add_operands(op, given, types)
    for result in definition.result_fields:
        if given[result.number] is not UNSET:
            types[result.number] = _given_types(result, given[result.number])
    if definition.region_fields or definition.successor_fields:
        _add_control_flow(op, given)
    solve_types(definition, types)
    if is_untyped:
        for operand in definition.operand_fields:
            if operand.arity == SINGLE and types[operand.number] is not None and operand.single(op).type is UNTYPED:
                operand.single(op).type = types[operand.number]
    attach_results(op, result_types(op, types))


def _add_properties(op: Operation, given: list[Any], types: list[Any]) -> None:
    properties = list(op.properties)
    for field in op.definition.property_fields:
        value = given[field.number]
        if value is not UNSET:
            if value is not field.default:
                properties[field.position] = field.encode(value)
            if field.has_related_type:
                types[field.number] = property_type(properties[field.position])
    op.properties = tuple(properties)


def _add_operands(op: Operation, given: list[Any], types: list[Any]) -> bool:
    """Returns whether any operand is a rule's placeholder, whose type is not known."""
    fields = op.definition.operand_fields
    operands: list[Value] = []
    sizes: list[int] | None = [] if fields[0].sizes_property >= 0 else None
    is_untyped = False
    for field in fields:
        written, before = given[field.number], len(operands)
        if field.arity == SINGLE:
            value = as_value(written)
            operands.append(value)
            if type(value.type) is PlaceholderType:
                is_untyped = True
            else:
                types[field.number] = value.type
        else:
            values = field.flatten(written)
            operands.extend(values)
            types[field.number] = [value.type for value in values]
            if field.arity == GROUPED:
                op.set_property(field.group_sizes_property, sizes_attribute([len(group) for group in written]))
        if sizes is not None:
            sizes.append(len(operands) - before)
    if sizes is not None:
        op.set_property(fields[0].sizes_property, sizes_attribute(sizes))
    attach_operands(op, operands)
    return is_untyped


def _add_control_flow(op: Operation, given: list[Any]) -> None:
    regions: list[Region] = []
    for field in op.definition.region_fields:
        value = given[field.number]
        if field.arity == VARIADIC:
            regions.extend(value)
        else:
            regions.append(value if isinstance(value, Region) else value())
    successors: list[Block] = []
    for successor in op.definition.successor_fields:
        if successor.arity == VARIADIC:
            successors.extend(given[successor.number])
        else:
            successors.append(given[successor.number])
    if regions:
        op.set_regions(regions)
    if successors:
        op.set_successors(successors)


def _given_types(field: Field, given: Any) -> list[Type] | Type:
    types = list(given) if field.arity == VARIADIC else [] if given is None and field.arity == OPTIONAL else [given]
    for type_ in types:
        if not isinstance(type_, Type):
            raise TypeError(f"'{field.name}' takes the type of a result, not {type_!r}")
    return types[0] if field.arity == SINGLE else types


def _bind(definition: OpDefinition, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """An entry for each field."""
    positional = definition.positional_fields
    if len(args) > len(positional):
        names = ", ".join([field.name for field in positional])
        raise TypeError(f"{definition.cls.__name__} takes ({names}), not {len(args)} arguments")
    given = definition.default_arguments.copy()
    for index, value in enumerate(args):
        given[positional[index].number] = value
    if kwargs:
        last_given = positional[len(args) - 1].number if args else -1
        for name, value in kwargs.items():
            named = definition.fields_by_name.get(name)
            if named is None or not named.in_constructor or (not named.keyword_only and named.number <= last_given):
                raise TypeError(f"{definition.cls.__name__} got an unexpected or repeated argument '{name}'")
            given[named.number] = value
    for number, value in enumerate(given):
        if value is REQUIRED:
            raise TypeError(f"{definition.cls.__name__} lacks its argument '{definition.fields[number].name}'")
    return given
