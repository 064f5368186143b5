// RUN: refold-opt %s | FileCheck %s
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

func.func @branches(%c: i1, %k: i8, %x: f32) {
  cf.assert %c, "must hold" {tag}
  cf.cond_br %c weights([3, 1]), ^choose, ^take(%x, %k : f32, i8)
^choose:
  cf.switch %k : i8, [default: ^end, -1: ^take(%x, %k : f32, i8), 2: ^end, 3: ^take(%x, %k : f32, i8)] {tag}
^take(%a: f32, %b: i8):
  cf.switch %b : i8, [default: ^jump]
^jump:
  cf.br ^take(%x, %k : f32, i8)
^end:
  return
}
// CHECK-LABEL: func.func @branches(
// CHECK-NEXT:   cf.assert %arg0, "must hold" {tag}
// CHECK-NEXT:   cf.cond_br %arg0 weights([3, 1]), ^bb1, ^bb2(%arg2, %arg1 : f32, i8)
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   cf.switch %arg1 : i8, [
// CHECK-NEXT:     default: ^bb4,
// CHECK-NEXT:     255: ^bb2(%arg2, %arg1 : f32, i8),
// CHECK-NEXT:     2: ^bb4,
// CHECK-NEXT:     3: ^bb2(%arg2, %arg1 : f32, i8)
// CHECK-NEXT:   ] {tag}
// CHECK-NEXT: ^bb2(%0: f32, %1: i8):
// CHECK-NEXT:   cf.switch %1 : i8, [
// CHECK-NEXT:     default: ^bb3]
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   cf.br ^bb2(%arg2, %arg1 : f32, i8)
// CHECK-NEXT: ^bb4:
// CHECK-NEXT:   return
// CHECK-NEXT: }
