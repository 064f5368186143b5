"""Reading ops on tensors as nests. Reshapes, slices, transposes and broadcasts become the strides of a read."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, cf, linalg, math, tensor
from refold.targets.schedule.nests import Accumulator, Apply, Carried, Count, Given, Lookup, Nest, Read, Step, Write
from refold.targets.schedule.sizes import Linear, Size, dense_strides, product, terms_of, unknown

SCALARS = (ir.f16, ir.bf16, ir.f32, ir.f64, ir.i1, ir.i8, ir.i16, ir.i32, ir.i64, ir.index)
DIVISIONS = (arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI, arith.CeilDivSI, arith.CeilDivUI, arith.FloorDivSI)

_MOST_PARTS = 12  # of a concatenation, which are tried in turn


class NoKernelError(Exception):
    """The op is left to plain loops."""


class Operands:
    """What a kernel is given, by number. The ops that compute its sizes go where `builder` stands."""

    def __init__(self, builder: ir.Builder) -> None:
        self.builder = builder
        self.values: list[ir.Value] = []

    def number(self, value: ir.Value) -> int:
        if value not in self.values:
            self.values.append(value)
        return self.values.index(value)

    def size(self, index: ir.MixedIndex) -> Size:
        return index if isinstance(index, int) else unknown(self.number(index))

    def size_of(self, value: ir.Value, dim: int) -> Size:
        return self.size(linalg.size_of(self.builder, value, dim))

    def sizes_of(self, value: ir.Value) -> list[Size]:
        return [self.size(size) for size in linalg.sizes_of(self.builder, value)]

    def index(self, size: Size) -> ir.MixedIndex:
        if isinstance(size, int):
            return size
        total: ir.ValueLike = arith.Constant.of(0)
        for factors, coefficient in terms_of(size):
            term: ir.ValueLike = arith.Constant.of(coefficient)
            for factor in factors:
                term = arith.MulI(term, self.values[factor])
            total = arith.AddI(total, term)
        return self.builder.value(total)

    def quotient(self, size: Size, divisor: int) -> Size:
        """Rounded up."""
        if isinstance(index := self.index(size), int):
            return -(-index // divisor)
        return self.size(self.builder.value(arith.CeilDivUI(index, arith.Constant.of(divisor))))


def shape_of(value: ir.Value) -> tuple[int, ...]:
    return value.type.shape if isinstance(value.type, ir.RankedTensorType) else ()


def is_copy(op: ir.Operation | None) -> bool:
    """Whether it only transposes or broadcasts."""
    if not isinstance(op, linalg.Generic) or len(op.inputs) != 1 or len(op.results) != 1:
        return False
    read, written = op.indexing_maps
    moves = op.body.first is op.body.last and op.yielded[0] is op.body.arguments[0]
    return moves and written.is_permutation and read.is_projected_permutation(allow_zeros=True)


def _indices(map_: ir.AffineMap, loops: Sequence[Linear], count: int) -> list[Linear]:
    """The results of a map whose dimensions are `loops`."""
    indices = []
    for expr in map_.results:
        if (terms := ir.linear_terms(expr)) is None:
            raise NoKernelError
        strides = tuple(terms[0].get(dim, 0) for dim in ir.affine_dims(len(loops)))
        indices.append(Linear(terms[1], strides).at(loops, count))
    return indices


def _unit(index: int | None, count: int) -> Linear:
    return Linear(0, tuple(int(each == index) for each in range(count)))


def _view(value: ir.Value, sizes: Sequence[Size]) -> tuple[ir.Value, Linear]:
    """The tensor that has the elements of `value`, and where it has each."""
    op, rank = value.defining_op, len(sizes)
    shape = shape_of(op.operand(0)) if op is not None and op.uses else ()
    is_static = ir.DYNAMIC not in shape
    if isinstance(op, tensor.ExpandShape):
        base, at = _view(op.src, [product(sizes[dim] for dim in group) for group in op.reassociation])
        parts = [dense_strides([sizes[dim] for dim in group]) for group in op.reassociation]
        strides = tuple(stride * part for stride, group in zip(at.strides, parts, strict=True) for part in group)
        return base, Linear(at.offset, strides or (0,) * rank)
    if isinstance(op, tensor.CollapseShape) and is_static:
        base, at = _view(op.src, shape)
        groups = [[dim for dim in group if shape[dim] != 1] for group in op.reassociation]
        if all(at.strides[a] == at.strides[b] * shape[b] for g in groups for a, b in pairwise(g)):
            return base, Linear(at.offset, tuple(at.strides[group[-1]] if group else 0 for group in groups))
    if isinstance(op, tensor.ExtractSlice) and is_static and len(op.uses) == 1:
        base, at = _view(op.source, shape)
        whole = _indices(ir.AffineMap.constant(*op.static_offsets), [], 0)
        steps = (a * b for a, b, n in zip(at.strides, op.static_strides, op.static_sizes, strict=True) if n != 1)
        return base, Linear(at.at(whole, 0).offset, tuple(0 if size == 1 else next(steps) for size in shape_of(value)))
    if isinstance(op, linalg.Generic) and is_copy(op):
        to_source = op.indexing_maps[0].compose(op.indexing_maps[1].inverse_with_broadcasts())
        dims = to_source.dim_positions
        if is_static or None not in dims:
            base, at = _view(op.operand(0), [shape[n] if dim is None else sizes[dim] for n, dim in enumerate(dims)])
            return base, at.at([_unit(dim, rank) for dim in dims], rank)
    return value, Linear(0, dense_strides(sizes))


class Result(NamedTuple):
    """A tensor that a nest computes, and the loop of each of its dimensions, if it has one."""

    value: ir.Value
    loops: Sequence[int | None]


class Reader:
    """Collects the steps of a nest with these loops."""

    def __init__(self, operands: Operands, sizes: Sequence[Size]) -> None:
        self.operands, self.sizes = operands, tuple(sizes)
        self.steps: dict[Step, int] = {}
        self.known: dict[ir.Value, int] = {}

    def add(self, step: Step) -> int:
        if step.type is not None and step.type not in SCALARS:
            raise NoKernelError
        return self.steps.setdefault(step, len(self.steps))

    def scalar(self, value: ir.Value) -> int:
        if value not in self.known:
            if isinstance(op := value.defining_op, arith.Constant):
                return self._apply(op)
            return self.add(Given(value.type, (), self.operands.number(value)))
        return self.known[value]

    def _sizes(self, value: ir.Value, indices: Sequence[Linear]) -> list[Size]:
        """A dynamic dimension that is just one loop takes that loop's size, so that strides can be compared."""
        loops = {_unit(loop, len(self.sizes)): size for loop, size in enumerate(self.sizes)}
        return [
            loops[index] if size == ir.DYNAMIC and index in loops else self.operands.size_of(value, dim)
            for dim, (size, index) in enumerate(zip(shape_of(value), indices, strict=True))
        ]

    def element(self, value: ir.Value, indices: Sequence[Linear]) -> int:
        if not isinstance(value.type, ir.RankedTensorType):
            return self.scalar(value)
        base, at = _view(value, self._sizes(value, indices))
        if isinstance(fill := base.defining_op, linalg.Fill) and fill.value.type is value.type.element_type:
            return self.scalar(fill.value)
        if not isinstance(base.type, ir.RankedTensorType):
            return self.scalar(base)
        return self.add(Read(base.type.element_type, (), at.at(indices, len(self.sizes)), self.operands.number(base)))

    def _apply(self, op: ir.Operation) -> int:
        is_check = isinstance(op, cf.Assert)
        if not is_check and (op.definition.dialect not in (arith.dialect, math.dialect) or len(op.results) != 1):
            raise NoKernelError
        type_, location = (None, op.location) if is_check else (op.result_types[0], ir.UNKNOWN_LOCATION)
        operands, may_fail = tuple(map(self.scalar, op.operands)), is_check or isinstance(op, DIVISIONS)
        return self.add(Apply(type_, operands, op.definition, op.properties, location, may_fail))

    def body(self, op: linalg.Generic, loops: Sequence[Linear]) -> list[int]:
        """The steps that the op yields, where its loops have these indices. Arguments that are known stay so."""
        count = len(self.sizes)
        for argument, value, map_ in zip(op.body.arguments, op.operands, op.indexing_maps, strict=True):
            if argument.has_uses() and argument not in self.known:
                self.known[argument] = self.element(value, _indices(map_, loops, count))
        for inner in op.body.ops[:-1]:
            if isinstance(inner, linalg.Index):
                step = self.add(Count(ir.index, (), loops[inner.dim]))
            elif isinstance(inner, tensor.Extract):
                source = inner.operand(0)
                base, layout = _view(source, self.operands.sizes_of(source))
                if not isinstance(base.type, ir.RankedTensorType):
                    raise NoKernelError
                indices = tuple(map(self.scalar, inner.indices))
                step = self.add(Lookup(inner.result_types[0], indices, layout, self.operands.number(base)))
            else:
                step = self._apply(inner)
            self.known |= dict.fromkeys(inner.results, step)
        return [self.scalar(value) for value in op.yielded]

    def nest(self, parallel: int, accumulators: Sequence[Accumulator], written: Sequence[int]) -> Nest:
        """Where each result goes is yet to be chosen."""
        writes = tuple(Write(step, Linear.dense(self.sizes, ())) for step in written)
        return Nest(self.sizes, parallel, tuple(self.steps), tuple(accumulators), writes)


