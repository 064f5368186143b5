// RUN: refold-opt %s | FileCheck %s
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s
// RUN: mlir-opt %s --emit-bytecode | refold-opt --emit-bytecode | mlir-opt | FileCheck %s

// CHECK-LABEL: @named
// CHECK: linalg.fill ins(%{{.*}} : i32) outs(%{{.*}} : tensor<3x3xi32>) -> tensor<3x3xi32>
// CHECK: linalg.matmul indexing_maps = [{{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins(
// CHECK: linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(
// CHECK: linalg.contract indexing_maps = [{{.*}}] ins(
// CHECK: linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(
func.func @named(%a: tensor<5x3xi8>, %c: tensor<3x3xi32>, %s: i32, %x: memref<1x7x2xf32>, %w: memref<3xf32>, %y: memref<1x3x2xf32>) {
  %0 = linalg.fill ins(%s : i32) outs(%c : tensor<3x3xi32>) -> tensor<3x3xi32>
  %1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : tensor<5x3xi8>, tensor<5x3xi8>) outs(%0 : tensor<3x3xi32>) -> tensor<3x3xi32>
  %2 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(%0, %1 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%c : tensor<3x3xi32>) -> tensor<3x3xi32>
  %3 = linalg.contract indexing_maps = [affine_map<(k, m, n) -> (k, m)>, affine_map<(k, m, n) -> (k, n)>, affine_map<(k, m, n) -> (n, m)>]
      ins(%a, %a : tensor<5x3xi8>, tensor<5x3xi8>) outs(%2 : tensor<3x3xi32>) -> tensor<3x3xi32>
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(%x, %w : memref<1x7x2xf32>, memref<3xf32>) outs(%y : memref<1x3x2xf32>)
  return
}

// CHECK-LABEL: @bodies
// CHECK: %mapped = linalg.map { arith.subf } ins(
// CHECK: %reduced = linalg.reduce ins({{.*}}) dimensions = [1]
// CHECK-NEXT: (%in: f32, %init: f32) {
// CHECK-NEXT: arith.subf %in, %init
// CHECK: %pack = linalg.pack %mapped padding_value(%{{.*}} : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [4] into
// CHECK: linalg.softmax dimension(1) ins(
func.func @bodies(%a: tensor<2x5xf32>, %v: tensor<2xf32>, %p: tensor<2x2x4xf32>, %s: f32) {
  %0 = linalg.map { arith.subf } ins(%a, %a : tensor<2x5xf32>, tensor<2x5xf32>) outs(%a : tensor<2x5xf32>)
  %1 = linalg.reduce ins(%0 : tensor<2x5xf32>) outs(%v : tensor<2xf32>) dimensions = [1] (%x: f32, %old: f32) {
    %d = arith.subf %x, %old : f32
    linalg.yield %d : f32
  }
  %2 = linalg.pack %0 padding_value(%s : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [4] into %p : tensor<2x5xf32> -> tensor<2x2x4xf32>
  %3 = linalg.softmax dimension(1) ins(%0 : tensor<2x5xf32>) outs(%a : tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}
