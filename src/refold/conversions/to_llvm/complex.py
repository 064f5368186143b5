"""Lowering the complex dialect. A number is a struct of its parts."""

import refold.extend as ir
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.dialects import llvm
from refold.dialects.complex import ops
from refold.dialects.complex.expansion import expand

conversion = Lowerings(of=ops.dialect)


@conversion.lower()
def lower_constant(op: ops.Constant, emit: Emitter) -> ir.Operation:
    return llvm.Constant(op.value, emit.type(op.type))


@conversion.lower()
def lower_creation(op: ops.Create, emit: Emitter) -> ir.Value:
    return emit.aggregate(emit.type(op.type), [((0,), emit[op.real]), ((1,), emit[op.imaginary])])


@conversion.lower()
def lower_part(op: ops.Re | ops.Im, emit: Emitter) -> ir.Value:
    return emit.member(emit[op.input], int(isinstance(op, ops.Im)))


@conversion.lower(ops.Computation, ops.Bitcast)
def lower_computation(op: ir.Expr, emit: Emitter) -> ir.Value | None:
    return expand(op, emit.rewriter) or emit.decline("its parts are not floats")
