// RUN: refold-opt %s --split-input-file --convert-func-to-llvm=use-bare-ptr-memref-call-conv --verify-diagnostics | FileCheck %s

// CHECK: llvm.func @next(!llvm.ptr) -> !llvm.ptr
func.func private @next(memref<2x3xf32>) -> memref<2x3xf32>

// CHECK: llvm.func @pass_on(%arg0: !llvm.ptr {llvm.noalias}) -> !llvm.ptr
// CHECK: llvm.insertvalue %arg0, %{{.*}}[1]
// CHECK: llvm.call @next(%{{.*}}) : (!llvm.ptr) -> !llvm.ptr
func.func @pass_on(%m: memref<2x3xf32> {llvm.noalias}) -> memref<2x3xf32> {
  %r = call @next(%m) : (memref<2x3xf32>) -> memref<2x3xf32>
  return %r : memref<2x3xf32>
}

// -----

// expected-error @+1 {{needs a static shape and layout}}
func.func private @dynamic(memref<?xf32>)
