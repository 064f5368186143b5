"""Lowering `vector.print` to calls of MLIR's runner library."""

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import declines_floats
from refold.conversions.to_llvm.emitter import Emitter, Lowerings, width_of
from refold.conversions.to_llvm.vector.rows import Position, Rows, declines_unrolling
from refold.dialects import llvm, vector
from refold.dialects.vector.printing import Punctuation

conversion = Lowerings()


def _print_scalar(emit: Emitter, value: ir.Value, type_: ir.Type) -> None:
    if isinstance(type_, ir.FloatType):
        emit.call(f"print{type_.name.upper()}", [emit(llvm.Bitcast(value, ir.i16)) if type_.width == 16 else value])
        return
    is_unsigned = not isinstance(type_, ir.IntegerType) or type_.is_unsigned
    wide = emit.resize(value, ir.i64, signed=not is_unsigned and width_of(type_) > 1)
    emit.call("printU64" if is_unsigned else "printI64", [wide])


def _print_part(emit: Emitter, source: Rows, at: Position) -> None:
    shape = source.shape or ((1,) if isinstance(source.type, ir.VectorType) else ())
    if len(at) == len(shape):
        _print_scalar(emit, source.element(at), ir.element_type(source.type))
        return
    emit.call("printOpen", [])
    for index in range(shape[len(at)]):
        if index:
            emit.call("printComma", [])
        _print_part(emit, source, (*at, index))
    emit.call("printClose", [])


@conversion.lower()
def lower_print(op: vector.Print, emit: Emitter) -> list[ir.Value] | None:
    if op.source is not None:
        if declines_floats(emit) or declines_unrolling(emit, op):
            return None
        element = ir.element_type(op.source.type)
        if not isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType) or element.width > 64:
            return emit.decline(f"the runner library cannot print '{element}'")
        _print_part(emit, Rows.of(emit, op.source), ())
    if op.string_literal is not None:
        emit.call("printString", [emit.string("vector_print_str", op.string_literal)])
    elif op.punctuation is not Punctuation.no_punctuation:
        emit.call(f"print{op.punctuation.name.capitalize()}", [])
    return []
