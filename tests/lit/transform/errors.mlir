// RUN: not refold-opt %s --split-input-file --transform-interpreter 2>&1 | FileCheck %s

// CHECK: error: 'linalg.reduce' op cannot be tiled in parallel: the iterations of loop 0 update the same elements
// CHECK: note: while applying 'transform.structured.tile_using_forall'
func.func @race(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %r:2 = transform.structured.tile_using_forall %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK: error: 'linalg.reduce' op cannot be padded: the padding of loop 0 would be accumulated into output 0
func.func @shows(%in: tensor<3xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<3xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.maxsi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %r:3 = transform.structured.pad %op pad_to_multiple_of [2] {padding_dimensions = [0], padding_values = [0, 0]} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK: error: 'transform.annotate' uses a handle that is no longer valid
// CHECK: note: operand #0 is defined here
// CHECK: note: this op consumed its ops, or one that holds them
func.func @consumed(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %inner = transform.structured.match ops{["arith.addi"]} in %op : (!transform.any_op) -> !transform.any_op
    %generic = transform.structured.generalize %op : (!transform.any_op) -> !transform.any_op
    transform.annotate %inner "late" : !transform.any_op
    transform.yield
  }
}

// -----
// CHECK: error: 'transform.loop.peel' op does not apply to 'linalg.reduce'
func.func @wrong_kind(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %r:2 = transform.loop.peel %op : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK: error: 'transform.structured.tile_using_for' gives 2 handles, not 3
func.func @wrong_count(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %r:3 = transform.structured.tile_using_for %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK: error: the sequence @__transform_main includes itself

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @__transform_main failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----
// CHECK: error: 'builtin.module' op has no named sequence @__transform_main to run
module {}
