"""Choosing how to compute a product, and laying out its factors for that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import refold.extend as ir
from refold.targets.machine import LINE, Processor
from refold.targets.schedule.code import byte_size
from refold.targets.schedule.layouts import Copy, Panels, derived_constant, is_stored
from refold.targets.schedule.nests import Kernel, Nest
from refold.targets.schedule.products.blocks import Multiplication
from refold.targets.schedule.products.factors import Product, as_products
from refold.targets.schedule.products.tiles import Tile, tiles_for
from refold.targets.schedule.products.winograd import Window, Winograd, transformed_filter, window_of
from refold.targets.schedule.reading import Operands
from refold.targets.schedule.sizes import Linear, estimate

Make = Callable[[Copy | Panels], int]
"""Gives the number of the operand that has the copy."""

_PLAIN_STEP = 2.5  # cycles, for a vector
_COPYING, _COPYING_ACROSS, _COPYING_FROM_AFAR = 0.4, 1.2, 0.6  # cycles, for an element
_IN_PLACE_FROM_AFAR = 1.25  # times as long
_FIRST_CACHE = 32 << 10


class Choice(NamedTuple):
    cycles: float
    product: Product
    layout: Sequence[int]
    """The loops, as the dimensions of the results have them."""
    tile: Tile
    is_in_place: bool = False
    window: Window | None = None


def _copying(product: Product, factor: int, along: int, operands: Operands, processor: Processor) -> float:
    """The cycles that a copy of a factor takes, whose last dimension is that loop."""
    nest, read = product.nest, product.read(factor)
    if is_stored(operands.values[read.buffer]):
        return 0
    count = nest.points(nest.dependences[factor])
    is_far = count // nest.points(product.outer) * byte_size(product.element(factor)) > processor.cache_bytes
    return count * ((_COPYING if read.at.strides[along] == 1 else _COPYING_ACROSS) + _COPYING_FROM_AFAR * is_far)


def _is_read_across(product: Product) -> bool:
    """Whether each step of a long sum reads the scalar factor far from the last."""
    nest, stride = product.nest, estimate(product.read(product.scalar).at.strides[-1])
    is_far = stride * byte_size(product.element(product.scalar)) >= 4 * LINE
    return is_far and len(nest.reductions) == 1 and nest.points(nest.reductions) >= 128


def _choices(given: Product, layout: Sequence[int], operands: Operands, processor: Processor) -> Iterator[Choice]:
    product = replace(given, nest=given.nest.writing_in(layout).reordered(given.order))
    nest, read, last = product.nest, product.read(product.packed), product.nest.parallel - 1
    height, width, depth = nest.points(product.rows), nest.points([last]), nest.points(nest.reductions)
    repeats, tiles = nest.points(product.outer), tiles_for(product.sum_type, processor, len(nest.reductions))
    if height == 1 and len(nest.reductions) > 1:  # a depthwise convolution, which has nothing to reuse
        return
    start, end = nest.reach(read.at)
    is_near = min(width * depth, end - start) * byte_size(product.element(product.packed)) <= _FIRST_CACHE
    packing = _copying(product, product.packed, last, operands, processor)
    turning = _copying(product, product.scalar, -1, operands, processor) * _is_read_across(product)
    for tile in tiles:
        cycles = repeats * tile.cycles(height, width, depth) + turning
        yield Choice(cycles + packing, given, layout, tile)
        if packing and read.at.strides[last] == 1 and nest.sizes[last] == width >= tile.width:
            yield Choice(cycles * (1 if is_near else _IN_PLACE_FROM_AFAR), given, layout, tile, is_in_place=True)


def best_product(nest: Nest, operands: Operands, wanted: Sequence[int] | None, processor: Processor) -> Choice | None:
    """The one that takes the fewest cycles, unless plain vector loops take fewer. A `wanted` layout may cost a copy."""
    choices = []
    for product in as_products(nest):
        layout, filter_ = product.order[: nest.parallel], operands.values[product.read(product.packed).buffer]
        layout = list(wanted) if wanted and wanted[-1] == layout[-1] else layout
        if (window := window_of(product)) and is_stored(filter_):
            sizes = window.patch_count(nest), nest.points([window.feature]), nest.points([window.channel])
            tile = min(tiles_for(ir.f32, processor), key=lambda tile: tile.cycles(*sizes))
            return Choice(0, product, layout, tile, window=window)
        is_turned = layout != (wanted or [*nest.parallel_loops])
        turning = is_turned * nest.points(nest.parallel_loops) * (_COPYING_ACROSS if wanted else 0.01)
        choices += [
            each._replace(cycles=each.cycles + turning) for each in _choices(product, layout, operands, processor)
        ]
    best = min(choices, key=lambda choice: choice.cycles, default=None)
    return best if best is not None and best.cycles < nest.points() * _PLAIN_STEP / processor.lanes(4) else None


def _winograd(product: Product, tile: Tile, window: Window, operands: Operands, make: Make) -> Kernel:
    nest, image, filter_ = product.nest, product.read(product.scalar), product.read(product.packed)
    array = Copy.of(filter_, nest.sizes, [window.dy, window.dx, window.channel, window.feature], operands).array()
    assert array is not None
    shape = -(-nest.points([window.feature]) // tile.width), 16, nest.points([window.channel]), tile.width
    terms = derived_constant(shape, ir.f32, lambda: transformed_filter(array().view(np.float32), tile.width))
    nest = nest.reading(product.packed, operands.number(operands.builder.value(terms)), filter_.at)
    if image.at.strides[window.channel] != 1:
        loops = [*window.batch, window.y, window.x, window.channel]
        sizes = [size + 2 * (loop in (window.y, window.x)) for loop, size in enumerate(nest.sizes)]
        strides = list(Linear.dense(sizes, loops).strides)
        strides[window.dy], strides[window.dx] = strides[window.y], strides[window.x]
        nest = nest.reading(product.scalar, make(Copy.of(image, sizes, loops, operands)), Linear(0, tuple(strides)))
    return Winograd(nest, product.scalar, product.packed, tile, window)


def product_kernel(choice: Choice, nest: Nest, operands: Operands, make: Make) -> Kernel:
    """`nest` is that of the choice, with its writes."""
    product, tile = replace(choice.product, nest=nest), choice.tile
    if choice.window:
        return _winograd(product, tile, choice.window, operands, make)
    product = replace(product, nest=(nest := nest.reordered(product.order)))
    if _is_read_across(product) and nest.points([nest.parallel - 1]) >= 8 * tile.width:  # then a copy pays
        loops = sorted(nest.dependences[product.scalar])
        copy = Copy.of(product.read(product.scalar), nest.sizes, loops, operands)
        nest = nest.reading(product.source(product.scalar), make(copy), Linear.dense(nest.sizes, loops))
    if not choice.is_in_place:
        read, last = product.read(product.packed), nest.parallel - 1
        loops = [*(loop for loop in product.outer if read.at.strides[loop] != 0), last, *nest.reductions]
        panels = Panels(Copy.of(read, nest.sizes, loops, operands), loops.index(last), tile.width)
        strides = dict(zip(loops, Linear.dense(panels.sizes, range(len(panels.sizes))).strides, strict=False))
        at = Linear(0, tuple(strides.get(loop, 0) for loop in range(len(nest.sizes))))
        nest = nest.reading(product.source(product.packed), make(panels), at).reordered(range(len(nest.sizes)))
    return Multiplication(nest, product.scalar, product.packed, tile, choice.is_in_place)
