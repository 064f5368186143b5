// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

func.func @trivial_dimensions(%n: index, %x: f32) -> (f32, f32) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  scf.parallel (%i, %j) = (%one, %one) to (%two, %n) step (%one, %one) {
    "t.use"(%i, %j) : (index, index) -> ()
  }
  %never = scf.parallel (%i) = (%two) to (%one) step (%one) init (%x) -> f32 {
    %v = "t.never"() : () -> f32
    scf.reduce(%v : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %b : f32
    }
  }
  %once = scf.parallel (%i) = (%one) to (%two) step (%one) init (%x) -> f32 {
    %v = "t.once"(%i) : (index) -> f32
    scf.reduce(%v : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.subf %a, %b : f32
      scf.reduce.return %c : f32
    }
  }
  return %never, %once : f32, f32
}
// CHECK-LABEL: func.func @trivial_dimensions(
// CHECK-NEXT:   %c1 = arith.constant 1 : index
// CHECK-NEXT:   scf.parallel (%arg2) = (%c1) to (%arg0) step (%c1) {
// CHECK-NEXT:     "t.use"(%c1, %arg2) : (index, index) -> ()
// CHECK-NEXT:     scf.reduce
// CHECK-NEXT:   }
// CHECK-NEXT:   %0 = "t.once"(%c1) : (index) -> f32
// CHECK-NEXT:   %1 = arith.subf %arg1, %0 : f32
// CHECK-NEXT:   return %arg1, %1 : f32, f32
// CHECK-NEXT: }

func.func @nest(%n: index, %m: index) {
  scf.parallel (%i) = (%n) to (%m) step (%n) {
    scf.parallel (%j) = (%m) to (%n) step (%m) {
      scf.parallel (%k) = (%j) to (%n) step (%m) {
        "t.use"(%i, %j, %k) : (index, index, index) -> ()
      }
    }
  }
  return
}
// CHECK-LABEL: func.func @nest(
// CHECK-NEXT:   scf.parallel (%arg2, %arg3) = (%arg0, %arg1) to (%arg1, %arg0) step (%arg0, %arg1) {
// CHECK-NEXT:     scf.parallel (%arg4) = (%arg3) to (%arg0) step (%arg1) {
// CHECK-NEXT:       "t.use"(%arg2, %arg3, %arg4) : (index, index, index) -> ()
// CHECK-NEXT:       scf.reduce
// CHECK-NEXT:     }
// CHECK-NEXT:     scf.reduce
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @grid_dimensions(%n: index) {
  %one = arith.constant 1 : index
  scf.forall (%i, %j) = (3, 0) to (4, %n) step (%one, %one) {
    "t.use"(%i, %j) : (index, index) -> ()
  }
  scf.forall (%i, %j) in (%n, 0) {
    "t.never"() : () -> ()
  }
  scf.forall (%i) in (%one) {
    "t.mapped"(%i) : (index) -> ()
  } {mapping = [#gpu.thread<x>]}
  return
}
// CHECK-LABEL: func.func @grid_dimensions(
// CHECK-NEXT:   %c0 = arith.constant 0 : index
// CHECK-NEXT:   %c3 = arith.constant 3 : index
// CHECK-NEXT:   scf.forall (%arg1) in (%arg0) {
// CHECK-NEXT:     "t.use"(%c3, %arg1) : (index, index) -> ()
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.forall (%arg1) in (1) {
// CHECK-NEXT:     "t.mapped"(%c0) : (index) -> ()
// CHECK-NEXT:   } {mapping = [#gpu.thread<x>]}
// CHECK-NEXT:   return
// CHECK-NEXT: }

func.func @grid_of_one(%whole: tensor<8xf32>, %part: tensor<2xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) = (3) to (4) step (1) shared_outs(%o = %whole) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @grid_of_one(
// CHECK-NEXT:   %inserted_slice = tensor.insert_slice %arg1 into %arg0[3] [2] [1] : tensor<2xf32> into tensor<8xf32>
// CHECK-NEXT:   return %inserted_slice : tensor<8xf32>
// CHECK-NEXT: }

func.func @idle_outputs(%n: index, %t: tensor<?xf32>, %u: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, index) {
  %r:3 = scf.forall (%i) in (%n) shared_outs(%read = %t, %measured = %u, %written = %u) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %part = "t.compute"(%read) : (tensor<?xf32>) -> tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %measured[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
      tensor.parallel_insert_slice %part into %written[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  %zero = arith.constant 0 : index
  %size = tensor.dim %r#1, %zero : tensor<?xf32>
  return %r#0, %r#2, %size : tensor<?xf32>, tensor<?xf32>, index
}
// CHECK-LABEL: func.func @idle_outputs(
// CHECK-NEXT:   %c0 = arith.constant 0 : index
// CHECK-NEXT:   %0 = scf.forall (%arg3) in (%arg0) shared_outs(%arg4 = %arg2) -> (tensor<?xf32>) {
// CHECK-NEXT:     %1 = "t.compute"(%arg1) : (tensor<?xf32>) -> tensor<1xf32>
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %1 into %arg4[%arg3] [1] [1] : tensor<1xf32> into tensor<?xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   %dim = tensor.dim %arg2, %c0 : tensor<?xf32>
// CHECK-NEXT:   return %arg1, %0, %dim : tensor<?xf32>, tensor<?xf32>, index
// CHECK-NEXT: }

func.func @shared_cast(%t: tensor<8xf32>) -> tensor<?xf32> {
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %r = scf.forall (%i) in (8) shared_outs(%o = %vague) -> tensor<?xf32> {
    %part = "t.compute"(%o) : (tensor<?xf32>) -> tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}
// CHECK-LABEL: func.func @shared_cast(
// CHECK-NEXT:   %0 = scf.forall (%arg1) in (8) shared_outs(%arg2 = %arg0) -> (tensor<8xf32>) {
// CHECK-NEXT:     %cast_0 = tensor.cast %arg2 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT:     %1 = "t.compute"(%cast_0) : (tensor<?xf32>) -> tensor<1xf32>
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %1 into %arg2[%arg1] [1] [1] : tensor<1xf32> into tensor<8xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   %cast = tensor.cast %0 : tensor<8xf32> to tensor<?xf32>
// CHECK-NEXT:   return %cast : tensor<?xf32>
// CHECK-NEXT: }
