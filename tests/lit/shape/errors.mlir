// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f(%s: !shape.shape) {
  // expected-error @below {{result must be of type `size`}}
  %0 = shape.rank %s : !shape.shape -> index
  return
}

// -----

func.func @f(%s: !shape.shape) {
  // expected-error @below {{result must be of type `shape`}}
  %0 = shape.broadcast %s, %s : !shape.shape, !shape.shape -> tensor<?xindex>
  return
}

// -----

func.func @f(%t: tensor<2xi32>) {
  // expected-error @below {{must be shape or extent tensor}}
  %0 = shape.rank %t : tensor<2xi32> -> index
  return
}

// -----

func.func @f() {
  // expected-error @below {{inferred type 'tensor<2xindex>' is incompatible}}
  %0 = shape.const_shape [1, 2] : tensor<?xindex>
  return
}

// -----

func.func @f() {
  // expected-error @below {{repeats one extent more than}}
  %0 = "shape.const_shape"() <{shape = dense<1> : tensor<9999999999xindex>}> : () -> !shape.shape
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{inferred type 'tensor<2xindex>' is incompatible}}
  %0 = shape.shape_of %t : tensor<2x3xf32> -> tensor<3xindex>
  return
}

// -----

func.func @f(%s: !shape.shape, %i: index) {
  // expected-error @below {{requires all sizes or shapes}}
  %0 = shape.meet %s, %i : !shape.shape, index -> !shape.shape
  return
}

// -----

func.func @f(%a: tensor<2xindex>, %b: tensor<3xindex>) {
  // expected-error @below {{unequal shape cardinality}}
  %0 = shape.meet %a, %b : tensor<2xindex>, tensor<3xindex> -> tensor<?xindex>
  return
}

// -----

func.func @f(%s: !shape.shape) {
  // expected-error @below {{inferred type '!shape.shape' is incompatible}}
  %0 = shape.max %s, %s : !shape.shape, !shape.shape -> !shape.size
  return
}

// -----

func.func @f(%s: !shape.shape) {
  // expected-error @below {{at least 2 input shapes}}
  %0 = shape.cstr_broadcastable %s : !shape.shape
  return
}

// -----

func.func @f() {
  // expected-error @below {{no operands specified}}
  %0 = "shape.assuming_all"() : () -> !shape.witness
  return
}

// -----

func.func @f(%w: !shape.witness) {
  // expected-error @below {{needs a region of one block}}
  "shape.assuming"(%w) ({}) : (!shape.witness) -> ()
  return
}

// -----

func.func @f(%s: !shape.shape) {
  // expected-error @below {{body is expected to have 2 arguments}}
  shape.reduce(%s) : !shape.shape {
  ^bb0(%at: index):
    shape.yield
  }
  return
}

// -----

func.func @f(%s: !shape.shape) {
  // expected-error @below {{argument 1 of the body is expected to be of type '!shape.size'}}
  shape.reduce(%s) : !shape.shape {
  ^bb0(%at: index, %extent: index):
    shape.yield
  }
  return
}

// -----

func.func @f(%s: !shape.shape, %n: !shape.size) {
  %0 = shape.reduce(%s, %n) : !shape.shape -> !shape.size {
  ^bb0(%at: index, %extent: !shape.size, %carried: !shape.size):
    // expected-error @below {{types mismatch between yield op and its parent}}
    shape.yield %at : index
  }
  return
}

// -----

func.func @f(%w: !shape.witness) {
  // expected-error @below {{should match input types}}
  %0 = shape.assuming %w -> index {
    // expected-note @below {{region branch point}}
    shape.assuming_yield
  }
  return
}
