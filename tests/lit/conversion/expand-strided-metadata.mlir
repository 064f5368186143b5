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

// The size stays a valid symbol even if its block comes before the subview's, so that it is met later.
// CHECK-LABEL: @size_as_symbol
// CHECK-NOT: memref.dim
// CHECK: affine.for %{{.*}} = 0 to %arg1
func.func @size_as_symbol(%m: memref<?xf32>, %n: index, %out: memref<index>) {
  %c0 = arith.constant 0 : index
  scf.execute_region {
    cf.br ^view
  ^loop:
    %size = memref.dim %cast, %c0 : memref<?xf32, strided<[?], offset: ?>>
    affine.for %i = 0 to %size {
      memref.store %i, %out[] : memref<index>
    }
    scf.yield
  ^view:
    %s = memref.subview %m[%n] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    %cast = memref.cast %s : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[?], offset: ?>>
    cf.br ^loop
  }
  return
}
