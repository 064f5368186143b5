"""Running kernels together, a few rows at a time, so that what one hands to the next stays in the cache."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isqrt, prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import llvm
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code, Int, byte_size, stored_type
from refold.targets.schedule.launches import Launch
from refold.targets.schedule.nests import Count, Kernel, Lookup, Read
from refold.targets.schedule.reading import shape_of
from refold.targets.schedule.sizes import Linear

_FEWEST_PARTS = 8  # for threads to share
_FEWEST_BYTES = 32 << 10  # that a part makes: with fewer, starting its kernels would show
_MOST_BYTES = 768 << 10  # as they are on the stack
_MOST_MEMBERS = 32  # as each new one has the whole group planned again
_FAR = 16  # times the size of the cache


class _Place(NamedTuple):
    """Where an entry of a member's table comes from. An address moves by `steps` bytes for each index of the part."""

    number: int
    is_scratch: bool
    type: ir.Type
    steps: tuple[int, ...]


class _Member(NamedTuple):
    """The kernel for one part, and the number of parts along each of its first loops. Its results come first."""

    kernel: Kernel
    counts: tuple[int, ...]
    table: tuple[tuple[int, _Place], ...]


@dataclass(frozen=True)
class Group:
    """For each part in turn, all members. What only they read is in scratch memory, of so many bytes each."""

    members: tuple[_Member, ...]
    scratch: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"group{len(self.members)}_"

    def write(self, code: Code, name_of: Callable[[Kernel], str]) -> None:
        scratch = [code.scratch(ir.i8, size) for size in self.scratch]
        with code.tasks([prod(self.members[0].counts)]) as [part]:
            for kernel, counts, places in self.members:
                before, indices = len(kernel.nest.writes), code.split(part, counts)
                table = code.address(code.scratch(ir.i64, max(n for n, _ in places) + 1 + before), ir.i64, before)
                for number, place in places:
                    entry = scratch[place.number] if place.is_scratch else code.operand(place.number, place.type)
                    distance: Int = 0
                    for index, step in zip(indices, place.steps, strict=False):
                        distance = code.add(distance, code.multiply(index, step))
                    moved = code.address(entry, ir.i8, distance)
                    code.builder.insert(llvm.Store(moved, code.address(table, ir.i64, number)))
                code.call(name_of(kernel), table, [0, 1])


class _Cut(NamedTuple):
    """A kernel for one of several equal parts, which are so many along each of its first loops."""

    kernel: Kernel
    counts: tuple[int, ...]

    def steps(self, strides: Sequence[object]) -> tuple[int, ...]:
        """From one part to the next."""
        pairs = zip(self.kernel.nest.sizes[: len(self.counts)], strides, strict=False)
        return tuple(size * stride for size, stride in pairs if isinstance(size, int) and isinstance(stride, int))

    def keeps_to_its_part(self, at: Linear, elements: int) -> bool:
        """Whether the n-th part comes only to the n-th run of so many elements."""
        start, end = self.kernel.nest.reach(at)
        runs = [elements * prod(self.counts[n + 1 :]) for n in range(len(self.counts))]
        pairs = zip(self.counts, self.steps(at.strides), runs, strict=True)
        return start >= 0 and end <= elements and all(count == 1 or step == run for count, step, run in pairs)


def _cut(kernel: Kernel, parts: int, processor: Processor) -> _Cut | None:
    """None unless the kernel for the first part serves all, given other addresses."""
    nest, sizes, counts = kernel.nest, list(kernel.nest.sizes), list[int]()
    while parts > 1 and len(counts) < nest.parallel:
        size = nest.points([len(counts)])
        if parts % size and size % parts:
            return None
        sizes[len(counts)] = size // min(size, parts)
        counts.append(min(size, parts))
        parts //= counts[-1]
    cut = _Cut(replace(kernel, nest=replace(nest, sizes=tuple(sizes))), tuple(counts))
    moves = {(step.buffer, cut.steps(step.at.strides)) for step in nest.steps if isinstance(step, Read)}
    moves |= {(step.buffer, (0,) * len(counts)) for step in nest.steps if isinstance(step, Lookup)}
    counts_parts = any(isinstance(step, Count) and any(cut.steps(step.at.strides)) for step in nest.steps)
    if parts > 1 or counts_parts or len(moves) > len(nest.buffers) or not kernel.suits(cut.kernel.nest, processor):
        return None
    return cut


def _bytes(value: ir.Value) -> int:
    assert isinstance(value.type, ir.RankedTensorType)
    return value.type.element_count * byte_size(value.type.element_type)


class _Plan(NamedTuple):
    parts: int
    cuts: dict[Launch, _Cut]


