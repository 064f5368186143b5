"""Allocas, loads, stores, GEPs and casts."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.memory_slots.bits import Reinterpreter, fits_in, insert_folded
from refold.dialects.llvm.types import ArrayType, StructType, is_aggregate, is_pointer, member_count, member_type
from refold.extend import PartUse, Slot, SlotAccess, SlotAllocator, SlotUser

_LONGEST_SPLIT_ARRAY = 16


@ir.implements(SlotAllocator, llvm.Alloca)
class _Alloca(SlotAllocator):
    op: llvm.Alloca

    def promotable_slot(self) -> Slot | None:
        is_static = self.op.parent is not None and self.op.parent.is_entry
        return Slot(self.op.res, self.op.elem_type) if is_static else None

    def initial_value(self) -> ir.Expr:
        return llvm.Undef(self.op.elem_type)

    def splittable_slot(self) -> Slot | None:
        type_ = self.op.elem_type
        if not member_count(type_) or (isinstance(type_, ArrayType) and type_.size > _LONGEST_SPLIT_ARRAY):
            return None
        is_one_value = ir.constant(self.op.array_size) == 1 and DataLayout.of(self.op).is_sized(type_)
        return Slot(self.op.res, type_) if is_one_value else None

    def allocate_part(self, part: int) -> ir.Expr:
        return llvm.Alloca(self.op.array_size, member_type(self.op.elem_type, [part]), self.op.type)


class LaidOutUser(SlotUser):
    @cached_property
    def layout(self) -> DataLayout:
        return DataLayout.of(self.op)


@ir.implements(SlotUser, llvm.Load, llvm.Store)
class _LoadOrStore(LaidOutUser):
    op: llvm.Load | llvm.Store

    def _type_at(self, slot: Slot) -> ir.Type | None:
        """The type that the op moves; None if it stores the slot's pointer, which could then lead anywhere."""
        op = self.op
        return op.type if isinstance(op, llvm.Load) else None if op.value is slot.pointer else op.value.type

    def is_plain_move(self) -> bool:
        return not self.op.is_volatile

    def access(self, slot: Slot) -> SlotAccess | None:
        type_ = self._type_at(slot)
        if type_ is None or self.op.is_volatile:
            return None
        is_whole = type_ is slot.type
        if not is_whole and not fits_in(type_, slot.type, self.layout):
            return None
        if isinstance(self.op, llvm.Load):
            return SlotAccess.READ
        is_whole = is_whole or self.layout.bit_size(type_) == self.layout.bit_size(slot.type)
        return SlotAccess.WRITE if is_whole else SlotAccess.READ | SlotAccess.WRITE

    def written_value(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> ir.Value:
        value = self.op.operand(0)
        return value if value.type is slot.type else Reinterpreter(self.layout, rw).overwrite(current, value)

    def remove_access(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> None:
        op = self.op
        if isinstance(op, llvm.Store):
            rw.erase(op)
        else:
            rw.replace(
                op, current if op.type is slot.type else Reinterpreter(self.layout, rw).extract(current, op.type)
            )

    def stays_within(self, slot: Slot) -> Sequence[Slot] | None:
        type_, layout = self._type_at(slot), self.layout
        fits = type_ is not None and layout.is_sized(type_) and layout.size(type_) <= layout.size(slot.type)
        return () if fits else None

    def part_use(self, slot: Slot) -> PartUse | None:
        first = Slot(slot.pointer, member_type(slot.type, [0]))
        return None if self.op.is_volatile or self.stays_within(first) is None else PartUse([0])

    def rewire(self, slot: Slot, parts: Mapping[int, ir.Value], rw: ir.Rewriter) -> None:
        rw.update(self.op, addr=parts[0])


@ir.implements(SlotUser, llvm.GEP)
class _GEP(LaidOutUser):
    op: llvm.GEP

    def is_dispensable(self) -> bool:
        return not any(self.op.raw_constant_indices)

    @cached_property
    def offset(self) -> int | None:
        """How many bytes the op adds, if it is known to go forward."""
        op, layout = self.op, self.layout
        type_, indices = op.elem_type, op.raw_constant_indices
        if not is_pointer(op.type) or not layout.is_sized(type_) or any(index < 0 for index in indices):
            return None
        offset = indices[0] * layout.stride(type_) if indices else 0
        for index in indices[1:]:
            if not is_aggregate(type_):
                return None
            offset += layout.member_offset(type_, index)
            type_ = type_.element_type if isinstance(type_, ArrayType) else member_type(type_, [index])
        return offset

    def _rest_of(self, type_: ir.Type, offset: int) -> list[Slot] | None:
        """The bytes of a `type_` from `offset` on, at the op's result; None if there are none, or too many to count."""
        size = self.layout.size(type_)
        return [Slot(self.op.res, ArrayType(size - offset, ir.i8))] if offset < size < 1 << 63 else None

    def stays_within(self, slot: Slot) -> Sequence[Slot] | None:
        return None if self.offset is None else self._rest_of(slot.type, self.offset)

    def _landing(self, aggregate: ir.Type) -> tuple[int, int]:
        """The last member that starts at or before the op's result, and the offset from there."""
        assert self.offset is not None
        if isinstance(aggregate, StructType):
            starts = self.layout.field_offsets(aggregate)
        else:
            starts = tuple(self.layout.member_offset(aggregate, part) for part in range(member_count(aggregate)))
        part = bisect_right(starts, self.offset) - 1
        return part, self.offset - starts[part]

    def part_use(self, slot: Slot) -> PartUse | None:
        if self.offset is None:
            return None
        part, offset = self._landing(slot.type)
        rest = self._rest_of(member_type(slot.type, [part]), offset)
        return None if rest is None else PartUse([part], rest)

    def rewire(self, slot: Slot, parts: Mapping[int, ir.Value], rw: ir.Rewriter) -> None:
        part, offset = self._landing(slot.type)
        index = offset if offset < 1 << 28 else rw.value(llvm.Constant.of(offset, ir.i64))
        rw.replace(self.op, insert_folded(llvm.GEP.of(parts[part], ir.i8, [index], self.op.no_wrap_flags), rw))


@ir.implements(SlotUser, llvm.Bitcast, llvm.AddrSpaceCast)
class _PointerCast(SlotUser):
    def is_dispensable(self) -> bool:
        return True
