"""Turning an `Op` subclass into its definition."""

from __future__ import annotations

from collections.abc import Sequence
from types import GenericAlias
from typing import Any, ClassVar, Final, final, get_args, get_origin

from refold.ir.builtin.types import i32
from refold.ir.core.base import Attribute
from refold.ir.core.dialect import QualifiedName
from refold.ir.core.locations import FileLineColLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.declare import annotations as annotated
from refold.ir.declare.traits import PlainEffects, SameVariadicSize, Trait
from refold.ir.definitions.constraints import Constraint
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import (
    GROUPED,
    OPTIONAL,
    REQUIRED,
    SINGLE,
    UNSET,
    VARIADIC,
    Field,
    OperandField,
    PropertyField,
    RegionField,
    ResultField,
    SuccessorField,
)
from refold.ir.definitions.properties import Codec, DenseArrayCodec
from refold.ir.support import registry

RESERVED: Final = {name for name in dir(Operation) if not name.startswith("_")} | {
    *("definition", "location", "uses", "results", "properties", "regions", "successors", "parent", "previous"),
    *("next", "order", "worklist", "known_signature", "is_live", "is_erased", "scratch_mark"),
    *("parse", "print", "fold", "verify", "effects", "op_definition"),
}
_SIZES_CODEC: Final = DenseArrayCodec(i32, lambda sizes: all(size >= 0 for size in sizes))
_TAKES_STAR_ARGS: Final = 4  # inspect.CO_VARARGS, without the cost of importing that
_HOOKS: Final = {
    "infer_types": "infer_hook",
    "fold": "fold_hook",
    "semantics": "semantics_hook",
    "effects": "effects_hook",
    "parse": "parse_hook",
    "print": "print_hook",
    "result_names": "result_names_hook",
    "argument_names": "argument_names_hook",
    "verify_signature": "signature_checks",
    "verify": "checks",
    "verify_symbols": "symbol_checks",
}


@final
class FieldOptions:
    def __init__(
        self,
        default: Any = REQUIRED,
        text_name: str | None = None,
        stores_default: bool = True,
        keyword_only: bool = False,
        in_constructor: bool = True,
    ) -> None:
        self.default = default
        self.text_name = text_name
        self.stores_default = stores_default
        self.keyword_only = keyword_only
        self.in_constructor = in_constructor


@final
class _DeclaredField:
    """An annotation, read once for all the ops that inherit it. `kind` is a subclass of `Field`."""

    def __init__(self, name: str, annotation: Any, options: FieldOptions) -> None:
        self.name = name
        self.options = options
        origin, arguments = _taken_apart(annotation)
        item = arguments[0] if origin is Sequence else annotation
        self.arity = VARIADIC if origin is Sequence else SINGLE
        self.constraint: Constraint | None = None
        self.codec: Codec | None = None
        self.default_attribute: Attribute | None = None
        self.kind: Any = RegionField if item is Region else SuccessorField if item is Block else PropertyField
        if hasattr(origin, "field_kind"):
            self.kind, self.arity = origin.field_kind
            self.constraint = annotated.constraint_for(arguments[0]) if arguments else None
        elif self.kind is PropertyField:
            annotation, is_optional = annotated.split_optional(annotation)
            self.arity = OPTIONAL if is_optional or options.default is not REQUIRED else SINGLE
            self.codec = codec = annotated.codec_for(annotation)
            if options.default is not REQUIRED and options.default is not None:
                self.default_attribute = codec.encode(options.default)

    def new_field(self) -> Field:
        options = self.options
        field: Field
        if self.codec is None:
            field = self.kind(self.name, self.arity)
            field.constraint = self.constraint
            field.fixed_type = None if self.constraint is None else self.constraint.only
        else:
            field = held = PropertyField(self.name, self.arity, options.text_name or self.name, self.codec)
            held.default_attribute = self.default_attribute
            held.stores_default = (
                options.stores_default and options.default is not REQUIRED and options.default is not None
            )
        field.default = options.default
        field.keyword_only = options.keyword_only
        field.in_constructor = options.in_constructor
        return field


@final
class _Declared:
    """What one class of an op's hierarchy says."""

    def __init__(self, cls: type, traits: Sequence[Trait], syntax: str | None, custom: Sequence[Any]) -> None:
        self.fields = _own_fields(cls)
        self.traits = list(traits)
        self.syntax = syntax
        self.custom = list(custom)
        self.hooks = {name: hook for name, hook in vars(cls).items() if name in _HOOKS and _is_method(hook)}


def declare(
    cls: Any, root: type, name: QualifiedName | None, traits: Sequence[Trait], syntax: str | None, custom: Sequence[Any]
) -> None:
    cls._declared = _Declared(cls, traits, syntax, custom)
    if name is None:
        return
    parts: list[_Declared] = [base._declared for base in cls.__mro__ if base is not root and issubclass(base, root)]
    parts.reverse()
    definition = OpDefinition(f"{name.dialect.name}.{name.mnemonic}", name.dialect, cls)
    cls.op_definition = definition
    definition.is_registered = True
    definition.needs_terminators = True
    definition.has_graph_regions = False
    for part in parts:
        if part.syntax is not None:
            definition.syntax = part.syntax
    definition.custom_directives = {directive.__name__: directive for part in parts for directive in part.custom}
    site = registry.Site.of_caller()
    definition.declared_at = FileLineColLoc(site.file, site.line, 1)

    all_traits = list({trait: None for part in parts for trait in part.traits})
    fields = {declared.name: declared for part in parts for declared in part.fields}
    _add_fields(definition, fields, SameVariadicSize in all_traits)
    for trait in all_traits:
        trait.apply(definition)
    related = [number for group in definition.same_types for number in group]
    related.extend([derived[1] for derived in definition.derived_types])
    for held in definition.property_fields:
        held.has_related_type = held.number in related
    _add_hooks(definition, cls, parts)
    name.declare(name.dialect.declared_ops, definition.name, definition)


