// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{dimension operand count does not equal}}
  %0 = memref.alloc() : memref<?xi8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected 1, got 0}}
  %0 = memref.alloca() : memref<3xi8, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{power of two}}
  %0 = memref.alloc() {alignment = 6} : memref<3xi8>
  return
}

// -----

func.func @f(%m: memref<3xi8>) {
  // expected-error @+1 {{missing dimension operand}}
  %0 = memref.realloc %m : memref<3xi8> to memref<?xi8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'absent' does not reference a valid global memref}}
  %0 = memref.get_global @absent : memref<i8>
  return
}

// -----

func.func @f(%m: memref<3xi8>) {
  // expected-error @+1 {{incorrect number of indices for load, expected 1 but got 0}}
  %0 = memref.load %m[] : memref<3xi8>
  return
}

// -----

func.func @f(%m: memref<i8>, %x: i8, %i: index) {
  // expected-error @+1 {{incorrect number of indices for store}}
  memref.store %x, %m[%i] : memref<i8>
  return
}

// -----

func.func @f(%m: memref<3xi8>, %n: memref<4xi8>) {
  // expected-error @+1 {{requires the same shape}}
  memref.copy %m, %n : memref<3xi8> to memref<4xi8>
  return
}

// -----

func.func @f(%m: memref<i8>) {
  // expected-error @+1 {{rw specifier has to be 'read' or 'write'}}
  memref.prefetch %m[], peek, locality<0>, data : memref<i8>
  return
}

// -----

func.func @f(%m: memref<i8>, %x: i8) {
  // expected-error @+1 {{with kind 'mulf' expects a floating-point type}}
  %0 = memref.atomic_rmw mulf %x, %m[] : (i8, memref<i8>) -> i8
  return
}

// -----

func.func @f(%m: memref<i8>) {
  // expected-error @+1 {{expected single number of entry block arguments}}
  %0 = "memref.generic_atomic_rmw"(%m) ({}) : (memref<i8>) -> i8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{region #0 must have 1 block}}
  "memref.alloca_scope"() ({}) : () -> ()
  return
}

// -----

func.func @f(%m: memref<i8>, %i: index) {
  // expected-error @+1 {{expected destination to be of memref type}}
  "memref.dma_start"(%m, %i, %i, %m) : (memref<i8>, index, index, memref<i8>) -> ()
  return
}

// -----

func.func @f(%m: memref<2xi8>, %i: index) {
  // expected-error @+1 {{tag indices}}
  memref.dma_wait %m[], %i : memref<2xi8>
  return
}

// -----

func.func @f(%m: memref<3xi8>) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = memref.cast %m : memref<3xi8> to memref<3xi8, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<*xi8>) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = memref.cast %m : memref<*xi8> to memref<*xi8>
  return
}

// -----

func.func @f(%m: memref<3xi8>) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = memref.memory_space_cast %m : memref<3xi8> to memref<?xi8, 1>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{expected 1 offset values, got 2}}
  %0 = memref.subview %m[0, 0] [2] [1] : memref<6xi8> to memref<2xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{expected sizes to be non-negative, but got -2}}
  %0 = memref.subview %m[0] [-2] [1] : memref<6xi8> to memref<?xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{mismatch of result sizes}}
  %0 = memref.subview %m[0] [2] [1] : memref<6xi8> to memref<3xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{mismatch of result layout}}
  %0 = memref.subview %m[1] [2] [1] : memref<6xi8> to memref<2xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{runs out-of-bounds: 6 >= 6}}
  %0 = memref.subview %m[0] [3] [3] : memref<6xi8> to memref<3xi8, strided<[3]>>
  return
}

// -----

func.func @f(%m: memref<6xi8, affine_map<(i) -> (i mod 2)>>) {
  // expected-error @+1 {{is not strided}}
  %0 = memref.subview %m[0] [2] [1] : memref<6xi8, affine_map<(i) -> (i mod 2)>> to memref<2xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{expected result type with stride = 2 instead of 1}}
  %0 = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [2] : memref<6xi8> to memref<3xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{to be static value of 8}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [2, 4] : memref<6xi8> into memref<2x4xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{invalid output shape provided at pos 0}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [3, 2] : memref<6xi8> into memref<2x3xi8>
  return
}

// -----

func.func @f(%m: memref<2x3xi8>) {
  // expected-error @+1 {{must be contiguous}}
  %0 = memref.collapse_shape %m [[1, 0]] : memref<2x3xi8> into memref<6xi8>
  return
}

// -----

func.func @f(%m: memref<2x3xi8, strided<[5, 1]>>) {
  // expected-error @+1 {{collapsing non-contiguous dims}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x3xi8, strided<[5, 1]>> into memref<6xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>, %s: memref<3xi32>) {
  // expected-error @+1 {{length of shape operand differs}}
  %0 = memref.reshape %m(%s) : (memref<6xi8>, memref<3xi32>) -> memref<?x?xi8>
  return
}

// -----

func.func @f(%m: memref<2x3xi8>) {
  // expected-error @+1 {{is not equivalent to the transposed input type}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xi8> to memref<3x2xi8>
  return
}

// -----

func.func @f(%m: memref<6xi8>, %i: index) {
  // expected-error @+1 {{incorrect number of size operands}}
  %0 = memref.view %m[%i][] : memref<6xi8> to memref<?xi16>
  return
}

// -----

func.func @f(%m: memref<i8>, %i: index) {
  // expected-error @+1 {{non-0-ranked memref}}
  %0 = memref.dim %m, %i : memref<i8>
  return
}

// -----

func.func @f(%m: memref<6xi8>) {
  // expected-error @+1 {{are incompatible with return type(s)}}
  %0:2 = memref.extract_strided_metadata %m : memref<6xi8> -> memref<i8>, index
  return
}

// -----

// expected-error @+1 {{type should be static shaped memref}}
memref.global @g : memref<?xi8>

// -----

// expected-error @+1 {{requires an ancestor op with AutomaticAllocationScope trait}}
%0 = memref.alloca() : memref<i8>
