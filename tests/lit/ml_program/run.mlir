// RUN: refold run %s 9 | FileCheck %s
// RUN: refold run %s 9 --jit | FileCheck %s

ml_program.global private mutable @last(4 : i32) : i32

// CHECK: 4
// CHECK-NEXT: 9
ml_program.subgraph @main(%new: i32) -> (i32, i32) {
  %start = ml_program.token
  %old, %loaded = ml_program.global_load_graph @last ordering(%start -> !ml_program.token) : i32
  %stored = ml_program.global_store_graph @last = %new ordering(%loaded -> !ml_program.token) : i32
  %now, %end = ml_program.global_load_graph @last ordering(%stored -> !ml_program.token) : i32
  ml_program.output %old, %now : i32, i32
}
