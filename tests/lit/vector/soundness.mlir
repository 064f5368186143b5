// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// Rewrites that look possible, but would change the result, break the IR or exhaust memory.

// CHECK-LABEL: @shape_cast_moves_repeated_elements(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : vector<2x1xi8> to vector<2x2x2xi8>
// CHECK-NEXT: %1 = vector.shape_cast %0 : vector<2x2x2xi8> to vector<2x4xi8>
// CHECK-NEXT: return %1 : vector<2x4xi8>
func.func @shape_cast_moves_repeated_elements(%v: vector<2x1xi8>) -> vector<2x4xi8> {
  %0 = vector.broadcast %v : vector<2x1xi8> to vector<2x2x2xi8>
  %1 = vector.shape_cast %0 : vector<2x2x2xi8> to vector<2x4xi8>
  return %1 : vector<2x4xi8>
}

// CHECK-LABEL: @slice_starts_before_the_insert_that_it_overlaps(
// CHECK-NEXT: %0 = vector.insert_strided_slice %arg0, %arg2 {offsets = [0], strides = [1]} : vector<4xi8> into vector<8xi8>
// CHECK-NEXT: %1 = vector.insert_strided_slice %arg1, %0 {offsets = [2], strides = [1]} : vector<2xi8> into vector<8xi8>
// CHECK-NEXT: %2 = vector.extract_strided_slice %1 {offsets = [1], sizes = [2], strides = [1]} : vector<8xi8> to vector<2xi8>
// CHECK-NEXT: return %2 : vector<2xi8>
func.func @slice_starts_before_the_insert_that_it_overlaps(%a: vector<4xi8>, %b: vector<2xi8>, %v: vector<8xi8>) -> vector<2xi8> {
  %0 = vector.insert_strided_slice %a, %v {offsets = [0], strides = [1]} : vector<4xi8> into vector<8xi8>
  %1 = vector.insert_strided_slice %b, %0 {offsets = [2], strides = [1]} : vector<2xi8> into vector<8xi8>
  %2 = vector.extract_strided_slice %1 {offsets = [1], sizes = [2], strides = [1]} : vector<8xi8> to vector<2xi8>
  return %2 : vector<2xi8>
}

// CHECK-LABEL: @column_crosses_row(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg1, %arg0[%c1, %c0] {in_bounds = [true]} : vector<4xi8>, tensor<4x4xi8>
// CHECK-NEXT: %1 = vector.transfer_write %arg2, %0[%c0, %c0] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<4xi8>, tensor<4x4xi8>
// CHECK-NEXT: %2 = vector.transfer_read %1[%c1, %c0], %arg3 {in_bounds = [true]} : tensor<4x4xi8>, vector<4xi8>
// CHECK-NEXT: return %2 : vector<4xi8>
func.func @column_crosses_row(%t: tensor<4x4xi8>, %row: vector<4xi8>, %column: vector<4xi8>, %pad: i8) -> vector<4xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_write %row, %t[%c1, %c0] : vector<4xi8>, tensor<4x4xi8>
  %1 = vector.transfer_write %column, %0[%c0, %c0] {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xi8>, tensor<4x4xi8>
  %2 = vector.transfer_read %1[%c1, %c0], %pad : tensor<4x4xi8>, vector<4xi8>
  return %2 : vector<4xi8>
}

