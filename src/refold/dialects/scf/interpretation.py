"""Running the scf dialect. Parallel loops take their iterations in order."""

from collections.abc import Iterable, Iterator, Sequence

import refold.extend as ir
from refold.dialects import scf
from refold.dialects.common.execution import counted, counters, iterations
from refold.extend import (
    INDEX_MASK,
    Frame,
    MixedIndex,
    RuntimeValue,
    UndefinedBehaviorError,
    UnsupportedError,
    bit_width,
    handler_of,
    interprets,
)


@interprets(scf.If)
def if_(op: scf.If, frame: Frame) -> list[RuntimeValue]:
    region = op.then_region if frame.defined(op.condition) else op.else_region
    return [] if region.is_empty else frame.run(region)


@interprets(scf.IndexSwitch)
def index_switch(op: scf.IndexSwitch, frame: Frame) -> list[RuntimeValue]:
    return frame.run(op.region_for(frame.integer(op.arg)))


@interprets(scf.ExecuteRegion)
def execute_region(op: scf.ExecuteRegion, frame: Frame) -> list[RuntimeValue]:
    return frame.run(op.region)


def _within(taken: Iterable[int], step: int, largest: int) -> Iterable[int]:
    """Lowered, a loop whose last step wraps would go on."""

    def checked(counter: int) -> int:
        if counter > largest - step:
            raise UndefinedBehaviorError(f"the counter overflows on its step from {counter}")
        return counter

    if not isinstance(taken, range):
        return map(checked, taken)
    if taken:
        checked(taken[-1])
    return taken


@interprets(scf.For)
def for_(op: scf.For, frame: Frame) -> list[RuntimeValue]:
    read = frame.defined if op.unsigned_cmp else frame.integer
    carried, region = frame.all(op.init_args), op.region
    mask = (1 << bit_width(op.step.type)) - 1
    lower, upper, step = read(op.lower_bound), read(op.upper_bound), read(op.step)
    for counter in _within(counters(lower, upper, step), step, mask if op.unsigned_cmp else mask >> 1):
        carried = frame.run(region, [counter & mask, *carried])
    return carried


@interprets(scf.While)
def while_(op: scf.While, frame: Frame) -> list[RuntimeValue]:
    carried, condition = frame.all(op.inits), op.condition_op.condition
    while True:
        forwarded = frame.run(op.before, carried)[1:]
        if not frame.defined(condition):
            return forwarded
        carried = frame.run(op.after, forwarded)


def _points(frame: Frame, bounds: Sequence[Sequence[MixedIndex]]) -> Iterator[list[int]]:
    """As in a nest of loops, the bounds inside an empty dimension are never looked at."""
    ranges: list[range] = []
    for dimension in bounds:
        ranges.append(counted(*frame.integers(dimension)) if all(ranges) else range(0))
        _within(ranges[-1], ranges[-1].step, INDEX_MASK >> 1)
    for point in ir.in_parallel(iterations(ranges)):
        yield [counter & INDEX_MASK for counter in point]


@interprets(scf.Parallel)
def parallel(op: scf.Parallel, frame: Frame) -> list[RuntimeValue]:
    totals = frame.all(op.init_vals)
    for point in _points(frame, list(zip(op.lower_bound, op.upper_bound, op.step, strict=True))):
        parts = frame.run(op.region, point)
        for index, reduction in enumerate(op.body.terminator.regions):
            [totals[index]] = frame.run(reduction, [totals[index], parts[index]])
    return totals


@interprets(scf.Forall)
def forall(op: scf.Forall, frame: Frame) -> list[RuntimeValue]:
    """The handler of a combining op gives the new value of its destination."""
    initial = frame.all(op.shared_outs)
    outputs: dict[ir.Value, RuntimeValue] = dict(zip(op.output_args, initial, strict=True))
    for point in _points(frame, op.dimensions):
        frame.run(op.region, point + initial)
        frame.values.update(outputs)
        for combining in op.combining_ops:
            handler = handler_of(combining)
            if handler is None:
                raise UnsupportedError(f"the interpreter does not know what '{combining.name}' does")
            [destination] = combining.updated_destinations
            frame.values[destination] = outputs[destination] = handler(combining, frame)
    return [outputs[argument] for argument in op.output_args]
