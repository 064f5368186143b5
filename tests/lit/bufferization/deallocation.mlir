// RUN: refold-opt %s --buffer-deallocation-pipeline --check-rewrites | FileCheck %s
// RUN: refold-opt %s --buffer-deallocation-pipeline --convert-bufferization-to-memref | FileCheck %s --check-prefix=CLONE

// CHECK-LABEL: @temporary_and_result
// CHECK: memref.copy %[[TEMPORARY:.*]], %[[RESULT:.*]] :
// CHECK-NEXT: memref.dealloc %[[TEMPORARY]]
// CHECK-NEXT: return %[[RESULT]]
func.func @temporary_and_result() -> memref<2xi8> {
  %a = memref.alloc() : memref<2xi8>
  %b = memref.alloc() : memref<2xi8>
  memref.copy %a, %b : memref<2xi8> to memref<2xi8>
  return %b : memref<2xi8>
}

// CHECK-LABEL: @argument_is_cloned
// CHECK-NEXT: bufferization.clone %arg0
// CLONE-LABEL: @argument_is_cloned
// CLONE: %[[VIEW:.*]] = memref.reinterpret_cast %alloc to offset: [3], sizes: [2], strides: [2]
// CLONE-NEXT: memref.copy %arg0, %[[VIEW]]
func.func @argument_is_cloned(%m: memref<2xi8, strided<[2], offset: 3>>) -> memref<2xi8, strided<[2], offset: 3>> {
  return %m : memref<2xi8, strided<[2], offset: 3>>
}

// CHECK-LABEL: @freed_where_it_dies
// CHECK: scf.if %{{.*}} {
// CHECK-NEXT: memref.dealloc %alloc
// CHECK: cf.switch
// CHECK: memref.copy
// CHECK: memref.dealloc
func.func @freed_where_it_dies(%k: i32, %out: memref<2xi8>) {
  %a = memref.alloc() : memref<2xi8>
  cf.switch %k : i32, [default: ^done, 1: ^use]
^use:
  memref.copy %a, %out : memref<2xi8> to memref<2xi8>
  cf.br ^done
^done:
  return
}

// CHECK-LABEL: @grown
// CHECK-NOT: memref.realloc
// CHECK: memref.dealloc
func.func @grown(%n: index, %i: index) -> i8 {
  %a = memref.alloc() : memref<2xi8>
  %b = memref.realloc %a(%n) : memref<2xi8> to memref<?xi8>
  %x = memref.load %b[%i] : memref<?xi8>
  return %x : i8
}
