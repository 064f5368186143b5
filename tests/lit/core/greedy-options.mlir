// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize=top-down=false | FileCheck %s --check-prefix=ALL
// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize="constant-order=discovery" | FileCheck %s --check-prefix=DISCOVERY
// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize="region-simplify=disabled" | FileCheck %s --check-prefix=KEPT
// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize="disable-patterns=call_known_function" | FileCheck %s --check-prefix=INDIRECT
// RUN: not refold-opt %s --allow-unregistered-dialect --canonicalize="max-iterations=1 test-convergence" 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: did not converge in 1 iterations

// CHECK-LABEL: @order
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: arith.constant 1
// DISCOVERY-LABEL: @order
// DISCOVERY-NEXT: arith.constant 1
// DISCOVERY-NEXT: arith.constant 2
// DISCOVERY-NEXT: "x.start"
func.func @order() -> (i32, i32) {
  "x.start"() : () -> ()
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  return %one, %two : i32, i32
}

// ALL-LABEL: @idle_counter
// ALL-NOT: arith.addi
// KEPT-LABEL: @idle_counter
// KEPT: arith.addi
func.func @idle_counter(%start: i32, %again: i1) {
  cf.br ^loop(%start : i32)
^loop(%count: i32):
  %next = arith.addi %count, %start : i32
  "x.work"() : () -> ()
  cf.cond_br %again, ^loop(%next : i32), ^done
^done:
  return
}

// ALL-LABEL: @direct
// ALL-NEXT: call @direct()
// INDIRECT: call_indirect
func.func @direct() {
  %f = constant @direct : () -> ()
  call_indirect %f() : () -> ()
  return
}

// In a graph region a sound rule can unroll a cycle for ever.
// ALL: "x.keep"
%one = arith.constant 1 : i16
%ring = arith.addi %ring, %one : i16
%tail = arith.addi %ring, %one : i16
%same = arith.muli %same, %one : i16
"x.keep"(%tail, %same) : (i16, i16) -> ()
