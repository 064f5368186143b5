// RUN: refold-opt %s --affine-loop-tile=tile-size=4 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: refold-opt %s --affine-loop-fusion | FileCheck %s --check-prefix=FUSE
// RUN: refold-opt %s --affine-loop-unroll=unroll-factor=2 | FileCheck %s --check-prefix=UNROLL
// RUN: refold-opt %s --affine-parallelize | FileCheck %s --check-prefix=PARALLEL
// RUN: refold-opt %s --affine-loop-invariant-code-motion | FileCheck %s --check-prefix=HOIST
// RUN: refold-opt %s --affine-scalrep | FileCheck %s --check-prefix=SCALAR
// RUN: refold-opt %s --affine-simplify-structures | FileCheck %s --check-prefix=SIMPLE

// TILE: remark: {{.*}}cannot be tiled: that would break a possible write after
// TILE-LABEL: @pipeline
// TILE: affine.for %{{.*}} = 0 to 10 step 4
// TILE-NEXT: affine.for %{{.*}} to min
// FUSE-LABEL: @pipeline
// FUSE: memref.alloc() : memref<1xi32>
// FUSE: affine.for
// FUSE-NOT: affine.for
// FUSE: return
func.func @pipeline(%in: memref<10xi32>, %out: memref<10xi32>) {
  %between = memref.alloc() : memref<10xi32>
  affine.for %i = 0 to 10 {
    %v = affine.load %in[%i] : memref<10xi32>
    affine.store %v, %between[%i] : memref<10xi32>
  }
  affine.for %i = 0 to 10 {
    %v = affine.load %between[9 - %i] : memref<10xi32>
    affine.store %v, %out[%i] : memref<10xi32>
  }
  return
}

// Tiles would print in another order.
// TILE-LABEL: func.func @prints
// TILE-NOT: step
// TILE: return
func.func @prints() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      vector.print %j : index
    }
  }
  return
}

// A negative bound must not start the rest below zero.
// UNROLL-LABEL: @may_not_run
// UNROLL: step 2
// UNROLL: affine.for %{{.*}} = max
// HOIST-LABEL: @may_not_run
// HOIST-NEXT: arith.addi
// HOIST-NEXT: affine.for
// HOIST-NEXT: affine.store
func.func @may_not_run(%m: memref<i32>, %v: i32, %n: index) {
  affine.for %i = 0 to %n {
    %twice = arith.addi %v, %v : i32
    affine.store %twice, %m[] : memref<i32>
  }
  return
}

// Its caller passes one buffer twice.
// PARALLEL-LABEL: func private @shift
// PARALLEL-NEXT: affine.for
func.func private @shift(%from: memref<9xi32>, %to: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %from[%i] : memref<9xi32>
    affine.store %v, %to[%i + 1] : memref<9xi32>
  }
  return
}

// SCALAR-LABEL: @forwarding
// SCALAR: %[[AFTER:.*]] = affine.load
// SCALAR-NEXT: return %arg1, %[[AFTER]]
func.func @forwarding(%m: memref<9xi32>, %v: i32) -> (i32, i32) {
  affine.store %v, %m[3] : memref<9xi32>
  %before = affine.load %m[3] : memref<9xi32>
  call @shift(%m, %m) : (memref<9xi32>, memref<9xi32>) -> ()
  %after = affine.load %m[3] : memref<9xi32>
  return %before, %after : i32, i32
}

// SIMPLE-LABEL: @no_integer_point
// SIMPLE-NEXT: return
func.func @no_integer_point(%i: index) {
  affine.if affine_set<(d) : (d * 2 - 1 == 0)>(%i) {
    vector.print %i : index
  }
  return
}
