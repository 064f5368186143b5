// RUN: refold-opt %s --lower-affine --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @expressions(
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %0 = arith.muli %arg0, %c3 overflow<nsw> : index
// CHECK-NEXT: %1 = arith.addi %0, %arg1 : index
// CHECK-NEXT: %c5 = arith.constant 5 : index
// CHECK-NEXT: %2 = arith.remsi %1, %c5 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %3 = arith.cmpi slt, %2, %c0 : index
// CHECK-NEXT: %4 = arith.addi %2, %c5 : index
// CHECK-NEXT: %5 = arith.select %3, %4, %2 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %6 = arith.cmpi slt, %arg0, %c0_0 : index
// CHECK-NEXT: %7 = arith.subi %c-1, %arg0 : index
// CHECK-NEXT: %8 = arith.select %6, %7, %arg0 : index
// CHECK-NEXT: %9 = arith.divsi %8, %c2 : index
// CHECK-NEXT: %10 = arith.subi %c-1, %9 : index
// CHECK-NEXT: %11 = arith.select %6, %10, %9 : index
// CHECK-NEXT: %c3_1 = arith.constant 3 : index
// CHECK-NEXT: %c0_2 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %12 = arith.cmpi sle, %arg0, %c0_2 : index
// CHECK-NEXT: %13 = arith.subi %c0_2, %arg0 : index
// CHECK-NEXT: %14 = arith.subi %arg0, %c1 : index
// CHECK-NEXT: %15 = arith.select %12, %13, %14 : index
// CHECK-NEXT: %16 = arith.divsi %15, %c3_1 : index
// CHECK-NEXT: %17 = arith.subi %c0_2, %16 : index
// CHECK-NEXT: %18 = arith.addi %16, %c1 : index
// CHECK-NEXT: %19 = arith.select %12, %17, %18 : index
// CHECK-NEXT: %20 = arith.maxsi %11, %19 : index
// CHECK-NEXT: return %5, %20 : index, index
func.func @expressions(%a: index, %b: index) -> (index, index) {
  %0 = affine.apply affine_map<(a)[b] -> ((a * 3 + b) mod 5)>(%a)[%b]
  %1 = affine.max affine_map<(a) -> (a floordiv 2, a ceildiv 3)>(%a)
  return %0, %1 : index, index
}

// CHECK-LABEL: @digits(
// CHECK-NEXT: %c5 = arith.constant 5 : index
// CHECK-NEXT: %c5_0 = arith.constant 5 : index
// CHECK-NEXT: %0 = arith.muli %arg1, %c5_0 overflow<nsw, nuw> : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %1 = arith.floordivsi %arg0, %0 : index
// CHECK-NEXT: %2 = arith.remsi %arg0, %0 : index
// CHECK-NEXT: %3 = arith.cmpi slt, %2, %c0 : index
// CHECK-NEXT: %4 = arith.addi %2, %0 overflow<nsw> : index
// CHECK-NEXT: %5 = arith.select %3, %4, %2 : index
// CHECK-NEXT: %6 = arith.divsi %5, %c5 : index
// CHECK-NEXT: %7 = arith.remsi %arg0, %c5 : index
// CHECK-NEXT: %8 = arith.cmpi slt, %7, %c0 : index
// CHECK-NEXT: %9 = arith.addi %7, %c5 overflow<nsw> : index
// CHECK-NEXT: %10 = arith.select %8, %9, %7 : index
// CHECK-NEXT: %c0_1 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: scf.for %arg2 = %c0_1 to %c4 step %c1 {
// CHECK-NEXT:   %c7 = arith.constant 7 : index
// CHECK-NEXT:   %c42 = arith.constant 42 : index
// CHECK-NEXT:   %11 = arith.muli %arg2, %c42 overflow<nsw> : index
// CHECK-NEXT:   %12 = arith.muli %6, %c7 overflow<nsw> : index
// CHECK-NEXT:   %13 = arith.addi %12, %arg1 overflow<nsw> : index
// CHECK-NEXT:   %14 = arith.addi %13, %11 overflow<nsw> : index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @digits(%a: index, %b: index) {
  %0:3 = affine.delinearize_index %a into (%b, 5) : index, index, index
  affine.for %i = 0 to 4 {
    %1 = affine.linearize_index [%i, %0#1, %b] by (4, 6, 7) : index
  }
  return
}

