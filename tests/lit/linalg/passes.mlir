// RUN: refold-opt %s --linalg-generalize-named-ops --linalg-specialize-generic-ops | FileCheck %s --check-prefix=NAMED
// RUN: refold-opt %s --convert-elementwise-to-linalg --linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=FUSED
// RUN: refold-opt %s --linalg-generalize-named-ops --linalg-fold-unit-extent-dims | FileCheck %s --check-prefix=UNIT
// RUN: refold-opt %s --convert-linalg-to-loops | FileCheck %s --check-prefix=LOOPS
// RUN: refold-opt %s --convert-linalg-to-parallel-loops | FileCheck %s --check-prefix=PARALLEL
// RUN: refold-opt %s --convert-linalg-to-affine-loops | FileCheck %s --check-prefix=AFFINE

// NAMED: linalg.matmul indexing_maps = [{{.*}}] {cast = #linalg.type_fn<cast_unsigned>}
// LOOPS-COUNT-3: scf.for
// LOOPS: arith.extui
// LOOPS: memref.store
// PARALLEL: scf.parallel (%{{.*}}, %{{.*}}) =
// PARALLEL-NEXT: scf.for
// AFFINE: affine.for %[[M:.*]] = 0 to 3
// AFFINE: affine.for %[[K:.*]] = 0 to 5
// AFFINE-NEXT: affine.load %arg0[%[[K]], %[[M]]]
func.func @product(%a: memref<5x3xi8>, %c: memref<3x3xi32>) {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : memref<5x3xi8>, memref<5x3xi8>) outs(%c : memref<3x3xi32>)
  return
}

// FUSED-LABEL: @chain
// FUSED: linalg.generic
// FUSED-NOT: linalg.generic
// FUSED: arith.mulf
// FUSED-NEXT: math.exp
// FUSED-NEXT: linalg.yield
func.func @chain(%a: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = arith.mulf %a, %a : tensor<2x3xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %2 = math.exp %1 : tensor<6xf32>
  return %2 : tensor<6xf32>
}

// UNIT-LABEL: @column
// UNIT: %[[ROWS:.*]] = tensor.dim
// UNIT: tensor.expand_shape {{.*}} output_shape [%[[ROWS]], 1]
func.func @column(%a: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %0 = linalg.exp ins(%a : tensor<?x1xf32>) outs(%a : tensor<?x1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}
