"""Ops that read and update a window of a tensor."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.common.definedness import is_within
from refold.dialects.tensor.base import NamedResult, Ranked, dialect, splat_in_shape
from refold.extend import (
    WINDOW_SYNTAX,
    DefinedIf,
    DestinationStyle,
    InParallel,
    ParallelCombining,
    Slice,
    Window,
    constant_index,
    rank_reduction_fault,
)


class _HasSource(ir.Op):
    source: ir.Operand[Ranked]


class _HasDest(_HasSource):
    dest: ir.Operand[Ranked]


class _TensorSlice(Slice):
    """Relates `part`, which may lack dimensions of size 1, to a window of `whole`."""

    @property
    def whole(self) -> ir.RankedTensorType:
        raise NotImplementedError

    @property
    def part(self) -> ir.RankedTensorType:
        raise NotImplementedError

    def window_lengths(self) -> tuple[int, int, int]:
        return (self.whole.rank,) * 3

    def verify_signature(self) -> None:
        if fault := rank_reduction_fault(self.whole.replace(shape=self.static_sizes), self.part):
            raise self.error(fault)
        self.verify_in_bounds(self.whole.shape)

    @property
    def covers_whole(self) -> bool:
        """Whether the window is known to be all of a tensor, which keeps its type."""
        if self.part is not self.whole:
            return False
        window = self.window
        has_all_sizes = tuple(map(constant_index, window.sizes)) == self.whole.shape and self.whole.has_static_shape
        return has_all_sizes and window.has_zero_offsets and window.has_unit_strides

    def is_same_slice(self, other: "_TensorSlice") -> bool:
        return other is not self and self.part is other.part and self.window == other.window


class ExtractSlice(
    NamedResult,
    _TensorSlice,
    _HasSource,
    name=dialect / "extract_slice",
    traits=[ir.Pure, DefinedIf(lambda op: is_within(op.window, op.whole.shape))],
    syntax=f"$source `` {WINDOW_SYNTAX} attr-dict `:` type($source) `to` type($result)",
):
    """A window of `source`, less any of its dimensions of size 1."""

    result: ir.Result[Ranked]

    result_name = "extracted_slice"

    @classmethod
    def of(cls, source: ir.ValueLike, window: Window, type_: ir.Type) -> Self:
        return cls(source, *window.fields(), type_)

    @property
    def whole(self) -> ir.RankedTensorType:
        return self.source.type

    @property
    def part(self) -> ir.RankedTensorType:
        return self.result.type

    def fold(self) -> ir.Folded:
        if splat := splat_in_shape(self.source, self.part):
            return splat
        if self.covers_whole:
            return self.source
        insert = self.source.defining_op
        return insert.source if isinstance(insert, InsertSlice) and self.is_same_slice(insert) else None


class SliceUpdate(
    _TensorSlice,
    _HasDest,
    syntax=f"$source `into` $dest `` {WINDOW_SYNTAX} attr-dict `:` type($source) `into` type($dest)",
):
    """An op that puts `source` in a window of `dest`."""

    @classmethod
    def of(cls, source: ir.ValueLike, dest: ir.ValueLike, window: Window) -> Self:
        return cls(source, dest, *window.fields())

    @property
    def whole(self) -> ir.RankedTensorType:
        return self.dest.type

    @property
    def part(self) -> ir.RankedTensorType:
        return self.source.type


class InsertSlice(
    NamedResult,
    SliceUpdate,
    DestinationStyle,
    name=dialect / "insert_slice",
    traits=[
        ir.Pure,
        ir.TypesMatch("dest", "result"),
        DefinedIf(lambda op: op.part.has_static_shape and is_within(op.window, op.whole.shape)),
    ],
):
    """A copy of `dest` with `source` in a window."""

    result: ir.Result[Ranked] = ir.inferred()

    result_name = "inserted_slice"

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return (self.uses[1],)

    def fold(self) -> ir.Folded:
        if self.covers_whole:
            return self.source
        earlier, extract = self.dest.defining_op, self.source.defining_op
        if isinstance(earlier, InsertSlice) and self.is_same_slice(earlier):
            self.dest = earlier.dest
            return self
        if isinstance(extract, ExtractSlice) and extract.source is self.dest and self.is_same_slice(extract):
            return self.dest
        return self.dest if 0 in map(constant_index, self.window.sizes) else None


class ParallelInsertSlice(SliceUpdate, ParallelCombining, name=dialect / "parallel_insert_slice"):
    """One thread's update of a window of a tensor that the threads of a parallel loop share."""

    @property
    def updated_destinations(self) -> Sequence[ir.Value]:
        return (self.dest,)

    def verify(self) -> None:
        if not isinstance(self.parent_op, InParallel):
            raise self.error("expected to be directly inside 'scf.forall.in_parallel'")