def _own_loops(map_: ir.AffineMap, value: ir.Value) -> list[int | None]:
    """The loop of each dimension that is longer than 1, if the map takes each element in turn."""
    loops = [None if size == 1 else loop for loop, size in zip(map_.dim_positions, shape_of(value), strict=True)]
    is_whole = all(loop is not None or size == 1 for loop, size in zip(loops, shape_of(value), strict=True))
    if not is_whole or not map_.is_projected_permutation(allow_zeros=True):
        raise NoKernelError
    return loops


def reads_each_once(use: ir.Use) -> bool:
    """Whether a structured op comes to each element of this operand exactly once."""
    op = use.owner
    assert isinstance(op, linalg.Structured)
    try:
        loops = _own_loops(op.indexing_maps[use.index], use.value)
    except NoKernelError:
        return False
    return all(size == 1 or loop in loops for loop, size in enumerate(op.static_loop_sizes))


def read_generic(op: linalg.Generic, epilogue: ir.Use | None, operands: Operands) -> tuple[Nest, list[Result]]:
    """The nest of `op`, and then of the elementwise op that has its only result as the input `epilogue`."""
    maps, static = op.indexing_maps[len(op.inputs) :], op.static_loop_sizes
    kept = [_own_loops(map_, result) for map_, result in zip(maps, op.results, strict=True)]
    parallel = [loop for loop in kept[0] if loop is not None]
    if any(set(loops) - {None} != set(parallel) for loops in kept):
        raise NoKernelError
    order = parallel + [loop for loop, size in enumerate(static) if loop not in parallel and size != 1]
    count, sources = len(order), op.loop_sources
    reader = Reader(operands, [operands.size_of(op.operand(sources[loop][0]), sources[loop][1]) for loop in order])
    places: dict[int | None, int] = {loop: place for place, loop in enumerate(order)}
    loops = [_unit(places.get(loop), count) for loop in range(len(static))]
    accumulators = []
    if count == len(parallel):
        written = reader.body(op, loops)
    else:
        initial, written = [], []
        for number, (output, map_) in enumerate(zip(op.outputs, maps, strict=True)):
            initial.append(reader.element(output, _indices(map_, loops, count)))
            written.append(reader.add(Carried(output.type.element_type, (), number)))
            reader.known[op.body.arguments[len(op.inputs) + number]] = written[-1]
        accumulators = list(map(Accumulator, initial, written, reader.body(op, loops)))
        if any(step.type is None for step in reader.steps):
            raise NoKernelError
    if epilogue is not None:
        last = epilogue.owner
        assert isinstance(last, linalg.Generic)
        pairs = zip(_own_loops(last.indexing_maps[epilogue.index], epilogue.value), kept[0], strict=True)
        places = {theirs: places[ours] for theirs, ours in pairs if ours is not None}
        reader.known[last.body.arguments[epilogue.index]] = written[0]
        written = reader.body(last, [_unit(places.get(loop), count) for loop in range(last.loop_count)])
        op, kept = last, [_own_loops(last.indexing_maps[use.index], use.value) for use in last.destinations]
    results = [Result(value, [places.get(loop) for loop in own]) for value, own in zip(op.results, kept, strict=True)]
    return reader.nest(len(parallel), accumulators, written), results


