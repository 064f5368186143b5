"""The ops that are not structured, as generic ops. That is how they run, and how `jit` compiles them."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, math, memref, tensor
from refold.dialects.common.expansions import expand_all
from refold.dialects.linalg.composites import Softmax, Winograd
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.packing import Pack, UnPack
from refold.dialects.linalg.sizes import empty_tensor, index_value, size_of, sizes_of
from refold.dialects.linalg.structured import Body, Index
from refold.dialects.linalg.winograd import decompose_winograd

COMPOSITES = Softmax, Pack, UnPack, Winograd


def _softmax(op: Softmax, builder: ir.Builder) -> Sequence[ir.Value] | None:
    element, rank = op.input.type.element_type, op.input.type.rank
    if not isinstance(element, ir.FloatType):
        return None
    whole = ir.AffineMap.identity(rank)
    across = ir.AffineMap(rank, 0, ir.without_positions(whole.results, [op.dimension]))
    sizes = ir.without_positions(sizes_of(builder, op.input), [op.dimension])
    scratch: list[ir.Value] = []

    def update(inputs: list[ir.Value], output: ir.Value, body: Body, *maps: ir.AffineMap) -> ir.Value:
        made = builder.insert(Generic.build(inputs, [output], body, maps or None, location=op.location))
        return made.results[0] if made.results else output

    def for_each_line(start: float) -> ir.Value:
        dynamic, shape = ir.split_indices(sizes)
        if op.results:
            lines = builder.value(empty_tensor(sizes, element))
        else:
            scratch.append(lines := builder.value(memref.Alloc.of(ir.MemRefType(shape, element), dynamic)))
        return update([], lines, lambda _, old: arith.Constant.of(start, element))

    largest = update([op.input], for_each_line(float("-inf")), lambda _, x, m: arith.MaxNumF(x, m), whole, across)
    powers = update(
        [op.input, largest], op.output, lambda _, x, m, old: math.Exp(arith.SubF(x, m)), whole, across, whole
    )
    total = update([powers], for_each_line(0), lambda _, x, so_far: arith.AddF(x, so_far), whole, across)
    result = update([total], powers, lambda _, divisor, x: arith.DivF(x, divisor), across, whole)
    for lines in scratch:
        builder.insert(memref.Dealloc(lines))
    return [result][: len(op.results)]


def _pack(op: Pack, builder: ir.Builder) -> Sequence[ir.Value]:
    rank, tiles = op.source.type.rank, [index_value(builder, tile) for tile in op.mixed_tiles]
    is_padded = op.padding_value is not None and op.may_pad
    bounds = [index_value(builder, size_of(builder, op.source, dim)) for dim in op.inner_dims_pos if is_padded]

    def body(inner: ir.Builder, old: ir.Value) -> ir.ValueLike:
        place = [inner.value(Index(op.outer_order.index(dim))) for dim in range(rank)]
        for number, (dim, tile) in enumerate(zip(op.inner_dims_pos, tiles, strict=True)):
            place[dim] = inner.value(arith.AddI(arith.MulI(place[dim], tile), Index(rank + number)))
        if op.padding_value is None or not bounds:
            return tensor.Extract(op.source, place)
        is_inside = inner.value(arith.Constant.of(1, ir.i1))
        for dim, bound in zip(op.inner_dims_pos, bounds, strict=True):
            fits = inner.value(arith.CmpI(arith.CmpIPredicate.ult, place[dim], bound))
            place[dim] = inner.value(arith.Select(fits, place[dim], arith.Constant.of(0)))
            is_inside = inner.value(arith.AndI(is_inside, fits))
        return arith.Select(is_inside, tensor.Extract(op.source, place), op.padding_value)

    return builder.insert(Generic.build([], [op.dest], body, location=op.location)).results


def _unpack(op: UnPack, builder: ir.Builder) -> Sequence[ir.Value]:
    tiles = {dim: index_value(builder, tile) for dim, tile in zip(op.inner_dims_pos, op.mixed_tiles, strict=True)}

    def body(inner: ir.Builder, old: ir.Value) -> ir.ValueLike:
        outer = [arith.DivUI(Index(dim), tiles[dim]) if dim in tiles else Index(dim) for dim in op.outer_order]
        return tensor.Extract(op.source, [*outer, *(arith.RemUI(Index(dim), tile) for dim, tile in tiles.items())])

    return builder.insert(Generic.build([], [op.dest], body, location=op.location)).results


def decompose(op: ir.Operation, builder: ir.Builder) -> Sequence[ir.Value] | None:
    """Insert the generic ops that stand for one of `COMPOSITES`, and give its results. None if it needs floats."""
    if isinstance(op, Softmax):
        return _softmax(op, builder)
    if isinstance(op, Winograd):
        return decompose_winograd(op, builder)
    assert isinstance(op, Pack | UnPack)
    return _pack(op, builder) if isinstance(op, Pack) else _unpack(op, builder)


class DecomposeComposites(ir.Pass, name="linalg-decompose-composite-ops"):
    """Replace softmax, pack, unpack and the Winograd transforms with generic ops."""

    def run(self, op: ir.Operation) -> None:
        expand_all(op, COMPOSITES, decompose)
