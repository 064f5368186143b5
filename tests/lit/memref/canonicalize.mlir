// RUN: refold-opt %s --canonicalize --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @constant_sizes
// CHECK: %[[A:.*]] = memref.alloc(%{{c-3}}) {alignment = 8 : i64} : memref<5x?xi8>
// CHECK-NEXT: memref.cast %[[A]] : memref<5x?xi8> to memref<?x?xi8>
func.func @constant_sizes() -> memref<?x?xi8> {
  %five = arith.constant 5 : index
  %negative = arith.constant -3 : index
  %0 = memref.alloc(%five, %negative) {alignment = 8} : memref<?x?xi8>
  return %0 : memref<?x?xi8>
}

// CHECK-LABEL: @only_written
// CHECK-NEXT: %[[ESCAPES:.*]] = memref.alloca()
// CHECK-NEXT: memref.store %[[ESCAPES]], %arg1[]
// CHECK-NEXT: return
func.func @only_written(%x: i8, %out: memref<memref<i8>>) {
  %unread = memref.alloc() : memref<i8>
  memref.store %x, %unread[] : memref<i8>
  memref.dealloc %unread : memref<i8>
  %escapes = memref.alloca() : memref<i8>
  memref.store %escapes, %out[] : memref<memref<i8>>
  return
}

