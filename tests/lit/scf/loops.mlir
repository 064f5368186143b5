// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

func.func @never_and_once(%n: index, %x: i32) -> (i32, i32) {
  %two = arith.constant 2 : index
  %never = scf.for %i = %n to %n step %two iter_args(%a = %x) -> i32 {
    %b = "t.never"(%a) : (i32) -> i32
    scf.yield %b : i32
  }
  %end = arith.addi %n, %two overflow<nsw> : index
  %once = scf.for %i = %n to %end step %two iter_args(%a = %x) -> i32 {
    %b = "t.once"(%i, %a) : (index, i32) -> i32
    scf.yield %b : i32
  }
  return %never, %once : i32, i32
}
// CHECK-LABEL: func.func @never_and_once(
// CHECK-NEXT:   %0 = "t.once"(%arg0, %arg1) : (index, i32) -> i32
// CHECK-NEXT:   return %arg1, %0 : i32, i32
// CHECK-NEXT: }

func.func @bound_that_may_wrap(%n: index) {
  %two = arith.constant 2 : index
  %end = arith.addi %n, %two : index
  scf.for %i = %n to %end step %two {
    "t.use"(%i) : (index) -> ()
  }
  return
}
// CHECK-LABEL: func.func @bound_that_may_wrap(
// CHECK-NEXT:   %c2 = arith.constant 2 : index
// CHECK-NEXT:   %0 = arith.addi %arg0, %c2 : index
// CHECK-NEXT:   scf.for %arg1 = %arg0 to %0 step %c2 {
// CHECK-NEXT:     "t.use"(%arg1) : (index) -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @step_that_goes_nowhere(%n: index, %m: index) {
  %zero = arith.constant 0 : index
  %nine = arith.constant 9 : index
  %back = arith.constant -1 : index
  scf.for %i = %n to %m step %zero {
    "t.a"() : () -> ()
  }
  scf.for %i = %zero to %nine step %zero {
    "t.b"() : () -> ()
  }
  scf.for %i = %zero to %nine step %back {
    "t.c"() : () -> ()
  }
  scf.for %i = %nine to %zero step %n {
    "t.d"() : () -> ()
  }
  scf.for %i = %n to %m step %back {
    "t.e"() : () -> ()
  }
  scf.for %i = %nine to %zero step %back {
    "t.f"() : () -> ()
  }
  return
}
// CHECK-LABEL: func.func @step_that_goes_nowhere(
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @only_yields(%x: i32, %y: i32) -> i32 {
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  %r = scf.for %i = %one to %nine step %one iter_args(%a = %x) -> i32 {
    scf.yield %y : i32
  }
  return %r : i32
}
// CHECK-LABEL: func.func @only_yields(
// CHECK-NEXT:   return %arg1 : i32
// CHECK-NEXT: }

func.func @carried_values(%n: index, %m: index, %x: i32) -> (i32, i32, i32) {
  %r:4 = scf.for %i = %n to %m step %n iter_args(%fixed = %x, %a = %x, %twin = %x, %idle = %x) -> (i32, i32, i32, i32) {
    %next = "t.step"(%fixed, %a, %twin) : (i32, i32, i32) -> i32
    %other = "t.other"() : () -> i32
    scf.yield %fixed, %next, %next, %other : i32, i32, i32, i32
  } {tag}
  return %r#0, %r#1, %r#2 : i32, i32, i32
}
// CHECK-LABEL: func.func @carried_values(
// CHECK-NEXT:   %0 = scf.for %arg3 = %arg0 to %arg1 step %arg0 iter_args(%arg4 = %arg2) -> (i32) {
// CHECK-NEXT:     %1 = "t.step"(%arg2, %arg4, %arg4) : (i32, i32, i32) -> i32
// CHECK-NEXT:     %2 = "t.other"() : () -> i32
// CHECK-NEXT:     scf.yield %1 : i32
// CHECK-NEXT:   } {tag}
// CHECK-NEXT:   return %arg2, %0, %0 : i32, i32, i32
// CHECK-NEXT: }

