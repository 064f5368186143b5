// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

// CHECK-LABEL: @every_op
// CHECK-NEXT: bufferization.alloc_tensor(%arg2) size_hint=%arg2 {memory_space = 1 : i64} : tensor<?xi8>
// CHECK-NEXT: bufferization.alloc_tensor() copy(%arg0) : tensor<?xi8>
// CHECK-NEXT: bufferization.materialize_in_destination %0 in %1 : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
// CHECK-NEXT: bufferization.materialize_in_destination %0 in restrict writable %arg1 : (tensor<?xi8>, memref<?xi8>) -> ()
// CHECK-NEXT: bufferization.to_tensor %arg1 restrict writable : memref<?xi8> to tensor<?xi8>
// CHECK-NEXT: bufferization.to_buffer %3 read_only : tensor<?xi8> to memref<?xi8>
// CHECK-NEXT: bufferization.clone %4 : memref<?xi8> to memref<?xi8>
// CHECK-NEXT: bufferization.dealloc (%5 : memref<?xi8>) if (%arg3) retain (%arg1 : memref<?xi8>)
// CHECK-NEXT: bufferization.dealloc{{$}}
// CHECK-NEXT: bufferization.dealloc_tensor %2 : tensor<?xi8>
func.func @every_op(%t: tensor<?xi8>, %m: memref<?xi8>, %n: index, %c: i1) {
  %a = bufferization.alloc_tensor(%n) size_hint=%n {memory_space = 1} : tensor<?xi8>
  %b = bufferization.alloc_tensor() copy(%t) : tensor<?xi8>
  %d = bufferization.materialize_in_destination %a in %b : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  bufferization.materialize_in_destination %a in restrict writable %m : (tensor<?xi8>, memref<?xi8>) -> ()
  %e = bufferization.to_tensor %m restrict writable : memref<?xi8> to tensor<?xi8>
  %f = bufferization.to_buffer %e read_only : tensor<?xi8> to memref<?xi8>
  %g = bufferization.clone %f : memref<?xi8> to memref<?xi8>
  %h = bufferization.dealloc (%g : memref<?xi8>) if (%c) retain (%m : memref<?xi8>)
  bufferization.dealloc
  bufferization.dealloc_tensor %d : tensor<?xi8>
  return
}
