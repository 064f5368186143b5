// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// Loads, stores and transfers. The expected text is that of mlir-opt 22.

// CHECK-LABEL: @uniform_masks(
// CHECK-NEXT: %0 = vector.load %arg0[%arg1] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: vector.store %arg2, %arg0[%arg1] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: return %0, %arg2, %0 : vector<4xf32>, vector<4xf32>, vector<4xf32>
func.func @uniform_masks(%m: memref<?xf32>, %i: index, %v: vector<4xf32>, %lanes: vector<4xi32>) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>) {
  %all = arith.constant dense<true> : vector<4xi1>
  %none = vector.constant_mask [0] : vector<4xi1>
  %0 = vector.maskedload %m[%i], %all, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %1 = vector.expandload %m[%i], %none, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %2 = vector.gather %m[%i][%lanes], %none, %0 : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %none, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%i], %all, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
  vector.scatter %m[%i][%lanes], %none, %v : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return %0, %1, %2 : vector<4xf32>, vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @consecutive_lanes(
// CHECK-NEXT: %0 = vector.maskedload %arg0[%arg1], %arg3, %arg2 : memref<?xf32>, vector<3xi1>, vector<3xf32> into vector<3xf32>
// CHECK-NEXT: vector.maskedstore %arg0[%arg1], %arg3, %arg2 : memref<?xf32>, vector<3xi1>, vector<3xf32>
// CHECK-NEXT: return %0 : vector<3xf32>
func.func @consecutive_lanes(%m: memref<?xf32>, %i: index, %v: vector<3xf32>, %mask: vector<3xi1>) -> vector<3xf32> {
  %steps = vector.step : vector<3xindex>
  %listed = arith.constant dense<[0, 1, 2]> : vector<3xi32>
  %0 = vector.gather %m[%i][%steps], %mask, %v : memref<?xf32>, vector<3xindex>, vector<3xi1>, vector<3xf32> into vector<3xf32>
  vector.scatter %m[%i][%listed], %mask, %v : memref<?xf32>, vector<3xi32>, vector<3xi1>, vector<3xf32>
  return %0 : vector<3xf32>
}

// CHECK-LABEL: @scatter_to_tensor(
// CHECK-NEXT: %0 = vector.step : vector<3xindex>
// CHECK-NEXT: %1 = vector.scatter %arg0[%arg1] [%0], %arg3, %arg2 : tensor<8xf32>, vector<3xindex>, vector<3xi1>, vector<3xf32> -> tensor<8xf32>
// CHECK-NEXT: return %1 : tensor<8xf32>
func.func @scatter_to_tensor(%t: tensor<8xf32>, %i: index, %v: vector<3xf32>, %mask: vector<3xi1>) -> tensor<8xf32> {
  %steps = vector.step : vector<3xindex>
  %none = arith.constant dense<false> : vector<3xi1>
  %0 = vector.scatter %t[%i][%steps], %none, %v : tensor<8xf32>, vector<3xindex>, vector<3xi1>, vector<3xf32> -> tensor<8xf32>
  %1 = vector.scatter %0[%i][%steps], %mask, %v : tensor<8xf32>, vector<3xindex>, vector<3xi1>, vector<3xf32> -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: @casts_go(
// CHECK-NEXT: %0 = vector.load %arg0[%arg2] : memref<8xf32>, vector<4xf32>
// CHECK-NEXT: %1 = vector.transfer_read %arg1[%arg2], %arg3 : tensor<8xf32>, vector<4xf32>
// CHECK-NEXT: vector.store %1, %arg0[%arg2] : memref<8xf32>, vector<4xf32>
// CHECK-NEXT: vector.transfer_write %0, %arg0[%arg2] : vector<4xf32>, memref<8xf32>
// CHECK-NEXT: return
func.func @casts_go(%m: memref<8xf32>, %t: tensor<8xf32>, %i: index, %pad: f32) {
  %vague_m = memref.cast %m : memref<8xf32> to memref<?xf32>
  %vague_t = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %0 = vector.load %vague_m[%i] : memref<?xf32>, vector<4xf32>
  %1 = vector.transfer_read %vague_t[%i], %pad : tensor<?xf32>, vector<4xf32>
  vector.store %1, %vague_m[%i] : memref<?xf32>, vector<4xf32>
  vector.transfer_write %0, %vague_m[%i] : vector<4xf32>, memref<?xf32>
  return
}

// CHECK-LABEL: @write_to_cast_tensor(
// CHECK-NEXT: %0 = vector.transfer_write %arg2, %arg0[%arg1] : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT: return %cast : tensor<?xf32>
func.func @write_to_cast_tensor(%t: tensor<8xf32>, %i: index, %v: vector<4xf32>) -> tensor<?xf32> {
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %0 = vector.transfer_write %v, %vague[%i] : vector<4xf32>, tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @in_bounds(
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c4, %c4], %arg1 {in_bounds = [true, false]} : memref<8x8xf32>, vector<4x5xf32>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%c4, %c4], %arg1 {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<8x8xf32>, vector<2x4xf32>
// CHECK-NEXT: %2 = vector.transfer_read %arg0[%c4, %c4], %arg1 {permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<8x8xf32>, vector<2x5xf32>
// CHECK-NEXT: return %0, %1, %2 : vector<4x5xf32>, vector<2x4xf32>, vector<2x5xf32>
func.func @in_bounds(%m: memref<8x8xf32>, %pad: f32) -> (vector<4x5xf32>, vector<2x4xf32>, vector<2x5xf32>) {
  %c4 = arith.constant 4 : index
  %0 = vector.transfer_read %m[%c4, %c4], %pad : memref<8x8xf32>, vector<4x5xf32>
  %1 = vector.transfer_read %m[%c4, %c4], %pad {permutation_map = affine_map<(i, j) -> (0, i)>} : memref<8x8xf32>, vector<2x4xf32>
  %2 = vector.transfer_read %m[%c4, %c4], %pad {permutation_map = affine_map<(i, j) -> (0, i)>} : memref<8x8xf32>, vector<2x5xf32>
  return %0, %1, %2 : vector<4x5xf32>, vector<2x4xf32>, vector<2x5xf32>
}

// CHECK-LABEL: @read_after_writes(
// CHECK-NEXT: return %arg1 : vector<4xf32>
func.func @read_after_writes(%t: tensor<8xf32>, %a: vector<4xf32>, %b: vector<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = vector.transfer_write %a, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %1 = vector.transfer_write %b, %0[%c4] : vector<4xf32>, tensor<8xf32>
  %2 = vector.transfer_read %1[%c0], %pad : tensor<8xf32>, vector<4xf32>
  return %2 : vector<4xf32>
}

// CHECK-LABEL: @masked_read_of_written_padding(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %cst = arith.constant 2.000000e+00 : f32
// CHECK-NEXT: %cst_0 = arith.constant dense<1.000000e+00> : vector<4xf32>
// CHECK-NEXT: %0 = vector.transfer_write %cst_0, %arg0[%c0], %arg1 {in_bounds = [true]} : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT: %1 = vector.transfer_read %0[%c0], %cst, %arg1 {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
// CHECK-NEXT: return %cst_0, %1 : vector<4xf32>, vector<4xf32>
func.func @masked_read_of_written_padding(%t: tensor<8xf32>, %mask: vector<4xi1>) -> (vector<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %0 = vector.transfer_write %ones, %t[%c0], %mask : vector<4xf32>, tensor<8xf32>
  %1 = vector.transfer_read %0[%c0], %one, %mask : tensor<8xf32>, vector<4xf32>
  %2 = vector.transfer_read %0[%c0], %two, %mask : tensor<8xf32>, vector<4xf32>
  return %1, %2 : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @read_rearranges_write(
// CHECK-NEXT: %0 = vector.broadcast %arg1 : vector<2x3x4xf32> to vector<5x6x2x3x4xf32>
// CHECK-NEXT: %1 = vector.transpose %0, [3, 0, 2, 1, 4] : vector<5x6x2x3x4xf32> to vector<3x5x2x6x4xf32>
// CHECK-NEXT: return %1 : vector<3x5x2x6x4xf32>
func.func @read_rearranges_write(%t: tensor<8x8x8xf32>, %v: vector<2x3x4xf32>, %pad: f32) -> vector<3x5x2x6x4xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %t[%c0, %c0, %c0] {permutation_map = affine_map<(i, j, k) -> (j, k, i)>} : vector<2x3x4xf32>, tensor<8x8x8xf32>
  %1 = vector.transfer_read %0[%c0, %c0, %c0], %pad {permutation_map = affine_map<(i, j, k) -> (k, 0, j, 0, i)>} : tensor<8x8x8xf32>, vector<3x5x2x6x4xf32>
  return %1 : vector<3x5x2x6x4xf32>
}

// CHECK-LABEL: @rank_zero_read_after_write(
// CHECK-NEXT: %0 = vector.broadcast %arg1 : vector<f32> to vector<2xf32>
// CHECK-NEXT: return %arg1, %0 : vector<f32>, vector<2xf32>
func.func @rank_zero_read_after_write(%t: tensor<f32>, %v: vector<f32>, %pad: f32) -> (vector<f32>, vector<2xf32>) {
  %0 = vector.transfer_write %v, %t[] : vector<f32>, tensor<f32>
  %1 = vector.transfer_read %0[], %pad : tensor<f32>, vector<f32>
  %2 = vector.transfer_read %0[], %pad {permutation_map = affine_map<() -> (0)>} : tensor<f32>, vector<2xf32>
  return %1, %2 : vector<f32>, vector<2xf32>
}

// CHECK-LABEL: @write_what_was_read(
// CHECK-NEXT: return %arg0, %arg1 : tensor<4xf32>, tensor<4xf32>
func.func @write_what_was_read(%t: tensor<4xf32>, %u: tensor<4xf32>, %i: index, %pad: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : index
  %part = vector.transfer_read %t[%i], %pad : tensor<4xf32>, vector<2xf32>
  %0 = vector.transfer_write %part, %t[%i] : vector<2xf32>, tensor<4xf32>
  %whole = vector.transfer_read %u[%c0], %pad : tensor<4xf32>, vector<4xf32>
  %1 = vector.transfer_write %whole, %t[%c0] : vector<4xf32>, tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @overwritten_write(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg1, %arg0[%c4] {in_bounds = [true]} : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT: %1 = vector.transfer_write %arg2, %0[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT: return %1 : tensor<8xf32>
func.func @overwritten_write(%t: tensor<8xf32>, %a: vector<4xf32>, %b: vector<4xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = vector.transfer_write %a, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %1 = vector.transfer_write %a, %0[%c4] : vector<4xf32>, tensor<8xf32>
  %2 = vector.transfer_write %b, %1[%c0] : vector<4xf32>, tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: @write_into_slice_of_destination(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg1[%arg3] [%arg4] [1] : tensor<16xf32> to tensor<?xf32>
// CHECK-NEXT: %0 = vector.transfer_write %arg2, %extracted_slice[%c0] : vector<4xf32>, tensor<?xf32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %0 into %arg1[%arg3] [%arg4] [1] : tensor<?xf32> into tensor<16xf32>
// CHECK-NEXT: return %inserted_slice : tensor<16xf32>
func.func @write_into_slice_of_destination(%scratch: tensor<4xf32>, %dest: tensor<16xf32>, %v: vector<4xf32>, %at: index, %n: index) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %scratch[%c0] : vector<4xf32>, tensor<4xf32>
  %1 = tensor.extract_slice %0[0] [%n] [1] : tensor<4xf32> to tensor<?xf32>
  %2 = tensor.insert_slice %1 into %dest[%at] [%n] [1] : tensor<?xf32> into tensor<16xf32>
  return %2 : tensor<16xf32>
}
