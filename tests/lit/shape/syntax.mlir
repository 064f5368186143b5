// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s
// RUN: diff <(refold-opt %s) <(mlir-opt %s)
// RUN: diff <(refold-opt %s --mlir-print-op-generic) <(mlir-opt %s --mlir-print-op-generic)

// CHECK-LABEL: shape.function_library @library
// CHECK-NEXT: func @same(%arg0: !shape.value_shape) -> !shape.shape
// CHECK-NEXT: %0 = shape_of %arg0
// CHECK: func private @elsewhere(i32 {my.flag})
// CHECK-NEXT: } mapping {my.op = @same}
shape.function_library @library attributes {sym_visibility = "private"} {
  func @same(%value: !shape.value_shape) -> !shape.shape {
    %0 = shape_of %value : !shape.value_shape -> !shape.shape
    return %0 : !shape.shape
  }
  func private @elsewhere(i32 {my.flag})
} mapping {my.op = @same}

// CHECK-LABEL: @shapes
func.func @shapes(%s: !shape.shape, %t: tensor<?xindex>, %v: tensor<2x?xf32>, %k: tensor<2xi32>, %i: index) {
  // CHECK: shape.const_shape [4, 0] : tensor<2xindex>
  %0 = shape.const_shape [4, 0] : tensor<2xindex>
  %tagged = shape.const_shape {my.tag} [] : !shape.shape
  // CHECK: shape.broadcast %arg0, %arg1 {error = "no fit"}
  %1 = shape.broadcast %s, %t {error = "no fit"} : !shape.shape, tensor<?xindex> -> !shape.shape
  // CHECK: shape.meet %arg0, %arg1, error = "clash"
  %2 = shape.meet %s, %t, error = "clash" : !shape.shape, tensor<?xindex> -> !shape.shape
  // CHECK: %head, %tail = "shape.split_at"
  %3:2 = "shape.split_at"(%s, %i) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %4 = shape.with_shape %v, %t : tensor<2x?xf32>, tensor<?xindex>
  %5 = shape.value_of %4 : tensor<2x?xf32>
  %6 = shape.value_as_shape %k : tensor<2xi32> -> !shape.shape
  %7 = shape.from_extent_tensor %t : tensor<?xindex>
  %8 = shape.to_extent_tensor %s : !shape.shape -> tensor<3xindex>
  %9 = shape.from_extents %i, %i : index, index
  %10 = shape.concat %s, %t : !shape.shape, tensor<?xindex> -> !shape.shape
  %11 = shape.any %s, %t : !shape.shape, tensor<?xindex> -> !shape.shape
  %12 = shape.max %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %13 = "shape.debug_print"(%s) : (!shape.shape) -> !shape.shape
  return
}

// CHECK-LABEL: @sizes
func.func @sizes(%s: !shape.shape, %v: memref<2x?xf32>, %i: index) {
  // CHECK: %c-3 = shape.const_size -3
  %n = shape.const_size -3
  %0 = shape.div %n, %i : !shape.size, index -> !shape.size
  %1 = shape.dim %v, %n : memref<2x?xf32>, !shape.size -> !shape.size
  %2 = shape.get_extent %s, %i : !shape.shape, index -> !shape.size
  %3 = shape.size_to_index %2 : !shape.size
  %4 = shape.index_to_size %3
  // CHECK: shape.reduce(%arg0, %c-3, %arg2) : !shape.shape -> (!shape.size, index) {
  %5:2 = shape.reduce(%s, %n, %i) : !shape.shape -> (!shape.size, index) {
  ^bb0(%at: index, %extent: !shape.size, %least: !shape.size, %last: index):
    %6 = shape.min %extent, %least : !shape.size, !shape.size -> !shape.size
    shape.yield %6, %at : !shape.size, index
  } {my.tag}
  return
}

// CHECK-LABEL: @witnesses
func.func @witnesses(%s: !shape.shape, %t: tensor<?xindex>) -> i1 {
  %same = shape.shape_eq %s, %t : !shape.shape, tensor<?xindex>
  %0 = shape.cstr_require %same, "differ"
  %1 = shape.cstr_eq %s, %t : !shape.shape, tensor<?xindex>
  %2 = shape.assuming_all %0, %1
  // CHECK: shape.assuming %{{.*}} {
  // CHECK-NEXT: } {my.tag}
  shape.assuming %2 {
  } {my.tag}
  // CHECK: shape.assuming %{{.*}} -> (i1) {
  %3 = shape.assuming %2 -> i1 {
    %4 = shape.is_broadcastable %s, %t : !shape.shape, tensor<?xindex>
    shape.assuming_yield %4 : i1
  }
  return %3 : i1
}
