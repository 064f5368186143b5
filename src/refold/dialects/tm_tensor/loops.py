"""--tm-tensor-to-loops."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects import arith, math, memref, tensor
from refold.dialects.common.expansions import expand_all
from refold.dialects.linalg import empty_tensor, index_value, sizes_of
from refold.dialects.scf.building import branch, loop
from refold.dialects.tm_tensor.ops import Scan, Sort

Values = Sequence[ir.Value]


class _Loops:
    """Builds loops that update tensors or memrefs alike: each update gives the array to go on with."""

    def __init__(self, op: Scan | Sort, builder: ir.Builder) -> None:
        self.op, self.builder = op, builder
        self.sizes = [index_value(builder, size) for size in sizes_of(builder, op.operand(0))]
        self.length = self.sizes[op.dimension]
        self.zero, self.one = (builder.value(arith.Constant.of(number)) for number in (0, 1))

    def at(self, line: Values, index: ir.Value) -> Values:
        return [*line[: self.op.dimension], index, *line[self.op.dimension :]]

    def read(self, array: ir.Value, place: Values) -> ir.Value:
        return self.builder.value((tensor.Extract if self.op.results else memref.Load)(array, place))

    def write(self, array: ir.Value, place: Values, element: ir.Value) -> ir.Value:
        if self.op.results:
            return self.builder.value(tensor.Insert(element, array, place))
        self.builder.insert(memref.Store(element, array, place))
        return array

    def repeat(
        self, bounds: Sequence[ir.ValueLike], carried: Values, body: Callable[[ir.Value, Values], Values]
    ) -> Values:
        lower, upper, step = (*bounds, self.one)[:3]
        with loop(self.builder, lower, upper, step, carried) as built:
            built.yield_(*body(built.index, built.carried))
        return built.results

    def for_each_line(self, arrays: Values, body: Callable[[Values, Values], Values], line: Values = ()) -> Values:
        across = ir.without_positions(self.sizes, [self.op.dimension])
        if len(line) == len(across):
            return body(line, arrays)
        bounds = self.zero, across[len(line)]
        return self.repeat(bounds, arrays, lambda index, inner: self.for_each_line(inner, body, [*line, index]))

    def choose(self, condition: ir.ValueLike, then: Callable[[], ir.Value], otherwise: ir.Value) -> ir.Value:
        built = branch(self.builder, condition, [otherwise.type])
        with built.then():
            built.yield_(then())
        with built.otherwise():
            built.yield_(otherwise)
        return built.results[0]

    def apply_body(self, arguments: Values) -> ir.Value:
        mapping: dict[ir.Value, ir.Value] = dict(zip(self.op.body.arguments, arguments, strict=True))
        *ops, end = self.op.body.entry.ops
        for op in ops:
            self.builder.insert(ir.clone(op, mapping))
        return mapping.get(end.operand(0), end.operand(0))

    def less(self, lhs: ir.ValueLike, rhs: ir.ValueLike) -> ir.Value:
        return self.builder.value(arith.CmpI(arith.CmpIPredicate.ult, lhs, rhs))


def _scan(op: Scan, loops: _Loops) -> Values:
    [source], value = op.inputs, loops.builder.value

    def scan_line(line: Values, outputs: Values) -> Values:
        def step(index: ir.Value, carried: Values) -> Values:
            totals, total = carried
            first = loops.read(source, loops.at(line, index)) if op.inclusive else total

            def combined() -> ir.Value:
                before = index if op.inclusive else value(arith.SubI(index, loops.one))
                return loops.apply_body([total, loops.read(source, loops.at(line, before))])

            new = loops.choose(loops.less(loops.zero, index), combined, first)
            return loops.write(totals, loops.at(line, index), new), new

        totals, last = loops.repeat((loops.zero, loops.length), [outputs[0], loops.read(outputs[1], line)], step)
        return totals, loops.write(outputs[1], line, last)

    return loops.for_each_line(op.outputs, scan_line)


def _sort(op: Sort, loops: _Loops) -> Values:
    """Merges runs of doubling width into a spare line, and copies that back."""
    value, count, length = loops.builder.value, len(op.outputs), loops.length

    def spare_line(element: ir.Type) -> ir.Value:
        on_heap = memref.Alloc.of(ir.MemRefType((ir.DYNAMIC,), element), [length])
        return value(empty_tensor([length], element) if op.results else on_heap)

    def merge(line: Values, arrays: Values, spares: Values, start: ir.Value, width: ir.Value) -> Values:
        middle = value(arith.MinUI(arith.AddI(start, width), length))
        end = value(arith.MinUI(arith.AddI(middle, width), length))

        def take(index: ir.Value, carried: Values) -> Values:
            left, right, *merged = carried
            has_left = loops.less(left, middle)
            takes_left = loops.choose(
                arith.AndI(has_left, loops.less(right, end)),
                lambda: loops.apply_body(
                    [loops.read(a, loops.at(line, side)) for a in arrays for side in (left, right)]
                ),
                has_left,
            )
            taken = value(arith.Select(takes_left, left, right))
            after = value(arith.AddI(taken, loops.one))
            elements = [loops.read(array, loops.at(line, taken)) for array in arrays]
            merged = [loops.write(spare, [index], each) for spare, each in zip(merged, elements, strict=True)]
            return value(arith.Select(takes_left, after, left)), value(arith.Select(takes_left, right, after)), *merged

        return loops.repeat((start, end), [start, middle, *spares], take)[2:]

    def sort_line(line: Values, carried: Values) -> Values:
        def one_round(number: ir.Value, carried: Values) -> Values:
            width, arrays = value(arith.ShLI(loops.one, number)), carried[:count]
            bounds = loops.zero, length, arith.AddI(width, width)
            spares = loops.repeat(
                bounds, carried[count:], lambda start, so_far: merge(line, arrays, so_far, start, width)
            )

            def copy_back(index: ir.Value, so_far: Values) -> Values:
                pairs = zip(so_far, spares, strict=True)
                return [loops.write(array, loops.at(line, index), loops.read(spare, [index])) for array, spare in pairs]

            return *loops.repeat((loops.zero, length), arrays, copy_back), *spares

        return loops.repeat((loops.zero, rounds), carried, one_round)

    last = arith.IndexCast(arith.SubI(arith.MaxUI(length, loops.one), loops.one), ir.i64)
    rounds = value(arith.IndexCast(arith.SubI(arith.Constant.of(64, ir.i64), math.CountLeadingZeros(last)), ir.index))
    spares = [spare_line(output.type.element_type) for output in op.outputs]
    results = loops.for_each_line([*op.outputs, *spares], sort_line)
    for spare in () if op.results else spares:
        loops.builder.insert(memref.Dealloc(spare))
    return results[:count]


def to_loops(op: Scan | Sort, builder: ir.Builder) -> Values:
    """Insert the loops that stand for `op`, and give its results."""
    loops = _Loops(op, builder)
    return (_scan(op, loops) if isinstance(op, Scan) else _sort(op, loops))[: len(op.results)]


class ToLoops(ir.Pass, name="tm-tensor-to-loops"):
    """Lower scans and sorts to loops, on tensors or on memrefs."""

    def run(self, op: ir.Operation) -> None:
        expand_all(op, (Scan, Sort), to_loops)
