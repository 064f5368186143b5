"""Ops that count as pure, though some operands make them undefined."""

from collections.abc import Callable
from typing import Any

from refold.ir.builtin.shaped import TensorType
from refold.ir.core.operation import Operation
from refold.ir.declare.traits import Elementwise, Trait


class DefinedIf(Trait):
    """The op may run where it would not have only if `holds(op)`, which rules out undefined behaviour."""

    def __init__(self, holds: Callable[[Any], bool]) -> None:
        super().__init__("DefinedIf")
        self.holds = holds


MayBeUndefined = DefinedIf(lambda op: False)
"""Only the values at run time tell whether the op is defined."""


def may_be_undefined(op: Operation) -> bool:
    """For an op that is otherwise speculatable, and without the ops in its regions."""
    traits = op.definition.traits
    if Elementwise in traits and sum(_has_unknown_sizes(value.type) for value in set(op.operands)) > 1:
        return True
    return any(isinstance(trait, DefinedIf) and not trait.holds(op) for trait in traits)


def _has_unknown_sizes(type_: object) -> bool:
    return isinstance(type_, TensorType) and not type_.has_static_shape
