// RUN: refold-opt %s --int-range-optimizations --check-rewrites | FileCheck %s --check-prefix=RANGE
// RUN: refold-opt %s --remove-dead-values --check-rewrites | FileCheck %s --check-prefix=DEAD
// RUN: refold-opt %s --control-flow-sink | FileCheck %s --check-prefix=SINK

// RANGE-LABEL: func private @is_small
// RANGE: return %true
// DEAD-LABEL: func private @is_small(%arg0: i8) -> i1
func.func private @is_small(%x: i8, %ignored: i8) -> (i1, i8) {
  %c16 = arith.constant 16 : i8
  %small = arith.cmpi ult, %x, %c16 : i8
  return %small, %ignored : i1, i8
}

// DEAD-LABEL: @caller
// DEAD-NOT: arith.muli
// DEAD: return
func.func @caller(%x: i8) -> i1 {
  %c15 = arith.constant 15 : i8
  %low = arith.andi %x, %c15 : i8
  %square = arith.muli %x, %x : i8
  %r:2 = call @is_small(%low, %square) : (i8, i8) -> (i1, i8)
  return %r#0 : i1
}

// SINK-LABEL: @one_branch
// SINK-NEXT: scf.if
// SINK-NEXT: arith.muli
func.func @one_branch(%c: i1, %x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  %r = scf.if %c -> i32 {
    scf.yield %square : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// DEAD-LABEL: @first_test_fails
// DEAD: } do {
// DEAD-NOT: arith.
// DEAD: scf.yield
func.func @first_test_fails(%x: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %r:2 = scf.while (%i = %zero, %a = %x) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %zero : i8
    scf.condition(%more) %i, %a : i8, i8
  } do {
  ^bb0(%j: i8, %b: i8):
    %next = arith.addi %j, %one : i8
    %square = arith.muli %b, %b : i8
    scf.yield %next, %square : i8, i8
  }
  return %r#1 : i8
}
