// RUN: refold-opt %s --arith-expand | FileCheck %s

// CHECK-LABEL: @ceildivui(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.cmpi eq, %arg0, %c0_i8 : i8
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %1 = arith.subi %arg0, %c1_i8 : i8
// CHECK-NEXT: %2 = arith.divui %1, %arg1 : i8
// CHECK-NEXT: %3 = arith.addi %2, %c1_i8 : i8
// CHECK-NEXT: %4 = arith.select %0, %c0_i8, %3 : i8
// CHECK-NEXT: return %4 : i8
func.func @ceildivui(%x: i8, %y: i8) -> i8 {
  %r = arith.ceildivui %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @ceildivsi(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = arith.divsi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.muli %0, %arg1 : i8
// CHECK-NEXT: %2 = arith.cmpi ne, %arg0, %1 : i8
// CHECK-NEXT: %3 = arith.cmpi slt, %arg0, %c0_i8 : i8
// CHECK-NEXT: %4 = arith.cmpi slt, %arg1, %c0_i8 : i8
// CHECK-NEXT: %5 = arith.cmpi eq, %3, %4 : i1
// CHECK-NEXT: %6 = arith.andi %2, %5 : i1
// CHECK-NEXT: %7 = arith.addi %0, %c1_i8 : i8
// CHECK-NEXT: %8 = arith.select %6, %7, %0 : i8
// CHECK-NEXT: return %8 : i8
func.func @ceildivsi(%x: i8, %y: i8) -> i8 {
  %r = arith.ceildivsi %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @floordivsi(
// CHECK-NEXT: %0 = arith.divsi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.muli %0, %arg1 : i8
// CHECK-NEXT: %2 = arith.cmpi ne, %arg0, %1 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %3 = arith.cmpi slt, %arg0, %c0_i8 : i8
// CHECK-NEXT: %4 = arith.cmpi slt, %arg1, %c0_i8 : i8
// CHECK-NEXT: %5 = arith.cmpi ne, %3, %4 : i1
// CHECK-NEXT: %6 = arith.andi %2, %5 : i1
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %7 = arith.addi %0, %c-1_i8 : i8
// CHECK-NEXT: %8 = arith.select %6, %7, %0 : i8
// CHECK-NEXT: return %8 : i8
func.func @floordivsi(%x: i8, %y: i8) -> i8 {
  %r = arith.floordivsi %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @minsi(
// CHECK-NEXT: %0 = arith.cmpi slt, %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : i8
// CHECK-NEXT: return %1 : i8
func.func @minsi(%x: i8, %y: i8) -> i8 {
  %r = arith.minsi %x, %y : i8
  return %r : i8
}

// CHECK-LABEL: @maxnumf(
// CHECK-NEXT: %0 = arith.cmpf ugt, %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.cmpf uno, %arg0, %arg0 : f32
// CHECK-NEXT: %3 = arith.select %2, %arg1, %1 : f32
// CHECK-NEXT: return %3 : f32
func.func @maxnumf(%x: f32, %y: f32) -> f32 {
  %r = arith.maxnumf %x, %y : f32
  return %r : f32
}

// CHECK-LABEL: @minimumf_without_signed_zeros(
// CHECK-NEXT: %0 = arith.cmpf ult, %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.cmpf uno, %arg1, %arg1 : f32
// CHECK-NEXT: %3 = arith.select %2, %arg1, %1 : f32
// CHECK-NEXT: return %3 : f32
func.func @minimumf_without_signed_zeros(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %x, %y fastmath<nsz> : f32
  return %r : f32
}

// CHECK-LABEL: @scaling(
// CHECK-NEXT: %0 = arith.truncf %arg1 : f16 to f8E8M0FNU
// CHECK-NEXT: %1 = arith.extf %0 : f8E8M0FNU to f32
// CHECK-NEXT: %2 = arith.extf %arg0 : f4E2M1FN to f32
// CHECK-NEXT: %3 = arith.mulf %2, %1 : f32
// CHECK-NEXT: return %3 : f32
func.func @scaling(%x: f4E2M1FN, %y: f16) -> f32 {
  %r = arith.scaling_extf %x, %y : f4E2M1FN, f16 to f32
  return %r : f32
}
