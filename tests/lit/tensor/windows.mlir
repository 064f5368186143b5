// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @slices_that_vanish(
// CHECK-NEXT: %cst = arith.constant dense<9> : tensor<3xi8>
// CHECK-NEXT: return %arg0, %arg1, %arg2, %arg1, %arg0, %cst : tensor<7xi8>, tensor<7xi8>, tensor<3xi8>, tensor<7xi8>, tensor<7xi8>, tensor<3xi8>
func.func @slices_that_vanish(%t: tensor<7xi8>, %u: tensor<7xi8>, %part: tensor<3xi8>, %none: tensor<0xi8>, %i: index)
    -> (tensor<7xi8>, tensor<7xi8>, tensor<3xi8>, tensor<7xi8>, tensor<7xi8>, tensor<3xi8>) {
  %0 = tensor.extract_slice %t[0] [7] [1] : tensor<7xi8> to tensor<7xi8>
  %1 = tensor.insert_slice %u into %t[0] [7] [1] : tensor<7xi8> into tensor<7xi8>
  %updated = tensor.insert_slice %part into %t[%i] [3] [2] : tensor<3xi8> into tensor<7xi8>
  %2 = tensor.extract_slice %updated[%i] [3] [2] : tensor<7xi8> to tensor<3xi8>
  %own = tensor.extract_slice %u[%i] [3] [2] : tensor<7xi8> to tensor<3xi8>
  %3 = tensor.insert_slice %own into %u[%i] [3] [2] : tensor<3xi8> into tensor<7xi8>
  %4 = tensor.insert_slice %none into %t[%i] [0] [1] : tensor<0xi8> into tensor<7xi8>
  %nines = arith.constant dense<9> : tensor<7xi8>
  %5 = tensor.extract_slice %nines[%i] [3] [1] : tensor<7xi8> to tensor<3xi8>
  return %0, %1, %2, %3, %4, %5 : tensor<7xi8>, tensor<7xi8>, tensor<3xi8>, tensor<7xi8>, tensor<7xi8>, tensor<3xi8>
}

// CHECK-LABEL: @overwritten_update(
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg1 into %arg0[1] [3] [1] : tensor<3xi8> into tensor<7xi8>
// CHECK-NEXT: %inserted_slice_0 = tensor.insert_slice %arg2 into %arg0[1] [3] [1] : tensor<3xi8> into tensor<7xi8>
// CHECK-NEXT: %inserted_slice_1 = tensor.insert_slice %arg2 into %inserted_slice[2] [3] [1] : tensor<3xi8> into tensor<7xi8>
// CHECK-NEXT: return %inserted_slice_0, %inserted_slice_1 : tensor<7xi8>, tensor<7xi8>
func.func @overwritten_update(%t: tensor<7xi8>, %a: tensor<3xi8>, %b: tensor<3xi8>) -> (tensor<7xi8>, tensor<7xi8>) {
  %first = tensor.insert_slice %a into %t[1] [3] [1] : tensor<3xi8> into tensor<7xi8>
  %0 = tensor.insert_slice %b into %first[1] [3] [1] : tensor<3xi8> into tensor<7xi8>
  %1 = tensor.insert_slice %b into %first[2] [3] [1] : tensor<3xi8> into tensor<7xi8>
  return %0, %1 : tensor<7xi8>, tensor<7xi8>
}

