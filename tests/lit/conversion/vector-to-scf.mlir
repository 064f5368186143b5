// RUN: refold-opt %s --convert-vector-to-scf=lower-tensors --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --convert-vector-to-scf=full-unroll --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s --check-prefix=UNROLL

// CHECK-LABEL: @masked_read(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloca = memref.alloca() : memref<vector<2x4xf32>>
// CHECK-NEXT: %alloca_0 = memref.alloca() : memref<vector<2x4xi1>>
// CHECK-NEXT: memref.store %arg3, %alloca_0[] : memref<vector<2x4xi1>>
// CHECK-NEXT: %0 = vector.type_cast %alloca : memref<vector<2x4xf32>> to memref<2xvector<4xf32>>
// CHECK-NEXT: %1 = vector.type_cast %alloca_0 : memref<vector<2x4xi1>> to memref<2xvector<4xi1>>
// CHECK-NEXT: scf.for %arg4 = %c0 to %c2 step %c1 {
// CHECK-NEXT:   %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
// CHECK-NEXT:   %3 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg4)[%arg1]
// CHECK-NEXT:   %4 = arith.cmpi sgt, %dim, %3 : index
// CHECK-NEXT:   scf.if %4 {
// CHECK-NEXT:     %5 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg4)[%arg1]
// CHECK-NEXT:     %6 = memref.load %1[%arg4] : memref<2xvector<4xi1>>
// CHECK-NEXT:     %7 = vector.transfer_read %arg0[%5, %arg1], %arg2, %6 : memref<?x?xf32>, vector<4xf32>
// CHECK-NEXT:     memref.store %7, %0[%arg4] : memref<2xvector<4xf32>>
// CHECK-NEXT:   } else {
// CHECK-NEXT:     %5 = vector.broadcast %arg2 : f32 to vector<4xf32>
// CHECK-NEXT:     memref.store %5, %0[%arg4] : memref<2xvector<4xf32>>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: %2 = memref.load %alloca[] : memref<vector<2x4xf32>>
// CHECK-NEXT: return %2 : vector<2x4xf32>
// UNROLL-LABEL: @masked_read(
// UNROLL-NEXT: %c0 = arith.constant 0 : index
// UNROLL-NEXT: %0 = vector.broadcast %arg2 : f32 to vector<2x4xf32>
// UNROLL-NEXT: %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
// UNROLL-NEXT: %1 = arith.cmpi sgt, %dim, %arg1 : index
// UNROLL-NEXT: %2 = scf.if %1 -> (vector<2x4xf32>) {
// UNROLL-NEXT:   %6 = vector.extract %arg3[0] : vector<4xi1> from vector<2x4xi1>
// UNROLL-NEXT:   %7 = vector.transfer_read %arg0[%arg1, %arg1], %arg2, %6 : memref<?x?xf32>, vector<4xf32>
// UNROLL-NEXT:   %8 = vector.insert %7, %0 [0] : vector<4xf32> into vector<2x4xf32>
// UNROLL-NEXT:   scf.yield %8 : vector<2x4xf32>
// UNROLL-NEXT: } else {
// UNROLL-NEXT:   scf.yield %0 : vector<2x4xf32>
// UNROLL-NEXT: }
// UNROLL-NEXT: %dim_0 = memref.dim %arg0, %c0 : memref<?x?xf32>
// UNROLL-NEXT: %3 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg1]
// UNROLL-NEXT: %4 = arith.cmpi sgt, %dim_0, %3 : index
// UNROLL-NEXT: %5 = scf.if %4 -> (vector<2x4xf32>) {
// UNROLL-NEXT:   %6 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg1]
// UNROLL-NEXT:   %7 = vector.extract %arg3[1] : vector<4xi1> from vector<2x4xi1>
// UNROLL-NEXT:   %8 = vector.transfer_read %arg0[%6, %arg1], %arg2, %7 : memref<?x?xf32>, vector<4xf32>
// UNROLL-NEXT:   %9 = vector.insert %8, %2 [1] : vector<4xf32> into vector<2x4xf32>
// UNROLL-NEXT:   scf.yield %9 : vector<2x4xf32>
// UNROLL-NEXT: } else {
// UNROLL-NEXT:   scf.yield %2 : vector<2x4xf32>
// UNROLL-NEXT: }
// UNROLL-NEXT: return %5 : vector<2x4xf32>
func.func @masked_read(%m: memref<?x?xf32>, %i: index, %pad: f32, %mask: vector<2x4xi1>) -> vector<2x4xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad, %mask : memref<?x?xf32>, vector<2x4xf32>
  return %0 : vector<2x4xf32>
}

