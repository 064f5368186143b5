"""The kernel for any nest: vectors along the loop where they gain most."""

from dataclasses import dataclass
from math import inf

import refold.extend as ir
from refold.dialects import arith, vector
from refold.dialects.math.approximations import has_formula, multiply_add
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code, Int, Values, lanes_of, stored_type
from refold.targets.schedule.lanes import SHORT_STRIDES, Point
from refold.targets.schedule.nests import CARRIED, Accumulator, Apply, Kernel, Nest, Read
from refold.targets.schedule.sizes import divides, estimate

CHUNK = 1024
"""The points of the vector loop that one task takes."""

_CHAINS = 4  # vectors side by side, as one would wait for its own last result
_AHEAD = 8 << 10  # bytes that a reduction fetches early, as it has little else to do
_FEWEST_TASKS = 16
_SHORT = 16  # steps, which may be written out several times
_NEUTRAL: dict[str, float] = {
    "arith.addf": -0.0,
    "arith.mulf": 1.0,
    "arith.addi": 0,
    "arith.muli": 1,
    "arith.xori": 0,
}
# These may take in the first value any number of times.
_IDEMPOTENT = {f"arith.{end}{kind}" for end in ("min", "max") for kind in ("imumf", "numf", "si", "ui")}
_IDEMPOTENT |= {"arith.andi", "arith.ori"}


def combiner(nest: Nest, accumulator: Accumulator) -> tuple[Apply, int] | None:
    """If the order of an accumulator's terms is free: the step that takes in a term, and that of the term."""
    step = nest.steps[accumulator.next]
    if not isinstance(step, Apply) or step.definition.name not in {*_NEUTRAL, *_IDEMPOTENT}:
        return None
    terms = [operand for operand in step.operands if operand != accumulator.current]
    return (step, terms[0]) if len(terms) == 1 and CARRIED not in nest.dependences[terms[0]] else None


def _may_reorder(nest: Nest, accumulator: Accumulator) -> bool:
    """In half precision, another order would give quite another sum."""
    found = combiner(nest, accumulator)
    return found is not None and (found[0].type not in (ir.f16, ir.bf16) or found[0].definition.name in _IDEMPOTENT)


