// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @neutral_operands(
// CHECK-NEXT: return %arg0 : index
func.func @neutral_operands(%x: index) -> index {
  %a = index.constant 0
  %b = index.constant 1
  %0 = index.add %x, %a
  %1 = index.sub %0, %a
  %r = index.mul %1, %b
  return %r : index
}

// CHECK-LABEL: @constants_gather(
// CHECK-NEXT: %idx5 = index.constant 5
// CHECK-NEXT: %0 = index.xor %arg0, %idx5
// CHECK-NEXT: return %0 : index
func.func @constants_gather(%x: index) -> index {
  %a = index.constant 6
  %b = index.constant 3
  %0 = index.xor %x, %a
  %r = index.xor %0, %b
  return %r : index
}

// CHECK-LABEL: @same_at_both_widths(
// CHECK-NEXT: %idx-3 = index.constant -3
// CHECK-NEXT: %idx-28 = index.constant -28
// CHECK-NEXT: return %idx-3, %idx-28 : index, index
func.func @same_at_both_widths() -> (index, index) {
  %a = index.constant -7
  %b = index.constant 2
  %r = index.ceildivs %a, %b
  %s = index.shl %a, %b
  return %r, %s : index, index
}

// CHECK-LABEL: @differs_at_32_bits(
// CHECK-NEXT: %idx4294967296 = index.constant 4294967296
// CHECK-NEXT: %idx2 = index.constant 2
// CHECK-NEXT: %0 = index.divu %idx4294967296, %idx2
// CHECK-NEXT: %1 = index.cmp ult(%idx4294967296, %idx2)
// CHECK-NEXT: return %0, %1 : index, i1
func.func @differs_at_32_bits() -> (index, i1) {
  %a = index.constant 4294967296
  %b = index.constant 2
  %r = index.divu %a, %b
  %s = index.cmp ult(%a, %b)
  return %r, %s : index, i1
}

// Negating the dividend would wrap.
// CHECK-LABEL: @ceiling_of_minimum(
// CHECK-NEXT: %idx-2305843009213693952 = index.constant -2305843009213693952
// CHECK-NEXT: return %idx-2305843009213693952 : index
func.func @ceiling_of_minimum() -> index {
  %a = index.constant -9223372036854775808
  %b = index.constant 4
  %r = index.ceildivs %a, %b
  return %r : index
}

// CHECK-LABEL: @bounded(
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: return %true, %true : i1, i1
func.func @bounded(%x: index) -> (i1, i1) {
  %a = index.constant 5
  %b = index.constant 3
  %0 = index.maxs %x, %a
  %r = index.cmp ugt(%0, %b)
  %s = index.cmp sle(%x, %x)
  return %r, %s : i1, i1
}

// CHECK-LABEL: @difference_is_zero(
// CHECK-NEXT: %0 = index.cmp ne(%arg0, %arg1)
// CHECK-NEXT: return %0 : i1
func.func @difference_is_zero(%x: index, %y: index) -> i1 {
  %a = index.constant 0
  %0 = index.sub %x, %y
  %r = index.cmp ne(%0, %a)
  return %r : i1
}

// 1 - 2 is above 0, but 1 is not above 2.
// CHECK-LABEL: @difference_may_wrap(
// CHECK-NEXT: %idx0 = index.constant 0
// CHECK-NEXT: %0 = index.sub %arg0, %arg1
// CHECK-NEXT: %1 = index.cmp ugt(%0, %idx0)
// CHECK-NEXT: return %1 : i1
func.func @difference_may_wrap(%x: index, %y: index) -> i1 {
  %a = index.constant 0
  %0 = index.sub %x, %y
  %r = index.cmp ugt(%0, %a)
  return %r : i1
}

// CHECK-LABEL: @casts_and_size(
// CHECK-NEXT: %idx254 = index.constant 254
// CHECK-NEXT: %0 = index.sizeof
// CHECK-NEXT: return %idx254, %0 : index, index
func.func @casts_and_size() -> (index, index) {
  %a = arith.constant -2 : i8
  %r = index.castu %a : i8 to index
  %s = index.sizeof
  return %r, %s : index, index
}
