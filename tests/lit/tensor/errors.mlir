// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<2xi8>) {
  // expected-error @+1 {{are cast incompatible}}
  tensor.cast %t : tensor<2xi8> to tensor<3xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>) {
  // expected-error @+1 {{are cast incompatible}}
  tensor.bitcast %t : tensor<2xi8> to tensor<2xf16>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 1, expected 0}}
  tensor.empty(%n) : tensor<2xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 0, expected 1}}
  tensor.splat %x : tensor<?xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{too many elements}}
  "tensor.from_elements"(%x) : (i8) -> tensor<4000000000x4000000000xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>) {
  // expected-error @+1 {{incorrect number of indices}}
  tensor.extract %t[] : tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>, %x: i8) {
  // expected-error @+1 {{incorrect number of indices}}
  tensor.insert %x into %t[] : tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<i8>, %i: index) {
  // expected-error @+1 {{must be non-0-ranked or unranked tensor}}
  "tensor.dim"(%t, %i) : (tensor<i8>, index) -> index
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{region with 1 blocks}}
  "tensor.generate"() ({}) : () -> tensor<i8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{expected 1 operands, but found 0}}
  tensor.generate {} : tensor<i8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{one for each dimension}}
  tensor.generate { tensor.yield %x : i8 } : tensor<2xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{argument 1 to be an index}}
  tensor.generate { ^bb0(%i: i8): tensor.yield %x : i8 } : tensor<2xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{yield the element type 'i16'}}
  tensor.generate { tensor.yield %x : i8 } : tensor<i16>
  return
}

// -----

func.func @f(%t: tensor<5xi8>) {
  // expected-error @+1 {{runs out-of-bounds: 5 >= 5}}
  tensor.extract_slice %t[1] [3] [2] : tensor<5xi8> to tensor<3xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>) {
  // expected-error @+1 {{mismatch of result sizes}}
  tensor.extract_slice %t[1] [3] [1] : tensor<5xi8> to tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>) {
  // expected-error @+1 {{expected 1 offset values, got 2}}
  tensor.insert_slice %t into %t[0, 0] [5] [1] : tensor<5xi8> into tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>) {
  // expected-error @+1 {{directly inside}}
  tensor.parallel_insert_slice %t into %t[0] [5] [1] : tensor<5xi8> into tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>, %x: i8) {
  // expected-error @+1 {{does not match the inferred type 'tensor<8xi8>'}}
  tensor.pad %t low[1] high[2] { ^bb0(%i: index): tensor.yield %x : i8 } : tensor<5xi8> to tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>, %x: i8) {
  // expected-error @+1 {{expected 1 high padding values, got 0}}
  tensor.pad %t low[1] high[] { ^bb0(%i: index): tensor.yield %x : i8 } : tensor<5xi8> to tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>, %s: tensor<1xi8>) {
  // expected-error @+1 {{same number of elements}}
  tensor.reshape %t(%s) : (tensor<5xi8>, tensor<1xi8>) -> tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<5xi8>, %s: tensor<2xi8>) {
  // expected-error @+1 {{differs from the result's tensor rank}}
  tensor.reshape %t(%s) : (tensor<5xi8>, tensor<2xi8>) -> tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>) {
  // expected-error @+1 {{the element type 'i8'}}
  tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi8> into tensor<6xi16>
  return
}

// -----

func.func @f(%a: tensor<2x3xi8>, %b: tensor<2x4xi8>) {
  // expected-error @+1 {{mismatch along non-concatenated dimension 1}}
  tensor.concat dim(0) %a, %b : (tensor<2x3xi8>, tensor<2x4xi8>) -> tensor<4x?xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>) {
  // expected-error @+1 {{must be less than the tensor rank}}
  tensor.concat dim(-1) %t : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>) {
  // expected-error @+1 {{does not match inferred shape 'tensor<4xi8>'}}
  tensor.concat dim(0) %t, %t : (tensor<2xi8>, tensor<2xi8>) -> tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>, %at: tensor<2xi8>) {
  // expected-error @+1 {{strictly increasing}}
  tensor.gather %t[%at] gather_dims([1, 0]) : (tensor<2x3xi8>, tensor<2xi8>) -> tensor<i8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>, %at: tensor<1xi8>) {
  // expected-error @+1 {{rank-reduced variant 'tensor<3xi8>'}}
  tensor.gather %t[%at] gather_dims([0]) : (tensor<2x3xi8>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<1xi8>) {
  // expected-error @+1 {{requires 'unique'}}
  tensor.scatter %t into %t[%t] scatter_dims([0]) : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  return
}
