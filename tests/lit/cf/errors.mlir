// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @missing_operand() {
  // expected-error @+1 {{branch has 0 operands for successor #0, but target block has 1}}
  cf.br ^end
^end(%a: i32):
  return
}

// -----

func.func @one_weight(%c: i1) {
  // expected-error @+1 {{expects number of branch weights to match number of successors: 1 vs 2}}
  cf.cond_br %c weights([4]), ^end, ^end
^end:
  return
}

// -----

func.func @no_weight(%c: i1) {
  // expected-error @+1 {{branch weights cannot all be zero}}
  cf.cond_br %c weights([0, 0]), ^end, ^end
^end:
  return
}

// -----

func.func @case_without_value(%k: i32) {
  // expected-error @+1 {{number of case values (0) should match number of case destinations (1)}}
  "cf.switch"(%k)[^end, ^end] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^end:
  return
}

// -----

func.func @no_default(%k: i32) {
  // expected-error @+1 {{expected 'default'}}
  cf.switch %k : i32, [1: ^end]
^end:
  return
}
