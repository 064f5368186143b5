// RUN: refold-opt %s --eliminate-empty-tensors | FileCheck %s
// RUN: refold-opt %s --empty-tensor-to-alloc-tensor | FileCheck %s --check-prefix=ALLOC

// CHECK-LABEL: @into_a_slice
// CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[1] [2] [1]
// CHECK: linalg.fill ins(%arg1 : i8) outs(%[[PART]]
// ALLOC: bufferization.alloc_tensor() : tensor<2xi8>
func.func @into_a_slice(%t: tensor<4xi8>, %v: i8) -> tensor<4xi8> {
  %e = tensor.empty() : tensor<2xi8>
  %f = linalg.fill ins(%v : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  %r = tensor.insert_slice %f into %t[1] [2] [1] : tensor<2xi8> into tensor<4xi8>
  return %r : tensor<4xi8>
}

// CHECK-LABEL: @into_a_buffer
// CHECK: %[[DEST:.*]] = bufferization.to_tensor %arg0 restrict writable
// CHECK: linalg.fill ins(%arg1 : i8) outs(%[[DEST]]
// CHECK-NEXT: in writable %arg0
func.func @into_a_buffer(%m: memref<2xi8>, %v: i8) {
  %e = tensor.empty() : tensor<2xi8>
  %f = linalg.fill ins(%v : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  bufferization.materialize_in_destination %f in restrict writable %m : (tensor<2xi8>, memref<2xi8>) -> ()
  return
}

// CHECK-LABEL: @offset_comes_too_late
// CHECK-NOT: tensor.extract_slice
func.func @offset_comes_too_late(%t: tensor<4xi8>, %v: i8, %i: index) -> tensor<4xi8> {
  %e = tensor.empty() : tensor<2xi8>
  %f = linalg.fill ins(%v : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  %j = arith.addi %i, %i : index
  %r = tensor.insert_slice %f into %t[%j] [2] [1] : tensor<2xi8> into tensor<4xi8>
  return %r : tensor<4xi8>
}
