"""The kernel for any product. It goes through the result in blocks, whose factors stay in the caches."""

from dataclasses import dataclass
from typing import NamedTuple

import refold.extend as ir
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code, Int, byte_size
from refold.targets.schedule.lanes import Point
from refold.targets.schedule.nests import Kernel, Nest
from refold.targets.schedule.products.factors import Product
from refold.targets.schedule.products.tiles import Tile, TileFunction, finish_row, share_of_next, unrolled
from refold.targets.schedule.sizes import divides, estimate, product

_MOST_TILES = 32  # one above another in a block
_SUM_BYTES = 16 << 10  # of a block, which should stay in the first-level cache
_STREAMS = 16  # distant rows that a processor fetches ahead, side by side
_STREAM_BYTES = 2048  # of each, in one go
_FEWEST_ROWS = 24  # over which reading the panels again pays


class _Block(NamedTuple):
    """So many tiles down and across. Their sums go by slabs: so many iterations of the first reduction loop."""

    tiles: int
    panels: int
    slab: int | None = None


def even_share(total: int, most: int) -> int:
    """The size of the fewest equal parts."""
    return -(-total // -(-total // max(most, 1)))


@dataclass(frozen=True)
class Multiplication(Kernel):
    """Unless the packed factor is in place, its stride along the columns is that from one panel to the next."""

    scalar: int
    packed: int
    tile: Tile
    is_in_place: bool

    @property
    def name(self) -> str:
        return f"product{self.tile.rows}x{self.tile.width}_"

    @property
    def product(self) -> Product:
        return Product(self.nest, self.scalar, self.packed)

    def _matrix_bytes(self) -> int:
        """Of the factor that all rows read."""
        nest = self.nest
        return nest.points([nest.parallel - 1, *nest.reductions]) * byte_size(self.product.element(self.packed))

    def suits(self, part: Nest, processor: Processor) -> bool:
        rows, last = self.product.rows, self.nest.parallel - 1
        height = part.points(rows)
        if part.sizes[last] != self.nest.sizes[last]:
            return False
        wastes_little = -height % self.tile.rows * 12 <= height
        return height == self.nest.points(rows) or (
            height >= _FEWEST_ROWS and wastes_little and self._matrix_bytes() <= processor.cache_bytes
        )

    def _block(self, product_: Product, processor: Processor) -> _Block:
        nest, tile, size, room = product_.nest, self.tile, byte_size(product_.sum_type), processor.cache_bytes // 2
        length, inner, line = nest.sizes[nest.parallel], nest.points(nest.reductions[1:]), tile.width * size
        depth, panel_room, slab = nest.points(nest.reductions), processor.cache_bytes // 3, None
        if isinstance(length, int) and self._matrix_bytes() <= room:
            tiles, panels = 4, _SUM_BYTES // (4 * tile.rows * line)
        elif self.is_in_place:
            tiles, panels, slab = _MOST_TILES // 2, _STREAM_BYTES // line, max(1, _STREAMS // inner)
        elif not isinstance(length, int):
            tiles, panels, slab = _MOST_TILES, 1, max(1, panel_room // (inner * line))
        elif depth * line > panel_room and nest.points(product_.rows) > tile.rows:
            tiles, panels, slab = _MOST_TILES, 1, even_share(length, panel_room // (inner * line))
        else:
            left = min(room, processor.cache_bytes * 7 // 8 - 2 * depth * line)  # beside this panel and the next
            tiles = min(max(8, left // (tile.rows * (depth + tile.width) * size)), _MOST_TILES)
            panels = min(_SUM_BYTES // (tiles * tile.rows * line), 4)
        if isinstance(height := product(nest.sizes[loop] for loop in product_.rows), int):
            tiles = even_share(-(-height // tile.rows), tiles)
        return _Block(tiles, even_share(-(-estimate(nest.sizes[nest.parallel - 1]) // tile.width), panels), slab)

    def write(self, code: Code, processor: Processor) -> None:
        product_, tile = unrolled(self.product), self.tile
        nest, type_, block = product_.nest, product_.sum_type, self._block(product_, processor)
        sizes, last = [code.size(size) for size in nest.sizes], nest.parallel - 1
        heights = [sizes[loop] for loop in product_.rows]
        height, width, length = code.product(heights), sizes[last], sizes[nest.parallel]
        tall, wide, element = block.tiles * tile.rows, block.panels * tile.width, product_.element(self.packed)
        fetched, line = share_of_next(tile, element, block.tiles), tile.width * byte_size(element)
        pitch = wide + tile.lanes * (block.panels > 1)  # so that the rows fall into different sets of the cache
        sum_tile = TileFunction(code, product_, tile, pitch, None if self.is_in_place else fetched)
        sums, slab = code.scratch(type_, tall * pitch + tile.width), block.slab or length
        counts = [code.divide_up(height, tall), code.divide_up(width, wide)]
        with code.tasks([*(sizes[loop] for loop in product_.outer), *counts]) as (*outer, down, across):
            point = Point(code, nest).at(dict(zip(product_.outer, outer, strict=True)))
            top, left = code.multiply(down, tall), code.multiply(across, wide)
            rows, columns = code.least(tall, code.subtract(height, top)), code.least(wide, code.subtract(width, left))

            def row(number: Int) -> Point:
                """Those beyond the end repeat the last."""
                indices = code.split(code.least(code.add(top, number), code.add(height, -1)), heights)
                return point.at(dict(zip(product_.rows, indices, strict=True)))

            def address(factor: int, at: Point, indices: dict[int, Int]) -> ir.Value:
                read = product_.read(factor)
                position = code.position(read.at, {**at.indices, **indices})
                return code.address(code.operand(read.buffer), product_.element(factor), position)

            def sum_at(number: Int, column: Int) -> ir.Value:
                return code.address(sums, type_, code.add(code.multiply(number, pitch), column))

            with code.loop(0, code.greatest(length, 1), slab) as done, code.loop(0, columns, tile.width) as column:
                count, start = code.least(slab, code.subtract(length, done)), code.add(left, column)
                # A last panel that is in place moves left, so as to stay inside.
                place = (
                    code.least(start, code.add(width, -tile.width))
                    if self.is_in_place
                    else code.divide(start, tile.width)
                )
                panel = address(self.packed, point, {last: place, nest.parallel: done})
                steps = code.product([count, *sizes[nest.parallel + 1 :]])
                with code.loop(0, rows, tile.rows) as first:
                    starts = [
                        address(self.scalar, row(code.add(first, n)), {nest.parallel: done}) for n in range(tile.rows)
                    ]
                    share = code.least(code.multiply(code.divide(first, tile.rows), fetched), line)
                    ahead = code.address(panel, ir.i8, code.multiply(steps, code.add(line, share)))
                    sum_tile(starts, panel, sum_at(first, column), ahead, done, count)
            with code.loop(0, rows) as number:
                if self.is_in_place and not divides(tile.width, nest.sizes[last]):
                    whole, rest = point.whole_vectors(last, tile.width)
                    with code.loop(code.subtract(whole, left), columns, tile.lanes) as column:
                        moved = sum_at(number, code.add(column, code.subtract(tile.width, rest)))
                        code.store(code.load(moved, type_, tile.lanes), sum_at(number, column))
                finish_row(row(number), product_, last, left, wide, tile.lanes, sum_at(number, 0))
