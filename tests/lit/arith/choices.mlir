// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constant_goes_right(
// CHECK-NEXT: %c5_i8 = arith.constant 5 : i8
// CHECK-NEXT: %0 = arith.cmpi sgt, %arg0, %c5_i8 : i8
// CHECK-NEXT: return %0 : i1
func.func @constant_goes_right(%x: i8) -> i1 {
  %c = arith.constant 5 : i8
  %r = arith.cmpi slt, %c, %x : i8
  return %r : i1
}

// CHECK-LABEL: @compare_with_itself(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: return %true, %false : i1, i1
func.func @compare_with_itself(%x: i8) -> (i1, i1) {
  %r = arith.cmpi uge, %x, %x : i8
  %s = arith.cmpi sgt, %x, %x : i8
  return %r, %s : i1, i1
}

// CHECK-LABEL: @negated_comparison(
// CHECK-NEXT: %0 = arith.cmpi ugt, %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i1
func.func @negated_comparison(%x: i8, %y: i8) -> i1 {
  %c = arith.constant true
  %0 = arith.cmpi ule, %x, %y : i8
  %r = arith.xori %0, %c : i1
  return %r : i1
}

// CHECK-LABEL: @boolean_is_true(
// CHECK-NEXT: return %arg0 : i1
func.func @boolean_is_true(%p: i1) -> i1 {
  %c = arith.constant 0 : i8
  %0 = arith.extsi %p : i1 to i8
  %r = arith.cmpi ne, %0, %c : i8
  return %r : i1
}

// CHECK-LABEL: @compare_before_extension(
// CHECK-NEXT: %0 = arith.cmpi eq, %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i1
func.func @compare_before_extension(%x: i8, %y: i8) -> i1 {
  %0 = arith.extui %x : i8 to i32
  %1 = arith.extui %y : i8 to i32
  %r = arith.cmpi eq, %0, %1 : i32
  return %r : i1
}

// CHECK-LABEL: @compare_with_nan(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: return %true, %false : i1, i1
func.func @compare_with_nan(%x: f32) -> (i1, i1) {
  %c = arith.constant 0x7FC00000 : f32
  %r = arith.cmpf ult, %x, %c : f32
  %s = arith.cmpf olt, %c, %x : f32
  return %r, %s : i1, i1
}

// CHECK-LABEL: @compare_before_conversion(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c-2_i8 = arith.constant -2 : i8
// CHECK-NEXT: %0 = arith.cmpi sge, %arg0, %c-2_i8 : i8
// CHECK-NEXT: return %0, %true : i1, i1
func.func @compare_before_conversion(%x: i8) -> (i1, i1) {
  %a = arith.constant -2.5 : f32
  %b = arith.constant 300.0 : f32
  %0 = arith.sitofp %x : i8 to f32
  %r = arith.cmpf ogt, %0, %a : f32
  %s = arith.cmpf olt, %0, %b : f32
  return %r, %s : i1, i1
}

// CHECK-LABEL: @inexact_conversion_stays(
// CHECK-NEXT: %cst = arith.constant 0x4B800000 : f32
// CHECK-NEXT: %0 = arith.uitofp %arg0 : i32 to f32
// CHECK-NEXT: %1 = arith.cmpf oeq, %0, %cst : f32
// CHECK-NEXT: return %1 : i1
func.func @inexact_conversion_stays(%x: i32) -> i1 {
  %a = arith.constant 16777216.0 : f32
  %0 = arith.uitofp %x : i32 to f32
  %r = arith.cmpf oeq, %0, %a : f32
  return %r : i1
}

// CHECK-LABEL: @select_decided(
// CHECK-NEXT: return %arg2, %arg1 : i8, i8
func.func @select_decided(%p: i1, %x: i8, %y: i8) -> (i8, i8) {
  %c = arith.constant false
  %r = arith.select %c, %x, %y : i8
  %s = arith.select %p, %x, %x : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @select_poison(
// CHECK-NEXT: return %arg2 : i8
func.func @select_poison(%p: i1, %x: i8, %y: i8) -> i8 {
  %c = ub.poison : i8
  %r = arith.select %p, %c, %y : i8
  return %r : i8
}

// CHECK-LABEL: @select_between_compared(
// CHECK-NEXT: return %arg1 : i8
func.func @select_between_compared(%x: i8, %y: i8) -> i8 {
  %p = arith.cmpi eq, %y, %x : i8
  %r = arith.select %p, %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @select_twice(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2 : i8
// CHECK-NEXT: return %0 : i8
func.func @select_twice(%p: i1, %x: i8, %y: i8, %z: i8) -> i8 {
  %0 = arith.select %p, %x, %z : i8
  %r = arith.select %p, %0, %y : i8
  return %r : i8
}

// CHECK-LABEL: @select_by_negation(
// CHECK-NEXT: %0 = arith.select %arg0, %arg2, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @select_by_negation(%p: i1, %x: i8, %y: i8) -> i8 {
  %c = arith.constant true
  %0 = arith.xori %p, %c : i1
  %r = arith.select %0, %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @select_booleans(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %0 = arith.xori %arg0, %true : i1
// CHECK-NEXT: return %arg0, %0 : i1, i1
func.func @select_booleans(%p: i1) -> (i1, i1) {
  %a = arith.constant true
  %b = arith.constant false
  %r = arith.select %p, %a, %b : i1
  %s = arith.select %p, %b, %a : i1
  return %r, %s : i1, i1
}

// CHECK-LABEL: @select_zero_or_one(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %0 = arith.extui %arg0 : i1 to i8
// CHECK-NEXT: %1 = arith.xori %arg0, %true : i1
// CHECK-NEXT: %2 = arith.extui %1 : i1 to i8
// CHECK-NEXT: return %0, %2 : i8, i8
func.func @select_zero_or_one(%p: i1) -> (i8, i8) {
  %a = arith.constant 1 : i8
  %b = arith.constant 0 : i8
  %r = arith.select %p, %a, %b : i8
  %s = arith.select %p, %b, %a : i8
  return %r, %s : i8, i8
}
