// RUN: refold-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @unused
// CHECK-NEXT: "store"
// CHECK-NEXT: "clobber"
// CHECK-NEXT: llvm.return
llvm.func @unused(%p: !llvm.ptr) {
  llvm.inline_asm "store", "=*m" %p : (!llvm.ptr) -> ()
  llvm.inline_asm "clobber", "r,~{memory}" %p : (!llvm.ptr) -> ()
  %0 = llvm.inline_asm "load", "=r,*m" %p : (!llvm.ptr) -> i32
  %1 = llvm.inline_asm "compute", "=r,r,~{flags}" %p : (!llvm.ptr) -> i32
  llvm.return
}

// CHECK-LABEL: @read_again_after_a_store
// CHECK-NEXT: "load"
// CHECK-NEXT: llvm.store
// CHECK-NEXT: "load"
llvm.func @read_again_after_a_store(%p: !llvm.ptr, %x: i32) -> i32 {
  %before = llvm.inline_asm "load", "=r,*m" %p : (!llvm.ptr) -> i32
  llvm.store %x, %p : i32, !llvm.ptr
  %after = llvm.inline_asm "load", "=r,*m" %p : (!llvm.ptr) -> i32
  %r = llvm.sub %after, %before : i32
  llvm.return %r : i32
}
