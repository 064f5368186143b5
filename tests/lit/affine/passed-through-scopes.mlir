// RUN: refold-opt --allow-unregistered-dialect --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: "gpu.func"
// CHECK: affine.for %{{.*}} = 0 to %arg0
// CHECK: affine.load %arg1[%{{.*}} + symbol(%0)]
"gpu.func"() <{function_type = (index, memref<?xf32>) -> ()}> ({
^bb0(%n: index, %m: memref<?xf32>):
  affine.for %i = 0 to %n {
    %thread = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
    %v = affine.load %m[%i + symbol(%thread)] : memref<?xf32>
    affine.for %j = 0 to %thread {
    }
  }
  "gpu.return"() : () -> ()
}) {sym_name = "kernel"} : () -> ()

// -----

// An induction variable is no symbol there either.
"gpu.func"() ({
^bb0(%n: index):
  affine.for %i = 0 to %n {
    // expected-error @+1 {{cannot be used as a symbol}}
    affine.for %j = 0 to affine_map<()[s] -> (s)>()[%i] {
    }
  }
  "gpu.return"() : () -> ()
}) : () -> ()
