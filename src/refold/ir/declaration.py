"""Turning an `Op` subclass into its definition."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, get_args, get_origin

from refold.ir import annotations as annotated
from refold.ir.core import Block, Operation, Region
from refold.ir.definition import OpDefinition
from refold.ir.dialect import QualifiedName
from refold.ir.fields import (
    GROUPED,
    OPTIONAL,
    REQUIRED,
    SINGLE,
    VARIADIC,
    Field,
    OperandField,
    PropertyField,
    RegionField,
    ResultField,
    SuccessorField,
)
from refold.ir.locations import FileLineColLoc
from refold.ir.properties import DenseArrayCodec
from refold.ir.traits import SameVariadicSize
from refold.ir.types import i32

if TYPE_CHECKING:
    from refold.ir.traits import Trait

_RESERVED = {name for name in dir(Operation) if not name.startswith("_")} | {
    *("definition", "location", "uses", "results", "properties", "regions", "successors", "parent", "previous"),
    *("next", "order", "worklist", "known_signature", "is_live", "is_erased"),
    *("parse", "print", "fold", "verify", "effects"),
}
_SIZES_CODEC = DenseArrayCodec(i32, lambda sizes: all(size >= 0 for size in sizes))
_TAKES_STAR_ARGS = 4  # inspect.CO_VARARGS, without the cost of importing that
_HOOKS = {
    "infer_types": "infer_hook",
    "fold": "fold_hook",
    "semantics": "semantics_hook",
    "effects": "effects_hook",
    "parse": "parse_hook",
    "print": "print_hook",
    "result_names": "result_names_hook",
    "argument_names": "argument_names_hook",
}


class FieldOptions(NamedTuple):
    default: Any = REQUIRED
    text_name: str | None = None
    stores_default: bool = True
    keyword_only: bool = False
    in_constructor: bool = True


class _Declared(NamedTuple):
    """What one class of an op's hierarchy says."""

    fields: dict[str, tuple[Any, FieldOptions]]
    traits: Sequence[Trait]
    syntax: str | None
    custom: Sequence[Any]


def declare(
    cls: Any, root: type, name: QualifiedName | None, traits: Sequence[Trait], syntax: str | None, custom: Sequence[Any]
) -> None:
    cls._declared = _Declared(_own_fields(cls), traits, syntax, custom)
    if name is None:
        return
    classes = [base for base in reversed(cls.__mro__) if issubclass(base, root) and base is not root]
    parts: list[_Declared] = [vars(base)["_declared"] for base in classes]
    definition = cls.op_definition = OpDefinition(str(name), name.dialect, cls)
    definition.is_registered = definition.needs_terminators = True
    definition.has_graph_regions = False
    definition.syntax = next((part.syntax for part in reversed(parts) if part.syntax is not None), None)
    definition.custom_directives = {directive.__name__: directive for part in parts for directive in part.custom}
    caller = sys._getframe(2)
    definition.declared_at = FileLineColLoc(caller.f_code.co_filename, caller.f_lineno, 1)

    all_traits = list(dict.fromkeys(trait for part in parts for trait in part.traits))
    fields = {field_name: declared for part in parts for field_name, declared in part.fields.items()}
    _add_fields(definition, fields, SameVariadicSize in all_traits)
    for trait in all_traits:
        trait.apply(definition)
    _add_hooks(definition, cls, classes)
    name.dialect.ops[definition.name] = definition


def _own_fields(cls: type) -> dict[str, tuple[Any, FieldOptions]]:
    fields = {}
    for name, written in cls.__annotations__.items():
        annotation = annotated.resolve(written, cls)
        if get_origin(annotation) is ClassVar:
            continue
        if name in _RESERVED:
            raise TypeError(f"{cls.__name__}.{name}: every op has a '{name}'; give the field another name")
        given = vars(cls).get(name, REQUIRED)
        fields[name] = annotation, given if isinstance(given, FieldOptions) else FieldOptions(given)
    return fields


