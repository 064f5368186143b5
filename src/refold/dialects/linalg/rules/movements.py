"""Ops that only move elements: removing those that move none, and merging those that follow one another."""

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.primitives import Broadcast, Transpose
from refold.dialects.linalg.sizes import empty_tensor, sizes_of
from refold.dialects.linalg.table import Copy

# With benefit 0, a pattern waits until the casts of operands have been folded.


def _erase_identity(op: Generic | Broadcast, rw: ir.Rewriter) -> None:
    body, maps = op.body, op.indexing_maps
    if body.first is not body.last or len(set(maps)) != 1 or any(value.block is not body for value in op.yielded):
        return
    sources = [op.operand(value.index) for value in op.yielded]
    if op.is_on_buffers:
        if len(op.inputs) == len(op.outputs) == 1 and op.inputs[0] is op.outputs[0]:
            rw.erase(op)
        return
    pairs = list(zip(sources, op.results, strict=True))
    if all(map(op.overwrites, op.destinations)) and all(_can_cast(source.type, old.type) for source, old in pairs):
        rw.replace(op, [tensor.cast_to(source, old.type) for source, old in pairs])


@ir.canonical_pattern(benefit=0)
def erase_identity_generic(op: Generic, rw: ir.Rewriter) -> None:
    _erase_identity(op, rw)


@ir.canonical_pattern(benefit=0)
def erase_identity_broadcast(op: Broadcast, rw: ir.Rewriter) -> None:
    _erase_identity(op, rw)


def _can_cast(source: ir.Type, target: ir.Type) -> bool:
    return (
        isinstance(source, ir.RankedTensorType)
        and isinstance(target, ir.RankedTensorType)
        and source.encoding is target.encoding
        and ir.compatible_shapes(source, target)
    )


@ir.canonical_pattern(benefit=0)
def copy_to_itself(op: Copy, rw: ir.Rewriter) -> None:
    if op.inputs[0] is op.outputs[0]:
        rw.replace(op, op.inputs[: len(op.results)])


@ir.canonical_pattern(benefit=0)
def merge_transposes(op: Transpose, rw: ir.Rewriter) -> None:
    if isinstance(first := op.input.defining_op, Transpose):
        order = [first.permutation[dim] for dim in op.permutation]
        rw.replace(op, Transpose.build(first.input, op.init, order, op.location))


@ir.canonical_pattern(benefit=0)
def transpose_before_broadcast(op: Transpose, rw: ir.Rewriter) -> None:
    first = op.input.defining_op
    if not isinstance(first, Broadcast) or not op.input.has_one_use():
        return
    kept = [dim for dim in range(op.loop_count) if dim not in first.dimensions]
    order = [kept.index(dim) for dim in op.permutation if dim in kept]
    sizes = sizes_of(rw, first.input)
    empty = empty_tensor([sizes[dim] for dim in order], op.init.type.element_type)
    transposed = Transpose.build(first.input, empty, order, op.location).results[0]
    added = [op.permutation.index(dim) for dim in first.dimensions]
    rw.replace(op, Broadcast.build(transposed, op.init, added, op.location))


@ir.canonical_pattern(benefit=0)
def merge_broadcasts(op: Broadcast, rw: ir.Rewriter) -> None:
    if isinstance(first := op.input.defining_op, Broadcast):
        kept = [dim for dim in range(op.loop_count) if dim not in op.dimensions]
        added = sorted([*op.dimensions, *(kept[dim] for dim in first.dimensions)])
        rw.replace(op, Broadcast.build(first.input, op.init, added, op.location))