def graft(model: Any, cls: Any) -> None:
    """Make the abstract op `model` a base of `cls`, as if that had been declared with it."""
    added = [
        base._declared for base in reversed(model.__mro__) if "_declared" in vars(base) and base not in cls.__mro__
    ]
    if any(part.fields for part in added):
        raise TypeError(f"{model.__name__} has fields, so an op must inherit from it")
    bases = cls.__bases__
    cls.__bases__ = (model, *bases)
    registry.record_change(lambda: setattr(cls, "__bases__", bases))
    pending = [cls]
    while pending:
        described = pending.pop()
        pending.extend(described.__subclasses__())
        if "op_definition" in vars(described):
            _extend_definition(described.op_definition, added)


def _extend_definition(definition: OpDefinition, parts: list[_Declared]) -> None:
    checks = list(definition.checks)
    registry.record_change(lambda: setattr(definition, "checks", checks))
    for trait in [trait for part in parts for trait in part.traits if trait not in definition.traits]:
        trait.apply(definition)
    _add_hooks(definition, definition.cls, parts)


def _is_method(member: object) -> bool:
    return isinstance(member, classmethod) or (callable(member) and not isinstance(member, type))


def _taken_apart(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """`Operand` and `(T,)` for `Operand[T]`."""
    if type(annotation) is GenericAlias:  # most are, and `typing` is slow to see that
        return annotation.__origin__, annotation.__args__
    return (
        (annotation, ()) if type(annotation) is type else (get_origin(annotation) or annotation, get_args(annotation))
    )


def _own_fields(cls: type) -> list[_DeclaredField]:
    fields = []
    for name, written in cls.__annotations__.items():
        annotation = annotated.resolve_annotation(written, cls)
        if _taken_apart(annotation)[0] is ClassVar or (name == "op" and annotated.is_kind_of(annotation, Operation)):
            continue  # the second says what a model describes
        given = vars(cls).get(name, REQUIRED)
        if name in RESERVED and _is_method(given):
            given = REQUIRED
        elif name in RESERVED and given is not REQUIRED:
            delattr(cls, name)
        try:
            fields.append(
                _DeclaredField(name, annotation, given if isinstance(given, FieldOptions) else FieldOptions(given))
            )
        except TypeError as error:
            raise TypeError(f"{cls.__name__}.{name}: {error}") from None
    return fields


def _add_fields(definition: OpDefinition, declared: dict[str, _DeclaredField], same_size: bool) -> None:
    for name, stated in declared.items():
        field = stated.new_field()
        _add_field(definition, field)
        while field.accessor in RESERVED or (field.accessor != name and field.accessor in declared):
            field.accessor += "_"
        # A compiled `__set__` would be ignored.
        setattr(definition.cls, field.accessor, property(field.read, field.write))
    for operand in definition.operand_fields:
        if operand.arity == GROUPED:
            sizes_name = declared[operand.name].options.text_name or f"{operand.name}_sizes"
            operand.group_sizes_property = _add_sizes_property(definition, sizes_name)
    _lay_out(definition, definition.operand_fields, None if same_size else "operandSegmentSizes")
    _lay_out(definition, definition.result_fields, None if same_size else "resultSegmentSizes")
    _lay_out(definition, definition.region_fields, None)
    _lay_out(definition, definition.successor_fields, None)
    definition.blank = [None] * len(definition.fields)
    definition.default_arguments = [field.default if field.in_constructor else UNSET for field in definition.fields]
    definition.fixed_type_fields = [field for field in definition.fields if field.fixed_type is not None]
    definition.positional_fields = [f for f in definition.fields if f.in_constructor and not f.keyword_only]
    definition.default_properties = tuple(
        [held.default_attribute if held.stores_default else None for held in definition.property_fields]
    )
    type.__setattr__(definition.cls, "__match_args__", tuple([f.accessor for f in definition.positional_fields]))


def _add_field(definition: OpDefinition, field: Field) -> None:
    siblings: list[Any] = definition.successor_fields
    if isinstance(field, OperandField):
        siblings = definition.operand_fields
    elif isinstance(field, ResultField):
        siblings = definition.result_fields
    elif isinstance(field, RegionField):
        siblings = definition.region_fields
    elif isinstance(field, PropertyField):
        siblings = definition.property_fields
    field.number = len(definition.fields)
    field.position = len(siblings)
    siblings.append(field)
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


def _add_hooks(definition: OpDefinition, cls: type, parts: list[_Declared]) -> None:
    for part in parts:
        for method, hook in part.hooks.items():
            slot = _HOOKS[method]
            if slot.endswith("checks"):
                getattr(definition, slot).append(hook)
            else:
                setattr(definition, slot, getattr(cls, method))
        if "effects" in part.hooks:  # an override is not bound by what its base promised
            definition.has_plain_effects = PlainEffects in part.traits
    definition.has_known_effects |= definition.effects_hook is not None
    if (semantics := definition.semantics_hook) is not None:
        takes, operands = semantics.__code__.co_argcount - 1, len(definition.operand_fields)
        if takes != operands and not semantics.__code__.co_flags & _TAKES_STAR_ARGS:
            raise TypeError(f"{cls.__name__}.semantics takes {takes} operands, but the op has {operands}")
