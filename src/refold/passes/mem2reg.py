"""Promotion of memory slots to SSA values."""

from collections.abc import Sequence
from functools import cache

from refold.analysis.merge_points import ControlFlow, Definitions
from refold.interfaces.control_flow import Branch
from refold.interfaces.memory_slots import Slot, SlotAccess, SlotAllocator, SlotUser
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Use, Value
from refold.ir.editing.rewriter import Listener, Rewriter
from refold.ir.queries.dominance import has_ssa_dominance
from refold.passes.base import Pass
from refold.passes.memory_slots import (
    AllocatorQueue,
    Blocked,
    dispensable_users,
    dispense_with,
    position_after,
    user_model,
)


class Mem2Reg(Pass, name="mem2reg"):
    """Promote memory that is only read and written to SSA values."""

    region_simplify: bool = True  # mlir-opt takes this option too, and it has no effect there either

    def run(self, op: Operation) -> None:
        control_flow = cache(ControlFlow)  # promotion adds no blocks or edges

        def promote_slot(allocator: SlotAllocator, rw: Rewriter) -> Sequence[Operation]:
            slot, home = allocator.promotable_slot(), allocator.op.parent
            if slot is not None and home is not None and home.parent is not None and has_ssa_dominance(home.parent):
                _Promotion(allocator, slot, home, control_flow(home.parent)).apply(rw)
            return ()

        AllocatorQueue(op).run(promote_slot)


class _Replacements(Listener):
    """What became of the results of reads, one of which a later read may find in the slot."""

    def __init__(self) -> None:
        self.values: dict[Value, Value | None] = {}

    def replacing(self, op: Operation, values: list[Value | None]) -> None:
        self.values.update(zip(op.results, values, strict=True))


class _Promotion:
    """The plan for one slot, which is allocated in `home`. Making it raises `Blocked` if the slot must stay."""

    def __init__(self, allocator: SlotAllocator, slot: Slot, home: Block, flow: ControlFlow) -> None:
        self.allocator, self.slot, self.home, self.flow = allocator, slot, home, flow
        self.accesses: dict[Block, list[tuple[SlotUser, SlotAccess]]] = {}
        self.dispensable = dispensable_users(self._gather_accesses())
        reachable = {block: found for block, found in self.accesses.items() if block in flow.numbers}
        self.writers = {
            block for block, found in reachable.items() if any(SlotAccess.WRITE in kind for _, kind in found)
        }
        readers = [block for block, found in reachable.items() if SlotAccess.READ in found[0][1]]
        self.merge_points = flow.merge_points(home, self.writers, readers)
        for block in self.merge_points:
            for branch in block.branches:
                if not isinstance(branch, Branch):
                    raise Blocked(branch)

    def _gather_accesses(self) -> list[Use]:
        """Sort the reads and writes into their blocks, and return the other uses."""
        others = []
        for use in self.slot.pointer.uses:
            user, block = user_model(use.owner), use.owner.parent
            kind = user.access(self.slot)
            if kind is not None and block is not None and block.parent is self.home.parent:
                self.accesses.setdefault(block, []).append((user, kind))
            elif user.is_dispensable():
                others.append(use)
            else:
                raise Blocked(use.owner)
        for block, found in self.accesses.items():
            if not block.is_ordered:
                block.renumber()
            found.sort(key=lambda access: access[0].op.order)
        return others

    def apply(self, rw: Rewriter) -> None:
        rw.position_at_start(self.home)
        rw.location = self.allocator.op.location
        initial = rw.insert(self.allocator.initial_value())
        seen = self._follow_values(initial.results[0], rw)

        replacements = _Replacements()
        rw.listeners.append(replacements)
        for user, value in seen:
            position_after(user.op, rw)
            user.remove_access(self.slot, replacements.values.get(value) or value, rw)
        rw.listeners.remove(replacements)
        dispense_with(self.dispensable, rw)
        rw.erase(self.allocator.op)
        if not initial.has_uses():
            rw.erase(initial)

    def _follow_values(self, initial: Value, rw: Rewriter) -> list[tuple[SlotUser, Value]]:
        """Build the slot's values, and pair each access, dominators first, with the value that it finds."""
        numbers = self.flow.numbers
        seen = [(user, initial) for block, found in self.accesses.items() if block not in numbers for user, _ in found]
        if self.home not in numbers:
            return seen
        definitions = Definitions(self.flow, {self.home, *self.writers, *self.merge_points})
        at_exit: dict[Block, Value] = {}
        blocks = {self.home, *self.merge_points, *(block for block in self.accesses if block in numbers)}
        for block in sorted(blocks, key=numbers.__getitem__):
            if block in self.merge_points:
                value: Value = block.add_argument(self.slot.type, self.slot.pointer.location)
                rw.position_at_start(block)
                for observer in reversed(self.dispensable):
                    observer.observe(value, rw)
            else:
                value = initial if block is self.home else at_exit[definitions.above(block)]
            for user, kind in self.accesses.get(block, ()):
                seen.append((user, value))
                if SlotAccess.WRITE in kind:
                    position_after(user.op, rw)
                    value = user.written_value(self.slot, value, rw)
                    for observer in self.dispensable:
                        observer.observe(value, rw)
            at_exit[block] = value
        for block in sorted(self.merge_points, key=numbers.__getitem__):
            for branch in block.branches:
                source = branch.parent
                _pass_value(branch, block, at_exit[definitions.at_exit(source)] if source in numbers else initial, rw)
        return seen


def _pass_value(branch: Operation, target: Block, value: Value, rw: Rewriter) -> None:
    assert isinstance(branch, Branch)
    for index, successor in enumerate(branch.successors):
        if successor is target:
            branch.set_successor_operands(index, [*branch.successor_operands(index), value])
    rw.modified(branch)
