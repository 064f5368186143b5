// RUN: refold-opt %s --canonicalize --check-rewrites | FileCheck %s

!c = complex<f32>

// CHECK-LABEL: @parts
// CHECK-DAG: %[[TWO:.*]] = arith.constant 2.0
// CHECK-DAG: %[[NEGATED:.*]] = arith.negf %arg1
// CHECK: return %arg0, %[[TWO]], %[[NEGATED]], %arg0
func.func @parts(%z: !c, %x: f32, %y: f32) -> (!c, f32, f32, !c) {
  %re = complex.re %z : !c
  %im = complex.im %z : !c
  %again = complex.create %re, %im : !c
  %known = complex.constant [1.0 : f32, 2.0 : f32] : !c
  %two = complex.im %known : !c
  %made = complex.create %x, %y : !c
  %opposite = complex.neg %made : !c
  %negated = complex.re %opposite : !c
  %mirrored = complex.conj %z : !c
  %back = complex.conj %mirrored : !c
  return %again, %two, %negated, %back : !c, f32, f32, !c
}

// Rounding, a negative zero, an infinity and the branch cut each forbid one of these folds.
// CHECK-LABEL: @inexact
// CHECK: complex.sub
// CHECK: complex.add
// CHECK: complex.add
// CHECK: complex.mul
// CHECK: complex.exp
// CHECK: complex.log
func.func @inexact(%z: !c, %w: !c) -> (!c, !c, !c, !c) {
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : !c
  %one = complex.constant [1.0 : f32, 0.0 : f32] : !c
  %less = complex.sub %z, %w : !c
  %0 = complex.add %less, %w : !c
  %1 = complex.add %z, %zero : !c
  %2 = complex.mul %z, %one : !c
  %power = complex.exp %z fastmath<fast> : !c
  %3 = complex.log %power fastmath<fast> : !c
  return %0, %1, %2, %3 : !c, !c, !c, !c
}

// CHECK-LABEL: @exact
// CHECK-NEXT: return %arg0, %arg0, %arg0
func.func @exact(%z: !c) -> (!c, !c, !c) {
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : !c
  %one = complex.constant [1.0 : f32, 0.0 : f32] : !c
  %0 = complex.sub %z, %zero : !c
  %1 = complex.mul %z, %one fastmath<nnan,ninf,nsz> : !c
  %bits = complex.bitcast %z : !c to i64
  %2 = complex.bitcast %bits : i64 to !c
  return %0, %1, %2 : !c, !c, !c
}
