// RUN: refold-opt %s --remove-shape-constraints | FileCheck %s --check-prefix=REMOVE
// RUN: refold-opt %s --remove-shape-constraints=all --canonicalize | FileCheck %s --check-prefix=INLINE
// RUN: refold-opt %s --convert-shape-constraints | FileCheck %s --check-prefix=ASSERT
// RUN: refold-opt %s --shape-to-shape-lowering | FileCheck %s --check-prefix=REDUCE

// REMOVE: @count
// REMOVE-NEXT: %[[NEEDED:.*]] = shape.cstr_require %arg2, "needed"
// REMOVE-NEXT: shape.assuming_all %[[NEEDED]]

// INLINE: @count
// INLINE-NEXT: %[[N:.*]] = shape.num_elements %arg1
// INLINE-NEXT: return %[[N]]

// ASSERT: %[[TRUE:.*]] = shape.const_witness true
// ASSERT-NEXT: %[[FITS:.*]] = shape.is_broadcastable %arg0, %arg1
// ASSERT-NEXT: cf.assert %[[FITS]], "required broadcastable shapes"
// ASSERT-NEXT: %[[SAME:.*]] = shape.shape_eq %arg0, %arg1
// ASSERT-NEXT: cf.assert %[[SAME]], "required equal shapes"
// ASSERT-NEXT: cf.assert %arg2, "needed"
// ASSERT-NEXT: shape.assuming %[[TRUE]]

// REDUCE: %[[ONE:.*]] = arith.constant 1 : index
// REDUCE-NEXT: shape.reduce(%arg1, %[[ONE]]) : tensor<?xindex> -> index {
// REDUCE-NEXT: ^bb0(%{{.*}}: index, %[[EXTENT:.*]]: index, %[[SO_FAR:.*]]: index):
// REDUCE-NEXT: %[[PRODUCT:.*]] = shape.mul %[[EXTENT]], %[[SO_FAR]]
// REDUCE-NEXT: shape.yield %[[PRODUCT]]
func.func @count(%s: !shape.shape, %t: tensor<?xindex>, %flag: i1) -> index {
  %0 = shape.cstr_broadcastable %s, %t : !shape.shape, tensor<?xindex>
  %1 = shape.cstr_eq %s, %t : !shape.shape, tensor<?xindex>
  %2 = shape.cstr_require %flag, "needed"
  %3 = shape.assuming_all %0, %1, %2
  %4 = shape.assuming %3 -> index {
    %5 = shape.num_elements %t : tensor<?xindex> -> index
    shape.assuming_yield %5 : index
  }
  return %4 : index
}
