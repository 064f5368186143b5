// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

func.func @constants(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  %three = arith.constant 3 : i32
  cf.assert %true, "holds"
  cf.cond_br %true, ^choose, ^end(%y : i32)
^choose:
  cf.switch %three : i32, [default: ^end(%y : i32), 3: ^end(%x : i32)]
^end(%r: i32):
  return %r : i32
}
// CHECK-LABEL: func.func @constants(
// CHECK-NEXT:   return %arg0 : i32
// CHECK-NEXT: }

func.func @passing_through(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c weights([1, 7]), ^pass(%x : i32), ^work
^work:
  "t.work"() : () -> ()
  cf.br ^pass(%y : i32)
^pass(%a: i32):
  cf.br ^loop(%a : i32)
^loop(%b: i32):
  %go, %next = "t.step"(%b) : (i32) -> (i1, i32)
  cf.cond_br %go, ^loop(%next : i32), ^end
^end:
  return %b : i32
}
// CHECK-LABEL: func.func @passing_through(
// CHECK-NEXT:   cf.cond_br %arg0 weights([1, 7]), ^bb2(%arg1 : i32), ^bb1
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.work"() : () -> ()
// CHECK-NEXT:   cf.br ^bb2(%arg2 : i32)
// CHECK-NEXT: ^bb2(%0: i32):
// CHECK-NEXT:   %1:2 = "t.step"(%0) : (i32) -> (i1, i32)
// CHECK-NEXT:   cf.cond_br %1#0, ^bb2(%1#1 : i32), ^bb3
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }

func.func @same_successor(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  cf.cond_br %c, ^end(%x, %x : i32, i32), ^end(%x, %y : i32, i32)
^end(%a: i32, %b: i32):
  return %a, %b : i32, i32
}
// CHECK-LABEL: func.func @same_successor(
// CHECK-NEXT:   %0 = arith.select %arg0, %arg1, %arg2 : i32
// CHECK-NEXT:   return %arg1, %0 : i32, i32
// CHECK-NEXT: }

func.func @known_condition(%c: i1) {
  cf.cond_br %c, ^yes, ^no
^yes:
  "t.use"(%c) : (i1) -> ()
  cf.cond_br %c, ^end, ^no
^no:
  "t.use"(%c) : (i1) -> ()
  return
^end:
  return
}
// CHECK-LABEL: func.func @known_condition(
// CHECK-NEXT:   %true = arith.constant true
// CHECK-NEXT:   %false = arith.constant false
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.use"(%true) : (i1) -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   "t.use"(%false) : (i1) -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @unreachable_side(%c: i1) {
  cf.cond_br %c, ^never, ^end
^never:
  ub.unreachable
^end:
  return
}
// CHECK-LABEL: func.func @unreachable_side(
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @switches(%k: i32) {
  cf.switch %k : i32, [default: ^rest, 1: ^one, 2: ^pass]
^pass:
  cf.br ^b
^one:
  "t.one"() : () -> ()
  cf.switch %k : i32, [default: ^a, 1: ^b]
^rest:
  "t.rest"() : () -> ()
  cf.switch %k : i32, [default: ^a, 2: ^one_more, 5: ^a, 6: ^b]
^one_more:
  "t.never"() : () -> ()
  return
^a:
  "t.a"() : () -> ()
  return
^b:
  "t.b"() : () -> ()
  return
}
// CHECK-LABEL: func.func @switches(
// CHECK-NEXT:   cf.switch %arg0 : i32, [
// CHECK-NEXT:     default: ^bb2,
// CHECK-NEXT:     1: ^bb1,
// CHECK-NEXT:     2: ^bb4
// CHECK-NEXT:   ]
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.one"() : () -> ()
// CHECK-NEXT:   cf.br ^bb4
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   "t.rest"() : () -> ()
// CHECK-NEXT:   cf.switch %arg0 : i32, [
// CHECK-NEXT:     default: ^bb3,
// CHECK-NEXT:     6: ^bb4
// CHECK-NEXT:   ]
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   "t.a"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: ^bb4:
// CHECK-NEXT:   "t.b"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @ring(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  cf.br ^b
^b:
  cf.br ^a
}
// CHECK-LABEL: func.func @ring(
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   cf.br ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   cf.br ^bb1
// CHECK-NEXT: }
