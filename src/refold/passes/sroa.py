"""Scalar replacement of aggregates."""

from collections.abc import Sequence

from refold.interfaces.memory_slots import Slot, SlotAllocator, SlotUser
from refold.ir.core.operation import Operation
from refold.ir.core.values import Use
from refold.ir.editing.rewriter import Rewriter
from refold.passes.base import Pass
from refold.passes.memory_slots import AllocatorQueue, dispensable_users, dispense_with, position_after, user_model


class SROA(Pass, name="sroa"):
    """Split the memory of aggregates into one allocation for each part that is used."""

    _keeps_validity = _is_self_contained = True

    def run(self, op: Operation) -> None:
        AllocatorQueue(op).run(_split_slot)


def _split_slot(allocator: SlotAllocator, rw: Rewriter) -> Sequence[Operation]:
    slot = allocator.splittable_slot()
    if slot is None:
        return ()
    accessors: dict[Operation, SlotUser] = {}
    used: list[int] = []
    derived: list[Slot] = []
    other_uses: list[Use] = []
    for use in slot.pointer.uses:
        user = user_model(use.owner)
        if (part_use := user.part_use(slot)) is None:
            other_uses.append(use)
        else:
            accessors[use.owner] = user
            used += part_use.parts
            derived += part_use.derived
    dispensable = dispensable_users(other_uses + _uses_that_may_escape(derived))

    position_after(allocator.op, rw)
    parts = {part: rw.value(allocator.allocate_part(part)) for part in dict.fromkeys(used)}
    dispense_with(dispensable, rw)
    for accessor in accessors.values():
        if not accessor.op.is_erased:
            position_after(accessor.op, rw)
            accessor.rewire(slot, parts, rw)
    rw.erase(allocator.op)
    return [part.defining_op for part in parts.values() if part.defining_op is not None]


def _uses_that_may_escape(slots: list[Slot]) -> list[Use]:
    """The uses of these pointers, and of those derived from them, that may reach into another part."""
    escaping = []
    while slots:
        slot = slots.pop()
        for use in slot.pointer.uses:
            derived = user_model(use.owner).stays_within(slot)
            if derived is None:
                escaping.append(use)
            else:
                slots.extend(derived)
    return escaping
