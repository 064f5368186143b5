"""The dialect, its enumerations, and the kinds of operands that its ops take."""

import enum
from typing import Annotated

import refold.extend as ir
from refold.dialects import arith

dialect = ir.Dialect("linalg", models="refold.dialects.linalg")
dialect.materializer(arith.materialize)

Ranked = Annotated[
    ir.RankedTensorType, ir.Constraint("ranked tensor of any type values", lambda t: isinstance(t, ir.RankedTensorType))
]
Array = Annotated[
    ir.ShapedType,
    ir.Constraint("memref or ranked tensor", lambda t: isinstance(t, ir.RankedTensorType | ir.MemRefType)),
]


@ir.enumeration(dialect / "iterator_type")
class IteratorType(enum.Enum):
    """Whether the iterations of a loop write different elements, or combine into the same."""

    parallel = 0
    reduction = 1


@ir.enumeration(dialect / "type_fn")
class TypeFn(enum.Enum):
    """Whether integers have a sign when they are converted to the output's type."""

    cast_signed = 0
    cast_unsigned = 1


_UNARY = ["exp", "log", "abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square", "tanh", "erf"]
_BINARY = ["add", "sub", "mul", "div", "div_unsigned"]
_BINARY += ["max_signed", "min_signed", "max_unsigned", "min_unsigned", "powf"]

ARITIES = {**dict.fromkeys(_UNARY, 1), **dict.fromkeys(_BINARY, 2), "select": 3}
"""The number of arguments of each scalar function that an op can name."""


def _functions(class_name: str, mnemonic: str, names: list[str], doc: str) -> type[enum.Enum]:
    cls: type[enum.Enum] = enum.Enum(class_name, names, start=0, module=__name__)  # type: ignore[misc]
    cls.__doc__ = doc
    return ir.enumeration(dialect / mnemonic)(cls)


UnaryFn = _functions("UnaryFn", "unary_fn", _UNARY, "A function of one scalar.")
BinaryFn = _functions("BinaryFn", "binary_fn", _BINARY, "A function of two scalars.")
TernaryFn = _functions("TernaryFn", "ternary_fn", ["select"], "A function of three scalars.")
ElementwiseKind = _functions("ElementwiseKind", "elementwise_kind", [*ARITIES], "What `linalg.elementwise` computes.")


def shape_of(type_: ir.Type) -> tuple[int, ...]:
    """The shape that loops run over. A vector is one element, as a scalar is."""
    return type_.shape if isinstance(type_, ir.TensorType | ir.BaseMemRefType) else ()


def element_of(type_: ir.Type) -> ir.Type:
    """The type of what a body sees of an operand."""
    return type_.element_type if isinstance(type_, ir.TensorType | ir.BaseMemRefType) else type_
