"""Promotion of one memory slot to SSA values."""

from __future__ import annotations

from operator import attrgetter
from typing import Final, final

from refold.analysis.merge_points import ControlFlow, Definitions
from refold.interfaces.control_flow import Branch
from refold.interfaces.memory_slots import Slot, SlotAccess, SlotAllocator, SlotUser
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Use, Value
from refold.ir.declare.models import has_one_model
from refold.ir.definitions.signatures import Signature, signature_of
from refold.ir.editing.listeners import Listener
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.dominance import has_ssa_dominance
from refold.passes.memory_slots import Blocked, dispensable_users, dispense_with, position_after, user_model

_ORDER: Final = attrgetter("op.order")


@final
class _Access:
    """`user` is None for a plain move of the whole slot. `found` is what the slot holds, or None before any write."""

    def __init__(self, op: Operation, user: SlotUser | None, reads: bool, writes: bool) -> None:
        self.op = op
        self.user = user
        self.reads = reads
        self.writes = writes
        self.found: Value | None = None


@final
class Promoter:
    """It keeps what it learns of control flow, as promotion adds no blocks or edges."""

    def __init__(self) -> None:
        self._flows: dict[Region, ControlFlow] = {}
        self._plain_moves: dict[Signature, bool] = {}

    def promote(self, allocator: SlotAllocator, rw: Rewriter) -> None:
        """Raises `Blocked`, before it changes anything, if the slot must stay."""
        op: Operation = allocator.op
        slot, home, region = allocator.promotable_slot(), op.parent, op.parent_region
        if slot is None or home is None or region is None or not has_ssa_dominance(region):
            return
        accesses: dict[Block, list[_Access]] = {}
        others: list[Use] = []
        for use in slot.pointer.uses:
            block = use.owner.parent
            access = self._access(use, slot) if block is not None and block.parent is region else None
            if access is not None and block is not None:
                accesses.setdefault(block, []).append(access)
            elif user_model(use.owner).is_dispensable():
                others.append(use)
            else:
                raise Blocked(use.owner)
        dispensable = dispensable_users(others) if others else []
        flow = self._flows.get(region)
        if flow is None:
            flow = self._flows[region] = ControlFlow(region)
        _Promotion(allocator, slot, home, flow, accesses, dispensable, rw).apply()

    def _access(self, use: Use, slot: Slot) -> _Access | None:
        op = use.owner
        signature = signature_of(op)
        if signature not in self._plain_moves:
            self._plain_moves[signature] = has_one_model(SlotUser, op) and user_model(op).is_plain_move()
        if self._plain_moves[signature] and use.index == len(op.uses) - 1:
            moved = op.operand(0) if use.index else op.results[0]
            if moved.type is slot.type and moved is not use.value:
                return _Access(op, None, not use.index, bool(use.index))
        user = user_model(op)
        kind = user.access(slot)
        return None if kind is None else _Access(op, user, SlotAccess.READ in kind, SlotAccess.WRITE in kind)


@final
class _Replacements(Listener):
    """What became of the results of reads, one of which a later read may find in the slot."""

    def __init__(self) -> None:
        self.values: dict[Value, Value | None] = {}

    def replacing(self, op: Operation, values: list[Value | None]) -> None:
        for index, result in enumerate(op.results):
            self.values[result] = values[index]


