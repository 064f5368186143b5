"""The kernel for 3 x 3 convolutions by Winograd's F(2 x 2, 3 x 3), which takes 16 multiplications for 36.

A patch is 4 x 4 points of the image, and gives 2 x 2 of the result. Its transform only adds and subtracts, and that of
the filter also halves, so small whole numbers stay exact. Between the transforms stand 16 products of matrices.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import arith
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code, Int, Values
from refold.targets.schedule.lanes import Point
from refold.targets.schedule.nests import Kernel, Nest, Read
from refold.targets.schedule.products.blocks import even_share
from refold.targets.schedule.products.factors import Product
from refold.targets.schedule.products.tiles import Tile, TileFunction, finish_row, share_of_next, unrolled
from refold.targets.schedule.sizes import Linear, Size, estimate

_FEWEST_CHANNELS, _MOST_CHANNELS = 16, 512  # for the transforms to pay; for a block of patches to fit on the stack
_MOST_BYTES = 1 << 20  # of those patches
_FEWEST_PATCHES = 32  # for which reading a larger filter pays
_FILTER = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]], np.float32)
_TERMS = 16
_BYTES = 4


class Window(NamedTuple):
    """The loops of a convolution, by their numbers."""

    batch: tuple[int, ...]
    y: int
    x: int
    feature: int
    channel: int
    dy: int
    dx: int

    def patches(self, nest: Nest) -> list[Size]:
        """Their number along each of the batch, y and x."""
        return [*(nest.sizes[n] for n in self.batch), *((nest.points([n]) + 1) // 2 for n in (self.y, self.x))]

    def patch_count(self, nest: Nest) -> int:
        """An estimate, if the batch is dynamic."""
        return prod(map(estimate, self.patches(nest)))


def window_of(product: Product) -> Window | None:
    """If the product is such a convolution in f32, and gains by the transforms."""
    nest, strides = product.nest, product.read(product.scalar).at.strides
    is_plain = all(product.source(n) == n and product.element(n) is ir.f32 for n in (product.scalar, product.packed))
    if not is_plain or len(nest.reductions) != 3 or len(product.columns) != 1:
        return None
    [feature], rows = product.columns, product.rows
    for channel, dy, dx in permutations(nest.reductions):
        for y, x in permutations(rows, 2):
            slides = nest.sizes[dy] == nest.sizes[dx] == 3 and (strides[dy], strides[dx]) == (strides[y], strides[x])
            window = Window(tuple(loop for loop in rows if loop not in (y, x)), y, x, feature, channel, dy, dx)
            is_static = all(isinstance(size, int) for n, size in enumerate(nest.sizes) if n not in window.batch)
            if slides and is_static and y < x and len(rows) + 1 == nest.parallel:
                channels, features = nest.points([channel]), nest.points([feature])
                is_wide = min(channels, features) >= _FEWEST_CHANNELS and channels <= _MOST_CHANNELS
                return window if is_wide and window.patch_count(nest) >= _FEWEST_PATCHES else None
    return None


def transformed_filter(filter_: NDArray[Any], width: int) -> NDArray[Any]:
    """From `[dy, dx, channel, feature]` to `[panel, term, channel, feature in the panel]`."""
    _, _, channels, features = filter_.shape
    terms = np.zeros((_TERMS, channels * -(-features // width), width), np.float32).reshape(4, 4, channels, -1)
    with np.errstate(all="ignore"):
        terms[..., :features] = np.einsum("iy,yjcf->ijcf", _FILTER, np.einsum("jx,yxcf->yjcf", _FILTER, filter_))
    return terms.reshape(_TERMS, channels, -1, width).transpose(2, 0, 1, 3)


def _of_image(a: ir.ValueLike, b: ir.ValueLike, c: ir.ValueLike, d: ir.ValueLike) -> list[ir.Expr]:
    return [arith.SubF(a, c), arith.AddF(b, c), arith.SubF(c, b), arith.SubF(b, d)]


def _to_result(a: ir.ValueLike, b: ir.ValueLike, c: ir.ValueLike, d: ir.ValueLike) -> list[ir.Expr]:
    return [arith.AddF(arith.AddF(a, b), c), arith.SubF(arith.SubF(b, c), d)]


def _both_ways(code: Code, transform: Callable[..., list[ir.Expr]], element: Callable[[int, int], ir.Value]) -> Values:
    """Transform the rows of a 4 x 4 matrix and then its columns. The result is in rows."""
    rows = [[*map(code, transform(*(element(i, j) for j in range(4))))] for i in range(4)]
    columns = [[*map(code, transform(*column))] for column in zip(*rows, strict=True)]
    return [value for row in zip(*columns, strict=True) for value in row]


@dataclass(frozen=True)
class Winograd(Kernel):
    """The packed factor is the transformed filter."""

    scalar: int
    packed: int
    tile: Tile
    window: Window

    @property
    def name(self) -> str:
        return f"winograd{self.tile.rows}x{self.tile.width}_"

    def suits(self, part: Nest, processor: Processor) -> bool:
        return False

    def write(self, code: Code, processor: Processor) -> None:
        nest, tile, window, f32 = self.nest, self.tile, self.window, ir.f32
        product, patches = Product(nest, self.scalar, self.packed), [*map(code.size, window.patches(nest))]
        count, channels, lanes = code.product(patches), nest.points([window.channel]), tile.lanes
        pitch = -(-channels // lanes) * lanes
        fitting = min(processor.cache_bytes // 2, _MOST_BYTES) // (_TERMS * pitch * _BYTES * tile.rows)
        tiles = even_share(-(-window.patch_count(nest) // tile.rows), min(max(fitting, 24 // tile.rows + 1), 8))
        tall, fetched, line = tiles * tile.rows, share_of_next(tile, f32, tiles), tile.width * _BYTES
        factors = tuple(Read(f32, (), Linear(0, (stride,)), 0) for stride in (1, tile.width))
        inner = unrolled(Product(Nest((channels,), 0, factors, (), ()), 0, 1))
        sum_tile = TileFunction(code, inner, tile, tile.width, fetched)
        # Each term is a matrix. The gaps put them into different sets of the cache.
        image, sums = (code.scratch(f32, _TERMS * (tall * width + _TERMS)) for width in (pitch, tile.width))
        square = code.scratch(f32, 4 * tile.width)

        def place(matrices: ir.Value, width: int, term: Int, patch: Int, column: Int) -> ir.Value:
            row = code.add(code.multiply(term, tall * width + _TERMS), code.multiply(patch, width))
            return code.address(matrices, f32, code.add(row, column))

        with code.tasks([code.divide_up(count, tall)]) as [block]:
            top = code.multiply(block, tall)
            rows = code.least(tall, code.subtract(count, top))

            def corner(patch: Int) -> tuple[Point, list[Int]]:
                """At an odd edge a patch moves inward. Also gives by how much, in y and x."""
                *batch, y, x = code.split(code.add(top, patch), patches)
                indices, moves = dict(zip(window.batch, batch, strict=True)), []
                for loop, index in (window.y, y), (window.x, x):
                    start, size = code.multiply(index, 2), nest.points([loop])
                    indices[loop] = code.least(start, size - 2) if size % 2 else start
                    moves.append(code.subtract(start, indices[loop]) if size % 2 else 0)
                return Point(code, nest).at(indices), moves

            with code.loop(0, rows) as patch:
                for run in corner(patch)[0].sweep(window.channel, 0, channels, lanes):
                    terms = _both_ways(code, _of_image, lambda i, j: run.at({window.dy: i, window.dx: j})[self.scalar])  # noqa: B023
                    for n, value in enumerate(terms):
                        code.store(value, place(image, pitch, n, patch, run.indices[window.channel]))
            with code.loop(0, nest.points([window.feature]), tile.width) as left:
                with code.loop(0, _TERMS) as term, code.loop(0, rows, tile.rows) as first:
                    position = code.multiply(
                        code.add(code.multiply(left, _TERMS), code.multiply(term, tile.width)), channels
                    )
                    panel = code.address(code.operand(product.read(self.packed).buffer), f32, position)
                    share = code.least(code.multiply(code.divide(first, tile.rows), fetched), line)
                    ahead = code.address(panel, ir.i8, code.multiply(channels, code.add(2 * line, share)))
                    numbers = [code.least(code.add(first, n), code.add(rows, -1)) for n in range(tile.rows)]
                    starts = [place(image, pitch, term, number, 0) for number in numbers]
                    sum_tile(starts, panel, place(sums, tile.width, term, first, 0), ahead, 0, inner.nest.points([0]))
                with code.loop(0, rows) as patch:
                    with code.loop(0, tile.width, lanes) as lane:
                        values = _both_ways(
                            code,
                            _to_result,
                            lambda i, j: code.load(place(sums, tile.width, 4 * i + j, patch, lane), f32, lanes),
                        )
                        for n, value in enumerate(values):
                            code.store(value, code.address(square, f32, code.add(lane, n * tile.width)))
                    point, moves = corner(patch)
                    with code.loop(moves[0], 2) as i, code.loop(moves[1], 2) as j:
                        indices = {n: code.add(point.indices[n], step) for n, step in ((window.y, i), (window.x, j))}
                        row = code.address(square, f32, code.multiply(code.add(code.multiply(i, 2), j), tile.width))
                        finish_row(point.at(indices), product, window.feature, left, tile.width, lanes, row)
