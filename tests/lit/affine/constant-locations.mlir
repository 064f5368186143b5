// RUN: refold-opt %s --canonicalize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --canonicalize --mlir-print-debuginfo --mlir-print-local-scope --constant-locations=erase | FileCheck %s --check-prefix=ERASE

// The first constant leaves the loop, so it gains the function's location. The second merges into it.
// CHECK-LABEL: @hoisted_from_loop
// CHECK-NEXT: arith.constant 7 : i32 loc(fused<"CSE">["first":1:1, "function":9:1, "second":2:1])
// CHECK-NEXT: affine.for
// ERASE: arith.constant 7 : i32 loc(unknown)
func.func @hoisted_from_loop(%buffer: memref<4x2xi32>) {
  affine.for %i = 0 to 4 {
    %0 = arith.constant 7 : i32 loc("first":1:1)
    %1 = arith.constant 7 : i32 loc("second":2:1)
    affine.store %0, %buffer[%i, 0] : memref<4x2xi32>
    affine.store %1, %buffer[%i, 1] : memref<4x2xi32>
  } loc("loop":5:1)
  return
} loc("function":9:1)