// CHECK-LABEL: @masked_copy_is_not_the_source(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c0], %arg3 {in_bounds = [true]} : tensor<4xi8>, vector<4xi8>
// CHECK-NEXT: %1 = vector.transfer_write %0, %arg1[%c0], %arg2 {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
// CHECK-NEXT: return %1 : tensor<4xi8>
func.func @masked_copy_is_not_the_source(%t: tensor<4xi8>, %u: tensor<4xi8>, %mask: vector<4xi1>, %pad: i8) -> tensor<4xi8> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %t[%c0], %pad : tensor<4xi8>, vector<4xi8>
  %1 = vector.transfer_write %0, %u[%c0], %mask : vector<4xi8>, tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: @read_under_mask_keeps_its_padding(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg1, %arg0[%c0] {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
// CHECK-NEXT: %1 = vector.mask %arg2 { vector.transfer_read %0[%c0], %arg3 {in_bounds = [true]} : tensor<4xi8>, vector<4xi8> } : vector<4xi1> -> vector<4xi8>
// CHECK-NEXT: return %1 : vector<4xi8>
func.func @read_under_mask_keeps_its_padding(%t: tensor<4xi8>, %v: vector<4xi8>, %mask: vector<4xi1>, %pad: i8) -> vector<4xi8> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %t[%c0] : vector<4xi8>, tensor<4xi8>
  %1 = vector.mask %mask { vector.transfer_read %0[%c0], %pad : tensor<4xi8>, vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  return %1 : vector<4xi8>
}

// CHECK-LABEL: @accesses_that_may_leave_the_buffer(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c0], %arg1 : memref<4xi8>, vector<[4]xi8>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%c-1], %arg1 : memref<4xi8>, vector<4xi8>
// CHECK-NEXT: return %0, %1 : vector<[4]xi8>, vector<4xi8>
func.func @accesses_that_may_leave_the_buffer(%m: memref<4xi8>, %pad: i8) -> (vector<[4]xi8>, vector<4xi8>) {
  %c0 = arith.constant 0 : index
  %minus_one = arith.constant -1 : index
  %0 = vector.transfer_read %m[%c0], %pad : memref<4xi8>, vector<[4]xi8>
  %1 = vector.transfer_read %m[%minus_one], %pad : memref<4xi8>, vector<4xi8>
  return %0, %1 : vector<[4]xi8>, vector<4xi8>
}

// CHECK-LABEL: @scalable_vectors_have_more_lanes(
// CHECK-NEXT: %cst = arith.constant dense<2> : vector<[2]xindex>
// CHECK-NEXT: %0 = vector.reduction <add>, %arg0 : vector<[1]xi8> into i8
// CHECK-NEXT: %1 = vector.step : vector<[2]xindex>
// CHECK-NEXT: %2 = arith.cmpi ult, %1, %cst : vector<[2]xindex>
// CHECK-NEXT: return %0, %2 : i8, vector<[2]xi1>
func.func @scalable_vectors_have_more_lanes(%v: vector<[1]xi8>) -> (i8, vector<[2]xi1>) {
  %0 = vector.reduction <add>, %v : vector<[1]xi8> into i8
  %steps = vector.step : vector<[2]xindex>
  %two = arith.constant dense<2> : vector<[2]xindex>
  %1 = arith.cmpi ult, %steps, %two : vector<[2]xindex>
  return %0, %1 : i8, vector<[2]xi1>
}

// CHECK-LABEL: @accumulator_counts_without_reduced_dims(
// CHECK-NEXT: %0 = arith.addi %arg1, %arg0 : vector<2xi8>
// CHECK-NEXT: return %0 : vector<2xi8>
func.func @accumulator_counts_without_reduced_dims(%v: vector<2xi8>, %acc: vector<2xi8>) -> vector<2xi8> {
  %0 = vector.multi_reduction <add>, %v, %acc [] : vector<2xi8> to vector<2xi8>
  return %0 : vector<2xi8>
}

// CHECK-LABEL: @masked_off_lane_leaves_the_accumulator(
// CHECK-NEXT: %0 = vector.extract %arg2[0] : i1 from vector<1xi1>
// CHECK-NEXT: %1 = vector.extract %arg0[0] : i8 from vector<1xi8>
// CHECK-NEXT: %2 = arith.addi %arg1, %1 : i8
// CHECK-NEXT: %3 = arith.select %0, %2, %arg1 : i8
// CHECK-NEXT: return %3 : i8
func.func @masked_off_lane_leaves_the_accumulator(%v: vector<1xi8>, %acc: i8, %mask: vector<1xi1>) -> i8 {
  %0 = vector.mask %mask { vector.multi_reduction <add>, %v, %acc [0] : vector<1xi8> to i8 } : vector<1xi1> -> i8
  return %0 : i8
}

// CHECK-LABEL: @only_sums_absorb_an_add(
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %0 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxsi>} %arg0, %arg0, %c0_i32 : vector<4xi32>, vector<4xi32> into i32
// CHECK-NEXT: %1 = arith.addi %0, %arg1 : i32
// CHECK-NEXT: return %1 : i32
func.func @only_sums_absorb_an_add(%a: vector<4xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxsi>} %a, %a, %zero : vector<4xi32>, vector<4xi32> into i32
  %1 = arith.addi %0, %x : i32
  return %1 : i32
}

