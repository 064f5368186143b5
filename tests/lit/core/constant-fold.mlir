// RUN: refold-opt %s --constant-fold --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @out_of_a_branch
// CHECK-NEXT: arith.constant 12 : i32 loc(fused<"CSE">["product", "function"])
// CHECK-NEXT: scf.if
func.func @out_of_a_branch(%c: i1, %m: memref<i32>) {
  scf.if %c {
    %three = arith.constant 3 : i32
    %four = arith.constant 4 : i32
    %twelve = arith.muli %three, %four : i32 loc("product")
    memref.store %twelve, %m[] : memref<i32>
  }
  return
} loc("function")

// CHECK-LABEL: @nothing_moves
// CHECK-NEXT: arith.constant 3 : i32 loc("three")
func.func @nothing_moves() -> i32 {
  %three = arith.constant 3 : i32 loc("three")
  return %three : i32
} loc("function")
