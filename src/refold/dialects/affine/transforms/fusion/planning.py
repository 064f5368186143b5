"""Choosing how deep to fuse two nests, whether the source stays, and which buffers shrink."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.transforms.bounds import constant_trip_count
from refold.dialects.affine.transforms.fusion.legality import Fusion, Memory, affected_memories, keeps_values
from refold.dialects.affine.transforms.fusion.ordering import keeps_order
from refold.dialects.affine.transforms.fusion.regular_slices import regular_box, regular_slice
from refold.dialects.affine.transforms.fusion.slices import (
    Extent,
    Slice,
    common_counters,
    extents_of,
    loop_with,
    slice_for,
)
from refold.dialects.affine.transforms.parallelizing import carried_dependence
from refold.dialects.affine.transforms.strips import IrregularError
from refold.extend import Formula, MemoryAccess

_MOST_USES = 256  # keeps the time linear where all nests share a buffer


class FusionOptions(NamedTuple):
    """`tolerance` is the share of work that may be added. `fast_memory` is a memory space, with its most bytes."""

    tolerance: float = 0.3
    maximal: bool = False
    producers: bool = True
    siblings: bool = True
    fast_memory: tuple[int, int] | None = None


class Pair(NamedTuple):
    """Two nests of one block with their accesses, and the buffers that link them."""

    source: For
    host: For
    source_accesses: Sequence[MemoryAccess]
    host_accesses: Sequence[MemoryAccess]
    buffers: Sequence[ir.Value]
    is_sibling: bool

    @property
    def linking(self) -> list[MemoryAccess]:
        """The source's accesses that decide its slice."""
        return [each for each in self.source_accesses if each.buffer in self.buffers and each.writes != self.is_sibling]


def box_of(slice_: Slice, sliced: Sequence[MemoryAccess], hosted: Sequence[MemoryAccess] = ()) -> list[Extent] | None:
    """The elements of one buffer that an iteration of the host touches, if their box has a constant size."""
    with suppress(IrregularError):
        return regular_box(slice_, sliced, hosted)
    depth = len(slice_.hosts)
    cases = [(slice_.domain_of(each) + each.element, each.counters) for each in sliced]
    cases += [(each.domain + each.element, each.counters[depth:]) for each in hosted]
    rank = len(sliced[0].element)
    extents = extents_of(slice_.hosts, cases, [Formula(axis) for axis in ir.variables("e", rank)], rank)
    known = [extent for extent in extents or () if extent is not None and extent.size is not None]
    return known if extents is not None and len(known) == len(extents) else None


def users_of(value: ir.Value) -> Iterator[ir.Operation]:
    """One at a time and newest first, as a buffer may have thousands."""
    use = value.first_use
    while use is not None:
        yield use.owner
        use = use.next


