"""Folds and canonicalizations of `vector.to_elements` and `vector.from_elements`."""

from math import prod

import refold.extend as ir
from refold.dialects.vector.elements import Extract, FromElements, ToElements
from refold.dialects.vector.rules.layout import linearize, positions
from refold.dialects.vector.rules.matching import producer, splatted_scalar
from refold.dialects.vector.rules.positions import known_position
from refold.dialects.vector.shapes import Broadcast, ShapeCast


@ir.fold_function
def fold_to_elements(op: ToElements) -> ir.Folded:
    if built := producer(op.source, FromElements):
        return built.operands
    scalar = splatted_scalar(op.source)
    return scalar and [scalar] * len(op.results)


@ir.canonical_pattern
def elements_of_broadcast(op: ToElements, rw: ir.Rewriter) -> None:
    broadcast = producer(op.source, Broadcast)
    if broadcast is None or not isinstance(source := broadcast.source.type, ir.VectorType):
        return
    scalars, added = rw.insert(ToElements(broadcast.source)).results, op.source.type.rank - source.rank
    origins = (
        [index % size for index, size in zip(position[added:], source.shape, strict=True)]
        for position in positions(op.source.type.shape)
    )
    rw.replace(op, [scalars[linearize(origin, source.shape)] for origin in origins])


@ir.fold_function
def fold_from_elements(op: FromElements) -> ir.Folded:
    parts = producer(op.operand(0), ToElements)
    if parts and parts.source.type is op.type and list(parts.results) == op.operands:
        return parts.source
    scalars = [_number_as(ir.constant_attribute(element), element.type) for element in op.elements]
    known = [scalar for scalar in scalars if scalar is not None]
    return ir.DenseElementsAttr.of(op.dest.type, known) if len(known) == len(scalars) else None


def _number_as(constant: ir.Attribute | None, type_: ir.Type) -> ir.Attribute | None:
    """Some constant ops hold an integer attribute of another type than their result."""
    if isinstance(constant, ir.IntegerAttr) and isinstance(type_, ir.IntegerType | ir.IndexType):
        return ir.IntegerAttr.wrapping(constant.value, type_)
    if isinstance(constant, ir.IntegerAttr) and isinstance(type_, ir.FloatType) and constant.width == type_.width:
        return ir.FloatAttr(constant.unsigned, type_)
    return constant if isinstance(constant, ir.FloatAttr) and constant.type is type_ else None


@ir.canonical_pattern
def from_one_element(op: FromElements, rw: ir.Rewriter) -> None:
    if len(set(op.elements)) == 1:
        rw.replace(op, Broadcast(op.operand(0), op.type))


@ir.canonical_pattern
def from_consecutive_extracts(op: FromElements, rw: ir.Rewriter) -> None:
    """The elements of a subvector, in order, are a shape cast of it."""
    first = producer(op.operand(0), Extract)
    start = known_position(first) if first else None
    if first is None or start is None or first.source.type.is_scalable:
        return
    shape, count = first.source.type.shape, len(op.uses)
    depths = (depth for depth in reversed(range(len(shape))) if prod(shape[depth:]) == count)
    depth = next(depths, None)
    if depth is None or len(start) != len(shape) or any(start[depth:]):
        return
    for element, inner in zip(op.elements, positions(shape[depth:]), strict=True):
        extract = producer(element, Extract)
        if not extract or extract.source is not first.source or extract.static_position != start[:depth] + inner:
            return
    rw.replace(op, ShapeCast(Extract.of(first.source, start[:depth]) if depth else first.source, op.type))
