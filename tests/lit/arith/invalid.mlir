// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @float_operands(%x: f32) {
  // expected-error @+1 {{must be signless-integer-like}}
  %r = arith.addi %x, %x : f32
  return
}

// -----

func.func @extension_narrows(%x: i16) {
  // expected-error @+1 {{are cast incompatible}}
  %r = arith.extsi %x : i16 to i8
  return
}

// -----

func.func @rounding_keeps_width(%x: f16) {
  // expected-error @+1 {{are cast incompatible}}
  %r = arith.truncf %x : f16 to bf16
  return
}

// -----

func.func @no_index(%x: i8) {
  // expected-error @+1 {{are cast incompatible}}
  %r = arith.index_cast %x : i8 to i32
  return
}

// -----

func.func @bitcast_changes_width(%x: i8) {
  // expected-error @+1 {{are cast incompatible}}
  %r = arith.bitcast %x : i8 to f32
  return
}

// -----

func.func @cast_changes_dimensions(%x: tensor<?xi8>) {
  // expected-error @+1 {{same tensor dimensions}}
  %r = arith.extui %x : tensor<?xi8> to tensor<2xi16>
  return
}

// -----

func.func @signed_constant() {
  // expected-error @+1 {{must be signless}}
  %r = arith.constant 1 : si8
  return
}

// -----

func.func @scalable_constant() {
  // expected-error @+1 {{must be a splat}}
  %r = arith.constant dense<[1, 2]> : vector<[2]xi8>
  return
}

// -----

func.func @unknown_predicate(%x: i8) {
  // expected-error @+1 {{expected one of}}
  %r = arith.cmpi oeq, %x, %x : i8
  return
}

// -----

func.func @condition_of_other_shape(%p: tensor<?xi1>, %x: tensor<2xi8>) {
  // expected-error @+1 {{of the result's shape}}
  %r = arith.select %p, %x, %x : tensor<?xi1>, tensor<2xi8>
  return
}
