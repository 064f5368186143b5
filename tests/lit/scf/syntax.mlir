// RUN: refold-opt %s --allow-unregistered-dialect | FileCheck %s
// RUN: refold-opt %s --allow-unregistered-dialect --mlir-print-op-generic | refold-opt --allow-unregistered-dialect | FileCheck %s

func.func @counted(%n: index, %m: i16, %x: f32) -> f32 {
  scf.for %i = %n to %n step %n {
  } {tag}
  %r:2 = scf.for unsigned %i = %m to %m step %m iter_args(%a = %x, %b = %n) -> (f32, index) : i16 {
    scf.yield %a, %b : f32, index
  }
  return %r#0 : f32
}
// CHECK-LABEL: func.func @counted(
// CHECK-NEXT:   scf.for %arg3 = %arg0 to %arg0 step %arg0 {
// CHECK-NEXT:   } {tag}
// CHECK-NEXT:   %0:2 = scf.for unsigned %arg3 = %arg1 to %arg1 step %arg1 iter_args(%arg4 = %arg2, %arg5 = %arg0) -> (f32, index)  : i16 {
// CHECK-NEXT:     scf.yield %arg4, %arg5 : f32, index
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0#0 : f32
// CHECK-NEXT: }

func.func @conditional(%c: i1, %n: index) -> index {
  scf.if %c {
  } else {
  } {tag}
  %r = scf.if %c -> index {
    scf.yield %n : index
  } else {
    scf.yield %n : index
  }
  %s = scf.index_switch %r {tag} -> index
  case -3 {
    scf.yield %n : index
  }
  default {
    scf.yield %r : index
  }
  %t = scf.execute_region -> index no_inline {
    cf.br ^next
  ^next:
    scf.yield %s : index
  }
  return %t : index
}
// CHECK-LABEL: func.func @conditional(
// CHECK-NEXT:   scf.if %arg0 {
// CHECK-NEXT:   } else {
// CHECK-NEXT:   } {tag}
// CHECK-NEXT:   %0 = scf.if %arg0 -> (index) {
// CHECK-NEXT:     scf.yield %arg1 : index
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg1 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   %1 = scf.index_switch %0 {tag} -> index
// CHECK-NEXT:   case -3 {
// CHECK-NEXT:     scf.yield %arg1 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   default {
// CHECK-NEXT:     scf.yield %0 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   %2 = scf.execute_region -> index no_inline {
// CHECK-NEXT:     cf.br ^bb1
// CHECK-NEXT:   ^bb1:
// CHECK-NEXT:     scf.yield %1 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   return %2 : index
// CHECK-NEXT: }

func.func @general_loop(%c: i1, %n: index, %x: f32) -> f32 {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  } attributes {tag}
  %r = scf.while (%a = %n) : (index) -> f32 {
    scf.condition(%c) %x : f32
  } do {
  ^bb0(%b: f32):
    scf.yield %n : index
  }
  return %r : f32
}
// CHECK-LABEL: func.func @general_loop(
// CHECK-NEXT:   scf.while : () -> () {
// CHECK-NEXT:     scf.condition(%arg0)
// CHECK-NEXT:   } do {
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   } attributes {tag}
// CHECK-NEXT:   %0 = scf.while (%arg3 = %arg1) : (index) -> f32 {
// CHECK-NEXT:     scf.condition(%arg0) %arg2 : f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg3: f32):
// CHECK-NEXT:     scf.yield %arg1 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }

func.func @parallel(%n: index, %x: f32) -> f32 {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  return %r : f32
}
// CHECK-LABEL: func.func @parallel(
// CHECK-NEXT:   scf.parallel (%arg2, %arg3) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) {
// CHECK-NEXT:     scf.reduce
// CHECK-NEXT:   }
// CHECK-NEXT:   %0 = scf.parallel (%arg2) = (%arg0) to (%arg0) step (%arg0) init (%arg1) -> f32 {
// CHECK-NEXT:     scf.reduce(%arg1 : f32) {
// CHECK-NEXT:     ^bb0(%arg3: f32, %arg4: f32):
// CHECK-NEXT:       scf.reduce.return %arg3 : f32
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }

func.func @grid(%n: index, %whole: tensor<?xf32>, %part: tensor<1xf32>) -> tensor<?xf32> {
  scf.forall (%i, %j) = (1, %n) to (%n, 9) step (2, 3) {
  }
  %r = scf.forall (%i) = (0) to (%n) step (1) shared_outs(%o = %whole) -> tensor<?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  } {mapping = [#gpu.thread<x>]}
  return %r : tensor<?xf32>
}
// CHECK-LABEL: func.func @grid(
// CHECK-NEXT:   scf.forall (%arg3, %arg4) = (1, %arg0) to (%arg0, 9) step (2, 3) {
// CHECK-NEXT:   }
// CHECK-NEXT:   %0 = scf.forall (%arg3) in (%arg0) shared_outs(%arg4 = %arg1) -> (tensor<?xf32>) {
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %arg2 into %arg4[%arg3] [1] [1] : tensor<1xf32> into tensor<?xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   } {mapping = [#gpu.thread<x>]}
// CHECK-NEXT:   return %0 : tensor<?xf32>
// CHECK-NEXT: }
