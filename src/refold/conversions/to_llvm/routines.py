"""Functions that a lowering defines in the module, so that the result needs nothing but the C library."""

import re
from collections.abc import Sequence
from string import Template

import refold.extend as ir
from refold.conversions.to_llvm.emitter import Emitter
from refold.dialects import llvm

_ROUTINES = {
    "strided_copy": """
        (%rank: $index, %sizes: !llvm.ptr, %source: !llvm.ptr, %source_strides: !llvm.ptr,
         %target: !llvm.ptr, %target_strides: !llvm.ptr) {
          %zero = llvm.mlir.constant(0 : $index) : $index
          %one = llvm.mlir.constant(1 : $index) : $index
          %is_element = llvm.icmp "eq" %rank, %zero : $index
          llvm.cond_br %is_element, ^element, ^dimension
        ^element:
          %value = llvm.load %source : !llvm.ptr -> $element
          llvm.store %value, %target : $element, !llvm.ptr
          llvm.return
        ^dimension:
          %size = llvm.load %sizes : !llvm.ptr -> $index
          %source_step = llvm.load %source_strides : !llvm.ptr -> $index
          %target_step = llvm.load %target_strides : !llvm.ptr -> $index
          %inner_rank = llvm.sub %rank, %one : $index
          %inner_sizes = llvm.getelementptr %sizes[1] : (!llvm.ptr) -> !llvm.ptr, $index
          %inner_source = llvm.getelementptr %source_strides[1] : (!llvm.ptr) -> !llvm.ptr, $index
          %inner_target = llvm.getelementptr %target_strides[1] : (!llvm.ptr) -> !llvm.ptr, $index
          llvm.br ^test(%size, %source, %target : $index, !llvm.ptr, !llvm.ptr)
        ^test(%left: $index, %from: !llvm.ptr, %to: !llvm.ptr):
          %goes_on = llvm.icmp "sgt" %left, %zero : $index
          llvm.cond_br %goes_on, ^step, ^done
        ^step:
          llvm.call @$name(%inner_rank, %inner_sizes, %from, %inner_source, %to, %inner_target)
            : ($index, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
          %fewer = llvm.sub %left, %one : $index
          %next_from = llvm.getelementptr %from[%source_step] : (!llvm.ptr, $index) -> !llvm.ptr, $element
          %next_to = llvm.getelementptr %to[%target_step] : (!llvm.ptr, $index) -> !llvm.ptr, $element
          llvm.br ^test(%fewer, %next_from, %next_to : $index, !llvm.ptr, !llvm.ptr)
        ^done:
          llvm.return
        }""",
    # A size goes by way of a wider type, as no one cast fits all widths.
    "row_major_layout": """
        (%rank: $index, %shape: $pointer, %step: $index, %sizes: !llvm.ptr, %strides: !llvm.ptr) {
          %zero = llvm.mlir.constant(0 : $index) : $index
          %one = llvm.mlir.constant(1 : $index) : $index
          llvm.br ^test(%rank, %one : $index, $index)
        ^test(%left: $index, %stride: $index):
          %goes_on = llvm.icmp "sgt" %left, %zero : $index
          llvm.cond_br %goes_on, ^step, ^done
        ^step:
          %dim = llvm.sub %left, %one : $index
          %distance = llvm.mul %dim, %step : $index
          %given_at = llvm.getelementptr %shape[%distance] : ($pointer, $index) -> $pointer, $size
          %given = llvm.load %given_at : $pointer -> $size
          %wide = llvm.zext %given : $size to i256
          %size = llvm.trunc %wide : i256 to $index
          %size_at = llvm.getelementptr %sizes[%dim] : (!llvm.ptr, $index) -> !llvm.ptr, $index
          llvm.store %size, %size_at : $index, !llvm.ptr
          %stride_at = llvm.getelementptr %strides[%dim] : (!llvm.ptr, $index) -> !llvm.ptr, $index
          llvm.store %stride, %stride_at : $index, !llvm.ptr
          %outer = llvm.mul %stride, %size : $index
          llvm.br ^test(%dim, %outer : $index, $index)
        ^done:
          llvm.return
        }""",
    # With a negative exponent, only the powers of 1 and -1 do not round to 0.
    "integer_power": """
        (%base: $type, %exponent: $type) -> $type {
          %zero = llvm.mlir.constant(0 : $type) : $type
          %one = llvm.mlir.constant(1 : $type) : $type
          llvm.br ^test(%one, %base, %exponent : $type, $type, $type)
        ^test(%power: $type, %square: $type, %bits: $type):
          %goes_on = llvm.icmp "ne" %bits, %zero : $type
          llvm.cond_br %goes_on, ^step, ^done
        ^step:
          %low = llvm.and %bits, %one : $type
          %is_odd = llvm.icmp "ne" %low, %zero : $type
          %product = llvm.mul %power, %square : $type
          %next = llvm.select %is_odd, %product, %power : i1, $type
          %squared = llvm.mul %square, %square : $type
          %wide = llvm.zext %bits : $type to $wider
          %shift = llvm.mlir.constant(1 : $wider) : $wider
          %halved = llvm.lshr %wide, %shift : $wider
          %rest = llvm.trunc %halved : $wider to $type
          llvm.br ^test(%next, %squared, %rest : $type, $type, $type)
        ^done:
          %magnitude = "llvm.intr.abs"(%base) <{is_int_min_poison = false}> : ($type) -> $type
          %is_unit = llvm.icmp "eq" %magnitude, %one : $type
          %is_natural = llvm.icmp "sge" %exponent, %zero : $type
          %is_whole = llvm.or %is_unit, %is_natural : i1
          %result = llvm.select %is_whole, %power, %zero : i1, $type
          llvm.return %result : $type
        }""",
}


def call_routine(emit: Emitter, routine: str, arguments: Sequence[ir.Value], **types: ir.Type) -> ir.Operation:
    """Call `routine` for `types`, and define it if this is the first call."""
    name = "_".join(["__refold", routine, *(re.sub(r"\W", "_", str(type_)) for type_ in types.values())])
    if name not in emit.symbols:
        text = Template(f"llvm.func internal @$name{_ROUTINES[routine]}").substitute(
            types, name=name, index=emit.index_type
        )
        parsed = ir.parse(text).regions[0].entry.ops[0]
        assert isinstance(parsed, llvm.Func)
        parsed.detach()
        for op in parsed.walk():
            op.location = emit.op.location
        for block in parsed.body.blocks:
            for argument in block.arguments:
                argument.own_location = emit.op.location
        emit.define(parsed)
    function = emit.symbols[name]
    result = function.signature.results if isinstance(function, ir.Function) else ()
    return emit.call(name, arguments, *result)
