// RUN: refold-opt %s --inline | FileCheck %s

llvm.func @use(!llvm.ptr)

llvm.func @frame(%copy: !llvm.ptr {llvm.byval = i64}, %n: i32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %fixed = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %sized = llvm.alloca %n x i8 : (i32) -> !llvm.ptr
  llvm.call @use(%fixed) : (!llvm.ptr) -> ()
  llvm.call @use(%sized) : (!llvm.ptr) -> ()
  llvm.call tail @use(%copy) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func weak @replaceable() {
  llvm.return
}

// CHECK-LABEL: @caller
// CHECK: %[[FIXED:.*]] = llvm.alloca %{{.*}} x i32
// CHECK: %[[COPY:.*]] = llvm.alloca %{{.*}} x i64
// CHECK: ^bb1:
// CHECK: "llvm.intr.memcpy"(%[[COPY]], %arg0
// CHECK: llvm.intr.stacksave
// CHECK: llvm.intr.lifetime.start %[[FIXED]]
// CHECK: llvm.call @use(%[[COPY]])
// CHECK: llvm.intr.stackrestore
// CHECK: llvm.call @replaceable
llvm.func @caller(%p: !llvm.ptr, %n: i32) {
  llvm.br ^again
^again:
  llvm.call @frame(%p, %n) : (!llvm.ptr, i32) -> ()
  llvm.call @replaceable() : () -> ()
  llvm.br ^again
}
