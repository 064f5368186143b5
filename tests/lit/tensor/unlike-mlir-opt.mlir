// Rewrites that mlir-opt 22 gets wrong.
// RUN: refold-opt %s --canonicalize | FileCheck %s

// The size that became 1 is the first of the two that the slice keeps.
// CHECK-LABEL: @constant_size_of_one(
// CHECK-NEXT: tensor.extract_slice %arg0[0, 0, 0] [1, %arg1, 1] [1, 1, 1] : tensor<4x5x6xi8> to tensor<1x?xi8>
func.func @constant_size_of_one(%t: tensor<4x5x6xi8>, %n: index) -> tensor<?x?xi8> {
  %c1 = arith.constant 1 : index
  %0 = tensor.extract_slice %t[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<4x5x6xi8> to tensor<?x?xi8>
  return %0 : tensor<?x?xi8>
}

// CHECK-LABEL: @generated_before_a_store(
// CHECK-NEXT: %generated = tensor.generate
// CHECK: memref.store
// CHECK-NEXT: tensor.extract %generated
func.func @generated_before_a_store(%m: memref<4xi8>, %x: i8, %k: index) -> i8 {
  %copy = tensor.generate {
  ^bb0(%i: index):
    %loaded = memref.load %m[%i] : memref<4xi8>
    tensor.yield %loaded : i8
  } : tensor<4xi8>
  memref.store %x, %m[%k] : memref<4xi8>
  %old = tensor.extract %copy[%k] : tensor<4xi8>
  return %old : i8
}

// CHECK-LABEL: @padding_that_shifts(
// CHECK-NEXT: tensor.pad %arg0 low[1] high[-1]
func.func @padding_that_shifts(%t: tensor<4xi8>, %x: i8) -> tensor<4xi8> {
  %0 = tensor.pad %t low[1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<4xi8> to tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @poison_element(
// CHECK-NEXT: ub.poison
// CHECK-NEXT: tensor.from_elements
func.func @poison_element() -> tensor<index> {
  %poison = ub.poison : index
  %0 = tensor.from_elements %poison : tensor<index>
  return %0 : tensor<index>
}

// CHECK-LABEL: @negative_expanded_size(
// CHECK: output_shape [%c-2, 3] : tensor<?xi8> into tensor<?x3xi8>
func.func @negative_expanded_size(%t: tensor<6xi8>) -> tensor<?x3xi8> {
  %negative = arith.constant -2 : index
  %vague = tensor.cast %t : tensor<6xi8> to tensor<?xi8>
  %0 = tensor.expand_shape %vague [[0, 1]] output_shape [%negative, 3] : tensor<?xi8> into tensor<?x3xi8>
  return %0 : tensor<?x3xi8>
}
