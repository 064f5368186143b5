// RUN: refold-opt %s --inline=default-pipeline= --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --inline="op-pipelines=func.func(cse) inlining-threshold=70" | FileCheck %s --check-prefix=SMALL
// RUN: not refold-opt %s --inline=default-pipeline=polish 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not refold-opt %s --pass-pipeline='builtin.module(func.func(inline))' 2>&1 | FileCheck %s --check-prefix=ANCHOR

// CHECK-LABEL: @outer(
// CHECK-NEXT: arith.xori %arg0, %arg0 : i8 loc(callsite("xor" at callsite("to inner" at "to middle")))
// SMALL-LABEL: @middle(
// SMALL-NEXT: call @inner
// UNKNOWN: 'polish' does not refer to a registered pass
// ANCHOR: error: 'func.func' op cannot run the pass 'inline', as it is not a symbol table
func.func private @inner(%x: i8) -> i8 {
  %0 = arith.xori %x, %x : i8 loc("xor")
  return %0 : i8
}
func.func private @middle(%x: i8) -> i8 {
  %0 = call @inner(%x) : (i8) -> i8 loc("to inner")
  return %0 : i8
}
func.func @outer(%x: i8) -> i8 {
  %0 = call @middle(%x) : (i8) -> i8 loc("to middle")
  return %0 : i8
}
