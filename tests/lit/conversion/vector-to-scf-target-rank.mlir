// RUN: refold-opt %s --convert-vector-to-scf=target-rank=2 --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s --check-prefix=TWO
// RUN: refold-opt %s --convert-vector-to-scf=target-rank=0 --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s --check-prefix=ZERO

// TWO-LABEL: @cube(
// TWO-NEXT: %c1 = arith.constant 1 : index
// TWO-NEXT: %c2 = arith.constant 2 : index
// TWO-NEXT: %c0 = arith.constant 0 : index
// TWO-NEXT: %alloca = memref.alloca() : memref<vector<2x1x2xf32>>
// TWO-NEXT: memref.store %arg1, %alloca[] : memref<vector<2x1x2xf32>>
// TWO-NEXT: %0 = vector.type_cast %alloca : memref<vector<2x1x2xf32>> to memref<2xvector<1x2xf32>>
// TWO-NEXT: scf.for %arg2 = %c0 to %c2 step %c1 {
// TWO-NEXT:   %1 = memref.load %0[%arg2] : memref<2xvector<1x2xf32>>
// TWO-NEXT:   vector.transfer_write %1, %arg0[%arg2, %c0, %c0] {in_bounds = [true, true]} : vector<1x2xf32>, memref<2x1x2xf32>
// TWO-NEXT: }
// TWO-NEXT: return
// ZERO-LABEL: @cube(
// ZERO-NEXT: %c1 = arith.constant 1 : index
// ZERO-NEXT: %c2 = arith.constant 2 : index
// ZERO-NEXT: %c0 = arith.constant 0 : index
// ZERO-NEXT: %alloca = memref.alloca() : memref<vector<2x1x2xf32>>
// ZERO-NEXT: memref.store %arg1, %alloca[] : memref<vector<2x1x2xf32>>
// ZERO-NEXT: %0 = vector.type_cast %alloca : memref<vector<2x1x2xf32>> to memref<2xvector<1x2xf32>>
// ZERO-NEXT: scf.for %arg2 = %c0 to %c2 step %c1 {
// ZERO-NEXT:   %1 = vector.type_cast %0 : memref<2xvector<1x2xf32>> to memref<2x1xvector<2xf32>>
// ZERO-NEXT:   scf.for %arg3 = %c0 to %c1 step %c1 {
// ZERO-NEXT:     %2 = vector.type_cast %1 : memref<2x1xvector<2xf32>> to memref<2x1x2xvector<f32>>
// ZERO-NEXT:     scf.for %arg4 = %c0 to %c2 step %c1 {
// ZERO-NEXT:       %3 = memref.load %2[%arg2, %arg3, %arg4] : memref<2x1x2xvector<f32>>
// ZERO-NEXT:       vector.transfer_write %3, %arg0[%arg2, %arg3, %arg4] : vector<f32>, memref<2x1x2xf32>
// ZERO-NEXT:     }
// ZERO-NEXT:   }
// ZERO-NEXT: }
// ZERO-NEXT: return
func.func @cube(%m: memref<2x1x2xf32>, %v: vector<2x1x2xf32>) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %v, %m[%c0, %c0, %c0] : vector<2x1x2xf32>, memref<2x1x2xf32>
  return
}
