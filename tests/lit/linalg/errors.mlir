// RUN: not refold-opt %s --split-input-file 2>&1 | FileCheck %s

// CHECK: error: 'linalg.matvec' op dimension #0 of operand #1 has size 4, but its loop has size 3
func.func @sizes(%a: memref<2x3xf32>, %x: memref<4xf32>, %y: memref<2xf32>) {
  linalg.matvec ins(%a, %x : memref<2x3xf32>, memref<4xf32>) outs(%y : memref<2xf32>)
  return
}

// -----
// CHECK: error: 'linalg.conv_1d' op dimension #0 of operand #0 has size 4, but needs at least 5
func.func @window(%x: memref<4xf32>, %k: memref<3xf32>) {
  linalg.conv_1d ins(%x, %k : memref<4xf32>, memref<3xf32>) outs(%k : memref<3xf32>)
  return
}

// -----
// CHECK: error: {{.*}}'exp' is not defined on (i32)
func.func @elements(%x: memref<4xi32>) {
  linalg.exp ins(%x : memref<4xi32>) outs(%x : memref<4xi32>)
  return
}

// -----
// CHECK: error: 'linalg.copy' op expected to have pure tensor or buffer semantics
func.func @mixed(%x: tensor<4xi32>, %y: memref<4xi32>) {
  linalg.copy ins(%x : tensor<4xi32>) outs(%y : memref<4xi32>)
  return
}

// -----
// CHECK: error: 'linalg.pack' op only full tiles are supported when padding_value is not set
func.func @partial(%x: tensor<5xi32>, %y: tensor<2x4xi32>) {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<5xi32> -> tensor<2x4xi32>
  return
}