func.func @carried_cast(%n: index, %m: index, %t: tensor<4xf32>) -> tensor<?xf32> {
  %vague = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %n to %m step %n iter_args(%a = %vague) -> tensor<?xf32> {
    %b = "t.step"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    scf.yield %b : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
// CHECK-LABEL: func.func @carried_cast(
// CHECK-NEXT:   %0 = scf.for %arg3 = %arg0 to %arg1 step %arg0 iter_args(%arg4 = %arg2) -> (tensor<4xf32>) {
// CHECK-NEXT:     %cast_0 = tensor.cast %arg4 : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT:     %1 = "t.step"(%cast_0) : (tensor<?xf32>) -> tensor<?xf32>
// CHECK-NEXT:     %cast_1 = tensor.cast %1 : tensor<?xf32> to tensor<4xf32>
// CHECK-NEXT:     scf.yield %cast_1 : tensor<4xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   %cast = tensor.cast %0 : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT:   return %cast : tensor<?xf32>
// CHECK-NEXT: }

func.func @body_knows_the_test(%limit: i32) {
  %r:2 = scf.while : () -> (i32, i1) {
    %a = "t.next"() : () -> i32
    %go = arith.cmpi slt, %a, %limit : i32
    scf.condition(%go) %a, %go : i32, i1
  } do {
  ^bb0(%b: i32, %went: i1):
    %opposite = arith.cmpi sge, %b, %limit : i32
    %unrelated = arith.cmpi ult, %b, %limit : i32
    "t.use"(%went, %opposite, %unrelated) : (i1, i1, i1) -> ()
    scf.yield
  }
  return
}
// CHECK-LABEL: func.func @body_knows_the_test(
// CHECK-NEXT:   %true = arith.constant true
// CHECK-NEXT:   %false = arith.constant false
// CHECK-NEXT:   %0 = scf.while : () -> i32 {
// CHECK-NEXT:     %1 = "t.next"() : () -> i32
// CHECK-NEXT:     %2 = arith.cmpi slt, %1, %arg0 : i32
// CHECK-NEXT:     scf.condition(%2) %1 : i32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg1: i32):
// CHECK-NEXT:     %1 = arith.cmpi ult, %arg1, %arg0 : i32
// CHECK-NEXT:     "t.use"(%true, %false, %1) : (i1, i1, i1) -> ()
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @permuted(%x: i32, %y: f32) -> (f32, i32) {
  %r:2 = scf.while (%a = %x, %b = %y) : (i32, f32) -> (f32, i32) {
    %go = "t.test"() : () -> i1
    scf.condition(%go) %b, %a : f32, i32
  } do {
  ^bb0(%c: f32, %d: i32):
    %n:2 = "t.step"(%c, %d) : (f32, i32) -> (i32, f32)
    scf.yield %n#0, %n#1 : i32, f32
  }
  return %r#0, %r#1 : f32, i32
}
// CHECK-LABEL: func.func @permuted(
// CHECK-NEXT:   %0:2 = scf.while (%arg2 = %arg0, %arg3 = %arg1) : (i32, f32) -> (i32, f32) {
// CHECK-NEXT:     %1 = "t.test"() : () -> i1
// CHECK-NEXT:     scf.condition(%1) %arg2, %arg3 : i32, f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg2: i32, %arg3: f32):
// CHECK-NEXT:     %1:2 = "t.step"(%arg3, %arg2) : (f32, i32) -> (i32, f32)
// CHECK-NEXT:     scf.yield %1#0, %1#1 : i32, f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0#1, %0#0 : f32, i32
// CHECK-NEXT: }

func.func @if_moves_into_body(%x: i32) -> i32 {
  %r = scf.while : () -> i32 {
    %go, %seen = "t.test"() : () -> (i1, f32)
    %v = scf.if %go -> i32 {
      %a = "t.step"(%seen) : (f32) -> i32
      scf.yield %a : i32
    } else {
      scf.yield %x : i32
    }
    scf.condition(%go) %v : i32
  } do {
  ^bb0(%b: i32):
    "t.use"(%b) : (i32) -> ()
    scf.yield
  }
  return %r : i32
}
// CHECK-LABEL: func.func @if_moves_into_body(
// CHECK-NEXT:   %0 = scf.while : () -> f32 {
// CHECK-NEXT:     %1:2 = "t.test"() : () -> (i1, f32)
// CHECK-NEXT:     scf.condition(%1#0) %1#1 : f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg1: f32):
// CHECK-NEXT:     %1 = "t.step"(%arg1) : (f32) -> i32
// CHECK-NEXT:     "t.use"(%1) : (i32) -> ()
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg0 : i32
// CHECK-NEXT: }
