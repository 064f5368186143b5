// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize=region-simplify=aggressive | FileCheck %s

func.func @differing_operands(%c: i1, %x: i32, %y: i32) {
  cf.cond_br %c, ^a, ^b
^a:
  %p = "t.work"(%x, %x, %c) : (i32, i32, i1) -> i32
  "t.use"(%p) : (i32) -> ()
  return
^b:
  %q = "t.work"(%y, %y, %c) : (i32, i32, i1) -> i32
  "t.use"(%q) : (i32) -> ()
  return
}
// CHECK-LABEL: func.func @differing_operands(
// CHECK-NEXT:   %0 = arith.select %arg0, %arg1, %arg2 : i32
// CHECK-NEXT:   %1 = "t.work"(%0, %0, %arg0) : (i32, i32, i1) -> i32
// CHECK-NEXT:   "t.use"(%1) : (i32) -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @predecessor_cannot_pass_values(%x: i32, %y: i32) {
  "t.branch"()[^a, ^b, ^c, ^d] : () -> ()
^a:
  "t.stop"(%x) : (i32) -> ()
^b:
  "t.stop"(%y) : (i32) -> ()
^c:
  return
^d:
  return
}
// CHECK-LABEL: func.func @predecessor_cannot_pass_values(
// CHECK-NEXT:   "t.branch"()[^bb1, ^bb2, ^bb3, ^bb3] : () -> ()
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.stop"(%arg0) : (i32) -> ()
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   "t.stop"(%arg1) : (i32) -> ()
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @blocks_with_regions_stay(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  "t.wrap"() ({ "t.end"() : () -> () }) : () -> ()
  return
^b:
  "t.wrap"() ({ "t.end"() : () -> () }) : () -> ()
  return
}
// CHECK-LABEL: func.func @blocks_with_regions_stay(
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.wrap"() ({
// CHECK-NEXT:     "t.end"() : () -> ()
// CHECK-NEXT:   }) : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   "t.wrap"() ({
// CHECK-NEXT:     "t.end"() : () -> ()
// CHECK-NEXT:   }) : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @unvarying_argument(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  cf.cond_br %c, ^work, ^end(%x, %x : i32, i32)
^work:
  "t.work"() : () -> ()
  cf.br ^end(%x, %y : i32, i32)
^end(%a: i32, %b: i32):
  return %a, %b : i32, i32
}
// CHECK-LABEL: func.func @unvarying_argument(
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : i32)
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.work"() : () -> ()
// CHECK-NEXT:   cf.br ^bb2(%arg2 : i32)
// CHECK-NEXT: ^bb2(%0: i32):
// CHECK-NEXT:   return %arg1, %0 : i32, i32
// CHECK-NEXT: }
