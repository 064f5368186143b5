"""The offset, sizes and strides of a view, from those of the memref that it views."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import refold.extend as ir
from refold.dialects.memref.layouts import strides_and_offset
from refold.dialects.memref.views import CollapseShape, ExpandShape, SubView, Transpose
from refold.extend import MixedIndex

StridedView = SubView | ExpandShape | CollapseShape | Transpose


class Metadata(NamedTuple):
    offset: MixedIndex
    sizes: Sequence[MixedIndex]
    strides: Sequence[MixedIndex]


class SumOfProducts(Protocol):
    def __call__(self, *terms: Sequence[MixedIndex]) -> MixedIndex: ...


class UnlessOne(Protocol):
    def __call__(self, size: ir.Value, chosen: MixedIndex, otherwise: MixedIndex) -> MixedIndex: ...


def _collapsed_stride(source: Metadata, group: Sequence[int], unless_one: UnlessOne) -> MixedIndex:
    """That of the innermost dimension whose size is not 1. The others are never stepped along, so any stride does."""
    dims = [dim for dim in group if source.sizes[dim] != 1] or [group[-1]]
    first = max((dim for dim in dims if isinstance(source.sizes[dim], int)), default=dims[0])
    stride = source.strides[first]
    for dim in dims[dims.index(first) + 1 :]:
        size = source.sizes[dim]
        assert isinstance(size, ir.Value)
        stride = unless_one(size, source.strides[dim], stride)
    return stride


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
    op: StridedView,
    source: Metadata,
    compute: SumOfProducts,
    unless_one: UnlessOne,
    operand: Callable[[ir.Value], ir.Value] = lambda x: x,
) -> Metadata:
    """`compute` and `unless_one` emit the arithmetic, on what `operand` makes of the operands of `op`."""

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
        if op.src.type.layout is None:
            strides = [source.strides[group[-1]] for group in op.reassociation]
        else:
            strides = [
                _collapsed_stride(source, group, unless_one) if stated == ir.DYNAMIC else stated
                for group, stated in zip(op.reassociation, strides_and_offset(op.result.type)[0], strict=True)
            ]
    else:
        order = [dim for dim in op.permutation.dim_positions if dim is not None]
        sizes, strides = [source.sizes[dim] for dim in order], [source.strides[dim] for dim in order]
    type_ = op.result_types[0]
    assert isinstance(type_, ir.MemRefType)
    return with_static(Metadata(offset, sizes, strides), type_)
