// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @neutral_operands(
// CHECK-NEXT: return %arg0 : f32
func.func @neutral_operands(%x: f32) -> f32 {
  %a = arith.constant -0.0 : f32
  %b = arith.constant 0.0 : f32
  %c = arith.constant 1.0 : f32
  %0 = arith.addf %x, %a : f32
  %1 = arith.subf %0, %b : f32
  %2 = arith.mulf %1, %c : f32
  %r = arith.divf %2, %c : f32
  return %r : f32
}

// CHECK-LABEL: @positive_zero_is_not_neutral(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: %0 = arith.addf %arg0, %cst : f32
// CHECK-NEXT: return %0 : f32
func.func @positive_zero_is_not_neutral(%x: f32) -> f32 {
  %b = arith.constant 0.0 : f32
  %r = arith.addf %x, %b : f32
  return %r : f32
}

// CHECK-LABEL: @times_zero_needs_flags(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst fastmath<nnan> : f32
// CHECK-NEXT: return %cst, %0 : f32, f32
func.func @times_zero_needs_flags(%x: f32) -> (f32, f32) {
  %b = arith.constant 0.0 : f32
  %r = arith.mulf %x, %b fastmath<nnan,nsz> : f32
  %s = arith.mulf %x, %b fastmath<nnan> : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @signs_cancel(
// CHECK-NEXT: %0 = arith.divf %arg0, %arg1 : f32
// CHECK-NEXT: return %0, %arg0 : f32, f32
func.func @signs_cancel(%x: f32, %y: f32) -> (f32, f32) {
  %0 = arith.negf %x : f32
  %1 = arith.negf %y : f32
  %r = arith.divf %0, %1 : f32
  %s = arith.negf %0 : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @extremum_with_infinity(
// CHECK-NEXT: %cst = arith.constant 0x7F800000 : f32
// CHECK-NEXT: %0 = arith.minnumf %arg0, %cst : f32
// CHECK-NEXT: return %arg0, %0 : f32, f32
func.func @extremum_with_infinity(%x: f32) -> (f32, f32) {
  %c = arith.constant 0x7F800000 : f32
  %r = arith.minimumf %x, %c : f32
  %s = arith.minnumf %x, %c : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @extremum_with_nan(
// CHECK-NEXT: return %arg0 : f32
func.func @extremum_with_nan(%x: f32) -> f32 {
  %c = arith.constant 0x7FC00000 : f32
  %0 = arith.maxnumf %x, %c : f32
  %r = arith.maximumf %0, %0 : f32
  return %r : f32
}

// CHECK-LABEL: @divide_by_negative_zero(
// CHECK-NEXT: %cst = arith.constant 0x7F800000 : f32
// CHECK-NEXT: return %cst : f32
func.func @divide_by_negative_zero() -> f32 {
  %a = arith.constant -2.0 : f32
  %b = arith.constant -0.0 : f32
  %r = arith.divf %a, %b : f32
  return %r : f32
}
