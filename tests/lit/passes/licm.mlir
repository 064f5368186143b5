// RUN: refold-opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @each_op_leaves_the_loops_that_it_can(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg0 : index
// CHECK-NEXT: %1 = arith.muli %0, %arg0 : index
// CHECK-NEXT: scf.for %arg2 = %arg0 to %arg0 step %arg0 {
// CHECK-NEXT: %2 = arith.addi %1, %arg2 : index
// CHECK-NEXT: affine.for %arg3 = 0 to 4 {
// CHECK-NEXT: %3 = arith.addi %2, %arg3 : index
// CHECK-NEXT: %4 = memref.load %arg1[%arg0] : memref<?xindex>
// CHECK-NEXT: memref.store %4, %arg1[%3] : memref<?xindex>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @each_op_leaves_the_loops_that_it_can(%n: index, %m: memref<?xindex>) {
  scf.for %i = %n to %n step %n {
    affine.for %j = 0 to 4 {
      %square = arith.muli %n, %n : index
      %cube = arith.muli %square, %n : index
      %row = arith.addi %cube, %i : index
      %cell = arith.addi %row, %j : index
      %loaded = memref.load %m[%n] : memref<?xindex>
      memref.store %loaded, %m[%cell] : memref<?xindex>
    }
  }
  return
}

// CHECK-LABEL: @only_what_cannot_trap(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c7_i32 = arith.constant 7 : i32
// CHECK-NEXT: %c-1_i32 = arith.constant -1 : i32
// CHECK-NEXT: %0 = arith.divsi %arg1, %c7_i32 : i32
// CHECK-NEXT: %1 = arith.divui %arg1, %c-1_i32 : i32
// CHECK-NEXT: %dim = tensor.dim %arg3, %c0 : tensor<?xi8>
// CHECK-NEXT: scf.for %arg4 = %arg0 to %arg0 step %arg0 {
// CHECK-NEXT: %2 = arith.divsi %arg1, %arg2 : i32
// CHECK-NEXT: %3 = arith.divsi %arg1, %c-1_i32 : i32
// CHECK-NEXT: %dim_0 = tensor.dim %arg3, %arg0 : tensor<?xi8>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @only_what_cannot_trap(%n: index, %x: i32, %y: i32, %t: tensor<?xi8>) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : i32
  %minus_one = arith.constant -1 : i32
  scf.for %i = %n to %n step %n {
    %0 = arith.divsi %x, %y : i32
    %1 = arith.divsi %x, %minus_one : i32
    %2 = arith.divsi %x, %c7 : i32
    %3 = arith.divui %x, %minus_one : i32
    %4 = tensor.dim %t, %n : tensor<?xi8>
    %5 = tensor.dim %t, %c0 : tensor<?xi8>
  }
  return
}

// CHECK-LABEL: @ops_with_regions(
// CHECK-NEXT: %0 = scf.if %arg0 -> (i32) {
// CHECK-NEXT: %3 = arith.addi %arg1, %arg2 : i32
// CHECK-NEXT: scf.yield %3 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: %1 = arith.muli %arg1, %arg2 : i32
// CHECK-NEXT: %2 = scf.while (%arg3 = %arg1) : (i32) -> i32 {
// CHECK-NEXT: %3 = scf.if %arg0 -> (i32) {
// CHECK-NEXT: %4 = arith.divui %arg1, %arg2 : i32
// CHECK-NEXT: scf.yield %4 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: scf.condition(%arg0) %0 : i32
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg3: i32):
// CHECK-NEXT: %3 = scf.if %arg0 -> (i32) {
// CHECK-NEXT: scf.yield %arg3 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: scf.yield %3 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @ops_with_regions(%c: i1, %x: i32, %y: i32) {
  %last = scf.while (%a = %x) : (i32) -> i32 {
    %invariant = scf.if %c -> i32 {
      %sum = arith.addi %x, %y : i32
      scf.yield %sum : i32
    } else {
      scf.yield %x : i32
    }
    %traps = scf.if %c -> i32 {
      %quotient = arith.divui %x, %y : i32
      scf.yield %quotient : i32
    } else {
      scf.yield %x : i32
    }
    scf.condition(%c) %invariant : i32
  } do {
  ^bb0(%b: i32):
    %varies = scf.if %c -> i32 {
      scf.yield %b : i32
    } else {
      scf.yield %x : i32
    }
    %product = arith.muli %x, %y : i32
    scf.yield %varies : i32
  }
  return
}
