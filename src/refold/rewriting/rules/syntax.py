"""What the body of a declarative rule is written with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import overload

from refold.ir.builtin.placeholders import UNTYPED
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.declare.op import ValueLike
from refold.semantics.terms import Bit, Bits, Float


class Lit(Bits):
    """A rule's parameter that matches an integer constant, or a splat of one."""


class FloatLit(Float):
    """A rule's parameter that matches a float constant, or a splat of one."""


@overload
def lit(value: int, type_: Type = ...) -> Bits: ...
@overload
def lit(value: float, type_: Type = ...) -> Bits | Float: ...
def lit(value: float, type_: Type = UNTYPED) -> Bits | Float:
    """A constant in a rule. Without a type it takes the one that its place implies. A float matches by its bits."""
    return (Float if isinstance(value, float) else Bits)("constant", type_, detail=value)


class Rewrite:
    """What `rewrite` states."""

    def __init__(
        self, source: Operation, target: Operation | ValueLike | Sequence[ValueLike], guard: Bit | bool
    ) -> None:
        self.source = source
        self.target = target
        self.guard = guard


def rewrite(source: Operation, to: Operation | ValueLike | Sequence[ValueLike], when: Bit | bool = True) -> Rewrite:
    """Replace ops that look like `source` with `to`, where `when` holds."""
    return Rewrite(source, to, when)
