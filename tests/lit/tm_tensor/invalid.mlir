// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @dimension(%t: tensor<3xi1>) {
  // expected-error @+1 {{'tensor<3xi1>' has no dimension 1}}
  %0 = tm_tensor.sort dimension(1) outs(%t : tensor<3xi1>) {
  ^bb0(%a: i1, %b: i1):
    tm_tensor.yield %a : i1
  } -> tensor<3xi1>
  return
}

// -----

func.func @accumulator(%t: tensor<3xi8>) {
  // expected-error @+1 {{the second without the scanned dimension}}
  %0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%t : tensor<3xi8>) outs(%t, %t : tensor<3xi8>, tensor<3xi8>) {
  ^bb0(%a: i8, %b: i8):
    tm_tensor.yield %a : i8
  } -> tensor<3xi8>, tensor<3xi8>
  return
}
