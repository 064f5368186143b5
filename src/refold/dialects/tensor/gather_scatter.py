"""--tensor-expand-gather-scatter."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, tensor
from refold.dialects.common.expansions import expand_all
from refold.dialects.linalg.sizes import index_value, sizes_of
from refold.extend import MixedIndex

Values = Sequence[ir.Value]


def _place(builder: ir.Builder, point: Values, indices: ir.ShapedValue, dims: Sequence[int], rank: int) -> Values:
    """Where the element at `point` of the slices lies in the whole tensor, which has `rank`."""
    outer, inner = point[: indices.type.rank - 1], point[indices.type.rank - 1 :]
    others = iter(ir.without_positions(inner, dims) if len(inner) == rank else inner)

    def coordinate(number: int) -> ir.Value:
        stored = builder.value(tensor.Extract(indices, [*outer, index_value(builder, number)]))
        return stored if stored.type is ir.index else builder.value(arith.IndexCast(stored, ir.index))

    return [coordinate(dims.index(dim)) if dim in dims else next(others) for dim in range(rank)]


def _gather(op: tensor.Gather, builder: ir.Builder) -> ir.Value:
    type_, rank, dims = op.result.type, op.source.type.rank, op.gather_dims
    outer = sizes_of(builder, op.indices)[:-1]
    inner: list[MixedIndex] = [1 if dim in dims else size for dim, size in enumerate(sizes_of(builder, op.source))]
    sizes = [*outer, *(inner if type_.rank == len(outer) + rank else ir.without_positions(inner, dims))]
    body = ir.Block([ir.index] * type_.rank, op.location)
    gathered = builder.value(tensor.Generate(ir.split_indices(sizes)[0], type_, ir.Region(body)))
    with builder.keep_position():
        builder.position_at_end(body)
        builder.insert(tensor.Yield(tensor.Extract(op.source, _place(builder, body.arguments, op.indices, dims, rank))))
    return gathered


def _scatter(op: tensor.Scatter, builder: ir.Builder) -> ir.Value:
    from refold.dialects.scf.building import loop  # most programs on tensors have no scatter, and no scf

    sizes = [index_value(builder, size) for size in sizes_of(builder, op.source)]

    def updated(whole: ir.Value, point: Values) -> ir.Value:
        if len(point) == len(sizes):
            place = _place(builder, point, op.indices, op.scatter_dims, op.dest.type.rank)
            return builder.value(tensor.Insert(tensor.Extract(op.source, point), whole, place))
        with loop(builder, 0, sizes[len(point)], carrying=[whole]) as built:
            built.yield_(updated(built.carried[0], [*point, built.index]))
        return built.results[0]

    return updated(op.dest, [])


class ExpandGatherScatter(ir.Pass, name="tensor-expand-gather-scatter"):
    """Replace `tensor.gather` and `tensor.scatter` with accesses of single elements, which can be bufferized."""

    def run(self, op: ir.Operation) -> None:
        expand_all(op, (tensor.Gather,), _gather)
        expand_all(op, (tensor.Scatter,), _scatter)
