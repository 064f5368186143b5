"""Ops that pick part of a shaped value by offsets, sizes and strides."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from refold.interfaces.index_lists import (
    DynamicIndexList,
    MixedIndex,
    constant_index,
    fold_constants,
    is_valid_size,
    merge_indices,
    same_index,
    split_indices,
    static_part,
    verify_index_list,
)
from refold.ir.builtin.shaped import DYNAMIC, ShapedType
from refold.ir.core.values import Value
from refold.ir.declare.op import Op, Operands
from refold.ir.definitions.constraints import Index

WINDOW_SYNTAX = (
    "custom<DynamicIndexList>($offsets, $static_offsets) custom<DynamicIndexList>($sizes, $static_sizes) "
    "custom<DynamicIndexList>($strides, $static_strides)"
)
"""The syntax of a `Slice`'s offsets, sizes and strides."""

_Values: TypeAlias = list[Value]
_Integers: TypeAlias = tuple[int, ...]


class Window(NamedTuple):
    """Offsets, sizes and strides, each a mixed list."""

    offsets: Sequence[MixedIndex]
    sizes: Sequence[MixedIndex]
    strides: Sequence[MixedIndex]

    def fields(self) -> tuple[_Values, _Values, _Values, _Integers, _Integers, _Integers]:
        """The fields of a `Slice`, in the order that its constructor takes them."""
        (offsets, static_offsets), (sizes, static_sizes), (strides, static_strides) = map(split_indices, self)
        return offsets, sizes, strides, static_offsets, static_sizes, static_strides

    def with_next_constants_folded(self) -> "Window | None":
        """Integers for the constants of the first list that has any to fold; None if none has."""
        offsets, sizes, strides = map(list, self)
        if (folded := fold_constants(offsets, is_valid_size)) != offsets:
            return Window(folded, sizes, strides)
        if (folded := fold_constants(sizes, is_valid_size)) != sizes:
            return Window(offsets, folded, strides)
        return Window(offsets, sizes, folded) if (folded := fold_constants(strides)) != strides else None

    def is_same_as(self, other: "Window") -> bool:
        return all(len(a) == len(b) and all(map(same_index, a, b)) for a, b in zip(self, other, strict=True))

    @property
    def has_zero_offsets(self) -> bool:
        return all(constant_index(offset) == 0 for offset in self.offsets)

    @property
    def has_unit_strides(self) -> bool:
        return all(constant_index(stride) == 1 for stride in self.strides)

    def bounds_fault(self, shape: Sequence[int]) -> str | None:
        """How the integers reach outside `shape`; None if they do not."""
        for dim, (extent, offset, size, stride) in enumerate(zip(shape, *map(static_part, self), strict=True)):
            if DYNAMIC in (extent, offset):
                continue
            if offset >= extent:
                return f"offset {dim} is out-of-bounds: {offset} >= {extent}"
            if DYNAMIC not in (size, stride) and (last := offset + (size - 1) * stride) >= extent:
                return f"slice along dimension {dim} runs out-of-bounds: {last} >= {extent}"
        return None


class Slice(Op, custom=[DynamicIndexList]):
    """An op with offsets, sizes and strides.

    The operands that come before these are the fields of a base listed later: `class SubView(Slice, HasSource)`.
    """

    offsets: Operands[Index]
    sizes: Operands[Index]
    strides: Operands[Index]
    static_offsets: tuple[int, ...]
    static_sizes: tuple[int, ...]
    static_strides: tuple[int, ...]

    def window_lengths(self) -> tuple[int, int, int]:
        """How many offsets, sizes and strides the op must have."""
        raise NotImplementedError

    @property
    def window(self) -> Window:
        return Window(
            merge_indices(self.static_offsets, self.offsets),
            merge_indices(self.static_sizes, self.sizes),
            merge_indices(self.static_strides, self.strides),
        )

    def verify_signature(self) -> None:
        offsets, sizes, strides = self.window_lengths()
        verify_index_list(self, "offset", offsets, self.static_offsets, self.offsets)
        verify_index_list(self, "size", sizes, self.static_sizes, self.sizes)
        verify_index_list(self, "stride", strides, self.static_strides, self.strides)
        for noun, entries in (("offsets", self.static_offsets), ("sizes", self.static_sizes)):
            for entry in entries:
                if DYNAMIC < entry < 0:
                    raise self.error(f"expected {noun} to be non-negative, but got {entry}")

    def verify_in_bounds(self, shape: Sequence[int]) -> None:
        if fault := self.window.bounds_fault(shape):
            raise self.error(fault)


def rank_reduction(shape: Sequence[int], reduced: Sequence[int], match_dynamic: bool = False) -> set[int] | None:
    """The dimensions of size 1 that `shape` drops to become `reduced`, the last possible ones; None if it cannot.

    With `match_dynamic`, a dynamic size on either side matches any size other than a 1 of `shape`.
    """
    dropped: set[int] = set()
    for dim, size in enumerate(shape):
        position = dim - len(dropped)
        if position < len(reduced):
            wanted = reduced[position]
            if size == wanted or (match_dynamic and size != 1 and DYNAMIC in (size, wanted)):
                continue
        if size != 1:
            return None
        dropped.add(dim)
    return dropped if len(shape) - len(dropped) == len(reduced) else None


Entry = TypeVar("Entry")


def without_positions(entries: Sequence[Entry], dropped: Collection[int]) -> tuple[Entry, ...]:
    """The entries whose positions are not among `dropped`."""
    return tuple(entry for position, entry in enumerate(entries) if position not in dropped)


def rank_reduction_fault(full: ShapedType, reduced: ShapedType) -> str | None:
    """Why `reduced` is not `full` less some dimensions of size 1; None if it is."""
    if reduced.rank > full.rank:
        return "expected result rank to be smaller or equal to the source rank"
    if rank_reduction(full.shape, reduced.shape) is None:
        return f"expected result type to be '{full}' or a rank-reduced version (mismatch of result sizes)"
    if reduced.element_type is not full.element_type:
        return f"expected result element type to be '{full.element_type}'"
    return None
