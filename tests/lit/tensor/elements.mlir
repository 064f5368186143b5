// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @from_constants(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT{LITERAL}: %cst = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
// CHECK-NEXT: %c9_i8 = arith.constant 9 : i8
// CHECK-NEXT: %c3_i8 = arith.constant 3 : i8
// CHECK-NEXT: %c7_i8 = arith.constant 7 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %extracted = tensor.extract %cst[%c0, %c2] : tensor<2x2xi8>
// CHECK-NEXT: return %c9_i8, %c3_i8, %c7_i8, %c0_i8, %extracted : i8, i8, i8, i8, i8
func.func @from_constants(%i: index) -> (i8, i8, i8, i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %same = arith.constant dense<9> : tensor<4000000000x4000000000xi8>
  %listed = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %sparse = arith.constant sparse<[[1, 1]], [7]> : tensor<2x2xi8>
  %0 = tensor.extract %same[%i, %i] : tensor<4000000000x4000000000xi8>
  %1 = tensor.extract %listed[%c1, %c0] : tensor<2x2xi8>
  %2 = tensor.extract %sparse[%c1, %c1] : tensor<2x2xi8>
  %3 = tensor.extract %sparse[%c0, %c1] : tensor<2x2xi8>
  %outside = tensor.extract %listed[%c0, %c2] : tensor<2x2xi8>
  return %0, %1, %2, %3, %outside : i8, i8, i8, i8, i8
}

// CHECK-LABEL: @from_producers(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %inserted = tensor.insert %arg0 into %arg2[%c1] : tensor<3xi8>
// CHECK-NEXT: %extracted = tensor.extract %inserted[%c2] : tensor<3xi8>
// CHECK-NEXT: %extracted_0 = tensor.extract %arg2[%arg3] : tensor<3xi8>
// CHECK-NEXT: %extracted_1 = tensor.extract %arg2[%arg3] : tensor<3xi8>
// CHECK-NEXT: %0 = arith.index_cast %extracted_1 : i8 to index
// CHECK-NEXT: return %arg1, %arg0, %extracted, %extracted_0, %0 : i8, i8, i8, i8, index
func.func @from_producers(%a: i8, %b: i8, %t: tensor<3xi8>, %i: index) -> (i8, i8, i8, i8, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pair = tensor.from_elements %a, %b : tensor<2xi8>
  %0 = tensor.extract %pair[%c1] : tensor<2xi8>
  %updated = tensor.insert %a into %t[%c1] : tensor<3xi8>
  %1 = tensor.extract %updated[%c1] : tensor<3xi8>
  %2 = tensor.extract %updated[%c2] : tensor<3xi8>
  %vague = tensor.cast %t : tensor<3xi8> to tensor<?xi8>
  %3 = tensor.extract %vague[%i] : tensor<?xi8>
  %wide = arith.index_cast %t : tensor<3xi8> to tensor<3xindex>
  %4 = tensor.extract %wide[%i] : tensor<3xindex>
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, index
}

// CHECK-LABEL: @from_generator(
// CHECK-NEXT: %0 = arith.muli %arg1, %arg1 : index
// CHECK-NEXT: %1 = memref.load %arg2[%arg1] : memref<?xindex>
// CHECK-NEXT: return %0, %1 : index, index
func.func @from_generator(%n: index, %k: index, %m: memref<?xindex>) -> (index, index) {
  %squares = tensor.generate %n {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<?xindex>
  %copy = tensor.generate %n {
  ^bb0(%i: index):
    %loaded = memref.load %m[%i] : memref<?xindex>
    tensor.yield %loaded : index
  } : tensor<?xindex>
  %0 = tensor.extract %squares[%k] : tensor<?xindex>
  %1 = tensor.extract %copy[%k] : tensor<?xindex>
  return %0, %1 : index, index
}

// CHECK-LABEL: @into_constants(
// CHECK-NEXT: %cst = arith.constant dense<4> : tensor<2xi8>
// CHECK-NEXT: %c4_i8 = arith.constant 4 : i8
// CHECK-NEXT: %c5_i8 = arith.constant 5 : i8
// CHECK-NEXT: %cst_0 = arith.constant dense<[4, 5]> : tensor<2xi8>
// CHECK-NEXT: %cst_1 = arith.constant dense<4> : tensor<3xi8>
// CHECK-NEXT: %inserted = tensor.insert %c5_i8 into %cst_1[%arg0] : tensor<3xi8>
// CHECK-NEXT: %splat = tensor.splat %c4_i8[%arg0] : tensor<?xi8>
// CHECK-NEXT: return %cst_0, %cst_1, %inserted, %splat, %cst : tensor<2xi8>, tensor<3xi8>, tensor<3xi8>, tensor<?xi8>, tensor<2xi8>
func.func @into_constants(%i: index, %at: tensor<2x1xindex>) -> (tensor<2xi8>, tensor<3xi8>, tensor<3xi8>, tensor<?xi8>, tensor<2xi8>) {
  %c4 = arith.constant 4 : i8
  %c5 = arith.constant 5 : i8
  %0 = tensor.from_elements %c4, %c5 : tensor<2xi8>
  %fours = tensor.splat %c4 : tensor<3xi8>
  %1 = tensor.insert %c4 into %fours[%i] : tensor<3xi8>
  %2 = tensor.insert %c5 into %fours[%i] : tensor<3xi8>
  %3 = tensor.splat %c4[%i] : tensor<?xi8>
  %4 = tensor.gather %fours[%at] gather_dims([0]) : (tensor<3xi8>, tensor<2x1xindex>) -> tensor<2xi8>
  return %0, %1, %2, %3, %4 : tensor<2xi8>, tensor<3xi8>, tensor<3xi8>, tensor<?xi8>, tensor<2xi8>
}

// CHECK-LABEL: @complex_numbers(
// CHECK-NEXT: %cst = arith.constant dense<[(3,4), (1,2)]> : tensor<2xcomplex<i8>>
// CHECK-NEXT: return %cst : tensor<2xcomplex<i8>>
func.func @complex_numbers() -> tensor<2xcomplex<i8>> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %both = arith.constant dense<[(1, 2), (3, 4)]> : tensor<2xcomplex<i8>>
  %first = tensor.extract %both[%c0] : tensor<2xcomplex<i8>>
  %second = tensor.extract %both[%c1] : tensor<2xcomplex<i8>>
  %swapped = tensor.from_elements %second, %first : tensor<2xcomplex<i8>>
  return %swapped : tensor<2xcomplex<i8>>
}
