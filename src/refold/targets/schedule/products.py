"""The kernel for sums of products: matrix products and convolutions, whatever their loops and layouts.

One factor is packed in panels, a few vectors wide. A tile of the result stays in registers, while each step of the sum
multiplies one row of a panel by a few elements of the other factor, which are read where they are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.math.approximations import multiply_add
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code, Int, Values, byte_size, lanes_of, widened
from refold.targets.schedule.lanes import Point
from refold.targets.schedule.loops import combiner
from refold.targets.schedule.nests import Apply, Nest, Read, by_falling_stride
from refold.targets.schedule.sizes import Linear, estimate, product

_SUMS_OF_PRODUCTS = {"arith.addf": "arith.mulf", "arith.addi": "arith.muli"}
_MOST_ROWS = 12  # each takes a register for its address
_IN_FLIGHT = 8  # multiply-adds that a core works on at once
_DEEP_BLOCK = 32  # tiles whose unfinished sums wait on the stack
_LINE = 64  # bytes


@dataclass(frozen=True)
class Product:
    """A nest that sums `scalar * packed`. Each is a step that converts one read, or is one."""

    nest: Nest
    scalar: int
    packed: int

    def source(self, factor: int) -> int:
        return self.nest.needed_for([factor])[0]

    def read(self, factor: int) -> Read:
        step = self.nest.steps[self.source(factor)]
        assert isinstance(step, Read)
        return step

    def _only_in(self, factor: int, other: int) -> list[int]:
        loops = self.nest.dependences[factor] - self.nest.dependences[other]
        return [loop for loop in range(self.nest.parallel) if loop in loops]

    @property
    def rows(self) -> list[int]:
        return self._only_in(self.scalar, self.packed)

    @property
    def columns(self) -> list[int]:
        return self._only_in(self.packed, self.scalar)

    @property
    def outer(self) -> list[int]:
        """The loops around a whole product of matrices, whose columns are the last parallel loop."""
        return [loop for loop in range(self.nest.parallel - 1) if loop not in self.rows]

    @property
    def order(self) -> list[int]:
        """The best order for the loops, and so for the dimensions of the result."""
        inner = [*self.rows, *self.columns]
        sums = sorted(self.nest.reductions, key=by_falling_stride(self.read(self.scalar).at))
        return [*(loop for loop in range(self.nest.parallel) if loop not in inner), *inner, *sums]

    @property
    def sum_type(self) -> ir.Type:
        type_ = self.nest.steps[self.scalar].type
        assert type_ is not None
        return ir.f32 if type_ in (ir.f16, ir.bf16) else type_

    def reading(self, buffer: int, at: Linear) -> Self:
        """With the packed factor read from there."""
        steps = list(self.nest.steps)
        steps[self.source(self.packed)] = replace(self.read(self.packed), buffer=buffer, at=at)
        return replace(self, nest=replace(self.nest, steps=tuple(steps)))


def as_products(nest: Nest) -> Iterator[Product]:
    """The ways to see a nest as a product."""
    found = combiner(nest, nest.accumulators[0]) if len(nest.accumulators) == 1 else None
    if (
        not nest.reductions
        or found is None
        or not isinstance(term := nest.steps[found[1]], Apply)
        or term.type is ir.i1
    ):
        return
    if term.definition.name != _SUMS_OF_PRODUCTS.get(found[0].definition.name):
        return
    for factor in term.operands:
        first, *conversions = (nest.steps[number] for number in nest.needed_for([factor]))
        if not isinstance(first, Read) or any(not isinstance(s, Apply) or len(s.operands) != 1 for s in conversions):
            return
    for scalar, packed in (term.operands, term.operands[::-1]):
        if (candidate := Product(nest, scalar, packed)).columns:
            yield candidate


@dataclass(frozen=True)
class Tile:
    """The part of the result that is in registers."""

    rows: int
    vectors: int
    lanes: int

    @property
    def width(self) -> int:
        return self.vectors * self.lanes


def choose_tile(product_: Product, processor: Processor) -> Tile:
    """The one that covers the result in the fewest cycles."""
    nest, size = product_.nest, byte_size(product_.sum_type)
    height, width = nest.points(product_.rows), estimate(nest.sizes[nest.parallel - 1])
    lanes = processor.lanes(size)

    def cost(tile: Tile) -> float:
        step = max(tile.rows * tile.vectors, _IN_FLIGHT) + (tile.rows + 2 * tile.vectors) / 4
        return -(-height // tile.rows) * -(-width // tile.width) * step

    # Short inner loops are started so often that their addresses must all stay in registers too.
    is_choppy = len(nest.reductions) > 1 and estimate(nest.sizes[-1]) < _IN_FLIGHT
    most_rows = _MOST_ROWS // 2 if is_choppy else _MOST_ROWS
    tiles = [Tile(rows, vectors, lanes) for rows in range(1, most_rows + 1) for vectors in range(1, 5)]
    return min((tile for tile in tiles if (tile.rows + 1) * tile.vectors < processor.registers), key=cost)


class _Slab(NamedTuple):
    """The rows of a panel for `length` iterations of the first reduction loop, from `start` on."""

    address: ir.Value
    start: Int
    length: Int


def _sums(
    code: Code, product_: Product, tile: Tile, rows: list[Point], slab: _Slab, ahead: Int, sums: Values
) -> Values:
    """Add to the tile's vectors, row by row. On the way, fetch the lines from `ahead` bytes after the slab's start."""
    nest, type_, panel = product_.nest, product_.sum_type, slab.address
    scalar, packed = product_.read(product_.scalar), product_.read(product_.packed)
    assert scalar.type is not None
    assert packed.type is not None
    scalar_type, packed_type = scalar.type, packed.type
    starts = [
        code.address(
            code.operand(scalar.buffer), scalar_type, code.position(scalar.at, {**r.indices, nest.parallel: slab.start})
        )
        for r in rows
    ]
    depths = Linear.dense(nest.sizes, nest.reductions)

    def factor(step: int, loaded: ir.Value) -> ir.Value:
        value = Point(code, nest).at({}, {product_.source(step): loaded})[step]
        return (
            value if ir.element_type(value.type) is type_ else code(arith.ExtF(value, widened(type_, lanes_of(value))))
        )

    def body(at: list[Int], sums: Values) -> Values:
        indices = dict(zip(nest.reductions, at, strict=True))
        depth, distance = code.position(depths, indices), code.position(Linear(0, scalar.at.strides), indices)
        line = code.address(panel, packed_type, code.multiply(depth, tile.width))
        code.prefetch(code.address(panel, ir.i8, code.add(ahead, code.multiply(depth, _fetched(product_, tile)))))
        addresses = [code.address(line, packed_type, n * tile.lanes) for n in range(tile.vectors)]
        vectors = [factor(product_.packed, code.load(address, packed_type, tile.lanes)) for address in addresses]
        old, new = iter(sums), []
        for start in starts:
            element = code.spread(code.load(code.address(start, scalar_type, distance), scalar_type, None), tile.lanes)
            element = factor(product_.scalar, element)
            for each in vectors:
                is_float = isinstance(type_, ir.FloatType)
                new.append(
                    code(
                        multiply_add(element, each, next(old))
                        if is_float
                        else arith.AddI(arith.MulI(element, each), next(old))
                    )
                )
        return new

    return code.fold(
        [(slab.length, 1), *((code.size(size), 1) for size in nest.sizes[nest.parallel + 1 :])], sums, body
    )


def _fetched(product_: Product, tile: Tile) -> int:
    """The bytes of the next panel that each step of a tile fetches, so that a few tiles fetch it all."""
    tiles = -(-product_.nest.points(product_.rows) // tile.rows)
    return min(_LINE, -(-tile.width * byte_size(product_.read(product_.packed).type or ir.i8) // min(tiles, 8)))


def _finish_row(row: Point, product_: Product, tile: Tile, column: Int, sums: ir.Value) -> None:
    """Add the first values to the sums at that address, and run what follows the product."""
    code, nest, type_ = row.code, product_.nest, product_.sum_type
    [accumulator], loop = nest.accumulators, nest.parallel - 1
    row.hoist([accumulator.initial, *(write.step for write in nest.writes)])
    with code.loop(0, code.least(tile.width, code.subtract(code.size(nest.sizes[loop]), column)), tile.lanes) as lane:
        point = row.along(loop, code.add(column, lane), tile.lanes)
        total, first = code.load(code.address(sums, type_, lane), type_, tile.lanes), point[accumulator.initial]
        first = code.spread(first, tile.lanes)
        if first.type is not total.type:
            total = code(arith.TruncF(arith.AddF(arith.ExtF(first, total.type), total), first.type))
        else:
            total = code(arith.AddF(first, total) if isinstance(type_, ir.FloatType) else arith.AddI(first, total))
        point.at({}, {accumulator.current: total}).finish()


def _blocking(product_: Product, tile: Tile, processor: Processor) -> tuple[int, int | None]:
    """The rows that stay in the cache while the panels pass by; and the length of a slab, if a panel does not fit."""
    nest, size, room = product_.nest, byte_size(product_.sum_type), processor.cache_bytes // 3
    depth, length = nest.points(nest.reductions), nest.sizes[nest.parallel]
    slabs = -(-depth * tile.width * size // room)
    is_deep = not isinstance(length, int) or (slabs > 1 and nest.points(product_.rows) > tile.rows)
    fitting = _DEEP_BLOCK if is_deep else max(8, room // (tile.rows * (depth + tile.width) * size))
    if isinstance(height := product(nest.sizes[loop] for loop in product_.rows), int):
        tiles = -(-height // tile.rows)
        fitting = -(-tiles // -(-tiles // fitting))  # blocks of equal size
    if not isinstance(length, int):
        return fitting * tile.rows, max(1, room // (nest.points(nest.reductions[1:]) * tile.width * size))
    return fitting * tile.rows, -(-length // slabs) if is_deep else None


def write_product(code: Code, product_: Product, tile: Tile, processor: Processor) -> None:
    """The packed factor is read from its panels: its stride along the columns is that from one panel to the next."""
    nest, type_, packed = product_.nest, product_.sum_type, product_.read(product_.packed)
    assert packed.type is not None
    element, line = packed.type, tile.width * byte_size(packed.type)
    sizes, last = [code.size(size) for size in nest.sizes], nest.parallel - 1
    heights = [sizes[loop] for loop in product_.rows]
    height, length, (block, step) = code.product(heights), sizes[nest.parallel], _blocking(product_, tile, processor)
    spilled = code.scratch(type_, (block if step else tile.rows) * tile.width)
    zero = code.constant(-0.0 if isinstance(type_, ir.FloatType) else 0, type_, tile.lanes)
    counts = [code.divide_up(height, block), code.divide_up(sizes[last], tile.width)]
    with code.tasks([*(sizes[loop] for loop in product_.outer), *counts]) as (*outer, block_number, panel):
        point = Point(code, nest).at(dict(zip(product_.outer, outer, strict=True)))
        top = code.multiply(block_number, block)
        bottom = code.least(code.add(top, block), height)

        def row(number: Int) -> Point:
            return point.at(dict(zip(product_.rows, code.split(number, heights), strict=True)))

        def multiply(first: Int, start: Int, count: Int, sums: ir.Value) -> None:
            """The tile from row `first` on, by one slab. Rows beyond the end repeat the last, and are not written."""
            rows = [row(code.least(code.add(first, n), code.add(height, -1))) for n in range(tile.rows)]
            position = code.position(packed.at, {**point.indices, last: panel, nest.parallel: start})
            slab = _Slab(code.address(code.operand(packed.buffer), element, position), start, count)
            fetched = code.multiply(code.divide(code.subtract(first, top), tile.rows), _fetched(product_, tile))
            ahead = code.product([count, *sizes[nest.parallel + 1 :], code.add(line, code.least(fetched, line))])
            places = [code.address(sums, type_, n * tile.lanes) for n in range(tile.rows * tile.vectors)]
            earlier = [code.load(place, type_, tile.lanes) if step else zero for place in places]
            for place, vector in zip(places, _sums(code, product_, tile, rows, slab, ahead, earlier), strict=True):
                code.store(vector, place)

        def finish(first: Int, count: Int) -> None:
            with code.loop(0, count) as n:
                sums = code.address(spilled, type_, code.multiply(n, tile.width))
                _finish_row(row(code.add(first, n)), product_, tile, code.multiply(panel, tile.width), sums)

        if step is None:
            with code.loop(top, bottom, tile.rows) as first:
                multiply(first, 0, length, spilled)
                finish(first, code.least(tile.rows, code.subtract(height, first)))
            return
        with code.loop(0, block * tile.width, tile.lanes) as place:
            code.store(zero, code.address(spilled, type_, place))
        with code.loop(0, length, step) as start, code.loop(top, bottom, tile.rows) as first:
            sums = code.address(spilled, type_, code.multiply(code.subtract(first, top), tile.width))
            multiply(first, start, code.least(step, code.subtract(length, start)), sums)
        finish(top, code.subtract(bottom, top))
