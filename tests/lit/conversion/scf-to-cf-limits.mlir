// RUN: refold-opt %s --split-input-file --verify-diagnostics --convert-scf-to-std | FileCheck %s

// Every bit of the selector counts.
// CHECK-LABEL: @wide_switch
// CHECK: %[[KEY:.*]] = arith.index_cast %arg0 : index to i64
// CHECK: cf.switch %[[KEY]] : i64, [
// CHECK: 8589934593: ^bb1
func.func @wide_switch(%key: index) {
  scf.index_switch %key case 8589934593 { scf.yield } default { scf.yield }
  return
}

// -----

func.func @left_behind(%c: i1, %w: !shape.witness, %t: tensor<4xf32>) {
  shape.assuming %w {
    // expected-error @below {{failed to legalize operation 'scf.if'}}
    // expected-note @below {{it is inside 'shape.assuming', whose regions must stay single blocks}}
    scf.if %c {}
  }
  // expected-error @below {{failed to legalize operation 'scf.forall'}}
  // expected-note @below {{it has shared outputs}}
  %0 = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  }
  return
}
