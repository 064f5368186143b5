"""Vectorizing any op that can be: convolutions, pads, packs and unpacks first become ops that index plainly."""

from collections.abc import Sequence
from itertools import product
from math import prod

import refold.extend as ir
from refold.dialects import memref, tensor
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.packing import Pack, Relayout, UnPack
from refold.dialects.linalg.sizes import empty_tensor, loop_sizes, result_sizes, sizes_of
from refold.dialects.linalg.structured import Index, Structured
from refold.dialects.linalg.table import Copy, Fill
from refold.dialects.linalg.tiling.parts import part_of
from refold.dialects.linalg.transforms import vectorization as plain
from refold.dialects.linalg.transforms.packing import lower_pack, lower_unpack
from refold.dialects.linalg.transforms.tiling import start_before

Vectorizable = Structured | tensor.Pad | Relayout

_MOST_TAPS = 256  # of a window, each of which gets ops of its own


def _window(op: Structured) -> tuple[list[int], list[ir.AffineMap]]:
    """The reduction loops in sums of indices, and the maps without them there. No loops if that does not help."""
    dims, maps = ir.affine_dims(op.loop_count), op.indexing_maps
    kept = {loop for map_ in maps[len(op.inputs) :] for loop in map_.dim_positions}
    sums = {expr: ir.linear_terms(expr) for map_ in maps[: len(op.inputs)] for expr in map_.results if expr not in dims}
    loops, simpler = set[int](), dict[ir.AffineExpr, ir.AffineExpr]()
    for expr, terms in sums.items():
        used = [loop for loop, dim in enumerate(dims) if terms and dim in terms[0]]
        places = [dims[loop] for loop in used if loop in kept]
        if terms is None or len(places) > 1 or any(terms[0][place] < 1 for place in places):
            return [], list(maps)
        loops.update(set(used) - kept)
        simpler[expr] = places[0] if places else ir.AffineConstant(0)
    sizes = [op.static_loop_sizes[loop] for loop in loops]
    is_counted = any(isinstance(inner, Index) and inner.dim in loops for inner in op.walk())
    if not loops or is_counted or ir.DYNAMIC in sizes or not 0 < prod(sizes) <= _MOST_TAPS:
        return [], list(maps)
    return sorted(loops), [map_.with_results(simpler.get(expr, expr) for expr in map_.results) for map_ in maps]


def _tap_of(rw: ir.Rewriter, value: ir.Value, window: ir.Window) -> ir.Value:
    if isinstance(value.type, ir.MemRefType):
        return rw.value(memref.SubView.of(value, window))  # type: ignore[arg-type]
    if isinstance(value.type, ir.RankedTensorType):
        return rw.value(tensor.ExtractSlice.of(value, window, value.type.replace(shape=ir.static_part(window.sizes))))
    return value


def _vectorize_taps(
    op: Structured, rw: ir.Rewriter, sizes: Sequence[int], scalable: Sequence[bool], masked: bool
) -> None:
    """For each tap of the window, the same op on strided slices."""
    (loops, maps), dims = _window(op), ir.affine_dims(op.loop_count)
    outputs: Sequence[ir.Value] = op.outputs
    start_before(op, rw)
    extents = [1 if loop in loops else size for loop, size in enumerate(loop_sizes(rw, op))]
    lanes = [1 if loop in loops else size for loop, size in enumerate(sizes)]
    for tap in product(*(range(op.static_loop_sizes[loop]) for loop in loops)):
        start_before(op, rw)
        corner, inputs = [dict(zip(loops, tap, strict=True)).get(loop, 0) for loop in range(op.loop_count)], []
        for value, old, new in zip(op.inputs, op.indexing_maps, maps, strict=False):
            pairs = list(zip(map(ir.linear_terms, old.results), new.dim_positions, strict=True))
            strides = [1 if terms is None or loop is None else terms[0][dims[loop]] for terms, loop in pairs]
            offsets = [offset or 0 for offset in old.evaluate(corner)]
            lengths = [1 if loop is None else extents[loop] for _, loop in pairs]
            inputs.append(_tap_of(rw, value, ir.Window(offsets, lengths, strides)))
        part = rw.insert(Generic.build(inputs, outputs, ir.clone(op).regions[0].take_blocks(), maps, None, op.location))
        outputs = plain.vectorize(part, rw, lanes, scalable, masked) or outputs
    rw.replace(op, outputs if op.results else [])


