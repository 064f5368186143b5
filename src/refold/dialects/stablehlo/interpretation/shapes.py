"""Running the ops that move elements."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import others
from refold.dialects.stablehlo.interpretation.elementwise import converted
from refold.dialects.stablehlo.ops.shapes import Broadcasting, Counting, Reshaping, padded_size
from refold.extend import Array, Bulk, Frame, interprets

Values = NDArray[Any]


def defined(bulk: Bulk) -> Values:
    if bulk.poison is not None and bulk.poison.any():
        raise ir.UndefinedBehaviorError("it depends on a poison element")
    return bulk.values


def integers(frame: Frame, source: ir.Value | Sequence[int]) -> list[int]:
    """The numbers of an operand, or those of the property that another op has in its place."""
    return list(map(int, defined(frame.bulk(source)).flat if isinstance(source, ir.Value) else source))


def require_defined(condition: object, fault: str) -> None:
    """For what the verifier cannot see of dynamic sizes."""
    if not condition:
        raise ir.UndefinedBehaviorError(fault)


def _result_shape(op: Broadcasting | Counting | Reshaping, frame: Frame) -> list[int]:
    is_dynamic = isinstance(op, hlo.DynamicBroadcastInDim | hlo.DynamicIota | hlo.DynamicReshape)
    shape = integers(frame, op.operands[-1] if is_dynamic else op.result.type.shape)
    require_defined(min(shape, default=0) >= 0, f"the sizes {shape} include a negative one")
    return shape


def along(values: Values, axis: int, rank: int) -> Values:
    """A vector, as an array that broadcasts along all other axes."""
    return values.reshape([len(values) if each == axis else 1 for each in range(rank)])


@interprets(Counting)
def iota(op: Counting, frame: Frame) -> Array:
    shape = _result_shape(op, frame)
    counts = along(np.arange(ir.element_count([shape[op.iota_dimension]])), op.iota_dimension, len(shape))
    return converted(frame, Bulk(counts, ir.i64), op.result.type.element_type).broadcast(shape).array()


@interprets(Broadcasting)
def broadcast(op: Broadcasting, frame: Frame) -> Array:
    source, shape, places = frame.bulk(op.input), _result_shape(op, frame), op.broadcast_dimensions
    fits = all(size in (1, shape[place]) for size, place in zip(source.shape, places, strict=True))
    require_defined(fits, f"it cannot broadcast {list(source.shape)} to {shape}")
    order, added = sorted(range(len(places)), key=places.__getitem__), others(len(shape), *places)
    return source.moved(lambda values: np.expand_dims(values.transpose(order), added)).broadcast(shape).array()


@interprets(Reshaping)
def reshape(op: Reshaping, frame: Frame) -> Array:
    source, shape = frame.array(op.input), _result_shape(op, frame)
    require_defined(prod(shape) == prod(source.shape), f"it cannot reshape {list(source.shape)} to {shape}")
    return source.reshaped(shape)


@interprets(hlo.Transpose)
def transpose(op: hlo.Transpose, frame: Frame) -> Array:
    return frame.bulk(op.input).moved(lambda values: values.transpose(op.permutation)).array()


@interprets(hlo.Reverse)
def reverse(op: hlo.Reverse, frame: Frame) -> Array:
    return frame.bulk(op.input).moved(lambda values: np.flip(values, op.dimensions)).array()


@interprets(hlo.Concatenate)
def concatenate(op: hlo.Concatenate, frame: Frame) -> Array:
    parts, axis = [frame.bulk(value) for value in op.inputs], op.dimension
    require_defined(
        len({part.shape[:axis] + part.shape[axis + 1 :] for part in parts}) == 1, "the inputs differ in size"
    )
    return Bulk.combined(lambda *values: np.concatenate(values, axis), *parts).array()


def padded(source: Bulk, filler: Bulk, amounts: Sequence[Sequence[int]]) -> Bulk:
    """`amounts` has the low, high and interior padding of each dimension."""
    shape = [padded_size(size, *each) for size, each in zip(source.shape, amounts, strict=True)]
    require_defined(min(shape + [each[2] for each in amounts], default=0) >= 0, "the padding is too negative")
    places = [low + np.arange(size) * (gap + 1) for size, (low, _, gap) in zip(source.shape, amounts, strict=True)]
    kept = [(place >= 0) & (place < size) for place, size in zip(places, shape, strict=True)]
    targets = np.ix_(*[place[mask] for place, mask in zip(places, kept, strict=True)])
    return filler.broadcast(shape).updated(targets, source[np.ix_(*kept)])


@interprets(hlo.Pad, hlo.DynamicPad)
def pad(op: hlo.Pad | hlo.DynamicPad, frame: Frame) -> Array:
    lists = (integers(frame, each) for each in (op.edge_padding_low, op.edge_padding_high, op.interior_padding))
    return padded(frame.bulk(op.input), frame.bulk(op.padding_value), list(zip(*lists, strict=True))).array()


@interprets(hlo.GetDimensionSize)
def dimension_size(op: hlo.GetDimensionSize, frame: Frame) -> Array:
    return Array((), [frame.array(op.input).shape[op.dimension]])


@interprets(hlo.SetDimensionSize)
def shorten(op: hlo.SetDimensionSize, frame: Frame) -> Array:
    source, [size] = frame.bulk(op.input), integers(frame, op.size)
    require_defined(0 <= size <= source.shape[op.dimension], f"the dimension cannot have size {size}")
    return source[(slice(None),) * op.dimension + (slice(size),)].array()
