// RUN: refold-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics | refold-opt --allow-unregistered-dialect --split-input-file | FileCheck %s
// RUN: refold-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics --convert-vector-to-scf | FileCheck %s --check-prefix=AGGRESSIVE

// A negative step has no place after `step`.
// CHECK: affine.for %{{.*}} = 0 to 8 {
// CHECK: } {step = -2 : index}
"affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = -2 : index, upperBoundMap = affine_map<() -> (8)>}> ({
^bb0(%i: index):
  "other.use"(%i) : (index) -> ()
  "affine.yield"() : () -> ()
}) : () -> ()

// -----

func.func @mask_of_rank_zero(%mask: vector<i1>) {
  // expected-error @+1 {{operand #0 must be vector of i1 values, of rank 1 or more}}
  "vector.mask"(%mask) ({ "vector.yield"() : () -> () }) : (vector<i1>) -> ()
  return
}

// -----

// Folding could go round this cycle for ever.
// AGGRESSIVE: memref.dealloc
%d = memref.cast %e : memref<?xi8> to memref<2xi8>
%e = memref.cast %d : memref<2xi8> to memref<?xi8>
memref.dealloc %e : memref<?xi8>

// -----

// The blocks differ in an index, which a branch of the llvm dialect cannot pass.
// AGGRESSIVE-LABEL: @half_lowered
// AGGRESSIVE: llvm.cond_br %arg0, ^bb1, ^bb2
func.func @half_lowered(%c: i1, %a: index, %b: index) -> index {
  llvm.cond_br %c, ^left, ^right
^left:
  return %a : index
^right:
  return %b : index
}

// -----

// expected-error @+1 {{initializer region cannot use arguments}}
"llvm.mlir.global"() <{global_type = i8, linkage = #llvm.linkage<private>, sym_name = "g"}> ({
^bb0(%a: i8):
  llvm.return %a : i8
}) : () -> ()
