// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: i8) {
  // expected-warning @below {{'addi' is an old spelling of 'arith.addi'}}
  // expected-error @below {{expected ','}}
  %0 = addi %a %a : i8
  return
}

// -----

func.func @f(%a: i8) {
  // expected-error @below {{custom op 'addition' is unknown}}
  %0 = addition %a, %a : i8
  return
}

// -----

// What is wrong in both spellings is explained in today's.
func.func @f(%s: !shape.shape) {
  // expected-error @below {{expected '->'}}
  %0 = shape.rank %s : !shape.shape, index
  return
}