def _vectorize_pad(op: tensor.Pad, rw: ir.Rewriter, sizes: Sequence[int], scalable: Sequence[bool]) -> None:
    filler = op.uniform_padding
    assert filler is not None
    start_before(op, rw)
    if filler.defining_op is not None and filler.region is op.region:
        filler = rw.insert(ir.clone(filler.defining_op)).results[0]
    tile, sizes = ir.Tile(op.mixed_low, sizes_of(rw, op.source)), sizes or op.result.type.shape
    empty = rw.value(empty_tensor(result_sizes(rw, op.result), op.result.type.element_type, op.result.type.encoding))
    [whole] = plain.vectorize(rw.insert(Fill.build([filler], [empty], op.location)), rw, sizes, scalable)
    start_before(op, rw)
    copy = rw.insert(Copy.build([op.source], [part_of(rw, whole, tile)], op.location))
    [inside] = plain.vectorize(copy, rw, sizes, scalable)
    start_before(op, rw)
    rw.replace(op, tensor.InsertSlice.of(inside, whole, tile.window))


def _vectorize_relayout(op: Relayout, rw: ir.Rewriter) -> None:
    before, after, block = op.previous, op.next, op.parent
    assert block is not None
    if isinstance(op, Pack):
        lower_pack(op, rw)
    elif isinstance(op, UnPack):
        lower_unpack(op, rw)
    ops = block.ops
    for part in ops[ops.index(before) + 1 if before else 0 : ops.index(after) if after else None]:
        if isinstance(part, Vectorizable) and not vectorization_fault(part):
            vectorize(part, rw)


def vectorization_fault(op: Vectorizable, sizes: Sequence[int] = (), scalable: Sequence[bool] = ()) -> str | None:
    """Why `vectorize` would refuse, if it would."""
    if isinstance(op, Structured):
        return plain.vectorization_fault(op, sizes, _window(op)[1])
    if not isinstance(op.result.type.element_type, plain.SCALARS):
        return "vectors cannot hold its elements"
    if isinstance(op, tensor.Pad):
        return plain.size_fault(op.result.type.shape, sizes) if op.uniform_padding else "its padding is not one value"
    is_static = op.plain_type.has_static_shape and op.packed_type.has_static_shape
    if not is_static or ir.DYNAMIC in op.static_inner_tiles:
        return "its sizes are dynamic"
    return plain.size_fault(op.packed_type.shape, ())


def vectorize(
    op: Vectorizable, rw: ir.Rewriter, sizes: Sequence[int] = (), scalable: Sequence[bool] = (), masked: bool = True
) -> None:
    """Replace `op` with transfers, elementwise ops and reductions on vectors that have a dimension for each loop.

    `sizes` must bound the loops, and by default are theirs. Lanes beyond a loop are masked off, unless `masked` is
    false, which promises that dynamic loops have just these sizes. The loops of a pad are its result's dimensions.
    A pack or an unpack takes vectors of its own static sizes.
    """
    if fault := vectorization_fault(op, sizes, scalable):
        raise op.error(f"cannot be vectorized: {fault}")
    if isinstance(op, tensor.Pad):
        _vectorize_pad(op, rw, sizes, scalable)
    elif isinstance(op, Relayout):
        _vectorize_relayout(op, rw)
    elif _window(op)[0]:
        _vectorize_taps(op, rw, sizes, scalable, masked)
    else:
        plain.vectorize(op, rw, sizes, scalable, masked)
