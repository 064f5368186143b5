// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --lower-affine --mlir-print-local-scope | FileCheck %s --check-prefix=LOWER

// The only result is the symbol, which is not the first operand.
// CHECK-LABEL: @minimum_of_a_symbol
// CHECK-NEXT: return %arg1
func.func @minimum_of_a_symbol(%unused: index, %n: index) -> index {
  %0 = affine.min affine_map<(i)[n] -> (n)>(%unused)[%n]
  return %0 : index
}

// CHECK-LABEL: @negative_quotient
// CHECK-NEXT: arith.constant 4 : index
func.func @negative_quotient(%n: index) -> index {
  %0 = affine.apply affine_map<(i) -> (((i - (i + 3)) floordiv 5) mod 5)>(%n)
  return %0 : index
}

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
func.func @late_bound(%n: index) -> index {
  %0:2 = affine.delinearize_index %n into (4) : index, index
  %bound = arith.muli %n, %n : index
  %1 = affine.linearize_index [%0#0, %0#1] by (%bound, 4) : index
  return %1 : index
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
