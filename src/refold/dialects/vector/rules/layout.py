"""Row-major positions, and reading and writing parts of dense constants by them."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Final

import refold.extend as ir
from refold.extend import element_size

MAX_COPIED_ELEMENTS: Final = 256
"""A larger constant is updated by a fold only if that leaves the old one unused."""
MAX_EXPANDED_ELEMENTS: Final = 1 << 16
"""A larger splat is never spelled out, and a larger vector never taken apart into values."""


def linearize(position: Sequence[int], shape: Sequence[int]) -> int:
    """The number of the first element at `position`, which may lack trailing indices."""
    number = 0
    for index, size in zip(position, shape, strict=False):
        number = number * size + index
    return number * prod(shape[len(position) :])


def delinearize(number: int, shape: Sequence[int]) -> list[int]:
    position = []
    for size in reversed(shape):
        number, index = divmod(number, size)
        position.append(index)
    return position[::-1]


def positions(shape: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return product(*map(range, shape))


def span_at(position: Sequence[int], shape: Sequence[int]) -> range:
    """The numbers of the elements at `position`."""
    start = linearize(position, shape)
    return range(start, start + prod(shape[len(position) :]))


def ranges_at(position: Sequence[int], shape: Sequence[int]) -> list[range]:
    """The indices in each dimension of the elements at `position`."""
    return [range(index, index + 1) for index in position] + [range(size) for size in shape[len(position) :]]


def _rows(type_: ir.ShapedType, ranges: Sequence[range]) -> Iterator[slice]:
    """The runs of bytes that hold the elements in `ranges`."""
    size, (*leading, last) = element_size(type_.element_type), ranges or [range(1)]
    for position in product(*leading):
        start = linearize(position, type_.shape)
        yield slice((start + last.start) * size, (start + last.stop) * size)


def _all_bytes(constant: ir.DenseElementsAttr) -> bytes:
    return constant.data * constant.type.element_count if constant.is_splat else constant.data


def sliced(constant: ir.DenseElementsAttr, ranges: Sequence[range], type_: ir.VectorType) -> ir.DenseElementsAttr:
    """The elements in `ranges`, in the shape of `type_`."""
    if constant.is_splat:
        return constant.reshape(type_)
    return ir.DenseElementsAttr(type_, b"".join(constant.data[row] for row in _rows(constant.type, ranges)))


def updated(constant: ir.DenseElementsAttr, ranges: Sequence[range], part: ir.DenseElementsAttr) -> ir.Attribute | None:
    """`constant` with the elements of `part` in `ranges`; None if that would be too large."""
    if constant.is_splat and constant.data == part.data:
        return constant
    if constant.is_splat and constant.type.element_count > MAX_EXPANDED_ELEMENTS:
        return None
    data, source, taken = bytearray(_all_bytes(constant)), _all_bytes(part), 0
    for row in _rows(constant.type, ranges):
        data[row] = source[taken : (taken := taken + row.stop - row.start)]
    return ir.DenseElementsAttr(constant.type, bytes(data))
