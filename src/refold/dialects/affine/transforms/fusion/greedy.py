"""Finding the nests of a block to fuse, and where the fused nest can stand."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import refold.extend as ir
from refold.dialects.affine.loop import For
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.dialects.affine.transforms.bounds import perfect_nest
from refold.dialects.affine.transforms.fusion.planning import FusionOptions, Pair, Planner, users_of
from refold.dialects.affine.transforms.fusion.rewriting import apply_fusion
from refold.dialects.affine.transforms.reordering import interchange
from refold.extend import MemoryAccess

# These keep the time linear in the length of a block.
_FARTHEST_NEST = 32
_MOST_SIBLINGS = 3
_MOST_ACCESSES = 48


class _Fuser:
    def __init__(self, rw: ir.Rewriter, aliasing: ir.Aliasing, options: FusionOptions) -> None:
        self.rw = rw
        self.aliasing = aliasing
        self.options = options
        self._accesses: dict[ir.Operation, list[MemoryAccess]] = {}
        self._buffers: dict[tuple[ir.Operation, bool], list[ir.Value]] = {}
        self._fused_into: dict[For, list[For]] = {}

    def accesses(self, op: ir.Operation) -> list[MemoryAccess]:
        if op not in self._accesses:
            self._accesses[op] = accesses_in(op, self.aliasing)
        return self._accesses[op]

    def buffers(self, op: ir.Operation, writes: bool) -> list[ir.Value]:
        if (op, writes) not in self._buffers:
            buffers = {each.buffer: None for each in self.accesses(op) if each.buffer and each.writes == writes}
            self._buffers[op, writes] = list(buffers)
        return self._buffers[op, writes]

    def forget(self, op: ir.Operation) -> None:
        del self._accesses[op]
        for writes in False, True:
            self._buffers.pop((op, writes), None)

    def depends(self, first: ir.Operation, second: ir.Operation) -> bool:
        """Whether the two must stay in this order."""
        if first.results and any(second.contains(user) for result in first.results for user in result.users):
            return True
        return any(ir.conflicting_pairs(self.accesses(first), self.accesses(second), self.aliasing))

    def meeting_point(self, first: For, second: For) -> ir.Operation | None:
        """The op before which both can stand: the first that needs `first`, or else `second`."""
        point, op = None, first.next
        while op is not None and op is not second:
            point = point or (op if self.depends(first, op) else None)
            if point is not None and self.depends(op, second):
                return None
            op = op.next
        return point or second

    def try_to_fuse(self, source: For, host: For, buffers: Sequence[ir.Value], is_sibling: bool) -> bool:
        pair = Pair(source, host, self.accesses(source), self.accesses(host), buffers, is_sibling)
        if source.results or len(pair.source_accesses) + len(pair.host_accesses) > _MOST_ACCESSES:
            return False
        first, second = (source, host) if source.is_before(host) else (host, source)
        last = self.meeting_point(first, second)
        if last is None or (first.results and self.depends(first, second)):
            return False
        if not all(_is_plain(op) for nest in (source, host) for op in nest.walk()):
            return False
        try:
            fusion = Planner(pair, last, self.aliasing, self.options).plan()
        except ir.isl().Error:  # too hard to decide
            return False
        if fusion is None or not self.rw.begin(_FUSING, host):
            return False
        apply_fusion(pair, fusion, last, self.options, self.rw)
        self.rw.end()
        self.forget(host)
        self._fused_into.setdefault(host, []).append(source)
        return True

    def produced(self, source: For, host: For) -> list[ir.Value]:
        read = self.buffers(host, writes=False)
        return [buffer for buffer in self.buffers(source, writes=True) if buffer in read]

    def fuse_producers(self, host: For, only_sole_use: bool) -> None:
        tried = set(self._fused_into.get(host, ()))
        while self._fuse_a_producer(host, only_sole_use, tried):
            pass

    def _fuse_a_producer(self, host: For, only_sole_use: bool, tried: set[For]) -> bool:
        read = set(self.buffers(host, writes=False))
        for source in _neighbours(host, forward=False):
            if source in tried or read.isdisjoint(self.buffers(source, writes=True)):
                continue
            tried.add(source)
            buffers = self.produced(source, host)
            if only_sole_use and any(self._has_other_use(buffer, source, host) for buffer in buffers):
                continue
            if self.try_to_fuse(source, host, buffers, is_sibling=False):
                return True
        return False

    def _has_other_use(self, buffer: ir.Value, source: For, host: For) -> bool:
        block = source.parent
        users = (block and block.ancestor_of(user) for user in users_of(buffer))
        return any(isinstance(op, For) and op is not host and source.is_before(op) for op in users)

    def fuse_siblings(self, host: For) -> None:
        def sharing(forward: bool) -> list[For]:
            nests = (
                nest for nest in _neighbours(host, forward) if not read.isdisjoint(self.buffers(nest, writes=False))
            )
            return list(islice(nests, _MOST_SIBLINGS))

        read = set(self.buffers(host, writes=False))
        for other in [*reversed(sharing(forward=True)), *sharing(forward=False)]:
            written = self.buffers(other, writes=True)
            reads = [each.buffer for each in self.accesses(other) if not each.writes]
            shared = [buffer for buffer in self.buffers(host, writes=False) if reads.count(buffer) == 1]
            if shared and len(written) <= 1 and not self._shares_elements(other, host):
                self.try_to_fuse(other, host, shared[:1], is_sibling=True)

    def _shares_elements(self, first: For, second: For) -> bool:
        return bool(
            ir.find_dependence(self.accesses(first), self.accesses(second), self.aliasing, ir.Distances.zero([]))
        )

    def sink_sequential_loops(self, host: For) -> None:
        """Loops without dependences go outside, where fusing is cheapest."""
        nest, accesses = perfect_nest(host), self.accesses(host)
        if len(nest) < 2 or len(accesses) > _MOST_ACCESSES or not all(access.is_exact for access in accesses):
            return
        later = ir.Distances.forward(range(len(nest)))

        def is_sequential(depth: int) -> bool:
            moved = ir.Distances.between(depth, least=1) | ir.Distances.between(depth, most=-1)
            return bool(ir.find_dependence(accesses, accesses, self.aliasing, later & moved))

        order = sorted(range(len(nest)), key=is_sequential)
        if order != sorted(order) and self.rw.begin(_SINKING, host):
            with suppress(ir.DiagnosticError):
                interchange(nest, order, self.rw, self.aliasing)
            self.rw.end()
            self.forget(host)


_FUSING = ir.PassStep(apply_fusion)
_SINKING = ir.PassStep(_Fuser.sink_sequential_loops)


def _is_plain(op: ir.Operation) -> bool:
    return isinstance(op, For) or not op.regions


def _neighbours(op: ir.Operation, forward: bool) -> Iterator[For]:
    current, count = op.next if forward else op.previous, 0
    while current is not None and count < _FARTHEST_NEST:
        if isinstance(current, For):
            count += 1
            yield current
        current = current.next if forward else current.previous


def fuse_greedily(block: ir.Block, rw: ir.Rewriter, aliasing: ir.Aliasing, options: FusionOptions) -> None:
    """Fuse producers that have one consumer, then nests that read the same buffer, then the other producers."""
    fuser = _Fuser(rw, aliasing, options)

    def hosts() -> Iterator[For]:
        return (op for op in reversed(block.ops) if isinstance(op, For) and not op.is_erased and op.parent is block)

    for host in hosts():
        if options.producers:
            fuser.sink_sequential_loops(host)
    for host in hosts() if options.producers and options.siblings else ():
        fuser.fuse_producers(host, only_sole_use=True)
    for host in hosts() if options.siblings else ():
        fuser.fuse_siblings(host)
    for host in hosts() if options.producers else ():
        fuser.fuse_producers(host, only_sole_use=False)


def fuse(source: For, host: For, rw: ir.Rewriter, aliasing: ir.Aliasing | None = None) -> None:
    """Run a slice of `source` as deep in `host` as is legal. It writes what `host` reads, or reads the same."""
    fuser = _Fuser(rw, aliasing or ir.Aliasing(host), FusionOptions(maximal=True))
    if source is host or source.parent is not host.parent:
        raise source.error("cannot be fused: the nests must be two ops of one block")
    produced = fuser.produced(source, host) if source.is_before(host) else []
    shared = [buffer for buffer in fuser.buffers(source, writes=False) if buffer in fuser.buffers(host, writes=False)]
    if fuser.try_to_fuse(source, host, produced or shared[:1], is_sibling=not produced):
        return
    first, second = (source, host) if source.is_before(host) else (host, source)
    backward = ir.Distances.forward([0], -1)
    if dependence := ir.find_dependence(fuser.accesses(first), fuser.accesses(second), fuser.aliasing, backward):
        raise dependence.forbids(source, "fused")
    raise source.error("cannot be fused: no slice of it can move into the other nest and keep every value")
