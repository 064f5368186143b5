"""What shows, before a program runs, that an op on sizes and indices is defined."""

from __future__ import annotations  # so that an input without slices does not import them

from collections.abc import Iterable, Sequence

import refold.extend as ir
from refold.extend import DefinedIf, strict_semantics


def are_sizes(entries: Iterable[ir.MixedIndex]) -> bool:
    """Whether none can be negative."""

    def is_size(entry: ir.MixedIndex) -> bool:
        if (known := ir.constant_index(entry)) is not None:
            return known >= 0
        query = entry.defining_op if isinstance(entry, ir.Value) else None
        return query is not None and query.name in ("tensor.dim", "memref.dim")

    return all(map(is_size, entries))


def is_within(window: ir.Window, shape: Sequence[int]) -> bool:
    for extent, *entries in zip(shape, *window, strict=True):
        offset, size, stride = map(ir.constant_index, entries)
        if offset is None or size is None or stride is None or size < 0:
            return False
        if size and not all(0 <= end < extent for end in (offset, offset + (size - 1) * stride)):
            return False
    return True


def states_nothing_new(source: ir.Type, result: ir.Type) -> bool:
    """Whether a cast between the shaped types cannot fail."""
    if not isinstance(source, ir.ShapedType) or not isinstance(result, ir.ShapedType) or not result.has_rank:
        return True
    if not source.has_rank:
        return False
    pairs = zip(_stated_numbers(source), _stated_numbers(result), strict=False)
    return all(new in (old, ir.DYNAMIC) for old, new in pairs)


def _stated_numbers(type_: ir.ShapedType) -> tuple[int, ...]:
    layout = type_.strides_and_offset() if isinstance(type_, ir.MemRefType) else None
    return type_.shape if layout is None else (*type_.shape, *layout[0], layout[1])


BranchesOnOperands = DefinedIf(
    lambda op: not strict_semantics.get() or all(ir.constant(value) is not None for value in op.operands)
)
"""A branch on poison is undefined. Any value but a constant may be poison, so only strict semantics heed that."""
