"""Lowering reductions, windows and sorting."""

from collections.abc import Sequence

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.emitter import Access, Emitter, Sizes, Values, element_of, is_empty, lowers
from refold.conversions.stablehlo_to_linalg.indexing import combined_into, in_result_types
from refold.conversions.stablehlo_to_linalg.indices import Index
from refold.conversions.stablehlo_to_linalg.shapes import padded
from refold.dialects import arith, math
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import others
from refold.dialects.stablehlo.ops.reductions import Reduction, Sliding


def _reduced(
    emit: Emitter, op: Reduction, loops: int, inputs: Sequence[Access], sizes: Sizes, kept: Sequence[ir.AffineExpr]
) -> Values:
    """Inputs beyond those of `op` only give loops their sizes."""
    totals = [
        emit.filled(sizes, emit.read(each), element_of(each)) for each in in_result_types(emit, op, op.init_values)
    ]
    if is_empty(inputs[0][0].type):
        return totals
    count, outputs = len(totals), [(total, kept) for total in totals]
    return emit.generic(loops, inputs, outputs, lambda *each: emit.apply(op.body, each[-count:] + each[:count]))


@lowers(hlo.Reduce)
def reduce(op: hlo.Reduce, emit: Emitter) -> Values:
    sizes = emit.sizes(op.inputs[0])
    loops, kept = ir.affine_dims(len(sizes)), others(len(sizes), *op.dimensions)
    inputs = [(value, loops) for value in in_result_types(emit, op, op.inputs)]
    return _reduced(emit, op, len(loops), inputs, [sizes[axis] for axis in kept], [loops[axis] for axis in kept])


def window_count(padded_length: Index, size: Index | int, sliding: Sliding) -> Index:
    """`Sliding.places`, for sizes that may be dynamic."""
    span = ((Index(padded_length.builder, size) - 1) * sliding.dilation + 1).at_least(1)
    return (padded_length - span + sliding.stride).at_least(0) // sliding.stride


@lowers(hlo.ReduceWindow)
def reduce_window(op: hlo.ReduceWindow, emit: Emitter) -> Values:
    window, rank = op.window, len(op.window_dimensions)
    pairs = zip(in_result_types(emit, op, op.inputs), in_result_types(emit, op, op.init_values), strict=True)
    wholes = [padded(emit, value, emit.read(filler), [each.padding for each in window]) for value, filler in pairs]
    sizes = [window_count(length, each.size, each) for length, each in zip(emit.sizes(wholes[0]), window, strict=True)]
    sliding = [axis for axis, each in enumerate(window) if each.size > 1]
    outer, inner = ir.affine_dims(rank), ir.affine_dims(len(sliding), rank)
    indices = [loop * each.stride for loop, each in zip(outer, window, strict=True)]
    for axis, loop in zip(sliding, inner, strict=True):
        indices[axis] += loop * window[axis].dilation
    inputs: list[Access] = [(whole, indices) for whole in wholes]
    if sliding:
        inputs.append((emit.empty([window[axis].size for axis in sliding], ir.f32), inner))
    return _reduced(emit, op, rank + len(inner), inputs, sizes, outer)


@lowers(hlo.SelectAndScatter)
def select_and_scatter(op: hlo.SelectAndScatter, emit: Emitter) -> Values:
    [source], [initial] = in_result_types(emit, op, [op.source]), in_result_types(emit, op, [op.init_value])
    window, limits = op.window, emit.sizes(op.input)
    no, yes = (emit(arith.Constant.of(truth, ir.i1)) for truth in (0, 1))

    def scatter_one(at: list[Index], wholes: Values) -> Values:
        corner = [index * each.stride - each.low for index, each in zip(at, window, strict=True)]

        def compete(offsets: list[Index], best: Values) -> Values:
            """`best` says whether there has been a candidate, and where the chosen one is."""
            place = [start + offset for start, offset in zip(corner, offsets, strict=True)]

            def choose() -> Values:
                old = [emit.index(index) for index in best[1:]]
                [stays] = emit.updated_if(
                    best[:1], [no], lambda: emit.apply(op.select, [emit.read(op.input, each) for each in (old, place)])
                )
                return [yes, *[new.unless(stays, index).value for new, index in zip(place, old, strict=True)]]

            edges = [axis for axis, each in enumerate(window) if each.low > 0 or each.high > 0]
            return emit.updated_if([place[axis].is_("ult", limits[axis]) for axis in edges], best, choose)

        found, *chosen = emit.loops([each.size for each in window], [no, *[index.value for index in corner]], compete)
        place = list(map(emit.index, chosen))
        return emit.updated_if(
            [found], wholes, lambda: combined_into(emit, op.scatter, wholes, place, [emit.read(source, at)])
        )

    return emit.loops(emit.sizes(source), [emit.filled(limits, emit.read(initial), element_of(initial))], scatter_one)


def _bit_length(emit: Emitter, number: Index) -> Index:
    known = number.mixed
    return (
        emit.index(known.bit_length())
        if isinstance(known, int)
        else emit.index(64)
        - emit.index(arith.IndexCast(math.CountLeadingZeros(arith.IndexCast(known, ir.i64)), ir.index))
    )


@lowers(hlo.Sort)
def sort(op: hlo.Sort, emit: Emitter) -> Values:
    """A stable merge sort of each row's indices, which go back and forth between the two halves of one tensor."""
    sizes, axis = emit.sizes(op.inputs[0]), op.axis
    length = sizes[axis]
    rounds = _bit_length(emit, (length - 1).at_least(0))
    no = emit(arith.Constant.of(0, ir.i1))

    def merge_row(at: list[Index], carried: Values) -> Values:
        *row, level = at
        width, half = emit.index(1) << level, level & 1

        def place(index: Index) -> list[Index]:
            return [*row[:axis], index, *row[axis:]]

        def take_one(step: list[Index], state: Values) -> Values:
            [target], order = step, state[0]
            start = target & (width * -2)
            middle, end = (start + width).at_most(length), (start + width * 2).at_most(length)
            left = emit.index(state[1]).unless(target.is_("eq", start), start)
            right = middle + target - left

            def origin(index: Index) -> Index:
                return emit.index(emit.read(order, [half, *place(index)]))

            def is_right_lesser() -> Values:
                places = place(origin(right)), place(origin(left))
                return emit.apply(op.comparator, [emit.read(each, where) for each in op.inputs for where in places])

            [overtakes] = emit.updated_if([left.is_("ult", middle), right.is_("ult", end)], [no], is_right_lesser)
            takes_right = emit(arith.OrI(overtakes, left.is_("uge", middle)))
            moved = emit.write(origin(left.unless(takes_right, right)).value, order, [half ^ 1, *place(target)])
            return [moved, (left + 1).unless(takes_right, left).value]

        return emit.loops([length], [carried[0], emit.index(0).value], take_one)[:1]

    unsorted = emit.generated([2, *sizes], ir.index, lambda at: at[axis + 1].value)
    [order] = emit.loops([*sizes[:axis], *sizes[axis + 1 :], rounds], [unsorted], merge_row)

    def in_order(source: ir.Value) -> ir.Value:
        def element(at: list[Index]) -> ir.Value:
            return emit.read(source, [*at[:axis], emit.index(emit.read(order, [rounds & 1, *at])), *at[axis + 1 :]])

        return emit.generated(sizes, element_of(source), element)

    return list(map(in_order, op.inputs))
