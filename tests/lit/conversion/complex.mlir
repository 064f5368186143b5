// RUN: refold-opt %s --convert-complex-to-standard --check-rewrites | FileCheck %s
// RUN: refold-opt %s --convert-complex-to-standard=complex-range=basic | FileCheck %s --check-prefix=BASIC
// RUN: refold-opt %s --convert-complex-to-llvm | FileCheck %s --check-prefix=LLVM

// CHECK-LABEL: @sum
// CHECK-NEXT: complex.re %arg0
// CHECK-NEXT: complex.re %arg1
// CHECK-NEXT: %[[RE:.*]] = arith.addf {{.*}} fastmath<contract>
// CHECK-NEXT: complex.im %arg0
// CHECK-NEXT: complex.im %arg1
// CHECK-NEXT: %[[IM:.*]] = arith.addf {{.*}} fastmath<contract>
// CHECK-NEXT: complex.create %[[RE]], %[[IM]]
// LLVM-LABEL: @sum
// LLVM: llvm.extractvalue
// LLVM: llvm.fadd
// LLVM: llvm.insertvalue
func.func @sum(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %0 = complex.add %z, %w fastmath<contract> : complex<f32>
  return %0 : complex<f32>
}

// CHECK-LABEL: @quotient
// CHECK: arith.extf {{.*}} f16 to f32
// CHECK: arith.select
// CHECK: arith.truncf
// BASIC-LABEL: @quotient
// BASIC-NOT: arith.select
// BASIC: return
func.func @quotient(%z: complex<f16>, %w: complex<f16>) -> complex<f16> {
  %0 = complex.div %z, %w : complex<f16>
  return %0 : complex<f16>
}

// LLVM-LABEL: @others_stay
// LLVM: llvm.mlir.constant([1.000000e+00, 2.000000e+00]) : !llvm.struct<(f64, f64)>
// LLVM: llvm.intr.sqrt
// LLVM-NOT: complex.
// LLVM: arith.negf
func.func @others_stay() -> f64 {
  %z = complex.constant [1.0, 2.0] : complex<f64>
  %size = complex.abs %z : complex<f64>
  %0 = arith.negf %size : f64
  return %0 : f64
}
