"""Whether a fusion keeps the meaning, told from its dependences alone. That is much cheaper than following values."""

from collections.abc import Collection, Sequence

import refold.extend as ir
from refold.dialects.affine.transforms.fusion.legality import Fusion, Memory
from refold.dialects.affine.transforms.fusion.slices import Coverage, loop_with
from refold.extend import Aliasing, Distances, MemoryAccess, find_dependence, shared_depth


def keeps_order(
    fusion: Fusion, memory: Memory, fresh: Collection[ir.Value], dead: Collection[ir.Value], aliasing: Aliasing
) -> bool | None:
    """As `keeps_values`, or None if it takes that to tell."""
    slice_, buffer = fusion.slice, memory.buffer
    if slice_.coverage is None or any(at not in each.counters for each in memory.source for at in slice_.extents):
        return None
    test = _Test(fusion, slice_.coverage, memory, aliasing)
    if not any(each.writes for each in memory.source):
        return not test.is_crossed(memory.host)
    is_private = buffer in fusion.private
    if fusion.source_is_first and buffer is not None and test.is_served() and test.only_defines():
        return test.may_define_again(buffer in fresh, buffer in dead, is_private)
    if test.runs_once_in_order(buffer in dead) and not (
        is_private and (buffer not in fresh or buffer not in dead or test.flows_onward(test.sliced + memory.host))
    ):
        return True
    # A source that starts afresh may run again with the same outcome.
    return None if buffer is not None and memory.source[0].writes else False


class _Test:
    def __init__(self, fusion: Fusion, coverage: Coverage, memory: Memory, aliasing: Aliasing) -> None:
        self.fusion = fusion
        self.coverage = coverage
        self.source = memory.source
        self.host = memory.host
        self.aliasing = aliasing
        self.hosts = fusion.slice.hosts
        self.later = Distances.forward(range(len(self.hosts)))
        self.sliced = [self._in_host(each) for each in memory.source]

    def _in_host(self, access: MemoryAccess) -> MemoryAccess:
        counters, domain = self.hosts + access.counters, self.fusion.slice.domain_of(access)
        depth = access.private_depth and access.private_depth + len(self.hosts)
        return MemoryAccess(access.op, access.buffer, access.writes, counters, domain, access.element, False, depth)

    def _depends(self, sources: Sequence[MemoryAccess], targets: Sequence[MemoryAccess], distances: Distances) -> bool:
        return find_dependence(sources, targets, self.aliasing, distances) is not None

    def is_served(self) -> bool:
        return all(each.writes or each in self.coverage.served for each in self.host)

    def only_defines(self) -> bool:
        """Whether the source gives each element one value, which owes nothing to what the memory held."""

        def apart(first: MemoryAccess, second: MemoryAccess) -> Distances:
            return Distances.forward(range(len(first.counters))) if first is second else Distances.zero([])

        first, *others = source = self.source
        if all(_goes_on_from(first, each) for each in others):  # as a sum does from its zero
            source = [first]
        return all(each.writes for each in source) and find_dependence(source, source, self.aliasing, apart) is None

    def may_define_again(self, is_fresh: bool, is_dead: bool, is_private: bool) -> bool:
        """Where each element has one value, writing it once more does no harm, unless over what the host wrote."""
        writes, keeps_source = [each for each in self.host if each.writes], self.fusion.keeps_source
        if self.is_crossed(writes):
            return False
        if not is_private:
            return is_dead or keeps_source or self.coverage.is_whole
        is_supplied = is_fresh or all(each.writes or each in self.coverage.supplied for each in self.host)
        return is_supplied and (is_dead or (keeps_source and not writes)) and not self.flows_onward(self.host)

    def flows_onward(self, accesses: Sequence[MemoryAccess]) -> bool:
        """Whether an iteration of the host may read what an earlier one wrote."""
        reads = [each for each in accesses if not each.writes]
        return self._depends([each for each in accesses if each.writes], reads, self.later)

    def is_crossed(self, hosted: Sequence[MemoryAccess]) -> bool:
        """Whether one of these accesses of the host changes places with one of the source that it depends on."""
        is_first = self.fusion.source_is_first
        for access in hosted:
            depth = shared_depth(access, self.sliced[0])
            distances = Distances.forward(range(depth))
            if depth < len(self.hosts) and _comes_before(access.op, loop_with(self.hosts[depth])) == is_first:
                distances |= Distances.zero(range(depth))
            if self._depends([access] if is_first else self.sliced, self.sliced if is_first else [access], distances):
                return True
        return False

    def runs_once_in_order(self, is_dead: bool) -> bool:
        """Whether the iterations of the source that matter all run, and those that depend keep their order."""

        def not_later(first: MemoryAccess, second: MemoryAccess) -> Distances:
            own = range(len(self.hosts), shared_depth(first, second))
            return self.later & (Distances.forward(own, -1) | Distances.zero(own))

        if self.fusion.keeps_source or not (self.coverage.is_whole or (is_dead and self._needs_no_others())):
            return False
        is_reordered = find_dependence(self.sliced, self.sliced, self.aliasing, not_later) is not None
        return not is_reordered and not self.is_crossed(self.host)

    def _needs_no_others(self) -> bool:
        """Whether nothing depends on the iterations that no slice has."""
        counters = self.source[0].counters
        cut = [
            counters.index(counter)
            for counter, strip in self.coverage.strips.items()
            if strip.terms or strip.size < (loop_with(counter).trip_count() or 0) * loop_with(counter).step
        ]
        return self.is_served() and not self._depends(self.source, self.source, Distances.forward(cut))


def _goes_on_from(first: MemoryAccess, second: MemoryAccess) -> bool:
    """Whether `second` is within the loops around `first`, and touches the same element."""
    sums = [(one.sum, other.sum) for one, other in zip(first.element, second.element, strict=True)]
    return shared_depth(first, second) == len(first.counters) and all(
        a is not None and b is not None and (a.terms, a.constant, a.divisor) == (b.terms, b.constant, b.divisor)
        for a, b in sums
    )


def _comes_before(op: ir.Operation, loop: ir.Operation) -> bool:
    around = loop.parent.ancestor_of(op) if loop.parent is not None else None
    assert around is not None
    return around.is_before(loop)
