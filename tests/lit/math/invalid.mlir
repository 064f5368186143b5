// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @integer_operand(%x: i8) {
  // expected-error @+1 {{must be floating-point-like}}
  %r = math.sin %x : i8
  return
}

// -----

func.func @exponent_of_other_shape(%x: vector<2xf32>, %n: i32) {
  // expected-error @+1 {{same shape}}
  %r = math.fpowi %x, %n : vector<2xf32>, i32
  return
}
