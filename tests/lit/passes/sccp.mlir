// RUN: refold-opt %s --sccp | FileCheck %s

// CHECK-LABEL: @only_edges_that_can_run(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: cf.br ^bb1(%c1_i32 : i32)
// CHECK-NEXT: ^bb1(%0: i32):
// CHECK-NEXT: cf.cond_br %false, ^bb1(%arg1 : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: cf.cond_br %arg0, ^bb1(%c1_i32 : i32), ^bb3
// CHECK-NEXT: ^bb3:
// CHECK-NEXT: return %c1_i32 : i32
func.func @only_edges_that_can_run(%again: i1, %unknown: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  cf.br ^head(%c1 : i32)
^head(%x: i32):
  %changed = arith.cmpi ne, %x, %c1 : i32
  cf.cond_br %changed, ^head(%unknown : i32), ^tail
^tail:
  %same = arith.muli %x, %x : i32
  cf.cond_br %again, ^head(%same : i32), ^done
^done:
  return %same : i32
}

// CHECK-LABEL: @through_regions(
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: %0:2 = scf.for %arg2 = %arg0 to %arg0 step %arg0 iter_args(%arg3 = %c1_i32, %arg4 = %c1_i32) -> (i32, i32) {
// CHECK-NEXT: %1 = arith.addi %arg4, %c1_i32 : i32
// CHECK-NEXT: scf.yield %c1_i32, %1 : i32, i32
// CHECK-NEXT: }
// CHECK-NEXT: return %c1_i32, %0#1 : i32, i32
func.func @through_regions(%n: index, %c: i1) -> (i32, i32) {
  %c1 = arith.constant 1 : i32
  %r:2 = scf.for %i = %n to %n step %n iter_args(%fixed = %c1, %count = %c1) -> (i32, i32) {
    %either = scf.if %c -> i32 {
      scf.yield %fixed : i32
    } else {
      scf.yield %c1 : i32
    }
    %next = arith.addi %count, %either : i32
    scf.yield %either, %next : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @always_given_five(
// CHECK-NEXT: %c5_i32 = arith.constant 5 : i32
// CHECK-NEXT: %c10_i32 = arith.constant 10 : i32
// CHECK-NEXT: return %c10_i32, %arg1 : i32, i32
func.func private @always_given_five(%x: i32, %y: i32) -> (i32, i32) {
  %0 = arith.addi %x, %x : i32
  return %0, %y : i32, i32
}

// CHECK-LABEL: @escapes(
// CHECK-NEXT: return %arg0 : i32
func.func private @escapes(%x: i32) -> i32 {
  return %x : i32
}

// CHECK-LABEL: @through_calls(
// CHECK-NEXT: %f = constant @escapes : (i32) -> i32
// CHECK-NEXT: %c10_i32 = arith.constant 10 : i32
// CHECK-NEXT: %c5_i32 = arith.constant 5 : i32
// CHECK-NEXT: %0:2 = call @always_given_five(%c5_i32, %c5_i32) : (i32, i32) -> (i32, i32)
// CHECK-NEXT: %1:2 = call @always_given_five(%c5_i32, %c10_i32) : (i32, i32) -> (i32, i32)
// CHECK-NEXT: %2 = call @escapes(%c5_i32) : (i32) -> i32
// CHECK-NEXT: return %c10_i32, %1#1, %2, %f : i32, i32, i32, (i32) -> i32
func.func @through_calls() -> (i32, i32, i32, (i32) -> i32) {
  %c5 = arith.constant 5 : i32
  %first:2 = call @always_given_five(%c5, %c5) : (i32, i32) -> (i32, i32)
  %second:2 = call @always_given_five(%c5, %first#0) : (i32, i32) -> (i32, i32)
  %f = func.constant @escapes : (i32) -> i32
  %third = call @escapes(%c5) : (i32) -> i32
  return %second#0, %second#1, %third, %f : i32, i32, i32, (i32) -> i32
}

// CHECK-LABEL: @some_results(
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<3x?xi8> -> memref<i8>, index, index, index, index, index
// CHECK-NEXT: return %c3, %sizes#1 : index, index
func.func @some_results(%m: memref<3x?xi8>) -> (index, index) {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<3x?xi8> -> memref<i8>, index, index, index, index, index
  return %sizes#0, %sizes#1 : index, index
}

// On the first visit the position looks constant. Folding on that guess must not change the op.
// CHECK-LABEL: @a_guess_leaves_no_trace(
// CHECK: ^bb1(%0: index):
// CHECK-NEXT: vector.extract %arg0[%0]
func.func @a_guess_leaves_no_trace(%lanes: vector<4xi1>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^search(%c0 : index)
^search(%at: index):
  %found = vector.extract %lanes[%at] : i1 from vector<4xi1>
  %next = arith.addi %at, %c1 : index
  cf.cond_br %found, ^done, ^search(%next : index)
^done:
  return %at : index
}

// A fold sees both an operand's constant and the op that defines it.
// CHECK-LABEL: @constant_and_structure(
// CHECK: %[[BOTH:.*]] = arith.constant dense<[1, 2]>
// CHECK: return %[[BOTH]]
func.func @constant_and_structure(%i: index) -> tensor<2xi8> {
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %both = tensor.from_elements %c1, %c2 : tensor<2xi8>
  %one = tensor.extract_slice %both[%i] [1] [1] : tensor<2xi8> to tensor<1xi8>
  %same = tensor.insert_slice %one into %both[%i] [1] [1] : tensor<1xi8> into tensor<2xi8>
  return %same : tensor<2xi8>
}
