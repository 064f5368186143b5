// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// A module is a graph region, so an op in it may use its own results. Rewriting must end, with valid IR.

%c = "t.condition"() : () -> i1
%n = "t.bound"() : () -> index
%true = arith.constant true

// CHECK: %[[POISON:.*]] = ub.poison : i32
// CHECK: "t.decided"(%[[POISON]])
%decided = scf.if %true -> i32 {
  scf.yield %decided : i32
} else {
  %a = "t.a"() : () -> i32
  scf.yield %a : i32
}
"t.decided"(%decided) : (i32) -> ()

// CHECK: "t.never_runs"(%[[POISON]])
%never = scf.for %i = %n to %n step %n iter_args(%a = %never) -> i32 {
  scf.yield %a : i32
}
"t.never_runs"(%never) : (i32) -> ()

// CHECK: "t.both"(%[[POISON]])
%both = scf.if %c -> i32 {
  scf.yield %both : i32
} else {
  scf.yield %both : i32
}
"t.both"(%both) : (i32) -> ()

// CHECK: "t.first"
// CHECK: "t.second"
%not = arith.xori %not, %true : i1
scf.if %not {
  "t.first"() : () -> ()
} else {
  "t.second"() : () -> ()
}
