// RUN: refold-opt %s --stablehlo-legalize-to-linalg --check-rewrites --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --stablehlo-legalize-to-linalg | mlir-opt | FileCheck %s --check-prefix=UPSTREAM
// RUN: refold-opt %s --chlo-legalize-to-stablehlo --check-rewrites | FileCheck %s --check-prefix=CHLO

// UPSTREAM: linalg.generic

// CHECK-LABEL: @product
// CHECK: linalg.fill
// CHECK: (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>]
// CHECK-SAME: ["parallel", "parallel", "reduction"]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf %in, %in_
// CHECK-NEXT: arith.addf %out,
func.func @product(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = stablehlo.dot %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @broadcast_is_not_stored
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<2x3xui8>, tensor<3xui8>)
// CHECK: arith.maxui
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @broadcast_is_not_stored(%a: tensor<2x3xui8>, %row: tensor<3xui8>) -> tensor<2x3xui8> {
  %0 = stablehlo.broadcast_in_dim %row, dims = [1] : (tensor<3xui8>) -> tensor<2x3xui8>
  %1 = stablehlo.maximum %a, %0 : tensor<2x3xui8>
  return %1 : tensor<2x3xui8>
}

// CHECK-LABEL: @loop_on_scalars
// CHECK: scf.while {{.*}} : (i8) -> i8
func.func @loop_on_scalars(%start: tensor<i8>) -> tensor<i8> {
  %one = stablehlo.constant dense<1> : tensor<i8>
  %0 = stablehlo.while(%n = %start) : tensor<i8> cond {
    %goes_on = stablehlo.compare GT, %n, %one : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %half = stablehlo.shift_right_logical %n, %one : tensor<i8>
    stablehlo.return %half : tensor<i8>
  }
  return %0 : tensor<i8>
}

// CHLO-LABEL: @special
// CHLO-NOT: chlo.
// CHLO: stablehlo.exponential
// CHLO-NOT: chlo.
// CHECK-LABEL: @special
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
func.func @special(%x: tensor<?xf16>) -> tensor<?xf16> {
  %0 = chlo.erf %x : tensor<?xf16> -> tensor<?xf16>
  return %0 : tensor<?xf16>
}
