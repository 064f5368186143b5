// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// The distance between the bounds does not fit a signed i8, but the loop runs twice.
func.func @wide_span() {
  %from = arith.constant -100 : i8
  %to = arith.constant 90 : i8
  %by = arith.constant 100 : i8
  scf.for %i = %from to %to step %by : i8 {
    "t.use"(%i) : (i8) -> ()
  }
  return
}
// CHECK-LABEL: func.func @wide_span(
// CHECK-NEXT:   %c-100_i8 = arith.constant -100 : i8
// CHECK-NEXT:   %c90_i8 = arith.constant 90 : i8
// CHECK-NEXT:   %c100_i8 = arith.constant 100 : i8
// CHECK-NEXT:   scf.for %arg0 = %c-100_i8 to %c90_i8 step %c100_i8  : i8 {
// CHECK-NEXT:     "t.use"(%arg0) : (i8) -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

// In an unsigned loop, a set top bit is a large number.
func.func @unsigned_once() {
  %from = arith.constant 0 : i8
  %to = arith.constant 200 : i8
  scf.for unsigned %i = %from to %to step %to : i8 {
    "t.use"(%i) : (i8) -> ()
  }
  return
}
// CHECK-LABEL: func.func @unsigned_once(
// CHECK-NEXT:   %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT:   "t.use"(%c0_i8) : (i8) -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

// Both arguments of the body get the value of the first branch.
func.func @if_result_passed_twice(%x: i32) {
  %r:2 = scf.while : () -> (i32, i32) {
    %go = "t.test"() : () -> i1
    %v = scf.if %go -> i32 {
      %a = "t.step"() : () -> i32
      scf.yield %a : i32
    } else {
      scf.yield %x : i32
    }
    scf.condition(%go) %v, %v : i32, i32
  } do {
  ^bb0(%b: i32, %c: i32):
    "t.use"(%b, %c) : (i32, i32) -> ()
    scf.yield
  }
  return
}
// CHECK-LABEL: func.func @if_result_passed_twice(
// CHECK-NEXT:   scf.while : () -> () {
// CHECK-NEXT:     %0 = "t.test"() : () -> i1
// CHECK-NEXT:     scf.condition(%0)
// CHECK-NEXT:   } do {
// CHECK-NEXT:     %0 = "t.step"() : () -> i32
// CHECK-NEXT:     "t.use"(%0, %0) : (i32, i32) -> ()
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

// Two updates of one output both take effect.
func.func @two_updates(%whole: tensor<8xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) in (1) shared_outs(%o = %whole) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
      tensor.parallel_insert_slice %b into %o[4] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @two_updates(
// CHECK-NEXT:   %inserted_slice = tensor.insert_slice %arg1 into %arg0[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
// CHECK-NEXT:   %inserted_slice_0 = tensor.insert_slice %arg2 into %inserted_slice[4] [2] [1] : tensor<2xf32> into tensor<8xf32>
// CHECK-NEXT:   return %inserted_slice_0 : tensor<8xf32>
// CHECK-NEXT: }

// The updates are not in the order of the outputs, and keep their destinations.
func.func @crossed_updates(%t: tensor<8xf32>, %a: tensor<1xf32>, %b: tensor<1xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %r:2 = scf.forall (%i) in (8) shared_outs(%first = %vague, %second = %vague) -> (tensor<?xf32>, tensor<?xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %b into %second[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
      tensor.parallel_insert_slice %a into %first[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
}
// CHECK-LABEL: func.func @crossed_updates(
// CHECK-NEXT:   %0:2 = scf.forall (%arg3) in (8) shared_outs(%arg4 = %arg0, %arg5 = %arg0) -> (tensor<8xf32>, tensor<8xf32>) {
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %arg2 into %arg5[%arg3] [1] [1] : tensor<1xf32> into tensor<8xf32>
// CHECK-NEXT:       tensor.parallel_insert_slice %arg1 into %arg4[%arg3] [1] [1] : tensor<1xf32> into tensor<8xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   %cast = tensor.cast %0#0 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT:   %cast_0 = tensor.cast %0#1 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT:   return %cast, %cast_0 : tensor<?xf32>, tensor<?xf32>
// CHECK-NEXT: }
