"""Intrinsics on which LLVM's code generator would end the process, for some types."""

import refold.extend as ir
from refold.dialects import llvm
from refold.semantics.meaning import bit_width

_EXTREMES = {
    "llvm.intr.minimum": (llvm.FCmpPredicate.olt, llvm.Or),
    "llvm.intr.maximum": (llvm.FCmpPredicate.ogt, llvm.And),
}


def _expand_extreme(op: ir.Operation, width: int) -> None:
    (order, merge), (a, b) = _EXTREMES[op.name], op.operands
    builder = ir.Builder(location=op.location)
    builder.position_before(op)
    bits = ir.with_element_type(a.type, ir.IntegerType(width))
    of_equals = llvm.Bitcast(merge(llvm.Bitcast(a, bits), llvm.Bitcast(b, bits)), a.type)  # zeros differ in one bit
    result = llvm.Select(llvm.FCmp(order, a, b), a, b)
    result = llvm.Select(llvm.FCmp(llvm.FCmpPredicate.oeq, a, b), of_equals, result)
    result = llvm.Select(llvm.FCmp(llvm.FCmpPredicate.uno, a, b), llvm.FAdd(a, b), result)
    op.results[0].replace_all_uses_with(builder.value(result))
    op.erase()


def avoid_unsupported(module: ir.Operation) -> None:
    """Expand those that have a plain equivalent, and raise `DiagnosticError` at the others."""
    for op in module.walk():
        if op.name in _EXTREMES and (width := bit_width(op.result_types[0])) > ir.f64.width:
            _expand_extreme(op, width)
        elif op.name == "llvm.intr.powi" and op.operand(1).type is not ir.i32 and ir.constant(op.operand(1)) is None:
            raise op.error("can be compiled only with an exponent of type 'i32'")
