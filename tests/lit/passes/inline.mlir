// RUN: refold-opt %s --split-input-file --allow-unregistered-dialect --inline | FileCheck %s

// Callees are simplified with their arguments, and private ones go once unused.
// CHECK-NOT: @square
// CHECK-LABEL: @cube(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg0
// CHECK-NEXT: %1 = arith.muli %0, %arg0
// CHECK-LABEL: @main(
// CHECK-NEXT: arith.constant 27 : i32
// CHECK-NEXT: return
// CHECK-NOT: @unused
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func @cube(%x: i32) -> i32 {
  %f = func.constant @square : (i32) -> i32
  %0 = call_indirect %f(%x) : (i32) -> i32
  %1 = arith.muli %0, %x : i32
  return %1 : i32
}
func.func @main() -> i32 {
  %c3 = arith.constant 3 : i32
  %0 = call @cube(%c3) : (i32) -> i32
  return %0 : i32
}
func.func private @unused() {
  return
}

// -----

// Several blocks go into a function's body, but not into a region of one block.
// CHECK-LABEL: func.func private @checked(
// CHECK-LABEL: @twice(
// CHECK: cf.br ^bb1(%arg1 : i32)
// CHECK-NEXT: ^bb1(%0: i32):
// CHECK-NEXT: cf.cond_br %arg0, ^bb3(%0 : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %1 = call @report(%0)
// CHECK-NEXT: cf.br ^bb3(%1 : i32)
// CHECK-NEXT: ^bb3(%2: i32):
// CHECK-NEXT: scf.if
// CHECK-NEXT: func.call @checked(%true, %2)
// CHECK: cf.cond_br %arg2, ^bb1(%2 : i32)
func.func private @report(i32) -> i32
func.func private @checked(%ok: i1, %x: i32) -> i32 {
  cf.cond_br %ok, ^fine, ^bad
^fine:
  return %x : i32
^bad:
  %0 = call @report(%x) : (i32) -> i32
  return %0 : i32
}
func.func @twice(%ok: i1, %x: i32, %again: i1) {
  cf.br ^loop(%x : i32)
^loop(%y: i32):
  %0 = call @checked(%ok, %y) : (i1, i32) -> i32
  scf.if %again {
    %1 = func.call @checked(%again, %0) : (i1, i32) -> i32
  }
  cf.cond_br %again, ^loop(%0 : i32), ^done
^done:
  return
}

// -----

// CHECK-LABEL: @refused(
// CHECK-NEXT: call @recursive()
// CHECK-NEXT: call @opaque()
// CHECK-NEXT: call @opted_out()
// CHECK-NEXT: call @nothing() {no_inline}
// CHECK-NEXT: "other.region"
// CHECK-NEXT: call @nothing()
func.func private @recursive() {
  call @recursive() : () -> ()
  return
}
func.func private @opaque() {
  "other.op"() : () -> ()
  return
}
func.func private @opted_out() attributes {no_inline} {
  return
}
func.func private @nothing() {
  return
}
func.func @refused() {
  call @recursive() : () -> ()
  call @opaque() : () -> ()
  call @opted_out() : () -> ()
  call @nothing() {no_inline} : () -> ()
  "other.region"() ({
    func.call @nothing() : () -> ()
  }, {}) : () -> ()
  return
}

// -----

// A callee that never returns ends its caller's block.
// CHECK-LABEL: @stops(
// CHECK-NEXT: ub.unreachable
// CHECK-NEXT: }
func.func private @never() -> i32 {
  ub.unreachable
}
func.func @stops() -> i32 {
  %0 = call @never() : () -> i32
  return %0 : i32
}

// -----

// Subscripts must stay affine.
// CHECK-LABEL: @loops(
// CHECK-NEXT: affine.for %arg2
// CHECK-NEXT: affine.store %arg1, %arg0[%arg2]
// CHECK: scf.for %arg2
// CHECK-NEXT: func.call @put
func.func private @put(%m: memref<?xindex>, %i: index, %x: index) {
  affine.store %x, %m[symbol(%i)] : memref<?xindex>
  return
}
func.func @loops(%m: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n {
    func.call @put(%m, %i, %n) : (memref<?xindex>, index, index) -> ()
  }
  %end = memref.load %m[%n] : memref<?xindex>
  scf.for %i = %n to %end step %n {
    func.call @put(%m, %i, %n) : (memref<?xindex>, index, index) -> ()
  }
  return
}
