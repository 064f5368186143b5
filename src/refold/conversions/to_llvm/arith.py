"""Lowering the arith dialect, and the rounded divisions that the index dialect shares with it."""

from collections.abc import Sequence

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import declines_floats, fast_math, one_to_one
from refold.conversions.to_llvm.emitter import Emitter, Lowerings, width_of
from refold.conversions.to_llvm.types import with_lowered_indices
from refold.dialects import arith, llvm
from refold.dialects.llvm.enums import FPExceptionBehavior, RoundingMode

conversion = Lowerings(of=arith.dialect)

one_to_one(
    conversion,
    {
        arith.AddI: "add",
        arith.SubI: "sub",
        arith.MulI: "mul",
        arith.DivSI: "sdiv",
        arith.DivUI: "udiv",
        arith.RemUI: "urem",
        arith.AndI: "and",
        arith.OrI: "or",
        arith.XOrI: "xor",
        arith.ShLI: "shl",
        arith.ShRSI: "ashr",
        arith.ShRUI: "lshr",
        arith.MaxSI: "intr.smax",
        arith.MaxUI: "intr.umax",
        arith.MinSI: "intr.smin",
        arith.MinUI: "intr.umin",
        arith.NegF: "fneg",
        arith.AddF: "fadd",
        arith.SubF: "fsub",
        arith.MulF: "fmul",
        arith.DivF: "fdiv",
        arith.RemF: "frem",
        arith.MaximumF: "intr.maximum",
        arith.MinimumF: "intr.minimum",
        arith.MaxNumF: "intr.maxnum",
        arith.MinNumF: "intr.minnum",
        arith.ExtSI: "sext",
        arith.ExtUI: "zext",
        arith.TruncI: "trunc",
        arith.SIToFP: "sitofp",
        arith.UIToFP: "uitofp",
        arith.FPToSI: "fptosi",
        arith.FPToUI: "fptoui",
    },
)

_ROUNDING_MODES = {
    arith.RoundingMode.to_nearest_even: RoundingMode.tonearest,
    arith.RoundingMode.downward: RoundingMode.downward,
    arith.RoundingMode.upward: RoundingMode.upward,
    arith.RoundingMode.toward_zero: RoundingMode.towardzero,
    arith.RoundingMode.to_nearest_away: RoundingMode.tonearestaway,
}


@conversion.lower()
def lower_constant(op: arith.Constant, emit: Emitter) -> ir.Operation | None:
    if isinstance(op.type, ir.BaseMemRefType):
        return emit.decline("a constant memref has no address")
    return llvm.Constant(with_lowered_indices(op.value), emit.type(op.type)).set_attributes(op.attributes)


@conversion.lower()
def lower_signed_remainder(op: arith.RemSI, emit: Emitter) -> list[ir.Value]:
    """The remainder of the minimum by -1 is 0, but `srem` traps on it."""
    may_trap = emit.known(op.rhs) in (None, -1) or ir.element_type(op.type) is ir.i1

    def remainder(lhs: ir.Value, rhs: ir.Value) -> ir.Value:
        if may_trap:
            is_minus_one = emit.compare("eq", rhs, emit.constant(-1, rhs.type))
            lhs = emit(llvm.Select(is_minus_one, emit.constant(0, lhs.type), lhs))
        return emit.create("srem", [lhs, rhs], lhs.type).set_attributes(op.attributes).results[0]

    return emit.by_row(remainder)


@conversion.lower()
def lower_integer_comparison(op: arith.CmpI, emit: Emitter) -> list[ir.Value]:
    return emit.by_row(lambda lhs, rhs: emit.compare(op.predicate.name, lhs, rhs))


@conversion.lower()
def lower_float_comparison(op: arith.CmpF, emit: Emitter) -> list[ir.Value] | None:
    if declines_floats(emit):
        return None
    predicate, flags = llvm.FCmpPredicate[op.predicate.name], fast_math(op.fastmath)
    return emit.by_row(lambda lhs, rhs: emit(llvm.FCmp(predicate, lhs, rhs, fastmath=flags)))


