// RUN: refold-opt %s --split-input-file --verify-diagnostics --mlir-print-op-generic | refold-opt --split-input-file | FileCheck %s

// CHECK: attributes {unit = #complex.number<:f32 0.000000e+00, 1.000000e+00> : complex<f32>}
func.func @ops(%z: complex<f64>, %n: i8) attributes {unit = #complex.number<:f32 0.0, 1.0>} {
  // CHECK: %cst = complex.constant [1, -2] : complex<i64>
  %0 = complex.constant [1, -2] : complex<i64>
  // CHECK: %[[SIZE:.*]] = complex.abs %arg0 fastmath<nnan> : complex<f64>
  %1 = complex.abs %z fastmath<nnan> : complex<f64>
  // CHECK: complex.create %[[SIZE]], %[[SIZE]] : complex<f64>
  %2 = complex.create %1, %1 : complex<f64>
  // CHECK: complex.powi %arg0, %arg1 : complex<f64>, i8
  %3 = complex.powi %z, %n : complex<f64>, i8
  // CHECK: complex.neq %arg0, %arg0 : complex<f64>
  %4 = complex.neq %z, %z : complex<f64>
  // CHECK: complex.bitcast %arg0 : complex<f64> to i128
  %5 = complex.bitcast %z : complex<f64> to i128
  return
}

// -----

// expected-error @+1 {{requires both parts to have the element type 'f32'}}
%0 = complex.constant [1.0 : f32, 2.0] : complex<f32>

// -----

func.func @narrow(%z: complex<f32>) {
  // expected-error @+1 {{casting bitwidths do not match}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}

// -----

func.func @integers(%z: complex<i32>) {
  // expected-error @+1 {{complex type with floating-point elements}}
  %0 = complex.add %z, %z : complex<i32>
  return
}
