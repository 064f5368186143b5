"""Ops that make vectors, or move their elements."""

from math import prod

import refold.extend as ir
from refold.dialects import vector
from refold.dialects.common.execution import read_block, tabulated, write_block
from refold.extend import (
    POISON,
    Array,
    Frame,
    RuntimeValue,
    bit_width,
    in_bounds,
    interprets,
    printed_number,
    reinterpret,
)

_PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


def as_array(value: RuntimeValue) -> Array:
    return value if isinstance(value, Array) else Array((), [value])


def _span(op: vector.Extract | vector.Insert, whole: Array, frame: Frame) -> slice | None:
    """The elements at the op's position; None if that is poison or out of bounds."""
    if POISON in frame.all(op.dynamic_position):
        return None
    position = frame.integers(op.position)
    if not in_bounds(position, whole.shape[: len(position)]):
        return None
    start = sum(int(index) * prod(whole.shape[dim + 1 :]) for dim, index in enumerate(position))  # settles an unknown
    return slice(start, start + prod(whole.shape[len(position) :]))


@interprets(vector.Extract)
def extract(op: vector.Extract, frame: Frame) -> RuntimeValue:
    source = frame.array(op.source)
    if (span := _span(op, source, frame)) is None:
        return POISON
    elements = source.elements[span]
    return Array(frame.shape(op.type), elements) if isinstance(op.type, ir.VectorType) else elements[0]


@interprets(vector.Insert)
def insert(op: vector.Insert, frame: Frame) -> RuntimeValue:
    result = frame.array(op.dest).copy()
    if (span := _span(op, result, frame)) is None:
        return POISON
    result.elements[span] = as_array(frame[op.value_to_store]).elements
    return result


@interprets(vector.ToElements)
def to_elements(op: vector.ToElements, frame: Frame) -> list[RuntimeValue]:
    return frame.array(op.source).elements


@interprets(vector.FromElements)
def from_elements(op: vector.FromElements, frame: Frame) -> Array:
    return Array(op.dest.type.shape, frame.all(op.elements))


@interprets(vector.ExtractStridedSlice)
def extract_strided_slice(op: vector.ExtractStridedSlice, frame: Frame) -> Array:
    return read_block(frame.array(op.source), [taken.start for taken in op.ranges], frame.shape(op.result.type))


@interprets(vector.InsertStridedSlice)
def insert_strided_slice(op: vector.InsertStridedSlice, frame: Frame) -> Array:
    result = frame.array(op.dest).copy()
    write_block(result, op.offsets, frame.array(op.value_to_store))
    return result


def _scalable_start(position: int, part: ir.VectorType, frame: Frame) -> list[int]:
    return [position * (frame.interpreter.vscale if part.is_scalable else 1)]


@interprets(vector.ScalableExtract)
def scalable_extract(op: vector.ScalableExtract, frame: Frame) -> Array:
    part = op.result.type
    return read_block(frame.array(op.source), _scalable_start(op.pos, part, frame), frame.shape(part))


@interprets(vector.ScalableInsert)
def scalable_insert(op: vector.ScalableInsert, frame: Frame) -> Array:
    result = frame.array(op.dest).copy()
    write_block(result, _scalable_start(op.pos, op.value_to_store.type, frame), frame.array(op.value_to_store))
    return result


@interprets(vector.Broadcast)
def broadcast(op: vector.Broadcast, frame: Frame) -> Array:
    source, shape = as_array(frame[op.source]), frame.shape(op.result.type)
    if len(source.elements) == 1:
        return Array.splat(shape, source.elements[0])
    added = len(shape) - len(source.shape)
    return tabulated(shape, lambda at: source[[at[added + dim] % size for dim, size in enumerate(source.shape)]])


@interprets(vector.Shuffle)
def shuffle(op: vector.Shuffle, frame: Frame) -> Array:
    both, shape = frame.array(op.v1).elements + frame.array(op.v2).elements, frame.shape(op.result.type)
    row = prod(shape[1:])
    return Array(shape, [POISON if n < 0 else both[n * row + column] for n in op.mask for column in range(row)])


@interprets(vector.Interleave)
def interleave(op: vector.Interleave, frame: Frame) -> Array:
    pairs = zip(frame.array(op.lhs).elements, frame.array(op.rhs).elements, strict=True)
    return Array(frame.shape(op.result.type), [element for pair in pairs for element in pair])


@interprets(vector.Deinterleave)
def deinterleave(op: vector.Deinterleave, frame: Frame) -> list[Array]:
    return [Array(frame.shape(op.res1.type), frame.array(op.source).elements[start::2]) for start in (0, 1)]


@interprets(vector.ShapeCast, vector.BitCast)
def cast(op: vector.ShapeCast | vector.BitCast, frame: Frame) -> Array:
    elements = reinterpret(frame.array(op.source).elements, bit_width(op.source.type), bit_width(op.type))
    return Array(frame.shape(op.result.type), elements)


@interprets(vector.Transpose)
def transpose(op: vector.Transpose, frame: Frame) -> Array:
    source, order = frame.array(op.vector), op.permutation
    inverse = [order.index(dim) for dim in range(len(order))]
    return tabulated(frame.shape(op.result.type), lambda indices: source[[indices[dim] for dim in inverse]])


@interprets(vector.Step)
def step(op: vector.Step, frame: Frame) -> Array:
    return tabulated(frame.shape(op.result.type), lambda indices: indices[0])


@interprets(vector.VScale)
def vscale(op: vector.VScale, frame: Frame) -> int:
    return frame.interpreter.vscale


@interprets(vector.Print)
def print_(op: vector.Print, frame: Frame) -> None:
    texts = [""]
    if op.source is not None:
        source = as_array(frame[op.source])
        texts = [printed_number(element, ir.element_type(op.source.type)) for element in source.elements]
        for size in reversed(source.shape or (1,)) if isinstance(op.source.type, ir.VectorType) else ():
            texts = [f"( {', '.join(texts[start : start + size])} )" for start in range(0, len(texts), size)]
    ending = _PUNCTUATION[op.punctuation.name] if op.string_literal is None else op.string_literal
    frame.interpreter.write(texts[0] + ending)
