// RUN: refold-opt %s --convert-vector-to-llvm | FileCheck %s

// The sum of negative zeros is one.
// CHECK-LABEL: @sum
// CHECK: %[[START:.*]] = llvm.mlir.constant(-0.000000e+00 : f32)
// CHECK: "llvm.intr.vector.reduce.fadd"(%[[START]], %arg0)
func.func @sum(%v: vector<2xf32>) -> f32 {
  %r = vector.reduction <add>, %v : vector<2xf32> into f32
  return %r : f32
}

// CHECK-LABEL: @pointers
// CHECK: vector.multi_reduction
func.func @pointers(%v: vector<1x!llvm.ptr>, %start: !llvm.ptr) -> !llvm.ptr {
  %r = vector.multi_reduction <add>, %v, %start [0] : vector<1x!llvm.ptr> to !llvm.ptr
  return %r : !llvm.ptr
}
