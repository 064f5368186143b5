// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @zero_is_neutral(
// CHECK-NEXT: return %arg0 : i8
func.func @zero_is_neutral(%x: i8) -> i8 {
  %c = arith.constant 0 : i8
  %0 = arith.addi %x, %c : i8
  %1 = arith.subi %0, %c : i8
  %2 = arith.ori %1, %c : i8
  %3 = arith.xori %2, %c : i8
  %4 = arith.shli %3, %c : i8
  %5 = arith.shrui %4, %c : i8
  %6 = arith.shrsi %5, %c : i8
  %r = arith.maxui %6, %c : i8
  return %r : i8
}

// CHECK-LABEL: @one_is_neutral(
// CHECK-NEXT: return %arg0 : i8
func.func @one_is_neutral(%x: i8) -> i8 {
  %c = arith.constant 1 : i8
  %0 = arith.muli %x, %c : i8
  %1 = arith.divui %0, %c : i8
  %2 = arith.divsi %1, %c : i8
  %3 = arith.ceildivui %2, %c : i8
  %4 = arith.ceildivsi %3, %c : i8
  %r = arith.floordivsi %4, %c : i8
  return %r : i8
}

// CHECK-LABEL: @remainder_of_one(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: return %c0_i8, %c0_i8 : i8, i8
func.func @remainder_of_one(%x: i8) -> (i8, i8) {
  %c = arith.constant 1 : i8
  %r = arith.remui %x, %c : i8
  %s = arith.remsi %x, %c : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @zero_absorbs(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: return %c0_i8, %c0_i8 : i8, i8
func.func @zero_absorbs(%x: i8) -> (i8, i8) {
  %c = arith.constant 0 : i8
  %r = arith.muli %c, %x : i8
  %s = arith.andi %x, %c : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @limits_absorb(
// CHECK-NEXT: %c127_i8 = arith.constant 127 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: return %c127_i8, %c-1_i8 : i8, i8
func.func @limits_absorb(%x: i8) -> (i8, i8) {
  %c = arith.constant 127 : i8
  %d = arith.constant -1 : i8
  %r = arith.maxsi %x, %c : i8
  %s = arith.ori %x, %d : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @with_itself(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: return %c0_i8, %c0_i8 : i8, i8
func.func @with_itself(%x: i8) -> (i8, i8) {
  %0 = arith.andi %x, %x : i8
  %1 = arith.ori %0, %x : i8
  %2 = arith.maxsi %1, %x : i8
  %3 = arith.minui %2, %x : i8
  %r = arith.subi %3, %x : i8
  %s = arith.xori %x, %x : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @undone(
// CHECK-NEXT: return %arg0 : i8
func.func @undone(%x: i8, %y: i8) -> i8 {
  %0 = arith.addi %x, %y : i8
  %1 = arith.subi %0, %y : i8
  %2 = arith.subi %1, %y : i8
  %3 = arith.addi %2, %y : i8
  %4 = arith.xori %3, %y : i8
  %r = arith.xori %4, %y : i8
  return %r : i8
}

// CHECK-LABEL: @complement(
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: return %c0_i8, %c-1_i8 : i8, i8
func.func @complement(%x: i8) -> (i8, i8) {
  %c = arith.constant -1 : i8
  %n = arith.xori %x, %c : i8
  %r = arith.andi %n, %x : i8
  %s = arith.ori %x, %n : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @and_again(
// CHECK-NEXT: %0 = arith.andi %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @and_again(%x: i8, %y: i8) -> i8 {
  %0 = arith.andi %x, %y : i8
  %r = arith.andi %y, %0 : i8
  return %r : i8
}

// CHECK-LABEL: @offsets_merge(
// CHECK-NEXT: %c-10_i8 = arith.constant -10 : i8
// CHECK-NEXT: %0 = arith.subi %c-10_i8, %arg0 : i8
// CHECK-NEXT: return %0 : i8
func.func @offsets_merge(%x: i8) -> i8 {
  %a = arith.constant 9 : i8
  %b = arith.constant 4 : i8
  %0 = arith.addi %x, %a : i8
  %1 = arith.subi %b, %0 : i8
  %2 = arith.subi %1, %a : i8
  %r = arith.addi %2, %b : i8
  return %r : i8
}

// CHECK-LABEL: @merged_flags_are_the_common_ones(
// CHECK-NEXT: %c81_i8 = arith.constant 81 : i8
// CHECK-NEXT: %0 = arith.muli %arg0, %c81_i8 overflow<nsw> : i8
// CHECK-NEXT: return %0 : i8
func.func @merged_flags_are_the_common_ones(%x: i8) -> i8 {
  %a = arith.constant 9 : i8
  %0 = arith.muli %x, %a overflow<nsw, nuw> : i8
  %r = arith.muli %0, %a overflow<nsw> : i8
  return %r : i8
}

// -120 + 100 + 100 fits, but -120 + -56 does not.
// CHECK-LABEL: @wrapped_constant_loses_flags(
// CHECK-NEXT: %c-56_i8 = arith.constant -56 : i8
// CHECK-NEXT: %0 = arith.addi %arg0, %c-56_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @wrapped_constant_loses_flags(%x: i8) -> i8 {
  %a = arith.constant 100 : i8
  %0 = arith.addi %x, %a overflow<nsw> : i8
  %r = arith.addi %0, %a overflow<nsw> : i8
  return %r : i8
}

// CHECK-LABEL: @add_negation(
// CHECK-NEXT: %0 = arith.subi %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @add_negation(%x: i8, %y: i8) -> i8 {
  %c = arith.constant -1 : i8
  %0 = arith.muli %y, %c : i8
  %r = arith.addi %0, %x : i8
  return %r : i8
}

// CHECK-LABEL: @subtract_minuend(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.subi %c0_i8, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @subtract_minuend(%x: i8, %y: i8) -> i8 {
  %0 = arith.subi %x, %y : i8
  %r = arith.subi %0, %x : i8
  return %r : i8
}

// CHECK-LABEL: @divide_by_factor(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg1 overflow<nuw> : i8
// CHECK-NEXT: %1 = arith.divsi %0, %arg0 : i8
// CHECK-NEXT: return %arg1, %1 : i8, i8
func.func @divide_by_factor(%x: i8, %y: i8) -> (i8, i8) {
  %0 = arith.muli %x, %y overflow<nuw> : i8
  %r = arith.divui %0, %x : i8
  %s = arith.divsi %0, %x : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @undefined_stays(
// CHECK-NEXT: %c-128_i8 = arith.constant -128 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %0 = arith.divsi %c-128_i8, %c-1_i8 : i8
// CHECK-NEXT: %1 = arith.shli %c-128_i8, %c-1_i8 : i8
// CHECK-NEXT: return %0, %1 : i8, i8
func.func @undefined_stays() -> (i8, i8) {
  %a = arith.constant -128 : i8
  %b = arith.constant -1 : i8
  %r = arith.divsi %a, %b : i8
  %s = arith.shli %a, %b : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @unused_second_result(
// CHECK-NEXT: %0 = arith.addi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.muli %arg0, %arg1 : i8
// CHECK-NEXT: return %0, %1 : i8, i8
func.func @unused_second_result(%x: i8, %y: i8) -> (i8, i8) {
  %r, %carry = arith.addui_extended %x, %y : i8, i1
  %s, %high = arith.mulsi_extended %x, %y : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @signed_times_one(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.cmpi slt, %arg0, %c0_i8 : i8
// CHECK-NEXT: %1 = arith.extsi %0 : i1 to i8
// CHECK-NEXT: return %arg0, %1 : i8, i8
func.func @signed_times_one(%x: i8) -> (i8, i8) {
  %c = arith.constant 1 : i8
  %r, %s = arith.mulsi_extended %x, %c : i8
  return %r, %s : i8, i8
}

// CHECK-LABEL: @true_is_minus_one(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %low, %high = arith.mulsi_extended %arg0, %true : i1
// CHECK-NEXT: return %low, %high : i1, i1
func.func @true_is_minus_one(%x: i1) -> (i1, i1) {
  %c = arith.constant true
  %r, %s = arith.mulsi_extended %x, %c : i1
  return %r, %s : i1, i1
}

// CHECK-LABEL: @poison_spreads(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: return %0 : i8
func.func @poison_spreads(%x: i8) -> i8 {
  %c = ub.poison : i8
  %r = arith.addi %x, %c : i8
  return %r : i8
}

// CHECK-LABEL: @vectors(
// CHECK-NEXT: %cst = arith.constant dense<[3, -4]> : vector<2xi8>
// CHECK-NEXT: return %cst : vector<2xi8>
func.func @vectors() -> vector<2xi8> {
  %a = arith.constant dense<[7, -7]> : vector<2xi8>
  %b = arith.constant dense<2> : vector<2xi8>
  %r = arith.floordivsi %a, %b : vector<2xi8>
  return %r : vector<2xi8>
}

// Dense data needs a static shape.
// CHECK-LABEL: @no_constant_of_dynamic_shape(
// CHECK-NEXT: %0 = arith.xori %arg0, %arg0 : tensor<?xi8>
// CHECK-NEXT: return %0 : tensor<?xi8>
func.func @no_constant_of_dynamic_shape(%x: tensor<?xi8>) -> tensor<?xi8> {
  %r = arith.xori %x, %x : tensor<?xi8>
  return %r : tensor<?xi8>
}
