// RUN: refold-opt %s --convert-math-to-libm --check-rewrites | FileCheck %s
// RUN: refold-opt %s --convert-math-to-libm | refold run - --jit 4 [1,0] | FileCheck %s --check-prefix=VALUE
// RUN: refold-opt %s --convert-math-to-libm | refold run - 4 [1,0] | FileCheck %s --check-prefix=VALUE

// CHECK: func.func private @erff(f32) -> f32 attributes {llvm.readnone}
// CHECK: func.func private @sqrt(f64) -> f64
// CHECK-LABEL: @main
// CHECK: %[[ROOT:.*]] = call @sqrt(%arg0)
// CHECK: arith.divf %{{.*}}, %[[ROOT]]
// CHECK: math.copysign
// CHECK: vector.extract %arg1[0]
// CHECK-NEXT: arith.extf
// CHECK-NEXT: call @erff
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: vector.insert
// VALUE: 0.5
// VALUE-NEXT: [0.843, 0.0]
func.func @main(%x: f64, %v: vector<2xf16>) -> (f64, vector<2xf16>) {
  %0 = math.rsqrt %x : f64
  %1 = math.copysign %0, %x : f64
  %2 = math.erf %v : vector<2xf16>
  return %1, %2 : f64, vector<2xf16>
}
