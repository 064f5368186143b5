// RUN: refold-opt %s --convert-vector-to-scf=full-unroll | FileCheck %s

// A row that is out of bounds must hold the padding, and not what the destination had.
// CHECK-LABEL: @read_into_other_vector
// CHECK: %[[PADDED:.*]] = vector.broadcast %arg2 : f32 to vector<1x4xf32>
// CHECK: %[[READ:.*]] = scf.if
// CHECK: scf.yield %[[PADDED]]
// CHECK: vector.insert %[[READ]], %arg3 [1]
func.func @read_into_other_vector(%m: memref<?x?xf32>, %i: index, %pad: f32, %all: vector<2x1x4xf32>) -> vector<2x1x4xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad : memref<?x?xf32>, vector<1x4xf32>
  %1 = vector.insert %0, %all [1] : vector<1x4xf32> into vector<2x1x4xf32>
  return %1 : vector<2x1x4xf32>
}

// The mask is in the order of memory, so its rows are the columns of the vector.
// CHECK-LABEL: @permuted_mask
// CHECK: %[[ROW:.*]] = vector.extract %arg3[0] : vector<2xi1> from vector<2x2xi1>
// CHECK: vector.transfer_read %arg0[%arg1, %arg1, %arg1], %arg2, %[[ROW]]
// CHECK: vector.transpose
func.func @permuted_mask(%m: memref<?x?x?xf32>, %i: index, %pad: f32, %mask: vector<2x2xi1>) -> vector<2x2xf32> {
  %0 = vector.transfer_read %m[%i, %i, %i], %pad, %mask {in_bounds = [true, true], permutation_map = affine_map<(a, b, c) -> (c, a)>} : memref<?x?x?xf32>, vector<2x2xf32>
  return %0 : vector<2x2xf32>
}

// CHECK-LABEL: @inside_mask_op
// CHECK-NEXT: vector.mask %arg3 { vector.transfer_write
func.func @inside_mask_op(%m: memref<?x?xf32>, %i: index, %v: vector<2x4xf32>, %mask: vector<2x4xi1>) {
  vector.mask %mask { vector.transfer_write %v, %m[%i, %i] : vector<2x4xf32>, memref<?x?xf32> } : vector<2x4xi1>
  return
}
