// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @elementary(
// CHECK-NEXT: %cst = arith.constant 1.000000e+01 : f64
// CHECK-NEXT: %cst_0 = arith.constant 3.200000e+01 : f64
// CHECK-NEXT: return %cst, %cst_0 : f64, f64
func.func @elementary() -> (f64, f64) {
  %a = arith.constant 2.0 : f64
  %b = arith.constant 10.0 : f64
  %0 = math.powf %a, %b : f64
  %r = math.log2 %0 : f64
  %s = math.sqrt %0 : f64
  return %r, %s : f64, f64
}

// CHECK-LABEL: @only_formats_of_c(
// CHECK-NEXT: %cst = arith.constant 2.000000e+00 : f16
// CHECK-NEXT: %cst_0 = arith.constant 2.500000e+00 : f16
// CHECK-NEXT: %0 = math.exp %cst_0 : f16
// CHECK-NEXT: return %0, %cst : f16, f16
func.func @only_formats_of_c() -> (f16, f16) {
  %a = arith.constant 2.5 : f16
  %r = math.exp %a : f16
  %s = math.roundeven %a : f16
  return %r, %s : f16, f16
}

// CHECK-LABEL: @outside_the_domain(
// CHECK-NEXT: %cst = arith.constant -4.000000e+00 : f32
// CHECK-NEXT: %0 = math.log %cst : f32
// CHECK-NEXT: return %0 : f32
func.func @outside_the_domain() -> f32 {
  %a = arith.constant -4.0 : f32
  %r = math.log %a : f32
  return %r : f32
}

// IEEE 754 and the C library give zero, not NaN.
// CHECK-LABEL: @angle_of_zeros(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: return %cst : f32
func.func @angle_of_zeros() -> f32 {
  %a = arith.constant 0.0 : f32
  %r = math.atan2 %a, %a : f32
  return %r : f32
}

// CHECK-LABEL: @signs(
// CHECK-NEXT: %cst = arith.constant -3.000000e+00 : f32
// CHECK-NEXT: return %cst, %cst : f32, f32
func.func @signs() -> (f32, f32) {
  %a = arith.constant -2.5 : f32
  %b = arith.constant 3.0 : f32
  %r = math.round %a : f32
  %s = math.copysign %b, %a : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @classes(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %false, %true : i1, i1
func.func @classes() -> (i1, i1) {
  %a = arith.constant 0x00000001 : f32
  %r = math.isnormal %a : f32
  %s = math.isfinite %a : f32
  return %r, %s : i1, i1
}

// CHECK-LABEL: @bit_counts(
// CHECK-NEXT: %c3_i8 = arith.constant 3 : i8
// CHECK-NEXT: %c2_i8 = arith.constant 2 : i8
// CHECK-NEXT: return %c3_i8, %c2_i8 : i8, i8
func.func @bit_counts() -> (i8, i8) {
  %a = arith.constant 20 : i8
  %r = math.ctlz %a : i8
  %s = math.cttz %a : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @negative_powers(
// CHECK-NEXT: %c-3_i8 = arith.constant -3 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %0 = math.ipowi %c0_i8, %c-3_i8 : i8
// CHECK-NEXT: return %c-1_i8, %0 : i8, i8
func.func @negative_powers() -> (i8, i8) {
  %a = arith.constant -1 : i8
  %b = arith.constant -3 : i8
  %c = arith.constant 0 : i8
  %r = math.ipowi %a, %b : i8
  %s = math.ipowi %c, %b : i8
  return %r, %s : i8, i8
}
