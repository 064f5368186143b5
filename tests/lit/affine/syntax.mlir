// RUN: refold-opt %s --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --allow-unregistered-dialect --mlir-print-op-generic | refold-opt --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @maps(
// CHECK-NEXT: %0 = affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0)>(%arg0)[%arg1] {tag}
// CHECK-NEXT: %1 = affine.min affine_map<(d0) -> (d0, 9)>(%arg0)
// CHECK-NEXT: %2 = affine.max affine_map<()[s0] -> (s0, 0)>()[%arg1]
// CHECK-NEXT: %3:3 = affine.delinearize_index %arg0 into (%arg1, 5) : index, index, index
// CHECK-NEXT: %4 = affine.linearize_index disjoint [%arg0, %arg1] by (3, %arg1) : index
// CHECK-NEXT: %5 = affine.linearize_index [%arg0, %arg1] by (3) : index
// CHECK-NEXT: return
func.func @maps(%a: index, %b: index) {
  %0 = affine.apply affine_map<(i)[n] -> (i * 2 + n)>(%a)[%b] {tag}
  %1 = affine.min affine_map<(i) -> (i, 9)>(%a)[]
  %2 = affine.max affine_map<()[n] -> (n, 0)>()[%b]
  %3:3 = affine.delinearize_index %a into (%b, 5) : index, index, index
  %4 = affine.linearize_index disjoint [%a, %b] by (3, %b) : index
  %5 = affine.linearize_index [%a, %b] by (3) : index
  return
}

// The first use of a value decides whether it is a dimension or a symbol.
// CHECK-LABEL: @accesses(
// CHECK-NEXT: %0 = affine.load %arg0[%arg3 + symbol(%arg2), symbol(%arg2) floordiv 3] {tag} : memref<?x8xf32>
// CHECK-NEXT: affine.store %0, %arg0[%arg2 * 2, (-%arg3) mod 8] : memref<?x8xf32>
// CHECK-NEXT: %1 = affine.vector_load %arg0[%arg2, 0] : memref<?x8xf32>, vector<4xf32>
// CHECK-NEXT: affine.vector_store %1, %arg0[%arg2, 4] : memref<?x8xf32>, vector<4xf32>
// CHECK-NEXT: affine.prefetch %arg0[%arg2 + 1, 0], write, locality<1>, instr : memref<?x8xf32>
// CHECK-NEXT: affine.dma_start %arg0[%arg2, 0], %arg0[symbol(%arg3), 0], %arg1[], %arg2, %arg3, %arg3 : memref<?x8xf32>, memref<?x8xf32>, memref<i32>
// CHECK-NEXT: affine.dma_wait %arg1[], %arg2 : memref<i32>
// CHECK-NEXT: return
func.func @accesses(%m: memref<?x8xf32>, %cell: memref<i32>, %a: index, %b: index) {
  %0 = affine.load %m[symbol(%a) + %b, %a floordiv 3] {tag} : memref<?x8xf32>
  affine.store %0, %m[%a + %a, -%b mod 8] : memref<?x8xf32>
  %1 = affine.vector_load %m[%a, 0] : memref<?x8xf32>, vector<4xf32>
  affine.vector_store %1, %m[%a, 4] : memref<?x8xf32>, vector<4xf32>
  affine.prefetch %m[%a + 1, 0], write, locality<1>, instr : memref<?x8xf32>
  affine.dma_start %m[%a, 0], %m[symbol(%b), 0], %cell[], %a, %b, %b : memref<?x8xf32>, memref<?x8xf32>, memref<i32>
  affine.dma_wait %cell[], %a : memref<i32>
  return
}

// CHECK-LABEL: @control(
// CHECK-NEXT: %0 = affine.for %arg2 = -2 to %arg0 step 3 iter_args(%arg3 = %arg1) -> (f32) {
// CHECK-NEXT:   affine.for %arg4 = max affine_map<(d0) -> (d0, 0)>(%arg2) to min affine_map<(d0)[s0] -> (d0 + 3, s0)>(%arg2)[%arg0] {
// CHECK-NEXT:   } {tag}
// CHECK-NEXT:   %2 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%arg2)[%arg0] -> f32 {
// CHECK-NEXT:     affine.yield %arg3 : f32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     affine.yield %arg1 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.yield %2 : f32
// CHECK-NEXT: }
// CHECK-NEXT: %1 = affine.parallel (%arg2, %arg3) = (max(%arg0, 1), 0) to (8, min(symbol(%arg0), symbol(%arg0) + 1)) step (2, 1) reduce ("mulf") -> (f32) {
// CHECK-NEXT:   affine.yield %arg1 : f32
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @control(%n: index, %x: f32) {
  %0 = affine.for %i = -2 to %n step 3 iter_args(%sum = %x) -> f32 {
    affine.for %j = max affine_map<(i) -> (i, 0)>(%i) to min affine_map<(i)[n] -> (i + 3, n)>(%i)[%n] {
    } {tag}
    %1 = affine.if affine_set<(i)[n] : (i >= n, i mod 2 == 0)>(%i)[%n] -> f32 {
      affine.yield %sum : f32
    } else {
      affine.yield %x : f32
    }
    affine.yield %1 : f32
  }
  %2 = affine.parallel (%i, %j) = (max(%n, 1), 0) to (8, min(symbol(%n), %n + 1)) step (2, 1) reduce ("mulf") -> f32 {
    affine.yield %x : f32
  }
  return
}

// Constants, pure functions of symbols, and sizes that are symbols do not change in a loop.
// CHECK-LABEL: @symbols_inside_a_loop(
// CHECK-NEXT: affine.for %arg2 = 0 to 4 {
// CHECK-NEXT:   %c0 = arith.constant 0 : index
// CHECK-NEXT:   %0 = arith.muli %arg0, %arg0 : index
// CHECK-NEXT:   %alloc = memref.alloc(%0) : memref<?xf32>
// CHECK-NEXT:   %dim = memref.dim %alloc, %c0 : memref<?xf32>
// CHECK-NEXT:   %dim_0 = memref.dim %arg1, %c0 : memref<?xf32>
// CHECK-NEXT:   affine.for %arg3 = %dim to %dim_0 {
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @symbols_inside_a_loop(%n: index, %m: memref<?xf32>) {
  affine.for %i = 0 to 4 {
    %c0 = arith.constant 0 : index
    %square = arith.muli %n, %n : index
    %buffer = memref.alloc(%square) : memref<?xf32>
    %inner = memref.dim %buffer, %c0 : memref<?xf32>
    %outer = memref.dim %m, %c0 : memref<?xf32>
    affine.for %j = %inner to %outer {
    }
  }
  return
}
