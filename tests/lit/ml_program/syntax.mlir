// RUN: refold-opt %s --split-input-file --verify-diagnostics --mlir-print-op-generic | refold-opt --split-input-file | FileCheck %s

// CHECK: #extern = #ml_program.extern : tensor<3xf32>
// CHECK: ml_program.global public @bias(#extern) : tensor<3xf32>
ml_program.global public @bias(#ml_program.extern : tensor<3xf32>) : tensor<3xf32>
// CHECK: ml_program.global private mutable @calls : i32
ml_program.global private mutable @calls : i32

ml_program.func @fetch() -> tensor<3xf32> {
  // CHECK: %bias = ml_program.global_load_const @bias : tensor<3xf32>
  %0 = ml_program.global_load_const @bias : tensor<3xf32>
  ml_program.return %0 : tensor<3xf32>
}

ml_program.subgraph @swap(%new: i32) -> i32 {
  // CHECK: ml_program.global_store_graph @calls = %arg0 ordering(%produceToken -> !ml_program.token) : i32
  %stored = ml_program.global_store_graph @calls = %new ordering(%loaded -> !ml_program.token) : i32
  // CHECK: %result, %produceToken = ml_program.global_load_graph @calls ordering(() -> !ml_program.token) : i32
  %old, %loaded = ml_program.global_load_graph @calls ordering(() -> !ml_program.token) : i32
  ml_program.output %old : i32
}

// -----

// expected-error @+1 {{immutable global must have an initial value}}
ml_program.global private @unset : i32

// -----

ml_program.global private @fixed(1 : i32) : i32
ml_program.func @change(%x: i32) {
  // expected-error @+1 {{cannot store to an immutable global @fixed}}
  ml_program.global_store @fixed = %x : i32
  ml_program.return
}

// -----

ml_program.func @wrong(%x: i32) -> f32 {
  // expected-error @+1 {{gives (i32), but enclosing function (@wrong) returns (f32)}}
  ml_program.return %x : i32
}
