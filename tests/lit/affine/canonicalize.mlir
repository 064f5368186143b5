// RUN: refold-opt %s --canonicalize --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @rounding(
// CHECK-NEXT: %c-4 = arith.constant -4 : index
// CHECK-NEXT: %c-3 = arith.constant -3 : index
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %0 = ub.poison : index
// CHECK-NEXT: %c-14 = arith.constant -14 : index
// CHECK-NEXT: return %c-4, %c-3, %c3, %0, %c-14 : index, index, index, index, index
func.func @rounding() -> (index, index, index, index, index) {
  %n = arith.constant -7 : index
  %zero = arith.constant 0 : index
  %0 = affine.apply affine_map<(i) -> (i floordiv 2)>(%n)
  %1 = affine.apply affine_map<(i) -> (i ceildiv 2)>(%n)
  %2 = affine.apply affine_map<(i) -> (i mod 5)>(%n)
  %3 = affine.apply affine_map<(i)[d] -> (i floordiv d)>(%n)[%zero]
  %4 = affine.min affine_map<(i) -> (i, i * 2, 0)>(%n)
  return %0, %1, %2, %3, %4 : index, index, index, index, index
}

// CHECK-LABEL: @composition(
// CHECK-NEXT: affine.for %arg3 = 0 to %arg0 {
// CHECK-NEXT:   affine.store %arg2, %arg1[%arg3 * 2 + symbol(%arg0) * 3] : memref<16xf32>
// CHECK-NEXT:   affine.prefetch %arg1[%arg3 + symbol(%arg0)], read, locality<0>, data : memref<16xf32>
// CHECK-NEXT:   affine.parallel (%arg4) = (%arg3 + symbol(%arg0)) to (%arg3 * 2 + symbol(%arg0) * 3) {
// CHECK-NEXT:     affine.if affine_set<(d0, d1)[s0] : (-d0 + d1 * 2 + s0 * 3 >= 0)>(%arg4, %arg3)[%arg0] {
// CHECK-NEXT:       "use.it"() : () -> ()
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @composition(%n: index, %m: memref<16xf32>, %x: f32) {
  %view = memref.cast %m : memref<16xf32> to memref<?xf32>
  affine.for %i = 0 to %n {
    %0 = affine.apply affine_map<(i, n) -> (i + n)>(%i, %n)
    %1 = affine.apply affine_map<(a, b, unused) -> (a * 3 - b)>(%0, %i, %i)
    affine.store %x, %view[%1] : memref<?xf32>
    affine.prefetch %view[%0], read, locality<0>, data : memref<?xf32>
    affine.parallel (%j) = (%0) to (%1) {
      affine.if affine_set<(a, j) : (a - j >= 0)>(%1, %j) {
        "use.it"() : () -> ()
      } else {
      }
    }
  }
  return
}

// CHECK-LABEL: @ranges_of_counters(
// CHECK-NEXT: affine.for %arg2 = 0 to 64 step 8 {
// CHECK-NEXT:   affine.for %arg3 = 0 to 8 {
// CHECK-NEXT:     affine.store %arg1, %arg0[%arg2 floordiv 8, %arg3, %arg3 ceildiv 9] : memref<?x?x?xf32>
// CHECK-NEXT:     affine.store %arg1, %arg0[0, %arg3, 0] : memref<?x?x?xf32>
// CHECK-NEXT:     affine.for %arg4 = affine_map<(d0) -> (d0)>(%arg3) to affine_map<(d0) -> (d0 + 8)>(%arg2) {
// CHECK-NEXT:       "use.it"(%arg4) : (index) -> ()
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @ranges_of_counters(%m: memref<?x?x?xf32>, %x: f32) {
  affine.for %tile = 0 to 64 step 8 {
    affine.for %i = 0 to 8 {
      affine.store %x, %m[(%tile + %i) floordiv 8, (%tile + %i) mod 8, %i ceildiv 9] : memref<?x?x?xf32>
      affine.store %x, %m[%i floordiv 8, %i mod 8, %tile mod 4] : memref<?x?x?xf32>
      affine.for %j = max affine_map<(i) -> (i, -1)>(%i) to min affine_map<(t) -> (t + 8, 64)>(%tile) {
        "use.it"(%j) : (index) -> ()
      }
    }
  }
  return
}

