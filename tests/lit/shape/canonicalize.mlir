// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

!shape = !shape.shape
!size = !shape.size
!extents = tensor<?xindex>

// CHECK-LABEL: @arithmetic
// CHECK: return %c9, %c-14, %c-4, %c-1, %arg0, %{{[0-9]}}
func.func @arithmetic(%i: index) -> (!size, !size, !size, !size, index, !size) {
  %seven = shape.const_size 7
  %two = shape.const_size 2
  %minus_two = shape.const_size -2
  %minus_one = shape.const_size -1
  %zero = arith.constant 0 : index
  %0 = shape.add %seven, %two : !size, !size -> !size
  %1 = shape.mul %seven, %minus_two : !size, !size -> !size
  %2 = shape.div %seven, %minus_two : !size, !size -> !size
  %3 = shape.div %minus_one, %two : !size, !size -> !size
  %4 = shape.add %zero, %i : index, index -> index
  %5 = shape.div %seven, %zero : !size, index -> !size
  return %0, %1, %2, %3, %4, %5 : !size, !size, !size, !size, index, !size
}

// CHECK-LABEL: @measures
// CHECK: %[[OUTSIDE:.*]] = shape.get_extent
// CHECK: return %c3, %c140, %c5, %[[OUTSIDE]], %c8, %c2
func.func @measures(%t: tensor<?x8xf32>) -> (!size, !size, !size, !size, index, index) {
  %s = shape.const_shape [4, 5, 7] : !shape
  %one = arith.constant 1 : index
  %before = shape.const_size -1
  %0 = shape.rank %s : !shape -> !size
  %1 = shape.num_elements %s : !shape -> !size
  %2 = shape.get_extent %s, %one : !shape, index -> !size
  %3 = shape.get_extent %s, %before : !shape, !size -> !size
  %4 = shape.dim %t, %one : tensor<?x8xf32>, index -> index
  %of = shape.shape_of %t : tensor<?x8xf32> -> !extents
  %5 = shape.rank %of : !extents -> index
  return %0, %1, %2, %3, %4, %5 : !size, !size, !size, !size, index, index
}

// CHECK-LABEL: @constant_shapes
// CHECK-DAG: %[[WIDE:.*]] = shape.const_shape [6, 3] : !shape.shape
// CHECK-DAG: %[[JOINED:.*]] = shape.const_shape [6, 1, 3] : !shape.shape
// CHECK-DAG: %[[HEAD:.*]] = shape.const_shape [6] : !shape.shape
// CHECK-DAG: %[[TAIL:.*]] = shape.const_shape [1] : !shape.shape
// CHECK-DAG: %[[ROW:.*]] = shape.const_shape [3] : !shape.shape
// CHECK: return %[[WIDE]], %[[JOINED]], %[[HEAD]], %[[TAIL]], %[[ROW]], %false, %arg0
func.func @constant_shapes(%s: !shape) -> (!shape, !shape, !shape, !shape, !shape, i1, !shape) {
  %column = shape.const_shape [6, 1] : !shape
  %three = shape.const_size 3
  %last = shape.const_size -1
  %row = shape.from_extents %three : !size
  %0 = shape.broadcast %column, %row : !shape, !shape -> !shape
  %1 = shape.concat %column, %row : !shape, !shape -> !shape
  %2:2 = "shape.split_at"(%column, %last) : (!shape, !size) -> (!shape, !shape)
  %3 = shape.any %row, %s : !shape, !shape -> !shape
  %4 = shape.shape_eq %row, %column : !shape, !shape
  %5 = shape.max %s, %s : !shape, !shape -> !shape
  return %0, %1, %2#0, %2#1, %3, %4, %5 : !shape, !shape, !shape, !shape, !shape, i1, !shape
}

