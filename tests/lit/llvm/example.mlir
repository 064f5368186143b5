// RUN: refold-opt %S/../../../examples/type-consistency.mlir --sroa --mem2reg | FileCheck %s --check-prefix=ALONE
// RUN: refold-opt %S/../../../examples/type-consistency.mlir --llvm-type-consistency --sroa --mem2reg | FileCheck %s

// ALONE: llvm.alloca

// CHECK-NOT: llvm.alloca
// CHECK: %[[X:.*]] = llvm.trunc %arg0
// CHECK: %[[HIGH:.*]] = llvm.lshr %arg0
// CHECK: %[[Y:.*]] = llvm.trunc %[[HIGH]]
// CHECK: llvm.add %[[X]], %[[Y]]
