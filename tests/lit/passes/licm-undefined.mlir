// RUN: refold-opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @in_bounds
// CHECK: tensor.extract
// CHECK: scf.for
func.func @in_bounds(%t: tensor<4xi64>, %n: index, %m: memref<?xi64>) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %x = tensor.extract %t[%c1] : tensor<4xi64>
    memref.store %x, %m[%i] : memref<?xi64>
  }
  return
}

// The first read runs in any case, but the assertion guards the second.
// CHECK-LABEL: @loop_that_runs
// CHECK: tensor.extract %arg0[%arg1]
// CHECK: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: tensor.extract %arg0[%arg2]
func.func @loop_that_runs(%t: tensor<?xi64>, %j: index, %k: index, %fits: i1) {
  affine.for %i = 0 to 4 {
    %x = tensor.extract %t[%j] : tensor<?xi64>
    cf.assert %fits, "out of bounds"
    %y = tensor.extract %t[%k] : tensor<?xi64>
  }
  return
}

// CHECK-LABEL: @division_in_padding
// CHECK: scf.for
// CHECK-NEXT: tensor.pad
func.func @division_in_padding(%t: tensor<4xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %padded = tensor.pad %t low[1] high[1] {
    ^bb0(%j: index):
      %q = arith.divui %j, %n : index
      tensor.yield %q : index
    } : tensor<4xindex> to tensor<6xindex>
  }
  return
}
