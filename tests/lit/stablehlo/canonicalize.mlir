// RUN: refold-opt %s --canonicalize --check-rewrites | FileCheck %s

// Adding +0.0 is not an identity: it changes -0.0.
// CHECK-LABEL: @identities
// CHECK: %[[SUM:.*]] = stablehlo.add %arg1, %cst
// CHECK-NEXT: return %arg0, %[[SUM]]
func.func @identities(%n: tensor<3xui8>, %x: tensor<3xf32>) -> (tensor<3xui8>, tensor<3xf32>) {
  %ones = stablehlo.constant dense<255> : tensor<3xui8>
  %0 = stablehlo.and %ones, %n : tensor<3xui8>
  %1 = stablehlo.maximum %0, %n : tensor<3xui8>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %2 = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<f32>) -> tensor<3xf32>
  %3 = stablehlo.multiply %2, %x : tensor<3xf32>
  %4 = stablehlo.add %3, %zero : tensor<3xf32>
  return %1, %4 : tensor<3xui8>, tensor<3xf32>
}

// CHECK-LABEL: @chains
// CHECK-NEXT: stablehlo.transpose %arg0, dims = [2, 1, 0]
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg1, dims = [0] : (tensor<3xi32>) -> tensor<3x4x2xi32>
// CHECK-NEXT: return %{{.*}}, %{{.*}}, %arg0
func.func @chains(%x: tensor<2x3x4xi32>, %row: tensor<3xi32>) -> (tensor<4x3x2xi32>, tensor<3x4x2xi32>, tensor<2x3x4xi32>) {
  %0 = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0, 2] : (tensor<3x4x2xi32>) -> tensor<4x3x2xi32>
  %2 = stablehlo.broadcast_in_dim %row, dims = [1] : (tensor<3xi32>) -> tensor<2x3xi32>
  %3 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<2x3xi32>) -> tensor<2x3x4xi32>
  %4 = stablehlo.transpose %3, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %5 = stablehlo.reshape %x : (tensor<2x3x4xi32>) -> tensor<24xi32>
  %6 = stablehlo.reshape %5 : (tensor<24xi32>) -> tensor<2x3x4xi32>
  return %1, %4, %6 : tensor<4x3x2xi32>, tensor<3x4x2xi32>, tensor<2x3x4xi32>
}

// CHECK-LABEL: @constants
// CHECK-DAG: stablehlo.constant dense<[-1, 3]> : tensor<2xi8>
// CHECK-DAG: stablehlo.pad
func.func @constants() -> (tensor<2xi8>, tensor<5002xi8>) {
  %a = stablehlo.constant dense<[5, 7]> : tensor<2xi8>
  %b = stablehlo.constant dense<[0, 2]> : tensor<2xi8>
  %one = stablehlo.constant dense<1> : tensor<i8>
  %0 = stablehlo.divide %a, %b : tensor<2xi8>
  %1 = stablehlo.pad %a, %one, low = [5000], high = [0], interior = [0] : (tensor<2xi8>, tensor<i8>) -> tensor<5002xi8>
  return %0, %1 : tensor<2xi8>, tensor<5002xi8>
}
