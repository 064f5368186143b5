// RUN: refold-opt %s --reconcile-unrealized-casts | FileCheck %s

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0, %arg1
func.func @there_and_back(%a: i8, %b: f16) -> (i8, f16) {
  %0 = builtin.unrealized_conversion_cast %a, %b : i8, f16 to i24
  %1 = builtin.unrealized_conversion_cast %0 : i24 to i32
  %2:2 = builtin.unrealized_conversion_cast %1 : i32 to i8, f16
  %unused = builtin.unrealized_conversion_cast to i1
  return %2#0, %2#1 : i8, f16
}

// CHECK-LABEL: @still_needed
// CHECK-NEXT: %[[HALVES:.*]]:2 = builtin.unrealized_conversion_cast %arg0
// CHECK-NEXT: %[[SWAPPED:.*]] = builtin.unrealized_conversion_cast %[[HALVES]]#1, %[[HALVES]]#0
// CHECK-NEXT: return %[[SWAPPED]]
func.func @still_needed(%a: i16) -> i16 {
  %0:2 = builtin.unrealized_conversion_cast %a : i16 to i8, i8
  %1 = builtin.unrealized_conversion_cast %0#1, %0#0 : i8, i8 to i16
  return %1 : i16
}

// CHECK-LABEL: module @cycle {
// CHECK-NEXT: }
module @cycle {
  %0 = builtin.unrealized_conversion_cast %1 : i8 to i16
  %1 = builtin.unrealized_conversion_cast %0 : i16 to i8
}
