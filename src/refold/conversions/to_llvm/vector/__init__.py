"""Lowering the vector dialect. A vector of several dimensions is an array of rows, and its ops are unrolled."""

from collections.abc import Callable

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import one_to_one
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.conversions.to_llvm.vector import memory, printing, reductions, shapes
from refold.conversions.to_llvm.vector.rows import Rows
from refold.dialects import llvm, vector
from refold.dialects.vector.masks import masking_op

conversion = Lowerings(memory.conversion, printing.conversion, shapes.conversion, of=vector.dialect)

one_to_one(conversion, {vector.FMA: "intr.fmuladd"})

_MASKABLE: dict[type[ir.Operation], Callable[..., list[ir.Value] | None]] = {
    vector.Contract: reductions.lower_contraction,
    vector.Gather: memory.lower_gather,
    vector.MultiReduction: reductions.lower_multi_reduction,
    vector.OuterProduct: reductions.lower_outer_product,
    vector.Reduction: reductions.lower_reduction,
    vector.TransferRead: memory.lower_transfer,
    vector.TransferWrite: memory.lower_transfer,
}

conversion.lower()(reductions.lower_scan)


@conversion.lower(*_MASKABLE)
def lower_unmasked(op: ir.Operation, emit: Emitter) -> list[ir.Value] | None:
    if masking_op(op) is not None:
        return emit.decline("the vector.mask around it is not lowered")
    return _MASKABLE[type(op)](op, emit, None)


@conversion.lower()
def lower_masked(op: vector.Mask, emit: Emitter) -> list[ir.Value] | None:
    masked = op.masked_op
    if masked is None:
        results = emit.all(op.body.entry.terminator.operands)
    elif type(masked) not in _MASKABLE:
        return emit.decline(f"'{masked.name}' cannot be lowered under a mask")
    elif emit.declines_types(masked.operand_types):
        return None
    elif isinstance(masked, vector.TransferRead) and op.passthru is not None:
        return memory.lower_transfer(masked, emit, op.mask, op.passthru)
    elif (lowered := _MASKABLE[type(masked)](masked, emit, op.mask)) is not None:
        results = lowered
    else:
        return None
    if op.passthru is None:
        return results
    mask, others = Rows.of(emit, op.mask), Rows.of(emit, op.passthru)
    computed = Rows(emit, results[0], others.type)
    return [others.like(lambda at: emit(llvm.Select(mask.row(at), computed.row(at), others.row(at))))]
