"""Tiling and interchange, which run the iterations of a perfect nest in another order."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import prod

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.building import new_loop
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import If, Yield
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Store
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.dialects.affine.transforms.bounds import (
    constant_trip_count,
    require_box,
    set_bounds,
    shift_by,
    trip_count_divisor,
)
from refold.dialects.affine.transforms.strips import IrregularError, hull, strip_of
from refold.dialects.common.loop_bodies import move_body

_COUNTER = ir.AffineMap.identity(1)
_NONE = ir.Distances([])


def _require_order(nest: Sequence[For], reversal: ir.Distances, action: str, aliasing: ir.Aliasing | None) -> None:
    """Refuse if there is a dependence between iterations at a distance in `reversal`."""
    if not any(loop.induction_variables[0].has_uses() for loop in nest):  # one iteration is like any other
        return
    aliasing = aliasing or ir.Aliasing(nest[0])
    accesses, reversal = accesses_in(nest[0], aliasing), ir.Distances.forward(range(len(nest))) & reversal

    def reversed_at(source: ir.MemoryAccess, target: ir.MemoryAccess) -> ir.Distances:
        return _NONE if _store_the_same(source.op, target.op, nest[0]) else reversal

    if dependence := ir.find_dependence(accesses, accesses, aliasing, reversed_at):
        raise dependence.forbids(nest[0], action)


def _store_the_same(first: ir.Operation, second: ir.Operation, loop: For) -> bool:
    """Whether both put one value, which `loop` does not change, in one buffer. Then their order does not matter."""
    if not isinstance(first, Store) or not isinstance(second, Store):
        return False
    return first.operands[:2] == second.operands[:2] and not any(
        loop.region.contains(v.region) for v in first.operands[:2]
    )


def interchange(
    nest: Sequence[For], order: Sequence[int], rw: ir.Rewriter, aliasing: ir.Aliasing | None = None
) -> list[For]:
    """Reorder a perfect nest so that `nest[order[0]]` is outermost, and return the loops in their new order."""
    require_box(list(nest), "interchanged")
    if sorted(order) != list(range(len(nest))):
        raise nest[0].error(f"cannot be interchanged: {list(order)} is not a permutation of {len(nest)} loops")
    _require_order(nest, ir.Distances.forward(order, -1), "interchanged", aliasing)
    loops, body, block, following = (
        [nest[depth] for depth in order],
        nest[-1].body.ops[:-1],
        nest[0].parent,
        nest[0].next,
    )
    for loop in nest[1:]:
        rw.move(loop, block, following)
    for op in body if loops[-1] is not nest[-1] else ():
        rw.move_before(op, loops[-1].body.terminator)
    for outer, inner in pairwise(loops):
        rw.move_before(inner, outer.body.terminator)
    return loops


def tile(nest: Sequence[For], sizes: Sequence[int], rw: ir.Rewriter, aliasing: ir.Aliasing | None = None) -> list[For]:
    """Replace a perfect nest with loops over tiles of `sizes` iterations, around loops within a tile. Returns all."""
    require_box(list(nest), "tiled")
    if len(sizes) != len(nest) or not all(
        0 < size * loop.step < 1 << 62 for size, loop in zip(sizes, nest, strict=True)
    ):
        raise nest[0].error(f"cannot be tiled by {list(sizes)}: each loop needs a size from 1 to 2**62 over its step")
    has_tiles = tuple((loop.trip_count() or size + 1) > size for loop, size in zip(nest, sizes, strict=True))
    if (overtaken := _overtaking(tuple(loop.step for loop in nest), tuple(sizes), has_tiles)).boxes:
        _require_order(nest, overtaken, "tiled", aliasing)
    location, pairs = nest[0].location, list(zip(nest, sizes, strict=True))
    loops = [new_loop(loop.lower_bound, loop.upper_bound, loop.step * size, location) for loop, size in pairs]
    for (loop, size), tiles in zip(pairs, loops[:], strict=True):
        start = AppliedMap(_COUNTER, tiles.induction_variables)
        loops.append(new_loop(start, _end_of_tile(loop, size, start), loop.step, location))
    rw.position_before(nest[0])
    for loop in loops:
        rw.position_at_start(rw.insert(loop).body)
    for old, new in zip(nest, loops[len(nest) :], strict=True):
        rw.replace_uses(old.induction_variables[0], new.induction_variables[0])
    move_body(nest[-1].body, loops[-1].body, (), rw)
    rw.erase(nest[0])
    return loops


@lru_cache(maxsize=256)
def _overtaking(steps: tuple[int, ...], sizes: tuple[int, ...], has_tiles: tuple[bool, ...]) -> ir.Distances:
    """When a later iteration may be in an earlier tile: a counter goes back, after one has moved within its tile."""
    found, same_tiles, has_moved = _NONE, ir.Distances.zero([]), False
    for depth, (step, size) in enumerate(zip(steps, sizes, strict=True)):
        if has_moved and has_tiles[depth]:
            found |= same_tiles & ir.Distances.between(depth, most=-1)
        same_tiles &= ir.Distances.between(depth, -(size - 1) * step, (size - 1) * step)
        has_moved = has_moved or size > 1
    return found


def _end_of_tile(loop: For, size: int, start: AppliedMap) -> AppliedMap:
    count = constant_trip_count(loop)
    if count is not None and count < size:
        return AppliedMap(shift_by(count * loop.step), start.operands)
    if trip_count_divisor(loop) % size == 0:
        return AppliedMap(shift_by(size * loop.step), start.operands)
    upper, end = loop.upper_bound.with_inputs_of(AppliedMap(shift_by(size * loop.step), start.operands))
    return upper.with_results(end + upper.map.results)


def separate_full_tiles(points: Sequence[For], rw: ir.Rewriter) -> None:
    """Given the loops within a tile, as `tile` makes them, run whole tiles in a copy whose bounds have no `min`."""
    room = AppliedMap(ir.AffineMap(0, 0, ()), [])
    for loop in points:
        room, (whole, *limits) = room.with_inputs_of(loop.upper_bound)
        room = room.with_results([*room.map.results, *(limit - whole for limit in limits)])
    if not room.map.results:
        return
    room, location = compose(room), points[0].location
    condition = ir.IntegerSet(
        room.map.num_dims, room.map.num_symbols, room.map.results, (False,) * len(room.map.results)
    )
    full, partial = ir.Block(), ir.Block()
    for block in full, partial:
        block.append(Yield().at(location))
    rw.position_before(points[0])
    rw.insert(If(condition, room.operands, [], ir.Region(full), ir.Region(partial)).at(location))
    rw.position_at_start(full)
    copies = [op for op in rw.insert(ir.clone(points[0])).walk() if isinstance(op, For)][: len(points)]
    for copy in copies:
        set_bounds(copy, rw, upper=copy.upper_bound.with_results(copy.upper_bound_map.results[:1]).canonical())
    rw.move_before(points[0], partial.terminator)


def sizes_for_cache(nest: Sequence[For], cache_bytes: int, aliasing: ir.Aliasing) -> list[int]:
    """Tile sizes that shrink the buffers of the nest to the cache, and that divide the trip counts."""
    footprint = _footprint(accesses_in(nest[0], aliasing))
    if footprint is None:
        sizes = [4] * len(nest)
    else:
        excess = -(-footprint // max(cache_bytes, 1))
        sizes = [max(1, int(excess ** (1 / len(nest))))] * (len(nest) - 1)
        sizes.append(max(1, excess // prod(sizes)))
    for depth, loop in enumerate(nest):
        if count := constant_trip_count(loop):
            size = min(sizes[depth], count // 2) if count > 1 else sizes[depth]
            sizes[depth] = next(divisor for divisor in range(min(size, 1 << 16), 0, -1) if count % divisor == 0)
    return sizes


def _extents(accesses: Sequence[ir.MemoryAccess]) -> Sequence[int | None]:
    try:
        axes = range(len(accesses[0].element))
        strips = [hull([strip_of(each.element[axis].sum, each.counters) for each in accesses]) for axis in axes]
        return [None if strip is None else strip.size for strip in strips]
    except IrregularError:
        return ir.touched_extents(accesses)


def _footprint(accesses: Sequence[ir.MemoryAccess]) -> int | None:
    """The bytes in the boxes around what is touched of each buffer."""
    total = 0
    for buffer in {access.buffer: None for access in accesses if access.element}:
        assert buffer is not None and isinstance(buffer.type, ir.MemRefType)
        extents = _extents([access for access in accesses if access.element and access.buffer is buffer])
        shape = [size if extent is None else extent for extent, size in zip(extents, buffer.type.shape, strict=True)]
        element = buffer.type.element_type
        scalar, lanes = (
            (element.element_type, element.element_count) if isinstance(element, ir.VectorType) else (element, 1)
        )
        if ir.DYNAMIC in shape or not ir.is_numeric(scalar):
            return None
        total += prod(shape) * lanes * ir.element_size(scalar)
    return total
