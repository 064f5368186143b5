"""Lowering slices, gather and scatter."""

from collections.abc import Sequence

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.emitter import (
    Emitter,
    Sizes,
    Values,
    element_of,
    is_empty,
    is_static,
    lowers,
)
from refold.conversions.stablehlo_to_linalg.indices import Index
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import TensorValue, others
from refold.dialects.stablehlo.ops.indexing import Addressing
from refold.dialects.stablehlo.scalars import number, signless


@lowers(hlo.Slice, hlo.RealDynamicSlice)
def slice_(op: hlo.Slice | hlo.RealDynamicSlice, emit: Emitter) -> ir.Value:
    starts, limits, strides = (emit.integers(each) for each in (op.start_indices, op.limit_indices, op.strides))
    for step in strides:
        emit.require("sgt", step, 0, "a stride is not positive")
    sizes = [(limit - start + step - 1) // step for start, limit, step in zip(starts, limits, strides, strict=True)]
    if isinstance(op, hlo.RealDynamicSlice):
        emit.require_inside(op.input, emit.window(starts, sizes, strides))
    return emit.slice(op.input, starts, sizes, strides)


def _clamped_starts(emit: Emitter, source: ir.Value, starts: Values, sizes: Sizes) -> list[Index]:
    lasts = [limit - size for limit, size in zip(emit.sizes(source), sizes, strict=True)]
    pairs = zip(starts, lasts, strict=True)
    return [last if last.mixed == 0 else emit.read_index(start).at_least(0).at_most(last) for start, last in pairs]


@lowers(hlo.DynamicSlice)
def dynamic_slice(op: hlo.DynamicSlice, emit: Emitter) -> ir.Value:
    return emit.slice(op.input, _clamped_starts(emit, op.input, op.start_indices, op.slice_sizes), op.slice_sizes)


@lowers(hlo.DynamicUpdateSlice)
def dynamic_update_slice(op: hlo.DynamicUpdateSlice, emit: Emitter) -> ir.Value:
    return emit.paste(op.update, op.input, _clamped_starts(emit, op.input, op.start_indices, emit.sizes(op.update)))


def _place(
    emit: Emitter, addressing: Addressing, indices: TensorValue, at: list[Index], rank: int, lasts: Sizes | None = None
) -> list[Index]:
    """Where in an operand of that rank the element `at` belongs. Windows start at most at `lasts`, if given."""
    picking, vector = [at[axis] for axis in others(len(at), *addressing.window)], addressing.vector_dimension
    place = [emit.index(0)] * rank
    for entry, dimension in enumerate(addressing.indexed):
        start = emit.read_index(indices, [*picking[:vector], *[entry][: indices.type.rank - vector], *picking[vector:]])
        place[dimension] = start if lasts is None else start.at_least(0).at_most(lasts[dimension])
    for dimension, axis in addressing.running_axes(rank, len(at)).items():
        place[dimension] = at[axis] + place[dimension]
    return place


@lowers(hlo.Gather, hlo.DynamicGather)
def gather(op: hlo.Gather | hlo.DynamicGather, emit: Emitter) -> ir.Value:
    source, indices, block = op.input, op.start_indices, emit.integers(op.slice_sizes)
    sizes, element = op.addressing.combined(emit.sizes(indices), block), element_of(source)
    if is_empty(source.type):
        return emit.filled(sizes, number(0, signless(element)), element)
    if not is_static(source) or isinstance(op, hlo.DynamicGather):
        emit.require_inside(source, emit.window([0] * len(block), block))
    lasts = [limit - size.at_least(1) for limit, size in zip(emit.sizes(source), block, strict=True)]
    return emit.generated(
        sizes, element, lambda at: emit.read(source, _place(emit, op.addressing, indices, at, len(lasts), lasts))
    )


def in_result_types(emit: Emitter, op: ir.Operation, values: Sequence[TensorValue]) -> list[ir.Value]:
    """One operand for each result, with elements of the type that the op's body takes."""
    return [emit.converted(value, element_of(result)) for value, result in zip(values, op.results, strict=True)]


def combined_into(emit: Emitter, body: ir.Region, wholes: Values, place: Sizes, updates: Values) -> Values:
    results = emit.apply(body, [*[emit.read(whole, place) for whole in wholes], *updates])
    return [emit.write(result, whole, place) for result, whole in zip(results, wholes, strict=True)]


@lowers(hlo.Scatter)
def scatter(op: hlo.Scatter, emit: Emitter) -> Values:
    inputs, updates = in_result_types(emit, op, op.inputs), in_result_types(emit, op, op.updates)
    limits = emit.sizes(inputs[0])

    def update(at: list[Index], wholes: Values) -> Values:
        place = _place(emit, op.addressing, op.scatter_indices, at, len(limits))
        return emit.updated_if(
            [place[dimension].is_("ult", limits[dimension]) for dimension in op.addressing.indexed],
            wholes,
            lambda: combined_into(
                emit, op.update_computation, wholes, place, [emit.read(each, at) for each in updates]
            ),
        )

    return emit.loops(emit.sizes(updates[0]), inputs, update)
