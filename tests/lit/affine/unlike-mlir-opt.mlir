// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --lower-affine --mlir-print-local-scope | FileCheck %s --check-prefix=LOWER

// A basis cannot hold 0, so that stays an operand.
// CHECK-LABEL: @zero_basis
// CHECK: affine.delinearize_index %arg0 into (%c0)
func.func @zero_basis(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %0:2 = affine.delinearize_index %n into (%c0) : index, index
  return %0#1 : index
}

// The merged bound would be needed before it is defined.
// CHECK-LABEL: @late_bound
// CHECK: affine.linearize_index [%0#0, %0#1] by (%1, 4)
func.func @late_bound(%n: index) -> (index, index) {
  %0:3 = affine.delinearize_index %n into (4, 5) : index, index, index
  %bound = arith.muli %n, %n : index
  %1 = affine.linearize_index [%0#0, %0#1] by (%bound, 4) : index
  return %1, %0#2 : index, index
}

// LOWER-LABEL: @parallel_point
// LOWER: scf.parallel (%{{.*}}) = (%c0) to (%c1)
// LOWER-NEXT: memref.store
func.func @parallel_point(%x: f32, %cell: memref<f32>) {
  affine.parallel () = () to () {
    affine.store %x, %cell[] : memref<f32>
  }
  return
}
