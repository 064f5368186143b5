// RUN: refold-opt %s --canonicalize --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --lower-affine --allow-unregistered-dialect --verify-diagnostics --mlir-print-local-scope | FileCheck %s --check-prefix=LOWER

// In the graph region of a module, an op may use its own result.
// CHECK: %0 = affine.apply affine_map<()[s0] -> (s0 + s0 floordiv 2)>()[%0]
%0 = affine.apply affine_map<()[n] -> (n + n floordiv 2)>()[%0]
"use.it"(%0) : (index) -> ()

// CHECK-LABEL: @extremes
// CHECK-DAG: %[[FLOOR:.*]] = arith.constant -3074457345618258603 : index
// CHECK-DAG: %[[CEILING:.*]] = arith.constant -3074457345618258602 : index
// CHECK-DAG: %[[REST:.*]] = arith.constant 1 : index
// CHECK: return %[[FLOOR]], %[[CEILING]], %[[REST]]
func.func @extremes() -> (index, index, index) {
  %least = arith.constant -9223372036854775808 : index
  %1 = affine.apply affine_map<(i) -> (i floordiv 3)>(%least)
  %2 = affine.apply affine_map<(i) -> (i ceildiv 3)>(%least)
  %3 = affine.apply affine_map<(i) -> (i mod 3)>(%least)
  return %1, %2, %3 : index, index, index
}

// The span does not fit in 64 bits, and the loop runs.
// CHECK-LABEL: @widest_loop
// CHECK-NEXT: return %arg1
func.func @widest_loop(%a: i32, %b: i32) -> i32 {
  %1 = affine.for %i = -9223372036854775807 to 9223372036854775807 iter_args(%x = %a) -> i32 {
    affine.yield %b : i32
  }
  return %1 : i32
}

// LOWER-LABEL: @not_lowered
// LOWER-NEXT: affine.apply
// LOWER-NEXT: affine.parallel
// LOWER-NEXT: affine.yield
func.func @not_lowered(%n: index) -> index {
  // expected-warning @+1 {{division or modulo by a non-positive value}}
  %1 = affine.apply affine_map<(i) -> (i floordiv -2)>(%n)
  // expected-warning @+1 {{arith has no 'assign' of 'index'}}
  %2 = affine.parallel (%i) = (0) to (4) reduce ("assign") -> index {
    affine.yield %1 : index
  }
  return %2 : index
}
