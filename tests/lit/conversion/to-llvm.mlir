// RUN: refold-opt %s --split-input-file --verify-diagnostics --convert-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @flags
// CHECK: llvm.add %arg0, %arg0 overflow<nsw> {kept} : i64
// CHECK: llvm.sdiv exact
// CHECK: llvm.fmul %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, reassoc>} : f64
// CHECK: llvm.intr.experimental.constrained.fptrunc %{{.*}} downward ignore : f64 to f32
func.func @flags(%i: index, %x: f64) -> (index, f32) {
  %sum = arith.addi %i, %i overflow<nsw> {kept} : index
  %quotient = arith.divsi %sum, %i exact : index
  %square = arith.mulf %x, %x fastmath<reassoc, nnan> : f64
  %narrow = arith.truncf %square downward : f64 to f32
  return %quotient, %narrow : index, f32
}

// CHECK-LABEL: llvm.func internal @exported(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i8 {llvm.signext})
// CHECK: llvm.func @_mlir_ciface_exported(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i8 {llvm.signext}) attributes
// CHECK: %[[RESULT:.*]] = llvm.call @exported(
// CHECK: llvm.store %[[RESULT]], %arg0
func.func @exported(%m: memref<?xf32>, %n: si8 {llvm.signext}) -> memref<?xf32>
    attributes {llvm.emit_c_interface, llvm.linkage = #llvm.linkage<internal>} {
  return %m : memref<?xf32>
}

// CHECK: llvm.func @variadic(i32, ...)
// CHECK: llvm.call @variadic(%arg0) vararg(!llvm.func<void (i32, ...)>)
func.func private @variadic(i32) attributes {func.varargs = true}
func.func @calls_variadic(%n: i32) {
  call @variadic(%n) : (i32) -> ()
  return
}

// CHECK-LABEL: llvm.func @left_alone
// CHECK: arith.addf %{{.*}} : f8E5M2
// CHECK: vector.broadcast
// CHECK: scf.if
// CHECK-NEXT: cf.assert
func.func @left_alone(%x: f8E5M2, %c: i1) {
  %sum = arith.addf %x, %x : f8E5M2
  %huge = vector.broadcast %c : i1 to vector<100000x100000x2xi1>
  scf.if %c {
    cf.assert %c, "needs blocks"
  }
  return
}

// CHECK-LABEL: func.func @not_strided
// CHECK-NEXT: constant @not_strided
// CHECK-NEXT: return
func.func @not_strided(%m: memref<4xf32, affine_map<(i) -> (i floordiv 2)>>) {
  %f = constant @not_strided : (memref<4xf32, affine_map<(i) -> (i floordiv 2)>>) -> ()
  return
}

// -----

// expected-note @+1 {{declared here}}
func.func private @malloc(f32)

func.func @allocates() -> memref<f32> {
  // expected-error @+1 {{is lowered to a call of '@malloc' as '!llvm.func<ptr (i64)>', but that name is taken}}
  %m = memref.alloc() : memref<f32>
  return %m : memref<f32>
}

// -----

func.func private @_mlir_ciface_f()
// expected-error @+1 {{cannot have a C interface, as the name '@_mlir_ciface_f' is taken}}
func.func private @f() attributes {llvm.emit_c_interface}
