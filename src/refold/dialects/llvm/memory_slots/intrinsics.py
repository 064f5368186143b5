"""The intrinsics that fill and copy memory, mark it, or tie it to variables of the source program."""

from collections.abc import Mapping, Sequence
from typing import Any

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.intrinsics import debug, memory
from refold.dialects.llvm.memory_slots.instructions import LaidOutUser
from refold.dialects.llvm.types import ArrayType, StructType, is_float, is_integer, member_count, member_type
from refold.extend import PartUse, Slot, SlotAccess, SlotUser

_MARKERS = [
    memory.LifetimeStart,
    memory.LifetimeEnd,
    memory.InvariantStart,
    memory.InvariantEnd,
    memory.LaunderInvariantGroup,
    memory.StripInvariantGroup,
]

_Fill = memory.Memset | memory.MemsetInline
_Transfer = memory.Memcpy | memory.MemcpyInline | memory.Memmove


@ir.implements(SlotUser, *_MARKERS)
class _Marker(SlotUser):
    def is_dispensable(self) -> bool:
        return True


@ir.implements(SlotUser, debug.DbgDeclare)
class _Declaration(SlotUser):
    op: debug.DbgDeclare

    def is_dispensable(self) -> bool:
        return True

    def observe(self, value: ir.Value, rw: ir.Rewriter) -> None:
        rw.insert(debug.DbgValue(value, self.op.var_info, self.op.location_expr).at(self.op.location))


@ir.implements(SlotUser, debug.DbgValue)
class _DebugValue(SlotUser):
    op: debug.DbgValue

    def is_dispensable(self) -> bool:
        return True

    def release(self, rw: ir.Rewriter) -> bool:
        """The op stays, or a debugger would go on showing the variable's earlier value."""
        pointer = self.op.value
        rw.update(self.op, value=llvm.Undef(pointer.type).at(pointer.location))
        return True


class _BulkUser(LaidOutUser):
    op: _Fill | _Transfer

    @property
    def length(self) -> int | None:
        length = self.op.len
        known = length if isinstance(length, ir.Attribute) else ir.constant_attribute(length)
        return known.unsigned if isinstance(known, ir.IntegerAttr) else None

    def covers(self, slot: Slot) -> bool:
        return (
            not self.op.is_volatile and self.layout.is_sized(slot.type) and self.length == self.layout.size(slot.type)
        )

    def stays_within(self, slot: Slot) -> Sequence[Slot] | None:
        length = self.length
        fits = self.op.dst is slot.pointer and length is not None and length <= self.layout.size(slot.type)
        return () if fits else None

    def insert_shorter(self, target: ir.Value, source: ir.Value, length: int, rw: ir.Rewriter) -> None:
        """Insert an op of the same kind. `source` is the byte or the pointer."""
        kind: Any = type(self.op)
        attribute = ir.IntegerAttr.wrapping(length, self.op.len.type)
        given = attribute if isinstance(self.op.len, ir.Attribute) else llvm.Constant(attribute, attribute.type)
        rw.insert(kind(target, source, given, is_volatile=False))


@ir.implements(SlotUser, memory.Fill)
class _FillUser(_BulkUser):
    op: _Fill

    def access(self, slot: Slot) -> SlotAccess | None:
        is_number = is_integer(slot.type) or is_float(slot.type)
        width = self.layout.bit_size(slot.type) if is_number else 0
        return SlotAccess.WRITE if width and width % 8 == 0 and self.covers(slot) else None

    def written_value(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> ir.Value:
        bits = _repeated(self.op.val, ir.IntegerType(self.layout.bit_size(slot.type)), rw)
        return bits if bits.type is slot.type else rw.value(llvm.Bitcast(bits, slot.type))

    def part_use(self, slot: Slot) -> PartUse | None:
        return None if self.op.is_volatile or self.stays_within(slot) is None else PartUse()

    def rewire(self, slot: Slot, parts: Mapping[int, ir.Value], rw: ir.Rewriter) -> None:
        for part in sorted(parts):
            left = (self.length or 0) - self.layout.member_offset(slot.type, part)
            if left > 0:
                size = self.layout.size(member_type(slot.type, [part]))
                self.insert_shorter(parts[part], self.op.val, min(left, size), rw)
        rw.erase(self.op)


def _repeated(byte: ir.Value, type_: ir.IntegerType, rw: ir.Rewriter) -> ir.Value:
    """An integer whose every byte is `byte`."""
    known = ir.constant(byte)
    if known is not None:
        return rw.value(llvm.Constant.of(int.from_bytes(bytes([known & 0xFF]) * (type_.width // 8)), type_))
    bits, filled = byte if byte.type is type_ else rw.value(llvm.ZExt(byte, type_)), 8
    while filled < type_.width:
        bits = rw.value(llvm.Or(bits, llvm.Shl(bits, llvm.Constant.of(filled, type_))))
        filled *= 2
    return bits


def _has_padding(type_: ir.Type, layout: DataLayout) -> bool:
    if isinstance(type_, ArrayType):
        element = type_.element_type
        return layout.stride(element) != layout.size(element) or _has_padding(element, layout)
    if isinstance(type_, StructType):
        is_dense = sum(map(layout.size, type_.fields)) == layout.size(type_)
        return not is_dense or any(_has_padding(field, layout) for field in set(type_.fields))
    return layout.bit_size(type_) % 8 != 0


@ir.implements(SlotUser, memory.Transfer)
class _TransferUser(_BulkUser):
    op: _Transfer

    def access(self, slot: Slot) -> SlotAccess | None:
        if self.op.dst is self.op.src or not self.covers(slot):
            return None
        if self.op.dst is slot.pointer:
            return SlotAccess.WRITE
        # Neither members nor SSA values carry the padding, so bytes that were put there would be lost on the way.
        passes_padding_on = _has_padding(slot.type, self.layout) and any(
            isinstance(user, memory.MemoryIntrinsic) and user.dst is slot.pointer for user in slot.pointer.users
        )
        return None if passes_padding_on else SlotAccess.READ

    def _lower_alignment(self, operand: int, type_: ir.Type) -> int | None:
        """The alignment stated for a pointer operand, if it is less than a load or store of `type_` would assume."""
        attributes = self.op.arg_attrs or ()
        stated = attributes[operand].get("llvm.align") if operand < len(attributes) else None
        return (
            stated.value if isinstance(stated, ir.IntegerAttr) and stated.value < self.layout.alignment(type_) else None
        )

    def written_value(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> ir.Value:
        return rw.value(llvm.Load(self.op.src, slot.type, alignment=self._lower_alignment(1, slot.type)))

    def remove_access(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> None:
        if self.op.src is slot.pointer:
            rw.insert(llvm.Store(current, self.op.dst, alignment=self._lower_alignment(0, slot.type)))
        rw.erase(self.op)

    def part_use(self, slot: Slot) -> PartUse | None:
        kind = self.access(slot)
        return None if kind is None else PartUse(range(member_count(slot.type)) if kind is SlotAccess.READ else ())

    def rewire(self, slot: Slot, parts: Mapping[int, ir.Value], rw: ir.Rewriter) -> None:
        writes_slot = self.op.dst is slot.pointer
        for part in sorted(parts):
            other = rw.value(llvm.GEP.of(self.op.src if writes_slot else self.op.dst, slot.type, [0, part]))
            target, source = (parts[part], other) if writes_slot else (other, parts[part])
            self.insert_shorter(target, source, self.layout.size(member_type(slot.type, [part])), rw)
        rw.erase(self.op)