// CHECK-LABEL: @constant_windows(
// CHECK-NEXT: %c20 = arith.constant 20 : index
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[2, 0] [1, 2] [1, 2] : tensor<7x9xi8> to tensor<2xi8>
// CHECK-NEXT: %cast = tensor.cast %extracted_slice : tensor<2xi8> to tensor<?xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %arg1 : tensor<?xi8> to tensor<2xi8>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %cast_0 into %arg0[2, 0] [1, 2] [1, 1] : tensor<2xi8> into tensor<7x9xi8>
// CHECK-NEXT: %extracted_slice_1 = tensor.extract_slice %arg0[0, 0] [1, %c20] [1, 1] : tensor<7x9xi8> to tensor<?xi8>
// CHECK-NEXT: return %cast, %inserted_slice, %extracted_slice_1 : tensor<?xi8>, tensor<7x9xi8>, tensor<?xi8>
func.func @constant_windows(%t: tensor<7x9xi8>, %row: tensor<?xi8>) -> (tensor<?xi8>, tensor<7x9xi8>, tensor<?xi8>) {
  %c2 = arith.constant 2 : index
  %c20 = arith.constant 20 : index
  %0 = tensor.extract_slice %t[%c2, 0] [1, %c2] [1, %c2] : tensor<7x9xi8> to tensor<?xi8>
  %1 = tensor.insert_slice %row into %t[%c2, 0] [1, %c2] [1, 1] : tensor<?xi8> into tensor<7x9xi8>
  %too_long = tensor.extract_slice %t[0, 0] [1, %c20] [1, 1] : tensor<7x9xi8> to tensor<?xi8>
  return %0, %1, %too_long : tensor<?xi8>, tensor<7x9xi8>, tensor<?xi8>
}

// CHECK-LABEL: @casts_around_slices(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<7xi8> to tensor<?xi8>
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[1] [4] [1] : tensor<7xi8> to tensor<4xi8>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg1 into %arg0[1] [3] [1] : tensor<3xi8> into tensor<7xi8>
// CHECK-NEXT: %cast_0 = tensor.cast %inserted_slice : tensor<7xi8> to tensor<?xi8>
// CHECK-NEXT: %extracted_slice_1 = tensor.extract_slice %cast[8] [2] [1] : tensor<?xi8> to tensor<2xi8>
// CHECK-NEXT: return %extracted_slice, %cast_0, %extracted_slice_1 : tensor<4xi8>, tensor<?xi8>, tensor<2xi8>
func.func @casts_around_slices(%t: tensor<7xi8>, %part: tensor<3xi8>, %n: index) -> (tensor<4xi8>, tensor<?xi8>, tensor<2xi8>) {
  %vague = tensor.cast %t : tensor<7xi8> to tensor<?xi8>
  %slice = tensor.extract_slice %vague[1] [%n] [1] : tensor<?xi8> to tensor<?xi8>
  %0 = tensor.cast %slice : tensor<?xi8> to tensor<4xi8>
  %source = tensor.cast %part : tensor<3xi8> to tensor<?xi8>
  %1 = tensor.insert_slice %source into %vague[1] [%n] [1] : tensor<?xi8> into tensor<?xi8>
  %outside = tensor.extract_slice %vague[8] [2] [1] : tensor<?xi8> to tensor<2xi8>
  return %0, %1, %outside : tensor<4xi8>, tensor<?xi8>, tensor<2xi8>
}

// CHECK-LABEL: @parallel_update(
// CHECK-NEXT: %0 = scf.forall (%arg2) in (7) shared_outs(%arg3 = %arg0) -> (tensor<7x9xi8>) {
// CHECK-NEXT: %cast = tensor.cast %arg1 : tensor<?xi8> to tensor<9xi8>
// CHECK-NEXT: scf.forall.in_parallel {
// CHECK-NEXT: tensor.parallel_insert_slice %cast into %arg3[%arg2, 0] [1, 9] [1, 1] : tensor<9xi8> into tensor<7x9xi8>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<7x9xi8>
func.func @parallel_update(%t: tensor<7x9xi8>, %row: tensor<?xi8>) -> tensor<7x9xi8> {
  %c9 = arith.constant 9 : index
  %0 = scf.forall (%i) in (7) shared_outs(%out = %t) -> (tensor<7x9xi8>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%i, 0] [1, %c9] [1, 1] : tensor<?xi8> into tensor<7x9xi8>
    }
  }
  return %0 : tensor<7x9xi8>
}

