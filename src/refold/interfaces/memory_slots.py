"""Memory slots: what --mem2reg and --sroa need to know about ops."""

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from refold.ir.core.base import Type
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Expr
from refold.ir.editing.rewriter import Rewriter


class Slot(NamedTuple):
    """Memory at `pointer` that holds one value of `type`, and that nothing else points into."""

    pointer: Value
    type: Type


class SlotAccess(enum.Flag):
    """What an op does to a slot. One that writes only part of it also reads it."""

    READ = enum.auto()
    WRITE = enum.auto()


class PartUse(NamedTuple):
    """The parts of an aggregate that an op needs, by number, and the pointers into them that it gives out."""

    parts: Sequence[int] = ()
    derived: Sequence[Slot] = ()


class SlotAllocator(Interface):
    """An op whose one result points to new memory."""

    models_topic = "memory_slots"

    def promotable_slot(self) -> Slot | None:
        """The memory, if one SSA value could stand for it."""
        return None

    def initial_value(self) -> Expr:
        """A new op for what a read gives before any write."""
        raise NotImplementedError

    def splittable_slot(self) -> Slot | None:
        """The memory, if it is an aggregate that is worth splitting."""
        return None

    def allocate_part(self, part: int) -> Expr:
        """A new allocator for one part of the aggregate."""
        raise NotImplementedError


class SlotUser(Interface):
    """An op that uses a pointer. The defaults say that nothing can be done. The rewriter is positioned after the op."""

    models_topic = "memory_slots"

    # Promotion

    def is_plain_move(self) -> bool:
        """Whether the op just loads its result from its one operand, or stores its first operand at its second.

        The answer may depend only on properties and types. Where such an op moves a value of the slot's own type,
        promotion asks nothing else, which is far quicker.
        """
        return False

    def access(self, slot: Slot) -> SlotAccess | None:
        """What the op does, if its only use of the slot's pointer is to read or write there, and it could go."""
        return None

    def written_value(self, slot: Slot, current: Value, rw: Rewriter) -> Value:
        """What the slot holds after a write, given what it held."""
        raise NotImplementedError

    def remove_access(self, slot: Slot, current: Value, rw: Rewriter) -> None:
        """Erase the op, doing with `current` what it would have done with the contents of the slot."""
        rw.erase(self.op)

    # Uses that do not touch the memory

    def is_dispensable(self) -> bool:
        """Whether the op can do without the pointer, provided that the users of its results can do without those."""
        return False

    def release(self, rw: Rewriter) -> bool:
        """Stop using the pointer and return True, or else be erased."""
        return False

    def observe(self, value: Value, rw: Rewriter) -> None:
        """Called on a dispensable op wherever the promoted slot takes a new value, to keep debug information."""

    # Splitting

    def part_use(self, slot: Slot) -> PartUse | None:
        """None unless the op, which uses the slot's pointer, could use separate parts instead."""
        return None

    def rewire(self, slot: Slot, parts: Mapping[int, Value], rw: Rewriter) -> None:
        """Use the pointers to the parts instead of the slot's. Those that no op needs are missing."""
        raise NotImplementedError

    def stays_within(self, slot: Slot) -> Sequence[Slot] | None:
        """The pointers that the op derives from the slot's; None if it may reach outside the slot."""
        return None
