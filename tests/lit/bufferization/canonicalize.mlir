// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @load_after_store
// CHECK: memref.store
// CHECK-NEXT: memref.load
func.func @load_after_store(%t: tensor<2xi8>, %v: i8, %i: index) -> i8 {
  %b = bufferization.to_buffer %t : tensor<2xi8> to memref<2xi8>
  memref.store %v, %b[%i] : memref<2xi8>
  %x = memref.load %b[%i] : memref<2xi8>
  return %x : i8
}

// CHECK-LABEL: @round_trip_to_a_stricter_layout
// CHECK-NEXT: %[[NEW:.*]] = memref.alloc() : memref<2xi8>
// CHECK-NEXT: memref.copy %arg0, %[[NEW]]
func.func @round_trip_to_a_stricter_layout(%m: memref<2xi8, strided<[?]>>) -> memref<2xi8> {
  %t = bufferization.to_tensor %m : memref<2xi8, strided<[?]>> to tensor<2xi8>
  %b = bufferization.to_buffer %t : tensor<2xi8> to memref<2xi8>
  return %b : memref<2xi8>
}

// CHECK-LABEL: @clone_of_what_is_freed
// CHECK-NEXT: return %arg0
func.func @clone_of_what_is_freed(%m: memref<2xi8>) -> memref<2xi8> {
  %c = bufferization.clone %m : memref<2xi8> to memref<2xi8>
  memref.dealloc %m : memref<2xi8>
  return %c : memref<2xi8>
}

// CHECK-LABEL: @candidates
// CHECK-NEXT: %[[EITHER:.*]] = arith.ori %arg2, %arg3
// CHECK-NEXT: bufferization.dealloc (%arg0 : memref<i8>) if (%[[EITHER]])
func.func @candidates(%a: memref<i8>, %b: memref<i8>, %p: i1, %q: i1) {
  %no = arith.constant false
  bufferization.dealloc (%a, %b, %a : memref<i8>, memref<i8>, memref<i8>) if (%p, %no, %q)
  return
}
