// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

// CHECK-LABEL: @making(
// CHECK-NEXT: %0 = tensor.empty(%arg1) : tensor<3x?xi16, "tiled">
// CHECK-NEXT: %from_elements = tensor.from_elements %arg0, %arg0 : tensor<2x1xi16>
// CHECK-NEXT: %from_elements_0 = tensor.from_elements  : tensor<0xi16>
// CHECK-NEXT: %splat = tensor.splat %arg0 : tensor<5xi16>
// CHECK-NEXT: %splat_1 = tensor.splat %arg0[%arg1, %arg1] {tag} : tensor<?x5x?xi16>
// CHECK-NEXT: %generated = tensor.generate %arg1 {
// CHECK-NEXT: ^bb0(%arg2: index):
// CHECK-NEXT: tensor.yield %arg2 : index
// CHECK-NEXT: } : tensor<?xindex>
// CHECK-NEXT: return
func.func @making(%x: i16, %n: index) {
  %0 = tensor.empty(%n) : tensor<3x?xi16, "tiled">
  %1 = tensor.from_elements %x, %x : tensor<2x1xi16>
  %2 = tensor.from_elements : tensor<0xi16>
  %3 = tensor.splat %x : tensor<5xi16>
  %4 = tensor.splat %x[%n, %n] {tag} : tensor<?x5x?xi16>
  %5 = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return
}

// CHECK-LABEL: @elements(
// CHECK-NEXT: %extracted = tensor.extract %arg0[%arg2, %arg2] : tensor<7x9xi16>
// CHECK-NEXT: %inserted = tensor.insert %arg1 into %arg0[%arg2, %arg2] : tensor<7x9xi16>
// CHECK-NEXT: %gather = tensor.gather %arg0[%arg3] gather_dims([0]) : (tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<3x1x9xi16>
// CHECK-NEXT: %gather_0 = tensor.gather %arg0[%arg3] gather_dims([1]) unique : (tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<3x7xi16>
// CHECK-NEXT: %scatter = tensor.scatter %gather_0 into %arg0[%arg3] scatter_dims([1]) unique : (tensor<3x7xi16>, tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<7x9xi16>
// CHECK-NEXT: return
func.func @elements(%t: tensor<7x9xi16>, %x: i16, %i: index, %at: tensor<3x1xi32>) {
  %0 = tensor.extract %t[%i, %i] : tensor<7x9xi16>
  %1 = tensor.insert %x into %t[%i, %i] : tensor<7x9xi16>
  %2 = tensor.gather %t[%at] gather_dims([0]) : (tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<3x1x9xi16>
  %3 = tensor.gather %t[%at] gather_dims([1]) unique : (tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<3x7xi16>
  %4 = tensor.scatter %3 into %t[%at] scatter_dims([1]) unique : (tensor<3x7xi16>, tensor<7x9xi16>, tensor<3x1xi32>) -> tensor<7x9xi16>
  return
}

// CHECK-LABEL: @shapes(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<?x6xi16> to tensor<*xi16>
// CHECK-NEXT: %0 = tensor.bitcast %arg0 : tensor<?x6xi16> to tensor<?x6xbf16>
// CHECK-NEXT: %rank = tensor.rank %cast : tensor<*xi16>
// CHECK-NEXT: %dim = tensor.dim {tag} %cast, %arg2 : tensor<*xi16>
// CHECK-NEXT: %reshape = tensor.reshape %arg0(%arg1) : (tensor<?x6xi16>, tensor<?xi64>) -> tensor<*xi16>
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<?x6xi16> into tensor<?xi16>
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [%arg2, 3, 2] : tensor<?x6xi16> into tensor<?x3x2xi16>
// CHECK-NEXT: %concat = tensor.concat dim(1) %arg0, %arg0 : (tensor<?x6xi16>, tensor<?x6xi16>) -> tensor<?x12xi16>
// CHECK-NEXT: return
func.func @shapes(%t: tensor<?x6xi16>, %sizes: tensor<?xi64>, %n: index) {
  %0 = tensor.cast %t : tensor<?x6xi16> to tensor<*xi16>
  %1 = tensor.bitcast %t : tensor<?x6xi16> to tensor<?x6xbf16>
  %2 = tensor.rank %0 : tensor<*xi16>
  %3 = tensor.dim {tag} %0, %n : tensor<*xi16>
  %4 = tensor.reshape %t(%sizes) : (tensor<?x6xi16>, tensor<?xi64>) -> tensor<*xi16>
  %5 = tensor.collapse_shape %t [[0, 1]] : tensor<?x6xi16> into tensor<?xi16>
  %6 = tensor.expand_shape %t [[0], [1, 2]] output_shape [%n, 3, 2] : tensor<?x6xi16> into tensor<?x3x2xi16>
  %7 = tensor.concat dim(1) %t, %t : (tensor<?x6xi16>, tensor<?x6xi16>) -> tensor<?x12xi16>
  return
}

// CHECK-LABEL: @windows(
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[%arg2, 2] [1, %arg2] [1, 3] : tensor<7x9xi16> to tensor<?xi16>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[0, %arg2] [%arg2, 1] [%arg2, 1] : tensor<?xi16> into tensor<7x9xi16>
// CHECK-NEXT: %padded = tensor.pad %arg0 nofold low[%arg2, 1] high[0, 2] {
// CHECK-NEXT: ^bb0(%arg3: index, %arg4: index):
// CHECK-NEXT: tensor.yield %arg1 : i16
// CHECK-NEXT: } : tensor<7x9xi16> to tensor<?x12xi16>
// CHECK-NEXT: %0 = scf.forall (%arg3) in (9) shared_outs(%arg4 = %arg0) -> (tensor<7x9xi16>) {
// CHECK-NEXT: scf.forall.in_parallel {
// CHECK-NEXT: tensor.parallel_insert_slice %extracted_slice into %arg4[0, %arg3] [%arg2, 1] [1, 1] : tensor<?xi16> into tensor<7x9xi16>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @windows(%t: tensor<7x9xi16>, %x: i16, %n: index) {
  %0 = tensor.extract_slice %t[%n, 2] [1, %n] [1, 3] : tensor<7x9xi16> to tensor<?xi16>
  %1 = tensor.insert_slice %0 into %t[0, %n] [%n, 1] [%n, 1] : tensor<?xi16> into tensor<7x9xi16>
  %2 = tensor.pad %t nofold low[%n, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i16
  } : tensor<7x9xi16> to tensor<?x12xi16>
  %3 = scf.forall (%i) in (9) shared_outs(%out = %t) -> (tensor<7x9xi16>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %0 into %out[0, %i] [%n, 1] [1, 1] : tensor<?xi16> into tensor<7x9xi16>
    }
  }
  return
}
