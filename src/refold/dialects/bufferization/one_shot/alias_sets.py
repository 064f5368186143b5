"""Tensors that may share a buffer, with the accesses to it in an order that makes conflicts cheap to find."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from operator import itemgetter

import refold.extend as ir
from refold.dialects.bufferization.one_shot.conflicts import Conflict, ConflictFinder

_POSITION = itemgetter(0)


class AliasSet:
    """No read in a set conflicts with a write in it, so joining two only has to compare the one with the other."""

    def __init__(self, *members: ir.Value) -> None:
        self.members = list(members)
        self.read_only: list[ir.Value] = []
        self.is_read = False  # also by reads of unspecified elements, which `reads` leaves out
        self.reads: list[tuple[int, int, ir.Use]] = []  # each after the span of ops in which it needs its elements
        self.end_of_reads = -1
        self.writes: list[tuple[int, ir.Use]] = []  # those in place, each after the number at which its op ends
        self.writes_of: dict[ir.Operation, list[ir.Use]] = {}
        self.race: Conflict | None = None

    def __len__(self) -> int:
        return len(self.members) + len(self.reads) + len(self.writes)

    def add_read(self, start: int, end: int, use: ir.Use) -> None:
        insort(self.reads, (start, end, use), key=_POSITION)
        self.end_of_reads = max(self.end_of_reads, end)

    def add_write(self, position: int, use: ir.Use) -> None:
        insort(self.writes, (position, use), key=_POSITION)
        self.writes_of.setdefault(use.owner, []).append(use)

    def absorb(self, other: "AliasSet") -> None:
        self.members += other.members
        self.read_only += other.read_only
        self.is_read |= other.is_read
        self.race = self.race or other.race
        for read in other.reads:
            self.add_read(*read)
        for write in other.writes:
            self.add_write(*write)

    def conflicts_with(self, smaller: "AliasSet", finder: ConflictFinder) -> Conflict | None:
        """The first reason for which the two may not be one buffer."""
        for mine, theirs in (self, smaller), (smaller, self):
            if mine.writes and theirs.read_only:
                return Conflict("a write would change a read-only buffer", theirs.read_only[0], mine.writes[0][1])
            if mine.race and theirs.is_read:
                return mine.race
        for read, write in self._close_pairs(smaller, finder):
            if conflict := finder.between(read, write):
                return conflict
        for op, writes in smaller.writes_of.items():
            # A loop or a callee takes its tensors to be apart, even if nothing reads what they held or come to hold.
            if op in self.writes_of and isinstance(op, ir.Call | ir.RegionBranch):
                return Conflict("one op would update a buffer through two operands", writes[0].value, writes[0])
        return None

    def _close_pairs(self, smaller: "AliasSet", finder: ConflictFinder) -> Iterator[tuple[ir.Use, ir.Use]]:
        """Each read of the one set with the writes of the other that lie in its span."""
        writes = self.writes
        for start, end, read in smaller.reads if writes else ():
            for index in range(bisect_left(writes, start, key=_POSITION), bisect_right(writes, end, key=_POSITION)):
                yield read, writes[index][1]
            around = read.owner.parent_op
            while around is not None:
                yield from ((read, write) for write in self.writes_of.get(around, ()))
                around = around.parent_op
        for last, write in smaller.writes:
            first = finder.first[write.owner]
            if first <= self.end_of_reads:
                for index in reversed(range(bisect_right(self.reads, last, key=_POSITION))):
                    if first <= self.reads[index][1]:
                        yield self.reads[index][2], write