// CHECK-LABEL: @accesses(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = arith.addi %arg2, %c1 : index
// CHECK-NEXT: %1 = memref.load %arg0[%0] : memref<?xf32>
// CHECK-NEXT: memref.store %1, %arg0[%arg2] : memref<?xf32>
// CHECK-NEXT: %2 = vector.load %arg0[%arg2] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: vector.store %2, %arg0[%c0] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: memref.prefetch %arg0[%arg2], read, locality<2>, data : memref<?xf32>
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: memref.dma_start %arg0[%arg2], %arg0[%c0_0], %arg2, %arg1[] : memref<?xf32>, memref<?xf32>, memref<i32>
// CHECK-NEXT: memref.dma_wait %arg1[], %arg2 : memref<i32>
// CHECK-NEXT: return
func.func @accesses(%m: memref<?xf32>, %tag: memref<i32>, %a: index) {
  %0 = affine.load %m[%a + 1] : memref<?xf32>
  affine.store %0, %m[%a] : memref<?xf32>
  %1 = affine.vector_load %m[%a] : memref<?xf32>, vector<4xf32>
  affine.vector_store %1, %m[0] : memref<?xf32>, vector<4xf32>
  affine.prefetch %m[%a], read, locality<2>, data : memref<?xf32>
  affine.dma_start %m[%a], %m[0], %tag[], %a : memref<?xf32>, memref<?xf32>, memref<i32>
  affine.dma_wait %tag[], %a : memref<i32>
  return
}

// A bound is composed with the op that feeds it, though that op comes first.
// CHECK-LABEL: @control(
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %0 = arith.addi %arg0, %c-1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c9 = arith.constant 9 : index
// CHECK-NEXT: %1 = arith.minsi %arg0, %c9 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %2 = scf.for %arg2 = %c0 to %1 step %c2 iter_args(%arg3 = %arg1) -> (f32) {
// CHECK-NEXT:   %c0_0 = arith.constant 0 : index
// CHECK-NEXT:   %c-2 = arith.constant -2 : index
// CHECK-NEXT:   %3 = arith.addi %arg2, %c-2 : index
// CHECK-NEXT:   %4 = arith.cmpi sge, %3, %c0_0 : index
// CHECK-NEXT:   %c-1_1 = arith.constant -1 : index
// CHECK-NEXT:   %5 = arith.muli %arg0, %c-1_1 overflow<nsw> : index
// CHECK-NEXT:   %6 = arith.addi %arg2, %5 : index
// CHECK-NEXT:   %7 = arith.cmpi eq, %6, %c0_0 : index
// CHECK-NEXT:   %8 = arith.andi %4, %7 : i1
// CHECK-NEXT:   scf.if %8 {
// CHECK-NEXT:     "use.it"() : () -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.yield %arg1 : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %2 : f32
func.func @control(%n: index, %x: f32) -> f32 {
  %last = affine.apply affine_map<()[n] -> (n - 1)>()[%n]
  %0 = affine.for %i = 0 to min affine_map<()[n] -> (n + 1, 9)>()[%last] step 2 iter_args(%y = %x) -> f32 {
    affine.if affine_set<(i)[n] : (i >= 2, i == n)>(%i)[%n] {
      "use.it"() : () -> ()
    }
    affine.yield %x : f32
  }
  return %0 : f32
}

// CHECK-LABEL: @reductions(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = arith.maxsi %arg0, %c0 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %cst = arith.constant 0xFF800000 : f32
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %1:2 = scf.parallel (%arg3) = (%0) to (%c8) step (%c2) init (%cst, %c-1_i8) -> (f32, i8) {
// CHECK-NEXT:   scf.reduce(%arg1, %arg2 : f32, i8) {
// CHECK-NEXT:   ^bb0(%arg4: f32, %arg5: f32):
// CHECK-NEXT:     %2 = arith.maximumf %arg4, %arg5 : f32
// CHECK-NEXT:     scf.reduce.return %2 : f32
// CHECK-NEXT:   }, {
// CHECK-NEXT:   ^bb0(%arg4: i8, %arg5: i8):
// CHECK-NEXT:     %2 = arith.andi %arg4, %arg5 : i8
// CHECK-NEXT:     scf.reduce.return %2 : i8
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @reductions(%n: index, %x: f32, %k: i8) {
  %0:2 = affine.parallel (%i) = (max(%n, 0)) to (8) step (2) reduce ("maximumf", "andi") -> (f32, i8) {
    affine.yield %x, %k : f32, i8
  }
  return
}
