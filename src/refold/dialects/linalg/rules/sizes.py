"""Spreading what is known of the sizes of loops to all operands."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.linalg.base import shape_of
from refold.dialects.linalg.structured import Structured, tensor_types

# These come before the patterns of the tensor dialect, which have benefit 1.


@ir.canonical_pattern(benefit=2)
def erase_on_empty_buffer(op: Structured, rw: ir.Rewriter) -> None:
    if op.is_on_buffers and any(0 in shape_of(type_) for type_ in op.operand_types):
        rw.erase(op)


def _retyped(op: Structured, rw: ir.Rewriter, types: Sequence[ir.Type]) -> Structured | None:
    """Replace `op` with one on operands of these types, unless they contradict each other."""
    trial = op.definition.create([ir.Value(type_, None, 0) for type_ in types], types[len(op.inputs) :])
    trial.properties = op.properties
    assert isinstance(trial, Structured)
    try:
        Structured.verify_signature(trial)
    except ir.DiagnosticError:
        return None
    rw.position_before(op)
    operands = [rw.value(tensor.cast_to(value, type_)) for value, type_ in zip(op.operands, types, strict=True)]
    results = tensor_types(operands[len(op.inputs) :])
    new = op.definition.create(operands, results, [op.regions[0].take_blocks()], location=op.location)
    assert isinstance(new, Structured)
    rw.insert(new.set_attributes(op.all_attributes()))
    rw.replace(op, [tensor.cast_to(value, old.type) for value, old in zip(new.results, op.results, strict=True)])
    return new


@ir.canonical_pattern(benefit=2)
def cast_of_result(op: tensor.Cast, rw: ir.Rewriter) -> None:
    producer = op.source.defining_op
    if not isinstance(producer, Structured) or producer.parent is not op.parent:
        return
    if tensor.is_as_precise(op.type, op.source.type):
        types, number = list(producer.operand_types), op.source.index
        types[producer.destinations[number].index] = op.type
        if (new := _retyped(producer, rw, types)) is not None:
            rw.replace(op, new.results[number])


@ir.canonical_pattern(benefit=2)
def share_static_sizes(op: Structured, rw: ir.Rewriter) -> None:
    shapes = [shape_of(type_) for type_ in op.operand_types]
    if not op.is_on_tensors or not any(ir.DYNAMIC in shape for shape in shapes):
        return
    maps = op.indexing_maps
    if not all(map_.is_projected_permutation() for map_ in maps):
        return
    known: dict[ir.AffineExpr, int] = {}
    for map_, shape in zip(maps, shapes, strict=True):
        known = {loop: size for loop, size in zip(map_.results, shape, strict=True) if size != ir.DYNAMIC} | known
    types = list(op.operand_types)
    for number, (map_, type_) in enumerate(zip(maps, types, strict=True)):
        if isinstance(type_, ir.RankedTensorType):
            pairs = zip(map_.results, type_.shape, strict=True)
            types[number] = type_.replace(
                shape=tuple(known.get(loop, n) if n == ir.DYNAMIC else n for loop, n in pairs)
            )
    if tuple(types) != op.operand_types:
        _retyped(op, rw, types)


PATTERNS = [erase_on_empty_buffer, cast_of_result, share_static_sizes]