// CHECK-LABEL: @scopes
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.alloca_scope {
// CHECK-NEXT:   "user.first"
// CHECK-NEXT: }
// CHECK-NEXT: "user.last"
// CHECK-NEXT: return
func.func @scopes(%x: i8, %m: memref<i8>) {
  memref.alloca_scope { memref.store %x, %m[] : memref<i8> }
  memref.alloca_scope { "user.first"() : () -> () }
  memref.alloca_scope { "user.last"() : () -> () }
  return
}

// CHECK-LABEL: @hoist_from_scope
// CHECK-NEXT: memref.alloca() : memref<2xi8>
// CHECK-NEXT: "user.region"
// CHECK: memref.alloca_scope {
// CHECK-NEXT: memref.alloca(%{{.*}}) : memref<?xi8>
func.func @hoist_from_scope() {
  "user.region"() ({
  ^bb0(%n: index):
    memref.alloca_scope {
      %fixed = memref.alloca() : memref<2xi8>
      %sized = memref.alloca(%n) : memref<?xi8>
      "user.use"(%fixed, %sized) : (memref<2xi8>, memref<?xi8>) -> ()
    }
    "user.end"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: @casts_fold_into_users
// CHECK-NEXT: %[[CAST:.*]] = memref.cast %arg0
// CHECK-NEXT: %[[X:.*]] = memref.load %arg0[%arg3] : memref<3xi8>
// CHECK-NEXT: memref.store %[[X]], %arg0[%arg3] : memref<3xi8>
// CHECK-NEXT: memref.store %[[CAST]], %arg2[]
// CHECK-NEXT: memref.copy %arg0, %arg1 : memref<3xi8> to memref<?xi8>
// CHECK-NEXT: memref.dealloc %arg0 : memref<3xi8>
func.func @casts_fold_into_users(%m: memref<3xi8>, %n: memref<?xi8>, %out: memref<memref<?xi8>>, %i: index) {
  %vague = memref.cast %m : memref<3xi8> to memref<?xi8>
  %x = memref.load %vague[%i] : memref<?xi8>
  memref.store %x, %vague[%i] : memref<?xi8>
  memref.store %vague, %out[] : memref<memref<?xi8>>
  memref.copy %vague, %n : memref<?xi8> to memref<?xi8>
  memref.dealloc %vague : memref<?xi8>
  return
}

// One cast from 3 to 4 would not verify.
// CHECK-LABEL: @contradictory_casts
// CHECK-COUNT-2: memref.cast
func.func @contradictory_casts(%m: memref<3xi8>) -> memref<4xi8> {
  %0 = memref.cast %m : memref<3xi8> to memref<?xi8>
  %1 = memref.cast %0 : memref<?xi8> to memref<4xi8>
  return %1 : memref<4xi8>
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: %[[ALIGNED:.*]] = memref.assume_alignment %arg0, 4
// CHECK-NEXT: return %arg0, %arg0, %[[ALIGNED]]
func.func @round_trips(%m: memref<2x3xi8>) -> (memref<2x3xi8>, memref<2x3xi8>, memref<2x3xi8>) {
  %0 = memref.memory_space_cast %m : memref<2x3xi8> to memref<2x3xi8, 1>
  %1 = memref.memory_space_cast %0 : memref<2x3xi8, 1> to memref<2x3xi8>
  %2 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xi8> to memref<3x2xi8, strided<[1, 3]>>
  %3 = memref.transpose %2 (i, j) -> (j, i) : memref<3x2xi8, strided<[1, 3]>> to memref<2x3xi8>
  %4 = memref.assume_alignment %m, 4 : memref<2x3xi8>
  %5 = memref.assume_alignment %4, 4 : memref<2x3xi8>
  return %1, %3, %5 : memref<2x3xi8>, memref<2x3xi8>, memref<2x3xi8>
}

// CHECK-LABEL: @idle_copies
// CHECK-NEXT: return
func.func @idle_copies(%m: memref<?xi8>, %empty: memref<0xi8>) {
  memref.copy %m, %m : memref<?xi8> to memref<?xi8>
  memref.copy %m, %empty : memref<?xi8> to memref<0xi8>
  return
}

// CHECK-LABEL: @known_sizes
// CHECK: return %c7, %arg1, %arg2, %c2
func.func @known_sizes(%m: memref<7x?xi8>, %a: index, %b: index) -> (index, index, index, index) {
  %zero = arith.constant 0 : index
  %heap = memref.alloc(%a) : memref<?xi8>
  %row = memref.subview %m[0, 0] [1, %b] [1, 1] : memref<7x?xi8> to memref<?xi8, strided<[1]>>
  %0 = memref.dim %m, %zero : memref<7x?xi8>
  %1 = memref.dim %heap, %zero : memref<?xi8>
  %2 = memref.dim %row, %zero : memref<?xi8, strided<[1]>>
  %3 = memref.rank %m : memref<7x?xi8>
  return %0, %1, %2, %3 : index, index, index, index
}

// CHECK-LABEL: @size_of_reshape
// CHECK-NEXT: %[[SIZE:.*]] = memref.load %arg1[%arg2]
// CHECK-NEXT: %[[INDEX:.*]] = arith.index_cast %[[SIZE]] : i16 to index
// CHECK-NEXT: memref.store
// CHECK-NEXT: return %[[INDEX]]
func.func @size_of_reshape(%m: memref<*xi8>, %shape: memref<?xi16>, %i: index, %other: i16) -> index {
  %0 = memref.reshape %m(%shape) : (memref<*xi8>, memref<?xi16>) -> memref<*xi8>
  memref.store %other, %shape[%i] : memref<?xi16>
  %1 = memref.dim %0, %i : memref<*xi8>
  return %1 : index
}

// CHECK-LABEL: @static_metadata
// CHECK: memref.extract_strided_metadata %arg0
// CHECK-NEXT: return %c9, %sizes, %c2
func.func @static_metadata(%m: memref<?xi8, strided<[2], offset: 9>>) -> (index, index, index) {
  %0 = memref.cast %m : memref<?xi8, strided<[2], offset: 9>> to memref<?xi8, strided<[?], offset: 9>>
  %1:4 = memref.extract_strided_metadata %0 : memref<?xi8, strided<[?], offset: 9>> -> memref<i8>, index, index, index
  return %1#1, %1#2, %1#3 : index, index, index
}

// CHECK-LABEL: @subview_constants
// CHECK-NEXT: memref.subview %arg0[2, 1] [1, 3] [1, 2] : memref<4x8xi8> to memref<3xi8, strided<[2], offset: 17>>
// CHECK-NEXT: memref.cast
func.func @subview_constants(%m: memref<4x8xi8>) -> memref<?xi8, strided<[?], offset: ?>> {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %0 = memref.cast %m : memref<4x8xi8> to memref<?x?xi8>
  %1 = memref.subview %0[%two, 1] [1, %three] [1, %two] : memref<?x?xi8> to memref<?xi8, strided<[?], offset: ?>>
  return %1 : memref<?xi8, strided<[?], offset: ?>>
}

// CHECK-LABEL: @constants_that_stay_operands
// CHECK: memref.subview %arg0[%c8] [1] [1]
// CHECK: memref.subview %arg0[0] [1] [%c0]
// CHECK: memref.subview %arg0[0] [1] [%c-9223372036854775808]
// CHECK: memref.reinterpret_cast %arg0 to offset: [%c-1]
func.func @constants_that_stay_operands(%m: memref<8xi8>) {
  %past_end = arith.constant 8 : index
  %zero = arith.constant 0 : index
  %marker = arith.constant -9223372036854775808 : index
  %negative = arith.constant -1 : index
  %0 = memref.subview %m[%past_end] [1] [1] : memref<8xi8> to memref<1xi8, strided<[1], offset: ?>>
  %1 = memref.subview %m[0] [1] [%zero] : memref<8xi8> to memref<1xi8, strided<[?]>>
  %2 = memref.subview %m[0] [1] [%marker] : memref<8xi8> to memref<1xi8, strided<[?]>>
  %3 = memref.reinterpret_cast %m to offset: [%negative], sizes: [], strides: [] : memref<8xi8> to memref<i8, strided<[], offset: ?>>
  "user.use"(%0, %1, %2, %3) : (memref<1xi8, strided<[1], offset: ?>>, memref<1xi8, strided<[?]>>, memref<1xi8, strided<[?]>>, memref<i8, strided<[], offset: ?>>) -> ()
  return
}

// The dimension that is dropped stays the first, although the last also turns out to have size 1.
// CHECK-LABEL: @dropped_dimension_stays
// CHECK-NEXT: memref.subview %arg0[0, 0, 0] [1, %arg1, 1] [1, 1, %arg1] : memref<?x?x?xi8> to memref<?x1xi8,
func.func @dropped_dimension_stays(%m: memref<?x?x?xi8>, %n: index) -> memref<?x?xi8, strided<[?, ?]>> {
  %one = arith.constant 1 : index
  %0 = memref.subview %m[0, 0, 0] [1, %n, %one] [%one, 1, %n] : memref<?x?x?xi8> to memref<?x?xi8, strided<[?, ?]>>
  return %0 : memref<?x?xi8, strided<[?, ?]>>
}

// CHECK-LABEL: @whole_views
// CHECK-NEXT: %[[CAST:.*]] = memref.cast %arg0
// CHECK-NEXT: return %arg0, %[[CAST]], %arg0, %arg1
func.func @whole_views(%m: memref<8xi8>, %n: memref<?xi8>) -> (memref<8xi8>, memref<8xi8, strided<[1]>>, memref<8xi8>, memref<?xi8>) {
  %zero = arith.constant 0 : index
  %0 = memref.subview %m[0] [8] [1] : memref<8xi8> to memref<8xi8>
  %1 = memref.subview %m[0] [8] [1] : memref<8xi8> to memref<8xi8, strided<[1]>>
  %2 = memref.view %m[%zero][] : memref<8xi8> to memref<8xi8>
  %3:4 = memref.extract_strided_metadata %n : memref<?xi8> -> memref<i8>, index, index, index
  %4 = memref.reinterpret_cast %3#0 to offset: [0], sizes: [%3#2], strides: [1] : memref<i8> to memref<?xi8>
  return %0, %1, %2, %4 : memref<8xi8>, memref<8xi8, strided<[1]>>, memref<8xi8>, memref<?xi8>
}

// CHECK-LABEL: @reinterpret_and_view_through_cast
// CHECK-NEXT: memref.reinterpret_cast %arg0 to offset: [0], sizes: [3], strides: [1] : memref<24xi8> to memref<3xi8, strided<[1]>>
// CHECK: memref.view %arg0[%arg1][] : memref<24xi8> to memref<3xi32>
func.func @reinterpret_and_view_through_cast(%m: memref<24xi8>, %shift: index) -> (memref<?xi8>, memref<?xi32>) {
  %three = arith.constant 3 : index
  %0 = memref.cast %m : memref<24xi8> to memref<?xi8>
  %1 = memref.reinterpret_cast %0 to offset: [0], sizes: [%three], strides: [1] : memref<?xi8> to memref<?xi8>
  %2 = memref.view %0[%shift][%three] : memref<?xi8> to memref<?xi32>
  return %1, %2 : memref<?xi8>, memref<?xi32>
}

// CHECK-LABEL: @reshapes_in_a_row
// CHECK-NEXT: %[[FLAT:.*]] = memref.collapse_shape %arg0 {{\[\[}}0, 1, 2]] : memref<2x3x5xi8> into memref<30xi8>
// CHECK-NEXT: %[[PAIR:.*]] = memref.collapse_shape %arg0 {{\[\[}}0], [1, 2]] : memref<2x3x5xi8> into memref<2x15xi8>
// CHECK-NEXT: return %[[FLAT]], %[[PAIR]], %arg0
func.func @reshapes_in_a_row(%m: memref<2x3x5xi8>) -> (memref<30xi8>, memref<2x15xi8>, memref<2x3x5xi8>) {
  %0 = memref.collapse_shape %m [[0, 1], [2]] : memref<2x3x5xi8> into memref<6x5xi8>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<6x5xi8> into memref<30xi8>
  %2 = memref.expand_shape %1 [[0, 1]] output_shape [2, 15] : memref<30xi8> into memref<2x15xi8>
  %3 = memref.expand_shape %0 [[0, 1], [2]] output_shape [2, 3, 5] : memref<6x5xi8> into memref<2x3x5xi8>
  return %1, %2, %3 : memref<30xi8>, memref<2x15xi8>, memref<2x3x5xi8>
}

// CHECK-LABEL: @collapse_of_expand
// CHECK: %[[SIZE:.*]] = arith.muli %arg1, %c3
// CHECK-NEXT: memref.expand_shape %arg0 {{\[\[}}0, 1]] output_shape [%[[SIZE]], 2]
func.func @collapse_of_expand(%m: memref<?xi8>, %n: index) -> memref<?x2xi8> {
  %0 = memref.expand_shape %m [[0, 1, 2]] output_shape [%n, 3, 2] : memref<?xi8> into memref<?x3x2xi8>
  %1 = memref.collapse_shape %0 [[0, 1], [2]] : memref<?x3x2xi8> into memref<?x2xi8>
  return %1 : memref<?x2xi8>
}

// CHECK-LABEL: @reshapes_of_cast
// CHECK-NEXT: memref.collapse_shape %arg0 {{.*}} into memref<24xi8>
// CHECK: memref.expand_shape %arg0 {{.*}} output_shape [3, 2, 4] : memref<6x4xi8> into memref<3x2x4xi8>
func.func @reshapes_of_cast(%m: memref<6x4xi8>) -> (memref<?xi8>, memref<?x2x4xi8>) {
  %three = arith.constant 3 : index
  %0 = memref.cast %m : memref<6x4xi8> to memref<?x4xi8>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<?x4xi8> into memref<?xi8>
  %2 = memref.expand_shape %0 [[0, 1], [2]] output_shape [%three, 2, 4] : memref<?x4xi8> into memref<?x2x4xi8>
  return %1, %2 : memref<?xi8>, memref<?x2x4xi8>
}

// CHECK-LABEL: @views_of_each_other
// CHECK: "user.use"
module @views_of_each_other {
  %a = memref.transpose %b (i, j) -> (j, i) : memref<1x1xi8> to memref<1x1xi8>
  %b = memref.reinterpret_cast %c to offset: [0], sizes: [1, 1], strides: [1, 1] : memref<?x1xi8> to memref<1x1xi8>
  %c = memref.cast %a : memref<1x1xi8> to memref<?x1xi8>
  %d = memref.cast %e : memref<?xi8> to memref<2xi8>
  %e = memref.cast %d : memref<2xi8> to memref<?xi8>
  memref.dealloc %e : memref<?xi8>
  "user.use"(%a) : (memref<1x1xi8>) -> ()
}

// CHECK-LABEL: @waiting_is_an_effect
// CHECK-NEXT: memref.dma_wait
func.func @waiting_is_an_effect(%tag: memref<i32>, %count: index) {
  memref.dma_wait %tag[], %count : memref<i32>
  return
}

// CHECK-LABEL: @unit_stride_is_the_identity
// CHECK-NEXT: memref.expand_shape %arg0 {{.*}} : memref<12xi8, strided<[1]>> into memref<2x2x3xi8>
// CHECK-NEXT: return
func.func @unit_stride_is_the_identity(%m: memref<12xi8, strided<[1]>>) -> memref<2x2x3xi8> {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [4, 3] : memref<12xi8, strided<[1]>> into memref<4x3xi8>
  %1 = memref.expand_shape %0 [[0, 1], [2]] output_shape [2, 2, 3] : memref<4x3xi8> into memref<2x2x3xi8>
  return %1 : memref<2x2x3xi8>
}
