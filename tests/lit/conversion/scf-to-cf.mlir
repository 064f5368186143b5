// RUN: refold-opt %s --allow-unregistered-dialect --convert-scf-to-cf | FileCheck %s
// RUN: diff <(refold-opt %s --allow-unregistered-dialect --convert-scf-to-cf --mlir-print-debuginfo --mlir-print-local-scope) <(mlir-opt %s --allow-unregistered-dialect --convert-scf-to-cf --mlir-print-debuginfo --mlir-print-local-scope)

// CHECK-LABEL: @unsigned_loop
// CHECK-NEXT: cf.br ^bb1(%arg0, %arg2 : i8, f32)
// CHECK-NEXT: ^bb1(%[[I:.*]]: i8, %[[SUM:.*]]: f32):
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpi ult, %[[I]], %arg1
// CHECK-NEXT: cf.cond_br %[[MORE]], ^bb2, ^bb3
// CHECK: %[[TWICE:.*]] = arith.addf
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[I]], %arg0
// CHECK-NEXT: cf.br ^bb1(%[[NEXT]], %[[TWICE]] : i8, f32){{$}}
// CHECK: return %[[SUM]]
func.func @unsigned_loop(%step: i8, %end: i8, %x: f32) -> f32 {
  %0 = scf.for unsigned %i = %step to %end step %step iter_args(%sum = %x) -> f32 : i8 {
    %twice = arith.addf %sum, %sum : f32
    scf.yield %twice : f32
  } {my.tag}
  return %0 : f32
}

// CHECK-LABEL: @conditionals
// CHECK-NEXT: cf.cond_br %arg0, ^bb1, ^bb2
// CHECK: cf.br ^bb3(%arg1 : i8)
// CHECK: cf.br ^bb3(%arg2 : i8)
// CHECK: cf.cond_br %arg0, ^bb5, ^bb6
// CHECK: "my.effect"
// CHECK-NEXT: cf.br ^bb6
func.func @conditionals(%c: i1, %a: i8, %b: i8) {
  %0 = scf.if %c -> i8 { scf.yield %a : i8 } else { scf.yield %b : i8 }
  scf.if %c { "my.effect"(%0) : (i8) -> () }
  return
}

// CHECK-LABEL: @while_and_do_while
// CHECK: cf.cond_br %[[P:.*]]#0, ^bb2(%[[P]]#1 : i64), ^bb3
// CHECK: cf.br ^bb1(%{{.*}} : i8)
// CHECK: ^bb3:
// CHECK-NEXT: cf.br ^bb4(%[[P]]#1 : i64)
// CHECK: cf.cond_br %[[Q:.*]]#0, ^bb4(%[[Q]]#1 : i64), ^bb5
// CHECK: return %[[Q]]#1
func.func @while_and_do_while(%start: i8) -> i64 {
  %0 = scf.while (%x = %start) : (i8) -> i64 {
    %p:2 = "my.test"(%x) : (i8) -> (i1, i64)
    scf.condition(%p#0) %p#1 : i64
  } do {
  ^bb0(%y: i64):
    %z = arith.trunci %y : i64 to i8
    scf.yield %z : i8
  }
  %1 = scf.while (%x = %0) : (i64) -> i64 {
    %q:2 = "my.test"(%x) : (i64) -> (i1, i64)
    scf.condition(%q#0) %q#1 : i64
  } do {
  ^bb0(%y: i64):
    scf.yield %y : i64
  }
  return %1 : i64
}

// CHECK-LABEL: @reduction
// CHECK: ^bb3(%[[J:.*]]: index, %[[SO_FAR:.*]]: index):
// CHECK: %[[CELL:.*]] = arith.muli %{{.*}}, %[[J]]
// CHECK-NEXT: %[[MOST:.*]] = arith.maxsi %[[SO_FAR]], %[[CELL]]
// CHECK: cf.br ^bb3(%{{.*}}, %[[MOST]] : index, index)
// CHECK-NOT: scf.
func.func @reduction(%a: index, %b: index) -> index {
  %0 = scf.parallel (%i, %j) = (%a, %a) to (%b, %b) step (%a, %a) init (%b) -> index {
    %cell = arith.muli %i, %j : index
    scf.reduce(%cell : index) {
    ^bb0(%lhs: index, %rhs: index):
      %most = arith.maxsi %lhs, %rhs : index
      scf.reduce.return %most : index
    }
  }
  return %0 : index
}

// CHECK-LABEL: @grid
// CHECK: arith.cmpi slt, %[[I:.*]], %c4
// CHECK: arith.cmpi slt, %[[J:.*]], %arg0
// CHECK: "my.effect"(%[[I]], %[[J]])
// CHECK-NOT: scf.
func.func @grid(%n: index, %c: i1) {
  scf.forall (%i, %j) in (4, %n) {
    scf.if %c { "my.effect"(%i, %j) : (index, index) -> () }
  }
  return
}

// CHECK-LABEL: @several_exits
// CHECK: cf.br ^bb4(%arg1 : i8)
// CHECK: cf.br ^bb4(%arg2 : i8)
// CHECK-NEXT: ^bb4(%[[R:.*]]: i8):
// CHECK-NEXT: return %[[R]]
func.func @several_exits(%c: i1, %a: i8, %b: i8) -> i8 {
  %0 = scf.execute_region -> i8 {
    cf.cond_br %c, ^left, ^right
  ^left:
    scf.yield %a : i8
  ^right:
    scf.yield %b : i8
  }
  return %0 : i8
}

// CHECK-LABEL: @narrow_switch_in_unknown_op
// CHECK: "my.region"
// CHECK: cf.switch %{{.*}} : i32, [
// CHECK-NEXT: default: ^bb2,
// CHECK-NEXT: 7: ^bb1
func.func @narrow_switch_in_unknown_op(%byte: i8) {
  "my.region"() ({
    %key = arith.index_cast %byte : i8 to index
    scf.index_switch %key case 7 { scf.yield } default { scf.yield }
    "my.end"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: @annotations_go_to_back_edges
// CHECK: cf.br ^bb1(%{{.*}} : index) {llvm.loop_annotation = #{{.*}}}{{$}}
// CHECK: cf.cond_br %arg1, ^bb4, ^bb5 {llvm.loop_annotation = #
func.func @annotations_go_to_back_edges(%n: index, %c: i1) {
  scf.for %i = %n to %n step %n {
  } {llvm.loop_annotation = #llvm.loop_annotation<mustProgress = true>, my.tag}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  } attributes {llvm.loop_annotation = #llvm.loop_annotation<mustProgress = true>}
  return
}
