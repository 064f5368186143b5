// RUN: refold-opt %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expected 1 dynamic sizes}}
  %t = bufferization.alloc_tensor() : tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<2xi8>, %m: memref<2xi8>) {
  // expected-error @+1 {{'writable' must be specified}}
  bufferization.materialize_in_destination %t in %m : (tensor<2xi8>, memref<2xi8>) -> ()
  return
}

// -----

// expected-error @+1 {{'bufferization.writable' is expected to be a boolean attribute}}
func.func @f(%t: tensor<2xi8> {bufferization.writable = 3}) {
  return
}

// -----

func.func @f(%t: tensor<2xi8>) -> tensor<2xi8> {
  // expected-error @+2 {{op was not bufferized}}
  // expected-note @+1 {{run convert-elementwise-to-linalg first}}
  %r = arith.addi %t, %t : tensor<2xi8>
  return %r : tensor<2xi8>
}

// -----

func.func @f(%t: tensor<2xi8>, %u: tensor<2xi8>, %n: index) -> tensor<2xi8> {
  // expected-note @+1 {{pass allow-return-allocs-from-loops}}
  %r = scf.for %i = %n to %n step %n iter_args(%own = %t) -> tensor<2xi8> {
    // expected-error @+1 {{Yield operand #0 is not equivalent}}
    scf.yield %u : tensor<2xi8>
  }
  return %r : tensor<2xi8>
}

// -----

func.func @f(%m: memref<2xi8>) {
  // expected-error @+1 {{frees a buffer}}
  memref.dealloc %m : memref<2xi8>
  return
}