// A constant cannot have the type tensor<?xindex>, so a cast gives it that.
// CHECK-LABEL: @constant_of_dynamic_type
// CHECK: %[[S:.*]] = shape.const_shape [2, 2] : tensor<2xindex>
// CHECK: %[[CAST:.*]] = tensor.cast %[[S]] : tensor<2xindex> to tensor<?xindex>
// CHECK: return %[[CAST]], %c4
func.func @constant_of_dynamic_type() -> (!extents, index) {
  %s = shape.const_shape [2] : tensor<1xindex>
  %0 = shape.concat %s, %s : tensor<1xindex>, tensor<1xindex> -> !extents
  %1 = shape.num_elements %0 : !extents -> index
  return %0, %1 : !extents, index
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: %[[SIZE:.*]] = shape.index_to_size %arg1
// CHECK-NEXT: return %arg0, %arg1, %[[SIZE]]
func.func @round_trips(%n: !size, %i: index) -> (!size, index, !size) {
  %0 = shape.size_to_index %n : !size
  %1 = shape.index_to_size %0
  %2 = shape.index_to_size %i
  %3 = shape.size_to_index %2 : !size
  %4 = shape.size_to_index %i : index
  %5 = shape.index_to_size %4
  return %1, %3, %5 : !size, index, !size
}

// CHECK-LABEL: @broadcast_operands
// CHECK: %[[K:.*]] = shape.const_shape [5, 4] : tensor<2xindex>
// CHECK: %[[MERGED:.*]] = shape.broadcast %arg0, %[[K]] :
// CHECK: %[[ALONE:.*]] = shape.from_extent_tensor %arg1
// CHECK: %[[STATIC:.*]] = shape.broadcast %arg1, %arg2 : tensor<2xindex>, tensor<3xindex> -> tensor<3xindex>
// CHECK: %[[CAST:.*]] = tensor.cast %[[STATIC]]
// CHECK: return %[[MERGED]], %[[ALONE]], %[[CAST]]
func.func @broadcast_operands(%s: !shape, %two: tensor<2xindex>, %three: tensor<3xindex>) -> (!shape, !shape, !extents) {
  %a = shape.const_shape [5, 1] : !shape
  %b = shape.const_shape [4] : !shape
  %scalar = shape.const_shape [] : !shape
  %0 = shape.broadcast %a, %s, %b : !shape, !shape, !shape -> !shape
  %1 = shape.broadcast %two, %scalar, %two : tensor<2xindex>, !shape, tensor<2xindex> -> !shape
  %vague = tensor.cast %two : tensor<2xindex> to !extents
  %2 = shape.broadcast %vague, %three : !extents, tensor<3xindex> -> !extents
  return %0, %1, %2 : !shape, !shape, !extents
}

// CHECK-LABEL: @shapes_of_values
// CHECK: %[[FIXED:.*]] = shape.const_shape [7, 11] : !shape.shape
// CHECK: %[[SCALABLE:.*]] = shape.shape_of %arg2
// CHECK: %[[RANKED:.*]] = shape.shape_of %arg1 : tensor<?xf32> -> tensor<1xindex>
// CHECK: %[[DIM:.*]] = tensor.dim %arg1, %arg4
// CHECK: return %[[FIXED]], %[[SCALABLE]], %[[RANKED]], %[[DIM]], %arg3
func.func @shapes_of_values(%fixed: tensor<7x11xi8>, %t: tensor<?xf32>, %v: vector<[4]xf32>, %e: !extents, %i: index)
    -> (!shape, !shape, tensor<1xindex>, index, !extents) {
  %0 = shape.shape_of %fixed : tensor<7x11xi8> -> !shape
  %1 = shape.shape_of %v : vector<[4]xf32> -> !shape
  %of = shape.shape_of %t : tensor<?xf32> -> !extents
  %2 = tensor.cast %of : !extents to tensor<1xindex>
  %3 = tensor.extract %of[%i] : !extents
  %reshaped = tensor.reshape %t(%e) : (tensor<?xf32>, !extents) -> tensor<*xf32>
  %4 = shape.shape_of %reshaped : tensor<*xf32> -> !extents
  return %0, %1, %2, %3, %4 : !shape, !shape, tensor<1xindex>, index, !extents
}

// CHECK-LABEL: @constraints_that_hold
// CHECK-NEXT: %[[TRUE:.*]] = shape.const_witness true
// CHECK-NEXT: return %[[TRUE]]
func.func @constraints_that_hold(%s: !shape, %a: tensor<?x1xf32>, %b: tensor<9xf32>, %empty: tensor<0xindex>)
    -> !shape.witness {
  %x = shape.shape_of %a : tensor<?x1xf32> -> !shape
  %y = shape.shape_of %b : tensor<9xf32> -> !shape
  %0 = shape.cstr_broadcastable %x, %y : !shape, !shape
  %1 = shape.cstr_broadcastable %s, %empty : !shape, tensor<0xindex>
  %2 = shape.cstr_eq %s, %s : !shape, !shape
  %fits = shape.is_broadcastable %s, %s : !shape, !shape
  %3 = shape.cstr_require %fits, "fits"
  %all = shape.assuming_all %0, %1, %2, %3
  return %all : !shape.witness
}

// Two dynamic extents may differ.
// CHECK-LABEL: @constraint_that_may_fail
// CHECK: shape.cstr_broadcastable
func.func @constraint_that_may_fail(%a: tensor<?xf32>, %b: tensor<?xf32>) -> !shape.witness {
  %x = shape.shape_of %a : tensor<?xf32> -> !shape
  %y = shape.shape_of %b : tensor<?xf32> -> !shape
  %0 = shape.cstr_broadcastable %x, %y : !shape, !shape
  return %0 : !shape.witness
}

// CHECK-LABEL: @combined_constraints
// CHECK: %[[ALL:.*]] = shape.cstr_broadcastable %arg0, %arg1, %arg2
// CHECK-NOT: cstr_broadcastable
// CHECK: %[[CHAIN:.*]] = shape.cstr_eq %arg0, %arg1, %arg1, %arg2
// CHECK: %[[FLAT:.*]] = shape.assuming_all %arg3, %[[ALL]]
// CHECK: return %[[ALL]], %[[CHAIN]], %[[FLAT]]
func.func @combined_constraints(%a: !shape, %b: !shape, %c: !shape, %w: !shape.witness)
    -> (!shape.witness, !shape.witness, !shape.witness) {
  %all = shape.cstr_broadcastable %a, %b, %c : !shape, !shape, !shape
  %some = shape.cstr_broadcastable %c, %a : !shape, !shape
  %0 = shape.assuming_all %some, %all
  %ab = shape.cstr_eq %a, %b : !shape, !shape
  %bc = shape.cstr_eq %b, %c : !shape, !shape
  %1 = shape.assuming_all %ab, %bc
  %inner = shape.assuming_all %w, %all
  %2 = shape.assuming_all %inner, %w
  return %0, %1, %2 : !shape.witness, !shape.witness, !shape.witness
}

// CHECK-LABEL: @assuming
// CHECK-NEXT: %[[KEPT:.*]] = shape.assuming %arg0 -> (i8) {
// CHECK-NEXT: %[[PAIR:.*]]:2 = "my.pair"
// CHECK-NEXT: shape.assuming_yield %[[PAIR]]#1 : i8
// CHECK-NEXT: }
// CHECK-NEXT: return %[[KEPT]]
func.func @assuming(%w: !shape.witness) -> i8 {
  %true = shape.const_witness true
  %0 = shape.assuming %true -> i8 {
    %1:2 = shape.assuming %w -> (i1, i8) {
      %2:2 = "my.pair"() : () -> (i1, i8)
      shape.assuming_yield %2#0, %2#1 : i1, i8
    }
    shape.assuming_yield %1#1 : i8
  }
  return %0 : i8
}

// Ops may use their own results in a graph region.
// CHECK-LABEL: module @cycles
// CHECK: "my.use"
module @cycles {
  %0 = shape.assuming_all %0
  %1 = shape.index_to_size %2
  %2 = shape.size_to_index %1 : !size
  %3 = shape.broadcast %3, %3 : !shape, !shape -> !shape
  %4 = shape.assuming_all %5, %0
  %5 = shape.assuming_all %4, %0
  "my.use"(%0, %1, %3, %4) : (!shape.witness, !size, !shape, !shape.witness) -> ()
}