@final
class _Promotion:
    """The plan for one slot, which is allocated in `home`. Making it raises `Blocked` if the slot must stay."""

    def __init__(
        self,
        allocator: SlotAllocator,
        slot: Slot,
        home: Block,
        flow: ControlFlow,
        accesses: dict[Block, list[_Access]],
        dispensable: list[SlotUser],
        rw: Rewriter,
    ) -> None:
        self.allocator = allocator
        self.slot = slot
        self.home = home
        self.flow = flow
        self.accesses = accesses
        self.dispensable = dispensable
        self.rw = rw
        self.initial: Operation | None = None
        self.writers: set[Block] = set()
        readers: list[Block] = []
        for block, found in accesses.items():
            _put_in_order(block, found)
            if block in flow.numbers:
                if found[0].reads:
                    readers.append(block)
                if any(access.writes for access in found):
                    self.writers.add(block)
        self.merge_points = flow.merge_points(home, self.writers, readers)
        for block in self.merge_points:
            for branch in block.branches:
                if not isinstance(branch, Branch):
                    raise Blocked(branch)

    def apply(self) -> None:
        rw, replacements = self.rw, _Replacements()
        ordered = self._follow_values()
        rw.listeners.append(replacements)
        for access in ordered:
            if access.user is None and access.writes:
                rw.erase(access.op)
                continue
            found = self._held(access.found)
            found = replacements.values.get(found) or found
            if access.user is None:
                rw.replace(access.op, found)
            else:
                position_after(access.op, rw)
                access.user.remove_access(self.slot, found, rw)
        rw.listeners.remove(replacements)
        if self.dispensable:
            dispense_with(self.dispensable, rw)
        rw.erase(self.allocator.op)
        if self.initial is not None and not self.initial.has_uses():
            rw.erase(self.initial)

    def _held(self, value: Value | None) -> Value:
        """Most slots are written before they are read, so the op for the initial value is made only if need be."""
        if value is not None:
            return value
        if self.initial is None:
            self.rw.position_at_start(self.home)
            self.rw.location = self.allocator.op.location
            self.initial = self.rw.insert(self.allocator.initial_value())
        return self.initial.results[0]

    def _follow_values(self) -> list[_Access]:
        """Build the slot's values and tell each access what it finds. Returns the accesses, dominators first."""
        flow, ordered = self.flow, []
        blocks = [self.home, *self.merge_points]
        for block, found in self.accesses.items():
            if block in flow.numbers:
                blocks.append(block)
            else:
                ordered.extend(found)
        if self.home not in flow.numbers:
            return ordered
        definitions = Definitions(flow, [self.home, *self.writers, *self.merge_points])
        at_exit: dict[Block, Value | None] = {}
        blocks = flow.in_order(blocks)
        for block in blocks:
            if block in self.merge_points:
                value: Value | None = self._add_argument(block)
            else:
                value = None if block is self.home else at_exit[definitions.above(block)]
            if block in self.accesses:
                for access in self.accesses[block]:
                    access.found = value
                    ordered.append(access)
                    if access.writes:
                        value = self._written_value(access)
            at_exit[block] = value
        for block in blocks:
            if block in self.merge_points:
                for branch in block.branches:
                    source = branch.parent
                    value = at_exit[definitions.at_exit(source)] if source and source in flow.numbers else None
                    _pass_value(branch, block, self._held(value), self.rw)
        return ordered

    def _add_argument(self, block: Block) -> Value:
        value = block.add_argument(self.slot.type, self.slot.pointer.location)
        self.rw.position_at_start(block)
        for observer in reversed(self.dispensable):
            observer.observe(value, self.rw)
        return value

    def _written_value(self, access: _Access) -> Value:
        found = None if access.user is None else self._held(access.found)
        position_after(access.op, self.rw)
        if access.user is None or found is None:
            value = access.op.operand(0)
        else:
            value = access.user.written_value(self.slot, found, self.rw)
        for observer in self.dispensable:
            observer.observe(value, self.rw)
        return value


def _put_in_order(block: Block, accesses: list[_Access]) -> None:
    if len(accesses) > 1:
        if not block.is_ordered:
            block.renumber()
        accesses.sort(key=_ORDER)


def _pass_value(branch: Operation, target: Block, value: Value, rw: Rewriter) -> None:
    assert isinstance(branch, Branch)
    for index, successor in enumerate(branch.successors):
        if successor is target:
            branch.set_successor_operands(index, [*branch.successor_operands(index), value])
    rw.modified(branch)
