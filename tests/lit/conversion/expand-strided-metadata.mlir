// RUN: refold-opt %s --expand-strided-metadata | FileCheck %s

// CHECK: #[[OFFSET:.*]] = affine_map<()[s0] -> (s0 * 8 + 2)>
// CHECK-LABEL: @subview
// CHECK: %[[AT:.*]] = affine.apply #[[OFFSET]]()[%arg1]
// CHECK: memref.reinterpret_cast %base_buffer to offset: [%[[AT]]], sizes: [3], strides: [2]
func.func @subview(%m: memref<4x8xf32>, %i: index) -> memref<3xf32, strided<[2], offset: ?>> {
  %s = memref.subview %m[%i, 2] [1, 3] [1, 2] : memref<4x8xf32> to memref<3xf32, strided<[2], offset: ?>>
  return %s : memref<3xf32, strided<[2], offset: ?>>
}

// CHECK-LABEL: @metadata_of_allocation
// CHECK-NOT: memref.
// CHECK: return %arg0, %arg0
func.func @metadata_of_allocation(%n: index) -> (index, index) {
  %m = memref.alloc(%n) : memref<2x?xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
    : memref<2x?xf32> -> memref<f32>, index, index, index, index, index
  return %sizes#1, %strides#0 : index, index
}

// CHECK-LABEL: @pointer_of_view
// CHECK-NEXT: memref.extract_aligned_pointer_as_index %arg0
func.func @pointer_of_view(%m: memref<4x8xf32>) -> index {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
  %address = memref.extract_aligned_pointer_as_index %flat : memref<32xf32> -> index
  return %address : index
}