// CHECK-LABEL: @strided_buffer_has_no_plain_load(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %0 = vector.maskedload %arg0[%arg1], %cst, %arg2 : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8> into vector<4xi8>
// CHECK-NEXT: return %0 : vector<4xi8>
func.func @strided_buffer_has_no_plain_load(%m: memref<8xi8, strided<[2]>>, %i: index, %v: vector<4xi8>) -> vector<4xi8> {
  %all = arith.constant dense<true> : vector<4xi1>
  %0 = vector.maskedload %m[%i], %all, %v : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: @scalable_row_starts_at_no_fixed_place(
// CHECK-NEXT: %0 = vector.shape_cast %arg0 : vector<[4]xi8> to vector<2x[2]xi8>
// CHECK-NEXT: %1 = vector.extract %0[1, 0] : i8 from vector<2x[2]xi8>
// CHECK-NEXT: return %1 : i8
func.func @scalable_row_starts_at_no_fixed_place(%v: vector<[4]xi8>) -> i8 {
  %0 = vector.shape_cast %v : vector<[4]xi8> to vector<2x[2]xi8>
  %1 = vector.extract %0[1, 0] : i8 from vector<2x[2]xi8>
  return %1 : i8
}

// CHECK-LABEL: @huge_splat_is_not_spelled_out(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<100000x100000xi8>
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = vector.insert %c1_i8, %cst [5, 5] : i8 into vector<100000x100000xi8>
// CHECK-NEXT: return %0, %c0_i8 : vector<100000x100000xi8>, i8
func.func @huge_splat_is_not_spelled_out() -> (vector<100000x100000xi8>, i8) {
  %zeros = arith.constant dense<0> : vector<100000x100000xi8>
  %one = arith.constant 1 : i8
  %0 = vector.insert %one, %zeros[5, 5] : i8 into vector<100000x100000xi8>
  %1 = vector.extract %0[99999, 5] : i8 from vector<100000x100000xi8>
  return %0, %1 : vector<100000x100000xi8>, i8
}

// CHECK-LABEL: @scalar_passthru_cannot_be_selected(
// CHECK-NEXT: %0 = vector.mask %arg0, %arg2 { vector.yield %arg1 : i8 } : vector<1xi1> -> i8
// CHECK-NEXT: return %0 : i8
func.func @scalar_passthru_cannot_be_selected(%mask: vector<1xi1>, %a: i8, %b: i8) -> i8 {
  %0 = vector.mask %mask, %b { vector.yield %a : i8 } : vector<1xi1> -> i8
  return %0 : i8
}

// CHECK-LABEL: @masked_write_to_cast(
// CHECK-NEXT: %0 = vector.mask %arg3 { vector.transfer_write %arg2, %arg0[%arg1] : vector<4xf32>, tensor<8xf32> }
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT: return %cast
func.func @masked_write_to_cast(%t: tensor<8xf32>, %i: index, %v: vector<4xf32>, %m: vector<4xi1>) -> tensor<?xf32> {
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %0 = vector.mask %m { vector.transfer_write %v, %vague[%i] : vector<4xf32>, tensor<?xf32> } : vector<4xi1> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
