"""The types of views: what slicing, reshaping and transposing do to strides and offsets."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.memref.base import could_be_equal
from refold.extend import Reassociation, Window, collapsed_shape, has_identity_layout, static_part, without_positions


def _known(number: int) -> int:
    """A number that does not fit in a type can only be dynamic there."""
    return number if ir.DYNAMIC < number < -ir.DYNAMIC else ir.DYNAMIC


def _times(lhs: int, rhs: int) -> int:
    return _known(lhs * rhs) if ir.DYNAMIC not in (lhs, rhs) or 0 in (lhs, rhs) else ir.DYNAMIC


def _plus(lhs: int, rhs: int) -> int:
    return ir.DYNAMIC if ir.DYNAMIC in (lhs, rhs) else _known(lhs + rhs)


def strides_and_offset(type_: ir.MemRefType) -> tuple[tuple[int, ...], int]:
    """Raises ValueError if the type is not strided."""
    layout = type_.strides_and_offset()
    if layout is None:
        raise ValueError(f"type '{type_}' is not strided")
    return layout


def is_static(type_: ir.MemRefType) -> bool:
    """Whether the type gives every size and stride, and the offset."""
    strides, offset = strides_and_offset(type_)
    return type_.has_static_shape and (type_.layout is None or ir.DYNAMIC not in (*strides, offset))


def strided_like(type_: ir.BaseMemRefType, shape: Sequence[int], strides: Sequence[int], offset: int) -> ir.MemRefType:
    """A strided memref with the element type and memory space of `type_`."""
    layout = ir.StridedLayoutAttr(tuple(strides), offset)
    return ir.MemRefType(tuple(shape), type_.element_type, layout, type_.memory_space)


def with_known(window: Window, type_: ir.MemRefType) -> Window:
    """The offset, sizes and strides of a memref, with integers for those that its type gives."""
    strides, offset = strides_and_offset(type_)
    return Window(
        *(
            [entry if known == ir.DYNAMIC else known for entry, known in zip(entries, in_type, strict=True)]
            for entries, in_type in zip(window, ((offset,), type_.shape, strides), strict=True)
        )
    )


def subview_type(source: ir.MemRefType, window: Window, dropped: Sequence[int] = ()) -> ir.MemRefType:
    """The type of a window on `source`, less the dimensions in `dropped`."""
    offsets, sizes, steps = map(static_part, window)
    strides, offset = strides_and_offset(source)
    for start, stride in zip(offsets, strides, strict=True):
        offset = _plus(offset, _times(start, stride))
    return strided_like(
        source, without_positions(sizes, dropped), without_positions(list(map(_times, strides, steps)), dropped), offset
    )


def dropped_dims(full: ir.MemRefType, reduced: ir.MemRefType) -> list[int] | None:
    """The first dimensions of size 1 whose removal leaves the sizes and strides of `reduced`; None if none does."""
    layout = reduced.strides_and_offset()
    if layout is None:
        return None
    wanted = list(zip(reduced.shape, layout[0], strict=True))
    dropped: list[int] = []
    for dim, stride in reversed(list(enumerate(strides_and_offset(full)[0]))):
        if wanted and wanted[-1] == (full.shape[dim], stride):
            wanted.pop()
        elif full.shape[dim] == 1:
            dropped.insert(0, dim)
        else:
            return None
    return None if wanted else dropped


def transposed_type(source: ir.MemRefType, permutation: ir.AffineMap) -> ir.MemRefType:
    strides, offset = strides_and_offset(source)
    order = [dim for dim in permutation.dim_positions if dim is not None]
    return strided_like(source, [source.shape[dim] for dim in order], [strides[dim] for dim in order], offset)


def expanded_type(source: ir.MemRefType, shape: tuple[int, ...], reassociation: Reassociation) -> ir.MemRefType:
    if has_identity_layout(source):
        return source.replace(shape=shape, layout=None)
    source_strides, offset = strides_and_offset(source)
    strides = [1] * len(shape)
    for group, stride in zip(reassociation, source_strides, strict=True):
        strides[group[-1]] = stride
        for dim in reversed(group[:-1]):
            strides[dim] = _times(strides[dim + 1], shape[dim + 1])
    return strided_like(source, shape, strides, offset)


def collapsed_type(source: ir.MemRefType, reassociation: Reassociation) -> ir.MemRefType | None:
    """None if a group is known not to be contiguous."""
    shape = collapsed_shape(source.shape, reassociation)
    if has_identity_layout(source):
        return source.replace(shape=shape, layout=None)
    source_strides, offset = strides_and_offset(source)
    strides = []
    for group in reassociation:
        # The stride of a dimension of size 1 means nothing, and a dynamic size may turn out to be 1.
        innermost = next((dim for dim in reversed(group) if source.shape[dim] != 1), group[0])
        is_known = source.shape[innermost] != ir.DYNAMIC or innermost == group[0]
        strides.append(source_strides[innermost] if is_known else ir.DYNAMIC)
        expected = strides[-1]
        for dim in reversed(group[:-1]):
            expected = _times(expected, source.shape[dim + 1])
            if source.shape[dim] != 1 and not could_be_equal(expected, source_strides[dim]):
                return None
    return strided_like(source, shape, strides, offset)
