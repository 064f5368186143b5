"""Lowering the index dialect."""

import refold.extend as ir
from refold.conversions.to_llvm.arith import rounded_quotient
from refold.conversions.to_llvm.elementwise import one_to_one
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.dialects import index

conversion = Lowerings(of=index.dialect)

one_to_one(
    conversion,
    {
        index.Add: "add",
        index.Sub: "sub",
        index.Mul: "mul",
        index.DivS: "sdiv",
        index.DivU: "udiv",
        index.RemS: "srem",
        index.RemU: "urem",
        index.And: "and",
        index.Or: "or",
        index.XOr: "xor",
        index.Shl: "shl",
        index.ShrS: "ashr",
        index.ShrU: "lshr",
        index.MaxS: "intr.smax",
        index.MaxU: "intr.umax",
        index.MinS: "intr.smin",
        index.MinU: "intr.umin",
    },
)


@conversion.lower()
def lower_constant(op: index.Constant | index.BoolConstant | index.SizeOf, emit: Emitter) -> ir.Value:
    return emit.constant(emit.index_type.width if isinstance(op, index.SizeOf) else op.value, emit.type(op.type))


@conversion.lower()
def lower_comparison(op: index.Cmp, emit: Emitter) -> ir.Value:
    return emit.compare(op.pred.name, emit[op.lhs], emit[op.rhs])


@conversion.lower()
def lower_cast(op: index.CastS | index.CastU, emit: Emitter) -> ir.Value:
    return emit.resize(emit[op.input], emit.type(op.type), signed=isinstance(op, index.CastS))


@conversion.lower()
def lower_rounded_division(op: index.CeilDivS | index.CeilDivU | index.FloorDivS, emit: Emitter) -> ir.Value:
    signed, up = not isinstance(op, index.CeilDivU), not isinstance(op, index.FloorDivS)
    return rounded_quotient(emit, emit[op.lhs], emit[op.rhs], signed=signed, up=up)
