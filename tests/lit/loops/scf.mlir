// RUN: refold-opt %s --scf-for-loop-peeling | FileCheck %s --check-prefix=PEEL
// RUN: refold-opt %s --scf-forall-to-for | FileCheck %s --check-prefix=FOR
// RUN: refold-opt %s --scf-forall-to-parallel | FileCheck %s --check-prefix=PARALLEL
// RUN: refold-opt %s --loop-invariant-subset-hoisting | FileCheck %s --check-prefix=SUBSET
// RUN: refold-opt %s --affine-loop-coalescing | FileCheck %s --check-prefix=COALESCE

// PEEL-LABEL: @tiles
// PEEL: %[[SPLIT:.*]] = affine.apply
// PEEL: scf.for %{{.*}} to %[[SPLIT]]
// PEEL-NEXT: vector.print %c4
// PEEL: scf.for %{{.*}} = %[[SPLIT]]
// PEEL-NEXT: affine.apply
func.func @tiles(%m: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %m, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(d)[s] -> (4, s - d)>(%i)[%n]
    vector.print %size : index
  }
  return
}

// FOR-LABEL: @grid
// FOR-COUNT-2: scf.for %
// PARALLEL-LABEL: @grid
// PARALLEL: scf.parallel (%{{.*}}, %{{.*}}) =
func.func @grid(%m: memref<2x3xindex>) {
  scf.forall (%i, %j) in (2, 3) {
    memref.store %i, %m[%i, %j] : memref<2x3xindex>
  }
  return
}

// COALESCE-LABEL: @nest
// COALESCE: scf.for
// COALESCE-NEXT: affine.delinearize_index
// COALESCE-NOT: scf.for
// COALESCE: return
func.func @nest(%n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %c1 to %n step %c1 {
      vector.print %j : index
    }
  }
  return
}

// SUBSET-LABEL: @accumulator
// SUBSET: tensor.extract_slice
// SUBSET-NEXT: %[[LOOP:.*]]:2 = scf.for
// SUBSET-NEXT: arith.addf
// SUBSET-NEXT: scf.yield
// SUBSET: tensor.insert_slice %[[LOOP]]#1 into %[[LOOP]]#0
func.func @accumulator(%t: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%whole = %t) -> tensor<8xf32> {
    %part = tensor.extract_slice %whole[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %twice = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %twice into %whole[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// The bounds are known to be in order, so the split needs no `max`.
// PEEL-LABEL: @last_steps
// PEEL-NOT: affine.max
// PEEL-COUNT-2: scf.for
func.func @last_steps(%n: index, %wide: index, %narrow: index) {
  %from = affine.apply affine_map<()[n, s] -> (n - n mod s)>()[%n, %wide]
  scf.for %i = %from to %n step %narrow {
    vector.print %i : index
  }
  return
}