// CHECK-LABEL: @extrema(
// CHECK-NEXT: %0 = affine.min affine_map<()[s0] -> (16, s0 * 2)>()[%arg0]
// CHECK-NEXT: %1 = affine.min affine_map<()[s0, s1] -> (16, s1 * 2, s0)>()[%arg1, %arg0]
// CHECK-NEXT: %2 = affine.max affine_map<()[s0, s1] -> (s1, s0)>()[%0, %arg1]
// CHECK-NEXT: %3 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg0]
// CHECK-NEXT: return %1, %2, %3 : index, index, index
func.func @extrema(%a: index, %b: index) -> (index, index, index) {
  %inner = affine.min affine_map<()[a] -> (a * 2, 16)>()[%a]
  %0 = affine.min affine_map<()[x, b] -> (b, x, b)>()[%inner, %b]
  %1 = affine.max affine_map<()[x, b] -> (x, b)>()[%inner, %b]
  %2 = affine.max affine_map<(a) -> (a + 1)>(%a)
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: @loops_with_known_results(
// CHECK-NEXT: %0:2 = affine.for %arg3 = 0 to 5 step 4 iter_args(%arg4 = %arg0, %arg5 = %arg1) -> (i32, i32) {
// CHECK-NEXT:   affine.yield %arg5, %arg4 : i32, i32
// CHECK-NEXT: }
// CHECK-NEXT: %1 = affine.for %arg3 = 0 to %arg2 iter_args(%arg4 = %arg0) -> (i32) {
// CHECK-NEXT:   affine.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return %arg0, %arg1, %0#0, %0#1, %1 : i32, i32, i32, i32, i32
func.func @loops_with_known_results(%a: i32, %b: i32, %n: index) -> (i32, i32, i32, i32, i32) {
  %c3 = arith.constant 3 : index
  %never = affine.for %i = %c3 to 3 iter_args(%x = %a) -> i32 {
    %y = "make.it"() : () -> i32
    affine.yield %y : i32
  }
  %once:2 = affine.for %i = 0 to 4 step 4 iter_args(%x = %a, %y = %b) -> (i32, i32) {
    affine.yield %y, %x : i32, i32
  }
  %twice:2 = affine.for %i = 0 to 5 step 4 iter_args(%x = %a, %y = %b) -> (i32, i32) {
    affine.yield %y, %x : i32, i32
  }
  %maybe = affine.for %i = 0 to %n iter_args(%x = %a) -> i32 {
    affine.yield %b : i32
  }
  return %never, %once#0, %twice#0, %twice#1, %maybe : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @decided_conditions(
// CHECK-NEXT: return %arg0 : i32
func.func @decided_conditions(%a: i32, %b: i32) -> i32 {
  %c2 = arith.constant 2 : index
  affine.if affine_set<() : (1 == 0)>() {
    "use.it"() : () -> ()
  }
  %0 = affine.if affine_set<(i) : (i - 2 == 0)>(%c2) -> i32 {
    affine.yield %a : i32
  } else {
    affine.yield %b : i32
  }
  return %0 : i32
}

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>

// CHECK-LABEL: @constant_global(
// CHECK-NEXT: %c3_i32 = arith.constant 3 : i32
// CHECK-NEXT: return %c3_i32 : i32
func.func @constant_global() -> i32 {
  %table = memref.get_global @table : memref<2x2xi32>
  %0 = affine.load %table[1, 0] : memref<2x2xi32>
  return %0 : i32
}

// CHECK-LABEL: @constant_digits(
// CHECK-NEXT: %c-3 = arith.constant -3 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c-67 = arith.constant -67 : index
// CHECK-NEXT: return %c-3, %c2, %c-67 : index, index, index
func.func @constant_digits() -> (index, index, index) {
  %n = arith.constant -7 : index
  %c3 = arith.constant 3 : index
  %0:2 = affine.delinearize_index %n into (%c3) : index, index
  %1 = affine.linearize_index [%n, %c3] by (10) : index
  return %0#0, %0#1, %1 : index, index, index
}

// CHECK-LABEL: @trivial_digits(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg0 into (6) : index, index
// CHECK-NEXT: %1 = affine.linearize_index disjoint [%arg0, %arg0] by (5, 7) : index
// CHECK-NEXT: %2 = affine.linearize_index [%arg0, %arg1] by (6, 7) : index
// CHECK-NEXT: return %c0, %0#1, %1, %2 : index, index, index, index
func.func @trivial_digits(%a: index, %b: index) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %0:3 = affine.delinearize_index %a into (1, 6) : index, index, index
  %1 = affine.linearize_index disjoint [%a, %b, %a] by (5, 1, 7) : index
  %2 = affine.linearize_index [%c0, %a, %b] by (5, 6, 7) : index
  return %0#1, %0#2, %1, %2 : index, index, index, index
}

// CHECK-LABEL: @split_after_join(
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg1 into (2, 3) : index, index
// CHECK-NEXT: return %arg0, %0#0, %0#1, %arg2 : index, index, index, index
func.func @split_after_join(%a: index, %b: index, %c: index) -> (index, index, index, index) {
  %joined = affine.linearize_index disjoint [%a, %b, %c] by (5, 6, 7) : index
  %0:4 = affine.delinearize_index %joined into (5, 2, 3, 7) : index, index, index, index
  return %0#0, %0#1, %0#2, %0#3 : index, index, index, index
}

// CHECK-LABEL: @join_after_split(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 7)>()[%arg1]
// CHECK-NEXT: %1:2 = affine.delinearize_index %arg0 into (5, %0) : index, index
// CHECK-NEXT: %2:2 = affine.delinearize_index %1#1 into (%arg1, 7) : index, index
// CHECK-NEXT: %3 = affine.linearize_index [%arg1, %1#1] by (%0) : index
// CHECK-NEXT: %4 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg1]
// CHECK-NEXT: return %2#1, %3, %4 : index, index, index
func.func @join_after_split(%a: index, %b: index) -> (index, index, index) {
  %0:3 = affine.delinearize_index %a into (5, %b, 7) : index, index, index
  %1 = affine.linearize_index [%b, %0#1, %0#2] by (%b, 7) : index
  %2:2 = affine.delinearize_index %b into (6) : index, index
  %3 = affine.apply affine_map<()[high, low] -> (low + high * 6 + 1)>()[%2#0, %2#1]
  return %0#2, %1, %3 : index, index, index
}

// CHECK-LABEL: @minimum_of_a_symbol(
// CHECK-NEXT: return %arg1 : index
func.func @minimum_of_a_symbol(%unused: index, %n: index) -> index {
  %0 = affine.min affine_map<(i)[n] -> (n)>(%unused)[%n]
  return %0 : index
}

// CHECK-LABEL: @negative_quotient(
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: return %c4 : index
func.func @negative_quotient(%n: index) -> index {
  %0 = affine.apply affine_map<(i) -> (((i - (i + 3)) floordiv 5) mod 5)>(%n)
  return %0 : index
}

// CHECK-LABEL: @rejoined_under_a_later_bound(
// CHECK-NEXT: return %arg0 : index
func.func @rejoined_under_a_later_bound(%n: index) -> index {
  %0:2 = affine.delinearize_index %n into (4) : index, index
  %bound = arith.muli %n, %n : index
  %1 = affine.linearize_index [%0#0, %0#1] by (%bound, 4) : index
  return %1 : index
}
