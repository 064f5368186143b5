// RUN: refold-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @yields_too_little(%n: index) {
  // expected-error @+1 {{along control flow edge}}
  %r = scf.for %i = %n to %n step %n iter_args(%a = %n) -> index {
    // expected-note @+1 {{region branch point}}
    scf.yield
  }
  return
}

// -----

func.func @too_many_types(%n: index) {
  // expected-error @+1 {{mismatch in number of loop-carried values (1) and their types (2)}}
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %n) -> (index, index) {
  }
  return
}

// -----

func.func @wrong_counter(%n: index) {
  // expected-error @+1 {{expected induction variable to be same type as bounds and step}}
  "scf.for"(%n, %n, %n) ({
  ^bb0(%i: i32):
    scf.yield
  }) : (index, index, index) -> ()
  return
}

// -----

func.func @no_body(%n: index) {
  // expected-error @+1 {{region with 1 blocks}}
  "scf.for"(%n, %n, %n) ({}) : (index, index, index) -> ()
  return
}

// -----

func.func @no_else(%c: i1) {
  // expected-error @+1 {{must have an else block if defining values}}
  %r = scf.if %c -> i1 {
    scf.yield %c : i1
  }
  return
}

// -----

func.func @stray_yield() {
  // expected-error @+1 {{expects parent op to be one of}}
  scf.yield
}

// -----

func.func @no_condition() {
  // expected-error @+1 {{expects the 'before' region to terminate with 'scf.condition'}}
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}

// -----

func.func @repeated_case(%n: index) {
  // expected-error @+1 {{has duplicate case value: 2}}
  scf.index_switch %n case 2 { scf.yield } case 2 { scf.yield } default { scf.yield }
  return
}

// -----

func.func @empty_region() {
  // expected-error @+1 {{region needs to have at least one block}}
  scf.execute_region {}
  return
}

// -----

func.func @zero_step(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{constant step operand must be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @wrong_reduction(%n: index, %x: f32) {
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      // expected-error @+1 {{must have type 'f32'}}
      scf.reduce.return %n : index
    }
  }
  return
}

// -----

func.func @too_few_bounds() {
  // expected-error @+1 {{expected 2 values, one for each induction variable}}
  scf.forall (%i, %j) in (4) {}
  return
}

// -----

func.func @updates_a_tensor_from_outside(%t: tensor<4xf32>) {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      // expected-error @+1 {{may only insert into an output block argument}}
      tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    }
  }
  return
}
