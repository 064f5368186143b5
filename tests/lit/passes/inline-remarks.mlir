// RUN: refold-opt %s --inline=remarks=true --verify-diagnostics | FileCheck %s

func.func private @elsewhere()

func.func private @kept() attributes {no_inline} {
  return
}

func.func private @small() {
  return
}

// CHECK-LABEL: func.func @caller
// CHECK-NOT: @small
func.func @caller() {
  // expected-remark @+1 {{not inlined: the callee's body is not known}}
  call @elsewhere() : () -> ()
  // expected-remark @+1 {{not inlined: the call or the callee forbids it}}
  call @kept() : () -> ()
  call @small() : () -> ()
  return
}
