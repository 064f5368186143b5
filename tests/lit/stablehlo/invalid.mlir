// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{the operands must have boolean or signed integer or unsigned integer elements}}
  %0 = stablehlo.xor %x, %x : tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{the operands must agree in shape, but have [3] and [4]}}
  %0 = stablehlo.add %x, %y : (tensor<3xf32>, tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<3xui8>) {
  // expected-error @+1 {{'ui8' is compared as UNSIGNED, not SIGNED}}
  %0 = stablehlo.compare LT, %x, %x, SIGNED : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xi1>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the result types must be 'tensor<3x2xf32>', not 'tensor<2x3xf32>'}}
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permutation [1, 1] must not repeat}}
  %0 = stablehlo.transpose %x, dims = [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast a dimension of size 3 to size 2}}
  %0 = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot reshape 3 elements into 4}}
  %0 = stablehlo.reshape %x : (tensor<3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{limit_indices has 5 for a dimension of size 3}}
  %0 = stablehlo.slice %x [1:5] : (tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the contracting dimensions must agree in shape}}
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expected each of b, f, 0 once}}
  %0 = stablehlo.convolution(%x, %x) dim_numbers = [b, b, f]x[o, 0, i]->[b, 0, f], window = {}
  return
}

// -----

func.func @main(%x: tensor<5xf32>, %at: tensor<3x2xi32>) {
  // expected-error @+1 {{index vectors have 2 entries, not 1}}
  %0 = "stablehlo.gather"(%x, %at) <{slice_sizes = array<i64: 1>, dimension_numbers = #stablehlo.gather<
    collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}> : (tensor<5xf32>, tensor<3x2xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<5xf32>) {
  // expected-error @+1 {{the comparator's result must be 'tensor<i1>', not 'tensor<f32>'}}
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot take 4 of 3 elements}}
  %0:2 = chlo.top_k(%x, k = 4) : tensor<3xf32> -> (tensor<4xf32>, tensor<4xi32>)
  return
}