// CHECK-LABEL: @transposed_write(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloca = memref.alloca() : memref<vector<2x4xf32>>
// CHECK-NEXT: %0 = vector.transpose %arg2, [1, 0] : vector<4x2xf32> to vector<2x4xf32>
// CHECK-NEXT: memref.store %0, %alloca[] : memref<vector<2x4xf32>>
// CHECK-NEXT: %1 = vector.type_cast %alloca : memref<vector<2x4xf32>> to memref<2xvector<4xf32>>
// CHECK-NEXT: scf.for %arg3 = %c0 to %c2 step %c1 {
// CHECK-NEXT:   %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// CHECK-NEXT:   %3 = memref.load %1[%arg3] : memref<2xvector<4xf32>>
// CHECK-NEXT:   vector.transfer_write %3, %arg0[%2, %arg1] : vector<4xf32>, memref<?x?xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return
// UNROLL-LABEL: @transposed_write(
// UNROLL-NEXT: %0 = vector.transpose %arg2, [1, 0] : vector<4x2xf32> to vector<2x4xf32>
// UNROLL-NEXT: %1 = vector.extract %0[0] : vector<4xf32> from vector<2x4xf32>
// UNROLL-NEXT: vector.transfer_write %1, %arg0[%arg1, %arg1] : vector<4xf32>, memref<?x?xf32>
// UNROLL-NEXT: %2 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg1]
// UNROLL-NEXT: %3 = vector.extract %0[1] : vector<4xf32> from vector<2x4xf32>
// UNROLL-NEXT: vector.transfer_write %3, %arg0[%2, %arg1] : vector<4xf32>, memref<?x?xf32>
// UNROLL-NEXT: return
func.func @transposed_write(%m: memref<?x?xf32>, %i: index, %v: vector<4x2xf32>) {
  vector.transfer_write %v, %m[%i, %i] {in_bounds = [false, true], permutation_map = affine_map<(a, b) -> (b, a)>} : vector<4x2xf32>, memref<?x?xf32>
  return
}

// CHECK-LABEL: @broadcast_column(
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg1, %arg1], %arg2 : memref<?x?xf32>, vector<2xf32>
// CHECK-NEXT: %1 = vector.broadcast %0 : vector<2xf32> to vector<3x2xf32>
// CHECK-NEXT: return %1 : vector<3x2xf32>
// UNROLL-LABEL: @broadcast_column(
// UNROLL-NEXT: %0 = vector.transfer_read %arg0[%arg1, %arg1], %arg2 : memref<?x?xf32>, vector<2xf32>
// UNROLL-NEXT: %1 = vector.broadcast %0 : vector<2xf32> to vector<3x2xf32>
// UNROLL-NEXT: return %1 : vector<3x2xf32>
func.func @broadcast_column(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<3x2xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad {in_bounds = [true, false], permutation_map = affine_map<(a, b) -> (0, b)>} : memref<?x?xf32>, vector<3x2xf32>
  return %0 : vector<3x2xf32>
}

