// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// Masks and reductions. The expected text is that of mlir-opt 22.

// CHECK-LABEL: @masks_of_constants(
// CHECK-NEXT: %cst = arith.constant dense<false> : vector<[4]xi1>
// CHECK-NEXT: %cst_0 = arith.constant dense<true> : vector<i1>
// CHECK-NEXT: %cst_1 = arith.constant dense<false> : vector<4x4xi1>
// CHECK-NEXT: %c9 = arith.constant 9 : index
// CHECK-NEXT: %0 = vector.constant_mask [2, 4] : vector<4x4xi1>
// CHECK-NEXT: %1 = vector.create_mask %c9 : vector<[4]xi1>
// CHECK-NEXT: return %0, %cst_1, %cst_0, %1, %cst : vector<4x4xi1>, vector<4x4xi1>, vector<i1>, vector<[4]xi1>, vector<[4]xi1>
func.func @masks_of_constants() -> (vector<4x4xi1>, vector<4x4xi1>, vector<i1>, vector<[4]xi1>, vector<[4]xi1>) {
  %minus_one = arith.constant -1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %0 = vector.create_mask %c2, %c9 : vector<4x4xi1>
  %1 = vector.create_mask %c2, %minus_one : vector<4x4xi1>
  %2 = vector.create_mask %c2 : vector<i1>
  %3 = vector.create_mask %c9 : vector<[4]xi1>
  %4 = vector.create_mask %minus_one : vector<[4]xi1>
  return %0, %1, %2, %3, %4 : vector<4x4xi1>, vector<4x4xi1>, vector<i1>, vector<[4]xi1>, vector<[4]xi1>
}

// CHECK-LABEL: @masks_of_vscale(
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// CHECK-NEXT: %0 = vector.constant_mask [2, 4] : vector<3x[4]xi1>
// CHECK-NEXT: %1 = vector.create_mask %c4_vscale : vector<[8]xi1>
// CHECK-NEXT: return %0, %1 : vector<3x[4]xi1>, vector<[8]xi1>
func.func @masks_of_vscale() -> (vector<3x[4]xi1>, vector<[8]xi1>) {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
  %lanes = arith.muli %c4, %vscale : index
  %0 = vector.create_mask %c2, %lanes : vector<3x[4]xi1>
  %1 = vector.create_mask %lanes : vector<[8]xi1>
  return %0, %1 : vector<3x[4]xi1>, vector<[8]xi1>
}

// CHECK-LABEL: @rows_of_mask(
// CHECK-NEXT: %cst = arith.constant dense<false> : vector<4xi1>
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %0 = vector.create_mask %c2, %arg0 : vector<3x4xi1>
// CHECK-NEXT: %1 = vector.create_mask %arg0 : vector<4xi1>
// CHECK-NEXT: %2 = vector.extract %0[%arg1] : vector<4xi1> from vector<3x4xi1>
// CHECK-NEXT: return %1, %cst, %2 : vector<4xi1>, vector<4xi1>, vector<4xi1>
func.func @rows_of_mask(%n: index, %i: index) -> (vector<4xi1>, vector<4xi1>, vector<4xi1>) {
  %c2 = arith.constant 2 : index
  %m = vector.create_mask %c2, %n : vector<3x4xi1>
  %0 = vector.extract %m[1] : vector<4xi1> from vector<3x4xi1>
  %1 = vector.extract %m[2] : vector<4xi1> from vector<3x4xi1>
  %2 = vector.extract %m[%i] : vector<4xi1> from vector<3x4xi1>
  return %0, %1, %2 : vector<4xi1>, vector<4xi1>, vector<4xi1>
}

// CHECK-LABEL: @rearranged_masks(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = vector.create_mask %arg1, %arg0 : vector<4x3xi1>
// CHECK-NEXT: %1 = arith.subi %arg0, %c1 : index
// CHECK-NEXT: %2 = vector.create_mask %1, %arg1 : vector<2x4xi1>
// CHECK-NEXT: %3 = vector.create_mask %arg0 : vector<[4]xi1>
// CHECK-NEXT: return %0, %2, %3 : vector<4x3xi1>, vector<2x4xi1>, vector<[4]xi1>
func.func @rearranged_masks(%m: index, %n: index) -> (vector<4x3xi1>, vector<2x4xi1>, vector<[4]xi1>) {
  %c1 = arith.constant 1 : index
  %mask = vector.create_mask %m, %n : vector<3x4xi1>
  %0 = vector.transpose %mask, [1, 0] : vector<3x4xi1> to vector<4x3xi1>
  %1 = vector.extract_strided_slice %mask {offsets = [1], sizes = [2], strides = [1]} : vector<3x4xi1> to vector<2x4xi1>
  %column = vector.create_mask %m, %c1 : vector<[4]x1xi1>
  %2 = vector.shape_cast %column : vector<[4]x1xi1> to vector<[4]xi1>
  return %0, %1, %2 : vector<4x3xi1>, vector<2x4xi1>, vector<[4]xi1>
}