def vector_loop(nest: Nest, processor: Processor) -> tuple[int, int] | None:
    """The loop and the number of lanes that take the fewest instructions for a point, if they beat scalars."""
    native, reads = processor.lanes(4), [step.at for step in nest.steps if isinstance(step, Read)]
    is_free = all(_may_reorder(nest, accumulator) for accumulator in nest.accumulators)
    best, least = None, inf
    for loop in range(len(nest.sizes) if is_free else nest.parallel):
        size = estimate(nest.sizes[loop])
        lanes = min(native, 1 << (size - 1).bit_length())
        gathers = [
            2 if at.strides[loop] in SHORT_STRIDES else 2 * lanes for at in reads if at.strides[loop] not in (0, 1)
        ]
        cost = (
            len(nest.steps) + sum(gathers) + sum(3 * lanes for _, at in nest.writes if at.strides[loop] not in (0, 1))
        )
        cost_of_point = cost * -(-size // lanes) / size
        if loop >= nest.parallel:
            cost_of_point += native / nest.points(nest.reductions)
        if cost_of_point <= least:
            chains = next(n for n in (_CHAINS, 2, 1) if n == 1 or size % (n * lanes) == 0 or size > 4 * n * lanes)
            is_short = len(nest.steps) < _SHORT and bool(nest.accumulators)
            best, least = (loop, lanes * chains if is_short else lanes), cost_of_point
    return best


def _taken_in(point: Point, accumulator: Accumulator, old: ir.Value) -> ir.Value:
    """Its next value. A product is added with one rounding."""
    code, nest = point.code, point.nest
    found = combiner(nest, accumulator)
    if found is None or not _may_reorder(nest, accumulator):
        return code.spread(point[accumulator.next], point.lanes)
    step, term = found[0], nest.steps[found[1]]
    if step.definition.name == "arith.addf" and isinstance(term, Apply) and term.definition.name == "arith.mulf":
        a, b = (code.spread(point[factor], point.lanes) for factor in term.operands)
        return code(multiply_add(a, b, old))
    return point.apply(step, [old, point[found[1]]])


def _accumulate(point: Point) -> Point:
    """Run the reduction loops in their order, with the lanes of `point`."""
    code, nest = point.code, point.nest
    current = [accumulator.current for accumulator in nest.accumulators]
    is_short = len(nest.needed_for(accumulator.next for accumulator in nest.accumulators)) < _SHORT
    loops, taps = nest.taps(nest.reductions) if is_short else (list(nest.reductions), [{}])

    free = [found for each in nest.accumulators if _may_reorder(nest, each) and (found := combiner(nest, each))]
    # The taps of one iteration are combined apart, so that it need not wait for the one before.
    is_apart = bool(loops) and len(taps) > 2 and len(free) == len(current)

    def body(indices: list[Int], old: Values) -> Values:
        row, values = point.at(dict(zip(loops, indices, strict=True))), old
        if is_apart:
            values = [code.spread(row.at(taps[0])[term], point.lanes) for _, term in free]
        for tap in taps[is_apart:]:
            inner = row.at(tap, dict(zip(current, values, strict=True)))
            values = [_taken_in(inner, *each) for each in zip(nest.accumulators, values, strict=True)]
        if is_apart:
            return [point.apply(step, pair) for (step, _), *pair in zip(free, old, values, strict=True)]
        return values

    point.hoist(accumulator.next for accumulator in nest.accumulators)
    initial = [code.spread(point[accumulator.initial], point.lanes) for accumulator in nest.accumulators]
    totals = code.fold([(code.size(nest.sizes[loop]), 1) for loop in loops], initial, body)
    return point.at({}, dict(zip(current, totals, strict=True)))


def _accumulate_across(point: Point, loop: int, lanes: int) -> Point:
    """Run the reduction loops with lanes along one of them, and combine the lanes."""
    code, nest = point.code, point.nest
    others, (whole, left) = [other for other in nest.reductions if other != loop], point.whole_vectors(loop, lanes)
    combiners = [found for accumulator in nest.accumulators if (found := combiner(nest, accumulator))]

    def take_in(inner: Point, values: Values) -> Values:
        inner.prefetch(_AHEAD)
        new = [_taken_in(inner, *each) for each in zip(nest.accumulators, values, strict=True)]
        return [code(arith.Select(inner.mask, a, b)) if inner.mask else a for a, b in zip(new, values, strict=True)]

    def body(indices: list[Int], values: Values) -> Values:
        row = point.at(dict(zip(others, indices, strict=True)))
        values = code.fold([(whole, lanes)], values, lambda at, old: take_in(row.along(loop, at[0], lanes, lanes), old))
        if left == 0:
            return values
        return code.fold([(left, lanes)], values, lambda _, old: take_in(row.along(loop, whole, lanes, left), old))

    point.hoist(term for _, term in combiners)
    initial = [point[accumulator.initial] for accumulator in nest.accumulators]
    starts = [
        code.spread(first, lanes)
        if (n := _NEUTRAL.get(step.definition.name)) is None
        else code.constant(n, first.type, lanes)
        for (step, _), first in zip(combiners, initial, strict=True)
    ]
    partial = code.fold([(code.size(nest.sizes[each]), 1) for each in others], starts, body)
    totals = {}
    for accumulator, (step, _), first, value in zip(nest.accumulators, combiners, initial, partial, strict=True):
        while half := (lanes_of(value) or 0) // 2:
            halves = [code(vector.Shuffle(value, value, tuple(range(at, at + half)))) for at in (0, half)]
            value = point.apply(step, halves)
        totals[accumulator.current] = point.apply(step, [first, code(vector.Extract.of(value, [0]))])
    return point.at({}, totals)


def _crossing_reads(nest: Nest, loop: int, lanes: int) -> tuple[int, list[int]] | None:
    """Another loop, and the reads whose elements are neighbours along that one but far apart along `loop`."""
    for other in range(0 if nest.accumulators or lanes < 4 else nest.parallel):
        reads = [
            number
            for number, step in enumerate(nest.steps)
            if isinstance(step, Read)
            and step.at.strides[other] == 1
            and step.at.strides[loop] not in (0, 1, *SHORT_STRIDES)
        ]
        if reads and 2 * estimate(nest.sizes[other]) >= lanes:
            return other, reads
    return None


def _write_squares(code: Code, nest: Nest, loop: int, lanes: int, across: int, reads: list[int]) -> None:
    """Go through two loops in squares. `reads` are loaded along `across`, and transposed in registers."""
    outer = [other for other in range(nest.parallel) if other not in (loop, across)]
    width, height = (code.size(nest.sizes[each]) for each in (loop, across))
    counts = [code.divide_up(height, lanes), code.divide_up(width, CHUNK)]
    with code.tasks([*(code.size(nest.sizes[other]) for other in outer), *counts]) as (*indices, band, chunk):
        point = Point(code, nest).at(dict(zip(outer, indices, strict=True)))
        top, start = code.multiply(band, lanes), code.multiply(chunk, CHUNK)
        for run in point.sweep(loop, start, CHUNK, lanes):
            base, left, squares = point.along(across, top, lanes), run.indices[loop], {}
            # Columns beyond the end repeat the last.
            columns = [
                base.at({loop: code.add(left, code.least(n, code.add(run.remaining, -1)))}) for n in range(lanes)
            ]
            for read in reads:
                element = ir.element_type(columns[0][read].type)
                square = code(arith.Constant.of(0, ir.VectorType((lanes, lanes), element)))
                for n, column in enumerate(columns):
                    square = code(vector.Insert.of(column[read], square, [n]))
                square = code(vector.Transpose(square, (1, 0), square.type))
                squares[read] = room, _ = code.scratch(stored_type(element), lanes * lanes), element
                for n in range(lanes):
                    code.store(code(vector.Extract.of(square, [n])), code.address(room, element, n * lanes))
            with code.loop(0, base.remaining) as row:
                loaded = {
                    read: code.load(code.address(room, element, code.multiply(row, lanes)), element, lanes)
                    for read, (room, element) in squares.items()
                }
                run.at({across: code.add(top, row)}, loaded).finish()


def _write_loops(code: Code, nest: Nest, processor: Processor) -> None:
    loop, lanes = vector_loop(nest, processor) or (-1, 0)
    outer = [other for other in range(nest.parallel) if other != loop]
    sizes = [code.size(nest.sizes[other]) for other in outer]
    if len(outer) == nest.parallel:
        with code.tasks(sizes) as indices:
            point = Point(code, nest).at(dict(zip(outer, indices, strict=True)))
            (_accumulate_across(point, loop, lanes) if lanes else _accumulate(point)).finish()
        return
    if crossing := _crossing_reads(nest, loop, lanes):
        _write_squares(code, nest, loop, lanes, *crossing)
        return
    formulas = [step for step in nest.steps if isinstance(step, Apply) and has_formula(step.definition.name)]
    is_long = divides(_CHAINS * lanes, nest.sizes[loop]) or nest.points([loop]) >= 4 * _CHAINS * lanes
    if formulas and is_long and not nest.accumulators:  # each step of a formula waits for the one before
        lanes *= _CHAINS
    size, chunk = code.size(nest.sizes[loop]), lanes if nest.points(nest.reductions) > CHUNK // 4 else CHUNK
    # Finding the indices of a task takes divisions, so a task takes many short runs.
    is_short = nest.points([loop, *nest.reductions]) <= CHUNK // 2 and nest.points(outer[:-1]) >= _FEWEST_TASKS
    shared, own = (sizes[:-1], sizes[-1]) if is_short else (sizes, 1)
    with code.tasks([*shared, chunks := code.divide_up(size, chunk)]) as (*indices, piece), code.loop(0, own) as index:
        point = Point(code, nest).at(dict(zip(outer, [*indices, index], strict=False)))
        point.hoist(range(len(nest.steps)))
        for run in point.sweep(loop, 0 if chunks == 1 else code.multiply(piece, chunk), chunk, lanes):
            _accumulate(run).finish()


@dataclass(frozen=True)
class Loops(Kernel):
    @property
    def name(self) -> str:
        return "reduction" if self.nest.accumulators else "map"

    def write(self, code: Code, processor: Processor) -> None:
        _write_loops(code, self.nest, processor)

    def suits(self, part: Nest, processor: Processor) -> bool:
        """A nest that is small beside the others in its group may have short vectors."""
        loop, lanes = vector_loop(self.nest, processor) or (0, 1)
        crossing = _crossing_reads(self.nest, loop, lanes)
        loops = [loop, crossing[0]] if crossing else [loop]
        is_long = all(part.sizes[n] == self.nest.sizes[n] or part.points([n]) >= 8 * lanes for n in loops)
        return is_long or part.points() <= 8 * lanes
