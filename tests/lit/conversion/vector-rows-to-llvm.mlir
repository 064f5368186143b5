// RUN: refold-opt %s --convert-vector-to-llvm | FileCheck %s

// CHECK-LABEL: @contraction
// CHECK-COUNT-6: llvm.fadd {{.*}} : vector<8xf32>
// CHECK-NOT: llvm.fadd
func.func @contraction(%a: vector<2x3xf32>, %b: vector<3x8xf32>, %c: vector<2x8xf32>) -> vector<2x8xf32> {
  %r = vector.contract {
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } %a, %b, %c : vector<2x3xf32>, vector<3x8xf32> into vector<2x8xf32>
  return %r : vector<2x8xf32>
}

// CHECK-LABEL: @columns
// CHECK-COUNT-3: llvm.add {{.*}} : vector<8xi32>
// CHECK-NOT: llvm.add
func.func @columns(%a: vector<3x8xi32>, %c: vector<8xi32>) -> vector<8xi32> {
  %r = vector.multi_reduction <add>, %a, %c [0] : vector<3x8xi32> to vector<8xi32>
  return %r : vector<8xi32>
}

// CHECK-LABEL: @square
// CHECK-NOT: llvm.extractelement
// CHECK-COUNT-8: llvm.shufflevector
func.func @square(%a: vector<4x4xf32>) -> vector<4x4xf32> {
  %r = vector.transpose %a, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
  return %r : vector<4x4xf32>
}
