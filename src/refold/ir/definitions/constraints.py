"""Constraints on the types of operands and results, written as `Annotated[Type, Constraint(...)]`."""

from collections.abc import Callable
from typing import Annotated, Any

from refold.ir.builtin import types
from refold.ir.builtin.shaped import TensorType, VectorType
from refold.ir.builtin.types import FloatType, IndexType, IntegerType, is_signless_integer
from refold.ir.core.base import Type


class Constraint:
    """`description` completes "operand #0 must be ...". `only` is the one type allowed, which syntax may omit."""

    def __init__(self, description: str, holds: Callable[[Any], object], only: Type | None = None) -> None:
        self.description = description
        self.holds = holds
        self.only = only
        self.type_class: type[Type] | None = None  # set where all allowed types are of one class

    @classmethod
    def exactly(cls, type_: Type, description: str) -> "Constraint":
        return cls(description, lambda other: other is type_, type_)

    @classmethod
    def elementwise(cls, description: str, holds: Callable[[Type], bool]) -> "Constraint":
        """A scalar for which `holds`, or a vector or tensor of such."""
        return cls(description, lambda t: holds(t.element_type if isinstance(t, VectorType | TensorType) else t))


def is_signless_integer_or_index(type_: Type) -> bool:
    """Whether the type is `iN` for some N, or `index`."""
    return type_ is types.index or is_signless_integer(type_)


I1 = Annotated[IntegerType, Constraint.exactly(types.i1, "1-bit signless integer")]
"""Exactly `i1`."""
I32 = Annotated[IntegerType, Constraint.exactly(types.i32, "32-bit signless integer")]
"""Exactly `i32`."""
I64 = Annotated[IntegerType, Constraint.exactly(types.i64, "64-bit signless integer")]
"""Exactly `i64`."""
Index = Annotated[IndexType, Constraint.exactly(types.index, "index")]
"""Exactly `index`."""
SignlessInteger = Annotated[IntegerType, Constraint("signless integer", is_signless_integer)]
"""`iN` for any N."""
SignlessIntegerOrIndex = Annotated[Type, Constraint("signless integer or index", is_signless_integer_or_index)]
"""`iN` for any N, or `index`."""
BoolLike = Annotated[Type, Constraint.elementwise("bool-like", lambda t: t is types.i1)]
"""`i1`, or a vector or tensor of it."""
IntegerLike = Annotated[Type, Constraint.elementwise("signless-integer-like", is_signless_integer_or_index)]
"""A signless integer or `index`, or a vector or tensor of such."""
FixedIntegerLike = Annotated[Type, Constraint.elementwise("signless-fixed-width-integer-like", is_signless_integer)]
"""A signless integer, or a vector or tensor of such."""
FloatLike = Annotated[Type, Constraint.elementwise("floating-point-like", lambda t: isinstance(t, FloatType))]
"""A float, or a vector or tensor of such."""