def _plan(launches: Sequence[Launch], kernels: Mapping[Launch, Kernel], processor: Processor) -> _Plan | None:
    """The number of parts that suits all, if there is one."""
    made = {result for launch in launches for result in launch.results}
    total, points = (
        sum(map(_bytes, made)),
        min(kernels[each].nest.points(kernels[each].nest.parallel_loops) for each in launches),
    )
    divisors = {each for n in range(1, isqrt(points) + 1) if points % n == 0 for each in (n, points // n)}
    # Parts that spill into the next cache are still better than tensors that go through memory.
    room = _MOST_BYTES if total > _FAR * processor.cache_bytes else min(processor.cache_bytes // 2, _MOST_BYTES)
    fitting = [n for n in divisors if n >= _FEWEST_PARTS and total <= n * room]
    large = [n for n in fitting if total >= n * _FEWEST_BYTES]
    for parts in [*sorted(large, reverse=True), *sorted(set(fitting) - set(large))[:2]]:
        cuts = {launch: cut for launch in launches if (cut := _cut(kernels[launch], parts, processor))}
        if len(cuts) == len(launches) and all(_keeps_in_step(*each, made, parts) for each in cuts.items()):
            return _Plan(parts, cuts)
    return None


def _keeps_in_step(launch: Launch, cut: _Cut, made: set[ir.Value], parts: int) -> bool:
    """Whether a part reads only what the same part of the other members has made, and writes only its own."""
    nest = cut.kernel.nest
    accesses = [(result, write.at) for result, write in zip(launch.results, nest.writes, strict=True)]
    for step in nest.steps:
        if isinstance(step, Read | Lookup) and (value := launch.inputs[step.buffer]) in made:
            if isinstance(step, Lookup):
                return False
            accesses.append((value, step.at))
    return all(cut.keeps_to_its_part(at, prod(shape_of(value)) // parts) for value, at in accesses)


def _joined(plan: _Plan) -> tuple[Group, list[ir.Value], list[ir.Value]]:
    """With its inputs and its results."""
    made = [result for launch in plan.cuts for result in launch.results]
    results = [value for value in made if any(user not in plan.cuts for user in value.users)]
    scratch = [value for value in made if value not in results]
    inputs = list(dict.fromkeys(value for launch in plan.cuts for value in launch.inputs if value not in made))

    def place(value: ir.Value, steps: Sequence[int]) -> _Place:
        if value in scratch:
            return _Place(scratch.index(value), True, llvm.ptr, ())
        number = -1 - results.index(value) if value in results else inputs.index(value)
        if not isinstance(value.type, ir.RankedTensorType):
            return _Place(number, False, stored_type(value.type), ())
        return _Place(number, False, llvm.ptr, tuple(step * byte_size(value.type.element_type) for step in steps))

    members = []
    for launch, cut in plan.cuts.items():
        nest = cut.kernel.nest
        steps = {step.buffer: cut.steps(step.at.strides) for step in nest.steps if isinstance(step, Read)}
        table = [(-1 - n, place(launch.results[n], cut.steps(write.at.strides))) for n, write in enumerate(nest.writes)]
        table += [(n, place(value, steps.get(n, ()))) for n, value in enumerate(launch.inputs)]
        members.append(_Member(cut.kernel, cut.counts, tuple(table)))
    return Group(tuple(members), tuple(_bytes(value) // plan.parts for value in scratch)), inputs, results


def _plans(block: ir.Block, kernels: Mapping[Launch, Kernel], processor: Processor) -> list[_Plan]:
    """A launch joins those that it reads, if nothing else needs them before it."""
    numbers = {inner: number for number, op in enumerate(block.ops) for inner in op.walk()}
    launches = [op for op in block.ops if isinstance(op, Launch) and op in kernels]
    groups = {op: [op] for op in launches if kernels[op].nest.is_static and not kernels[op].nest.checks}
    sources = {op: {value.defining_op for value in op.inputs} for op in groups}
    pairs = [(source, op) for op in groups for source in sources[op] if isinstance(source, Launch) and source in groups]
    # Copies come last: one that packs a whole matrix would keep its reader from going by rows.
    pairs.sort(key=lambda pair: (len(kernels[pair[0]].nest.steps) == 1, numbers[pair[1]], -numbers[pair[0]]))
    plans: dict[Launch, _Plan] = {}
    for source, op in pairs:
        if groups[source] is groups[op] or len(groups[source]) + len(groups[op]) > _MOST_MEMBERS:
            continue
        members = sorted([*groups[source], *groups[op]], key=numbers.__getitem__)
        users = (user for member in members for result in member.results for user in result.users)
        may_wait = all(user in members or numbers.get(user, len(numbers)) > numbers[members[-1]] for user in users)
        if may_wait and (plan := _plan(members, kernels, processor)):
            for last in groups[source][-1], groups[op][-1]:
                plans.pop(last, None)
            plans[members[-1]] = plan
            groups |= dict.fromkeys(members, members)
    return list(plans.values())


def join_launches(block: ir.Block, kernels: Mapping[Launch, Kernel], processor: Processor) -> dict[Launch, Group]:
    """Replace launches with those of groups, whose kernels are yet to be named."""
    rw, joined = ir.Rewriter(), {}
    for plan in _plans(block, kernels, processor):
        (group, inputs, results), members = _joined(plan), list(plan.cuts)
        rw.position_before(members[-1])
        rw.location = max(members, key=lambda member: kernels[member].nest.work).location
        is_parallel = any(member.is_parallel for member in members)
        launch = rw.insert(Launch(inputs, [], [value.type for value in results], "", is_parallel=is_parallel))
        joined[launch] = group
        for old, new in zip(results, launch.results, strict=True):
            old.replace_all_uses_with(new)
        for member in reversed(members):
            rw.erase(member)
    return joined
