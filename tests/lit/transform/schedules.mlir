// RUN: refold-opt %s --split-input-file --transform-interpreter --test-transform-dialect-erase-schedule | FileCheck %s
// RUN: refold-opt %s --split-input-file | refold-opt --split-input-file --transform-interpreter --test-transform-dialect-erase-schedule | FileCheck %s

// CHECK-LABEL: @fill_stays_outside
// CHECK: linalg.fill
// CHECK: scf.for
// CHECK-NOT: linalg.fill
// CHECK: linalg.reduce
func.func @fill_stays_outside(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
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
    %tiled, %loop = transform.structured.fuse %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK-LABEL: @index_counts_from_the_start
// CHECK: scf.for %[[I:[a-z0-9]+]]
// CHECK: linalg.index 0
// CHECK-NEXT: affine.apply #{{.*}}(%[[I]])
// CHECK: linalg.reduce
func.func @index_counts_from_the_start(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %at = linalg.index 0 : index
    %i = arith.index_cast %at : index to i64
    %new = arith.addi %old, %i : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %r:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----
// CHECK-LABEL: @padded_with_the_least
// CHECK: %[[LEAST:.*]] = arith.constant -9223372036854775808
// CHECK: linalg.pack %{{.*}} padding_value(%[[LEAST]] : i64)
func.func @padded_with_the_least(%in: tensor<3xi64>, %start: i64) -> tensor<i64> {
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
    %packed = transform.structured.pack %op packed_sizes = [2] : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----
// CHECK-LABEL: @size_from_a_parameter
// CHECK-NOT: scf.for
// CHECK-COUNT-2: vector.multi_reduction <add>, {{.*}} : vector<3xi64> to i64
func.func @size_from_a_parameter(%in: tensor<6xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<6xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %three = transform.param.constant 3 : i64 -> !transform.param<i64>
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [%three] : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op)
    transform.structured.vectorize %tiled : !transform.any_op
    transform.loop.unroll %loop {factor = 2} : !transform.any_op
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %same = transform.apply_registered_pass "canonicalize" with options = {"top-down" = false} to %function : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----
// CHECK-LABEL: @second_alternative
// CHECK: scf.for %
// CHECK-NOT: first
func.func @second_alternative(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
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
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.alternatives %function : !transform.any_op {
    ^bb0(%scope: !transform.any_op):
      %op = transform.structured.match ops{["linalg.reduce"]} in %scope : (!transform.any_op) -> !transform.any_op
      transform.annotate %op "first" : !transform.any_op
      %r:2 = transform.structured.tile_using_forall %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }, {
    ^bb0(%scope: !transform.any_op):
      %op = transform.structured.match ops{["linalg.reduce"]} in %scope : (!transform.any_op) -> !transform.any_op
      %r:2 = transform.structured.tile_using_for %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }
}

// -----
// CHECK-LABEL: @handles
// CHECK-SAME: {summed = tensor<4xi64>}
// CHECK: linalg.fill {fills = 1 : i64}
// CHECK: linalg.reduce {{.*}}{fills = 1 : i64}
func.func @handles(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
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
    %all = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    %fill, %sum = transform.split_handle %all : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %producer = transform.get_producer_of_operand %sum[1] : (!transform.any_op) -> !transform.any_op
    %once = transform.merge_handles deduplicate %fill, %producer : !transform.any_op
    %count = transform.num_associations %once : (!transform.any_op) -> !transform.param<i64>
    transform.foreach %all : !transform.any_op {
    ^bb0(%each: !transform.any_op):
      transform.annotate %each "fills" = %count : !transform.any_op, !transform.param<i64>
    }
    %function = transform.get_parent_op %sum {isolated_from_above} : (!transform.any_op) -> !transform.any_op
    %operand = transform.get_operand %sum[except(1)] : (!transform.any_op) -> !transform.any_value
    %type = transform.get_type %operand : (!transform.any_value) -> !transform.type
    transform.annotate %function "summed" = %type : !transform.any_op, !transform.type
    transform.yield
  }
}

// -----
// CHECK-LABEL: @matchers
// CHECK: linalg.fill
// CHECK: linalg.generic
func.func @matchers(%in: tensor<4xi64>, %start: i64) -> tensor<i64> {
  %empty = tensor.empty() : tensor<i64>
  %out = linalg.fill ins(%start : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %r = linalg.reduce ins(%in : tensor<4xi64>) outs(%out : tensor<i64>) dimensions = [0] (%x: i64, %old: i64) {
    %new = arith.addi %old, %x : i64
    linalg.yield %new : i64
  }
  return %r : tensor<i64>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_sum(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["linalg.reduce"] : !transform.any_op
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @spell_out(%op: !transform.any_op {transform.consumed}) {
    %generic = transform.structured.generalize %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    %none = transform.include @is_sum failures(suppress) (%root) : (!transform.any_op) -> !transform.any_op
    %updated = transform.foreach_match in %root @is_sum -> @spell_out : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
