"""Recognizing constants."""

from __future__ import annotations

from refold.ir.builtin.attributes import IntegerAttr
from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.core.base import Attribute
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value


def value_of_constant(op: Operation) -> Attribute | None:
    """What a `ConstantLike` op stands for: the result of its `fold`, or without one its first property."""
    hook = op.definition.fold_hook
    value: Attribute | None = op.properties[0] if hook is None else hook(op)
    return value


def constant_attribute(value: Value) -> Attribute | None:
    """The attribute of the `ConstantLike` op that defines `value`."""
    op = value.defining_op
    return value_of_constant(op) if op is not None and op.definition.is_constant else None


def scalar_of(attribute: Attribute | None) -> Attribute | None:
    """The element of a splat, None for other dense data, and any other attribute itself."""
    return attribute.splat_value if isinstance(attribute, DenseElementsAttr) else attribute


def constant(value: Value) -> int | None:
    """The value of an integer constant, or of a splat of one. It is signed, except that `true` is 1."""
    scalar = scalar_of(constant_attribute(value))
    return scalar.value if isinstance(scalar, IntegerAttr) else None
