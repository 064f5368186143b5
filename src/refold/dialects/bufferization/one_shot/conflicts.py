"""Whether a write in place would change what a read sees."""

from itertools import pairwise
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.bufferization.one_shot.tensor_flow import TensorFlow, owner_of


class Conflict(NamedTuple):
    """Why an operand is copied: `write` would destroy `definition` before `read`, or, with no `read`, may not touch it.

    `reason` says so in words.
    """

    reason: str
    definition: ir.Value
    write: ir.Use
    read: ir.Use | None = None


def _ancestors(op: ir.Operation | None) -> list[ir.Operation]:
    """`op`, and the ops around it from the inside out."""
    chain = []
    while op is not None:
        chain.append(op)
        op = op.parent_op
    return chain


def _reaches(start: ir.Block, goal: ir.Block, avoided: ir.Block | None) -> bool:
    seen, pending = {avoided}, list(start.successors)
    while pending:
        block = pending.pop()
        if block not in seen:
            if block is goal:
                return True
            seen.add(block)
            pending.extend(block.successors)
    return False


class ConflictFinder:
    """Judges one read against one write. It numbers the ops of `root`, so that most pairs need no judging."""

    def __init__(self, root: ir.Operation, flow: TensorFlow) -> None:
        self.flow = flow
        self.dominance = ir.Dominance()
        self.first = {op: number for number, op in enumerate(root.walk())}
        self.last: dict[ir.Operation, int] = {}
        for op in root.walk_post_order():
            inner = [block.last for region in op.regions for block in region.blocks if block.last is not None]
            self.last[op] = self.last[inner[-1]] if inner else self.first[op]

    def holds(self, outer: ir.Operation, inner: ir.Operation) -> bool:
        """Whether `inner` is `outer`, or inside it."""
        return self.first[outer] <= self.first[inner] <= self.last[outer]

    def _regions_around(self, op: ir.Operation) -> list[tuple[ir.Region, ir.Operation]]:
        """From the inside out, each with its op."""
        pairs = pairwise(_ancestors(op))
        return [(inner.parent_region, outer) for inner, outer in pairs if inner.parent_region and outer in self.first]

    def _loops_around(self, read: ir.Use, definition: ir.Value) -> list[ir.Operation]:
        """The ops that may repeat the read without repeating the definition."""
        home = definition.region
        if read.owner.parent_region is home:
            return []
        around = self._regions_around(read.owner)
        return [op for region, op in around if not region.contains(home) and self.flow.model(op).repeats(region)]

    def span(self, read: ir.Use) -> tuple[int, int]:
        """The numbers of the ops that may run between a definition and the read."""
        definitions = self.flow.definitions(read.value)
        ops = [read.owner, *(op for region, op in self._regions_around(read.owner) if not region.has_one_block)]
        ops += [loop for definition in definitions for loop in self._loops_around(read, definition)]
        start = min(self.first[op] for op in (*ops, *map(owner_of, definitions)))
        return start, max(self.last[op] for op in ops)

    def between(self, read: ir.Use, write: ir.Use) -> Conflict | None:
        """The conflict that the two have if they share a buffer."""
        definitions = self.flow.definitions(read.value)
        destroyed = [definition for definition in definitions if self._may_destroy(write, definition)]
        if not destroyed:
            return None
        if not any(self._may_alternate(read, write, each) for each in definitions) and self._is_read_first(read, write):
            return None
        if self._touch_different_parts(read, write):
            return None
        return Conflict("a later read needs the elements that a write would overwrite", destroyed[0], write, read)

    def _precedes(self, first: ir.Operation, second: ir.Operation) -> bool:
        """Whether `first`, or an op around it, is over whenever `second` begins."""
        if first.parent is second.parent:
            return self.first[first] < self.first[second]
        for op in _ancestors(first):
            if op not in self.first or self.holds(op, second):
                break
            if self.dominance.properly_dominates(op, second):
                return True
        return False

    def _may_destroy(self, write: ir.Use, definition: ir.Value) -> bool:
        writer, definer, block = write.owner, definition.defining_op, definition.block
        if definer is not None:
            if self._precedes(writer, definer) or (definer is not writer and self.holds(definer, writer)):
                return False
        elif (
            block
            and block.first
            and not (block.first is writer or self.dominance.properly_dominates(block.first, writer))
        ):
            return False
        return [alias.value for alias in self.flow.aliases[write]] != [definition]

    def _may_alternate(self, read: ir.Use, write: ir.Use, definition: ir.Value) -> bool:
        """Whether a loop, of regions or of blocks, may run both again and again after the definition."""
        if any(self.holds(loop, write.owner) for loop in self._loops_around(read, definition)):
            return True
        for region, _ in self._regions_around(read.owner):
            if not region.has_one_block:
                reading, writing = (_block_in(region, use.owner) for use in (read, write))
                home = definition.block if definition.region is region else _block_in(region, owner_of(definition))
                if reading and writing and _reaches(reading, writing, home) and _reaches(writing, reading, home):
                    return True
        return False

    def _is_read_first(self, read: ir.Use, write: ir.Use) -> bool:
        """Whether, outside loops, the write cannot come before the read."""
        reader, writer = read.owner, write.owner
        if reader is not writer:
            return self._precedes(reader, writer) or self._exclude_each_other(reader, writer)
        if read is write:
            return True
        return self.flow.model(reader).is_elementwise_on(read, write) and (
            self._comes_from(read.value, write.value) or self._comes_from(write.value, read.value)
        )

    def _comes_from(self, tensor: ir.Value, origin: ir.Value) -> bool:
        return origin in self.flow.trace(tensor, lambda value: value is origin, whole=True)

    def _exclude_each_other(self, first: ir.Operation, second: ir.Operation) -> bool:
        if first.parent is second.parent:
            return False
        theirs = {op: region for region, op in self._regions_around(second)}
        for region, op in self._regions_around(first):
            if op in theirs:
                return theirs[op] is not region and not ir.may_repeat(op)
        return False

    def _touch_different_parts(self, read: ir.Use, write: ir.Use) -> bool:
        """A part of a tensor may be taken out, updated and put back without a copy."""
        reader, writer = self.flow.model(read.owner), self.flow.model(write.owner)
        if (part := reader.inserted_part()) and read is part[1] and self._lies_in_part(write.value, reader):
            return True
        part = writer.inserted_part()
        if part is None or write is not part[1] or read.value is not part[0].value:
            return False
        return self._lies_in_part(read.value, writer)

    def _lies_in_part(self, tensor: ir.Value, insertion: ir.Bufferizable) -> bool:
        ends = self.flow.trace(tensor, insertion.is_inserted_part)
        return bool(ends) and all(map(insertion.is_inserted_part, ends))

    def race(self, write: ir.Use) -> Conflict | None:
        """The conflict of a write in a parallel region with itself, if the threads share its buffer."""
        home = self._parallel_region(write.owner.parent_region)
        if home is not None:
            for origin in self.flow.trace(write.value, self.flow.is_definition):
                if self._parallel_region(origin.region) is not home:
                    return Conflict("the threads of a parallel loop would write to one buffer", origin, write)
        return None

    def _parallel_region(self, region: ir.Region | None) -> ir.Region | None:
        while region is not None and region.parent is not None and region.parent in self.first:
            if self.flow.model(region.parent).is_parallel(region):
                return region
            region = region.parent.parent_region
        return None


def _block_in(region: ir.Region, op: ir.Operation) -> ir.Block | None:
    return next((outer.parent for outer in _ancestors(op) if outer.parent_region is region), None)
