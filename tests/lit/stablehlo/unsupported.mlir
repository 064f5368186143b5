// RUN: refold-opt %s --stablehlo-legalize-to-linalg --verify-diagnostics
// RUN: not refold run %s --entry=unsupplied 2>&1 | FileCheck %s
// RUN: not refold run %s --entry=collective 2>&1 | FileCheck %s --check-prefix=COLLECTIVE

func.func @unsupplied() -> tensor<f32> {
  // CHECK: unsupported.mlir:8:8: error: {{.*}}it calls @oracle; add a function of that name and the type '() -> tensor<f32>'
  // expected-error @+1 {{cannot be lowered: it calls @oracle}}
  %0 = stablehlo.custom_call @oracle() : () -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @collective() -> tensor<ui32> {
  // COLLECTIVE: unsupported.mlir:14:8: error: not supported in 'stablehlo.replica_id'
  %0 = stablehlo.replica_id : tensor<ui32>
  return %0 : tensor<ui32>
}
