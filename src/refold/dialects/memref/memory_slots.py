"""How --mem2reg and --sroa see memref. The parts of a memref are its elements, numbered in row-major order."""

from collections.abc import Mapping

import refold.extend as ir
from refold.dialects import ub
from refold.dialects.memref import Alloca, Load, Store
from refold.extend import PartUse, Slot, SlotAccess, SlotAllocator, SlotUser, constant_index

_MOST_PARTS = 16


@ir.implements(SlotAllocator, Alloca)
class _Alloca(SlotAllocator):
    op: Alloca

    def promotable_slot(self) -> Slot | None:
        type_ = self.op.memref.type
        is_single = type_.has_static_shape and type_.element_count == 1
        return Slot(self.op.memref, type_.element_type) if is_single else None

    def initial_value(self) -> ir.Expr:
        return ub.Poison(result=self.op.memref.type.element_type)

    def splittable_slot(self) -> Slot | None:
        type_ = self.op.memref.type
        is_small = type_.has_static_shape and 1 < type_.element_count <= _MOST_PARTS
        return Slot(self.op.memref, type_) if is_small else None

    def allocate_part(self, part: int) -> ir.Expr:
        return Alloca.of(ir.MemRefType((), self.op.memref.type.element_type))


@ir.implements(SlotUser, Load, Store)
class _LoadOrStore(SlotUser):
    op: Load | Store

    def _lets_escape(self, slot: Slot) -> bool:
        return isinstance(self.op, Store) and self.op.value is slot.pointer

    def is_plain_move(self) -> bool:
        return not self.op.indices

    def access(self, slot: Slot) -> SlotAccess | None:
        if self._lets_escape(slot):
            return None
        return SlotAccess.WRITE if isinstance(self.op, Store) else SlotAccess.READ

    def written_value(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> ir.Value:
        return self.op.operand(0)

    def remove_access(self, slot: Slot, current: ir.Value, rw: ir.Rewriter) -> None:
        rw.replace(self.op, [current] * len(self.op.results))

    def _part(self) -> int | None:
        """None unless the indices are constants within bounds."""
        part = 0
        for index, size in zip(map(constant_index, self.op.indices), self.op.memref.type.shape, strict=True):
            if index is None or not 0 <= index < size:
                return None
            part = part * size + index
        return part

    def part_use(self, slot: Slot) -> PartUse | None:
        part = self._part()
        return None if part is None or self._lets_escape(slot) else PartUse([part])

    def rewire(self, slot: Slot, parts: Mapping[int, ir.Value], rw: ir.Rewriter) -> None:
        part = self._part()
        assert part is not None
        rw.update(self.op, memref=parts[part], indices=())