// CHECK-LABEL: @empty_padding(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<7xi8> to tensor<?xi8>
// CHECK-NEXT: %padded = tensor.pad %arg0 nofold low[0] high[0] {
// CHECK-NEXT: ^bb0(%arg2: index):
// CHECK-NEXT: tensor.yield %arg1 : i8
// CHECK-NEXT: } : tensor<7xi8> to tensor<7xi8>
// CHECK-NEXT: return %cast, %padded : tensor<?xi8>, tensor<7xi8>
func.func @empty_padding(%t: tensor<7xi8>, %x: i8) -> (tensor<?xi8>, tensor<7xi8>) {
  %c0 = arith.constant 0 : index
  %0 = tensor.pad %t low[%c0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<7xi8> to tensor<?xi8>
  %1 = tensor.pad %t nofold low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<7xi8> to tensor<7xi8>
  return %0, %1 : tensor<?xi8>, tensor<7xi8>
}

// CHECK-LABEL: @sizes_enter_padding(
// CHECK-NEXT: %padded = tensor.pad %arg0 low[2] high[1] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg1 : i8
// CHECK-NEXT: } : tensor<7xi8> to tensor<10xi8>
// CHECK-NEXT: %cast = tensor.cast %padded : tensor<10xi8> to tensor<?xi8>
// CHECK-NEXT: %padded_0 = tensor.pad %arg0 low[%arg2] high[1] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg1 : i8
// CHECK-NEXT: } : tensor<7xi8> to tensor<12xi8>
// CHECK-NEXT: return %cast, %padded_0 : tensor<?xi8>, tensor<12xi8>
func.func @sizes_enter_padding(%t: tensor<7xi8>, %x: i8, %n: index) -> (tensor<?xi8>, tensor<12xi8>) {
  %c2 = arith.constant 2 : index
  %vague = tensor.cast %t : tensor<7xi8> to tensor<?xi8>
  %0 = tensor.pad %vague low[%c2] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<?xi8> to tensor<?xi8>
  %padded = tensor.pad %t low[%n] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<7xi8> to tensor<?xi8>
  %1 = tensor.cast %padded : tensor<?xi8> to tensor<12xi8>
  return %0, %1 : tensor<?xi8>, tensor<12xi8>
}

// CHECK-LABEL: @padding_twice(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 2)>()[%arg2]
// CHECK-NEXT: %padded = tensor.pad %arg0 low[%0] high[4] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT: tensor.yield %arg1 : i8
// CHECK-NEXT: } : tensor<7xi8> to tensor<?xi8>
// CHECK-NEXT: return %padded : tensor<?xi8>
func.func @padding_twice(%t: tensor<7xi8>, %x: i8, %n: index) -> tensor<?xi8> {
  %once = tensor.pad %t low[2] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<7xi8> to tensor<10xi8>
  %twice = tensor.pad %once low[%n] high[3] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<10xi8> to tensor<?xi8>
  return %twice : tensor<?xi8>
}

// CHECK-LABEL: @padding_rows_then_columns(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[3, 11] [%arg1, %arg2] [1, 1] : tensor<20x30xi8> to tensor<?x?xi8>
// CHECK-NEXT: %padded = tensor.pad %extracted_slice low[0, 0] high[%arg3, %arg3] {
// CHECK-NEXT: ^bb0(%arg4: index, %arg5: index):
// CHECK-NEXT: tensor.yield %c0_i8 : i8
// CHECK-NEXT: } : tensor<?x?xi8> to tensor<5x6xi8>
// CHECK-NEXT: return %padded : tensor<5x6xi8>
func.func @padding_rows_then_columns(%t: tensor<20x30xi8>, %rows: index, %columns: index, %more: index) -> tensor<5x6xi8> {
  %zero = arith.constant 0 : i8
  %band = tensor.extract_slice %t[3, 0] [%rows, 30] [1, 1] : tensor<20x30xi8> to tensor<?x30xi8>
  %tall = tensor.pad %band low[0, 0] high[%more, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i8
  } : tensor<?x30xi8> to tensor<5x30xi8>
  %tile = tensor.extract_slice %tall[0, 11] [5, %columns] [1, 1] : tensor<5x30xi8> to tensor<5x?xi8>
  %wide = tensor.pad %tile low[0, 0] high[0, %more] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i8
  } : tensor<5x?xi8> to tensor<5x6xi8>
  return %wide : tensor<5x6xi8>
}
