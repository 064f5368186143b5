// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

func.func @negation_swaps_branches(%c: i1) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %not {
    "t.first"() : () -> ()
  } else {
    "t.second"() : () -> ()
  }
  return
}
// CHECK-LABEL: func.func @negation_swaps_branches(
// CHECK-NEXT:   scf.if %arg0 {
// CHECK-NEXT:     "t.second"() : () -> ()
// CHECK-NEXT:   } else {
// CHECK-NEXT:     "t.first"() : () -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @adjacent_on_opposite_conditions(%c: i1) -> i32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %r = scf.if %c -> i32 {
    %a = "t.a"() : () -> i32
    scf.yield %a : i32
  } else {
    %b = "t.b"() : () -> i32
    scf.yield %b : i32
  }
  scf.if %not {
    "t.use"(%r) : (i32) -> ()
  }
  return %r : i32
}
// CHECK-LABEL: func.func @adjacent_on_opposite_conditions(
// CHECK-NEXT:   %0 = scf.if %arg0 -> (i32) {
// CHECK-NEXT:     %1 = "t.a"() : () -> i32
// CHECK-NEXT:     scf.yield %1 : i32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     %1 = "t.b"() : () -> i32
// CHECK-NEXT:     "t.use"(%1) : (i32) -> ()
// CHECK-NEXT:     scf.yield %1 : i32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }

func.func @nested(%c: i1, %d: i1, %x: i32, %y: i32) -> (i32, i32) {
  %r:2 = scf.if %c -> (i32, i32) {
    %s = scf.if %d -> i32 {
      %a = "t.a"() : () -> i32
      scf.yield %a : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %s, %x : i32, i32
  } else {
    scf.yield %x, %y : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
// CHECK-LABEL: func.func @nested(
// CHECK-NEXT:   %false = arith.constant false
// CHECK-NEXT:   %0 = arith.select %arg0, %arg1, %false : i1
// CHECK-NEXT:   %1 = arith.select %arg0, %arg2, %arg3 : i32
// CHECK-NEXT:   %2 = scf.if %0 -> (i32) {
// CHECK-NEXT:     %3 = "t.a"() : () -> i32
// CHECK-NEXT:     scf.yield %3 : i32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg2 : i32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %2, %1 : i32, i32
// CHECK-NEXT: }

func.func @condition_is_known_inside(%c: i1) {
  "t.outside"(%c, %c, %c, %c, %c, %c, %c, %c, %c, %c, %c, %c, %c, %c, %c) : (i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1) -> ()
  scf.if %c {
    "t.wrap"() ({ "t.use"(%c) : (i1) -> () }) : () -> ()
  } else {
    "t.use"(%c) : (i1) -> ()
  }
  return
}
// CHECK-LABEL: func.func @condition_is_known_inside(
// CHECK-NEXT:   %true = arith.constant true
// CHECK-NEXT:   %false = arith.constant false
// CHECK-NEXT:   "t.outside"(%arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0) : (i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1) -> ()
// CHECK-NEXT:   scf.if %arg0 {
// CHECK-NEXT:     "t.wrap"() ({
// CHECK-NEXT:       "t.use"(%true) : (i1) -> ()
// CHECK-NEXT:     }) : () -> ()
// CHECK-NEXT:   } else {
// CHECK-NEXT:     "t.use"(%false) : (i1) -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @values_from_outside(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %r:3 = scf.if %c -> (i32, i32, i32) {
    %a = "t.a"() : () -> i32
    scf.yield %x, %a, %y : i32, i32, i32
  } else {
    scf.yield %y, %x, %y : i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}
// CHECK-LABEL: func.func @values_from_outside(
// CHECK-NEXT:   %0 = arith.select %arg0, %arg1, %arg2 : i32
// CHECK-NEXT:   %1 = scf.if %arg0 -> (i32) {
// CHECK-NEXT:     %2 = "t.a"() : () -> i32
// CHECK-NEXT:     scf.yield %2 : i32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg1 : i32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0, %1, %arg2 : i32, i32, i32
// CHECK-NEXT: }

func.func @empty_else_and_unused_result(%c: i1, %x: i32) {
  %r = scf.if %c -> i32 {
    %a = "t.a"() : () -> i32
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  } {tag}
  return
}
// CHECK-LABEL: func.func @empty_else_and_unused_result(
// CHECK-NEXT:   scf.if %arg0 {
// CHECK-NEXT:     %0 = "t.a"() : () -> i32
// CHECK-NEXT:   } {tag}
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @truth_as_result(%c: i1, %x: i32) -> (i1, i1) {
  %r:2 = scf.if %c -> (i1, i1) {
    %same = arith.cmpi eq, %x, %x : i32
    %differs = arith.cmpi ne, %x, %x : i32
    "t.a"() : () -> ()
    scf.yield %same, %differs : i1, i1
  } else {
    %same = arith.cmpi eq, %x, %x : i32
    %differs = arith.cmpi ne, %x, %x : i32
    scf.yield %differs, %same : i1, i1
  }
  return %r#0, %r#1 : i1, i1
}
// CHECK-LABEL: func.func @truth_as_result(
// CHECK-NEXT:   %true = arith.constant true
// CHECK-NEXT:   %0 = arith.xori %arg0, %true : i1
// CHECK-NEXT:   scf.if %arg0 {
// CHECK-NEXT:     "t.a"() : () -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg0, %0 : i1, i1
// CHECK-NEXT: }

func.func @constant_choices() {
  %false = arith.constant false
  %five = arith.constant 5 : index
  scf.if %false {
    "t.never"() : () -> ()
  }
  scf.index_switch %five
  case 4 {
    "t.never"() : () -> ()
    scf.yield
  }
  case 5 {
    "t.five"() : () -> ()
    scf.yield
  }
  default {
    "t.never"() : () -> ()
  }
  return
}
// CHECK-LABEL: func.func @constant_choices(
// CHECK-NEXT:   "t.five"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @regions(%c: i1, %x: i32) -> (i32, i32) {
  %r = scf.execute_region -> i32 {
    cf.cond_br %c, ^early, ^late
  ^early:
    "t.early"() : () -> ()
    scf.yield %x : i32
  ^late:
    %s = scf.execute_region -> i32 {
      %a = "t.a"() : () -> i32
      scf.yield %a : i32
    }
    scf.yield %s : i32
  }
  %kept = scf.execute_region -> i32 no_inline {
    "t.stays"() : () -> ()
    scf.yield %x : i32
  }
  return %r, %kept : i32, i32
}
// CHECK-LABEL: func.func @regions(
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.early"() : () -> ()
// CHECK-NEXT:   cf.br ^bb3(%arg1 : i32)
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   %0 = "t.a"() : () -> i32
// CHECK-NEXT:   cf.br ^bb3(%0 : i32)
// CHECK-NEXT: ^bb3(%1: i32):
// CHECK-NEXT:   scf.execute_region no_inline {
// CHECK-NEXT:     "t.stays"() : () -> ()
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   return %1, %arg1 : i32, i32
// CHECK-NEXT: }

// The selector is 2^32 + 1, not 1.
func.func @wide_selector() {
  %selector = arith.constant 4294967297 : index
  scf.index_switch %selector
  case 1 {
    "t.one"() : () -> ()
    scf.yield
  }
  default {
    "t.other"() : () -> ()
  }
  return
}
// CHECK-LABEL: func.func @wide_selector(
// CHECK-NEXT:   "t.other"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }
