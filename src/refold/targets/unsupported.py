"""Intrinsics on which LLVM's code generator would end the process or go wrong, for some types."""

from typing import TYPE_CHECKING, cast

import refold.extend as ir
from refold.dialects import llvm
from refold.semantics.meaning import bit_width
from refold.targets.machine import Processor

if TYPE_CHECKING:  # the dialect declares it on first use
    from refold.dialects.llvm.intrinsics.vector import MaskedLoad

_EXTREMES = {
    "llvm.intr.minimum": (llvm.FCmpPredicate.olt, llvm.Or),
    "llvm.intr.maximum": (llvm.FCmpPredicate.ogt, llvm.And),
}
_AVX_BITS = 256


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


def _lanes_of_avx(load: "MaskedLoad") -> int | None:
    """How many of its lanes one register holds, if AVX loads them under a mask and needs several."""
    type_ = load.res.type
    width = 64 if isinstance(type_.element_type, llvm.PointerType) else bit_width(type_)
    is_wide = width in (32, 64) and not type_.is_scalable and type_.shape[0] * width > _AVX_BITS
    return _AVX_BITS // width if is_wide else None


def _split_masked_load(load: "MaskedLoad", most: int) -> None:
    """Where LLVM 22 splits it for AVX, and knows a register's worth of the mask to be off, it reads those lanes."""
    builder, type_ = ir.Builder(location=load.location), load.res.type
    builder.position_before(load)

    def part(vector: ir.Value, start: int, count: int) -> ir.Value:
        return builder.value(llvm.ShuffleVector(vector, vector, tuple(range(start, start + count))))

    def loaded(start: int, count: int) -> ir.Value:
        if count > most:
            half = 1 << (count - 1).bit_length() - 1
            low, high = loaded(start, half), loaded(start + half, count - half)
            padded = llvm.ShuffleVector(high, high, (*range(count - half), *[-1] * (2 * half - count)))
            return builder.value(llvm.ShuffleVector(low, padded, tuple(range(count))))
        address = llvm.GEP(load.data, [], (start,), type_.element_type, load.data.type)
        others = None if load.pass_thru is None else part(load.pass_thru, start, count)
        mask, alignment = part(load.mask, start, count), min(load.alignment, _AVX_BITS // 8)
        return builder.value(type(load)(address, mask, others, type_.replace(shape=(count,)), alignment))

    load.res.replace_all_uses_with(loaded(0, type_.shape[0]))
    load.erase()


def avoid_unsupported(module: ir.Operation) -> None:
    """Expand those that have a plain equivalent, and raise `DiagnosticError` at the others."""
    has_only_avx = 8 * Processor.of_host().vector_bytes == _AVX_BITS
    for op in module.walk():
        if op.name in _EXTREMES and (width := bit_width(op.result_types[0])) > ir.f64.width:
            _expand_extreme(op, width)
        elif has_only_avx and op.name == "llvm.intr.masked.load" and (lanes := _lanes_of_avx(cast("MaskedLoad", op))):
            _split_masked_load(cast("MaskedLoad", op), lanes)
        elif op.name == "llvm.intr.powi" and op.operand(1).type is not ir.i32 and ir.constant(op.operand(1)) is None:
            raise op.error("can be compiled only with an exponent of type 'i32'")
