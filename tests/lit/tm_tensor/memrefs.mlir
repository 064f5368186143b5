// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s
// RUN: refold run %s [3,1,2,5,4] 0 | FileCheck %s --check-prefix=VALUE
// RUN: refold-opt %s --tm-tensor-to-loops --check-rewrites | refold run - [3,1,2,5,4] 0 | FileCheck %s --check-prefix=VALUE

// VALUE: [5, 9, 12, 14, 15]
// VALUE-NEXT: 15
func.func @main(%line: memref<?xi32>, %total: memref<i32>) -> (memref<?xi32>, memref<i32>) {
  // CHECK: tm_tensor.sort dimension(0) outs(%arg0 : memref<?xi32>) {
  tm_tensor.sort dimension(0) outs(%line : memref<?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %ordered = arith.cmpi sge, %a, %b : i32
    tm_tensor.yield %ordered : i1
  }
  // CHECK: tm_tensor.scan dimension(0) inclusive(true) ins(%arg0 : memref<?xi32>) outs(%arg0, %arg1 : memref<?xi32>, memref<i32>) {
  tm_tensor.scan dimension(0) inclusive(true) ins(%line : memref<?xi32>) outs(%line, %total : memref<?xi32>, memref<i32>) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tm_tensor.yield %sum : i32
  }
  return %line, %total : memref<?xi32>, memref<i32>
}
