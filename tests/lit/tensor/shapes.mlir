// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @cast_chains(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?x5xi8> to tensor<3x5xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %arg0 : tensor<?x5xi8> to tensor<2x5xi8>
// CHECK-NEXT: %cast_1 = tensor.cast %cast_0 : tensor<2x5xi8> to tensor<?x5xi8>
// CHECK-NEXT: %0 = tensor.bitcast %arg0 : tensor<?x5xi8> to tensor<?x5xf8E5M2>
// CHECK-NEXT: return %cast, %cast_1, %0 : tensor<3x5xi8>, tensor<?x5xi8>, tensor<?x5xf8E5M2>
func.func @cast_chains(%t: tensor<?x5xi8>) -> (tensor<3x5xi8>, tensor<?x5xi8>, tensor<?x5xf8E5M2>) {
  %any = tensor.cast %t : tensor<?x5xi8> to tensor<*xi8>
  %merged = tensor.cast %any : tensor<*xi8> to tensor<3x5xi8>
  %checked = tensor.cast %t : tensor<?x5xi8> to tensor<2x5xi8>
  %kept = tensor.cast %checked : tensor<2x5xi8> to tensor<?x5xi8>
  %unsigned = tensor.bitcast %t : tensor<?x5xi8> to tensor<?x5xui8>
  %floats = tensor.bitcast %unsigned : tensor<?x5xui8> to tensor<?x5xf8E5M2>
  return %merged, %kept, %floats : tensor<3x5xi8>, tensor<?x5xi8>, tensor<?x5xf8E5M2>
}

// CHECK-LABEL: @sizes_enter_types(
// CHECK-NEXT: %c-3 = arith.constant -3 : index
// CHECK-NEXT: %0 = tensor.empty(%c-3) : tensor<3x?xi8>
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<3x?xi8> to tensor<?x?xi8>
// CHECK-NEXT: %1 = tensor.empty(%arg0) : tensor<6x?xi8>
// CHECK-NEXT: %generated = tensor.generate  {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg1 : i8
// CHECK-NEXT: } : tensor<3xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %generated : tensor<3xi8> to tensor<?xi8>
// CHECK-NEXT: %inserted = tensor.insert %arg1 into %arg2[%arg0] : tensor<5xi8>
// CHECK-NEXT: %cast_1 = tensor.cast %inserted : tensor<5xi8> to tensor<?xi8>
// CHECK-NEXT: return %cast, %1, %cast_0, %cast_1 : tensor<?x?xi8>, tensor<6x?xi8>, tensor<?xi8>, tensor<?xi8>
func.func @sizes_enter_types(%n: index, %x: i8, %t: tensor<5xi8>) -> (tensor<?x?xi8>, tensor<6x?xi8>, tensor<?xi8>, tensor<?xi8>) {
  %c3 = arith.constant 3 : index
  %negative = arith.constant -3 : index
  %0 = tensor.empty(%c3, %negative) : tensor<?x?xi8>
  %vague = tensor.empty(%n, %n) : tensor<?x?xi8>
  %1 = tensor.cast %vague : tensor<?x?xi8> to tensor<6x?xi8>
  %2 = tensor.generate %c3 {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<?xi8>
  %dest = tensor.cast %t : tensor<5xi8> to tensor<?xi8>
  %3 = tensor.insert %x into %dest[%n] : tensor<?xi8>
  return %0, %1, %2, %3 : tensor<?x?xi8>, tensor<6x?xi8>, tensor<?xi8>, tensor<?xi8>
}

// CHECK-LABEL: @dimensions(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c5 = arith.constant 5 : index
// CHECK-NEXT: %dim = tensor.dim %arg0, %c0 : tensor<?x5xi8>
// CHECK-NEXT: %extracted = tensor.extract %arg1[%c1] : tensor<2xi32>
// CHECK-NEXT: %0 = arith.index_cast %extracted : i32 to index
// CHECK-NEXT: %dim_0 = tensor.dim %arg0, %c2 : tensor<?x5xi8>
// CHECK-NEXT: return %c5, %c2, %arg2, %arg2, %dim, %0, %dim_0 : index, index, index, index, index, index, index
func.func @dimensions(%t: tensor<?x5xi8>, %sizes: tensor<2xi32>, %n: index, %x: i8) -> (index, index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %any = tensor.cast %t : tensor<?x5xi8> to tensor<*xi8>
  %0 = tensor.dim %any, %c1 : tensor<*xi8>
  %1 = tensor.rank %t : tensor<?x5xi8>
  %empty = tensor.empty(%n) : tensor<4x?xi8>
  %2 = tensor.dim %empty, %c1 : tensor<4x?xi8>
  %slice = tensor.extract_slice %t[0, 0] [2, %n] [1, 1] : tensor<?x5xi8> to tensor<2x?xi8>
  %3 = tensor.dim %slice, %c1 : tensor<2x?xi8>
  %updated = tensor.insert %x into %t[%n, %n] : tensor<?x5xi8>
  %4 = tensor.dim %updated, %c0 : tensor<?x5xi8>
  %reshaped = tensor.reshape %t(%sizes) : (tensor<?x5xi8>, tensor<2xi32>) -> tensor<?x?xi8>
  %5 = tensor.dim %reshaped, %c1 : tensor<?x?xi8>
  %missing = tensor.dim %t, %c2 : tensor<?x5xi8>
  return %0, %1, %2, %3, %4, %5, %missing : index, index, index, index, index, index, index
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: %reshape = tensor.reshape %arg0(%arg2) : (tensor<?x5xi8>, tensor<3xindex>) -> tensor<?x?x?xi8>
// CHECK-NEXT: return %arg0, %reshape : tensor<?x5xi8>, tensor<?x?x?xi8>
func.func @reshapes(%t: tensor<?x5xi8>, %one: tensor<1xindex>, %three: tensor<3xindex>) -> (tensor<?x5xi8>, tensor<?x?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %rows = tensor.dim %t, %c0 : tensor<?x5xi8>
  %own = tensor.from_elements %rows, %c5 : tensor<2xindex>
  %0 = tensor.reshape %t(%own) : (tensor<?x5xi8>, tensor<2xindex>) -> tensor<?x5xi8>
  %flat = tensor.reshape %t(%one) : (tensor<?x5xi8>, tensor<1xindex>) -> tensor<?xi8>
  %1 = tensor.reshape %flat(%three) : (tensor<?xi8>, tensor<3xindex>) -> tensor<?x?x?xi8>
  return %0, %1 : tensor<?x5xi8>, tensor<?x?x?xi8>
}

// CHECK-LABEL: @regrouping(
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1, 2]] : tensor<2x3x5xi8> into tensor<30xi8>
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0], [1], [2, 3]] output_shape [2, 3, 5, 1] : tensor<2x3x5xi8> into tensor<2x3x5x1xi8>
// CHECK-NEXT{LITERAL}: %collapsed_0 = tensor.collapse_shape %arg0 [[0], [1, 2]] : tensor<2x3x5xi8> into tensor<2x15xi8>
// CHECK-NEXT: return %collapsed, %arg0, %expanded, %collapsed_0 : tensor<30xi8>, tensor<2x3x5xi8>, tensor<2x3x5x1xi8>, tensor<2x15xi8>
func.func @regrouping(%t: tensor<2x3x5xi8>) -> (tensor<30xi8>, tensor<2x3x5xi8>, tensor<2x3x5x1xi8>, tensor<2x15xi8>) {
  %rows = tensor.collapse_shape %t [[0, 1], [2]] : tensor<2x3x5xi8> into tensor<6x5xi8>
  %0 = tensor.collapse_shape %rows [[0, 1]] : tensor<6x5xi8> into tensor<30xi8>
  %1 = tensor.expand_shape %rows [[0, 1], [2]] output_shape [2, 3, 5] : tensor<6x5xi8> into tensor<2x3x5xi8>
  %2 = tensor.expand_shape %rows [[0, 1], [2, 3]] output_shape [2, 3, 5, 1] : tensor<6x5xi8> into tensor<2x3x5x1xi8>
  %3 = tensor.collapse_shape %2 [[0], [1, 2, 3]] : tensor<2x3x5x1xi8> into tensor<2x15xi8>
  return %0, %1, %2, %3 : tensor<30xi8>, tensor<2x3x5xi8>, tensor<2x3x5x1xi8>, tensor<2x15xi8>
}

