// RUN: refold-opt %s --promote-buffers-to-stack | FileCheck %s --check-prefix=STACK
// RUN: refold-opt %s --buffer-loop-hoisting | FileCheck %s --check-prefix=LOOP
// RUN: refold-opt %s --buffer-hoisting | FileCheck %s --check-prefix=BRANCH
// RUN: refold-opt %s --fold-memref-alias-ops | FileCheck %s --check-prefix=FOLD

// The second outlives the function, through memory.
// STACK-LABEL: @kept
// STACK-NEXT: memref.alloca()
// STACK-NEXT: memref.alloc()
func.func @kept(%slot: memref<memref<2xi8>>) {
  %local = memref.alloc() : memref<2xi8>
  %shared = memref.alloc() : memref<2xi8>
  memref.store %shared, %slot[] : memref<memref<2xi8>>
  return
}

// LOOP-LABEL: @scratch
// LOOP-NEXT: memref.alloc()
// LOOP-NEXT: scf.for
// LOOP-NEXT: memref.alloc(%
func.func @scratch(%n: index) {
  scf.for %i = %n to %n step %n {
    %fixed = memref.alloc() : memref<2xi8>
    %growing = memref.alloc(%i) : memref<?xi8>
  }
  return
}

// BRANCH-LABEL: @merged
// BRANCH-NEXT: memref.alloc()
// BRANCH-NEXT: cf.cond_br
func.func @merged(%c: i1, %m: memref<2xi8>) {
  cf.cond_br %c, ^new, ^join(%m : memref<2xi8>)
^new:
  %fresh = memref.alloc() : memref<2xi8>
  cf.br ^join(%fresh : memref<2xi8>)
^join(%either: memref<2xi8>):
  memref.copy %either, %m : memref<2xi8> to memref<2xi8>
  return
}

// A read that may pass the end of the window keeps it.
// FOLD-LABEL: @window
// FOLD: memref.load %arg0
// FOLD: vector.transfer_read %subview
func.func @window(%m: memref<8xi8>, %i: index) -> vector<4xi8> {
  %part = memref.subview %m[1] [2] [1] : memref<8xi8> to memref<2xi8, strided<[1], offset: 1>>
  %x = memref.load %part[%i] : memref<2xi8, strided<[1], offset: 1>>
  %v = vector.transfer_read %part[%i], %x : memref<2xi8, strided<[1], offset: 1>>, vector<4xi8>
  return %v : vector<4xi8>
}
