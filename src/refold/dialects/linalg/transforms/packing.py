"""Computing on operands whose tiles are contiguous, and spelling out the ops that pack and unpack them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, tensor
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.linalg.accumulation import ordered_loops
from refold.dialects.linalg.base import element_of
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.packing import Pack, Relayout, UnPack
from refold.dialects.linalg.primitives import Transpose
from refold.dialects.linalg.sizes import empty_tensor, index_value, size_of, sizes_of
from refold.dialects.linalg.structured import Index, Structured
from refold.dialects.linalg.table import Copy
from refold.dialects.linalg.tiling.parts import part_of
from refold.dialects.linalg.transforms.padding import constant_of, harmless_padding, zero_of
from refold.dialects.linalg.transforms.tiling import start_before
from refold.dialects.tensor.windows import cast_to, padded
from refold.extend import MixedIndex


class Packed(NamedTuple):
    """The op on packed operands, and the ops that pack those and unpack its results."""

    op: Generic
    packs: Sequence[Pack]
    unpacks: Sequence[UnPack]


def packed(
    builder: ir.Builder,
    source: ir.Value,
    dims: Sequence[int],
    tiles: Sequence[MixedIndex],
    padding: ir.Attribute | None = None,
    outer_order: Sequence[int] = (),
) -> Pack:
    """Insert a `linalg.pack` into a new tensor. Tiles that may be partial are completed with `padding`, or zeros."""
    outer, element = sizes_of(builder, source), element_of(source.type)
    for dim, size in zip(dims, tiles, strict=True):
        outer[dim] = evaluate(builder, lambda n, by: n.ceildiv(by), outer[dim], size)
    dest = builder.value(empty_tensor([*([outer[dim] for dim in outer_order] or outer), *tiles], element))
    filler = padding or zero_of(element)
    op = Pack.of(source, dest, dims, tiles, outer_order)
    if op.may_pad and filler is not None:
        op = Pack.of(source, dest, dims, tiles, outer_order, constant_of(filler, element))
    return builder.insert(op)


def pack(op: Structured, sizes: Sequence[MixedIndex], rw: ir.Rewriter) -> Packed:
    """Split each loop whose size is not 0 in two. The inner ones come last, as do their dimensions in the operands."""
    if op.is_on_buffers or len(sizes) != op.loop_count:
        raise op.error(f"cannot be packed: that takes tensors, and a size for each of its {op.loop_count} loops")
    cut = {loop: size for loop, size in enumerate(ir.fold_constants(sizes)) if size != 0}
    for loop, size in cut.items():
        if isinstance(size, int) and size < 0:
            raise op.error("cannot be packed by a negative size")
        for number, map_ in enumerate(op.indexing_maps):
            if sum(expr.uses(ir.AffineDim(loop)) for expr in map_.results) != (loop in map_.dim_positions):
                raise op.error(f"cannot be packed: loop {loop} is not one whole dimension of operand #{number}")
    if any(loop in cut for loop in ordered_loops(op)[:-1]):
        raise op.error("cannot be packed: its result depends on the order of its reduction loops")
    old = op.static_loop_sizes
    partial = [n for n, size in cut.items() if old[n] == ir.DYNAMIC or not isinstance(size, int) or old[n] % size]
    padding = harmless_padding(op, partial, "packed")

    start_before(op, rw)
    inner = {loop: op.loop_count + number for number, loop in enumerate(cut)}
    operands, maps, packs = list(op.operands), [], {}
    for number, map_ in enumerate(op.indexing_maps):
        loops = [loop for loop in cut if loop in map_.dim_positions]
        results = (*map_.results, *(ir.AffineDim(inner[loop]) for loop in loops))
        maps.append(ir.AffineMap(op.loop_count + len(cut), 0, results))
        if loops:
            dims = [map_.dim_positions.index(loop) for loop in loops]
            packs[number] = packed(rw, operands[number], dims, [cut[loop] for loop in loops], padding.get(number))
            operands[number] = packs[number].result
    count, kinds = len(op.inputs), [*op.iterator_types, *(op.iterator_types[loop] for loop in cut)]
    body = ir.clone_region(op.regions[0])
    generic = rw.insert(Generic.build(operands[:count], operands[count:], body, maps, kinds, op.location))
    unpacks = {
        number - count: rw.insert(
            UnPack.of(generic.results[number - count], it.source, it.inner_dims_pos, it.mixed_tiles)
        )
        for number, it in packs.items()
        if number >= count
    }
    for index in generic.index_ops:
        if index.dim in cut:
            rw.position_before(index)
            parts = rw.value(Index(index.dim)), cut[index.dim], rw.value(Index(inner[index.dim]))
            rw.replace(index, index_value(rw, evaluate(rw, lambda i, by, j: i * by + j, *parts)))
    rw.replace(op, [unpacks[n].result if n in unpacks else result for n, result in enumerate(generic.results)])
    return Packed(generic, list(packs.values()), list(unpacks.values()))


def permute_packed(
    op: Pack, user: Structured, rw: ir.Rewriter, outer: Sequence[int] = (), inner: Sequence[int] = ()
) -> Packed:
    """Reorder the outer and the inner dimensions of a packed operand of `user`, and those of its unpacked result."""
    rank, count = op.plain_type.rank, len(op.inner_dims_pos)
    order = [*(outer or range(rank)), *(rank + dim for dim in inner or range(count))]
    if sorted(order) != list(range(rank + count)) or len(outer) not in (0, rank):
        raise op.error(f"cannot be permuted: it has {rank} outer and {count} inner dimensions")
    if op.result.users != [user]:
        raise op.error(f"cannot be permuted: '{user.name}' is not its one user")
    number = op.result.uses[0].index
    users = user.results[number - len(user.inputs)].users if number >= len(user.inputs) else []
    unpacks = [each for each in users if isinstance(each, UnPack) and each.has_layout_of(op)]
    if unpacks != users or any(each.dest.defining_op is user for each in unpacks):
        raise op.error("cannot be permuted: the packed result is not just unpacked")
    dims, tiles = ([items[n - rank] for n in order[rank:]] for items in (op.inner_dims_pos, op.mixed_tiles))
    outer_order = [op.outer_order[dim] for dim in order[:rank]] if outer or op.outer_dims_perm else []
    start_before(op, rw)
    sizes = sizes_of(rw, op.dest)
    dest = empty_tensor([sizes[dim] for dim in order], op.dest.type.element_type)
    new = rw.insert(Pack.of(op.source, dest, dims, tiles, outer_order, op.padding_value))  # type: ignore[arg-type]
    start_before(user, rw)
    operands, maps, count = list(user.operands), list(user.indexing_maps), len(user.inputs)
    operands[number], maps[number] = new.result, maps[number].with_results(maps[number].results[n] for n in order)
    body, kinds = ir.clone_region(user.regions[0]), user.iterator_types
    generic = rw.insert(Generic.build(operands[:count], operands[count:], body, maps, kinds, user.location))
    result = generic.results[number - count] if unpacks else new.result
    made = [UnPack.of(result, each.dest, dims, tiles, outer_order) for each in unpacks]  # type: ignore[arg-type]
    for old, replacement in zip(unpacks, made, strict=True):
        rw.replace(old, replacement)
    rw.replace(user, generic)
    rw.erase(op)
    return Packed(generic, [new], made)


class LoweredPack(NamedTuple):
    """The ops that take the place of a `linalg.pack`. One that only pads needs just the first."""

    pad: tensor.Pad
    expand: tensor.ExpandShape | None = None
    transpose: Transpose | None = None


class LoweredUnPack(NamedTuple):
    """The ops that take the place of a `linalg.unpack`. One that only drops padding needs just the last."""

    empty: tensor.Empty | None
    transpose: Transpose | None
    collapse: tensor.CollapseShape | None
    extract: ir.Operation | None


def _split_layout(op: Relayout) -> tuple[list[int], tuple[tuple[int, ...], ...]]:
    """The packed dimensions in the order of the plain tensor, and their groups."""
    rank, tiled = op.plain_type.rank, op.inner_dims_pos
    groups = [[op.outer_order.index(n), *([rank + tiled.index(n)] if n in tiled else [])] for n in range(rank)]
    ends = list(accumulate(map(len, groups), initial=0))
    return [dim for group in groups for dim in group], tuple(tuple(range(*ends[n : n + 2])) for n in range(rank))


def _only_pads(op: Relayout) -> bool:
    rank = op.plain_type.rank
    return op.inner_dims_pos == tuple(range(rank)) and all(size == 1 for size in op.packed_type.shape[:rank])


def lower_pack(op: Pack, rw: ir.Rewriter, insert_single_tile: bool = True) -> LoweredPack:
    """Replace `op` with padding, a reshape and a transpose, or an insertion if it has just one tile."""
    if ir.DYNAMIC in op.static_inner_tiles:
        raise op.error("cannot be lowered: the size of its tiles is not static")
    element, rank = op.source.type.element_type, op.plain_type.rank
    zero = zero_of(element)
    if op.padding_value is None and zero is None:
        raise op.error("cannot be lowered: its elements are not numbers")
    start_before(op, rw)
    order, groups = _split_layout(op)
    high: list[MixedIndex] = [0] * rank
    for dim, size in zip(op.inner_dims_pos, op.static_inner_tiles, strict=True):
        plain, count = size_of(rw, op.source, dim), size_of(rw, op.dest, op.outer_order.index(dim))
        high[dim] = evaluate(rw, lambda count, by, n: count * by - n, count, size, plain)
    split = op.dest.type.replace(shape=tuple(op.dest.type.shape[dim] for dim in order))
    shape = ir.collapsed_shape(split.shape, groups)
    filler = op.padding_value or constant_of(zero or ir.unit, element)
    known = [
        old if new == ir.DYNAMIC and up == 0 else new
        for old, new, up in zip(op.plain_type.shape, shape, high, strict=True)
    ]
    pad = padded(rw, op.source, [0] * rank, high, filler, known)
    whole = cast_to(rw, pad.result, pad.result.type.replace(shape=shape))
    if insert_single_tile and _only_pads(op):
        tile = ir.Tile([0] * len(order), sizes_of(rw, op.dest))
        rw.replace(op, tensor.InsertSlice.of(whole, op.dest, tile.window))
        return LoweredPack(pad)
    sizes: list[MixedIndex] = list(split.shape)
    for group, total in zip(groups, sizes_of(rw, whole), strict=True):
        if isinstance(total, ir.Value):
            tile_size = arith.Constant.of(split.shape[group[1]] if group[1:] else 1)
            sizes[group[0]] = rw.value(arith.DivSI(total, tile_size))
    expand = rw.insert(tensor.ExpandShape.of(whole, groups, split, sizes))
    transpose = Transpose.build(expand, op.dest, [order.index(dim) for dim in range(len(order))], op.location)
    rw.replace(op, transpose)
    return LoweredPack(pad, expand, transpose)


def lower_unpack(op: UnPack, rw: ir.Rewriter, extract_single_tile: bool = True) -> LoweredUnPack:
    """Replace `op` with a transpose, a reshape and a slice, or just a slice if it has one tile."""
    start_before(op, rw)
    order, groups = _split_layout(op)
    rank = op.plain_type.rank
    if extract_single_tile and _only_pads(op):
        tile = ir.Tile([0] * len(order), [*[1] * rank, *sizes_of(rw, op.dest)])
        extract = tensor.ExtractSlice.of(op.source, tile.window, op.type)
        rw.replace(op, extract)
        return LoweredUnPack(None, None, None, extract)
    sizes = sizes_of(rw, op.source)
    empty = rw.insert(empty_tensor([sizes[dim] for dim in order], op.dest.type.element_type))
    transpose = rw.insert(Transpose.build(op.source, empty, order, op.location))
    whole = empty.result.type.replace(shape=ir.collapsed_shape(empty.result.type.shape, groups))
    collapse = rw.insert(tensor.CollapseShape(transpose.results[0], groups, whole))
    part = part_of(rw, collapse.result, ir.Tile([0] * rank, sizes_of(rw, op.dest)))
    rw.replace(op, Copy.build([part], [op.dest], op.location))
    return LoweredUnPack(empty, transpose, collapse, part.defining_op)