@conversion.lower()
def lower_select(op: arith.Select, emit: Emitter) -> list[ir.Value]:
    return emit.by_row(lambda condition, chosen, other: emit(llvm.Select(condition, chosen, other)))


@conversion.lower()
def lower_float_cast(op: arith.ExtF | arith.TruncF, emit: Emitter) -> list[ir.Value] | None:
    if declines_floats(emit):
        return None
    name = "fpext" if isinstance(op, arith.ExtF) else "fptrunc"
    fields: dict[str, object] = {}
    if isinstance(op, arith.TruncF) and op.roundingmode is not None:
        name = "intr.experimental.constrained.fptrunc"
        fields = {"roundingmode": _ROUNDING_MODES[op.roundingmode], "exception_behavior": FPExceptionBehavior.ignore}
    return emit.by_row(lambda row: emit.value(name, [row], emit.row_type(op.type), **fields))


@conversion.lower()
def lower_reinterpretation(
    op: arith.Bitcast | arith.IndexCast | arith.IndexCastUI, emit: Emitter
) -> list[ir.Value] | None:
    source, target = op.input.type, op.type
    if (
        isinstance(target, ir.BaseMemRefType)
        and len({width_of(emit.type(ir.element_type(t))) for t in (source, target)}) > 1
    ):
        return emit.decline("the elements of a memref cannot change their width in place")
    if emit.type(source) is emit.type(target):
        return [emit[op.input]]
    if isinstance(op, arith.Bitcast):
        return emit.by_row(lambda row: emit(llvm.Bitcast(row, emit.row_type(target))))
    return emit.by_row(lambda row: emit.resize(row, emit.row_type(target), signed=isinstance(op, arith.IndexCast)))


@conversion.lower()
def lower_extended_sum(op: arith.AddUIExtended, emit: Emitter) -> list[ir.Value]:
    pair = llvm.StructType(tuple(map(emit.row_type, op.result_types)))

    def sum_and_carry(*row: ir.Value) -> Sequence[ir.Value]:
        both = emit.value("intr.uadd.with.overflow", row, pair)
        return emit.member(both, 0), emit.member(both, 1)

    return emit.by_row(sum_and_carry)


@conversion.lower()
def lower_extended_product(op: arith.MulSIExtended | arith.MulUIExtended, emit: Emitter) -> list[ir.Value]:
    narrow = emit.row_type(op.lhs.type)
    wide = ir.with_element_type(narrow, ir.IntegerType(2 * width_of(narrow)))

    def halves(*row: ir.Value) -> Sequence[ir.Value]:
        whole = emit.value("mul", [emit.resize(x, wide, signed=isinstance(op, arith.MulSIExtended)) for x in row])
        low = emit(llvm.Trunc(whole, narrow))
        return low, emit(llvm.Trunc(llvm.LShr(whole, emit.constant(width_of(narrow), wide)), narrow))

    return emit.by_row(halves)


def rounded_quotient(emit: Emitter, lhs: ir.Value, rhs: ir.Value, *, signed: bool, up: bool) -> ir.Value:
    """The quotient, moved by one if the division rounded it the other way."""
    quotient = emit.value("sdiv" if signed else "udiv", [lhs, rhs])
    moves = emit.compare("ne", lhs, emit(llvm.Mul(quotient, rhs)))
    if signed:
        sign = emit(llvm.XOr(lhs, rhs))
        moves = emit(llvm.And(moves, emit.compare("sge" if up else "slt", sign, emit.constant(0, lhs.type))))
    return emit.value("add" if up else "sub", [quotient, emit.resize(moves, lhs.type, signed=False)])


@conversion.lower()
def lower_rounded_division(op: arith.CeilDivSI | arith.CeilDivUI | arith.FloorDivSI, emit: Emitter) -> list[ir.Value]:
    signed, up = not isinstance(op, arith.CeilDivUI), not isinstance(op, arith.FloorDivSI)
    return emit.by_row(lambda lhs, rhs: rounded_quotient(emit, lhs, rhs, signed=signed, up=up))
