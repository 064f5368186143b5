"""Reading the annotations of ops, types and attributes."""

import enum
import sys
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from refold.ir.builtin.types import f64, i1, i64
from refold.ir.core.base import Attribute, Type
from refold.ir.definitions.constraints import Constraint
from refold.ir.definitions.enums import enum_syntax
from refold.ir.definitions.properties import (
    I64_CODEC,
    ArrayCodec,
    Codec,
    DenseArrayCodec,
    EnumCodec,
    FloatCodec,
    StringCodec,
    TypeCodec,
    UnitCodec,
    WrappedCodec,
)


def resolve_annotation(annotation: Any, owner: Any) -> Any:
    """Evaluate an annotation that is a string, in the module of the class or function that has it."""
    if not isinstance(annotation, str):
        return annotation
    module = sys.modules.get(owner.__module__)
    return resolve_annotation(eval(annotation, vars(module) if module else {}, {owner.__name__: owner}), owner)


def split_optional(annotation: Any) -> tuple[Any, bool]:
    """`T` and True for `T | None`."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else ()
    if NoneType not in members:
        return annotation, False
    return Union[tuple(member for member in members if member is not NoneType)], True  # noqa: UP007


def split_metadata(annotation: Any) -> tuple[Any, Any]:
    """`T` and `x` for `Annotated[T, ..., x]`; any other annotation and None."""
    if get_origin(annotation) is Annotated:
        return annotation.__origin__, annotation.__metadata__[-1]
    return annotation, None


def is_kind_of(annotation: Any, base: type) -> bool:
    """Whether the annotation is a subclass of `base`, or a union of such."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return all(isinstance(member, type) and issubclass(member, base) for member in members)


@cache
def constraint_for(annotation: Any) -> Constraint | None:
    """The constraint that the `T` of `Operand[T]` or `Result[T]` stands for."""
    if isinstance(annotation, Type):
        return Constraint.exactly(annotation, f"'{annotation}'")
    classes, stated = split_metadata(annotation)
    if not is_kind_of(classes, Type):
        raise TypeError(f"{annotation!r} is not a class of types")
    if stated is None and classes is Type:
        return None
    description = " or ".join(member.__name__ for member in get_args(classes) or [classes])
    if isinstance(stated, Constraint):
        constraint = Constraint(stated.description, lambda t: isinstance(t, classes) and stated.holds(t), stated.only)
    else:
        constraint = Constraint(description, lambda t: isinstance(t, classes))
    if getattr(classes, "qualified_name", None):
        constraint.type_class = classes
        constraint.only = constraint.only if classes.parameter_names else classes()
    return constraint


@cache
def codec_for(annotation: Any) -> Codec:
    """The codec that stores a property of this annotation."""
    annotation, stated = split_metadata(annotation)
    if isinstance(stated, Codec):
        return stated
    if annotation in _PLAIN_CODECS:
        return _PLAIN_CODECS[annotation]
    if get_origin(annotation) is tuple:
        return ArrayCodec(codec_for(get_args(annotation)[0]))
    if is_kind_of(annotation, Attribute):
        return Codec(annotation)
    if is_kind_of(annotation, Type):
        return TypeCodec(annotation)
    if is_kind_of(annotation, enum.Enum):
        wrapper = enum_syntax(annotation).attribute
        return EnumCodec(annotation) if wrapper is None else WrappedCodec(wrapper)
    raise TypeError(f"{annotation!r} cannot be stored in a property; give a codec with Annotated[...]")


_PLAIN_CODECS: dict[Any, Codec] = {
    bool: UnitCodec(),
    int: I64_CODEC,
    float: FloatCodec(f64),
    str: StringCodec(),
    tuple[int, ...]: DenseArrayCodec(i64),
    tuple[bool, ...]: DenseArrayCodec(i1),
}
