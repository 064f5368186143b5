// RUN: refold-opt %s | FileCheck %s

// The generic form as mlir-opt 13 prints it.
// CHECK: func.func private @sink
// CHECK: memref.alloc(%arg0) : memref<?xi8>
// CHECK: memref.reinterpret_cast %alloc to offset: [0], sizes: [%arg0], strides: [1]
// CHECK: %f = constant @sink
// CHECK: arith.cmpi ugt
// CHECK: cf.cond_br %0, ^bb1(%arg1 : i32), ^bb2
// CHECK: 3: ^bb1(%arg1 : i32),
// CHECK-NEXT: 4: ^bb2
"module"() ( {
  "func"() ( {
  }) {sym_name = "sink", sym_visibility = "private", type = (memref<?xi8>) -> ()} : () -> ()
  "func"() ( {
  ^bb0(%arg0: index, %arg1: i32):  // no predecessors
    %0 = "memref.alloc"(%arg0) {operand_segment_sizes = dense<[1, 0]> : vector<2xi32>} : (index) -> memref<?xi8>
    %1 = "memref.reinterpret_cast"(%0, %arg0) {operand_segment_sizes = dense<[1, 0, 1, 0]> : vector<4xi32>, static_offsets = [0], static_sizes = [-1], static_strides = [1]} : (memref<?xi8>, index) -> memref<?xi8>
    %2 = "std.constant"() {value = @sink} : () -> ((memref<?xi8>) -> ())
    %3 = "std.cmpi"(%arg1, %arg1) {predicate = 8 : i64} : (i32, i32) -> i1
    "std.cond_br"(%3, %arg1)[^bb1, ^bb2] {operand_segment_sizes = dense<[1, 1, 0]> : vector<3xi32>} : (i1, i32) -> ()
  ^bb1(%4: i32):  // 2 preds: ^bb0, ^bb1
    "std.switch"(%4, %arg1)[^bb2, ^bb1, ^bb2] {case_operand_offsets = dense<[0, 1]> : vector<2xi32>, case_values = dense<[3, 4]> : vector<2xi32>, operand_segment_sizes = dense<[1, 0, 1]> : vector<3xi32>} : (i32, i32) -> ()
  ^bb2:  // 3 preds: ^bb0, ^bb1, ^bb1
    "std.call"(%1) {callee = @sink} : (memref<?xi8>) -> ()
    "std.return"() : () -> ()
  }) {sym_name = "f", type = (index, i32) -> ()} : () -> ()
}) : () -> ()
