"""Padding a tensor."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.common.definedness import are_sizes
from refold.dialects.tensor.base import Ranked, dialect
from refold.dialects.tensor.creation import ComputesElements
from refold.extend import (
    DefinedIf,
    DynamicIndexList,
    MixedIndex,
    constant_index,
    merge_indices,
    split_indices,
    verify_index_list,
)


def padded_shape(shape: Sequence[int], low: Sequence[int], high: Sequence[int]) -> tuple[int, ...]:
    return tuple(ir.DYNAMIC if ir.DYNAMIC in parts else sum(parts) for parts in zip(shape, low, high, strict=True))


class Pad(
    ComputesElements,
    name=dialect / "pad",
    traits=[ir.Pure, DefinedIf(lambda op: are_sizes(op.mixed_low + op.mixed_high))],
    syntax="$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low)"
    " `high` `` custom<DynamicIndexList>($high, $static_high) $region attr-dict `:` type($source) `to` type($result)",
    custom=[DynamicIndexList],
):
    """`source` with `low` more elements before and `high` more after it in each dimension, which `region` computes."""

    source: ir.Operand[Ranked]
    low: ir.Operands[ir.Index]
    high: ir.Operands[ir.Index]
    static_low: tuple[int, ...]
    static_high: tuple[int, ...]
    result: ir.Result[Ranked]
    region: ir.Region
    nofold: bool = False

    result_name = "padded"

    def repadded(self, source: ir.Value, low: Sequence[MixedIndex], high: Sequence[MixedIndex], type_: ir.Type) -> Self:
        """A new op with the attributes of this one, which loses its region to it."""
        (lows, static_low), (highs, static_high) = split_indices(low), split_indices(high)
        op = type(self)(source, lows, highs, static_low, static_high, type_, self.region.take_blocks(), self.nofold)
        return op.set_attributes(self.attributes)

    @property
    def mixed_low(self) -> list[MixedIndex]:
        return merge_indices(self.static_low, self.low)

    @property
    def mixed_high(self) -> list[MixedIndex]:
        return merge_indices(self.static_high, self.high)

    @property
    def uniform_padding(self) -> ir.Value | None:
        """The one value of all new elements, if that is a constant or comes from outside the op."""
        value = self.yielded
        return value if ir.constant_attribute(value) is not None or value.region is not self.region else None

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        verify_index_list(self, "low padding", source.rank, self.static_low, self.low)
        verify_index_list(self, "high padding", source.rank, self.static_high, self.high)
        shape = padded_shape(source.shape, self.static_low, self.static_high)
        if result.rank != source.rank or any(
            s not in (ir.DYNAMIC, r) for s, r in zip(shape, result.shape, strict=True)
        ):
            raise self.error(
                f"specified type '{result}' does not match the inferred type '{source.replace(shape=shape)}'"
            )

    def fold(self) -> ir.Folded:
        # Equal shapes are not enough: negative padding on one side shifts the elements.
        sides = zip(self.mixed_low, self.mixed_high, strict=True)
        shifts = any(0 not in map(constant_index, amounts) for amounts in sides)
        is_same = self.type is self.source.type and self.source.type.has_static_shape
        return self.source if is_same and not shifts and not self.nofold else None
