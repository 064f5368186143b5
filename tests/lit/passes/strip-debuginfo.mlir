// RUN: refold-opt %s --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: func.func @f(%arg0: i1 loc(unknown))
// CHECK-NEXT: cf.br ^bb1(%arg0 : i1) loc(unknown)
// CHECK-NEXT: ^bb1(%0: i1 loc(unknown)):
// CHECK-NEXT: return loc(unknown)
// CHECK-NEXT: } loc(unknown)
// CHECK-NEXT: } loc(unknown)
func.func @f(%x: i1 loc("argument")) {
  cf.br ^next(%x : i1) loc(fused["one", "two"])
^next(%y: i1):
  return
}
