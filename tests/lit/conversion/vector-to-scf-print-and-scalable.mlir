// RUN: refold-opt %s --convert-vector-to-scf=lower-scalable --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @print_narrow_integers(
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.bitcast %arg0 : vector<2x3xui4> to vector<2x3xi4>
// CHECK-NEXT: %1 = arith.extui %0 : vector<2x3xi4> to vector<2x3xi8>
// CHECK-NEXT: %2 = vector.bitcast %1 : vector<2x3xi8> to vector<2x3xui8>
// CHECK-NEXT: %3 = vector.shape_cast %2 : vector<2x3xui8> to vector<6xui8>
// CHECK-NEXT: vector.print punctuation <open>
// CHECK-NEXT: scf.for %arg1 = %c0 to %c2 step %c1 {
// CHECK-NEXT:   vector.print punctuation <open>
// CHECK-NEXT:   scf.for %arg2 = %c0 to %c3 step %c1 {
// CHECK-NEXT:     %5 = arith.muli %arg1, %c3 : index
// CHECK-NEXT:     %6 = arith.addi %arg2, %5 : index
// CHECK-NEXT:     %7 = vector.extract %3[%6] : ui8 from vector<6xui8>
// CHECK-NEXT:     vector.print %7 : ui8 punctuation <no_punctuation>
// CHECK-NEXT:     %8 = arith.cmpi ult, %arg2, %c2 : index
// CHECK-NEXT:     scf.if %8 {
// CHECK-NEXT:       vector.print punctuation <comma>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   vector.print punctuation <close>
// CHECK-NEXT:   %4 = arith.cmpi ult, %arg1, %c1 : index
// CHECK-NEXT:   scf.if %4 {
// CHECK-NEXT:     vector.print punctuation <comma>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: vector.print punctuation <close>
// CHECK-NEXT: vector.print punctuation <comma>
// CHECK-NEXT: return
func.func @print_narrow_integers(%v: vector<2x3xui4>) {
  vector.print %v : vector<2x3xui4> punctuation <comma>
  return
}

// CHECK-LABEL: @print_scalable(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c2_vscale = arith.muli %vscale, %c2 : index
// CHECK-NEXT: %0 = arith.subi %c2_vscale, %c1 : index
// CHECK-NEXT: vector.print punctuation <open>
// CHECK-NEXT: scf.for %arg1 = %c0 to %c2_vscale step %c1 {
// CHECK-NEXT:   %1 = vector.extract %arg0[%arg1] : f32 from vector<[2]xf32>
// CHECK-NEXT:   vector.print %1 : f32 punctuation <no_punctuation>
// CHECK-NEXT:   %2 = arith.cmpi ult, %arg1, %0 : index
// CHECK-NEXT:   scf.if %2 {
// CHECK-NEXT:     vector.print punctuation <comma>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: vector.print punctuation <close>
// CHECK-NEXT: vector.print
// CHECK-NEXT: return
func.func @print_scalable(%v: vector<[2]xf32>) {
  vector.print %v : vector<[2]xf32>
  return
}

// CHECK-LABEL: @transposed_scalable_write(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.extract %arg0[0] : vector<[4]xf32> from vector<2x[4]xf32>
// CHECK-NEXT: %1 = vector.extract %arg0[1] : vector<[4]xf32> from vector<2x[4]xf32>
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// CHECK-NEXT: scf.for %arg3 = %c0 to %c4_vscale step %c1 {
// CHECK-NEXT:   %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%arg2]
// CHECK-NEXT:   %3 = vector.extract %0[%arg3] : f32 from vector<[4]xf32>
// CHECK-NEXT:   %4 = vector.extract %1[%arg3] : f32 from vector<[4]xf32>
// CHECK-NEXT:   %5 = vector.from_elements %3, %4 : vector<2xf32>
// CHECK-NEXT:   vector.transfer_write %5, %arg1[%2, %arg2] {in_bounds = [true]} : vector<2xf32>, memref<?x?xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @transposed_scalable_write(%v: vector<2x[4]xf32>, %m: memref<?x?xf32>, %i: index) {
  %0 = vector.transpose %v, [1, 0] : vector<2x[4]xf32> to vector<[4]x2xf32>
  vector.transfer_write %0, %m[%i, %i] {in_bounds = [true, true]} : vector<[4]x2xf32>, memref<?x?xf32>
  return
}
