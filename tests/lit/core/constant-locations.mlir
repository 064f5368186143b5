// RUN: refold-opt %s --canonicalize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --canonicalize --mlir-print-debuginfo --mlir-print-local-scope --constant-locations=erase | FileCheck %s --check-prefix=ERASE

// CHECK-LABEL: @stays_in_place
// CHECK-NEXT: arith.constant 5 : i8 loc("first")
// ERASE-LABEL: @stays_in_place
// ERASE-NEXT: arith.constant 5 : i8 loc("first")
func.func @stays_in_place() -> i8 {
  %five = arith.constant 5 : i8 loc("first")
  return %five : i8
} loc("function")

// CHECK-LABEL: @moves_and_merges
// CHECK-NEXT: arith.constant 5 : i8 loc(fused<"CSE">["late", "function", "again"])
// ERASE-LABEL: @moves_and_merges
// ERASE-NEXT: arith.constant 5 : i8 loc(unknown)
func.func @moves_and_merges(%x: i8) -> (i8, i8, i8, i8) {
  %square = arith.muli %x, %x : i8
  %a = arith.constant 5 : i8 loc("late")
  %b = arith.constant 5 : i8 loc("again")
  %c = arith.constant 5 : i8 loc("late")
  return %square, %a, %b, %c : i8, i8, i8, i8
} loc("function")