// CHECK-LABEL: @regrouping_producers(
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<2x6xi8> into tensor<12xi8>
// CHECK-NEXT: %cast = tensor.cast %collapsed : tensor<12xi8> to tensor<?xi8>
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [2, 2, 3] : tensor<2x6xi8> into tensor<2x2x3xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %expanded : tensor<2x2x3xi8> to tensor<2x?x3xi8>
// CHECK-NEXT: %splat = tensor.splat %arg1 : tensor<6xi8>
// CHECK-NEXT: %from_elements = tensor.from_elements %arg1, %arg2 : tensor<1x2xi8>
// CHECK-NEXT: return %cast, %cast_0, %splat, %from_elements : tensor<?xi8>, tensor<2x?x3xi8>, tensor<6xi8>, tensor<1x2xi8>
func.func @regrouping_producers(%t: tensor<2x6xi8>, %x: i8, %y: i8) -> (tensor<?xi8>, tensor<2x?x3xi8>, tensor<6xi8>, tensor<1x2xi8>) {
  %c2 = arith.constant 2 : index
  %vague = tensor.cast %t : tensor<2x6xi8> to tensor<2x?xi8>
  %0 = tensor.collapse_shape %vague [[0, 1]] : tensor<2x?xi8> into tensor<?xi8>
  %1 = tensor.expand_shape %vague [[0], [1, 2]] output_shape [2, %c2, 3] : tensor<2x?xi8> into tensor<2x?x3xi8>
  %same = tensor.splat %x : tensor<2x3xi8>
  %2 = tensor.collapse_shape %same [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %pair = tensor.from_elements %x, %y : tensor<2xi8>
  %3 = tensor.expand_shape %pair [[0, 1]] output_shape [1, 2] : tensor<2xi8> into tensor<1x2xi8>
  return %0, %1, %2, %3 : tensor<?xi8>, tensor<2x?x3xi8>, tensor<6xi8>, tensor<1x2xi8>
}

// CHECK-LABEL: @concatenation(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<2x?xi8> to tensor<2x7xi8>
// CHECK-NEXT: %concat = tensor.concat dim(0) %cast, %arg1 : (tensor<2x7xi8>, tensor<3x7xi8>) -> tensor<5x7xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %concat : tensor<5x7xi8> to tensor<?x?xi8>
// CHECK-NEXT: %cast_1 = tensor.cast %arg1 : tensor<3x7xi8> to tensor<?x7xi8>
// CHECK-NEXT: return %cast_0, %cast_1 : tensor<?x?xi8>, tensor<?x7xi8>
func.func @concatenation(%a: tensor<2x?xi8>, %b: tensor<3x7xi8>) -> (tensor<?x?xi8>, tensor<?x7xi8>) {
  %0 = tensor.concat dim(0) %a, %b : (tensor<2x?xi8>, tensor<3x7xi8>) -> tensor<?x?xi8>
  %1 = tensor.concat dim(1) %b : (tensor<3x7xi8>) -> tensor<?x7xi8>
  return %0, %1 : tensor<?x?xi8>, tensor<?x7xi8>
}
