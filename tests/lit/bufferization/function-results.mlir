// RUN: refold-opt %s --buffer-results-to-out-params='hoist-dynamic-allocs add-result-attr' | FileCheck %s
// RUN: refold-opt %s --drop-equivalent-buffer-results | FileCheck %s --check-prefix=DROP

// CHECK: @make(%arg0: index, %arg1: memref<2xi8>, %arg2: memref<?xi8> {bufferize.result}, %arg3: memref<2xi8> {bufferize.result}) {
// CHECK-NEXT: memref.copy %arg1, %arg3
// DROP: @make(%arg0: index, %arg1: memref<2xi8>) -> memref<?xi8> {
func.func private @make(%n: index, %m: memref<2xi8>) -> (memref<?xi8>, memref<2xi8>) {
  %new = memref.alloc(%n) : memref<?xi8>
  return %new, %m : memref<?xi8>, memref<2xi8>
}

// CHECK: %[[A:.*]] = memref.alloc(%arg0)
// CHECK-NEXT: %[[B:.*]] = memref.alloc()
// CHECK-NEXT: call @make(%arg0, %arg1, %[[A]], %[[B]])
// DROP: call @make
// DROP-NEXT: return %arg1
func.func @use(%n: index, %m: memref<2xi8>) -> memref<2xi8> {
  %r:2 = call @make(%n, %m) : (index, memref<2xi8>) -> (memref<?xi8>, memref<2xi8>)
  return %r#1 : memref<2xi8>
}
