"""The part of a product that is in registers: its shape, and the function that sums it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import refold.extend as ir
from refold.dialects import arith, llvm
from refold.dialects.math.approximations import multiply_add
from refold.targets.machine import LINE, Processor
from refold.targets.schedule.code import Code, Int, Values, byte_size, lanes_of, widened
from refold.targets.schedule.lanes import Point
from refold.targets.schedule.products.factors import Product
from refold.targets.schedule.sizes import Linear

_MOST_ROWS, _MOST_ROWS_IN_NESTS = 9, 7  # each takes a register for its address
_IN_FLIGHT = 8  # multiply-adds that a core works on at once


@dataclass(frozen=True)
class Tile:
    rows: int
    vectors: int
    lanes: int

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    def cycles(self, height: int, width: int, depth: int) -> float:
        """An estimate for a product of these sizes, on a core that starts two multiply-adds in a cycle."""
        sums, loads = self.rows * self.vectors, self.rows + self.vectors
        step = (max(sums, _IN_FLIGHT) + (loads + self.vectors) / 4) / 2
        return -(-height // self.rows) * -(-width // self.width) * (depth * step + 2 * sums + 20)


def tiles_for(element: ir.Type, processor: Processor, loops: int = 1) -> list[Tile]:
    """Those that fit in the registers, with one step of both factors and the indices of so many reduction loops."""
    return [
        Tile(rows, vectors, processor.lanes(byte_size(element)))
        for rows in range(1, (_MOST_ROWS if loops == 1 else _MOST_ROWS_IN_NESTS) + 1)
        for vectors in range(1, 9 if rows < 4 else 5)
        if (rows + 1) * vectors < processor.registers
    ]


def unrolled(product: Product) -> Product:
    """With a few steps of a long last loop in a loop of their own, which will be written out."""
    nest, size = product.nest, product.nest.sizes[-1]
    if not isinstance(size, int) or len(nest.taps(nest.reductions[1:])[1]) > 1:
        return product
    return next((replace(product, nest=nest.cut(nest.reductions[-1], n)) for n in (4, 3, 2) if size % n == 0), product)


class TileFunction:
    """Sums one tile into rows of memory that are `pitch` elements apart.

    Each step also fetches `fetched` bytes of what a later call needs, if that is given.
    """

    def __init__(self, caller: Code, product: Product, tile: Tile, pitch: int, fetched: int | None) -> None:
        self.caller, self.product, self.tile, self.fetched = caller, product, tile, fetched
        self.code = code = caller.helper([llvm.ptr, llvm.ptr, llvm.ptr, ir.i64, ir.i64, *[llvm.ptr] * tile.rows])
        self.panel, sums, self.ahead, count, done, *self.rows = code.arguments
        nest, type_ = product.nest, product.sum_type
        places = [
            code.address(sums, type_, row * pitch + vector * tile.lanes)
            for row in range(tile.rows)
            for vector in range(tile.vectors)
        ]
        earlier = code.choose(
            code.is_below(0, done),
            lambda: [code.load(place, type_, tile.lanes) for place in places],
            lambda: [code.constant(-0.0 if isinstance(type_, ir.FloatType) else 0, type_, tile.lanes)] * len(places),
        )
        loops, taps = nest.taps(nest.reductions[1:])
        loops, sizes = [nest.parallel, *loops], [count, *(code.size(nest.sizes[loop]) for loop in loops)]
        # For short inner loops, one loop that divides its index keeps fewer values in registers than a nest does.
        is_flat = all(isinstance(size, int) for size in sizes[1:]) and nest.points(loops[-1:]) <= _IN_FLIGHT

        def body(at: list[Int], sums: Values) -> Values:
            indices = dict(zip(loops, code.split(at[0], sizes) if is_flat else at, strict=True))
            self._prefetch(indices, len(taps))
            panel = self._moved(product.packed, [self.panel], indices)
            # LLVM would give each row an address of its own, and then load far ahead to be rid of it.
            rows = self._moved(product.scalar, self.rows, indices, is_opaque=len(loops) > 1)
            for tap in taps:
                [line] = self._moved(product.packed, panel, tap)
                sums = self._step(self._moved(product.scalar, rows, tap), line, sums)
            return sums

        ends = [code.product(sizes)] if is_flat else sizes
        for place, total in zip(places, code.fold([(end, 1) for end in ends], earlier, body), strict=True):
            code.store(total, place)

    def __call__(self, rows: Values, panel: ir.Value, sums: ir.Value, ahead: ir.Value, done: Int, count: Int) -> None:
        """Take `count` iterations of the first reduction loop. The sums start anew if none are `done`."""
        self.caller.call(self.code.function.sym_name, self.caller.table, [panel, sums, ahead, count, done, *rows])

    def _prefetch(self, indices: dict[int, Int], steps: int) -> None:
        code, nest = self.code, self.product.nest
        if self.fetched is not None:
            distance = code.multiply(code.position(Linear.dense(nest.sizes, nest.reductions), indices), self.fetched)
            for line in range(0, steps * self.fetched, LINE):
                code.prefetch(code.address(self.ahead, ir.i8, code.add(distance, line)))

    def _moved(self, factor: int, starts: Values, indices: Mapping[int, Int], *, is_opaque: bool = False) -> Values:
        code, element = self.code, self.product.element(factor)
        distance = code.position(Linear(0, self.product.read(factor).at.strides), indices)
        distance = code.opaque(distance) if is_opaque else distance
        return [code.address(start, element, distance) for start in starts]

    def _converted(self, factor: int, loaded: ir.Value) -> ir.Value:
        code, type_ = self.code, self.product.sum_type
        value = Point(code, self.product.nest).at({}, {self.product.source(factor): loaded})[factor]
        is_wide = ir.element_type(value.type) is type_
        return value if is_wide else code(arith.ExtF(value, widened(type_, lanes_of(value))))

    def _step(self, rows: Values, line: ir.Value, sums: Values) -> Values:
        code, product, lanes = self.code, self.product, self.tile.lanes
        element = product.element(product.packed)
        addresses = [code.address(line, element, n * lanes) for n in range(self.tile.vectors)]
        vectors = [self._converted(product.packed, code.load(address, element, lanes)) for address in addresses]
        old, new = iter(sums), []
        for address in rows:
            loaded = code.load(address, product.element(product.scalar), None)
            scalar = self._converted(product.scalar, code.spread(loaded, lanes))
            if isinstance(product.sum_type, ir.FloatType):
                new += [code(multiply_add(scalar, vector, next(old))) for vector in vectors]
            else:
                new += [code(arith.AddI(arith.MulI(scalar, vector), next(old))) for vector in vectors]
        return new


def share_of_next(tile: Tile, element: ir.Type, tiles: int) -> int:
    """The bytes of the next panel that each step of a tile fetches, so that the first few of so many fetch it all."""
    return min(LINE, -(-tile.width * byte_size(element) // min(tiles, 8)))


def finish_row(row: Point, product: Product, loop: int, start: Int, length: int, lanes: int, sums: ir.Value) -> None:
    """Add the first values to the sums at that address, and run what follows the product."""
    code, nest, type_ = row.code, product.nest, product.sum_type
    [accumulator] = nest.accumulators
    row.hoist([accumulator.initial, *(write.step for write in nest.writes)])
    for point in row.sweep(loop, start, length, lanes):
        total = code.load(code.address(sums, type_, code.subtract(point.indices[loop], start)), type_, lanes)
        first = code.spread(point[accumulator.initial], lanes)
        if first.type is not total.type:
            total = code(arith.TruncF(arith.AddF(arith.ExtF(first, total.type), total), first.type))
        else:
            total = code(arith.AddF(first, total) if isinstance(type_, ir.FloatType) else arith.AddI(first, total))
        point.at({}, {accumulator.current: total}).finish()
