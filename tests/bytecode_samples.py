"""IR that reaches every part of the bytecode format."""

from refold.text.io import print_pieces
from refold.text.write.options import PrintOptions

PROGRAM = """
func.func @f(%m: memref<8x8xf32> loc(unknown), %i: index, %c: i1) -> f32 attributes {other.note = "x"} {
  %zero = arith.constant 0.0 : f32
  cf.br ^second
^first(%x: f32):
  %twice = arith.addf %sum, %sum fastmath<fast> : f32
  return %twice : f32
^second:
  %view = memref.subview %m[%i, 0] [2, 2] [1, 1] : memref<8x8xf32> to memref<2x2xf32, strided<[8, 1], offset: ?>>
  %buffer = memref.alloc() {alignment = 16} : memref<2xi8, 3>
  %sum = scf.for %j = %i to %i step %i iter_args(%s = %zero) -> f32 {
    %v = affine.load %m[symbol(%i), 1] : memref<8x8xf32>
    %t = arith.addf %s, %v : f32
    scf.yield %t : f32
  }
  cf.cond_br %c, ^first(%sum : f32), ^first(%zero : f32)
}
"other.regions"() ({
  %0 = "other.cycle"(%0) : (i1) -> i1
}, {}, {
^empty:
}) : () -> ()
"dotless"() : () -> () loc(callsite("callee"("a.c":1:2 to :9) at fused<"why">["b.c":3:4 to 5:6, "name"]))
"""

DEBUG_INFO = """
#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C11, file = #file, producer = "cc",
                              isOptimized = true, emissionKind = Full, nameTableKind = None>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #int, dwarfAddressSpace = 0>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #pointer, flags = Vector,
                                 elements = #llvm.di_subrange<count = 4 : i64>>
#namespace = #llvm.di_namespace<name = "n", exportSymbols = true>
#function = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #namespace, name = "g", line = 3,
    subprogramFlags = "Definition|Optimized", type = <types = #llvm.di_null_type, #array>,
    retainedNodes = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #file, entity = #namespace>>
#block = #llvm.di_lexical_block_file<scope = #llvm.di_lexical_block<scope = #function, line = 4>, discriminator = 2>
#global = #llvm.di_global_variable<scope = #unit, name = "v", file = #file, line = 1, type = #int, isDefined = true>
llvm.func @g(%n: i32) attributes {other.global = #llvm.di_global_variable_expression<var = #global, expr = <>>} {
  llvm.intr.dbg.value #llvm.di_local_variable<scope = #block, name = "n", arg = 1, type = #int>
      #llvm.di_expression<[DW_OP_deref, DW_OP_LLVM_fragment(0, 16)]> = %n : i32
  llvm.intr.dbg.label #llvm.di_label<scope = #function, name = "again">
  llvm.br ^loop
^loop:
  llvm.br ^loop {loop_annotation = #llvm.loop_annotation<disableNonforced = false, unroll = <count = 2 : i32>,
                                                         mustProgress = true, startLoc = loc(fused<1>["a.c":5:1])>}
} loc(fused<#function>["a.c":3:1])
"""

BUILTIN = r"""
"other.attributes"() {
  integers = [true, -1 : i8, 200 : ui8, -2 : si16, -9223372036854775808, 7 : index, 0 : i0, 0 : i65, -3 : i130],
  floats = [1.5 : bf16, -2.0 : f16, 0x7FC00001 : f32, -0.0, 1.0 : f80, -3.0 : f128, 1.0 : tf32, -1.5 : f4E2M1FN],
  strings = ["", "a\00\FF", "typed" : i8],
  others = [unit, @a, @a::@b::@c, {x = {}}, distinct[7]<4>, loc("f":1:2), #other.opaque<[1]>,
            affine_set<(d0) : (d0 == 0)>],
  types = [none, complex<f32>, tuple<>, tuple<i1, (i1) -> (f32, f64)>, vector<f32>, vector<2x[4]xi8>, tensor<*xi1>,
           tensor<?x0xi1, "encoding">, memref<f32>, memref<*xi8>, memref<*xi8, 1>, !other.opaque, !llvm.ptr<3>],
  arrays = [array<i1: true, false>, array<i16: -1, 2>, array<f64: 0.5>, array<i64>],
  bits = [dense<true> : tensor<9xi1>, dense<false> : tensor<1xi1>, dense<> : tensor<0xi1>,
          dense<[true, false, false, false, false, false, true, false, true]> : tensor<9xi1>],
  dense = [dense<[-1, 2]> : vector<2xi4>, dense<(1.0, 2.0)> : tensor<3xcomplex<f32>>, dense<0> : tensor<2xi0>,
           dense<1> : tensor<1000000000000xi64>, dense<["a", "b"]> : tensor<2x!other.s>,
           dense<"a"> : tensor<2x!other.s>],
  sparse = sparse<[[0, 1], [2, 0]], [5, 6]> : tensor<3x2xi32>,
  resources = [dense_resource<blob> : tensor<4xi8>, dense_resource<missing> : tensor<1xi8>]
} : () -> () loc(fused["a":1:1, "b":2:2])
{-#
  dialect_resources: {builtin: {blob: "0x10000000DEADBEEF"}},
  external_resources: {tool: {flag: true, text: "words", blob: "0x080000000102"}}
#-}
"""


def text_of(source):
    return "".join(print_pieces(source.op, PrintOptions(debug_info=True), source.external_resources))
