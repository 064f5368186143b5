"""Running the shape dialect. A shape is an array of extents, an error is poison, and a witness is a bit."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import prod
from typing import Any

import refold.extend as ir
from refold.dialects import shape
from refold.dialects.common.execution import signed_elements
from refold.extend import (
    INDEX_MASK,
    POISON,
    AbortError,
    Aggregate,
    Array,
    Frame,
    RuntimeValue,
    UndefinedBehaviorError,
    element_count,
    interprets,
    signed,
)

Extents = list[int]


def _as_runtime_value(result: Extents | int | None) -> RuntimeValue:
    if isinstance(result, list):
        return Array([element_count([len(result)])], [extent & INDEX_MASK for extent in result])
    return POISON if result is None else result & INDEX_MASK


def _numbers(values: Sequence[ir.Value], frame: Frame) -> list[Any] | None:
    """Each shape as a list and each size as an integer; None if there is an error among them."""
    found = frame.all(values)
    if any(item is POISON or (isinstance(item, Array) and POISON in item.elements) for item in found):
        return None
    return [
        signed_elements(item, value.type) if isinstance(item, Array) else signed(item, 64)
        for item, value in zip(found, values, strict=True)
    ]


def _computes(op_class: type[ir.Op], function: Callable[..., Extents | int | None]) -> None:
    """Declare the result as a function of operands that are free of errors. It gives None for an error."""

    @interprets(op_class)
    def handler(op: ir.Operation, frame: Frame) -> RuntimeValue:
        operands = _numbers(op.operands, frame)
        return _as_runtime_value(None if operands is None else function(*operands))


def _broadcast(*shapes: Extents) -> Extents | None:
    columns = [set(column) - {1} for column in zip_longest(*map(reversed, shapes), fillvalue=1)]
    return None if any(len(column) > 1 for column in columns) else [max(c, default=1) for c in reversed(columns)]


def _all_equal(*shapes: Extents | int) -> bool:
    return all(other == shapes[0] for other in shapes)


def _extremum(pick: Callable[[int, int], int]) -> Callable[[Any, Any], Extents | int | None]:
    def compute(lhs: Any, rhs: Any) -> Extents | int | None:
        if isinstance(lhs, list) and isinstance(rhs, list):
            return list(map(pick, lhs, rhs)) if len(lhs) == len(rhs) else None
        return pick(lhs, rhs) if isinstance(lhs, int) and isinstance(rhs, int) else None

    return compute


def _extent(extents: Sequence[int], dim: int) -> int | None:
    return extents[dim] if 0 <= dim < len(extents) else None


_computes(shape.Broadcast, _broadcast)
_computes(shape.IsBroadcastable, lambda *shapes: int(_broadcast(*shapes) is not None))
_computes(shape.ShapeEq, lambda *shapes: int(_all_equal(*shapes)))
_computes(shape.Any, lambda *shapes: shapes[0] if shapes and _all_equal(*shapes) else None)
_computes(shape.Meet, lambda lhs, rhs: lhs if lhs == rhs else None)
_computes(shape.Concat, lambda lhs, rhs: lhs + rhs)
_computes(shape.FromExtents, lambda *extents: list(extents))
_computes(shape.Max, _extremum(max))
_computes(shape.Min, _extremum(min))
_computes(shape.Rank, len)
_computes(shape.NumElements, prod)
_computes(shape.GetExtent, _extent)
for _conversion in shape.FromExtentTensor, shape.ToExtentTensor, shape.IndexToSize, shape.SizeToIndex:
    _computes(_conversion, lambda same: same)


@interprets(shape.Add, shape.Mul, shape.Div)
def arithmetic(op: shape.Add | shape.Mul | shape.Div, frame: Frame) -> RuntimeValue:
    operands = _numbers(op.operands, frame)
    return _as_runtime_value(None if operands is None else op.compute(*operands))


@interprets(shape.SplitAt)
def split_at(op: shape.SplitAt, frame: Frame) -> list[RuntimeValue]:
    extents, index = _numbers(op.operands, frame) or ([], 1)
    if abs(index) > len(extents):
        return [POISON, POISON]
    return [_as_runtime_value(extents[:index]), _as_runtime_value(extents[index:])]


@interprets(shape.DebugPrint)
def debug_print(op: shape.DebugPrint, frame: Frame) -> RuntimeValue:
    [shown] = _numbers(op.operands, frame) or ["error"]
    frame.interpreter.write(f"{shown}\n")
    return frame[op.input]


# Values with shapes


@interprets(shape.ShapeOf)
def shape_of(op: shape.ShapeOf, frame: Frame) -> RuntimeValue:
    value = frame[op.arg]
    if isinstance(value, Aggregate):
        return value.members[1]
    return POISON if value is POISON else _as_runtime_value(list(value.shape))


@interprets(shape.Dim)
def dim(op: shape.Dim, frame: Frame) -> RuntimeValue:
    if POISON in frame.all(op.operands):
        return POISON
    return _as_runtime_value(_extent(frame[op.value].shape, frame.integer(op.index)))


@interprets(shape.With)
def with_shape(op: shape.With, frame: Frame) -> Aggregate:
    return Aggregate([_value_of(frame[op.value]), frame[op.shape]])


def _value_of(value: RuntimeValue) -> RuntimeValue:
    return value.members[0] if isinstance(value, Aggregate) else value


@interprets(shape.ValueOf)
def value_of(op: shape.ValueOf, frame: Frame) -> RuntimeValue:
    return _value_of(frame[op.arg])


@interprets(shape.ValueAsShape, when=lambda op: isinstance(op.arg.type, ir.TensorType))
def value_as_shape(op: shape.ValueAsShape, frame: Frame) -> RuntimeValue:
    return _as_runtime_value((_numbers(op.operands, frame) or [None])[0])


@interprets(shape.Reduce)
def reduce(op: shape.Reduce, frame: Frame) -> list[RuntimeValue]:
    carried = frame.all(op.init_vals)
    for index, extent in enumerate(frame.array(op.shape).elements):
        carried = frame.run(op.body, [index, extent, *carried])
    return carried


# Constraints, which abort where they are stated, as their lowering does


@interprets(shape.CstrBroadcastable, shape.CstrEq)
def constrain_shapes(op: shape.CstrBroadcastable | shape.CstrEq, frame: Frame) -> int:
    shapes = _numbers(op.operands, frame)
    if shapes is None:
        raise UndefinedBehaviorError("a shape is an error")
    if isinstance(op, shape.CstrEq) and not _all_equal(*shapes):
        raise AbortError(f"the shapes {shapes} differ")
    if _broadcast(*shapes) is None:
        raise AbortError(f"the shapes {shapes} do not broadcast")
    return 1


@interprets(shape.CstrRequire)
def require(op: shape.CstrRequire, frame: Frame) -> int:
    if not frame.defined(op.pred):
        raise AbortError(op.msg)
    return 1


@interprets(shape.AssumingAll)
def assuming_all(op: shape.AssumingAll, frame: Frame) -> RuntimeValue:
    witnesses = frame.all(op.inputs)
    return POISON if POISON in witnesses else int(all(witnesses))


@interprets(shape.Assuming)
def assuming(op: shape.Assuming, frame: Frame) -> list[RuntimeValue]:
    if not frame.defined(op.witness):
        raise UndefinedBehaviorError("what it assumes is false")
    return frame.run(op.body)