// CHECK-LABEL: @rearranged_constant_masks(
// CHECK-NEXT: %0 = vector.constant_mask [3, 2] : vector<4x3xi1>
// CHECK-NEXT: %1 = vector.constant_mask [1, 2] : vector<2x2xi1>
// CHECK-NEXT: %2 = vector.constant_mask [3] : vector<4xi1>
// CHECK-NEXT: return %0, %1, %2 : vector<4x3xi1>, vector<2x2xi1>, vector<4xi1>
func.func @rearranged_constant_masks() -> (vector<4x3xi1>, vector<2x2xi1>, vector<4xi1>) {
  %mask = vector.constant_mask [2, 3] : vector<3x4xi1>
  %0 = vector.transpose %mask, [1, 0] : vector<3x4xi1> to vector<4x3xi1>
  %1 = vector.extract_strided_slice %mask {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]} : vector<3x4xi1> to vector<2x2xi1>
  %column = vector.constant_mask [3, 1] : vector<4x1xi1>
  %2 = vector.shape_cast %column : vector<4x1xi1> to vector<4xi1>
  return %0, %1, %2 : vector<4x3xi1>, vector<2x2xi1>, vector<4xi1>
}

// CHECK-LABEL: @full_mask_goes(
// CHECK-NEXT: %0 = vector.reduction <add>, %arg0 : vector<4xf32> into f32
// CHECK-NEXT: vector.transfer_write %arg0, %arg1[%arg2] : vector<4xf32>, memref<?xf32>
// CHECK-NEXT: vector.transfer_write %arg0, %arg1[%arg2] : vector<4xf32>, memref<?xf32>
// CHECK-NEXT: return %0 : f32
func.func @full_mask_goes(%v: vector<4xf32>, %m: memref<?xf32>, %i: index) -> f32 {
  %all = vector.constant_mask [4] : vector<4xi1>
  %0 = vector.mask %all { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.mask %all { vector.transfer_write %v, %m[%i] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  vector.transfer_write %v, %m[%i], %all : vector<4xf32>, memref<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @empty_mask_goes(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2 : vector<4xi1>, vector<4xf32>
// CHECK-NEXT: return %arg1, %0 : vector<4xf32>, vector<4xf32>
func.func @empty_mask_goes(%mask: vector<4xi1>, %a: vector<4xf32>, %b: vector<4xf32>) -> (vector<4xf32>, vector<4xf32>) {
  vector.mask %mask { } : vector<4xi1>
  %0 = vector.mask %mask { vector.yield %a : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %1 = vector.mask %mask, %b { vector.yield %a : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %0, %1 : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @reduce_one_element(
// CHECK-NEXT: %0 = vector.extract %arg0[0] : f32 from vector<1xf32>
// CHECK-NEXT: %1 = arith.maximumf %0, %arg2 fastmath<nnan> : f32
// CHECK-NEXT: %2 = vector.extract %arg1[] : i8 from vector<i8>
// CHECK-NEXT: %3 = vector.extract %arg3[0] : i1 from vector<1xi1>
// CHECK-NEXT: %4 = vector.extract %arg0[0] : f32 from vector<1xf32>
// CHECK-NEXT: %5 = arith.mulf %4, %arg2 : f32
// CHECK-NEXT: %6 = arith.select %3, %5, %arg2 : f32
// CHECK-NEXT: return %1, %2, %6 : f32, i8, f32
func.func @reduce_one_element(%v: vector<1xf32>, %w: vector<i8>, %acc: f32, %mask: vector<1xi1>) -> (f32, i8, f32) {
  %0 = vector.reduction <maximumf>, %v, %acc fastmath<nnan> : vector<1xf32> into f32
  %1 = vector.reduction <xor>, %w : vector<i8> into i8
  %2 = vector.mask %mask { vector.reduction <mul>, %v, %acc : vector<1xf32> into f32 } : vector<1xi1> -> f32
  return %0, %1, %2 : f32, i8, f32
}

// CHECK-LABEL: @reduce_unit_dims(
// CHECK-NEXT: %0 = vector.shape_cast %arg0 : vector<1x3x1xi8> to vector<3xi8>
// CHECK-NEXT: %1 = arith.minui %arg1, %0 : vector<3xi8>
// CHECK-NEXT: %2 = vector.extract %arg2[0, 0] : i8 from vector<1x1xi8>
// CHECK-NEXT: %3 = arith.ori %arg3, %2 : i8
// CHECK-NEXT: return %1, %3 : vector<3xi8>, i8
func.func @reduce_unit_dims(%v: vector<1x3x1xi8>, %acc: vector<3xi8>, %w: vector<1x1xi8>, %x: i8) -> (vector<3xi8>, i8) {
  %0 = vector.multi_reduction <minui>, %v, %acc [0, 2] : vector<1x3x1xi8> to vector<3xi8>
  %1 = vector.multi_reduction <or>, %w, %x [0, 1] : vector<1x1xi8> to i8
  return %0, %1 : vector<3xi8>, i8
}

// CHECK-LABEL: @add_to_contraction(
// CHECK-NEXT: %0 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %arg0, %arg1, %arg2 : vector<4xi32>, vector<4xi32> into i32
// CHECK-NEXT: return %0 : i32
func.func @add_to_contraction(%a: vector<4xi32>, %b: vector<4xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %a, %b, %zero : vector<4xi32>, vector<4xi32> into i32
  %1 = arith.addi %x, %0 : i32
  return %1 : i32
}