def _add_fields(definition: OpDefinition, declared: dict[str, tuple[Any, FieldOptions]], same_size: bool) -> None:
    for name, (annotation, options) in declared.items():
        try:
            field = _make_field(name, annotation, options)
        except TypeError as error:
            raise TypeError(f"{definition.cls.__name__}.{name}: {error}") from None
        _add_field(definition, field)
        setattr(definition.cls, name, property(field.read, field.write))  # a compiled `__set__` would be ignored
    for field in definition.operand_fields:
        if field.arity == GROUPED:
            sizes_name = declared[field.name][1].text_name or f"{field.name}_sizes"
            field.group_sizes_property = _add_sizes_property(definition, sizes_name)
    _lay_out(definition, definition.operand_fields, None if same_size else "operandSegmentSizes")
    _lay_out(definition, definition.result_fields, None if same_size else "resultSegmentSizes")
    _lay_out(definition, definition.region_fields, None)
    _lay_out(definition, definition.successor_fields, None)
    definition.blank = [None] * len(definition.fields)
    definition.fixed_type_fields = [field for field in definition.fields if field.fixed_type is not None]
    definition.positional_fields = [f for f in definition.fields if f.in_constructor and not f.keyword_only]
    definition.default_properties = tuple(
        field.default_attribute if field.stores_default else None for field in definition.property_fields
    )
    type.__setattr__(definition.cls, "__match_args__", tuple(field.name for field in definition.positional_fields))


def _make_field(name: str, annotation: Any, options: FieldOptions) -> Field:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    item, arity = (arguments[0], VARIADIC) if origin is Sequence else (annotation, SINGLE)
    field: Field
    if hasattr(origin, "field_kind"):
        kind, arity = origin.field_kind
        field = kind(name, arity)
        field.constraint = annotated.constraint_for(arguments[0]) if arguments else None
        field.fixed_type = field.constraint.only if field.constraint else None
    elif item is Region:
        field = RegionField(name, arity)
    elif item is Block:
        field = SuccessorField(name, arity)
    else:
        field = _make_property(name, annotation, options)
    field.default, field.keyword_only = options.default, options.keyword_only
    field.in_constructor = options.in_constructor
    return field


def _make_property(name: str, annotation: Any, options: FieldOptions) -> PropertyField:
    annotation, is_optional = annotated.split_optional(annotation)
    arity = OPTIONAL if is_optional or options.default is not REQUIRED else SINGLE
    field = PropertyField(name, arity, options.text_name or name, annotated.codec_for(annotation))
    if options.default is not REQUIRED and options.default is not None:
        field.default_attribute = field.codec.encode(options.default)
        field.stores_default = options.stores_default
    return field


def _add_field(definition: OpDefinition, field: Field) -> None:
    siblings: dict[type, list[Any]] = {
        OperandField: definition.operand_fields,
        ResultField: definition.result_fields,
        RegionField: definition.region_fields,
        SuccessorField: definition.successor_fields,
        PropertyField: definition.property_fields,
    }
    field.number, field.position = len(definition.fields), len(siblings[type(field)])
    siblings[type(field)].append(field)
    definition.fields.append(field)
    definition.fields_by_name[field.name] = field
    if isinstance(field, PropertyField):
        definition.property_indices[field.text_name] = field.position


def _add_sizes_property(definition: OpDefinition, name: str) -> int:
    field = PropertyField(name, SINGLE, name, _SIZES_CODEC)
    field.in_constructor, field.is_hidden = False, True
    _add_field(definition, field)
    return field.position


def _lay_out(definition: OpDefinition, fields: Sequence[Field], sizes_name: str | None) -> None:
    """Tell each field where its items lie. Several of variable length need their sizes in a property."""
    variadics = sum(field.arity != SINGLE for field in fields)
    sizes_property = _add_sizes_property(definition, sizes_name) if sizes_name and variadics > 1 else -1
    seen = 0
    for field in fields:
        field.singles, field.variadics, field.sizes_property = len(fields) - variadics, variadics, sizes_property
        field.singles_before, field.variadics_before = field.position - seen, seen
        seen += field.arity != SINGLE


def _add_hooks(definition: OpDefinition, cls: type, classes: list[type]) -> None:
    defined = {name for base in classes for name in vars(base)}
    for method, slot in _HOOKS.items():
        if method in defined:
            setattr(definition, slot, getattr(cls, method))
    for method, checks in (
        ("verify_signature", definition.signature_checks),
        ("verify", definition.checks),
        ("verify_symbols", definition.symbol_checks),
    ):
        checks.extend(vars(base)[method] for base in classes if method in vars(base))
    definition.has_known_effects |= definition.effects_hook is not None
    if (semantics := definition.semantics_hook) is not None:
        takes, operands = semantics.__code__.co_argcount - 1, len(definition.operand_fields)
        if takes != operands and not semantics.__code__.co_flags & _TAKES_STAR_ARGS:
            raise TypeError(f"{cls.__name__}.semantics takes {takes} operands, but the op has {operands}")
