// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

// CHECK-LABEL: @flags(
// CHECK-NEXT: %0 = arith.shli %arg0, %arg1 overflow<nsw, nuw> : i8
// CHECK-NEXT: %1 = arith.divsi %0, %arg1 exact : i8
// CHECK-NEXT: %2 = arith.shrui %1, %arg1 exact {note} : i8
// CHECK-NEXT: return %2 : i8
func.func @flags(%x: i8, %y: i8) -> i8 {
  %0 = arith.shli %x, %y overflow<nuw, nsw> : i8
  %1 = arith.divsi %0, %y exact : i8
  %r = arith.shrui %1, %y exact {note} : i8
  return %r : i8
}

// CHECK-LABEL: @fast_math(
// CHECK-NEXT: %0 = arith.remf %arg0, %arg1 fastmath<reassoc,nsz> : f32
// CHECK-NEXT: %1 = arith.cmpf true, %0, %arg1 fastmath<fast> : f32
// CHECK-NEXT: return %1 : i1
func.func @fast_math(%x: f32, %y: f32) -> i1 {
  %0 = arith.remf %x, %y fastmath<nsz,reassoc> : f32
  %r = arith.cmpf true, %0, %y fastmath<fast> : f32
  return %r : i1
}

// CHECK-LABEL: @two_results(
// CHECK-NEXT: %sum, %overflow = arith.addui_extended %arg0, %arg1 : i8, i1
// CHECK-NEXT: %low, %high = arith.mului_extended %sum, %arg1 : i8
// CHECK-NEXT: return %overflow, %high : i1, i8
func.func @two_results(%x: i8, %y: i8) -> (i1, i8) {
  %0, %r = arith.addui_extended %x, %y : i8, i1
  %1, %s = arith.mului_extended %0, %y : i8
  return %r, %s : i1, i8
}

// CHECK-LABEL: @shaped_select(
// CHECK-NEXT: %0 = arith.cmpi sle, %arg1, %arg1 : vector<[4]xi8>
// CHECK-NEXT: %1 = arith.select %0, %arg1, %arg1 : vector<[4]xi1>, vector<[4]xi8>
// CHECK-NEXT: %2 = arith.select %arg0, %1, %arg1 : vector<[4]xi8>
// CHECK-NEXT: return %2 : vector<[4]xi8>
func.func @shaped_select(%p: i1, %x: vector<[4]xi8>) -> vector<[4]xi8> {
  %0 = arith.cmpi sle, %x, %x : vector<[4]xi8>
  %1 = arith.select %0, %x, %x : vector<[4]xi1>, vector<[4]xi8>
  %r = arith.select %p, %1, %x : vector<[4]xi8>
  return %r : vector<[4]xi8>
}

// CHECK-LABEL: @conversions(
// CHECK-NEXT: %0 = arith.truncf %arg0 toward_zero fastmath<none> : f32 to f16
// CHECK-NEXT: %1 = arith.scaling_truncf %arg0, %arg1 upward : f32, f8E8M0FNU to f4E2M1FN
// CHECK-NEXT: %2 = arith.scaling_extf %1, %arg1 : f4E2M1FN, f8E8M0FNU to f32
// CHECK-NEXT: return %0, %2 : f16, f32
func.func @conversions(%x: f32, %scale: f8E8M0FNU) -> (f16, f32) {
  %r = arith.truncf %x toward_zero fastmath<none> : f32 to f16
  %0 = arith.scaling_truncf %x, %scale upward : f32, f8E8M0FNU to f4E2M1FN
  %s = arith.scaling_extf %0, %scale : f4E2M1FN, f8E8M0FNU to f32
  return %r, %s : f16, f32
}

// CHECK-LABEL: @memref_cast(
// CHECK-NEXT: %0 = arith.index_cast %arg0 : memref<?xi32> to memref<?xindex>
// CHECK-NEXT: return %0 : memref<?xindex>
func.func @memref_cast(%x: memref<?xi32>) -> memref<?xindex> {
  %r = arith.index_cast %x : memref<?xi32> to memref<?xindex>
  return %r : memref<?xindex>
}
