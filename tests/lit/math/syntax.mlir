// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

// CHECK-LABEL: @several_operands(
// CHECK-NEXT: %0 = math.fma %arg0, %arg1, %arg0 fastmath<contract> : f32
// CHECK-NEXT: %1 = math.clampf %0 to [%arg0, %arg1] : f32
// CHECK-NEXT: %2 = math.fpowi %1, %arg2 : f32, i32
// CHECK-NEXT: %sin, %cos = math.sincos %2 : f32
// CHECK-NEXT: return %sin, %cos : f32, f32
func.func @several_operands(%x: f32, %y: f32, %n: i32) -> (f32, f32) {
  %0 = math.fma %x, %y, %x fastmath<contract> : f32
  %1 = math.clampf %0 to [%x, %y] : f32
  %2 = math.fpowi %1, %n : f32, i32
  %r, %s = math.sincos %2 : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @classification(
// CHECK-NEXT: %0 = math.isnan %arg0 : tensor<?xf32>
// CHECK-NEXT: return %0 : tensor<?xi1>
func.func @classification(%x: tensor<?xf32>) -> tensor<?xi1> {
  %r = math.isnan %x : tensor<?xf32>
  return %r : tensor<?xi1>
}
