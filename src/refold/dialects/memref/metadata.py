"""The offset, sizes and strides of a view, from those of the memref that it views."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import refold as ir
from refold.dialects.common.index_lists import MixedIndex
from refold.dialects.memref.layouts import strides_and_offset
from refold.dialects.memref.views import CollapseShape, ExpandShape, SubView, Transpose

StridedView = SubView | ExpandShape | CollapseShape | Transpose


class Metadata(NamedTuple):
    offset: MixedIndex
    sizes: Sequence[MixedIndex]
    strides: Sequence[MixedIndex]


class SumOfProducts(Protocol):
    def __call__(self, *terms: Sequence[MixedIndex]) -> MixedIndex: ...


def with_static(metadata: Metadata, type_: ir.MemRefType) -> Metadata:
    """`metadata`, with what `type_` states in place of what was computed."""

    def preferred(static: Sequence[int], computed: Sequence[MixedIndex]) -> list[MixedIndex]:
        return [entry if known == ir.DYNAMIC else known for known, entry in zip(static, computed, strict=True)]

    strides, offset = strides_and_offset(type_)
    return Metadata(
        metadata.offset if offset == ir.DYNAMIC else offset,
        preferred(type_.shape, metadata.sizes),
        preferred(strides, metadata.strides),
    )


def view_metadata(
    op: StridedView, source: Metadata, compute: SumOfProducts, operand: Callable[[ir.Value], ir.Value] = lambda x: x
) -> Metadata:
    """`compute` emits the arithmetic, on what `operand` makes of the operands of `op`."""

    def operands(entries: Sequence[MixedIndex]) -> list[MixedIndex]:
        return [entry if isinstance(entry, int) else operand(entry) for entry in entries]

    offset = source.offset
    if isinstance(op, SubView):
        starts, lengths, steps = map(operands, op.window)
        kept = sorted(set(range(len(lengths))) - set(op.dropped_dims))
        offset = compute([offset], *zip(starts, source.strides, strict=True))
        sizes = [lengths[dim] for dim in kept]
        strides = [compute([steps[dim], source.strides[dim]]) for dim in kept]
    elif isinstance(op, ExpandShape):
        sizes = operands(op.mixed_output_shape)
        strides = [
            compute([stride, *sizes[dim + 1 : group[-1] + 1]])
            for group, stride in zip(op.reassociation, source.strides, strict=True)
            for dim in group
        ] or [1] * len(sizes)
    elif isinstance(op, CollapseShape):
        sizes = [compute([source.sizes[dim] for dim in group]) for group in op.reassociation]
        # The stride of a dimension of size 1 is never stepped by, so it can be anything.
        stepped = [[dim for dim in group if source.sizes[dim] != 1] or group for group in op.reassociation]
        strides = [source.strides[group[-1]] for group in stepped]
    else:
        order = [dim for dim in op.permutation.dim_positions if dim is not None]
        sizes, strides = [source.sizes[dim] for dim in order], [source.strides[dim] for dim in order]
    type_ = op.result_types[0]
    assert isinstance(type_, ir.MemRefType)
    return with_static(Metadata(offset, sizes, strides), type_)