class Planner:
    """`last` is the op before which the fused nest would stand."""

    def __init__(self, pair: Pair, last: ir.Operation, aliasing: ir.Aliasing, options: FusionOptions) -> None:
        self.pair = pair
        self.last = last
        self.aliasing = aliasing
        self.options = options
        self.work = _work(pair.source), _work(pair.host)
        self.memories = affected_memories(pair.source_accesses, pair.host_accesses, aliasing)
        self.local = {memory.buffer: self._other_users(memory.buffer) for memory in self.memories if memory.buffer}
        known = {buffer: users for buffer, users in self.local.items() if users is not None}
        self.dead = {buffer for buffer, users in known.items() if all(op.is_before(last) for op, _ in users)}
        self.fresh = {buffer for buffer, users in known.items() if not any(w and op.is_before(last) for op, w in users)}

    def _other_users(self, buffer: ir.Value) -> list[tuple[ir.Operation, bool]] | None:
        """For a buffer of this block that only affine ops touch: the other ops that do, and whether they write."""
        block = self.pair.host.parent
        if block is None or buffer.block is not block or not ir.is_allocation(buffer):
            return None
        found = list(islice(users_of(buffer), _MOST_USES + 1))
        if len(found) > _MOST_USES or not all(
            isinstance(op, Read | Write) and op.transferred is not buffer for op in found
        ):
            return None
        users = [(block.ancestor_of(user), isinstance(user, Write)) for user in found]
        others = [(op, writes) for op, writes in users if op is not None and op not in self.pair[:2]]
        return others if all(op is not None for op, _ in users) else None

    def plan(self) -> Fusion | None:
        """The legal fusion that leaves least of the linking buffer in use, and the deepest of those."""
        if not self.options.maximal and None in self.work:
            return None
        best, least = None, None
        for slice_ in self._slices():
            size = 0 if self.options.maximal else self._footprint(slice_)
            if size is None or (least is not None and size >= least):
                continue
            if fusion := self._legal_fusion(slice_):
                best, least = fusion, size
                if size <= 1:
                    break
        return best and self._with_private_buffers(best)

    def _slices(self) -> Iterator[Slice]:
        pair = self.pair
        hosted = [each for each in pair.host_accesses if each.buffer in pair.buffers]
        pairs = [(source, host) for source in pair.linking for host in hosted if source.buffer is host.buffer]
        if not pairs or not all(source.is_exact and host.is_exact for source, host in pairs):
            return
        counters = common_counters(pair.linking)
        if pair.is_sibling:  # a loop with dependences of its own is not cut up
            sequential = (at for at, each in enumerate(counters) if carried_dependence(loop_with(each), self.aliasing))
            counters = counters[: next(sequential, None)]
        for depth in range(len(common_counters(hosted)), 0, -1):
            try:
                slice_ = regular_slice(pairs, depth, len(counters))
            except IrregularError:
                slice_ = slice_for(pairs, depth, len(counters))
            if slice_ is not None:
                yield slice_

    def _footprint(self, slice_: Slice) -> int | None:
        """How many elements link the nests in one iteration of the host. None if fusing adds too much work."""
        pair, linking = self.pair, self.pair.linking
        (source, host), sliced = self.work, _work(pair.source, slice_)
        trips = [constant_trip_count(loop_with(counter)) or 0 for counter in slice_.hosts]
        if source is None or host is None or sliced is None:
            return None
        if pair.is_sibling and sliced * prod(trips) < source:
            return None
        if all(counter in slice_.extents and slice_.extents[counter].size == 1 for counter in linking[0].counters):
            written = {each.buffer for each in pair.source_accesses if each.writes}  # these need not go through memory
            sliced -= sum(each.writes for each in pair.source_accesses)
            sliced -= sum(each.buffer in written and not each.writes for each in pair.host_accesses)
        if host + sliced * prod(trips) > (source + host) * (1 + self.options.tolerance):
            return None
        if len(linking) > 1:
            return 0
        box = box_of(slice_, linking)
        return None if box is None else prod(extent.size or 1 for extent in box)

    def _legal_fusion(self, slice_: Slice) -> Fusion | None:
        fusion = Fusion(slice_, self.pair.source.is_before(self.pair.host))
        if self._is_legal(fusion):
            return fusion
        fusion = fusion._replace(keeps_source=True)
        return fusion if not self.pair.is_sibling and self._is_legal(fusion) else None

    def _is_legal(self, fusion: Fusion) -> bool:
        return all(self._keeps(fusion, memory) for memory in self.memories)

    def _keeps(self, fusion: Fusion, memory: Memory) -> bool:
        verdict = keeps_order(fusion, memory, self.fresh, self.dead, self.aliasing)
        if verdict is None or (self.options.maximal and not verdict):  # an order may change and no value with it
            return keeps_values(fusion, memory, self.fresh, self.dead)
        return verdict

    def _with_private_buffers(self, fusion: Fusion) -> Fusion:
        for memory in self.memories:
            buffer = memory.buffer
            if self.pair.is_sibling or buffer is None or buffer not in self.pair.buffers:
                continue
            accesses = memory.source + memory.host
            if any(isinstance(each.op, Read | Write) and each.op.is_vector() for each in accesses):
                continue
            private = fusion._replace(private=(*fusion.private, buffer))
            is_unwritten = buffer in self.fresh or self.local[buffer] is None
            if is_unwritten and self._keeps(private, memory) and box_of(fusion.slice, *memory) is not None:
                fusion = private
        return fusion


def _work(loop: For, slice_: Slice | None = None) -> int | None:
    """How many ops the loop runs, if that is a constant."""
    extent = slice_.extents.get(loop.induction_variables[0]) if slice_ else None
    count = constant_trip_count(loop) if extent is None else extent.size and -(-extent.size // loop.step)
    costs = [_work(op, slice_) if isinstance(op, For) else 1 for op in loop.body.ops[:-1]]
    return None if count is None or None in costs else count * sum(filter(None, costs))
