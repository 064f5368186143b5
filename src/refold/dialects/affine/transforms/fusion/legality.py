"""Whether a fusion keeps the meaning: each read sees the write that it saw, and what is used later ends the same."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import refold.extend as ir
from refold.dialects.affine.transforms.fusion.slices import Slice
from refold.extend import MemoryAccess

_START, _BEFORE_HOST, _HOST, _AFTER_HOST, _END = range(5)
_LAST = 1 << 30


class Fusion(NamedTuple):
    """The slice goes first in its host if the source came first, and else last.

    Each iteration of the host gets a new copy of each `private` buffer.
    """

    slice: Slice
    source_is_first: bool
    keeps_source: bool = False
    private: tuple[ir.Value, ...] = ()


class Memory(NamedTuple):
    """Buffers that may overlap, with the accesses of the two nests to them."""

    source: list[MemoryAccess]
    host: list[MemoryAccess]

    @property
    def buffer(self) -> ir.Value | None:
        """The one buffer, if it is known exactly which elements are touched."""
        accesses = [*self.source, *self.host]
        buffer = accesses[0].buffer
        return buffer if all(access.is_exact and access.buffer is buffer for access in accesses) else None


def affected_memories(
    source: Sequence[MemoryAccess], host: Sequence[MemoryAccess], aliasing: ir.Aliasing
) -> list[Memory]:
    """Those that the source touches, and one of the nests writes."""
    groups: list[set[ir.Value | None]] = []
    for buffer in {access.buffer: None for access in (*source, *host)}:
        joined = [group for group in groups if any(aliasing.may_alias(buffer, other) for other in group)]
        groups = [group for group in groups if group not in joined] + [{buffer}.union(*joined)]
    memories = [
        Memory(*([each for each in nest if each.buffer in group] for nest in (source, host))) for group in groups
    ]
    return [memory for memory in memories if memory.source and any(each.writes for each in memory.source + memory.host)]


def _time(op: ir.Operation, counters: Sequence[ir.Value], first_counter: int) -> list[str]:
    """Each counter, and then the position in that loop's body."""
    places: list[str] = []
    for depth, counter in enumerate(counters):
        assert counter.block is not None
        places += (
            f"i{first_counter + depth}",
            str(counter.block.ops.index(counter.block.ancestor_of(op) or op)),
        )
    return places


class _Program:
    """Statements that read and write one memory, in isl's terms."""

    def __init__(self, names: ir.Parameters, length: int) -> None:
        self.names = names
        self.length = length
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.times: list[str] = []

    def add(self, instance: str, touches: str, time: Sequence[object], writes: bool) -> None:
        (self.writes if writes else self.reads).append(f"{instance} -> {touches}")
        padded = [*time, *[0] * (self.length - len(time)), int(writes)]
        self.times.append(f"{instance} -> [{', '.join(map(str, padded))}]")

    def relations(self) -> tuple[str, str, str]:
        reads, writes, times = (self.names.around("; ".join(parts)) for parts in (self.reads, self.writes, self.times))
        return reads, writes, times


@lru_cache(maxsize=64)
def _last_writes(relations: tuple[str, str, str]) -> Any:
    """From each read to the write whose value it gets."""
    reads, writes, times = map(ir.isl().UnionMap, relations)
    question = ir.isl().UnionAccessInfo.from_sink(reads).set_must_source(writes).set_schedule_map(times)
    return question.compute_flow().get_must_dependence().reverse()


@lru_cache(maxsize=1024)
def _have_same_flow(old: tuple[str, str, str], new: tuple[str, str, str], origins: str) -> bool:
    """`origins` takes each statement of the new program to the one of the old that it stands for."""
    origin = ir.isl().UnionMap(origins)
    return bool(_last_writes(new).apply_range(origin).is_equal(origin.apply_range(_last_writes(old))))


def keeps_values(fusion: Fusion, memory: Memory, fresh: Collection[ir.Value], dead: Collection[ir.Value]) -> bool:
    """Nothing was written to `fresh` buffers before the two nests, and nothing uses `dead` ones after them."""
    buffer, hosts = memory.buffer, fusion.slice.hosts
    names, depth = ir.Parameters(), len(hosts)
    length = 2 + 2 * (depth + max(len(access.counters) for access in memory.source + memory.host))
    old, new = _Program(names, length), _Program(names, length)
    # Where the elements are not known, all accesses are to one cell, and a write may keep what was there.
    axes = ", ".join(ir.variables("e", len(memory.source[0].element) if buffer else 0))
    shared = f"M[{axes}]"
    fused = f"P[{', '.join(filter(None, [*ir.variables('i', depth), axes]))}]" if buffer in fusion.private else shared
    origins: list[str] = []

    def add(
        program: _Program, name: str, access: MemoryAccess, cell: str, time: Sequence[object], is_sliced: bool
    ) -> None:
        counters = (*hosts * is_sliced, *access.counters)
        conditions = fusion.slice.domain_of(access) if is_sliced else access.domain
        runs = names.conjunction(conditions, counters)
        touches = f"{cell} : {runs} and {names.conjunction(access.element if buffer else (), counters)}"
        indices = ir.variables("i", len(counters))
        for writes in (False, True) if access.writes and not buffer else (access.writes,):
            instance = f"{name}_{writes:d}{'s' * is_sliced}[{', '.join(indices)}]"
            program.add(instance, touches, time, writes)
            if program is new:
                origins.append(f"{instance} -> {name}_{writes:d}[{', '.join(indices[depth * is_sliced :])}] : {runs}")

    for number, access in enumerate(memory.host):
        add(old, f"H{number}", access, shared, [_HOST, *_time(access.op, access.counters, 0)], False)
        add(new, f"H{number}", access, fused, [_HOST, *_time(access.op, access.counters, 0)], False)
    innermost = hosts[-1].block
    assert innermost is not None
    host_time = _time(innermost.terminator, hosts, 0)[:-1]
    for number, access in enumerate(memory.source):
        for program in (old, new) if fusion.keeps_source else (old,):
            stage = _BEFORE_HOST if fusion.source_is_first else _AFTER_HOST
            add(program, f"S{number}", access, shared, [stage, *_time(access.op, access.counters, 0)], False)
        time = [_HOST, *host_time, -1 if fusion.source_is_first else _LAST, *_time(access.op, access.counters, depth)]
        add(new, f"S{number}", access, fused, time, True)
    for name, stage, is_needed in ("Start", _START, buffer not in fresh), ("End", _END, buffer not in dead):
        if is_needed:
            origins.append(f"{name}[{axes}] -> {name}[{axes}]")
            for program in old, new:
                program.add(f"{name}[{axes}]", shared, [stage], stage == _START)
    return _have_same_flow(old.relations(), new.relations(), names.around("; ".join(origins)))
