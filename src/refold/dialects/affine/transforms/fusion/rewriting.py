"""Carrying out a fusion that has been found legal."""

from math import prod

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.composition import compose
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.transforms.bounds import promote_single_iteration, set_bounds
from refold.dialects.affine.transforms.fusion.legality import Fusion
from refold.dialects.affine.transforms.fusion.planning import FusionOptions, Pair, box_of, users_of
from refold.dialects.affine.transforms.fusion.slices import Extent, loop_with


def apply_fusion(pair: Pair, fusion: Fusion, last: ir.Operation, options: FusionOptions, rw: ir.Rewriter) -> None:
    """The fused nest goes before `last`."""
    slice_, host = fusion.slice, pair.host
    boxes = {
        buffer: box_of(slice_, *([each for each in nest if each.buffer is buffer] for nest in pair[2:4])) or []
        for buffer in fusion.private
    }
    if last is not host:
        rw.move_before(host, last)
    body = loop_with(slice_.hosts[-1]).body
    rw.position_before((body.first or body.terminator) if fusion.source_is_first else body.terminator)
    mapping: dict[ir.Value, ir.Value] = {}
    rw.insert(ir.clone(pair.source, mapping))
    loops = [loop_with(mapping[counter]) for counter in slice_.extents]
    for loop, (ends, _) in zip(loops, slice_.extents.values(), strict=True):
        first, final = ends.map.results
        set_bounds(loop, rw, compose(ends.with_results([first])), compose(ends.with_results([final + 1])))
    for loop in loops:
        promote_single_iteration(loop, rw)
    if not fusion.keeps_source:
        rw.erase(pair.source)
    for buffer, box in boxes.items():
        _privatize(buffer, box, host, options, rw)


def _privatize(buffer: ir.Value, box: list[Extent], host: For, options: FusionOptions, rw: ir.Rewriter) -> None:
    """Give the fused nest a buffer just large enough for one iteration."""
    assert isinstance(buffer.type, ir.MemRefType) and host.parent is not None
    shape, element, space = (
        tuple(extent.size or 1 for extent in box),
        buffer.type.element_type,
        buffer.type.memory_space,
    )
    if (
        options.fast_memory
        and ir.is_numeric(element)
        and prod(shape) * ir.element_size(element) <= options.fast_memory[1]
    ):
        space = ir.IntegerAttr(options.fast_memory[0], ir.i64)
    old = buffer.defining_op
    kind = memref.Alloca if isinstance(old, memref.Alloca) and old.parent is host.parent else memref.Alloc
    rw.position_at_start(host.parent)
    small = rw.value(kind.of(ir.MemRefType(shape, element, memory_space=space)).at(host.location))
    for op in host.walk():
        if isinstance(op, Read | Write) and op.memref is buffer:
            subscripts: AppliedMap = op.applied_map
            for axis, extent in enumerate(box):
                subscripts, (start, _) = subscripts.with_inputs_of(extent.ends)
                results = list(subscripts.map.results)
                results[axis] = ir.AffineConstant(0) if extent.size == 1 else results[axis] - start
                subscripts = subscripts.with_results(results)
            subscripts = compose(compose(subscripts))
            rw.update(op, memref=small, map=subscripts.map, map_operands=subscripts.operands)
    if old is not None and not buffer.has_uses() and ir.is_trivially_dead(old):
        rw.erase(old)
    elif kind is memref.Alloc and not (
        isinstance(old, memref.Alloc) and all(isinstance(op, Read | Write) for op in users_of(buffer))
    ):
        rw.position_before(host.parent.terminator)
        rw.insert(memref.Dealloc(small).at(host.location))
