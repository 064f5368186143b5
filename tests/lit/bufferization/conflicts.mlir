// RUN: refold-opt %s --one-shot-bufferize='bufferize-function-boundaries test-analysis-only print-conflicts' | FileCheck %s
// RUN: refold-opt %s --one-shot-bufferize='bufferize-function-boundaries print-conflicts' 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: refold-opt %s --one-shot-bufferize | FileCheck %s --check-prefix=INSIDE

// CHECK: attributes {"C_0[DEF: bbArg 0]"}
// CHECK-NEXT: tensor.insert {{.*}} {"C_0[CONFL-WRITE: 1]", __inplace_operands_attr__ = ["none", "false", "none"]}
// CHECK-NEXT: tensor.extract {{.*}} {"C_0[READ: 0]", __inplace_operands_attr__ = ["true", "none"]}
// INSIDE: func.func @read_after_write(%arg0: tensor<4xi64>
// INSIDE-NEXT: bufferization.to_buffer %arg0
// INSIDE: bufferization.to_tensor %alloc
func.func @read_after_write(%t: tensor<4xi64>, %v: i64, %i: index) -> (tensor<4xi64>, i64) {
  // REMARK: :13:8: remark: operand #1 of 'tensor.insert' is copied
  %u = tensor.insert %v into %t[%i] : tensor<4xi64>
  // REMARK: :15:8: note: 'tensor.extract' reads its operand #0
  %x = tensor.extract %t[%i] : tensor<4xi64>
  return %u, %x : tensor<4xi64>, i64
}