// CHECK-LABEL: @strided_read(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// CHECK-NEXT: %0 = vector.broadcast %arg2 : f32 to vector<[4]xf32>
// CHECK-NEXT: %1 = scf.for %arg3 = %c0 to %c4_vscale step %c1 iter_args(%arg4 = %0) -> (vector<[4]xf32>) {
// CHECK-NEXT:   %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// CHECK-NEXT:   %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
// CHECK-NEXT:   %3 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// CHECK-NEXT:   %4 = arith.cmpi sgt, %dim, %3 : index
// CHECK-NEXT:   %5 = scf.if %4 -> (vector<[4]xf32>) {
// CHECK-NEXT:     %6 = memref.load %arg0[%2, %arg1] : memref<?x?xf32>
// CHECK-NEXT:     %7 = vector.insert %6, %arg4 [%arg3] : f32 into vector<[4]xf32>
// CHECK-NEXT:     scf.yield %7 : vector<[4]xf32>
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg4 : vector<[4]xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.yield %5 : vector<[4]xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return %1 : vector<[4]xf32>
// UNROLL-LABEL: @strided_read(
// UNROLL-NEXT: %c1 = arith.constant 1 : index
// UNROLL-NEXT: %c0 = arith.constant 0 : index
// UNROLL-NEXT: %c4 = arith.constant 4 : index
// UNROLL-NEXT: %vscale = vector.vscale
// UNROLL-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// UNROLL-NEXT: %0 = vector.broadcast %arg2 : f32 to vector<[4]xf32>
// UNROLL-NEXT: %1 = scf.for %arg3 = %c0 to %c4_vscale step %c1 iter_args(%arg4 = %0) -> (vector<[4]xf32>) {
// UNROLL-NEXT:   %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// UNROLL-NEXT:   %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
// UNROLL-NEXT:   %3 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// UNROLL-NEXT:   %4 = arith.cmpi sgt, %dim, %3 : index
// UNROLL-NEXT:   %5 = scf.if %4 -> (vector<[4]xf32>) {
// UNROLL-NEXT:     %6 = memref.load %arg0[%2, %arg1] : memref<?x?xf32>
// UNROLL-NEXT:     %7 = vector.insert %6, %arg4 [%arg3] : f32 into vector<[4]xf32>
// UNROLL-NEXT:     scf.yield %7 : vector<[4]xf32>
// UNROLL-NEXT:   } else {
// UNROLL-NEXT:     scf.yield %arg4 : vector<[4]xf32>
// UNROLL-NEXT:   }
// UNROLL-NEXT:   scf.yield %5 : vector<[4]xf32>
// UNROLL-NEXT: }
// UNROLL-NEXT: return %1 : vector<[4]xf32>
func.func @strided_read(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<[4]xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad {permutation_map = affine_map<(a, b) -> (a)>} : memref<?x?xf32>, vector<[4]xf32>
  return %0 : vector<[4]xf32>
}

// CHECK-LABEL: @tensor_write(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloca = memref.alloca() : memref<vector<2x4xf32>>
// CHECK-NEXT: memref.store %arg2, %alloca[] : memref<vector<2x4xf32>>
// CHECK-NEXT: %0 = vector.type_cast %alloca : memref<vector<2x4xf32>> to memref<2xvector<4xf32>>
// CHECK-NEXT: %1 = scf.for %arg3 = %c0 to %c2 step %c1 iter_args(%arg4 = %arg0) -> (tensor<?x?xf32>) {
// CHECK-NEXT:   %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg1]
// CHECK-NEXT:   %3 = memref.load %0[%arg3] : memref<2xvector<4xf32>>
// CHECK-NEXT:   %4 = vector.transfer_write %3, %arg4[%2, %arg1] {in_bounds = [true]} : vector<4xf32>, tensor<?x?xf32>
// CHECK-NEXT:   scf.yield %4 : tensor<?x?xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return %1 : tensor<?x?xf32>
// UNROLL-LABEL: @tensor_write(
// UNROLL-NEXT: %0 = vector.transfer_write %arg2, %arg0[%arg1, %arg1] {in_bounds = [true, true]} : vector<2x4xf32>, tensor<?x?xf32>
// UNROLL-NEXT: return %0 : tensor<?x?xf32>
func.func @tensor_write(%t: tensor<?x?xf32>, %i: index, %v: vector<2x4xf32>) -> tensor<?x?xf32> {
  %0 = vector.transfer_write %v, %t[%i, %i] {in_bounds = [true, true]} : vector<2x4xf32>, tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
