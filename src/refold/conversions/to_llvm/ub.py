"""Lowering the ub dialect."""

import refold.extend as ir
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.dialects import llvm, ub

conversion = Lowerings(of=ub.dialect)


@conversion.lower()
def lower_poison(op: ub.Poison, emit: Emitter) -> ir.Operation | None:
    if not isinstance(op.value, ub.PoisonAttr):
        return emit.decline(f"LLVM has no poison like '{op.value}'")
    return llvm.Poison(emit.type(op.type))


@conversion.lower()
def lower_unreachable(op: ub.Unreachable, emit: Emitter) -> ir.Operation:
    return llvm.Unreachable()