def _placed(reader: Reader, value: ir.Value, starts: Sequence[Size], sizes: Sequence[Size], elsewhere: int) -> int:
    """The step that gives an element of `value`, which lies at these indices of the loops, or else another step."""
    rank = len(sizes)
    indices = [Linear(starts[dim] * -1, _unit(dim, rank).strides) for dim in range(rank)]
    partial = [dim for dim in range(rank) if (starts[dim], sizes[dim]) != (0, reader.sizes[dim])]
    base, at = _view(value, sizes)
    if not partial or not isinstance(base.type, ir.RankedTensorType):
        raise NoKernelError
    guards = (*(reader.add(Count(ir.index, (), indices[dim])) for dim in partial), elsewhere)
    buffer, limits = reader.operands.number(base), tuple(sizes[dim] for dim in partial)
    return reader.add(Read(base.type.element_type, guards, at.at(indices, rank), buffer, limits))


def read_pad(op: tensor.Pad, operands: Operands) -> tuple[Nest, list[Result]]:
    body = op.region.entry
    filler = body.terminator.operand(0)
    if body.first is not body.last or filler.block is body:
        raise NoKernelError
    inner, rank = operands.sizes_of(op.source), len(op.static_low)
    low, high = ([operands.size(amount) for amount in side] for side in (op.mixed_low, op.mixed_high))
    reader = Reader(operands, [a + b + c for a, b, c in zip(low, inner, high, strict=True)])
    step = _placed(reader, op.source, low, inner, reader.scalar(filler))
    return reader.nest(rank, [], [step]), [Result(op.result, range(rank))]


def read_concat(op: tensor.Concat, operands: Operands) -> tuple[Nest, list[Result]]:
    element, sizes = op.result.type.element_type, operands.sizes_of(op.inputs[0])
    if len(op.inputs) > _MOST_PARTS or element not in SCALARS:
        raise NoKernelError
    lengths, before, after = (
        [operands.size_of(part, op.dim) for part in op.inputs],
        sizes[: op.dim],
        sizes[op.dim + 1 :],
    )
    reader, starts = Reader(operands, [*before, sum(lengths), *after]), list[Size]([0] * len(sizes))
    step = reader.scalar(operands.builder.value(arith.Constant.of(0, element)))
    for part, length in zip(op.inputs, lengths, strict=True):
        step = _placed(reader, part, starts, [*before, length, *after], step)
        starts[op.dim] += length
    return reader.nest(len(sizes), [], [step]), [Result(op.result, range(len(sizes)))]
