// RUN: refold-opt %s --one-shot-bufferize=bufferize-function-boundaries --check-rewrites | FileCheck %s

// CHECK-LABEL: @slice_updated_in_a_loop
// CHECK-NOT: memref.alloc
// CHECK: linalg.fill ins(%arg1 : i64) outs(%subview
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @slice_updated_in_a_loop(%t: tensor<4xi64>, %v: i64) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c0 to %c4 step %c2 iter_args(%all = %t) -> tensor<4xi64> {
    %part = tensor.extract_slice %all[%i] [2] [1] : tensor<4xi64> to tensor<2xi64>
    %new = linalg.fill ins(%v : i64) outs(%part : tensor<2xi64>) -> tensor<2xi64>
    %next = tensor.insert_slice %new into %all[%i] [2] [1] : tensor<2xi64> into tensor<4xi64>
    scf.yield %next : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}

// CHECK-LABEL: @threads_share_no_scratch
// CHECK: scf.forall (%{{.*}}) in (4) {
// CHECK-NEXT: memref.alloc
func.func @threads_share_no_scratch(%t: tensor<4xi64>, %v: i64) -> tensor<4xi64> {
  %scratch = tensor.empty() : tensor<1xi64>
  %r = scf.forall (%i) in (4) shared_outs(%all = %t) -> tensor<4xi64> {
    %one = linalg.fill ins(%v : i64) outs(%scratch : tensor<1xi64>) -> tensor<1xi64>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %all[%i] [1] [1] : tensor<1xi64> into tensor<4xi64>
    }
  }
  return %r : tensor<4xi64>
}

func.func private @table() -> tensor<1xi64> {
  %t = arith.constant dense<1> : tensor<1xi64>
  return %t : tensor<1xi64>
}

// CHECK-LABEL: @callee_returns_a_constant
// CHECK: memref.copy %0, %[[NEW:.*]] :
// CHECK-NEXT: memref.store %arg0, %[[NEW]]
func.func @callee_returns_a_constant(%v: i64, %i: index) -> tensor<1xi64> {
  %t = call @table() : () -> tensor<1xi64>
  %u = tensor.insert %v into %t[%i] : tensor<1xi64>
  return %u : tensor<1xi64>
}

func.func private @twice(%v: i64) -> (tensor<1xi64>, tensor<1xi64>) {
  %t = tensor.from_elements %v : tensor<1xi64>
  return %t, %t : tensor<1xi64>, tensor<1xi64>
}

// CHECK-LABEL: @callee_returns_one_buffer_twice
// CHECK: memref.copy %0#0, %[[NEW:.*]] :
// CHECK-NEXT: memref.store %arg1, %[[NEW]]
func.func @callee_returns_one_buffer_twice(%v: i64, %w: i64, %i: index) -> (tensor<1xi64>, i64) {
  %a, %b = call @twice(%v) : (i64) -> (tensor<1xi64>, tensor<1xi64>)
  %u = tensor.insert %w into %a[%i] : tensor<1xi64>
  %x = tensor.extract %b[%i] : tensor<1xi64>
  return %u, %x : tensor<1xi64>, i64
}

// CHECK-LABEL: @only_the_diagonal
// CHECK: memref.copy
// CHECK-NEXT: linalg.generic
func.func @only_the_diagonal(%v: tensor<2xi64>) -> tensor<2x2xi64> {
  %ones = arith.constant dense<1> : tensor<2x2xi64>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<2xi64>) outs(%ones : tensor<2x2xi64>) {
  ^bb0(%x: i64, %old: i64):
    linalg.yield %x : i64
  } -> tensor<2x2xi64>
  return %r : tensor<2x2xi64>
}

ml_program.global private mutable @state(dense<0> : tensor<1xi64>) : tensor<1xi64>

// CHECK-LABEL: @global_read_after_store
// CHECK: memref.copy %0, %[[OLD:.*]] :
// CHECK: memref.load %[[OLD]]
func.func @global_read_after_store(%t: tensor<1xi64>, %i: index) -> i64 {
  %old = ml_program.global_load @state : tensor<1xi64>
  ml_program.global_store @state = %t : tensor<1xi64>
  %x = tensor.extract %old[%i] : tensor<1xi64>
  return %x : i64
}

// CHECK-LABEL: @argument_updated_in_a_later_block
// CHECK: memref.store %arg1, %alloc
// CHECK-NEXT: memref.load %arg0
func.func @argument_updated_in_a_later_block(%t: tensor<1xi64>, %v: i64, %i: index) -> (tensor<1xi64>, i64) {
  cf.br ^next
^next:
  %u = tensor.insert %v into %t[%i] : tensor<1xi64>
  %x = tensor.extract %t[%i] : tensor<1xi64>
  return %u, %x : tensor<1xi64>, i64
}
